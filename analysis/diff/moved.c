#include "analysis/diff/moved.h"

#include "analysis/events.h"
#include "model/view.h"

// A function with less may be missing from a side by chance.
#define LEAST_SHARE 0.002

// The functions of a module that have one name, with or without its line.
struct name_group {
	uint64_t hash;

	// Not part of the key: their share of each side; and the share of those
	// whose whole name the other side lacks.
	double share[SIDE_COUNT], lone_share[SIDE_COUNT];
};

struct mover {
	TABLE(struct name_group) groups;
	struct buffer name;
};

static void mover_clear(struct mover *m)
{
	table_clear(&m->groups);
	buffer_clear(&m->name);
}

// Leaves it in `name`, without ":LINE" or ":LINE:COLUMN".
static struct span without_line(struct mover *m, const char *name)
{
	struct span rest = span_of(name);
	const bool has_bracket = span_drop_end(&rest, ")");

	for (size_t colon;
	     (colon = span_find_last(rest, ':')) != SPAN_NOT_FOUND && colon &&
	     span_to_u64(span_after(rest, colon + 1), &(uint64_t){ 0 });)
		rest = span_first(rest, colon);
	m->name.len = 0;
	buffer_put_span(&m->name, rest);
	buffer_puts(&m->name, has_bracket ? ")" : "");
	return buffer_span(&m->name);
}

static struct name_group *group_of(struct mover *m, const struct profile *prof,
				   uint32_t function, bool has_line)
{
	const char *whole = function_name(prof, function);
	const struct span name =
		has_line ? span_of(whole) : without_line(m, whole);
	const char *module = function_module(prof, function);
	const struct name_group key = {
		.hash = hash_bytes(name.at, name.len,
				   hash_bytes(module, strlen(module), has_line))
	};

	return table_entry_before(&m->groups, &key, share);
}

static bool has_lines_in_names(struct mover *m, const struct profile *prof)
{
	for (uint32_t i = 1; i < prof->functions.len; i++)
		if (!span_is(without_line(m, function_name(prof, i)),
			     function_name(prof, i)))
			return true;
	return false;
}

// By function, about the share that is in and under it. The caller frees it.
static double *shares_of(const struct profile *prof, uint32_t event)
{
	AUTO_FREE double *stacks = xcalloc(prof->stacks.len, sizeof(*stacks));
	double *shares = xcalloc(prof->functions.len, sizeof(*shares));

	vec_each (row, &prof->rows) {
		if (!row_is_of(prof, row, event))
			continue;
		stacks[row->stack] += (double)row->cost.weight;
		if (row_context(prof, row)->arcs)
			shares[stack_frame(prof, row->stack)->function] +=
				row->cost.inclusive;
	}
	for (uint32_t i = (uint32_t)prof->stacks.len; --i;) {
		stacks[prof->stacks.at[i].caller] += stacks[i];
		shares[stack_frame(prof, i)->function] += stacks[i];
	}
	for (size_t i = 0; i < prof->functions.len; i++)
		shares[i] /= MAX(stacks[0], 1.0);
	return shares;
}

static bool has_moved(const struct name_group *group)
{
	const double old = group->lone_share[SIDE_OLD],
		     new = group->lone_share[SIDE_NEW];

	return MIN(old, new) > 0 && MAX(old, new) >= LEAST_SHARE;
}

static struct profile *joined_view(struct mover *m, const struct profile *base)
{
	struct profile *view = view_of(base);

	// Their frames are changed in place.
	table_reserve(&view->locations, 0);
	vec_each (location, &view->locations) {
		struct frame frame = view->frames.at[location->frame];
		struct function function = view->functions.at[frame.function];

		if (!frame.function ||
		    !has_moved(group_of(m, view, frame.function, false)))
			continue;
		function.name = profile_intern(view, buffer_span(&m->name));
		frame.function = profile_function(view, &function);
		frame.symbol = 0;
		location->frame = profile_frame(view, &frame);
	}
	return view;
}

void moved_functions_join(struct profile **profs[SIDE_COUNT],
			  const uint32_t events[SIDE_COUNT])
{
	SCOPED(mover_clear) struct mover m = { 0 };
	double *shares[SIDE_COUNT];
	bool any_has_moved = false;

	if (!has_lines_in_names(&m, *profs[SIDE_OLD]) &&
	    !has_lines_in_names(&m, *profs[SIDE_NEW]))
		return;
	for (enum side side = 0; side < SIDE_COUNT; side++) {
		shares[side] = shares_of(*profs[side], events[side]);
		for (uint32_t i = 1; i < (*profs[side])->functions.len; i++)
			group_of(&m, *profs[side], i, true)->share[side] +=
				shares[side][i];
	}
	for (enum side side = 0; side < SIDE_COUNT; side++) {
		for (uint32_t i = 1; i < (*profs[side])->functions.len; i++)
			if (group_of(&m, *profs[side], i, true)->share[!side] <=
			    0)
				group_of(&m, *profs[side], i, false)
					->lone_share[side] += shares[side][i];
		free(shares[side]);
	}
	vec_each (group, &m.groups)
		any_has_moved |= has_moved(group);
	for (enum side side = 0; any_has_moved && side < SIDE_COUNT; side++)
		view_replace(profs[side], joined_view(&m, *profs[side]));
}
