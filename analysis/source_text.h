// The lines of source files, each read once however many functions lie in it.
#pragma once

#include "base/buffer.h"
#include "model/profile.h"

struct source_text {
	str_id path;

	// Not part of the key. No lines if it could not be read as text.
	struct buffer bytes;
	VEC(struct span) lines;
};

// All zeros is none read.
struct source_texts {
	TABLE(struct source_text) files;
};

void source_texts_clear(struct source_texts *texts);
// Good until the next call.
const struct source_text *source_text_of(struct source_texts *texts,
					 const struct profile *prof,
					 str_id path);
// A line by its number from 1, with tabs expanded and no line end, for the
// caller to free. Null if there is no text, or no such line in it.
char *source_text_line(const struct source_text *text, uint32_t number);
