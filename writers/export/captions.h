// What functions are called in formats that know a function by its name alone.
#pragma once

#include "model/profile.h"

enum naming {
	// Functions of one name share a label.
	NAMING_BARE,
	// Those of one module are told apart, as "name (file)".
	NAMING_IN_MODULE,
	// All are told apart, as "name (file)" or "name (module)", and unnamed
	// code always shows its module.
	NAMING_DISTINCT,
};

struct label {
	// Escaped for the terminal: UTF-8 with no control character.
	char *text;
	size_t len;
	// One of the functions that have it.
	uint32_t function;
	bool is_kernel, is_unnamed;
};

struct labels {
	// Sorted by text.
	VEC(struct label) list;
	// An index into the list for each function that a location has.
	uint32_t *of_function;
};

struct labels labels_of(const struct profile *prof, enum naming naming);
void labels_clear(struct labels *labels);

static inline uint32_t label_of_frame(const struct labels *labels,
				      const struct profile *prof,
				      uint32_t frame)
{
	return labels->of_function[prof->frames.at[frame].function];
}

static inline const char *label_text_of_frame(const struct labels *labels,
					      const struct profile *prof,
					      uint32_t frame)
{
	return labels->list.at[label_of_frame(labels, prof, frame)].text;
}
