#include "readers/speedscope/speedscope.h"

#include "base/limits.h"
#include "readers/amounts.h"
#include "readers/interpreted.h"
#include "readers/json.h"
#include "readers/named.h"

static const struct producer producer = { "speedscope", NAMES_PLACEHOLDERS };

enum {
	// Weights that are all multiples of less are so by chance.
	LEAST_PERIOD_NS = 10000
};

struct open_frame {
	uint32_t location, stack;
};

struct speedscope_input {
	struct profile *prof;
	uint32_t run;
	struct doc_value root;
	interpreted_vec frames;
	// Each entry of `samples` is one sample, and no sum.
	bool lists_samples;
	// Of the profiles that count time, what divides every weight.
	uint64_t divisor_ns, weights;
	// What has no unit, in all profiles.
	struct amounts plain;
	// The frames that are open, or those of the last sample; outermost
	// first.
	VEC(struct open_frame) open;
};

static void input_clear(struct speedscope_input *in)
{
	vec_clear(&in->frames);
	amounts_clear(&in->plain);
	vec_clear(&in->open);
}

static struct error *read_frames(struct speedscope_input *in)
{
	doc_each (frame, doc_get(doc_get(in->root, "shared"), "frames")) {
		const uint32_t line =
			doc_index(doc_get(frame, "line"), UINT32_MAX);

		// Most writers give the line that ran, and not the first.
		vec_push(&in->frames,
			 { doc_text(doc_get(frame, "name")),
			   doc_text(doc_get(frame, "file")),
			   .line = line == UINT32_MAX ? 0 : line });
	}
	return interpreted_locate(in->prof, &in->frames);
}

static struct error *location_of(const struct speedscope_input *in,
				 struct doc_value frame, uint32_t *location_out)
{
	const uint32_t index = doc_index(frame, in->frames.len);

	if (index == UINT32_MAX)
		return error_new("it has a frame that is not among the %zu "
				 "shared ones",
				 in->frames.len);
	*location_out = in->frames.at[index].location;
	return NULL;
}

// A sample mostly has the outer frames of the one before.
static struct error *stack_of(struct speedscope_input *in,
			      struct doc_value sample, uint32_t *stack_out)
{
	const uint32_t depth = doc_len(sample);
	uint32_t location = 0, stack = 0;

	if (depth > LIMIT_STACK_DEPTH)
		return limit_error(LIMIT_DEPTH);
	for (uint32_t i = 0; i < depth; i++) {
		TRY(location_of(in, doc_at(sample, i), &location));
		if (!in->prof->detail.stacks)
			continue;
		if (i >= in->open.len || in->open.at[i].location != location) {
			in->open.len = i;
			vec_push(&in->open,
				 { location,
				   profile_stack(in->prof, stack, location) });
		}
		stack = in->open.at[i].stack;
	}
	*stack_out = !depth ? profile_no_stack(in->prof) : stack ?: profile_stack(in->prof, 0, location);
	return NULL;
}

static uint64_t samples_in(const struct speedscope_input *in,
			   const struct amounts *amounts, double weight)
{
	if (!event_is_clock(in->prof, amounts->event))
		return 0;
	if (in->lists_samples)
		return 1;
	return in->divisor_ns >= LEAST_PERIOD_NS && in->weights > 1
		       ? round_to_u64(weight * amounts->scale) / in->divisor_ns
		       : 0;
}

static struct error *read_sampled(struct speedscope_input *in,
				  struct doc_value profile, str_id thread,
				  struct amounts *amounts)
{
	const struct doc_value samples = doc_get(profile, "samples");
	const struct doc_value weights = doc_get(profile, "weights");
	uint32_t index = 0, stack = 0;

	in->open.len = 0;
	if (doc_len(samples) != doc_len(weights))
		return error_new("it has %u samples, but %u weights",
				 doc_len(samples), doc_len(weights));
	doc_each (sample, samples) {
		const double weight = doc_number(doc_at(weights, index++), -1);

		if (weight < 0)
			return error_new("weight %u is negative, or no number",
					 index);
		TRY(stack_of(in, sample, &stack));
		amounts_add(amounts, stack, thread, weight,
			    samples_in(in, amounts, weight));
	}
	return NULL;
}

static struct error *follow_event(struct speedscope_input *in,
				  struct doc_value event)
{
	struct profile *prof = in->prof;
	const struct open_frame top =
		in->open.len ? vec_last(&in->open) : (struct open_frame){ 0 };
	uint32_t location = 0;

	TRY(location_of(in, doc_get(event, "frame"), &location));

	// pyinstrument gives a function's own time a frame.
	const bool is_self =
		top.stack &&
		!strcmp(function_name(
				prof,
				outermost_function(
					prof, &prof->locations.at[location])),
			"[self]");

	if (span_is(doc_text(doc_get(event, "type")), "O"))
		vec_push(&in->open,
			 { location, is_self ? top.stack
					     : profile_stack(prof, top.stack,
							     location) });
	else if (top.location == location)
		in->open.len--;
	else
		return error_new("it closes a frame that is not the innermost "
				 "open one");
	return in->open.len > LIMIT_STACK_DEPTH ? limit_error(LIMIT_DEPTH)
						: NULL;
}

static void add_to_open(const struct speedscope_input *in, str_id thread,
			struct amounts *amounts, double amount)
{
	if (in->open.len && amount > 0)
		amounts_add(amounts, vec_last(&in->open).stack, thread, amount,
			    0);
}

static struct error *read_evented(struct speedscope_input *in,
				  struct doc_value profile, str_id thread,
				  struct amounts *amounts)
{
	double now = 0;

	in->open.len = 0;
	doc_each (event, doc_get(profile, "events")) {
		const double at = doc_number(doc_get(event, "at"), now);

		if (in->open.len && at < now)
			return error_new("its events are out of order: %g "
					 "follows %g",
					 at, now);
		add_to_open(in, thread, amounts, at - now);
		now = at;
		TRY(follow_event(in, event));
	}
	add_to_open(in, thread, amounts,
		    doc_number(doc_get(profile, "endValue"), now) - now);
	return NULL;
}

static struct amounts amounts_of_profile(const struct speedscope_input *in,
					 struct doc_value profile)
{
	return amounts_of(in->prof, in->run,
			  doc_text(doc_get(profile, "unit")));
}

static struct error *read_profile(struct speedscope_input *in,
				  struct doc_value profile, bool is_thread)
{
	const struct span type = doc_text(doc_get(profile, "type"));
	const struct span name = doc_text(doc_get(profile, "name"));
	const str_id thread = is_thread ? profile_intern(in->prof, name) : 0;
	struct amounts own = amounts_of_profile(in, profile);
	struct amounts *amounts = own.event ? &own : &in->plain;

	return error_prefix(
		span_is(type, "sampled")
			? read_sampled(in, profile, thread, amounts)
		: span_is(type, "evented")
			? read_evented(in, profile, thread, amounts)
			: error_new("it is neither sampled nor evented"),
		"the profile '%.*s'", SPAN_ARG(name));
}

static bool is_same_stack(struct doc_value a, struct doc_value b)
{
	uint32_t i = 0;

	while (i < doc_len(a) &&
	       doc_number(doc_at(a, i), -1) == doc_number(doc_at(b, i), -2))
		i++;
	return i && i == doc_len(a) && i == doc_len(b);
}

// The format does not say whether an entry is a sample or a sum of them. But a
// writer that sums would not repeat a stack.
static void find_period(struct speedscope_input *in, struct doc_value profile)
{
	const struct amounts amounts = amounts_of_profile(in, profile);
	const struct doc_value samples = doc_get(profile, "samples");

	if (!event_is_clock(in->prof, amounts.event) || in->lists_samples)
		return;
	doc_each (sample, samples)
		in->lists_samples |=
			is_same_stack(sample, doc_next(samples, sample));
	doc_each (weight, doc_get(profile, "weights")) {
		in->divisor_ns = common_divisor(
			round_to_u64(doc_number(weight, 0) * amounts.scale),
			in->divisor_ns);
		in->weights++;
	}
}

// profkit writes a profile of everything, and then one of each thread, which
// may not be everything.
static struct error *read_own_export(struct speedscope_input *in,
				     struct doc_value profiles)
{
	const struct doc_value all = doc_first(profiles);
	double rest = 0;

	doc_each (profile, profiles)
		if (profile.at != all.at)
			rest += doc_number(doc_get(profile, "endValue"), 0);
	if (rest < doc_number(doc_get(all, "endValue"), 0))
		return read_profile(in, all, false);
	doc_each (profile, profiles)
		if (profile.at != all.at)
			TRY(read_profile(in, profile, true));
	return NULL;
}

static struct error *read_speedscope(struct reading *reading,
				     struct source *src)
{
	struct profile *prof = reading->prof;
	AUTO(doc_free) struct doc *doc = NULL;

	TRY(doc_read(src, &doc));

	const uint32_t run = profile_add_run(prof, source_name(src), &producer);
	const struct doc_value profiles = doc_get(doc_root(doc), "profiles");
	const struct span writer = doc_text(doc_get(doc_root(doc), "exporter"));
	SCOPED(input_clear)
	struct speedscope_input in = {
		prof,
		run,
		doc_root(doc),
		.lists_samples = span_starts(writer, "py-spy") ||
				 span_starts(writer, "rbspy"),
		.plain = amounts_of(prof, run, span_of("")),
	};

	if (doc_kind(profiles) != DOC_ARRAY)
		return error_new("it looks like speedscope's JSON, but has no "
				 "list of profiles");
	named_writer(prof, run, writer);
	TRY(read_frames(&in));
	doc_each (profile, profiles)
		find_period(&in, profile);
	if (span_starts(writer, "profkit@"))
		TRY(read_own_export(&in, profiles));
	else
		doc_each (profile, profiles)
			TRY(read_profile(&in, profile, doc_len(profiles) > 1));
	amounts_finish(&in.plain);
	return NULL;
}

static bool is_speedscope(struct span head)
{
	return (doc_head_has(head, "\"$schema\"") &&
		doc_head_has(head, "speedscope.app")) ||
	       (doc_head_has(head, "\"shared\"") &&
		doc_head_has(head, "\"frames\"") &&
		!doc_head_has(head, "\"stringArray\"")) ||
	       (doc_head_has(head, "\"profiles\"") &&
		doc_head_has(head, "\"startValue\""));
}

const struct reader speedscope_reader = { .is_text = true,
					  .recognises = is_speedscope,
					  .read = read_speedscope,
					  .producer = &producer };
