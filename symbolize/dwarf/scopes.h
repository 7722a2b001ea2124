// The names of functions, as their debugging entries give them.
#pragma once

#include "base/strings.h"
#include "symbolize/dwarf/entry.h"

// An entry does not say what it lies in, so that is found from the top down.
struct scope_children {
	struct entry_ref parent;

	// Not part of the key: their offsets, which rise.
	VEC(struct { uint64_t offset; }) children;
};

// A function is inlined in many places, which all refer to one entry.
struct known_name {
	struct entry_ref function;

	// Not part of the key. Null if it has none.
	const char *name;
};

// What has been found so far. All zeros is nothing.
struct scopes {
	TABLE(struct scope_children) parents;
	TABLE(struct known_name) functions;
	struct strings names;
};

void scopes_clear(struct scopes *scopes);

// Whoever walks all of an entry's children, in order and before any name is
// asked for, can save a second walk.
void scopes_add_child(struct scopes *scopes, struct entry_ref parent,
		      uint64_t offset);
// A function's linkage name. Where it has none, as gcc's lambdas and static
// functions do not, its name with the namespaces, classes and functions around
// it: "shop::parse(int)::{lambda:12}::operator()". Null if it has no name. The
// text lasts as long as `scopes` and the file.
const char *scopes_function_name(struct scopes *scopes,
				 struct entry_ref function);
