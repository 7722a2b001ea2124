#include "analysis/filter.h"

#include "analysis/events.h"
#include "analysis/threads.h"
#include "model/labels.h"

// What the filter makes of a location, or of a stack.
struct verdict {
	// The same without its hidden frames; zero if none is left.
	uint32_t shown;
	bool focused, ignored;
};

struct pass {
	const struct filter *filter;
	struct profile *prof;
	// Indexed as the profile's tables were before the pass added to them.
	struct verdict *locations, *stacks;
	// The frames of a location that are not hidden, innermost first.
	u32_vec kept;
	struct thread_times threads;
};

static void pass_clear(struct pass *pass)
{
	free(pass->locations);
	free(pass->stacks);
	vec_clear(&pass->kept);
	thread_times_clear(&pass->threads);
}

void filter_clear(struct filter *filter)
{
	for (size_t test = 0; test < FILTER_TEST_COUNT; test++) {
		vec_each (pattern, &filter->patterns[test])
			pattern_free(*pattern);
		vec_clear(&filter->patterns[test]);
	}
}

// Here and below, every pattern is tried, so that each knows if it was of use.
static bool frame_matches(const struct pass *pass, enum filter_test test,
			  uint32_t frame)
{
	bool matches = false;

	vec_each (pattern, &pass->filter->patterns[test])
		matches |= pattern_matches_frame(*pattern, pass->prof, frame);
	return matches;
}

static bool name_passes(const struct pass *pass, enum filter_test test,
			str_id name)
{
	bool passes = !pass->filter->patterns[test].len;

	vec_each (pattern, &pass->filter->patterns[test])
		passes |= pattern_matches(*pattern, pass->prof, name);
	return passes;
}

static uint32_t with_kept_frames(struct pass *pass, struct location location)
{
	location.given = 0;
	for (size_t i = pass->kept.len; i-- > 0;) {
		struct frame frame = pass->prof->frames.at[pass->kept.at[i]];

		frame.outer = location.given;
		location.given = profile_frame(pass->prof, &frame);
	}
	return location.given ? profile_location(pass->prof, &location) : 0;
}

static struct verdict judge_location(struct pass *pass, uint32_t index)
{
	const struct location location = pass->prof->locations.at[index];
	struct verdict verdict = { .shown = index };
	bool hides = false;

	pass->kept.len = 0;
	for (uint32_t frame = location.frame; frame;
	     frame = pass->prof->frames.at[frame].outer) {
		verdict.focused |= frame_matches(pass, FILTER_FOCUS, frame);
		verdict.ignored |= frame_matches(pass, FILTER_IGNORE, frame);
		if (frame_matches(pass, FILTER_HIDE, frame))
			hides = true;
		else
			vec_push(&pass->kept, frame);
	}
	if (hides)
		verdict.shown = with_kept_frames(pass, location);
	return verdict;
}

// A stack comes after its caller, so one sweep judges them all.
static void judge_stacks(struct pass *pass)
{
	struct profile *prof = pass->prof;
	const size_t locations = prof->locations.len, stacks = prof->stacks.len;

	pass->locations = xcalloc(locations, sizeof(struct verdict));
	pass->stacks = xcalloc(stacks, sizeof(struct verdict));
	for (uint32_t i = 1; i < locations; i++)
		pass->locations[i] = judge_location(pass, i);
	for (uint32_t i = 1; i < stacks; i++) {
		const struct stack stack = prof->stacks.at[i];
		const struct verdict leaf = pass->locations[stack.location];
		struct verdict verdict = pass->stacks[stack.caller];

		verdict.focused |= leaf.focused;
		verdict.ignored |= leaf.ignored;
		if (leaf.shown == stack.location &&
		    verdict.shown == stack.caller)
			verdict.shown = i;
		else if (leaf.shown)
			verdict.shown =
				profile_stack(prof, verdict.shown, leaf.shown);
		pass->stacks[i] = verdict;
	}
}

static bool is_wanted(const struct pass *pass, const struct verdict *verdict)
{
	return !verdict->ignored &&
	       (verdict->focused || !pass->filter->patterns[FILTER_FOCUS].len);
}

static uint32_t hidden_stack(struct profile *prof)
{
	const struct function hidden = { .name = profile_string(prof,
								HIDDEN_NAME) };
	const struct frame frame = { .function =
					     profile_function(prof, &hidden) };

	return profile_stack(
		prof, 0, profile_named(prof, 0, profile_frame(prof, &frame)));
}

// These two give the stack that a row goes on with, or zero to take it out.
static uint32_t stack_of_samples(struct pass *pass, uint32_t stack)
{
	const struct verdict *verdict = &pass->stacks[stack];

	if (!is_wanted(pass, verdict))
		return 0;
	return verdict->shown ? verdict->shown : hidden_stack(pass->prof);
}

static uint32_t stack_of_arc(struct pass *pass, uint32_t stack)
{
	const struct stack arc = pass->prof->stacks.at[stack];
	const struct verdict *callee = &pass->locations[arc.location];
	const struct verdict *caller = &pass->stacks[arc.caller];

	if (!is_wanted(pass, callee) || !callee->shown)
		return 0;
	return profile_stack(pass->prof, caller->ignored ? 0 : caller->shown,
			     callee->shown);
}

static bool is_in_time(const struct filter *filter, uint64_t time_ns)
{
	return !filter_is_timed(filter) ||
	       (time_ns != TIME_UNKNOWN && time_ns >= filter->from_ns &&
		(!filter->until_ns || time_ns < filter->until_ns));
}

static bool row_passes(const struct pass *pass, const struct row *row)
{
	const struct filter *filter = pass->filter;
	const struct profile *prof = pass->prof;
	const struct context *context = row_context(prof, row);
	const uint32_t function = stack_frame(prof, row->stack)->function;
	const enum state state = MAX(context->state, STATE_RUNNING);
	bool passes = is_in_time(filter, row->time_ns) &&
		      (!filter->states || filter->states >> state & 1);

	passes &= name_passes(pass, FILTER_MODULE,
			      prof->functions.at[function].module);
	passes &= !thread_is_idle(&pass->threads, context->thread);
	passes &= name_passes(pass, FILTER_THREAD, context->thread);
	passes &=
		name_passes(pass, FILTER_SYSCALL,
			    label_value(prof, context->labels, LABEL_SYSCALL));
	passes &=
		name_passes(pass, FILTER_RUN, prof->runs.at[context->run].name);
	return passes;
}

struct error *filter_apply(const struct filter *filter, struct profile *prof)
{
	SCOPED(pass_clear) struct pass pass = { filter, .prof = prof };

	if (filter->busy)
		thread_times_sum(prof, events_choose(prof, EVENT_WALL),
				 &pass.threads);

	AUTO_TABLE row_table rows = profile_take_rows(prof);

	judge_stacks(&pass);
	vec_each (row, &rows) {
		const struct context *context = row_context(prof, row);

		if (!row_passes(&pass, row))
			row->stack = 0;
		else if (context->arcs)
			row->stack = stack_of_arc(&pass, row->stack);
		else
			row->stack = stack_of_samples(&pass, row->stack);
		if (row->stack)
			profile_add(prof, row);
		else
			cost_add(&prof->events.at[context->event].filtered,
				 &row->cost);
	}
	for (size_t test = 0; test < FILTER_TEST_COUNT; test++)
		vec_each (pattern, &filter->patterns[test])
			TRY(pattern_check(*pattern));
	return NULL;
}
