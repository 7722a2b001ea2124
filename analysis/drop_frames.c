#include "analysis/drop_frames.h"

#include "analysis/pattern.h"

// What becomes of a stack.
struct shortened {
	uint32_t stack;
	bool has_other_frame, is_cut;
};

static struct error *whole_pattern(const struct profile *prof, str_id text,
				   struct pattern **pattern_out)
{
	AUTO_FREE char *whole = xasprintf("^(?:%s)$", profile_text(prof, text));

	return pattern_new(span_of(whole), pattern_out);
}

// The outermost of the frames from this one on that is dropped; zero if none.
static uint32_t first_dropped(const struct profile *prof, uint32_t frame,
			      struct pattern *drop, struct pattern *keep)
{
	uint32_t found = 0;

	for (; frame; frame = prof->frames.at[frame].outer) {
		const str_id name = frame_symbol(prof, &prof->frames.at[frame]);

		if (pattern_matches(drop, prof, name) &&
		    !pattern_matches(keep, prof, name))
			found = frame;
	}
	return found;
}

static struct shortened shorten(struct profile *prof, struct stack stack,
				struct shortened caller, struct pattern *drop,
				struct pattern *keep)
{
	const struct location at = prof->locations.at[stack.location];
	const uint32_t shown = first_dropped(prof, at.frame, drop, keep);
	// The input may know of inlined frames that were not asked for.
	const bool matches = shown || first_dropped(prof, at.given, drop, keep);
	const bool is_cut = matches && caller.has_other_frame;
	const uint32_t outer = prof->frames.at[shown].outer;

	if (caller.is_cut || (is_cut && shown && !outer))
		return (struct shortened){ caller.stack, true, true };
	if (is_cut && shown)
		stack.location = profile_named(prof, at.module, outer);
	return (struct shortened){ profile_stack(prof, caller.stack,
						 stack.location),
				   caller.has_other_frame || !matches, is_cut };
}

struct error *drop_frames(struct profile *prof, str_id drop, str_id keep)
{
	AUTO(pattern_free) struct pattern *dropped = NULL;
	AUTO(pattern_free) struct pattern *kept = NULL;
	const size_t count = prof->stacks.len;
	AUTO_FREE struct shortened *stacks = xcalloc(count, sizeof(*stacks));

	TRY(whole_pattern(prof, drop, &dropped));
	TRY(whole_pattern(prof, keep, &kept));
	for (size_t i = 1; i < count; i++)
		stacks[i] = shorten(prof, prof->stacks.at[i],
				    stacks[prof->stacks.at[i].caller], dropped,
				    kept);
	vec_each (row, &prof->rows)
		row->stack = stacks[row->stack].stack;
	profile_rows_changed(prof);
	TRY(pattern_check(dropped));
	return pattern_check(kept);
}
