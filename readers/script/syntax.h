// The grammar of perf script's lines. A sample starts with
//
//   COMMAND PID/TID [CPU] FLAGS TIME: PERIOD EVENT: ADDRESS SYMBOL (MODULE)
//
// of which any field may be missing. Its stack may follow, a frame to a line.
#pragma once

#include "base/span.h"

// What marks the first line of each sample, throughout a file.
enum script_style {
	STYLE_TIMED,
	STYLE_EVENT,
	// Nothing does but its position.
	STYLE_BARE,
};

enum script_line_kind {
	LINE_BLANK,
	LINE_COMMENT,
	LINE_SAMPLE,
	// A record of another kind, from an option such as --show-lost-events.
	LINE_RECORD,
	LINE_FRAME,
	// The file and line of the frame above.
	LINE_SOURCE,
	// A field that says nothing of cost, such as an instruction's bytes.
	LINE_DETAIL,
	LINE_UNKNOWN,
};

struct script_line {
	enum script_line_kind kind;
	struct span command, event;
	bool has_pid, has_tid, has_time, has_period;
	int64_t pid, tid;
	uint64_t time_ns, period;
	// A frame, from its address on; it is empty for a sample with none on
	// its first line. Of a record, what follows its name.
	struct span frame;
	// For LINE_SOURCE; the file is empty where perf knew none.
	struct span file;
	uint32_t line;
	bool is_inlined;
};

struct script_frame {
	uint64_t address;
	// Either may be empty.
	struct span symbol, module;
	bool is_inlined;
};

struct script_line script_parse_line(struct span text, enum script_style style);
// Takes a script_line's frame apart.
struct script_frame script_parse_frame(struct span text);
// Whether a text that begins so is perf script's, and if so in which style.
bool script_find_style(struct span head, enum script_style *style_out);
