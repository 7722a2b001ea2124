// Picks the call that an arc stands for, among the bytes of its window.
#include "symbolize/gmon/ranges.h"

// No mcount rounds a return address further; a wider window is not decoded.
#define WIDEST_WINDOW 64

// The evidence that a byte is the last of the call, strongest first.
struct caller_evidence {
	// It lies past the function's own call to mcount.
	bool is_in_body;
	bool calls_callee;
	// A tail call is credited to the call before it, which has another
	// target.
	bool is_call;
	bool ran;
	uint64_t overlap;
};

static int compare_evidence(const struct caller_evidence *a,
			    const struct caller_evidence *b)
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

struct caller_choice {
	const struct gmon_functions *functions;
	const struct symbol *callee;
	struct symbol_overlap window;
	struct caller_evidence best;
	uint64_t best_addr;
};

static void weigh_bytes(struct caller_choice *choice,
			const struct symbol *symbol)
{
	const struct gmon_functions *functions = choice->functions;
	const uint64_t start = MAX(symbol->start, choice->window.start);
	const uint64_t end = MIN(symbol->end, choice->window.end);
	// Only a function that starts in the window can have its entry there
	// and another function before it.
	const uint64_t entry = symbol->start > choice->window.start
				       ? gmon_body_start(functions, symbol)
				       : 0;

	for (uint64_t addr = start; addr < end; addr++) {
		const struct call call =
			call_before(functions->binary->object, addr + 1);
		const struct caller_evidence evidence = {
			.is_in_body = addr >= entry,
			.calls_callee = call.kind >= CALL_STUB &&
					choice->callee &&
					call.target == choice->callee->start,
			.is_call = call_was_found(call) &&
				   (!call.target ||
				    call.target != functions->mcount.target),
			.ran = *gmon_ran(functions, symbol),
			.overlap = end - start,
		};

		if (compare_evidence(&evidence, &choice->best) > 0) {
			choice->best = evidence;
			choice->best_addr = addr;
		}
	}
}

static bool starts_function(const struct gmon_functions *functions,
			    uint64_t link_addr)
{
	const struct symbol *symbol = symtab_find(functions->symtab, link_addr);

	return symbol && symbol->start == link_addr;
}

struct location pick_caller(const struct gmon_functions *functions,
			    struct location window, uint64_t callee_addr)
{
	const uint64_t entry = callee_addr - functions->bias;
	struct caller_choice choice = {
		.functions = functions,
		.callee = symtab_find(functions->symtab, entry),
		.window = gmon_overlap(functions, &window),
	};

	// gprof -s writes the starts of both functions, not return addresses.
	if (choice.callee && choice.callee->start == entry &&
	    starts_function(functions, choice.window.start + 1)) {
		window.addr += window.width == 1;
		window.pick = window.width == 1 ? 1 : 2;
		return window;
	}
	if (window.width > WIDEST_WINDOW)
		return window;
	for (size_t i = 0; i < choice.window.count; i++)
		weigh_bytes(&choice, &choice.window.first[i]);
	if (choice.best.overlap)
		window.pick =
			(uint32_t)(choice.best_addr - choice.window.start) + 1;
	return window;
}
