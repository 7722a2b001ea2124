#include "readers/folded/folded.h"

#include <math.h>

#include "base/limits.h"
#include "readers/named.h"
#include "readers/text.h"

// Fractional counts are scaled alike in every file, so that files add up.
#define MILLION UINT64_C(1000000)
#define UNIT_MILLIONTHS "millionths"

enum {
	// How many lines decide whether a text is of this format.
	TRIAL_LINES = 200
};

struct count {
	uint64_t whole, millionths;
};

struct counted_stack {
	uint64_t stack;
	// Not part of the key.
	struct count count;
};

struct folding {
	struct profile *prof;
	// No row can be added until it is known whether any count is
	// fractional.
	TABLE(struct counted_stack) stacks;
	// By the id of a frame's text, its location; 0 until it is first met.
	u32_vec locations;
	bool fractional;
	uint64_t lines, lines_with_two_counts;
};

static void folding_clear(struct folding *folding)
{
	table_clear(&folding->stacks);
	vec_clear(&folding->locations);
}

static bool parse_count(struct span word, struct count *count_out)
{
	const size_t comma = span_find_last(word, ',');
	double value = 0;

	*count_out = (struct count){ 0 };
	if (span_to_u64(word, &count_out->whole))
		return true;
	// 1,234 may be a thousand or one.
	if ((comma != SPAN_NOT_FOUND && word.len - comma == 4) ||
	    !text_to_number(word, &value))
		return false;

	const uint64_t fraction =
		round_to_u64((value - floor(value)) * (double)MILLION);

	count_out->whole =
		add_saturating(round_to_u64(floor(value)), fraction / MILLION);
	count_out->millionths = fraction % MILLION;
	return true;
}

// Takes the count off the end of a trimmed line. A name may hold blanks and end
// in a number, so only the last word is the count.
static bool take_count(struct span *line, struct count *count_out)
{
	size_t start = line->len;

	while (start && !is_blank(line->at[start - 1]))
		start--;
	if (!start || !parse_count(span_after(*line, start), count_out))
		return false;
	*line = span_trim(span_first(*line, start));
	return true;
}

static bool has_count(struct span line)
{
	struct count count;

	return take_count(&line, &count);
}

static bool has_callers(struct span line)
{
	return span_find_last(line, ';') != SPAN_NOT_FOUND;
}

// A root may begin with '#', as Ruby's "#<Class:Mill>" does.
static bool is_ignored(struct span line)
{
	return !line.len ||
	       (line.at[0] == '#' &&
		(line.len == 1 || is_blank(line.at[1]) || !has_count(line)));
}

// The format has no escape, yet Rust's "[u8; 16]" and Java's "LMill;::run" hold
// a semicolon.
static struct span take_frame(struct span *stack)
{
	size_t open_brackets = 0;
	size_t len = 0;

	for (; len < stack->len; len++) {
		const char c = stack->at[len];

		open_brackets += c == '[';
		open_brackets -= c == ']' && open_brackets;
		if (c == ';' && !span_starts(span_after(*stack, len), ";::") &&
		    !(open_brackets &&
		      span_starts(span_after(*stack, len), "; ")))
			break;
	}

	const struct span frame = span_first(*stack, len);

	*stack = span_after(*stack, len + 1);
	return span_trim(frame);
}

static struct error *locate(struct folding *folding, struct span name,
			    uint32_t *location_out)
{
	struct profile *prof = folding->prof;
	const str_id id = profile_intern(prof, name);
	struct frame frame;

	vec_extend(&folding->locations, (size_t)id + 1);
	if (!folding->locations.at[id]) {
		TRY(named_frame(prof, 0, name, 0, REASON_NO_SYMBOL, &frame));
		folding->locations.at[id] =
			profile_named(prof, 0, profile_frame(prof, &frame));
	}
	*location_out = folding->locations.at[id];
	return NULL;
}

static struct error *add_stack(struct folding *folding, struct span text,
			       struct count count)
{
	struct profile *prof = folding->prof;
	uint32_t stack = 0;
	struct span leaf = span_of("");
	uint32_t location = 0;

	folding->lines++;
	folding->lines_with_two_counts += has_count(text);
	folding->fractional |= count.millionths > 0;
	for (size_t depth = 0; text.len;) {
		const struct span name = take_frame(&text);

		if (!name.len)
			continue;
		if (++depth > LIMIT_STACK_DEPTH)
			return limit_error(LIMIT_DEPTH);
		if (name.len > LIMIT_NAME_BYTES)
			return limit_error(LIMIT_NAME);
		if (leaf.len && prof->detail.stacks) {
			TRY(locate(folding, leaf, &location));
			stack = profile_stack(prof, stack, location);
		}
		leaf = name;
	}
	TRY(locate(folding, leaf, &location));

	const struct counted_stack key = { .stack = profile_stack(prof, stack,
								  location) };
	struct count *sum =
		&table_entry_before(&folding->stacks, &key, count)->count;

	sum->whole = add_saturating(sum->whole, count.whole);
	sum->millionths = add_saturating(sum->millionths, count.millionths);
	return NULL;
}

static void add_rows(const struct folding *folding, uint32_t run)
{
	struct profile *prof = folding->prof;
	struct facts *facts = profile_facts(prof, run);
	const bool fractional = folding->fractional;
	const struct context context = {
		.period = !fractional,
		.event = profile_event(
			prof, span_of(EVENT_SAMPLES),
			span_of(fractional ? UNIT_MILLIONTHS : UNIT_COUNT)),
		.run = prof->detail.runs ? run : 0,
		.unwind = UNWIND_UNJUDGED,
		.uncounted = fractional,
	};
	struct row row = { .time_ns = TIME_UNKNOWN,
			   .context = profile_context(prof, &context) };

	vec_each (entry, &folding->stacks) {
		const struct count *count = &entry->count;

		row.stack = (uint32_t)entry->stack;
		row.cost.samples = fractional ? 0 : count->whole;
		row.cost.weight = add_saturating(
			multiply_saturating(count->whole,
					    fractional ? MILLION : 1),
			count->millionths);
		if (row.cost.weight)
			profile_add(prof, &row);
		fact_add(facts, FACT_SAMPLES, row.cost.samples);
	}
	if (!fractional)
		fact_set(facts, FACT_COUNTS_ASSUMED, 1);
}

// What may stand above the stacks.
struct title {
	// The first line, or all up to the last blank one, before the first
	// stack with callers. Zero if there is no such stack.
	uint64_t lines;
	bool is_set_off;
	// That stack's outermost frame.
	str_id root;
};

static struct title find_title(struct profile *prof, struct span head)
{
	struct title title = { .lines = 1 };
	struct span line;

	for (uint64_t n = 1; n <= TRIAL_LINES && text_head_line(&head, &line);
	     n++) {
		line = span_trim(line);
		if (!line.len) {
			title = (struct title){ .lines = n,
						.is_set_off = true };
		} else if (has_callers(line) && has_count(line)) {
			title.lines = MIN(title.lines, n - 1);
			title.root = profile_intern(prof, take_frame(&line));
			return title;
		}
	}
	return (struct title){ 0 };
}

// "Profile of run 2" would pass for a stack, but no name is made of plain words
// alone.
static bool is_phrase(struct span name)
{
	for (size_t i = 0; i < name.len; i++)
		if (strchr("_()[]<>`", name.at[i]))
			return false;
	return span_find_last(name, ' ') != SPAN_NOT_FOUND;
}

// "Profile 2026" is one too, with a blank line after it.
static bool is_title(const struct profile *prof, const struct title *title,
		     struct span name)
{
	const bool is_word =
		name.len > 1 && name.at[0] >= 'A' && name.at[0] <= 'Z' &&
		strspn(name.at + 1, "abcdefghijklmnopqrstuvwxyz:") >=
			name.len - 1;

	return !span_is(name, profile_text(prof, title->root)) &&
	       (is_phrase(name) || (is_word && title->is_set_off));
}

static struct error *read_folded(struct reading *reading, struct source *src)
{
	struct profile *prof = reading->prof;
	SCOPED(folding_clear) struct folding folding = { .prof = prof };
	const uint32_t run =
		profile_add_run(prof, source_name(src), FORMAT_FOLDED);
	struct facts *facts = profile_facts(prof, run);
	const struct title title = find_title(prof, source_peek(src, 0));
	struct span line;
	struct count count;

	while (source_line(src, &line)) {
		const uint64_t number = source_line_number(src);

		line = span_trim(line);
		if (is_ignored(line))
			continue;
		if (take_count(&line, &count)) {
			if (number <= title.lines &&
			    is_title(prof, &title, line))
				text_note_bad_lines(facts, number, 1);
			else
				TRY(text_error_here(
					src, add_stack(&folding, line, count)));
		} else if (!source_line_was_ended(src) && has_callers(line)) {
			fact_set(facts, FACT_TRUNCATED_AT, source_offset(src));
		} else if (folding.lines ||
			   (number > title.lines && has_callers(line))) {
			text_note_bad_lines(facts, number, 1);
		}
	}
	if (folding.lines > 1 && folding.lines_with_two_counts == folding.lines)
		return error_add_line(
			error_new("every line ends in two counts, so these are "
				  "the folded stacks of two profiles"),
			"Give each profile in a file of its own to `profkit "
			"diff OLD NEW`.");
	add_rows(&folding, run);
	return NULL;
}

static bool is_folded(struct span head)
{
	const bool is_partial = head.len >= READER_TEXT_HEAD_BYTES;
	const bool is_ended = span_ends(head, "\n");
	size_t good = 0;
	size_t bad = 0;
	bool callers = false;
	bool titled = false;
	bool named = false;
	struct span line;
	struct count count;

	while (good + bad < TRIAL_LINES && text_head_line(&head, &line)) {
		line = span_trim(line);
		if (is_ignored(line))
			continue;
		if (text_is_binary(line)) {
			bad++;
		} else if (take_count(&line, &count) ||
			   (is_partial && !head.len && has_callers(line))) {
			good++;
			callers |= has_callers(line);
			named |= !is_digit(line.at[0]) && !is_phrase(line) &&
				 (good > 1 || is_ended);
		} else {
			titled |= !good;
			bad += good > 0;
		}
	}
	// Without a single caller, only an unbroken list of names will do.
	return callers ? good >= bad : named && !bad && (!titled || good > 2);
}

const struct reader folded_reader = { .is_text = true,
				      .recognises = is_folded,
				      .read = read_folded };
