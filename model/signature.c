// One pass from left to right copies the words and steps over the brackets. A
// word that has parameters, template arguments or a scope shows that whatever
// stood before the last blank was a return type.
#include "model/signature.h"

#include <ctype.h>

struct scan {
	struct span rest;
	struct buffer *out;
	// Where in `out` the name starts, and where its last word does.
	size_t start, word;
	// The parentheses of the return type that are open around the name.
	size_t depth;
};

static bool is_word_char(char c)
{
	return isalnum((unsigned char)c) || c == '_' || c == '$' || (c & 0x80);
}

static void copy(struct scan *scan, size_t len)
{
	buffer_append(scan->out, scan->rest.at, MIN(len, scan->rest.len));
	scan->rest = span_after(scan->rest, len);
}

static size_t word_length(struct span text)
{
	size_t len = 0;

	while (len < text.len && is_word_char(text.at[len]))
		len++;
	return len;
}

// The length of the symbols that follow the word "operator".
static size_t operator_length(struct span text)
{
	static const char *const symbols[] = {
		" new[]", " delete[]", "<=>", "<<=", ">>=", "->*", "()", "[]",
		"\"\" ",  "<<",	       ">>",  "->",  "++",  "--",  "&&", "||",
	};

	for (size_t i = 0; i < ARRAY_LEN(symbols); i++)
		if (span_starts(text, symbols[i]))
			return strlen(symbols[i]);
	if (!text.len || !text.at[0] || !strchr("+-*/%^&|~!=<>,", text.at[0]))
		return 0;
	return text.len > 1 && text.at[1] == '=' ? 2 : 1;
}

// The length of the bracketed group that starts the text; all of it if the
// group never closes. Within other brackets, < and > may compare or shift.
static size_t group_length(struct span text)
{
	size_t angles = 0, others = 0;

	for (size_t i = 0; i < text.len; i++) {
		const char c = text.at[i], before = text.at[i ? i - 1 : 0];

		if (c == '(' || c == '[' || c == '{')
			others++;
		else if (c == ')' || c == ']' || c == '}')
			others -= others > 0;
		else if (others)
			continue;
		else if (c == 'o' && !is_word_char(before) &&
			 span_starts(span_after(text, i), "operator"))
			i += 7 + operator_length(span_after(text, i + 8));
		else if (before == ')' &&
			 (c == '<' || span_starts(span_after(text, i), ">=")))
			i += operator_length(span_after(text, i)) - 1;
		else if (c == '<')
			angles++;
		else if (c == '>' && before != '-')
			angles -= angles > 0;
		if (!angles && !others)
			return i + 1;
	}
	return text.len;
}

// Removes a group from the front, and returns what follows its first bracket.
static struct span take_group(struct span *rest)
{
	const struct span group = span_first(*rest, group_length(*rest));

	*rest = span_after(*rest, group.len);
	return span_after(group, 1);
}

static void skip_parameters(struct span *rest)
{
	take_group(rest);
	while (span_skip(rest, " const") || span_skip(rest, " volatile") ||
	       span_skip(rest, " restrict") || span_skip(rest, " noexcept") ||
	       span_skip(rest, " &&") || span_skip(rest, " &"))
		;
}

// A closure's call operator is the lambda itself.
static void put_lambda(struct scan *scan, struct span number)
{
	buffer_puts(scan->out, number.len ? "{lambda#" : "{lambda");
	buffer_put_span(scan->out, number);
	buffer_putc(scan->out, '}');
	span_skip(&scan->rest, "::operator()");
}

// GNU writes {lambda(int)#1} or <lambda(int)>, and LLVM 'lambda0'(int) or $_0.
// One that is known from debug information alone is {lambda:LINE}.
static bool scan_lambda(struct scan *scan)
{
	struct span *rest = &scan->rest;
	struct span number = { 0 };

	if (span_starts(*rest, "{lambda:")) {
		copy(scan, group_length(*rest));
		span_skip(rest, "::operator()");
		return true;
	}
	if (span_starts(*rest, "{lambda") || span_starts(*rest, "<lambda(")) {
		const struct span inside = take_group(rest);

		if (span_ends(inside, "}") &&
		    span_find_last(inside, '#') != SPAN_NOT_FOUND)
			number = span_after(inside,
					    span_find_last(inside, '#') + 1);
		number.len = word_length(number);
	} else if (span_skip(rest, "'lambda")) {
		number = span_cut(rest, '\'');
		if (span_starts(*rest, "("))
			take_group(rest);
	} else if (span_starts(*rest, "$_") &&
		   span_starts(span_after(*rest, word_length(*rest)),
			       "::operator()")) {
		number = span_after(span_first(*rest, word_length(*rest)), 2);
		*rest = span_after(*rest, 2 + number.len);
	} else {
		return false;
	}
	put_lambda(scan, number);
	return true;
}

static void scan_operator(struct scan *scan)
{
	// LLVM writes operator<<T> for the template operator< <T>.
	const size_t symbols =
		span_starts(scan->rest, "<<") &&
				word_length(span_after(scan->rest, 2))
			? 1
			: operator_length(scan->rest);

	scan->start = scan->word;
	if (symbols) {
		copy(scan, symbols);
		// A blank keeps "operator<" apart from its template arguments.
		if (span_starts(scan->rest, " <"))
			span_skip(&scan->rest, " ");
		return;
	}
	// A conversion is named for a type, whose blanks end no return type.
	while (scan->rest.len && scan->rest.at[0] != '(')
		if (scan->rest.at[0] == '<' || scan->rest.at[0] == '[')
			take_group(&scan->rest);
		else
			copy(scan, 1);
}

// The path that starts a Rust type: "a::B" in "&mut a::B<T>".
static struct span path_of_type(struct span type)
{
	size_t len = 0;

	while (span_skip(&type, "&") || span_skip(&type, "*const ") ||
	       span_skip(&type, "*") || span_skip(&type, "mut ") ||
	       span_skip(&type, "dyn ") || span_skip(&type, "<"))
		;
	while (len < type.len &&
	       (is_word_char(type.at[len]) ||
		(type.at[len] && strchr(":{}#", type.at[len]))))
		len++;
	type.len = len;
	return span_ends(type, "::") ? span_first(type, len - 2) : type;
}

// Rust's <Type as Trait>::method is called after the type or, where that is a
// parameter or built in, after the trait.
static void scan_qualified_type(struct scan *scan)
{
	struct span inside = take_group(&scan->rest);
	struct span path = path_of_type(inside);

	while (inside.len && !span_skip(&inside, " as "))
		if (inside.at[0] == '<')
			take_group(&inside);
		else
			inside = span_after(inside, 1);
	if (inside.len && !span_has(path, "::"))
		path = path_of_type(inside);
	buffer_put_span(scan->out, path);
	if (!path.len)
		span_skip(&scan->rest, "::");
}

// Rust's module::<impl Trait for a::Type>::method is called after the type, if
// that has a path. Any other ::<...> holds a function's type arguments.
static void scan_scoped_group(struct scan *scan)
{
	struct span inside = take_group(&scan->rest);

	if (!span_skip(&inside, "impl "))
		return;

	const size_t trait = span_find(inside, " for ");
	const struct span path = path_of_type(
		span_after(inside, trait == SPAN_NOT_FOUND ? 0 : trait + 5));

	if (!span_has(path, "::"))
		return;
	scan->out->len = scan->word;
	buffer_put_span(scan->out, path);
}

// Whether the text so far ends in something that can have arguments.
static bool follows_name(const struct scan *scan)
{
	const struct buffer *out = scan->out;

	return out->len > scan->word && out->at[out->len - 1] != '.' &&
	       out->at[out->len - 1] != ':';
}

static void scan_blank(struct scan *scan)
{
	const struct span word = span_after(buffer_span(scan->out), scan->word);

	// "virtual thunk to f()" and "TLS init function for x" have no types.
	scan->word = span_is(word, "to") || span_is(word, "for")
			     ? scan->start
			     : scan->out->len + 1;
	copy(scan, 1);
}

// Java's constructors are <init> and <clinit>.
static bool is_angled_name(struct span text)
{
	return span_starts(text, "<init>") || span_starts(text, "<clinit>");
}

// The length of the "*", "&" or "Class::*" that starts a text, with any more of
// them and their qualifiers; zero if none does.
static size_t pointer_length(struct span text)
{
	struct span rest = text;
	size_t len = 0;

	for (;;) {
		if (span_skip(&rest, "*") || span_skip(&rest, "&") ||
		    span_skip(&rest, " const") || span_skip(&rest, " volatile"))
			len = text.len - rest.len;
		else if (span_starts(rest, "<"))
			take_group(&rest);
		else if (word_length(rest))
			rest = span_after(rest, word_length(rest));
		else if (!span_skip(&rest, "::"))
			return len +
			       (len && span_starts(span_after(text, len), " "));
	}
}

// A pointer or a reference to a function or an array is written around the name
// of the function that returns it: "void (*find<int>(char))(long)".
static bool enter_return_type(struct scan *scan)
{
	struct span *rest = &scan->rest;

	if (rest->at[0] != '(' || scan->out->len != scan->word)
		return false;

	const size_t pointer = pointer_length(span_after(*rest, 1));
	struct span after =
		span_after(*rest, scan->depth ? 0 : group_length(*rest));

	if (!pointer || span_starts(span_after(*rest, pointer + 1), ")") ||
	    !(span_skip(&after, "(") || span_skip(&after, " (") ||
	      span_skip(&after, " [")))
		return false;
	*rest = span_after(*rest, pointer + 1);
	scan->start = scan->word;
	scan->depth++;
	return true;
}

static bool leave_return_type(struct scan *scan)
{
	struct span *rest = &scan->rest;

	if (!scan->depth || !span_skip(rest, ")"))
		return false;
	scan->depth--;
	span_skip(rest, " ");
	while (span_starts(*rest, "(") || span_starts(*rest, "["))
		skip_parameters(rest);
	return true;
}

static void scan_bracket(struct scan *scan)
{
	struct span *rest = &scan->rest;
	const size_t len = group_length(*rest);

	if (span_starts(*rest, "[abi:")) {
		take_group(rest);
	} else if (follows_name(scan) && rest->at[0] == '(') {
		scan->start = scan->word;
		skip_parameters(rest);
	} else if (follows_name(scan) && rest->at[0] == '<') {
		scan->start = scan->word;
		take_group(rest);
	} else if (rest->at[0] == '<' && scan->out->len == scan->word &&
		   span_starts(span_after(*rest, len), "::")) {
		scan_qualified_type(scan);
	} else {
		copy(scan, len);
	}
}

static void scan_piece(struct scan *scan)
{
	struct span *rest = &scan->rest;
	const struct span word = span_first(*rest, word_length(*rest));

	if (span_skip(rest, "(anonymous namespace)::") ||
	    span_skip(rest, "{anonymous}::") || scan_lambda(scan) ||
	    enter_return_type(scan) || leave_return_type(scan))
		return;
	if (word.len) {
		copy(scan, word.len);
		if (span_is(word, "operator"))
			scan_operator(scan);
	} else if (span_skip(rest, "::")) {
		scan->start = scan->word;
		if (span_starts(*rest, "<") && !is_angled_name(*rest) &&
		    !span_starts(*rest, "<lambda("))
			scan_scoped_group(scan);
		else
			buffer_puts(scan->out, "::");
	} else if (rest->at[0] == ' ') {
		scan_blank(scan);
	} else if (rest->at[0] && strchr("<([{", rest->at[0])) {
		scan_bracket(scan);
	} else {
		copy(scan, 1);
	}
}

void signature_name(struct span signature, struct buffer *out)
{
	const size_t first = out->len;
	struct scan scan = { signature, out, first, first, 0 };

	while (scan.rest.len)
		scan_piece(&scan);
	if (scan.start == first)
		return;
	memmove(out->at + first, out->at + scan.start, out->len - scan.start);
	out->len -= scan.start - first;
}
