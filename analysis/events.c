#include "analysis/events.h"

#include "model/view.h"

struct event_summary *events_summarize(const struct profile *prof)
{
	struct event_summary *events =
		xcalloc(prof->events.len, sizeof(*events));

	vec_each (row, &prof->rows) {
		const struct context *context = row_context(prof, row);
		struct event_summary *event = &events[context->event];

		event->has_rows = true;
		if (context->arcs) {
			event->total.calls += row->cost.calls;
			event->has_inclusive |= row->cost.inclusive > 0;
			event->has_arcs |=
				row->cost.calls || row->cost.inclusive <= 0;
			continue;
		}
		cost_add(&event->total, &row->cost);
		event->uncounted |= context->uncounted != 0;
		if (!event->has_stacks)
			event->has_stacks = context->unwind != UNWIND_NONE ||
					    prof->stacks.at[row->stack].caller;
	}
	for (uint32_t event = 1; event < prof->events.len; event++) {
		events[event].is_clock = event_is_clock(prof, event);
		events[event].has_inclusive &=
			!prof->events.at[event].filtered.weight &&
			!prof->events.at[event].missing.weight;
		events[event].is_exact =
			prof->events.at[event].method == EVENT_EXACT;
	}
	return events;
}

// The least weight that a sample has. perf now and then gives one sample
// several periods, which still leaves whole numbers.
uint64_t events_common_period(const struct profile *prof, uint32_t event,
			      const struct event_summary *summary)
{
	uint64_t period = 0;

	if (summary->uncounted)
		return 0;
	vec_each (row, &prof->rows) {
		if (!row_weighs_in(prof, row, event))
			continue;

		const uint64_t each =
			row->cost.weight / MAX(row->cost.samples, 1U);

		period = period ? MIN(period, each) : each;
	}
	vec_each (row, &prof->rows)
		if (period && row_weighs_in(prof, row, event) &&
		    row->cost.weight % period)
			return 0;
	// Or it is a divisor by chance, such as 1.
	return period && summary->total.weight / period <=
				       summary->total.samples +
					       summary->total.samples / 100
		       ? period
		       : 0;
}

// Above zero if the first is the better one to show.
static int compare_events(const struct profile *prof,
			  const struct event_summary *events, uint32_t a,
			  uint32_t b)
{
	const struct event *first = &prof->events.at[a];
	const struct event *second = &prof->events.at[b];
	const int orders[] = {
		COMPARE(second->has_negatives, first->has_negatives),
		COMPARE(events[a].has_rows, events[b].has_rows),
		COMPARE(event_is_wall(prof, a), event_is_wall(prof, b)),
		COMPARE(first->is_default, second->is_default),
		COMPARE(events[a].total.samples, events[b].total.samples),
		COMPARE(events[a].is_clock, events[b].is_clock),
		strcmp(profile_text(prof, second->name),
		       profile_text(prof, first->name)),
		strcmp(profile_text(prof, second->unit),
		       profile_text(prof, first->unit)),
	};

	for (size_t i = 0; i < ARRAY_LEN(orders); i++)
		if (orders[i])
			return orders[i];
	return 0;
}

struct span event_counter(struct span name)
{
	span_skip(&name, "cpu/");
	for (const char *end = "/,:"; *end; end++) {
		struct span rest = name;

		name = span_cut(&rest, *end);
	}
	return name;
}

// perf's "cycles:u" may be asked for as "cycles".
static bool is_called(const struct profile *prof, uint32_t event,
		      const char *name, bool exactly)
{
	const struct span full =
		profile_span(prof, prof->events.at[event].name);
	struct span rest = full;

	if (!name || exactly)
		return !name || span_is(full, name);
	return span_is(span_cut(&rest, ':'), name) ||
	       span_is(event_counter(full), name);
}

uint32_t events_choose(const struct profile *prof, const char *name)
{
	if (prof->events.len == 2 && !name)
		return 1;

	AUTO_FREE struct event_summary *events = events_summarize(prof);
	uint32_t best = 0;

	for (int exactly = 1; exactly >= 0 && !best; exactly--)
		for (uint32_t event = 1; event < prof->events.len; event++)
			if (is_called(prof, event, name, exactly) &&
			    (!best ||
			     compare_events(prof, events, event, best) > 0))
				best = event;
	return best;
}

static bool counts_ticks(const struct profile *prof, uint32_t event)
{
	const char *name = event_name(prof, event);

	return !strcmp(name, EVENT_CPU) || !strcmp(name, EVENT_SAMPLES);
}

static void retime(struct cost *cost, uint64_t period_ns)
{
	cost->weight = multiply_saturating(cost->samples, period_ns);
	cost->squares = cost_even_squares(cost);
}

void events_move_accounts(struct profile *prof, uint32_t from_event,
			  uint32_t to_event)
{
	struct event *from = &prof->events.at[from_event];
	struct event *to = &prof->events.at[to_event];

	cost_add(&to->filtered, &from->filtered);
	cost_add(&to->missing, &from->missing);
	cost_add(&to->surplus, &from->surplus);
	cost_add(&to->undecided, &from->undecided);
	from->filtered = from->missing = from->surplus = from->undecided =
		(struct cost){ 0 };
	from->is_default = from->has_negatives = false;
}

static void retime_left_out(struct profile *prof, uint32_t clock,
			    uint64_t period_ns)
{
	struct event *to = &prof->events.at[clock];

	for (uint32_t event = 1; event < prof->events.len; event++)
		if (event != clock && counts_ticks(prof, event))
			events_move_accounts(prof, event, clock);
	retime(&to->filtered, period_ns);
	retime(&to->missing, period_ns);
	retime(&to->surplus, period_ns);
	retime(&to->undecided, period_ns);
}

static bool has_ticks(const struct profile *prof)
{
	bool found = false;

	vec_each (context, &prof->contexts) {
		if (!context->event || !counts_ticks(prof, context->event))
			continue;
		if (context->uncounted && !context->arcs)
			return false;
		found = true;
	}
	return found;
}

bool events_set_rate(struct profile *prof, double rate_hz)
{
	if (!has_ticks(prof))
		return false;

	const uint64_t period_ns =
		MAX(round_to_u64((double)NS_PER_SECOND / rate_hz), 1U);
	const uint32_t clock =
		profile_event(prof, span_of(EVENT_CPU), span_of(UNIT_NS));
	AUTO_TABLE row_table rows = profile_take_rows(prof);

	vec_each (row, &rows) {
		struct context context = *row_context(prof, row);

		if (counts_ticks(prof, context.event)) {
			context.event = clock;
			context.period = context.arcs ? 0 : period_ns;
			row->context = profile_context(prof, &context);
			retime(&row->cost, period_ns);
		}
		profile_add(prof, row);
	}
	retime_left_out(prof, clock, period_ns);
	vec_each (run, &prof->runs)
		if (run->traits & BY_MCOUNT)
			fact_set(&run->facts, FACT_RATE_MILLIHZ,
				 round_to_u64(rate_hz * 1000));
	return true;
}

static bool is_of_kept_event(void *is_kept, struct profile *view,
			     struct row *row)
{
	return ((bool *)is_kept)[row_context(view, row)->event];
}

struct profile *events_keep_only(const struct profile *base,
				 const uint32_t *events)
{
	AUTO_FREE bool *is_kept = xcalloc(base->events.len, sizeof(*is_kept));

	for (; *events; events++)
		is_kept[*events] = true;

	struct profile *view = view_reshaped(base, is_of_kept_event, is_kept);

	vec_each (other, &view->events)
		if (!is_kept[other - view->events.at])
			*other = (struct event){ .name = other->name,
						 .unit = other->unit };
	return view;
}
