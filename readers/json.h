// A JSON document in at most five times its size. yajl stays behind this.
//
// A value that is not there, or is of another kind than was asked for, gives
// nothing, so a path of members can be followed and then checked once.
#pragma once

#include "readers/source.h"

struct doc;

enum doc_kind {
	// Also null.
	DOC_MISSING,
	// Also true and false, as 1 and 0.
	DOC_NUMBER,
	DOC_TEXT,
	DOC_ARRAY,
	DOC_OBJECT,
};

struct doc_value {
	const struct doc *doc;
	uint32_t at;
};

// Whether a text starts an object, and has the words somewhere.
bool doc_head_has(struct span head, const char *words);

// Reads the rest of the source. Fails past LIMIT_WHOLE_FILE_BYTES.
MUST_CHECK struct error *doc_read(struct source *src, struct doc **doc_out);
void doc_free(struct doc *doc);
DEFINE_AUTO(struct doc, doc_free)

struct doc_value doc_root(const struct doc *doc);
enum doc_kind doc_kind(struct doc_value value);
struct doc_value doc_get(struct doc_value object, const char *key);
// The items of an array.
uint32_t doc_len(struct doc_value array);
// Only for an array that holds no array and no object.
struct doc_value doc_at(struct doc_value array, uint32_t index);
double doc_number(struct doc_value value, double otherwise);
// A whole number below `count`, or else UINT32_MAX.
uint32_t doc_index(struct doc_value value, size_t count);
// Good for the life of the document.
struct span doc_text(struct doc_value value);

// An array's first item, and the one after an item. Both give a value whose
// `at` is zero at the end.
struct doc_value doc_first(struct doc_value array);
struct doc_value doc_next(struct doc_value array, struct doc_value item);

// NOLINTBEGIN(bugprone-macro-parentheses): `item` is a declarator
#define doc_each(item, array)                              \
	for (struct doc_value of_##item = (array),         \
			      item = doc_first(of_##item); \
	     item.at; item = doc_next(of_##item, item))
// NOLINTEND(bugprone-macro-parentheses)
