// The merged tree is never built. The walk holds the stacks that make up one
// path, sorts their callees by label, and goes on with each run of equals.
#include "cli/export/paths.h"

#define NO_LABEL UINT32_MAX

// The lists that run through the stacks end with 0, and those through the rows
// hold an index plus one.
struct links {
	uint32_t first_callee, next_sibling, first_row;
};

// One of a stack's frames: `place` is its index in `chains`.
struct stack_part {
	uint64_t label;
	uint32_t depth, stack;
	size_t place;
};

struct walk {
	const struct profile *prof;
	struct links *links;
	uint32_t *next_row;
	// For each location, the labels of its frames, outermost first, and
	// then NO_LABEL.
	u32_vec chains;
	size_t *chain_of_location;
	// What is left to visit, last first.
	VEC(struct stack_part) pending, callees;
	u32_vec rows;
};

static void walk_clear(struct walk *walk)
{
	free(walk->links);
	free(walk->next_row);
	free(walk->chain_of_location);
	vec_clear(&walk->chains);
	vec_clear(&walk->pending);
	vec_clear(&walk->callees);
	vec_clear(&walk->rows);
}

// Links only the stacks that lead to a row of the event.
static void link_stacks(struct walk *walk, const struct export_job *job)
{
	const struct profile *prof = walk->prof;
	struct links *links = xcalloc(prof->stacks.len, sizeof(*links));

	walk->links = links;
	walk->next_row = xcalloc(prof->rows.len + 1, sizeof(uint32_t));
	for (uint32_t i = 0; i < prof->rows.len; i++) {
		const struct row *row = &prof->rows.at[i];

		if (!export_takes(job, row))
			continue;
		walk->next_row[i] = links[row->stack].first_row;
		links[row->stack].first_row = i + 1;
	}
	for (uint32_t i = (uint32_t)prof->stacks.len - 1; i; i--) {
		struct links *caller = &links[prof->stacks.at[i].caller];

		if (!links[i].first_row && !links[i].first_callee)
			continue;
		links[i].next_sibling = caller->first_callee;
		caller->first_callee = i;
	}
}

static void chain_locations(struct walk *walk, const struct labels *labels)
{
	const struct profile *prof = walk->prof;
	AUTO_VEC u32_vec inward = { 0 };

	walk->chain_of_location = xcalloc(prof->locations.len, sizeof(size_t));
	for (size_t i = 1; i < prof->locations.len; i++) {
		for (uint32_t frame = prof->locations.at[i].frame; frame;
		     frame = prof->frames.at[frame].outer)
			vec_push(&inward, label_of_frame(labels, prof, frame));
		walk->chain_of_location[i] = walk->chains.len;
		while (inward.len)
			vec_push(&walk->chains, inward.at[--inward.len]);
		vec_push(&walk->chains, NO_LABEL);
	}
}

static void add_callee(struct walk *walk, uint32_t depth, uint32_t stack,
		       size_t place)
{
	vec_push(&walk->callees, (struct stack_part){ walk->chains.at[place],
						      depth, stack, place });
}

static void add_callees_of(struct walk *walk, uint32_t depth, uint32_t stack)
{
	for (uint32_t i = walk->links[stack].first_callee; i;
	     i = walk->links[i].next_sibling)
		add_callee(walk, depth, i,
			   walk->chain_of_location[walk->prof->stacks.at[i]
							   .location]);
}

static void schedule_callees(struct walk *walk)
{
	if (walk->callees.len > 1)
		vec_sort_by(&walk->callees, label);
	while (walk->callees.len)
		vec_push(&walk->pending, walk->callees.at[--walk->callees.len]);
}

// Takes the next path's stacks off the pending ones, and gathers their rows and
// their callees.
static struct path_step take_path(struct walk *walk)
{
	const struct stack_part first = walk->pending.at[walk->pending.len - 1];

	walk->rows.len = 0;
	for (; walk->pending.len; walk->pending.len--) {
		const struct stack_part *at =
			&walk->pending.at[walk->pending.len - 1];

		if (at->label != first.label || at->depth != first.depth)
			break;
		if (walk->chains.at[at->place + 1] != NO_LABEL) {
			add_callee(walk, at->depth + 1, at->stack,
				   at->place + 1);
			continue;
		}
		add_callees_of(walk, at->depth + 1, at->stack);
		for (uint32_t row = walk->links[at->stack].first_row; row;
		     row = walk->next_row[row - 1])
			vec_push(&walk->rows, row - 1);
	}
	return (struct path_step){ first.depth, (uint32_t)first.label,
				   &walk->rows };
}

void paths_walk(const struct export_job *job, const struct labels *labels,
		void (*visit)(void *context, const struct path_step *step),
		void *context)
{
	SCOPED(walk_clear) struct walk walk = { .prof = job->prof };

	link_stacks(&walk, job);
	chain_locations(&walk, labels);
	add_callees_of(&walk, 0, 0);
	schedule_callees(&walk);
	while (walk.pending.len) {
		const struct path_step step = take_path(&walk);

		schedule_callees(&walk);
		visit(context, &step);
	}
}
