// Turns pprof's columns of values into events.
#include "base/limits.h"
#include "readers/pprof/input.h"

struct pprof_event {
	// The column of weights, and that of samples unless it is uncounted.
	size_t weights, counts;
	// What a value of 1 weighs.
	uint64_t scale;
	struct context context;
	bool is_cpu_time;
};

static struct error *read_column(void *context,
				 const struct pprof_record *record)
{
	static const char *const times[] = { "nanoseconds", "microseconds",
					     "milliseconds", "seconds" };
	struct pprof_input *in = context;
	const Pprof__ValueType *message = record->message;
	struct pprof_column column = { .scale = 1 };

	TRY(pprof_string(in, message->type, &column.name));
	TRY(pprof_string(in, message->unit, &column.unit));

	const int thousands = SPAN_INDEX(column.unit, times);

	for (int i = 0; i < thousands; i++)
		column.scale *= 1000;
	if (thousands >= 0)
		column.unit = span_of(UNIT_NS);
	if (!column.unit.len)
		column.unit = span_of(UNIT_COUNT);
	if (!column.name.len)
		column.name = span_of(EVENT_SAMPLES);
	if (record->field == PPROF_PERIOD_TYPE)
		in->period_type = column;
	else if (in->columns.len == LIMIT_PPROF_COLUMNS)
		return limit_error(LIMIT_COLUMNS);
	else
		vec_push(&in->columns, column);
	return NULL;
}

static struct error *check_values(void *context,
				  const struct pprof_record *record)
{
	struct pprof_input *in = context;
	const Pprof__Sample *sample = record->message;

	in->samples++;
	if (sample->n_value != in->columns.len)
		return error_new(
			"sample %zu: it has %zu values, where %zu are declared",
			in->samples, sample->n_value, in->columns.len);
	for (size_t i = 0; i < sample->n_value; i++)
		in->columns.at[i].has_negatives |= sample->value[i] < 0;
	return NULL;
}

// Go writes "samples" before "cpu"; perf's converter, "cycles_sample" before
// "cycles_event". Some converters call the unit "samples".
static bool counts_samples(const struct pprof_column *column)
{
	return span_is(column->unit, EVENT_SAMPLES) ||
	       (span_is(column->unit, UNIT_COUNT) &&
		(span_is(column->name, EVENT_SAMPLES) ||
		 span_ends(column->name, "sample")));
}

// A count that stands alone beside a period of time, as Julia's "events" does.
static bool counts_ticks(const struct pprof_input *in)
{
	return in->columns.len == 1 &&
	       span_is(in->columns.at[0].unit, UNIT_COUNT) &&
	       span_is(in->period_type.unit, UNIT_NS) && in->period > 0;
}

static bool same_type(const struct pprof_column *a,
		      const struct pprof_column *b)
{
	return span_equal(a->name, b->name) && span_equal(a->unit, b->unit);
}

// In the unit of the period's type; zero if none is stated.
static uint64_t stated_period(const struct pprof_input *in)
{
	return in->period > 0 ? multiply_saturating((uint64_t)in->period,
						    in->period_type.scale)
			      : 0;
}

// Whether the period says what the samples weigh, and no column does.
static bool only_period_weighs(const struct pprof_input *in)
{
	vec_each (column, &in->columns)
		if (same_type(column, &in->period_type))
			return false;
	return stated_period(in) > 1;
}

// A second column of one name and unit is NAME#2.
static uint32_t new_event(const struct pprof_input *in,
			  const struct pprof_column *type)
{
	uint32_t event = profile_event(in->prof, type->name, type->unit);
	size_t uses = 1;

	vec_each (earlier, &in->events) {
		if (earlier->context.event != event)
			continue;

		AUTO_FREE char *name =
			xasprintf("%.*s#%zu", SPAN_ARG(type->name), ++uses);

		event = profile_event(in->prof, span_of(name), type->unit);
	}
	return event;
}

// What the period is of tells what kind of profile it is.
static void declare(const struct pprof_input *in,
		    const struct pprof_event *event)
{
	struct event *declared = &in->prof->events.at[event->context.event];
	const enum measure kind =
		usual_measure(in->period_type.name, in->period_type.unit);

	if (kind != MEASURE_COUNT && kind != MEASURE_CPU_TIME)
		declared->measure = kind;
	if (event->context.uncounted && (declared->measure == MEASURE_MEMORY ||
					 declared->measure == MEASURE_WAITING))
		declared->method = EVENT_ESTIMATED;
}

// The event that begins with that column, and may take the next one too.
static struct pprof_event event_at(const struct pprof_input *in, size_t first)
{
	const bool is_counted =
		counts_samples(&in->columns.at[first]) || counts_ticks(in);
	const bool is_pair = is_counted && first + 1 < in->columns.len &&
			     !counts_samples(&in->columns.at[first + 1]);
	const struct pprof_column *type = &in->columns.at[first + is_pair];
	struct pprof_event event = {
		.counts = first,
		.weights = first + is_pair,
		.scale = type->scale,
		.context = { .period = is_counted && !is_pair,
			     .run = profile_kept_run(in->prof, in->run),
			     .unwind = UNWIND_UNJUDGED,
			     .uncounted = !is_counted },
	};

	if (is_counted && !is_pair && only_period_weighs(in)) {
		type = &in->period_type;
		event.scale = stated_period(in);
	}
	if (is_counted && stated_period(in) &&
	    same_type(type, &in->period_type))
		event.context.period = stated_period(in);
	event.context.event = new_event(in, type);
	event.is_cpu_time =
		span_is(type->name, EVENT_CPU) && span_is(type->unit, UNIT_NS);
	return event;
}

static bool has_negatives(const struct pprof_input *in,
			  const struct pprof_event *event)
{
	return in->columns.at[event->counts].has_negatives ||
	       in->columns.at[event->weights].has_negatives;
}

// The one that the profile names, or else the last, as in pprof itself.
static struct error *mark_default(const struct pprof_input *in)
{
	const struct pprof_event *chosen = &vec_last(&in->events);
	struct span name = { 0 };

	TRY(pprof_string(in, in->default_column, &name));
	vec_each (event, &in->events)
		if (span_equal(name, in->columns.at[event->counts].name) ||
		    span_equal(name, in->columns.at[event->weights].name))
			chosen = event;
	if (in->events.len > 1)
		in->prof->events.at[chosen->context.event].is_default = true;
	return NULL;
}

struct error *pprof_read_events(struct pprof_input *in)
{
	struct profile *prof = in->prof;
	bool is_usable = false;

	TRY(pprof_each_record(in->bytes,
			      1 << PPROF_SAMPLE_TYPE | 1 << PPROF_PERIOD_TYPE,
			      read_column, in));
	if (!in->columns.len)
		return error_new("the pprof profile does not say what its "
				 "values count");
	TRY(pprof_each_record(in->bytes, 1 << PPROF_SAMPLE, check_values, in));
	for (size_t column = 0; column < in->columns.len;) {
		const struct pprof_event event = event_at(in, column);
		const struct context *context = &event.context;

		declare(in, &event);
		vec_push(&in->events, event);
		column = event.weights + 1;
		is_usable |= !has_negatives(in, &event);
		prof->events.at[context->event].has_negatives |=
			has_negatives(in, &event);
		if (context->period && event_is_clock(prof, context->event))
			fact_set(profile_facts(prof, in->run),
				 FACT_RATE_MILLIHZ,
				 1000 * NS_PER_SECOND / context->period);
	}
	if (is_usable)
		return mark_default(in);
	return error_add_line(
		error_new("its values are partly negative, so this is the "
			  "difference of two profiles"),
		"Give diff the two profiles themselves.");
}

static void add_value(const struct pprof_input *in,
		      const struct pprof_event *event, const int64_t *values,
		      const struct context *labels, uint32_t stack)
{
	struct profile *prof = in->prof;
	struct facts *facts = profile_facts(prof, in->run);
	struct context context = event->context;
	const struct cost cost = {
		.samples =
			context.uncounted ? 0 : (uint64_t)values[event->counts],
		.weight = multiply_saturating((uint64_t)values[event->weights],
					      event->scale),
	};

	if (!cost.samples && !cost.weight)
		return;
	// A weight that stands for no sample has an unknown number of them,
	// unless it has a state: a thread's time in one may be measured, not
	// sampled.
	context.uncounted |= !cost.samples && !labels->state;
	context.thread = labels->thread;
	context.labels = labels->labels;
	context.state = labels->state;
	profile_add(prof,
		    &(struct row){ TIME_UNKNOWN, stack,
				   profile_context(prof, &context), cost });
	fact_add(facts, FACT_SAMPLES, cost.samples);
	if (event->is_cpu_time) {
		fact_add(facts, FACT_CPU_NS, cost.weight);
		fact_set(facts, FACT_CPU_IS_SAMPLED, 1);
	}
}

void pprof_add_values(const struct pprof_input *in, const int64_t *values,
		      const struct context *labels, uint32_t stack)
{
	vec_each (event, &in->events)
		if (!has_negatives(in, event))
			add_value(in, event, values, labels, stack);
}
