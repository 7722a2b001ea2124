#include "analysis/inclusive.h"

// Of what cProfile adds to a call, about twice as much falls outside it, to the
// caller, as inside.
#define CALLERS_FACTOR 2

bool tally_keeps_functions_whole(const struct tally *tally)
{
	const struct keying *by = &tally->query.by;

	if (keying_has(by, KEY_LINE) || keying_has(by, KEY_FILE) ||
	    keying_has(by, KEY_ADDRESS) || !(by->keys & FUNCTION_KEYS))
		return false;
	vec_each (entry, &tally->entries)
		if (tally->prof->frames.at[entry->frame].outer)
			return false;
	return true;
}

static bool is_call_of_event(const struct tally *tally, const struct row *row)
{
	return row_context(tally->prof, row)->arcs &&
	       row_is_of(tally->prof, row, tally->query.event);
}

static uint32_t entry_of_stack(struct tally *tally, uint32_t stack,
			       uint32_t context)
{
	return tally_entry_of(tally, stack_location(tally->prof, stack)->frame,
			      context);
}

// What the input says of a function.
struct stated_costs {
	uint64_t total;
	// Its calls from other functions, and the costliest that it made.
	uint64_t of_callers, largest_call;
};

static void set_total(const struct tally *tally, struct tally_entry *entry,
		      const struct stated_costs *costs)
{
	const uint64_t stated = costs->total;
	const struct cost *whole =
		&tally->events[tally_event(tally, entry)].total;
	const uint64_t shown = MAX(entry->self.weight, entry->total.weight);
	// More than all there is, beyond rounding: calls that overlap or
	// recurse were each counted. Its callers may then say less, but
	// the first function of a run has none for its outermost call.
	const bool is_inflated = stated - stated / 50 > whole->weight;
	const uint64_t weight =
		MIN(MAX(is_inflated && costs->of_callers
				? MAX(costs->of_callers, costs->largest_call)
				: stated,
			shown),
		    whole->weight);

	if (weight != entry->total.weight)
		entry->total =
			(struct cost){ share_of(whole->samples, weight,
						whole->weight),
				       weight, .calls = entry->total.calls };
	entry->sure_total = is_inflated ? shown : weight;
	entry->possible_total = is_inflated ? whole->weight : weight;
}

void tally_take_inclusive(struct tally *tally)
{
	const struct profile *prof = tally->prof;
	// By entry.
	AUTO_VEC VEC(struct stated_costs) stated = { 0 };

	if (!tally->events[tally->query.event].has_inclusive ||
	    !tally_keeps_functions_whole(tally))
		return;
	vec_each (row, &prof->rows) {
		if (!is_call_of_event(tally, row))
			continue;

		const uint32_t caller = prof->stacks.at[row->stack].caller;
		const uint32_t entry =
			entry_of_stack(tally, row->stack, row->context);
		const uint32_t from =
			caller ? entry_of_stack(tally, caller, row->context)
			       : entry;
		const uint64_t cost = round_to_u64(row->cost.inclusive);

		vec_extend(&stated, (size_t)MAX(entry, from) + 1);

		struct stated_costs *costs = &stated.at[entry];

		if (!caller)
			costs->total = add_saturating(costs->total, cost);
		if (from == entry)
			continue;
		costs->of_callers = add_saturating(costs->of_callers, cost);
		stated.at[from].largest_call =
			MAX(stated.at[from].largest_call, cost);
	}
	vec_extend(&stated, tally->entries.len);
	for (size_t i = 0; i < tally->entries.len; i++)
		if (stated.at[i].total || tally->totals != TOTALS_MEASURED)
			set_total(tally, &tally->entries.at[i], &stated.at[i]);
	tally->totals = TOTALS_MEASURED;
}

static void charge(struct tally *tally, u64_vec *extra, const struct row *row,
		   uint32_t stack, uint64_t call_ns)
{
	const uint32_t entry = entry_of_stack(tally, stack, row->context);

	vec_extend(extra, (size_t)entry + 1);
	extra->at[entry] =
		add_saturating(extra->at[entry],
			       multiply_saturating(row->cost.calls, call_ns));
}

// Without the overhead the whole is smaller, and so every share may be larger.
static uint64_t without_overhead(uint64_t weight, uint64_t whole,
				 uint64_t overhead)
{
	return weight ? share_of(whole, weight, MAX(whole - overhead, weight))
		      : 0;
}

void tally_allow_for_overhead(struct tally *tally)
{
	const struct profile *prof = tally->prof;
	const struct event_summary *event = &tally->events[tally->query.event];
	const uint64_t whole = event->total.weight;
	AUTO_VEC u64_vec extra = { 0 };
	uint64_t call_ns = 0;

	tally->overhead = 0;
	vec_each (run, &prof->runs)
		call_ns = MAX(call_ns, fact_get(&run->facts, FACT_CALL_NS));
	if (!call_ns || !event->is_clock)
		return;
	vec_each (row, &prof->rows) {
		const uint32_t caller = prof->stacks.at[row->stack].caller;

		if (!is_call_of_event(tally, row))
			continue;
		charge(tally, &extra, row, row->stack, call_ns);
		if (caller)
			charge(tally, &extra, row, caller,
			       multiply_saturating(call_ns, CALLERS_FACTOR));
	}
	for (size_t i = 0; i < extra.len; i++) {
		struct tally_entry *entry = &tally->entries.at[i];
		const uint64_t own = MIN(extra.at[i], entry->sure_weight);

		entry->sure_weight -= own;
		tally->overhead += own;
	}
	vec_each (entry, &tally->entries) {
		entry->sure_total = MAX(
			subtract_saturating(entry->sure_total, tally->overhead),
			MIN(entry->sure_weight, entry->sure_total));
		entry->possible_weight = without_overhead(
			entry->possible_weight, whole, tally->overhead);
		entry->possible_total = without_overhead(
			entry->possible_total, whole, tally->overhead);
	}
}
