// What functions are called in formats that know a function by its name alone.
#pragma once

#include "model/profile.h"

enum naming {
	// Functions of one name share a caption.
	NAMING_BARE,
	// Those of one module are told apart, as "name (file)".
	NAMING_IN_MODULE,
	// All are told apart, as "name (file)" or "name (module)".
	NAMING_APART,
	// The same, and unnamed code always shows its module.
	NAMING_DISTINCT,
};

struct caption {
	// Escaped for the terminal: UTF-8 with no control character.
	char *text;
	// Of the text, and of the name that it starts with.
	size_t len, name_len;
	// One of the functions that have it.
	uint32_t function;
	// That of one of its frames.
	enum frame_kind kind;
	bool is_unnamed, could_be_any;
};

struct captions {
	VEC(struct caption) list;
	// An index into the list for each function that a row has.
	uint32_t *of_function;
};

// One for each function, in no order.
struct captions captions_of(const struct profile *prof, enum naming naming);
// One for each text, sorted by it.
struct captions captions_sorted(const struct profile *prof, enum naming naming);
void captions_clear(struct captions *captions);

static inline uint32_t caption_of_frame(const struct captions *captions,
					const struct profile *prof,
					uint32_t frame)
{
	return captions->of_function[prof->frames.at[frame].function];
}

static inline const char *caption_text_of_frame(const struct captions *captions,
						const struct profile *prof,
						uint32_t frame)
{
	return captions->list.at[caption_of_frame(captions, prof, frame)].text;
}
