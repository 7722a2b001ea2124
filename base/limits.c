#include "base/limits.h"

#include <inttypes.h>

struct error *limit_error(enum limit limit)
{
	static const struct {
		const char *name;
		uint64_t amount;
		const char *unit;
	} limits[] = {
		[LIMIT_LINE] = { "line length", LIMIT_LINE_BYTES / MIB, "MiB" },
		[LIMIT_NAME] = { "name length", LIMIT_NAME_BYTES / MIB, "MiB" },
		[LIMIT_DEPTH] = { "stack depth", LIMIT_STACK_DEPTH, "frames" },
		[LIMIT_LABELS] = { "label", LIMIT_SAMPLE_LABELS,
				   "for a sample" },
		[LIMIT_WHOLE_FILE] = { "file size",
				       LIMIT_WHOLE_FILE_BYTES / MIB,
				       "MiB for this format" },
		[LIMIT_WINDOW] = { "compression window",
				   LIMIT_WINDOW_BYTES / MIB, "MiB" },
		[LIMIT_RECORD_COUNT] = { "record count", LIMIT_RECORDS,
					 "records or lines" },
		[LIMIT_RECORD_SIZE] = { "record size", LIMIT_RECORD_BYTES / MIB,
					"MiB" },
		[LIMIT_COLUMNS] = { "column", LIMIT_PPROF_COLUMNS, "columns" },
		[LIMIT_EVENTS] = { "event", LIMIT_EVENT_COUNT, "events" },
		[LIMIT_MAPS] = { "map", LIMIT_PROCESS_MAPS, "maps of code" },
		[LIMIT_INHERITED] = { "inherited map", LIMIT_INHERITED_MAPS,
				      "maps" },
		[LIMIT_FRAMES] = { "distinct frame", LIMIT_FRAMES_PER_BYTE,
				   "for each byte of the file" },
		[LIMIT_TOTAL] = { "total count", INT64_MAX, "in all" },
	};

	return error_new("past the %s limit of %" PRIu64 " %s",
			 limits[limit].name, limits[limit].amount,
			 limits[limit].unit);
}

struct error *limit_check_expansion(uint64_t in_bytes, uint64_t out_bytes,
				    unsigned most_times)
{
	if (out_bytes > LIMIT_EXPANSION_FROM_BYTES &&
	    out_bytes / most_times > in_bytes)
		return error_new("past the expansion limit of %u times the "
				 "compressed size",
				 most_times);
	return NULL;
}
