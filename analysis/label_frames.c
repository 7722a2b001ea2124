#include "analysis/label_frames.h"

#include "analysis/events.h"
#include "model/labels.h"
#include "model/view.h"

#define NO_VALUE "[none]"

// The scope keeps it apart from a function of the same name.
static uint32_t marker(struct profile *view, struct frame frame,
		       const char *name, const char *scope)
{
	struct function function = { profile_string(view, name),
				     .scope = profile_string(view, scope) };

	if (!strcmp(scope, key_table[KEY_MODULE].name))
		function.module = function.name;
	frame.function = profile_function(view, &function);
	return profile_locate_frame(view, 0, &frame);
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
	// Null unless a process stands below its ancestors.
	const struct processes *processes;
	// Each process's stack and each frame's marker, once they are known.
	u32_vec ancestries, markers;
	TABLE(struct rooted_stack) known;
	// The entries of `known` that the current row has added, leaf first.
	u32_vec added;
	struct buffer scratch;
};

static void rooting_clear(struct rooting *r)
{
	vec_clear(&r->ancestries);
	vec_clear(&r->markers);
	table_clear(&r->known);
	vec_clear(&r->added);
	buffer_clear(&r->scratch);
}

static uint32_t key_marker(struct rooting *r, struct profile *view,
			   uint32_t frame, uint32_t context)
{
	const char *value =
		key_text(view, r->by, r->key, frame, context, &r->scratch);

	return marker(view, (struct frame){ .kind = FRAME_KEY },
		      value ?: NO_VALUE, keying_name(r->by, r->key));
}

// Without its command line, a process goes by its program.
static uint32_t process_marker(struct rooting *r, struct profile *view,
			       struct process process, uint32_t index)
{
	const struct span name =
		r->key == KEY_PROCESS ? profile_span(view, process.name)
				      : profile_thread_name(view, process.name);
	AUTO_FREE char *program = span_dup(name);
	const char *value =
		key_text(view, r->by, r->key, 0, process.context, &r->scratch);

	return marker(view,
		      (struct frame){ .kind = FRAME_KEY, .line = index + 1 },
		      value ?: program, key_table[r->key].name);
}

static uint32_t ancestry_of(struct rooting *r, struct profile *view,
			    const struct process *process)
{
	const struct process *all = r->processes->all.at;
	AUTO_VEC VEC(const struct process *) unknown = { 0 };

	vec_extend(&r->ancestries, r->processes->all.len);
	for (; process && !r->ancestries.at[process - all];
	     process = process_parent(r->processes, process))
		vec_push(&unknown, process);

	uint32_t stack = process ? r->ancestries.at[process - all] : 0;

	while (unknown.len) {
		process = unknown.at[--unknown.len];

		const uint32_t index = (uint32_t)(process - all);

		stack = profile_stack(view, stack,
				      process_marker(r, view, *process, index));
		r->ancestries.at[index] = stack;
	}
	return stack;
}

// The stack that stands for a row's value of the key.
static uint32_t root_of(struct rooting *r, struct profile *view,
			const struct row *row)
{
	const struct process *process =
		r->processes && KEY_BIT(r->key) & PROCESS_KEYS
			? process_of(r->processes, view, row_context(view, row))
			: NULL;

	if (process)
		return ancestry_of(r, view, process);
	return profile_stack(view, 0,
			     key_marker(r, view,
					stack_location(view, row->stack)->frame,
					row->context));
}

// The stack with a value in place of each frame. Equal neighbours are one.
static uint32_t values_of(struct rooting *r, struct profile *view,
			  const struct row *row)
{
	uint32_t values = 0;

	stack_each (stack, view, row->stack)
		frame_each (frame, view, stack_location(view, stack)->frame)
			vec_push(&r->added, frame);
	while (r->added.len) {
		const uint32_t frame = r->added.at[--r->added.len];

		vec_extend(&r->markers, (size_t)frame + 1);
		if (!r->markers.at[frame])
			r->markers.at[frame] = key_marker(r, view, frame, 0);
		if (view->stacks.at[values].location != r->markers.at[frame])
			values = profile_stack(view, values,
					       r->markers.at[frame]);
	}
	return values;
}

// The innermost level of the stack that the row will have.
static uint32_t last_level(struct rooting *r, struct profile *view,
			   const struct row *row)
{
	if (r->key == KEY_FUNCTION)
		return row->stack;
	return (r->key < KEY_THREAD ? values_of : root_of)(r, view, row);
}

// Puts one stack on another.
static uint32_t graft(struct rooting *r, struct profile *view, uint32_t root,
		      uint32_t branch)
{
	uint32_t rooted = root;

	stack_each (stack, view, branch) {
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
	return rooted;
}

// The levels end with one whose `by` is null.
static bool add_levels(void *context, struct profile *view, struct row *row)
{
	struct rooting *level = context;

	if (row_context(view, row)->arcs)
		return false;

	uint32_t stack = last_level(level, view, row);

	while ((++level)->by)
		stack = graft(level, view, root_of(level, view, row), stack);
	row->stack = stack;
	return true;
}

struct profile *label_frames_levels(const struct profile *base,
				    const struct keying *by,
				    const u32_vec *keys,
				    const struct processes *processes)
{
	AUTO_FREE struct rooting *levels =
		xcalloc(keys->len + 1, sizeof(*levels));

	for (size_t i = 0; i < keys->len; i++)
		levels[i] = (struct rooting){ by, keys->at[keys->len - 1 - i],
					      .processes = processes };

	struct profile *view = view_reshaped(base, add_levels, levels);

	for (size_t i = 0; i < keys->len; i++)
		rooting_clear(&levels[i]);
	return view;
}

struct profile *label_frames_root(const struct profile *base,
				  const struct keying *by, enum key key)
{
	uint32_t keys[] = { key, KEY_FUNCTION };

	return label_frames_levels(
		base, by, &(u32_vec){ keys, ARRAY_LEN(keys), 0 }, NULL);
}

static uint32_t wait_marker(struct profile *view, const struct context *context)
{
	const bool is_blocked = context->state == STATE_BLOCKED;
	const char *call = context_label(view, context, LABEL_SYSCALL);
	const char *object = context_label(view, context, LABEL_WAITS_ON);
	SCOPED(buffer_clear) struct buffer name = { 0 };

	buffer_printf(&name, "[%s", state_names[context->state]);
	if (is_blocked && *call)
		buffer_printf(&name, " in %s", call);
	if (is_blocked && *object)
		buffer_printf(&name, " on %s", object);
	buffer_putc(&name, ']');
	return marker(view,
		      (struct frame){ .kind = is_blocked ? FRAME_BLOCKED
							 : FRAME_RUNNABLE },
		      buffer_text(&name), "");
}

// The markers are by context, and zero until one is needed.
static bool add_wait(void *markers, struct profile *view, struct row *row)
{
	uint32_t *known = (uint32_t *)markers + row->context;

	if (row_state(view, row) == STATE_RUNNING)
		return true;
	*known = *known ?: wait_marker(view, row_context(view, row));
	row->stack = profile_stack(view, row->stack, *known);
	return true;
}

struct profile *label_frames_waits(const struct profile *base)
{
	AUTO_FREE uint32_t *markers =
		xcalloc(base->contexts.len, sizeof(*markers));

	vec_each (context, &base->contexts)
		if (context->state > STATE_RUNNING)
			return view_reshaped(base, add_wait, markers);
	return view_of(base);
}
