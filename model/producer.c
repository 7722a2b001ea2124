#include "model/producer.h"

const char *const producer_trait_names[PRODUCER_TRAIT_COUNT] = {
	"signals",	    "mcount",	      "perf",	       "threads",
	"histogram",	    "kernel-records", "hidden-losses", "single-samples",
	"neighbours",	    "placeholders",   "process-frame", "uneven-names",
	"maybe-wall-clock", "last-maps",      "omits-small",
};

const struct producer recorder_producer = { "recording", MEASURES_THREADS };
