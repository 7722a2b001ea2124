#include "analysis/hybrid_cores.h"

#include "analysis/events.h"
#include "base/buffer.h"

// The events that count the same thing.
struct core_events {
	// Without the letters for precision, which the cores need not share.
	str_id counter, unit;
	// Not part of the key.
	str_id name;
};

// Intel's, ARM's and Apple's.
static bool is_core_pmu(struct span pmu)
{
	return span_starts(pmu, "cpu_") || span_starts(pmu, "armv") ||
	       span_starts(pmu, "apple_");
}

// "cpu_core/cycles/uP" and "cpu_core/cycles:uP/" both give "cycles:uP". False
// for an event that is no core's.
static bool name_without_core(struct span name, bool with_precision,
			      struct buffer *name_out)
{
	const struct span pmu = span_cut(&name, '/');
	struct span inside = span_cut(&name, '/');
	const struct span counter = span_cut(&inside, ':');
	const struct span modifiers[] = { inside, name };

	name_out->len = 0;
	if (!is_core_pmu(pmu) || !counter.len)
		return false;
	buffer_put_span(name_out, counter);
	for (size_t part = 0; part < ARRAY_LEN(modifiers); part++) {
		for (size_t i = 0; i < modifiers[part].len; i++) {
			const char letter = modifiers[part].at[i];

			if (strchr(with_precision ? ":" : ":pP", letter))
				continue;
			if (name_out->len == counter.len)
				buffer_putc(name_out, ':');
			buffer_putc(name_out, letter);
		}
	}
	return true;
}

// For each event there is now, the one to move it to or else zero.
static bool find_targets(struct profile *prof, const text_vec *asked,
			 u32_vec *targets_out)
{
	AUTO_TABLE TABLE(struct core_events) groups = { 0 };
	SCOPED(buffer_clear) struct buffer text = { 0 };
	const size_t count = prof->events.len;

	vec_extend(targets_out, count);
	for (size_t i = 1; i < count; i++) {
		const struct span name =
			profile_span(prof, prof->events.at[i].name);

		if (!name_without_core(name, false, &text))
			continue;
		vec_each (typed, asked)
			if (span_is(name, *typed))
				return false;

		const struct core_events key = {
			profile_intern(prof, buffer_span(&text)),
			prof->events.at[i].unit, 0
		};

		targets_out->at[i] =
			table_intern_before(&groups, &key, name) + 1;
		name_without_core(name, true, &text);

		str_id *joined = &groups.at[targets_out->at[i] - 1].name;

		if (strcmp(buffer_text(&text), profile_text(prof, *joined)) > 0)
			*joined = profile_intern(prof, buffer_span(&text));
	}
	if (!groups.len)
		return false;
	vec_each (target, targets_out)
		if (*target)
			*target = profile_event(
				prof,
				profile_span(prof, groups.at[*target - 1].name),
				profile_span(prof,
					     groups.at[*target - 1].unit));
	return true;
}

void hybrid_cores_join(struct profile *prof, const text_vec *asked)
{
	AUTO_VEC u32_vec targets = { 0 };

	if (!find_targets(prof, asked, &targets))
		return;

	AUTO_TABLE row_table rows = profile_take_rows(prof);

	vec_each (row, &rows) {
		struct context context = *row_context(prof, row);

		if (targets.at[context.event]) {
			context.event = targets.at[context.event];
			row->context = profile_context(prof, &context);
		}
		profile_add(prof, row);
	}
	for (uint32_t event = 1; event < targets.len; event++)
		if (targets.at[event])
			events_move_accounts(prof, event, targets.at[event]);
}
