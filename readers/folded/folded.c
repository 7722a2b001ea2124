#include "readers/folded/folded.h"

#include "base/limits.h"
#include "readers/folded/counts.h"
#include "readers/named.h"
#include "readers/text.h"

static const struct producer producer = {
	"folded", NAMES_PLACEHOLDERS | NAMES_PROCESS_AS_FRAME
};

enum {
	// How many lines decide whether a text is of this format.
	TRIAL_LINES = 200
};

struct folded_input {
	struct profile *prof;
	struct source *src;
	struct facts *facts;
	unsigned which_count;
	// No row can be added until it is known what the counts are.
	struct folded_counts counts;
	// By the id of a frame's text, its location; 0 until it is first met.
	u32_vec locations;
	uint64_t unread, lines, lines_with_two_counts, lines_with_a_prefix;
};

static void folded_input_clear(struct folded_input *in)
{
	folded_counts_clear(&in->counts);
	vec_clear(&in->locations);
}

// Takes the count off the end of a trimmed line. A name may hold blanks and end
// in a number, so only the last word is the count.
static bool take_count(struct span *line, struct folded_count *count_out)
{
	size_t start = line->len;

	while (start && !is_blank(line->at[start - 1]))
		start--;
	if (!start || !folded_parse_count(span_after(*line, start), count_out))
		return false;
	*line = span_trim(span_first(*line, start));
	return true;
}

static bool has_count(struct span line)
{
	struct folded_count count;

	return take_count(&line, &count);
}

static bool has_callers(struct span line)
{
	return span_find_last(line, ';') != SPAN_NOT_FOUND;
}

bool folded_is_stack(struct span line)
{
	return has_callers(line) && has_count(span_trim(line));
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

static struct error *locate(struct folded_input *in, struct span name,
			    uint32_t *location_out)
{
	return named_location(in->prof, &in->locations,
			      profile_intern(in->prof, name), location_out);
}

// What a log, `cat -n` or a mail's quoting puts before a line.
static bool has_prefix(struct span line)
{
	const struct span word = span_word(&line);
	const bool is_time =
		span_count(word, ':') >= 2 || span_count(word, '-') >= 2;

	if (!line.len || has_callers(word))
		return false;
	return span_is(word, ">") ||
	       (is_digit(word.at[word.len > 1 && word.at[0] == '[']) &&
		(is_time || line.at[0] == '\t'));
}

struct error *folded_lacks_two_counts(void)
{
	return error_new(
		"a comparison needs two profiles, the old and the new, or "
		"folded stacks with two counts on every line");
}

static struct error *add_stack(struct folded_input *in, struct span text,
			       struct folded_count count)
{
	struct profile *prof = in->prof;
	uint32_t stack = 0;
	struct span leaf = span_of("");
	uint32_t location = 0;
	struct span before = text;
	struct folded_count first;
	const bool has_two = take_count(&before, &first);

	if (in->which_count && !has_two)
		return folded_lacks_two_counts();
	text = in->which_count ? before : text;
	count = in->which_count == 1 ? first : count;
	in->lines++;
	in->lines_with_two_counts += has_two;
	in->lines_with_a_prefix += has_prefix(text);
	for (size_t depth = 0; text.len;) {
		const struct span name = take_frame(&text);

		if (!name.len)
			continue;
		if (++depth > LIMIT_STACK_DEPTH)
			return limit_error(LIMIT_DEPTH);
		if (name.len > LIMIT_NAME_BYTES)
			return limit_error(LIMIT_NAME);
		if (leaf.len && prof->detail.stacks) {
			TRY(locate(in, leaf, &location));
			stack = profile_stack(prof, stack, location);
		}
		leaf = name;
	}
	TRY(locate(in, leaf, &location));
	folded_counts_add(&in->counts, profile_stack(prof, stack, location),
			  count);
	return NULL;
}

// A sample without frames is folded to a blank and its count.
static bool is_lone_count(struct span line, struct folded_count *count_out)
{
	return line.len && is_blank(line.at[0]) &&
	       folded_parse_count(span_trim(line), count_out);
}

static void note_bad_line(struct folded_input *in)
{
	text_note_bad_lines(in->facts, source_line_number(in->src), 1);
}

// What may stand above the stacks.
struct folded_title {
	// The first line, or all up to the last blank one, before the first
	// stack with callers. Zero if there is no such stack.
	uint64_t lines;
	bool is_set_off;
	// That stack's outermost frame.
	str_id root;
};

static struct folded_title find_title(struct profile *prof, struct span head)
{
	struct folded_title title = { .lines = 1 };
	struct span line;

	for (uint64_t n = 1; n <= TRIAL_LINES && text_head_line(&head, &line);
	     n++) {
		line = span_trim(line);
		if (!line.len) {
			title = (struct folded_title){ .lines = n,
						       .is_set_off = true };
		} else if (has_callers(line) && has_count(line)) {
			title.lines = MIN(title.lines, n - 1);
			title.root = profile_intern(prof, take_frame(&line));
			return title;
		}
	}
	return (struct folded_title){ 0 };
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
static bool is_title(const struct profile *prof,
		     const struct folded_title *title, struct span name)
{
	const bool is_word =
		name.len > 1 && name.at[0] >= 'A' && name.at[0] <= 'Z' &&
		strspn(name.at + 1, "abcdefghijklmnopqrstuvwxyz:") >=
			name.len - 1;

	return !span_is(name, profile_text(prof, title->root)) &&
	       (is_phrase(name) || (is_word && title->is_set_off));
}

static struct error *add_line(struct folded_input *in,
			      const struct folded_title *title,
			      struct span line)
{
	const bool may_be_title = source_line_number(in->src) <= title->lines;
	struct folded_count count;

	if (is_ignored(line))
		return NULL;
	if (take_count(&line, &count)) {
		if (!may_be_title || !is_title(in->prof, title, line))
			return add_stack(in, line, count);
		note_bad_line(in);
	} else if (!source_line_was_ended(in->src) && has_callers(line)) {
		fact_set(in->facts, FACT_TRUNCATED_AT, source_offset(in->src));
	} else {
		in->unread++;
		if (in->lines || (!may_be_title && has_callers(line)))
			note_bad_line(in);
	}
	return NULL;
}

static struct error *read_folded(struct reading *reading, struct source *src)
{
	struct profile *prof = reading->prof;
	const uint32_t run = profile_add_run(prof, source_name(src), &producer);
	SCOPED(folded_input_clear)
	struct folded_input in = { .prof = prof,
				   .src = src,
				   .facts = profile_facts(prof, run),
				   .which_count = reading->which_count };
	const struct folded_title title = find_title(prof, source_peek(src, 0));
	struct span line;
	struct folded_count count;

	while (source_line(src, &line)) {
		if (is_lone_count(line, &count))
			folded_counts_add(&in.counts, profile_no_stack(prof),
					  count);
		else
			TRY(text_error_here(
				src, add_line(&in, &title, span_trim(line))));
	}
	if (!in.which_count && in.lines > 1 &&
	    in.lines_with_two_counts == in.lines)
		return error_add_line(
			error_new("every line ends in two counts, so these are "
				  "the folded stacks of two profiles"),
			"`profkit diff FILE` compares them.");
	if (in.lines > 1 && in.lines_with_a_prefix == in.lines)
		return error_add_line(
			error_new("every line starts with a time, a line "
				  "number or '>', which would become part of a "
				  "function's name"),
			"Take that off first, so that each line starts with "
			"its stack.");
	TRY(text_check_understood(src, in.unread, "folded stacks"));
	folded_counts_to_rows(&in.counts, prof, run);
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
	struct folded_count count;

	while (good + bad < TRIAL_LINES && text_head_line(&head, &line)) {
		if (is_lone_count(line, &count))
			continue;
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
				      .read = read_folded,
				      .producer = &producer,
				      .signs = ";" };
