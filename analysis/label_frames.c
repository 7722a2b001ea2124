#include "analysis/label_frames.h"

#include "analysis/events.h"
#include "model/labels.h"
#include "model/view.h"

// The scope keeps it apart from a function of the same name.
static uint32_t marker(struct profile *view, enum frame_kind kind,
		       const char *name, const char *scope)
{
	const struct function function = {
		profile_string(view, name), .scope = profile_string(view, scope)
	};
	const struct frame frame = { profile_function(view, &function),
				     .kind = kind };

	return profile_named(view, 0, profile_frame(view, &frame));
}

// One of the base's stacks under a root.
struct rooted_stack {
	uint32_t root, stack;
	// Not part of the key.
	uint32_t rooted;
};

struct rooting {
	const struct keying *by;
	enum key key;
	TABLE(struct rooted_stack) known;
	// The entries of `known` that the current row has added, leaf first.
	u32_vec added;
	struct buffer scratch;
};

static bool add_root(void *context, struct profile *view, struct row *row)
{
	struct rooting *r = context;

	if (row_context(view, row)->arcs)
		return false;

	const char *value = key_text(view, r->by, r->key,
				     stack_location(view, row->stack)->frame,
				     row->context, &r->scratch);
	const uint32_t root = profile_stack(
		view, 0, marker(view, FRAME_KEY, value ?: "[none]", "root"));
	uint32_t rooted = root;

	for (uint32_t stack = row->stack; stack;
	     stack = view->stacks.at[stack].caller) {
		const struct rooted_stack key = { root, stack, 0 };
		const uint32_t index =
			table_intern_before(&r->known, &key, rooted);

		if (r->known.at[index].rooted) {
			rooted = r->known.at[index].rooted;
			break;
		}
		vec_push(&r->added, index);
	}
	while (r->added.len) {
		struct rooted_stack *entry =
			&r->known.at[r->added.at[--r->added.len]];

		rooted = profile_stack(view, rooted,
				       view->stacks.at[entry->stack].location);
		entry->rooted = rooted;
	}
	row->stack = rooted;
	return true;
}

struct profile *label_frames_root(const struct profile *base,
				  const struct keying *by, enum key key)
{
	struct rooting rooting = { by, .key = key };
	struct profile *view = view_reshaped(base, add_root, &rooting);

	table_clear(&rooting.known);
	vec_clear(&rooting.added);
	buffer_clear(&rooting.scratch);
	return view;
}

static bool add_wait(void *scratch, struct profile *view, struct row *row)
{
	const struct context *context = row_context(view, row);
	const bool is_blocked = context->state == STATE_BLOCKED;
	const char *call = context_label(view, context, LABEL_SYSCALL);
	const char *object = context_label(view, context, LABEL_WAITS_ON);
	struct buffer *name = scratch;

	if (row_state(view, row) == STATE_RUNNING)
		return true;
	name->len = 0;
	buffer_printf(name, "[%s", state_names[context->state]);
	if (is_blocked && *call)
		buffer_printf(name, " in %s", call);
	if (is_blocked && *object)
		buffer_printf(name, " on %s", object);
	buffer_putc(name, ']');
	row->stack = profile_stack(
		view, row->stack,
		marker(view, is_blocked ? FRAME_BLOCKED : FRAME_RUNNABLE,
		       buffer_text(name), ""));
	return true;
}

struct profile *label_frames_waits(const struct profile *base)
{
	SCOPED(buffer_clear) struct buffer name = { 0 };

	vec_each (context, &base->contexts)
		if (context->state > STATE_RUNNING)
			return view_reshaped(base, add_wait, &name);
	return view_of(base);
}
