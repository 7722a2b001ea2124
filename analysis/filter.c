#include "analysis/filter.h"

#include "analysis/counted.h"
#include "analysis/doubt.h"
#include "analysis/reshape.h"
#include "analysis/threads.h"
#include "model/labels.h"
#include "model/spans.h"

#define KIND_BIT(kind) ((uint8_t)(1U << (kind)))

void filter_clear(struct filter *filter)
{
	vec_each (test, &filter->tests) {
		free(test->key);
		pattern_free(test->pattern);
		free(test->words);
	}
	vec_clear(&filter->tests);
}

static uint8_t kinds_of(const struct filter *filter)
{
	uint8_t kinds = 0;

	vec_each (test, &filter->tests)
		kinds |= KIND_BIT(test->kind);
	return kinds;
}

bool filter_matches_functions(const struct filter *filter)
{
	return kinds_of(filter) & (KIND_BIT(FILTER_MODULE) - 1);
}

enum key filter_test_key(const struct filter_test *test)
{
	const enum key key = key_named(span_of(test->key));

	return key < KEY_THREAD || key == KEY_TIME ? KEY_LABEL : key;
}

uint32_t filter_keys(const struct filter *filter)
{
	uint32_t keys = 0;

	vec_each (test, &filter->tests)
		if (test->kind == FILTER_KEY)
			keys |= KEY_BIT(filter_test_key(test));
	return keys;
}

// What the tests make of a profile's parts. Every pattern is tried on every
// part, so that each knows if it was of use.
struct matches {
	const struct filter *filter;
	// KIND_BITs: the kinds that the filter has, and those that match each
	// frame, any frame of each location, and any frame of each stack.
	uint8_t asked, *frames, *locations, *stacks;
	// Whether each context passes.
	bool *contexts;
	// By event: whether its calls, like its samples, go by their leaf
	// alone.
	bool *lacks_stacks;
	// As from counted_nestings, for each of the two kinds; null if not
	// asked.
	uint8_t *nestings[FILTER_IGNORE + 1];
};

static void matches_clear(struct matches *m)
{
	free(m->frames);
	free(m->locations);
	free(m->stacks);
	free(m->contexts);
	free(m->lacks_stacks);
	for (size_t kind = 0; kind < ARRAY_LEN(m->nestings); kind++)
		free(m->nestings[kind]);
}

static bool matches_frame(const struct filter_test *test,
			  const struct profile *prof, uint32_t frame)
{
	const uint32_t function = prof->frames.at[frame].function;

	if (test->kind == FILTER_MODULE)
		return pattern_matches(test->pattern, prof,
				       prof->functions.at[function].module);
	return test->kind != FILTER_KEY &&
	       pattern_matches_frame(test->pattern, prof, frame);
}

static void match_stacks(struct matches *m, const struct profile *prof)
{
	m->frames = xcalloc(prof->frames.len, sizeof(uint8_t));
	m->locations = xcalloc(prof->locations.len, sizeof(uint8_t));
	m->stacks = xcalloc(prof->stacks.len, sizeof(uint8_t));
	if (!(m->asked & ~KIND_BIT(FILTER_KEY)))
		return;
	for (uint32_t i = 1; i < prof->locations.len; i++)
		frame_each (frame, prof, prof->locations.at[i].frame) {
			vec_each (test, &m->filter->tests)
				if (matches_frame(test, prof, frame))
					m->frames[frame] |=
						KIND_BIT(test->kind);
			m->locations[i] |= m->frames[frame];
		}
	// A stack comes after its caller, so one sweep does them all.
	for (uint32_t i = 1; i < prof->stacks.len; i++)
		m->stacks[i] = m->stacks[prof->stacks.at[i].caller] |
			       m->locations[prof->stacks.at[i].location];
}

// An input's own label comes before a key of the same name.
static bool matches_context(const struct filter_test *test,
			    struct profile *view, uint32_t context)
{
	SCOPED(buffer_clear) struct buffer scratch = { 0 };
	str_id value =
		label_value(view, view->contexts.at[context].labels, test->key);

	if (!value && filter_test_key(test) != KEY_LABEL)
		value = profile_string(view,
				       key_text(view, &(struct keying){ 0 },
						filter_test_key(test), 0,
						context, &scratch)
					       ?: "");
	return pattern_matches(test->pattern, view, value);
}

static bool passes_keys(const struct filter *filter, struct profile *view,
			uint32_t context)
{
	bool passes_all = true;

	vec_each (test, &filter->tests) {
		bool passes = test->kind != FILTER_KEY;

		vec_each (other, &filter->tests)
			if (test->key && other->key &&
			    !strcmp(other->key, test->key))
				passes |= matches_context(other, view, context);
		passes_all &= passes;
	}
	return passes_all;
}

static void match_contexts(struct matches *m, const struct profile *base,
			   struct profile *view)
{
	const struct filter *filter = m->filter;
	SCOPED(thread_times_clear) struct thread_times threads = { 0 };

	if (filter->busy)
		thread_times_sum(base, events_choose(base, EVENT_WALL),
				 &threads);
	m->contexts = xcalloc(base->contexts.len, sizeof(bool));
	for (uint32_t i = 1; i < base->contexts.len; i++) {
		const struct context *context = &base->contexts.at[i];
		// A call may have been in any of its event's states.
		const uint32_t states =
			context->arcs && event_is_wall(base, context->event)
				? (1U << STATE_COUNT) - (1U << STATE_RUNNING)
				: 1U << MAX(context->state, STATE_RUNNING);

		m->contexts[i] =
			passes_keys(filter, view, i) &&
			(!filter->states || !(states & ~filter->states)) &&
			!(filter->busy &&
			  context_is_idle(&threads, base, context));
	}
}

// An arc's caller makes no stack, but a caller's caller does.
static bool *events_without_stacks(const struct profile *prof)
{
	bool *lacks_stacks = xcalloc(prof->events.len, sizeof(bool));

	memset(lacks_stacks, true, prof->events.len);
	vec_each (row, &prof->rows) {
		const struct context *context = row_context(prof, row);
		const uint32_t caller = prof->stacks.at[row->stack].caller;

		if (context->unwind ||
		    (context->arcs ? prof->stacks.at[caller].caller : caller))
			lacks_stacks[context->event] = false;
	}
	return lacks_stacks;
}

static void note_if_undecided(struct profile *view, const struct row *row)
{
	const struct context *context = row_context(view, row);
	const struct frame *leaf = stack_frame(view, row->stack);

	if (context->unwind >= UNWIND_CUT || leaf->reason == REASON_NO_STACK ||
	    sample_is_bare_kernel(leaf, context))
		cost_add(&view->events.at[context->event].undecided,
			 &row->cost);
}

static bool keep_row(void *context, struct profile *view, struct row *row)
{
	const struct matches *m = context;

	if (!m->contexts[row->context])
		return false;

	const struct stack stack = view->stacks.at[row->stack];
	const bool is_arc = row_context(view, row)->arcs &&
			    m->lacks_stacks[row_context(view, row)->event];
	uint8_t found =
		is_arc ? m->locations[stack.location] : m->stacks[row->stack];

	for (size_t kind = 0; kind < ARRAY_LEN(m->nestings); kind++) {
		if (!m->nestings[kind] || !row_is_cut_arc(view, row))
			continue;
		if (m->nestings[kind][row->stack] == CALL_UNDECIDED)
			return false;
		if (m->nestings[kind][row->stack] == CALL_UNDER)
			found |= KIND_BIT(kind);
	}
	if (found & KIND_BIT(FILTER_IGNORE) ||
	    m->asked & ~m->locations[stack.location] & KIND_BIT(FILTER_MODULE))
		return false;
	if (m->asked & ~found & KIND_BIT(FILTER_FOCUS)) {
		note_if_undecided(view, row);
		return false;
	}
	if (is_arc && m->stacks[stack.caller] & KIND_BIT(FILTER_IGNORE)) {
		row->stack = profile_stack(view, 0, stack.location);
		row->cost.inclusive = 0;
	}
	return true;
}

static struct profile *apply_tests(const struct filter *filter,
				   const struct profile *base)
{
	if (!filter->tests.len && !filter->states && !filter->busy)
		return view_of(base);

	SCOPED(matches_clear)
	struct matches m = { .filter = filter, .asked = kinds_of(filter) };
	struct profile *view = view_without_rows(base);

	match_stacks(&m, base);
	match_contexts(&m, base, view);
	m.lacks_stacks = events_without_stacks(base);
	for (size_t kind = 0; kind < ARRAY_LEN(m.nestings); kind++)
		if (base->total.calls && m.asked & KIND_BIT(kind))
			m.nestings[kind] = counted_nestings(base, m.stacks,
							    KIND_BIT(kind));
	view_add_rows(view, base, keep_row, &m);
	if (m.asked & KIND_BIT(FILTER_HIDE)) {
		AUTO_FREE bool *hidden =
			xcalloc(base->frames.len, sizeof(*hidden));

		for (size_t i = 0; i < base->frames.len; i++)
			hidden[i] = m.frames[i] & KIND_BIT(FILTER_HIDE);
		view_replace(&view, reshape_hide(view, hidden));
	}
	return view;
}

// When each run ended, for the caller to free.
static uint64_t *ends_of_runs(const struct profile *prof, uint64_t step_ns)
{
	uint64_t *ends_ns = xcalloc(prof->runs.len, sizeof(*ends_ns));

	vec_each (row, &prof->rows) {
		uint64_t *end_ns = &ends_ns[row_context(prof, row)->run];

		if (row->time_ns != TIME_UNKNOWN)
			*end_ns = MAX(*end_ns,
				      add_saturating(row->time_ns,
						     row_span_ns(prof, row)
							     ?: step_ns));
	}
	// The last step is seldom full.
	for (size_t i = 1; i < prof->runs.len; i++) {
		const uint64_t wall_ns =
			fact_get(&prof->runs.at[i].facts, FACT_WALL_NS);

		if (wall_ns < ends_ns[i] && ends_ns[i] - wall_ns < step_ns)
			ends_ns[i] = wall_ns;
	}
	return ends_ns;
}

// To the nearest step, since a row lies wholly on one side.
static uint64_t time_before(uint64_t end_ns, uint64_t back_ns, uint64_t step_ns)
{
	const uint64_t time_ns = add_saturating(
		subtract_saturating(end_ns, back_ns), step_ns / 2);

	return time_ns - time_ns % step_ns;
}

// A long wait that straddles a cut is divided there.
static struct profile *keep_times(const struct filter *filter,
				  const struct profile *base,
				  const struct profile *whole)
{
	struct profile *view = view_without_rows(base);
	const uint64_t step_ns = profile_own_time_step(whole) ?: 1;
	AUTO_FREE uint64_t *ends_ns = ends_of_runs(whole, step_ns);

	vec_each (row, &base->rows) {
		const uint64_t end_ns = ends_ns[row_context(base, row)->run];
		const uint64_t from_ns =
			filter->from_is_back
				? time_before(end_ns, filter->from_ns, step_ns)
				: filter->from_ns;
		const uint64_t until_ns =
			filter->until_is_back
				? time_before(end_ns, filter->until_ns, step_ns)
				: filter->until_ns ?: TIME_UNKNOWN;
		struct cost left_out = row->cost;
		const struct cost kept = profile_add_between(
			view, row, from_ns, MAX(from_ns, until_ns));

		cost_subtract(&left_out, &kept);
		cost_add(&view->events.at[row_context(base, row)->event]
				  .filtered,
			 &left_out);
	}
	return view;
}

struct profile *filter_apply(const struct filter *filter,
			     const struct profile *base)
{
	struct profile *view = apply_tests(filter, base);

	if (filter_is_timed(filter))
		view_replace(&view, keep_times(filter, view, base));
	return view;
}
