// The sample format's fields, turned into the model's entries.
#pragma once

#include "base/limits.h"
#include "model/sample_syntax.h"

// A row's names, addresses and frames.
enum {
	LIST_COUNT = 3
};

// Set `prof` and `beside`; the rest starts as zeros.
struct parser {
	struct profile *prof;
	// The stream's folder, where a binary may lie.
	str_id beside;
	// Set once a name or a stack is past its limit.
	struct error *refusal;

	struct buffer scratch;
	TABLE(struct known_module) modules;
	TABLE(struct known_location) locations;
	// Rows share most of their callers with the row before, whose lists
	// these are.
	struct buffer last_lists[LIST_COUNT];
	VEC(struct caller_mark) marks;
	bool marks_have_stacks;
	// From rows that list no frames: their callers' locations, and their
	// leaves.
	TABLE(uint32_t) bare_callers;
	TABLE(struct known_leaf) leaves;
};

void parser_clear(struct parser *parser);
// Sets `refusal`, and returns false.
bool parser_refuse(struct parser *parser, enum limit limit);

str_id parse_name(struct parser *parser, struct span field);
// Each leaves its result as it is for "-".
bool parse_number(struct span field, uint64_t *value);
bool parse_state(struct span field, enum state *state);
// Takes a name and a unit from the front, and leaves the period.
uint32_t parse_event(struct parser *parser, struct span *field);
// From a row's system call and its other labels.
bool parse_labels(struct parser *parser, const struct span *fields,
		  uint32_t *set_out);
bool parse_module(struct parser *parser, struct span field,
		  uint32_t *module_out);
// `parts` is indexed by enum part. With no name, it returns `outer`.
uint32_t parse_frame(struct parser *parser, struct span name, uint32_t line,
		     const struct span *parts, uint32_t outer);
// One that has neither a name nor an address gets an unknown frame.
uint32_t parser_add_location(struct parser *parser, struct location *location);
// From a row's fields. Unless `with_callers`, the stack is only the leaf.
bool parse_stack(struct parser *parser, const struct span *fields,
		 bool with_callers, uint32_t *stack_out);
// A row that lists no frames gives only its leaf's module. At the end, each of
// its callers takes that of the leaves with the same name, if they agree.
void parser_find_callers_modules(struct parser *parser);
// How many items a field lists.
size_t count_items(struct span field);
