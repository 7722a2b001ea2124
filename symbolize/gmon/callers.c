// Picks the call that an arc stands for, among the bytes of its window.
#include "symbolize/gmon/ranges.h"

// No mcount rounds a return address further; a wider window is not decoded.
#define WIDEST_WINDOW 64

// What speaks for a byte as the call's last, the weightiest first.
struct claim {
	// It lies past the function's own call to mcount.
	bool is_in_body;
	bool calls_callee;
	// A tail call is credited to the call before it, which has another
	// target.
	bool is_call;
	bool ran;
	uint64_t overlap;
};

static int compare_claims(const struct claim *a, const struct claim *b)
{
	const int order[] = {
		COMPARE(a->is_in_body, b->is_in_body),
		COMPARE(a->calls_callee, b->calls_callee),
		COMPARE(a->is_call && a->ran, b->is_call && b->ran),
		COMPARE(a->is_call, b->is_call),
		COMPARE(a->ran, b->ran),
	};

	for (size_t i = 0; i < ARRAY_LEN(order); i++)
		if (order[i])
			return order[i];
	return COMPARE(a->overlap, b->overlap);
}

struct contest {
	const struct activity *activity;
	const struct symbol *callee;
	struct overlap window;
	struct claim best;
	uint64_t best_addr;
};

static void hear_claims(struct contest *contest, const struct symbol *symbol)
{
	const struct activity *activity = contest->activity;
	const uint64_t start = MAX(symbol->start, contest->window.start);
	const uint64_t end = MIN(symbol->end, contest->window.end);
	// Only a function that starts in the window can have its entry there
	// and a rival before it.
	const uint64_t entry = symbol->start > contest->window.start
				       ? activity_entry(activity, symbol)
				       : 0;

	for (uint64_t addr = start; addr < end; addr++) {
		const struct call call =
			call_before(activity->binary->object, addr + 1);
		const struct claim claim = {
			.is_in_body = addr >= entry,
			.calls_callee = call.kind == CALL_DIRECT &&
					contest->callee &&
					call.target == contest->callee->start,
			.is_call = call.kind != CALL_NONE &&
				   (!call.target ||
				    call.target != activity->mcount.target),
			.ran = *activity_ran(activity, symbol),
			.overlap = end - start,
		};

		if (compare_claims(&claim, &contest->best) > 0) {
			contest->best = claim;
			contest->best_addr = addr;
		}
	}
}

static bool starts_function(const struct activity *activity, uint64_t link_addr)
{
	const struct symbol *symbol = symtab_find(activity->symtab, link_addr);

	return symbol && symbol->start == link_addr;
}

struct location pick_caller(const struct activity *activity,
			    struct location window, uint64_t callee_addr)
{
	const uint64_t entry = callee_addr - activity->bias;
	struct contest contest = {
		.activity = activity,
		.callee = symtab_find(activity->symtab, entry),
		.window = activity_overlap(activity, &window),
	};

	// gprof -s writes the starts of both functions, not return addresses.
	if (contest.callee && contest.callee->start == entry &&
	    starts_function(activity, contest.window.start + 1)) {
		window.addr += window.width == 1;
		window.pick = window.width == 1 ? 1 : 2;
		return window;
	}
	if (window.width > WIDEST_WINDOW)
		return window;
	for (size_t i = 0; i < contest.window.count; i++)
		hear_claims(&contest, &contest.window.first[i]);
	if (contest.best.overlap)
		window.pick =
			(uint32_t)(contest.best_addr - contest.window.start) +
			1;
	return window;
}
