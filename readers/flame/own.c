#include "readers/flame/own.h"

#include <zlib.h>

#include "base/leb128.h"
#include "base/limits.h"
#include "readers/amounts.h"
#include "readers/json.h"
#include "readers/named.h"

enum own_column {
	OWN_UP,
	OWN_FUNCTION,
	OWN_SELF,
	OWN_BEFORE,
	OWN_COLUMNS,
};

enum {
	LONGEST_NUMBER_BYTES = 10
};

struct own_function {
	uint32_t location;
	// Of a frame that marks a wait.
	enum state state;
};

struct own_node {
	uint32_t parent, location, stack, depth;
	enum state state;
};

struct own_input {
	struct profile *prof;
	bool is_inverted, has_waits;
	// Turning a stack over takes a step for each frame.
	uint64_t steps;
	struct buffer packed, bytes;
	u64_vec columns[OWN_COLUMNS];
	VEC(struct own_function) functions;
	VEC(struct own_node) nodes;
	struct amounts amounts;
};

static void input_clear(struct own_input *in)
{
	buffer_clear(&in->packed);
	buffer_clear(&in->bytes);
	for (size_t i = 0; i < OWN_COLUMNS; i++)
		vec_clear(&in->columns[i]);
	vec_clear(&in->functions);
	vec_clear(&in->nodes);
	amounts_clear(&in->amounts);
}

static struct error *damaged(void)
{
	return error_new("the data of this profkit flame graph is damaged");
}

static void take_base64(struct span text, struct buffer *bytes_out)
{
	static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZ"
				     "abcdefghijklmnopqrstuvwxyz0123456789+/";
	uint32_t held = 0, bits = 0;

	for (size_t i = 0; i < text.len; i++) {
		const char *digit =
			text.at[i] ? strchr(digits, text.at[i]) : NULL;

		if (!digit)
			continue;
		held = held << 6 | (uint32_t)(digit - digits);
		bits += 6;
		if (bits >= 8)
			buffer_putc(bytes_out, (char)(held >> (bits -= 8)));
	}
}

// A run is twice its number, plus one if a count of repeats follows.
static struct error *read_column(struct cursor *bytes, bool has_runs,
				 size_t count, u64_vec *column_out)
{
	TRY(limit_check_expansion(cursor_offset(bytes) + cursor_left(bytes),
				  count * sizeof(uint64_t), LIMIT_EXPANSION));
	column_out->len = 0;
	while (column_out->len < count) {
		const uint64_t number = cursor_uleb128(bytes);
		const uint64_t repeats =
			has_runs && number & 1 ? cursor_uleb128(bytes) : 0;

		if (cursor_failed(bytes) || repeats >= count - column_out->len)
			return damaged();
		for (uint64_t i = 0; i <= repeats; i++)
			vec_push(column_out, number >> has_runs);
	}
	return NULL;
}

static struct error *read_columns(struct own_input *in,
				  const struct picture *picture,
				  struct doc_value list)
{
	static const char *const names[] = { "up", "func", "self", "before" };
	AUTO_VEC u64_vec unused = { 0 };
	uint64_t most = 0;

	take_base64(buffer_span(&picture->columns), &in->packed);
	doc_each (column, list)
		most += LONGEST_NUMBER_BYTES *
			(uint64_t)doc_index(doc_at(column, 1), UINT32_MAX);

	uLongf len = MIN(most, MIN(in->packed.len * LIMIT_EXPANSION,
				   LIMIT_WHOLE_FILE_BYTES));

	if (uncompress((Bytef *)buffer_room(&in->bytes, len), &len,
		       (Bytef *)buffer_text(&in->packed),
		       in->packed.len) != Z_OK)
		return damaged();

	struct cursor all =
		cursor_over((struct span){ in->bytes.at, len }, 0, false);

	doc_each (column, list) {
		const int found =
			SPAN_INDEX(doc_text(doc_at(column, 0)), names);

		TRY(read_column(&all, picture->has_runs,
				doc_index(doc_at(column, 1), UINT32_MAX),
				found < 0 ? &unused : &in->columns[found]));
	}
	for (size_t i = 0; i < OWN_COLUMNS; i++)
		if (in->columns[i].len != in->columns[OWN_UP].len)
			return damaged();
	return NULL;
}

static struct error *read_function(struct own_input *in, struct doc_value entry)
{
	struct profile *prof = in->prof;
	const struct span kind = doc_text(doc_get(entry, "kind"));
	const int state = SPAN_INDEX(kind, state_names);
	const struct span module_name = doc_text(doc_get(entry, "module"));
	struct span name = doc_text(doc_get(entry, "whole"));
	enum reason reason = REASON_NONE;
	const uint32_t module = named_module(prof, module_name, &reason);
	AUTO_FREE char *ending = xasprintf(" (%.*s)", SPAN_ARG(module_name));
	struct frame frame;

	if (!name.len)
		name = doc_text(doc_get(entry, "name"));
	span_drop_end(&name, ending);
	if (span_starts(name, UNKNOWN_NAME))
		name.len = 0;
	TRY(named_frame(prof, module, name, 0,
			module ? reason : REASON_NO_SYMBOL, &frame));
	vec_push(&in->functions, { profile_locate_frame(prof, module, &frame),
				   (enum state)MAX(state, 0) });
	in->has_waits |= state > 0;
	return NULL;
}

static uint32_t stack_of(const struct own_input *in,
			 const struct own_node *node)
{
	uint32_t stack = in->is_inverted ? 0 : node->stack;

	for (; in->is_inverted && node->depth;
	     node = &in->nodes.at[node->parent])
		if (node->location)
			stack = profile_stack(in->prof, stack, node->location);
	return stack ?: profile_no_stack(in->prof);
}

static struct error *read_node(struct own_input *in)
{
	const uint64_t up = in->columns[OWN_UP].at[in->nodes.len];
	const uint64_t index = in->columns[OWN_FUNCTION].at[in->nodes.len];
	const uint64_t self = in->columns[OWN_SELF].at[in->nodes.len];
	struct own_node node = { .state = in->has_waits ? STATE_RUNNING
							: STATE_NONE };

	if (in->columns[OWN_BEFORE].at[in->nodes.len])
		return error_add_line(
			error_new("this flame graph is the difference of two "
				  "profiles"),
			"Give the two themselves to `profkit diff OLD NEW`.");
	if (up > in->nodes.len || (in->nodes.len && !up) ||
	    index >= in->functions.len)
		return damaged();
	if (up) {
		const struct own_function function = in->functions.at[index];

		node = in->nodes.at[in->nodes.len - up];
		node.parent = (uint32_t)(in->nodes.len - up);
		node.state = function.state ?: node.state;
		node.location = function.state ? 0 : function.location;
		if (node.location && !in->is_inverted)
			node.stack = profile_stack(in->prof, node.stack,
						   node.location);
		if (++node.depth > LIMIT_STACK_DEPTH)
			return limit_error(LIMIT_DEPTH);
	}
	vec_push(&in->nodes, node);
	in->steps += in->is_inverted && self ? node.depth : 0;
	TRY(limit_check_expansion(in->bytes.cap, in->steps, LIMIT_EXPANSION));
	in->amounts.state = node.state;
	if (self)
		amounts_add(&in->amounts, stack_of(in, &node), 0, (double)self,
			    0);
	return NULL;
}

struct error *own_picture_add(const struct picture *picture,
			      struct profile *prof, uint32_t run)
{
	AUTO(source_free)
	struct source *src =
		source_from_memory("", buffer_span(&picture->data));
	AUTO(doc_free) struct doc *doc = NULL;
	SCOPED(input_clear)
	struct own_input in = { prof, .is_inverted = picture->is_inverted };

	TRY(doc_read(src, &doc));

	const struct doc_value root = doc_root(doc);

	TRY(read_columns(&in, picture, doc_get(root, "columns")));
	doc_each (function, doc_get(root, "functions"))
		TRY(read_function(&in, function));
	if (in.has_waits)
		in.amounts =
			(struct amounts){ prof, run,
					  profile_event(prof,
							span_of(EVENT_WALL),
							span_of(UNIT_NS)),
					  .scale = 1 };
	else
		in.amounts = amounts_of(
			prof, run,
			doc_text(doc_get(doc_get(root, "scale"), "noun")));
	while (in.nodes.len < in.columns[OWN_UP].len)
		TRY(read_node(&in));
	amounts_finish(&in.amounts);
	return NULL;
}
