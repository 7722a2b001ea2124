#include "readers/callgrind/yappi.h"

#include "readers/named.h"

// What a function's lines add up to, and what its callers say that it took.
struct function_costs {
	uint32_t location;
	// Not part of the key.
	bool makes_calls;
	uint64_t listed, all_callers, largest_caller;
};

void yappi_clear(struct yappi *yappi)
{
	table_clear(&yappi->functions);
}

static struct function_costs *costs_of(struct yappi *yappi, uint32_t location)
{
	const struct function_costs key = { .location = location };

	return table_entry_before(&yappi->functions, &key, makes_calls);
}

void yappi_note(struct yappi *yappi, uint32_t function, uint32_t callee,
		uint64_t cost)
{
	struct function_costs *costs = costs_of(yappi, function);

	if (callee == function)
		return;
	costs->listed = add_saturating(costs->listed, cost);
	if (!callee) {
		yappi->own = add_saturating(yappi->own, cost);
		return;
	}
	costs->makes_calls = true;
	costs = costs_of(yappi, callee);
	costs->all_callers = add_saturating(costs->all_callers, cost);
	costs->largest_caller = MAX(costs->largest_caller, cost);
}

// Only a function that makes calls can recurse, in which case its callers'
// costs overlap.
static uint64_t hidden_in(const struct function_costs *costs)
{
	return subtract_saturating(costs->makes_calls ? costs->largest_caller
						      : costs->all_callers,
				   costs->listed);
}

// What the built-ins called back is listed without a caller. So no more is
// added to the functions' own time than the costliest first function shows to
// be missing.
void yappi_add_built_ins(const struct yappi *yappi, struct profile *prof,
			 uint32_t run, uint32_t event)
{
	uint64_t hidden = 0, whole = 0;

	vec_each (costs, &yappi->functions) {
		hidden = add_saturating(hidden, hidden_in(costs));
		if (!costs->all_callers)
			whole = MAX(whole, costs->listed);
	}

	const uint64_t missing =
		MIN(subtract_saturating(whole, yappi->own), hidden);

	vec_each (costs, &yappi->functions) {
		named_add_exact(
			prof, run, event, costs->location,
			share_of(missing, hidden_in(costs), MAX(hidden, 1U)));
		named_add_calls(prof, run, event, 0, costs->location, 0,
				hidden_in(costs));
	}
}
