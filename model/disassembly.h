// A function's instructions as text: the symbolizer has them, and annotate
// shows them.
#pragma once

#include "base/error.h"
#include "model/profile.h"

struct asm_line {
	uint64_t link_addr;
	// Of the user's own line, where one is known; else null and 0.
	const char *file;
	uint32_t line;
	// A jump in the same function leads here.
	bool is_target;
	// With the name of where a jump or a call leads. Not yet escaped.
	char *text;
};

struct disassembly {
	// By address, without gaps up to `end`.
	VEC(struct asm_line) lines;
	uint64_t end;
};

static inline void disassembly_clear(struct disassembly *code)
{
	vec_each (line, &code->lines)
		free(line->text);
	vec_clear(&code->lines);
}

struct code_reader {
	// Gives the instructions of the symbol that holds a link address; at
	// least one, or the reason why not.
	struct error *(*read)(void *context, uint32_t module,
			      uint64_t link_addr, struct disassembly *code_out);
	void *context;
};
