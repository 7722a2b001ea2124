// Names that fit a width and still differ from one another, for whatever people
// read on a screen. What is left out is marked with CUT_MARK.
//
// Add every name that will be seen together, call short_names_choose, and then
// ask for each.
#pragma once

#include "base/strings.h"

#define CUT_MARK "…"
// In columns. A smaller width is taken for this.
#define SHORT_NAME_LEAST_WIDTH ((size_t)24)

enum shortening {
	// Each is its plain name, as long as that tells it from the others:
	// "std::sort". For trees, pictures and sentences.
	SHORTEN_ALL,
	// A name that fits is whole, and the others say that they are not:
	// "std::sort(…)". For columns that hold whole names in a pipe.
	SHORTEN_LONG,
};

// All zeros is an empty set.
struct short_names {
	struct strings whole, chosen;
	// By id in `whole`: the id in `chosen`, and the deepest indent.
	u32_vec choices, indents;
};

void short_names_clear(struct short_names *names);
// The text is copied. Equal texts are one name.
void short_names_add(struct short_names *names, const char *name);
// The same for one that will have so many columns less than the others.
void short_names_add_indented(struct short_names *names, const char *name,
			      size_t indent);
// Names that would look alike show where they differ, "f(…double…)", and
// failing that get a number. The order of adding makes no difference.
void short_names_choose(struct short_names *names, enum shortening how,
			size_t width);
// A name that was not added is returned as it is. Threads may ask at once.
const char *short_name(const struct short_names *names, const char *name);
