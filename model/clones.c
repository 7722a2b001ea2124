#include "model/clones.h"

static bool is_clone_word(struct span word)
{
	static const char *const words[] = {
		"isra",	  "part",	 "constprop",  "cold",
		"clone",  "lto_priv",	 "localalias", "llvm",
		"__uniq", "specialized", "__part",
	};

	return SPAN_INDEX(word, words) >= 0;
}

// Whether the text is ".WORD" and ".NUMBER" pieces, a word first.
static bool is_clone_suffix(struct span suffix)
{
	suffix = span_after(suffix, 1);
	if (!is_clone_word(span_cut(&suffix, '.')))
		return false;
	while (suffix.len) {
		const struct span piece = span_cut(&suffix, '.');

		if (!piece.len ||
		    (!is_digit(piece.at[0]) && !is_clone_word(piece)))
			return false;
	}
	return true;
}

struct span clone_origin(struct span symbol)
{
	const size_t demangled = span_ends(symbol, "]")
					 ? span_find(symbol, " [clone .")
					 : SPAN_NOT_FOUND;

	if (demangled != SPAN_NOT_FOUND && demangled)
		return span_first(symbol, demangled);
	// Go and Java put dots in names too: "os.clone" is no clone of "os".
	if (!symbol.len ||
	    (!is_digit(symbol.at[symbol.len - 1]) &&
	     !span_ends(symbol, ".cold") && !span_ends(symbol, ".localalias")))
		return symbol;
	// No real suffix is this long, and the bound keeps the search linear.
	for (size_t dot = symbol.len > 256 ? symbol.len - 256 : 1;
	     dot < symbol.len; dot++)
		if (symbol.at[dot] == '.' &&
		    is_clone_suffix(span_after(symbol, dot)))
			return span_first(symbol, dot);
	return symbol;
}
