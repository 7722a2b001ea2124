#include "analysis/pattern.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

#include "base/escape.h"
#include "base/limits.h"
#include "base/utf8.h"
#include "model/names.h"
#include "model/short_names.h"

// The steps of backtracking that one name may cost.
#define MATCH_LIMIT 5000000
#define MATCH_MEMORY (16 * MIB)

enum answer {
	ANSWER_NOT_TRIED,
	ANSWER_NO,
	// Only if it is a function's name: its plain name matches.
	ANSWER_AS_FUNCTION,
	ANSWER_YES,
};

struct pattern {
	char *text;
	// What a name must hold besides, as in "sort(…double…)"; or null.
	char *word;
	// It may be a name with its file or module: "name (file)".
	bool is_caption;
	pcre2_code *code;
	pcre2_match_data *match;
	pcre2_match_context *limits;
	pcre2_jit_stack *stack;
	// An enum answer for each string.
	VEC(uint8_t) answers;
	bool ever_matched;
	// PCRE2's code for a match that it gave up, and the name.
	int failure;
	struct span failed_on;
	struct buffer plain, shown;
};

struct cause {
	PCRE2_UCHAR text[160];
};

static struct cause cause_of(int code)
{
	struct cause cause = { { 0 } };

	pcre2_get_error_message(code, cause.text, sizeof(cause.text));
	return cause;
}

static struct error *compile_error(const char *text, int code, size_t offset)
{
	struct error *err = error_new("bad pattern: %s", cause_of(code).text);
	const int column = (int)text_width(span_first(span_of(text), offset));

	error_add_line(err, "    %s", text);
	error_add_line(err, "    %*s^", column, "");
	return error_add_line(
		err, *text == '*'
			     ? "This is a regular expression, not a shell "
			       "pattern: it matches anywhere in a name, and "
			       "'.*' stands for any text."
			     : "To take characters such as ( [ + * as they "
			       "are, put \\Q before them and \\E after.");
}

static void put_literal(struct buffer *out, struct span text)
{
	for (size_t i = 0; i < text.len; i++) {
		if (strchr("\\^$.|?*+()[]{}", text.at[i]))
			buffer_putc(out, '\\');
		buffer_putc(out, text.at[i]);
	}
}

void pattern_put_exact(struct buffer *out, const char *name)
{
	SCOPED(buffer_clear) struct buffer shown = { 0 };

	escape_for_terminal(&shown, name);
	buffer_putc(out, '^');
	put_literal(out, buffer_span(&shown));
	buffer_putc(out, '$');
}

// Makes an expression of a name that was shortened for a screen.
static void put_short_name(struct buffer *out, struct pattern *pattern)
{
	struct span name = span_of(pattern->text);
	const size_t suffix = span_find(name, "(" CUT_MARK);

	if (suffix != SPAN_NOT_FOUND) {
		const struct span word =
			span_after(name, suffix + strlen("(" CUT_MARK));

		if (span_has(word, CUT_MARK))
			pattern->word =
				xstrndup(word.at, span_find(word, CUT_MARK));
		name.len = suffix;
	}
	buffer_putc(out, '^');
	for (size_t cut; (cut = span_find(name, CUT_MARK)) != SPAN_NOT_FOUND;
	     name = span_after(name, cut + strlen(CUT_MARK))) {
		put_literal(out, span_first(name, cut));
		buffer_puts(out, ".*");
	}
	put_literal(out, name);
	buffer_putc(out, '$');
}

// Such as f(char**), main.(*T).Run or operator[], which are no expressions.
static bool looks_like_name(struct span text)
{
	return text.len && !strchr("*([", text.at[0]) &&
	       !span_count(text, '\\') &&
	       span_count(text, '(') == span_count(text, ')') &&
	       (span_count(text, '(') || span_has(text, "[]"));
}

static struct error *compile(struct pattern *pattern, const char *text)
{
	int code = 0;
	PCRE2_SIZE offset = 0;

	pattern->code = pcre2_compile((PCRE2_SPTR)text, strlen(text),
				      PCRE2_UTF | PCRE2_MATCH_INVALID_UTF,
				      &code, &offset, NULL);
	return pattern->code ? NULL : compile_error(text, code, offset);
}

struct error *pattern_new(struct span text, struct pattern **pattern_out)
{
	AUTO(pattern_free) struct pattern *pattern = NULL;
	SCOPED(buffer_clear) struct buffer expression = { 0 };

	pattern = xcalloc(1, sizeof(*pattern));
	pattern->text = span_dup(text);
	pattern->is_caption =
		strstr(pattern->text, " (") || strstr(pattern->text, " \\(");
	if (strstr(pattern->text, CUT_MARK) && !span_starts(text, "^"))
		put_short_name(&expression, pattern);
	else
		buffer_puts(&expression, pattern->text);

	struct error *err = compile(pattern, buffer_text(&expression));

	if (err && !looks_like_name(text))
		return err;
	if (err) {
		error_free(err);
		expression.len = 0;
		pattern_put_exact(&expression, pattern->text);
		TRY(compile(pattern, buffer_text(&expression)));
	}
	// Where the system forbids a JIT, pcre2_match interprets instead, and
	// the null stack is unused.
	pcre2_jit_compile(pattern->code, PCRE2_JIT_COMPLETE);
	pattern->stack = pcre2_jit_stack_create(MIB / 32, MATCH_MEMORY, NULL);
	pattern->match = xcheck(pcre2_match_data_create(1, NULL));
	pattern->limits = xcheck(pcre2_match_context_create(NULL));
	pcre2_jit_stack_assign(pattern->limits, NULL, pattern->stack);
	pcre2_set_match_limit(pattern->limits, MATCH_LIMIT);
	pcre2_set_heap_limit(pattern->limits, MATCH_MEMORY / 1024);
	*pattern_out = TAKE(pattern);
	return NULL;
}

void pattern_free(struct pattern *pattern)
{
	if (!pattern)
		return;
	pcre2_jit_stack_free(pattern->stack);
	pcre2_match_context_free(pattern->limits);
	pcre2_match_data_free(pattern->match);
	pcre2_code_free(pattern->code);
	vec_clear(&pattern->answers);
	buffer_clear(&pattern->plain);
	buffer_clear(&pattern->shown);
	free(pattern->word);
	free(pattern->text);
	free(pattern);
}

static bool try_text(struct pattern *pattern, struct span text)
{
	const int result =
		pcre2_match(pattern->code, (PCRE2_SPTR)text.at, text.len, 0, 0,
			    pattern->match, pattern->limits);

	if (result < PCRE2_ERROR_NOMATCH) {
		pattern->failure = result;
		pattern->failed_on = text;
	}
	return result >= 0;
}

// "f" for the C++ "f(int) const"; empty if the name has no parameters.
static struct span without_parameters(struct span name)
{
	size_t at = span_find_last(name, ')');
	size_t depth = 0;

	for (; at != SPAN_NOT_FOUND; at--) {
		depth += name.at[at] == ')';
		if (name.at[at] == '(' && !--depth)
			return span_first(name, at);
	}
	return span_first(name, 0);
}

// People copy a name from a table, or leave off its parameters.
static bool try_name(struct pattern *pattern, struct span name)
{
	const struct span bare =
		span_ends(name, ")") || span_ends(name, ") const")
			? without_parameters(name)
			: span_first(name, 0);

	return span_is(name, pattern->text) || try_text(pattern, name) ||
	       (bare.len && try_text(pattern, bare));
}

// An OpenMP region is a part of the function that holds it.
static bool try_plain_name(struct pattern *pattern, struct span name)
{
	plain_name(name, &pattern->plain);

	const struct span plain = buffer_span(&pattern->plain);
	const struct span holder =
		span_first(plain, span_find(plain, OPENMP_REGION));

	return !span_equal(plain, name) &&
	       (try_name(pattern, plain) ||
		(holder.len < plain.len && try_name(pattern, holder)));
}

// A name with control characters is shown with escapes in their place.
static bool try_as_shown(struct pattern *pattern, struct span name)
{
	pattern->shown.len = 0;
	escape_for_terminal(&pattern->shown, name.at);
	return pattern->shown.len != name.len &&
	       try_name(pattern, buffer_span(&pattern->shown));
}

static enum answer answer_for(struct pattern *pattern, struct span name)
{
	if (pattern->word && !strstr(name.at, pattern->word))
		return ANSWER_NO;
	if (try_name(pattern, name) ||
	    (!pattern->failure && try_as_shown(pattern, name)))
		return ANSWER_YES;
	return !pattern->failure && try_plain_name(pattern, name)
		       ? ANSWER_AS_FUNCTION
		       : ANSWER_NO;
}

static bool matches_as(struct pattern *pattern, const struct profile *prof,
		       str_id name, enum answer least)
{
	if (!name || pattern->failure)
		return false;
	vec_extend(&pattern->answers, (size_t)name + 1);

	const struct span text = profile_span(prof, name);
	uint8_t *answer = &pattern->answers.at[name];

	if (*answer == ANSWER_NOT_TRIED)
		*answer = (uint8_t)answer_for(pattern, text);
	pattern->ever_matched |= *answer >= least;
	return *answer >= least;
}

bool pattern_matches(struct pattern *pattern, const struct profile *prof,
		     str_id name)
{
	return matches_as(pattern, prof, name, ANSWER_YES);
}

// See analysis/captions.h.
static bool matches_caption(struct pattern *pattern, const struct profile *prof,
			    const struct function *function)
{
	const char *scope = profile_text(prof, function->scope);
	const char *module = profile_text(prof, function->module);
	const char *parts[][3] = { { scope, "", "" },
				   { module, "", "" },
				   { scope, ", ", module } };

	for (size_t i = 0; i < ARRAY_LEN(parts) && !pattern->failure; i++) {
		AUTO_FREE char *caption = xasprintf(
			"%s (%s%s%s)", profile_text(prof, function->name),
			parts[i][0], parts[i][1], parts[i][2]);

		pattern->shown.len = 0;
		escape_for_terminal(&pattern->shown, caption);
		if (span_is(buffer_span(&pattern->shown), pattern->text) ||
		    (*pattern->text == '^' &&
		     try_text(pattern, buffer_span(&pattern->shown))))
			return pattern->ever_matched = true;
	}
	return false;
}

bool pattern_matches_frame(struct pattern *pattern, const struct profile *prof,
			   uint32_t frame)
{
	const struct frame *f = &prof->frames.at[frame];
	const struct function *function = &prof->functions.at[f->function];

	return matches_as(pattern, prof, function->name, ANSWER_AS_FUNCTION) ||
	       matches_as(pattern, prof, f->symbol, ANSWER_AS_FUNCTION) ||
	       (f->reason && pattern_matches(pattern, prof, function->scope)) ||
	       (pattern->is_caption &&
		matches_caption(pattern, prof, function));
}

bool pattern_ever_matched(const struct pattern *pattern)
{
	return pattern->ever_matched;
}

struct error *pattern_check(const struct pattern *pattern)
{
	if (!pattern->failure)
		return NULL;
	return error_add_line(
		error_new(
			"the pattern '%s' was given up on the name '%.*s': %s",
			pattern->text, SPAN_ARG(pattern->failed_on),
			cause_of(pattern->failure).text),
		"A repeat inside a repeat, such as (a+)+, can take for ever.");
}
