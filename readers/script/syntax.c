#include "readers/script/syntax.h"

#include "readers/text.h"

enum {
	// A command has 15 bytes, so at most 8 words; other fields add 4.
	LEADING_WORDS = 16,
	COMMAND_BYTES = 15,
	// The widths of fields, which tell them apart where nothing else does.
	ADDRESS_WIDTH = 16,
	PERIOD_WIDTH = 10,
	// How many lines decide whether a text is of this format.
	TRIAL_LINES = 400,
};

#define INLINED "(inlined)"
#define RECORD_PREFIX "PERF_RECORD_"

// A word, and how wide it is with the blanks before it.
struct spaced_word {
	struct span word;
	size_t width;
};

static struct spaced_word next_field(struct span *rest)
{
	const size_t had = rest->len;
	const struct span word = span_word(rest);

	return (struct spaced_word){ word, had - rest->len };
}

static struct span from_word(struct span word, struct span rest)
{
	return span_trim((struct span){ word.at, word.len + rest.len });
}

static bool is_hex(struct span word)
{
	uint64_t value = 0;

	return span_to_hex(word, &value);
}

// A padded command is just as wide, but has no blank before its padding.
static bool is_address(struct spaced_word field)
{
	return field.width > ADDRESS_WIDTH && is_hex(field.word);
}

// "310.250000:", with up to nine decimals.
static bool to_time(struct span word, uint64_t *time_ns_out)
{
	uint64_t seconds = 0;
	uint64_t fraction = 0;

	if (!span_ends(word, ":"))
		return false;
	word.len--;
	if (!span_to_u64(span_cut(&word, '.'), &seconds) || word.len > 9 ||
	    !span_to_u64(word, &fraction))
		return false;
	for (size_t digits = word.len; digits < 9; digits++)
		fraction *= 10;
	*time_ns_out = add_saturating(
		multiply_saturating(seconds, NS_PER_SECOND), fraction);
	return true;
}

// A task that has exited is -1.
static bool to_task(struct span word, int64_t *id_out)
{
	uint64_t id = 0;

	if (!span_is(word, "-1") &&
	    (!span_to_u64(word, &id) || id > UINT32_MAX))
		return false;
	*id_out = word.at[0] == '-' ? -1 : (int64_t)id;
	return true;
}

static bool to_tid(struct span word, int64_t *tid_out)
{
	return to_task(span_cut(&word, '/'), tid_out) &&
	       (!word.len || to_task(word, tid_out));
}

static bool is_cpu(struct span word)
{
	int64_t cpu = 0;

	return word.len > 2 && word.at[0] == '[' && span_ends(word, "]") &&
	       (span_is(word, "[-01]") ||
		to_task((struct span){ word.at + 1, word.len - 2 }, &cpu));
}

// The letters of -F misc, such as K for the kernel.
static bool is_flags(struct span word)
{
	for (size_t i = 0; i < word.len; i++)
		if (!strchr("KUHGgMESp", word.at[i]))
			return false;
	return word.len <= 3;
}

// A command may hold blanks and numbers, so the fields after it are taken from
// the right.
static void parse_task(const struct spaced_word *fields, size_t count,
		       struct script_line *line)
{
	int64_t tid = 0;

	if (count > 1 && !line->has_time) {
		const struct span before = fields[count - 2].word;

		if (is_cpu(before) ||
		    (to_tid(before, &tid) && span_has(before, "/")))
			line->has_period = span_to_u64(fields[count - 1].word,
						       &line->period);
	}
	if (count && !line->has_time && fields[count - 1].width >= PERIOD_WIDTH)
		line->has_period =
			span_to_u64(fields[count - 1].word, &line->period);
	count -= line->has_period && !line->has_time;
	if (count > 1 && is_flags(fields[count - 1].word) &&
	    (is_cpu(fields[count - 2].word) ||
	     to_tid(fields[count - 2].word, &tid)))
		count--;
	count -= count && is_cpu(fields[count - 1].word);
	line->has_tid = count && to_tid(fields[count - 1].word, &line->tid);
	count -= line->has_tid;
	if (line->has_tid) {
		struct span ids = fields[count].word;

		line->has_pid =
			to_task(span_cut(&ids, '/'), &line->pid) && ids.len;
	}
	if (count) {
		const struct span last = fields[count - 1].word;

		line->command.at = fields[0].word.at;
		line->command.len =
			(size_t)(last.at - line->command.at) + last.len;
	}
}

// The frame among what follows the event: a tracepoint's arguments or a data
// address may come first, and a branch's target or an instruction after it.
static struct span find_frame(struct span rest)
{
	static const char *const afterwards[] = { "=>", "ilen:", "insn:" };
	struct span frame = span_first(rest, 0);
	bool is_first = true;

	for (struct spaced_word field; (field = next_field(&rest)).word.len;
	     is_first = false) {
		if (SPAN_INDEX(field.word, afterwards) >= 0) {
			frame.len -= MIN(frame.len, field.word.len + rest.len);
			break;
		}
		// Pasting may have squeezed the blanks out.
		if (is_address(field) ||
		    (is_first && is_hex(field.word) && span_ends(rest, ")")))
			frame = from_word(field.word, rest);
	}
	return span_trim(frame);
}

static void parse_event(struct span rest, struct script_line *line)
{
	struct span after = rest;
	struct spaced_word field = next_field(&after);

	if (line->has_time && !is_address(field) &&
	    span_to_u64(field.word, &line->period)) {
		line->has_period = true;
		rest = after;
		field = next_field(&after);
	}
	if (span_starts(field.word, RECORD_PREFIX)) {
		line->kind = LINE_RECORD;
		line->event = span_after(field.word, strlen(RECORD_PREFIX));
		line->frame = after;
		return;
	}
	if (span_ends(field.word, ":")) {
		line->event = span_first(field.word, field.word.len - 1);
		rest = after;
	}
	line->kind = LINE_SAMPLE;
	line->frame = find_frame(rest);
}

static bool is_anchor(struct spaced_word field, enum script_style style,
		      struct script_line *line)
{
	if (style == STYLE_BARE)
		return is_address(field);
	line->has_time = to_time(field.word, &line->time_ns);
	if (style == STYLE_TIMED || line->has_time)
		return line->has_time;
	return (field.word.len > 1 && span_ends(field.word, ":")) ||
	       span_starts(field.word, RECORD_PREFIX);
}

// Whether the last of the fields is one that follows a command.
static bool follows_task(const struct spaced_word *fields, size_t count)
{
	int64_t tid = 0;

	if (count > 1 && is_flags(fields[count - 1].word))
		count--;
	return count && (is_cpu(fields[count - 1].word) ||
			 to_tid(fields[count - 1].word, &tid));
}

// A thread may call itself "v 1.5: x" or "sshd: me". So an anchor that a
// command has room for gives way to a later one that follows a thread's id,
// unless it is an event that follows one too.
static bool is_in_command(const struct spaced_word *fields, size_t anchor,
			  struct span rest, enum script_style style)
{
	const struct span word = fields[anchor].word;
	struct spaced_word later[LEADING_WORDS];
	struct script_line line = { 0 };

	if (style == STYLE_BARE ||
	    word.at + word.len - fields[0].word.at > COMMAND_BYTES ||
	    (style == STYLE_EVENT && follows_task(fields, anchor)))
		return false;
	// perf's times have six decimals or nine, so this line may have none.
	if (!follows_task(fields, anchor) && word.len < strlen("0.000000:"))
		style = STYLE_EVENT;
	for (size_t count = 0; count < LEADING_WORDS; count++) {
		later[count] = next_field(&rest);
		if (is_anchor(later[count], style, &line) &&
		    follows_task(later, count))
			return true;
	}
	return false;
}

static bool parse_sample(struct span text, enum script_style style,
			 struct script_line *line)
{
	struct spaced_word fields[LEADING_WORDS];

	for (size_t count = 0; count < LEADING_WORDS; count++) {
		const struct span before = text;

		fields[count] = next_field(&text);
		if (!fields[count].word.len && style != STYLE_BARE)
			break;
		if (!fields[count].word.len ||
		    (is_anchor(fields[count], style, line) &&
		     !is_in_command(fields, count, text, style))) {
			parse_task(fields, count, line);
			parse_event(line->has_time ? text : before, line);
			return true;
		}
	}
	return false;
}

// Whether it is a sample however the line begins: a thread's name may be empty,
// or look like a comment or an address.
static bool is_surely_sample(const struct script_line *line, struct span text)
{
	return line->kind == LINE_SAMPLE && line->has_tid &&
	       line->command.len <= COMMAND_BYTES &&
	       (line->has_time || line->frame.len || span_ends(text, ":"));
}

// "mill.c:41", "??:0", or "libstone.so[1a2b]" where there are no lines.
static bool parse_source(struct span text, struct script_line *line)
{
	const size_t remark = span_find(text, " (discriminator");
	uint64_t number = 0;

	line->is_inlined = span_ends(text, INLINED);
	text.len -= line->is_inlined ? strlen(INLINED) : 0;
	text = span_trim(span_first(text, remark));

	const size_t colon = span_find_last(text, ':');
	const size_t bracket = span_find_last(text, '[');

	if (colon != SPAN_NOT_FOUND &&
	    span_to_u64(span_after(text, colon + 1), &number)) {
		line->file = span_first(text, number ? colon : 0);
		line->line = (uint32_t)MIN(number, UINT32_MAX);
		return true;
	}
	return span_ends(text, ":?") ||
	       (bracket != SPAN_NOT_FOUND && span_ends(text, "]") &&
		is_hex(span_after(span_first(text, text.len - 1),
				  bracket + 1)));
}

static bool is_detail(struct span text)
{
	return span_starts(text, "|") || span_starts(text, RECORD_PREFIX) ||
	       span_starts(text, "ilen:") || span_starts(text, "insn:") ||
	       span_starts(text, "ABI:") ||
	       (span_starts(text, "0x") && span_has(text, "/0x"));
}

struct script_line script_parse_line(struct span text, enum script_style style)
{
	const struct span trimmed = span_trim(text);
	struct span rest = text;
	const struct spaced_word first = next_field(&rest);
	const bool may_be_frame = is_hex(first.word);
	struct script_line line = { .kind = LINE_FRAME, .frame = trimmed };
	struct script_line sample = { 0 };

	if (!trimmed.len)
		return (struct script_line){ .kind = LINE_BLANK };
	if (memchr(text.at, '\0', text.len))
		return (struct script_line){ .kind = LINE_UNKNOWN };
	if (may_be_frame && text.at[0] == '\t')
		return line;
	text.len = (size_t)(trimmed.at - text.at) + trimmed.len;

	const bool is_sample =
		style != STYLE_BARE && parse_sample(text, style, &sample);

	if (is_sample && is_surely_sample(&sample, text))
		return sample;
	if (text.at[0] == '#' && (text.len == 1 || is_blank(text.at[1])))
		return (struct script_line){ .kind = LINE_COMMENT };
	// An editor may have turned a frame's tab to blanks.
	if (may_be_frame && first.width > ADDRESS_WIDTH + 1)
		return line;
	if (is_detail(trimmed))
		return (struct script_line){ .kind = LINE_DETAIL };
	if (is_sample)
		return sample;
	if (may_be_frame && style != STYLE_BARE &&
	    (span_ends(trimmed, ")") || is_blank(text.at[0])))
		return line;
	if (parse_sample(text, STYLE_BARE, &sample) && style == STYLE_BARE &&
	    sample.frame.len)
		return sample;
	if (is_blank(text.at[0]) && parse_source(trimmed, &line)) {
		line.kind = LINE_SOURCE;
		return line;
	}
	return style == STYLE_BARE && sample.kind == LINE_SAMPLE
		       ? sample
		       : (struct script_line){ .kind = LINE_UNKNOWN };
}

// Where the brackets that end the text open. Symbols and paths both hold more.
static size_t find_module(struct span text)
{
	size_t depth = 0;

	if (!span_ends(text, ")"))
		return SPAN_NOT_FOUND;
	for (size_t i = text.len; i-- > 0;) {
		depth += text.at[i] == ')';
		if (text.at[i] == '(' && !--depth)
			return !i || is_blank(text.at[i - 1]) ? i
							      : SPAN_NOT_FOUND;
	}
	return SPAN_NOT_FOUND;
}

static struct span without_offset(struct span text)
{
	const size_t plus = span_find_last(text, '+');
	const struct span offset = span_after(span_after(text, plus), 1);

	return span_starts(offset, "0x") && is_hex(offset)
		       ? span_first(text, plus)
		       : text;
}

struct script_frame script_parse_frame(struct span text)
{
	struct script_frame frame = { .module = span_of("") };

	span_to_hex(span_word(&text), &frame.address);
	text = span_trim(text);

	const size_t open = find_module(text);

	frame.is_inlined = span_is(span_after(text, open), INLINED);
	if (open != SPAN_NOT_FOUND && !frame.is_inlined)
		frame.module = without_offset(
			span_after(span_first(text, text.len - 1), open + 1));
	frame.symbol = without_offset(span_trim(span_first(text, open)));
	return frame;
}

// Where no stack follows, a command is padded to the width of an address.
static bool is_padded(struct span text, struct span command)
{
	return command.len && is_blank(text.at[0]) &&
	       command.at + command.len ==
		       text.at + MIN(text.len, ADDRESS_WIDTH);
}

// Whether a line could hardly be anything but perf's.
static bool is_telling(struct span text, const struct script_line *line,
		       enum script_style style)
{
	if (line->kind == LINE_FRAME)
		return is_address(next_field(&text)) ||
		       (style != STYLE_BARE && span_ends(line->frame, ")"));
	if (line->kind != LINE_SAMPLE)
		return line->kind == LINE_RECORD;
	if (style == STYLE_TIMED)
		return line->has_tid || line->event.len || line->frame.len;
	if (style == STYLE_EVENT)
		return line->frame.len ||
		       (span_ends(span_trim(text), ":") &&
			(line->has_tid || is_padded(text, line->command)));
	return line->frame.len && line->command.len <= COMMAND_BYTES;
}

static bool fits_style(struct span head, enum script_style style)
{
	size_t samples = 0;
	size_t telling = 0;
	size_t others = 0;
	size_t unknown = 0;
	struct span text;

	while (telling + others < TRIAL_LINES && text_head_line(&head, &text)) {
		const struct script_line line = script_parse_line(text, style);

		if (line.kind == LINE_BLANK || line.kind == LINE_COMMENT)
			continue;
		samples += line.kind == LINE_SAMPLE || line.kind == LINE_RECORD;
		if (is_telling(text, &line, style))
			telling++;
		else if (telling || samples)
			others++;
		unknown += line.kind == LINE_UNKNOWN && (telling || samples);
	}
	// A title may end in a colon, above samples that have no event.
	return telling && 3 * telling >= others &&
	       (style == STYLE_BARE ||
		(samples && unknown <= MAX(samples, 2U)));
}

bool script_find_style(struct span head, enum script_style *style_out)
{
	for (*style_out = STYLE_TIMED; *style_out <= STYLE_BARE; ++*style_out)
		if (fits_style(head, *style_out))
			return true;
	// The output of --header, for a recording without samples.
	*style_out = STYLE_TIMED;
	return span_starts(head, "# ========") &&
	       span_has(head, "# cmdline : ");
}
