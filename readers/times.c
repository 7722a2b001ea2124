// The text is boiled down to its numbers and a few key words, a letter for
// each, so that quoting, reflowing and the program's own output do not matter.
#include "readers/times.h"

#include <ctype.h>
#include <strings.h>

static const struct {
	const char *word;
	char letter;
} key_words[] = {
	{ "real", 'r' }, { "elapsed", 'e' }, { "total", 't' },
	{ "user", 'u' }, { "sys", 's' },     { "system", 's' },
	{ "cpu", 'c' },	 { "u", 'x' },	     { "executed", 'r' },
	{ "usr", 'u' },
};

// W is the wall time, C a part of the CPU time, and N another number.
static const struct shape {
	const char *letters;
	bool is_one_line;
} shapes[] = {
	{ "rWuCsC", false }, // bash, POSIX, BusyBox, fish
	{ "rWuCNNsC", false }, // fish, with its own part of each
	{ "WeCuCs", false }, // perf stat
	{ "WrCuCs", true }, // the BSDs, mksh
	{ "CuCsWe", true }, // GNU
	{ "CuCsNcWt", true }, // zsh
	{ "CxCW", true }, // csh
	{ "uCsCcNeW", false }, // GNU with -v,
	{ "uCsCceW", false }, // with its "?%" for a run of no time,
	{ "uCsCeW", false }, // and with only the lines that matter
};

enum {
	LONGEST_SHAPE = 8
};

// `time` prints zero for less than its last digit.
#define LEAST_NS NS_PER_MS

struct token {
	// 'N' for a number.
	char letter;
	double seconds;
	uint64_t line;
};

struct token_scan {
	// The latest tokens, the newest last.
	struct token window[LONGEST_SHAPE];
	struct timings *timings;
	// The latest task-clock of `perf stat`, in seconds; zero if none.
	double clock;
};

static bool is_letter_at(struct span text, size_t at)
{
	return at < text.len && isalpha((unsigned char)text.at[at]);
}

static bool is_digit_at(struct span text, size_t at)
{
	return at < text.len && is_digit(text.at[at]);
}

static double take_decimal(struct span *rest)
{
	size_t len = 0;
	double value = 0;

	while (is_digit_at(*rest, len) ||
	       (is_digit_at(*rest, len + 1) &&
		(rest->at[len] == '.' || rest->at[len] == ',')))
		len++;
	if (!span_to_decimal(span_first(*rest, len), &value))
		value = 0;
	*rest = span_after(*rest, len);
	return value;
}

// "0.03", "0m0.031s", "1h 2m 3s" or "1:02:03.4".
static double take_seconds(struct span *rest)
{
	double seconds = 0;

	for (;;) {
		seconds += take_decimal(rest);
		if (!rest->len || is_letter_at(*rest, 1))
			return seconds;

		const char unit = rest->at[0];
		const size_t next =
			unit != ':' && span_starts(span_after(*rest, 1), " ")
				? 2
				: 1;

		if ((unit != 'h' && unit != 'm' && unit != ':') ||
		    !is_digit_at(*rest, next))
			return seconds;
		seconds *= 60;
		*rest = span_after(*rest, next);
	}
}

// The seconds in one of fish's units, if the text starts with one; else 1.
static double unit_at(struct span text)
{
	const struct span word = span_word(&text);

	return span_is(word, "micros")	 ? 1e-6
	       : span_is(word, "millis") ? 1e-3
	       : span_is(word, "mins")	 ? 60
					 : 1;
}

static char take_word(struct span *rest)
{
	const char *word = rest->at;
	size_t len = 0;

	while (is_letter_at(*rest, len))
		len++;
	*rest = span_after(*rest, MAX(len, 1U));
	for (size_t i = 0; i < ARRAY_LEN(key_words); i++)
		if (strlen(key_words[i].word) == len &&
		    !strncasecmp(word, key_words[i].word, len))
			return key_words[i].letter;
	return 0;
}

static void add_timing(struct timings *sum, double wall, double cpu)
{
	sum->wall_ns = add_saturating(sum->wall_ns,
				      MAX(round_to_u64(wall * 1e9), LEAST_NS));
	sum->cpu_ns = add_saturating(sum->cpu_ns,
				     MAX(round_to_u64(cpu * 1e9), LEAST_NS));
	sum->count++;
}

static bool take_shape(struct token_scan *scan, const struct shape *shape)
{
	const size_t len = strlen(shape->letters);
	const struct token *tokens = &scan->window[LONGEST_SHAPE - len];
	double wall = 0;
	double cpu = 0;

	for (size_t i = 0; i < len; i++) {
		const char letter = shape->letters[i];

		if (tokens[i].letter != (isupper(letter) ? 'N' : letter))
			return false;
		wall += letter == 'W' ? tokens[i].seconds : 0;
		cpu += letter == 'C' ? tokens[i].seconds : 0;
	}
	if (shape->is_one_line && tokens[0].line != tokens[len - 1].line)
		return false;
	add_timing(scan->timings, wall, cpu);
	return true;
}

static void add_token(struct token_scan *scan, struct token token)
{
	memmove(scan->window, scan->window + 1,
		sizeof(scan->window) - sizeof(token));
	scan->window[LONGEST_SHAPE - 1] = token;
	for (size_t i = 0; i < ARRAY_LEN(shapes); i++)
		if (take_shape(scan, &shapes[i]))
			memset(scan->window, 0, sizeof(scan->window));
}

// Its digits are grouped as the locale says. Milliseconds always have a
// fraction, and nanoseconds have no unit.
static double clock_seconds(struct span line)
{
	double digits = 0;
	double scale = 1;

	for (size_t i = 0; i < line.len && !is_letter_at(line, i); i++) {
		if (line.at[i] == '.' || line.at[i] == ',') {
			scale = 1;
		} else if (is_digit(line.at[i])) {
			digits = digits * 10 + (line.at[i] - '0');
			scale *= 10;
		}
	}
	return digits / (!span_has(line, "msec") ? 1e9 : scale * 1e3);
}

// `perf stat` has no user and system times with -r or -p, but a task-clock.
// Returns whether the line is used up.
static bool take_perf_stat(struct token_scan *scan, struct span line)
{
	if (span_has(line, " task-clock")) {
		scan->clock = clock_seconds(line);
		return true;
	}
	if (scan->clock <= 0 || !span_has(line, "seconds time elapsed"))
		return false;
	while (line.len && !is_digit(line.at[0]))
		line = span_after(line, 1);
	add_timing(scan->timings, take_decimal(&line), scan->clock);
	scan->clock = 0;
	return true;
}

struct error *times_read(struct source *src, struct timings *out)
{
	struct token_scan scan = { .timings = out };
	struct span rest;

	*out = (struct timings){ 0 };
	source_decode_text(src);
	while (source_line(src, &rest)) {
		if (take_perf_stat(&scan, rest))
			continue;
		while (rest.len) {
			struct token token = { 'N', .line = source_line_number(
							    src) };

			if (is_digit(rest.at[0])) {
				token.seconds = take_seconds(&rest);
				token.seconds *= unit_at(rest);
			} else {
				token.letter = take_word(&rest);
			}
			if (token.letter)
				add_token(&scan, token);
		}
	}
	TRY(error_prefix(source_finish(src), "%s", source_name(src)));
	if (out->count)
		return NULL;
	return error_add_line(
		error_new("%s: no real, user and system times as `time` prints "
			  "them",
			  source_name(src)),
		"`time` writes to standard error; save it with: "
		"{ time ./program; } 2> time.txt");
}
