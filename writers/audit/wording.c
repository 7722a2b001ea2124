#include "writers/audit/wording.h"
#include "writers/obstacles.h"

#include <assert.h>

#include "base/embed.h"
#include "model/short_names.h"
#include "writers/words.h"

EMBED(audit_words, "writers/audit/words.txt");

// The most that `profkit record -F` takes.
#define FASTEST_RECORDING_HZ 10000.0

struct wording {
	const struct audit *audit;
	const struct figures *figures;
	struct buffer *out;
};

// The text of a part of the entry under a heading; empty if there is none.
static struct span words_under(const char *heading, const char *part)
{
	const char *entry = strstr(audit_words, heading);

	for (struct span rest = span_of(entry ? entry + strlen(heading) : "");
	     span_starts(rest, "\t");) {
		struct span line = span_after(span_cut(&rest, '\n'), 1);

		if (span_is(span_cut(&line, ' '), part))
			return line;
	}
	return span_of("");
}

struct span words_for(enum statement_id id, const char *part)
{
#define X(name, ...) "\n" #name "\n",
	static const char *const headings[] = {
#include "analysis/audit/statements.inc"
	};
#undef X

	return words_under(headings[id], part);
}

static const char *absence_of(enum binary_status status)
{
	if (status == BINARY_UNREADABLE)
		return "cannot be read";
	return status == BINARY_AMBIGUOUS ? "could be any of several files"
					  : "was not found";
}

// Each of these two returns false if the figure is zero or empty.
static bool put_number(const struct wording *w, struct span key)
{
	const struct figures *f = w->figures;
	const struct time_budget *budget = &w->audit->budget;
	const struct {
		const char *key;
		double value;
		struct words (*say)(double);
	} numbers[] = {
		{ "share", f->extent.share, words_of_share },
		{ "least", f->least, words_of_share },
		{ "most", f->most, words_of_share },
		{ "number", f->number, words_of_number },
		{ "other_number", f->other_number, words_of_number },
		{ "hz", f->hz, words_of_number },
		{ "ns", f->ns, words_of_duration },
		{ "other_ns", f->other_ns, words_of_duration },
		{ "third_ns", f->third_ns, words_of_duration },
		{ "sampled", (double)budget->sampled_ns, words_of_duration },
		{ "cpu", (double)budget->cpu_ns, words_of_duration },
		{ "wall", (double)budget->wall_ns, words_of_duration },
	};

	for (size_t i = 0; i < ARRAY_LEN(numbers); i++) {
		if (!span_is(key, numbers[i].key))
			continue;
		buffer_puts(w->out, numbers[i].say(numbers[i].value).text);
		return numbers[i].value > 0;
	}
	assert(span_is(key, "exact"));
	buffer_printf(w->out, "%.2f", f->number);
	return true;
}

// Two long names may differ only in what their plain names leave out.
static void put_function(const struct wording *w, const char *name)
{
	const char *one = w->figures->function ?: "";
	const char *other = w->figures->other_function ?: "";
	SCOPED(short_names_clear) struct short_names names = { 0 };

	if (!strcmp(one, other) ||
	    strcmp(words_of_name(one).text, words_of_name(other).text) != 0) {
		buffer_puts(w->out, words_of_name(name).text);
		return;
	}
	short_names_add(&names, one);
	short_names_add(&names, other);
	short_names_choose(&names, SHORTEN_ALL, NAME_BYTES);
	buffer_puts(w->out, short_name(&names, name));
}

static bool put_figure(const struct wording *w, struct span noun)
{
	const struct figures *f = w->figures;
	const struct span key = span_cut(&noun, ':');
	const char *const texts[][2] = {
		{ "name", f->name },
		{ "other_name", f->other_name },
		{ "obstacle", obstacle_words(f->obstacle)->cause },
		{ "way_around", obstacle_words(f->obstacle)->fix },
		{ "function", f->function },
		{ "other_function", f->other_function },
		{ "where", f->where },
		{ "inputs", w->audit->inputs },
		{ "profiles", w->audit->profiles },
		{ "absence", absence_of(f->status) },
	};

	if (span_ends(key, "count")) {
		const uint64_t count =
			span_is(key, "count") ? f->count : f->other_count;

		buffer_put_u64(w->out, count);
		if (noun.len)
			buffer_printf(w->out, " %.*s%s", SPAN_ARG(noun),
				      count == 1 ? "" : "s");
		return count;
	}
	for (size_t i = 0; i < ARRAY_LEN(texts); i++) {
		const char *text = texts[i][1] ?: "";

		if (!span_is(key, texts[i][0]))
			continue;
		if (span_ends(key, "function"))
			put_function(w, text);
		else
			buffer_puts(w->out, text);
		return *text;
	}
	return put_number(w, key);
}

// Whether the profile is of that kind, or has that figure.
static bool holds(const struct wording *w, struct span key)
{
	const struct audit *audit = w->audit;
	const bool by_mcount = audit->traits & BY_MCOUNT;
	const struct {
		const char *key;
		bool is_true;
	} kinds[] = {
		{ "linux", audit->is_from_linux },
		{ "perf", audit->traits & BY_PERF },
		{ "recorder", audit->traits & MEASURES_THREADS },
		{ "timers", audit->timer_tick_ns },
		{ "signals", audit->traits & BY_SIGNAL },
		{ "exact", audit->is_exact },
		{ "gprof", by_mcount },
		{ "dynamic", by_mcount && !audit->is_static },
	};
	const size_t before = w->out->len;

	for (size_t i = 0; i < ARRAY_LEN(kinds); i++)
		if (span_is(key, kinds[i].key))
			return kinds[i].is_true;

	const bool is_there = put_figure(w, key);

	w->out->len = before;
	return is_there;
}

// Returns whether each figure outside <> was there.
static bool fill_in(const struct wording *w, struct span text)
{
	bool is_whole = true;

	while (text.len) {
		const char c = *text.at;
		const size_t before = w->out->len;

		text = span_after(text, 1);
		if (c == '{' && (*text.at == '?' || *text.at == '!')) {
			const struct span test = span_cut(&text, '}');

			is_whole &= holds(w, span_after(test, 1)) ==
				    (*test.at == '?');
		} else if (c == '{') {
			is_whole &= put_figure(w, span_cut(&text, '}'));
		} else if (c == '<') {
			struct span choices = span_cut(&text, '>');

			if (fill_in(w, span_cut(&choices, '|')))
				continue;
			w->out->len = before;
			fill_in(w, choices);
		} else {
			buffer_putc(w->out, c);
		}
	}
	return is_whole;
}

// Adds to the sentences that began at `start`.
static void add(const struct wording *w, size_t start, struct span text)
{
	const size_t before = w->out->len;

	if (before > start)
		buffer_putc(w->out, ' ');

	const size_t first = w->out->len;

	fill_in(w, text);
	if (w->out->len == first)
		w->out->len = before;
}

void finding_put_reason(struct buffer *out, const struct audit *audit,
			const struct finding *finding)
{
	const struct statement *first = finding->said.at;
	AUTO_FREE char *heading =
		xasprintf("\n%s\n", audit_code_name(finding->code));
	const struct span own = words_for(first->id, "reason");

	fill_in(&(struct wording){ audit, &first->figures, out },
		own.len ? own : words_under(heading, "reason"));
}

// The end of a fix that is to record again, and the command that goes with it.
struct recording_advice {
	const char *ending, *command;
};

static struct recording_advice advise(const struct audit *audit, double hz)
{
	if (hz * (double)audit->timer_tick_ns > NS_PER_SECOND)
		return (struct recording_advice){
			". That takes perf events: CPU timers are no faster "
			"than the kernel's tick.",
			""
		};
	if (!audit->is_from_linux)
		return (struct recording_advice){
			", with a profiler made for that system.", ""
		};
	if (hz <= 0)
		return (struct recording_advice){ "",
						  "profkit record -- PROGRAM" };
	return (struct recording_advice){
		"", audit->traits & MEASURES_THREADS
			    ? "profkit record -F {hz} -- PROGRAM"
			    : "perf record -F {hz} -- PROGRAM"
	};
}

static void add_part(const struct audit *audit, const struct finding *finding,
		     enum finding_part part, struct buffer *out)
{
	static const char *const names[] = { [PART_HEADLINE] = "headline",
					     [PART_DETAIL] = "detail",
					     [PART_FIX] = "fix",
					     [PART_COMMAND] = "command" };
	const size_t start = out->len;

	vec_each (said, &finding->said) {
		struct figures figures = said->figures;
		const struct wording w = { audit, &figures, out };
		const struct span rate = words_for(said->id, "rate");
		const struct span way =
			rate.len ? rate : words_for(said->id, "record");
		const struct recording_advice advice =
			advise(audit, rate.len ? figures.hz : 0);

		if (rate.len && audit->traits & MEASURES_THREADS)
			figures.hz = MIN(figures.hz, FASTEST_RECORDING_HZ);
		add(&w, start, words_for(said->id, names[part]));
		if (way.len && part == PART_FIX) {
			add(&w, start, way);
			buffer_puts(out, advice.ending);
		} else if (way.len && part == PART_COMMAND) {
			add(&w, start, span_of(advice.command));
		}
	}
}

const char *finding_text(const struct audit *audit,
			 const struct finding *finding, enum finding_part part,
			 struct buffer *scratch)
{
	const bool is_pair = part == PART_MESSAGE || part == PART_ADVICE;
	const enum finding_part first = !is_pair	       ? part
					: part == PART_MESSAGE ? PART_HEADLINE
							       : PART_FIX;

	scratch->len = 0;
	add_part(audit, finding, first, scratch);
	if (is_pair && scratch->len) {
		const size_t len = scratch->len;
		const char *glue = part == PART_MESSAGE ? " " : ": ";

		buffer_puts(scratch, glue);
		add_part(audit, finding, first + 1, scratch);
		if (scratch->len == len + strlen(glue))
			scratch->len = len;
	}
	return scratch->len ? buffer_text(scratch) : NULL;
}
