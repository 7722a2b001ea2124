// First, since base/base.h gives other meanings to some of its names.
#include <libiberty/demangle.h>

#include <ctype.h>
#include <setjmp.h>

#include "model/names.h"
#include "model/runtime.h"
#include "model/signature.h"

// A short name can refer back to its own parts until it fills the memory.
#define LONGEST_NAME ((size_t)64 * 1024)
#define STYLE (DMGL_PARAMS | DMGL_ANSI)

struct demangling {
	struct buffer text;
	jmp_buf too_long;
};

static void append(const char *part, size_t len, void *context)
{
	struct demangling *out = context;

	if (out->text.len + len > LONGEST_NAME)
		longjmp(out->too_long, 1);
	buffer_append(&out->text, part, len);
}

static bool demangle_bare(const char *name, struct demangling *out)
{
	if (name[1] == 'D') {
		AUTO_FREE char *plain = dlang_demangle(name, STYLE);

		buffer_puts(&out->text, plain ? plain : "");
		return plain;
	}
	if (setjmp(out->too_long))
		return false;
	// Rust's older names are valid C++ ones too, so it is asked first.
	if (rust_demangle_callback(name, STYLE, append, out))
		return true;
	out->text.len = 0;
	return cplus_demangle_v3_callback(name, STYLE, append, out);
}

char *demangle(const char *name)
{
	if (name[0] != '_' || !name[1] || !strchr("ZRD", name[1]))
		return NULL;

	// What follows an @ is a version or "plt", and no part of the name.
	const size_t len = strcspn(name, "@");
	AUTO_FREE char *bare = xstrndup(name, len);
	struct demangling out = { .text = { 0 } };

	if (!demangle_bare(bare, &out)) {
		buffer_clear(&out.text);
		return NULL;
	}
	buffer_puts(&out.text, name + len);
	return buffer_take(&out.text);
}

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

// `endings` ends in a null.
static struct span without_ending(struct span symbol,
				  const char *const *endings)
{
	while (*endings && !span_drop_end(&symbol, *endings))
		endings++;
	return symbol;
}

// The length of the mark that a name starts with, if any. Before it, "o" marks
// code that is entered in mid-loop. After it, a quote marks code that is
// specialised for one context.
static size_t v8_tier_length(struct span name)
{
	struct span rest = name;

	span_skip(&rest, "o");
	if (!rest.len || !rest.at[0] || !strchr("*+^~", rest.at[0]))
		return 0;
	rest = span_after(rest, 1);
	span_skip(&rest, "'");
	return name.len - rest.len;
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
		if (!v8_tier_length(symbol) || !ends_in_source_line(symbol))
			return symbol;
		name = symbol;
	}
	name = span_after(name, v8_tier_length(name));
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

static bool is_identifier(struct span text)
{
	for (size_t i = 0; i < text.len; i++)
		if (!isalnum((unsigned char)text.at[i]) && text.at[i] != '_')
			return false;
	return text.len;
}

static struct span before(struct span text, const char *mark)
{
	return span_first(text, span_find(text, mark));
}

// gcc calls a region f._omp_fn.0, and clang f.omp_outlined. Before version 17
// clang leaves out the f. Returns whether there was such a suffix.
static bool cut_region(struct span *symbol)
{
	const size_t len = symbol->len;

	*symbol = before(before(*symbol, "._omp_fn."), ".omp_outlined");
	*symbol = before(*symbol, ".omp_task_entry");
	span_drop_end(symbol, " [clone ");
	return symbol->len < len;
}

// FlameGraph's scripts mark the kernel's functions, and Go those in assembly.
static struct span without_marks(struct span symbol)
{
	static const char *const marks[] = { "_[k]", ".abi0", NULL };

	return jit_method(without_ending(symbol, marks));
}

// Rust ends a path in "::h" and 16 hex digits.
static struct span without_hash(struct span symbol)
{
	uint64_t hash = 0;

	if (symbol.len > 19 &&
	    span_starts(span_after(symbol, symbol.len - 19), "::h") &&
	    span_to_hex(span_after(symbol, symbol.len - 16), &hash))
		symbol.len -= 19;
	return symbol;
}

// A tool that knows only C++ leaves Rust's escapes in a name: _$LT$a..B$GT$.
static void put_unescaped(struct span text, struct buffer *out)
{
	static const char *const codes[] = { "LT", "GT", "RF", "BP",
					     "LP", "RP", "C" };

	for (bool escaped = false; text.len; escaped = !escaped) {
		struct span piece = span_cut(&text, '$');
		const int code = SPAN_INDEX(piece, codes);
		uint64_t byte = 0;

		if (escaped && code >= 0) {
			buffer_putc(out, "<>&*(),"[code]);
		} else if (escaped && span_starts(piece, "u") &&
			   span_to_hex(span_after(piece, 1), &byte) &&
			   byte >= ' ' && byte <= '~') {
			buffer_putc(out, (char)byte);
		} else {
			if (span_is(piece, "_") || span_ends(piece, "::_"))
				piece.len--;
			for (size_t i = 0; i < piece.len; i++)
				buffer_append(out,
					      piece.at[i] == '.' ? ":"
								 : piece.at + i,
					      1);
		}
	}
}

static void put_scoped(struct span scope, struct span name, struct buffer *out)
{
	buffer_put_span(out, scope);
	buffer_puts(out, "::");
	buffer_put_span(out, name);
}

// flang writes _QM module P procedure, with F for a host procedure and S for a
// submodule. The names themselves are in lower case.
static bool put_flang(struct span symbol, struct buffer *out)
{
	if (!span_starts(symbol, "_QM") && !span_starts(symbol, "_QP") &&
	    !span_starts(symbol, "_QF"))
		return false;
	for (size_t i = 3; i < symbol.len; i++)
		if (!isupper((unsigned char)symbol.at[i]))
			buffer_putc(out, symbol.at[i]);
		else if (out->len)
			buffer_puts(out, "::");
	return true;
}

// A module's procedure is __m_MOD_p to gfortran, and m_mp_p_ to Intel's.
static bool put_fortran(struct span symbol, struct buffer *out)
{
	const struct span gnu = before(symbol, "_MOD_");
	const struct span intel = before(symbol, "_mp_");

	if (span_starts(gnu, "__") && gnu.len > 2 && gnu.len + 5 < symbol.len)
		put_scoped(span_after(gnu, 2), span_after(symbol, gnu.len + 5),
			   out);
	else if (!is_identifier(symbol))
		return false;
	else if (span_ends(symbol, "_") && intel.len &&
		 intel.len + 5 < symbol.len)
		put_scoped(intel,
			   span_after(span_first(symbol, symbol.len - 1),
				      intel.len + 4),
			   out);
	else
		return put_flang(symbol, out);
	return true;
}

// Go's package.Function[type arguments], or package.(*Type[...]).Method.
static bool put_go(struct span symbol, struct buffer *out)
{
	const struct span head = before(symbol, "[");
	size_t depth = 0;

	if (head.len == symbol.len || !span_has(head, ".") ||
	    span_has(head, " ") || span_has(head, "::") ||
	    !is_identifier(span_after(head, head.len - 1)))
		return false;
	for (size_t i = 0; i < symbol.len; i++)
		if (symbol.at[i] == '[')
			depth++;
		else if (depth)
			depth -= symbol.at[i] == ']';
		else
			buffer_putc(out, symbol.at[i]);
	return true;
}

// A nested function of C or Fortran has a number: "inner.3".
static struct span without_number(struct span symbol)
{
	struct span number = symbol;
	const struct span name = span_cut(&number, '.');
	uint64_t value = 0;

	return is_identifier(name) && !is_digit(name.at[0]) &&
			       span_to_u64(number, &value)
		       ? name
		       : symbol;
}

static void put_name(struct span symbol, struct buffer *out)
{
	SCOPED(buffer_clear) struct buffer unescaped = { 0 };
	// Mach-O puts an underscore before every symbol.
	const size_t lead = span_starts(symbol, "__Z");
	AUTO_FREE char *raw = xstrndup(symbol.at + lead, symbol.len - lead);
	// Nothing bounds the time that D's demangler takes.
	AUTO_FREE char *demangled =
		span_starts(span_of(raw), "_D") ? NULL : demangle(raw);

	if (demangled)
		symbol = clone_origin(span_of(demangled));
	symbol = without_number(without_hash(symbol));
	if (span_has(symbol, "$LT$") || span_has(symbol, "$u7b$")) {
		put_unescaped(symbol, &unescaped);
		symbol = buffer_span(&unescaped);
	}
	if (!put_fortran(symbol, out) && !put_go(symbol, out))
		signature_name(symbol, out);
}

static void mark_spinning(struct buffer *name)
{
	const struct span text = buffer_span(name);

	if (span_ends(text, "]") || !runtime_has_role(text, ROLES_RUNTIME_SPIN))
		return;
	buffer_puts(name, runtime_has_role(text, ROLE_OPENMP_SPIN)
				  ? OPENMP_SPIN_WAIT
				  : MPI_SPIN_WAIT);
}

// Most names in C. The others may be mangled, or Fortran's.
static bool is_plain(struct span symbol)
{
	return is_identifier(symbol) && symbol.at[0] != '_' &&
	       !span_ends(symbol, "_");
}

void plain_name(struct span symbol, struct buffer *name_out)
{
	name_out->len = 0;
	if (is_plain(symbol)) {
		buffer_put_span(name_out, symbol);
		mark_spinning(name_out);
		return;
	}

	const struct span module = runtime_module_prefix(symbol);
	struct span function = without_marks(span_after(symbol, module.len));
	const bool is_region = cut_region(&function);

	if (function.len)
		put_name(clone_origin(function), name_out);
	if (is_region)
		buffer_puts(name_out, OPENMP_REGION);
	mark_spinning(name_out);
	if (!name_out->len) {
		buffer_put_span(name_out, symbol);
	} else if (module.len) {
		AUTO_FREE char *name = buffer_take(name_out);

		buffer_put_span(name_out, module);
		buffer_puts(name_out, name);
	}
}
