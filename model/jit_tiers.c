#include "model/jit_tiers.h"

// `endings` ends in a null.
static struct span without_ending(struct span symbol,
				  const char *const *endings)
{
	for (; *endings; endings++)
		if (span_ends(symbol, *endings))
			return span_first(symbol,
					  symbol.len - strlen(*endings));
	return symbol;
}

static bool starts_with_v8_tier(struct span name)
{
	return name.len && name.at[0] && strchr("*+^~", name.at[0]);
}

// "run app.js:3", which no C++ destructor looks like.
static bool ends_in_source_line(struct span name)
{
	const size_t colon = span_find_last(name, ':');
	uint64_t line = 0;

	return colon != SPAN_NOT_FOUND &&
	       span_find_last(name, ' ') != SPAN_NOT_FOUND &&
	       span_to_u64(span_after(name, colon + 1), &line);
}

// The kind of code comes first, unless a tool that folds stacks took it off.
static struct span v8_method(struct span symbol)
{
	static const char *const kinds[] = { "JS",	 "LazyCompile",
					     "Function", "InterpretedFunction",
					     "Script",	 "Eval" };
	static const char *const wasm_tiers[] = { "-liftoff", "-turbofan",
						  NULL };
	const size_t longest_kind = strlen("InterpretedFunction:");
	struct span head = span_first(symbol, longest_kind);
	const struct span kind = span_cut(&head, ':');
	struct span name = span_after(symbol, kind.len + 1);

	if (SPAN_INDEX(kind, kinds) < 0 || span_starts(name, ":")) {
		if (!starts_with_v8_tier(symbol) ||
		    !ends_in_source_line(symbol))
			return symbol;
		name = symbol;
	}
	if (starts_with_v8_tier(name)) {
		name = span_after(name, 1);
		// A quote marks code that is specialised for one context.
		name = span_after(name, span_starts(name, "'"));
	}
	return span_trim(without_ending(name, wasm_tiers));
}

struct span jit_method(struct span symbol)
{
	static const char *const tiers[] = {
		"_[j]",
		"_[i]",
		"_[0]",
		"_[1]",
		"[QuickJitted]",
		"[MinOptJitted]",
		"[Optimized]",
		"[OptimizedTier1]",
		"[OptimizedTier1OSR]",
		"[InstrumentedTier]",
		"[InstrumentedTierOptimized]",
		"[PreJIT]",
		NULL,
	};
	const struct span method =
		v8_method(span_ends(symbol, "]") ? without_ending(symbol, tiers)
						 : symbol);

	return method.len ? method : symbol;
}
