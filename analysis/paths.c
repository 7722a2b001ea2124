// The merged tree is never built. The walk holds the stacks that make up one
// path, sorts their callees by caption, and goes on with each run of equals.
#include "analysis/paths.h"

#include "analysis/events.h"

#define NO_CAPTION UINT32_MAX

// The lists that run through the rows hold an index plus one. A stack's callees
// are together in `all_callees`, and end where those of the next stack begin.
struct callee_links {
	uint32_t first_callee, first_row;
};

struct listed_callee {
	uint32_t stack, caption;
	size_t link;
};

// One of a stack's frames: `link` is its index in `chains`.
struct stack_part {
	uint64_t caption;
	uint32_t depth, stack;
	size_t link;
};

struct path_walk {
	const struct profile *prof;
	struct callee_links *links;
	uint32_t *next_row;
	struct listed_callee *all_callees;
	// For each location, the captions of its frames, outermost first, and
	// then NO_CAPTION.
	u32_vec chains;
	size_t *chain_of_location;
	// What is left to visit, last first.
	VEC(struct stack_part) pending, callees;
	u32_vec rows;
};

static void walk_clear(struct path_walk *walk)
{
	free(walk->links);
	free(walk->next_row);
	free(walk->all_callees);
	free(walk->chain_of_location);
	vec_clear(&walk->chains);
	vec_clear(&walk->pending);
	vec_clear(&walk->callees);
	vec_clear(&walk->rows);
}

static void link_rows(struct path_walk *walk, uint32_t event)
{
	const struct profile *prof = walk->prof;
	struct callee_links *links =
		xcalloc(prof->stacks.len + 1, sizeof(*links));

	walk->links = links;
	walk->next_row = xcalloc(prof->rows.len + 1, sizeof(uint32_t));
	for (uint32_t i = 0; i < prof->rows.len; i++) {
		const struct row *row = &prof->rows.at[i];

		if (!row_weighs_in(prof, row, event))
			continue;
		walk->next_row[i] = links[row->stack].first_row;
		links[row->stack].first_row = i + 1;
	}
}

// Lists only the stacks that lead to a row of the event.
static void list_callees(struct path_walk *walk)
{
	const struct profile *prof = walk->prof;
	struct callee_links *links = walk->links;
	AUTO_VEC u32_vec listed = { 0 };

	// Each stack's callees are counted, then its list's end is found, and
	// filling the list backwards leaves its start.
	for (uint32_t i = (uint32_t)prof->stacks.len - 1; i; i--) {
		if (!links[i].first_row && !links[i].first_callee)
			continue;
		links[prof->stacks.at[i].caller].first_callee++;
		vec_push(&listed, i);
	}
	for (size_t i = 0; i < prof->stacks.len; i++)
		links[i + 1].first_callee += links[i].first_callee;
	walk->all_callees = xcalloc(listed.len, sizeof(*walk->all_callees));
	vec_each (index, &listed) {
		const struct stack stack = prof->stacks.at[*index];
		const size_t link = walk->chain_of_location[stack.location];

		walk->all_callees[--links[stack.caller].first_callee] =
			(struct listed_callee){ *index, walk->chains.at[link],
						link };
	}
}

static void chain_locations(struct path_walk *walk, const uint32_t *id_of_frame)
{
	const struct profile *prof = walk->prof;
	AUTO_VEC u32_vec inward = { 0 };

	walk->chain_of_location = xcalloc(prof->locations.len, sizeof(size_t));
	// Location 0 has no frames.
	vec_push(&walk->chains, NO_CAPTION);
	for (size_t i = 1; i < prof->locations.len; i++) {
		frame_each (frame, prof, prof->locations.at[i].frame)
			vec_push(&inward, id_of_frame[frame]);
		walk->chain_of_location[i] = walk->chains.len;
		while (inward.len)
			vec_push(&walk->chains, inward.at[--inward.len]);
		vec_push(&walk->chains, NO_CAPTION);
	}
}

static void add_callee(struct path_walk *walk, uint32_t depth, uint32_t stack,
		       size_t link)
{
	vec_push(&walk->callees, (struct stack_part){ walk->chains.at[link],
						      depth, stack, link });
}

static void add_callees_of(struct path_walk *walk, uint32_t depth,
			   uint32_t stack)
{
	for (uint32_t i = walk->links[stack].first_callee;
	     i < walk->links[stack + 1].first_callee; i++) {
		const struct listed_callee *callee = &walk->all_callees[i];

		vec_push(&walk->callees,
			 (struct stack_part){ callee->caption, depth,
					      callee->stack, callee->link });
	}
}

static void schedule_callees(struct path_walk *walk)
{
	if (walk->callees.len > 1)
		vec_sort_by(&walk->callees, caption);
	while (walk->callees.len)
		vec_push(&walk->pending, walk->callees.at[--walk->callees.len]);
}

// Takes the next path's stacks off the pending ones, and gathers their rows and
// their callees.
static struct path_step take_path(struct path_walk *walk)
{
	const struct stack_part first = vec_last(&walk->pending);

	walk->rows.len = 0;
	for (; walk->pending.len; walk->pending.len--) {
		const struct stack_part *at = &vec_last(&walk->pending);

		if (at->caption != first.caption || at->depth != first.depth)
			break;
		if (walk->chains.at[at->link + 1] != NO_CAPTION) {
			add_callee(walk, at->depth + 1, at->stack,
				   at->link + 1);
			continue;
		}
		add_callees_of(walk, at->depth + 1, at->stack);
		for (uint32_t row = walk->links[at->stack].first_row; row;
		     row = walk->next_row[row - 1])
			vec_push(&walk->rows, row - 1);
	}
	return (struct path_step){ first.depth, (uint32_t)first.caption,
				   &walk->rows };
}

void paths_walk_frames(const struct profile *prof, uint32_t event,
		       const uint32_t *id_of_frame, path_visit *visit,
		       void *context)
{
	SCOPED(walk_clear) struct path_walk walk = { .prof = prof };

	link_rows(&walk, event);
	chain_locations(&walk, id_of_frame);
	list_callees(&walk);
	add_callees_of(&walk, 0, 0);
	schedule_callees(&walk);
	while (walk.pending.len) {
		const struct path_step step = take_path(&walk);

		schedule_callees(&walk);
		visit(context, &step);
	}
}

void paths_walk_functions(const struct profile *prof, uint32_t event,
			  const uint32_t *id_of_function, path_visit *visit,
			  void *context)
{
	AUTO_FREE uint32_t *ids = xcalloc(prof->frames.len, sizeof(*ids));

	for (size_t i = 1; i < prof->frames.len; i++)
		ids[i] = id_of_function[prof->frames.at[i].function];
	paths_walk_frames(prof, event, ids, visit, context);
}
