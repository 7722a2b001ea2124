#include "readers/flame/picture.h"

#include <expat.h>
#include <math.h>

#include "base/limits.h"
#include "readers/text.h"

struct scanner {
	struct picture *picture;
	XML_Parser parser;
	struct error *refusal;
	// Where character data goes, if it is wanted.
	struct buffer *sink;
	struct buffer text;
	// A group's tooltip and its rectangle come in either order.
	struct flame_box box;
	bool has_tooltip, has_position;
};

void picture_clear(struct picture *picture)
{
	strings_clear(&picture->strings);
	vec_clear(&picture->boxes);
	buffer_clear(&picture->data);
	buffer_clear(&picture->columns);
}

static struct span attribute(const char **pairs, const char *name)
{
	for (; *pairs; pairs += 2)
		if (!strcmp(*pairs, name))
			return span_of(pairs[1]);
	return span_of("");
}

// In pixels or in percent, as long as all are alike.
static double length_of(const char **pairs, const char *name)
{
	struct span text = attribute(pairs, name);
	double value = 0;

	return text_to_number(span_cut(&text, '%'), &value) ? value : NAN;
}

static void finish_box(struct scanner *scan)
{
	if (!scan->has_tooltip || !scan->has_position)
		return;
	vec_push(&scan->picture->boxes, scan->box);
	scan->has_tooltip = scan->has_position = false;
}

// Commas part the thousands, whatever the writer's locale.
static bool parse_count(struct span word, double *count_out)
{
	char digits[64];
	size_t len = 0;

	for (size_t i = 0; i < word.len && len < sizeof(digits); i++)
		if (word.at[i] != ',')
			digits[len++] = word.at[i];
	return text_to_number((struct span){ digits, len }, count_out);
}

static void read_tooltip(struct scanner *scan, struct span text)
{
	struct picture *picture = scan->picture;
	const size_t open = span_find_last(text, '(');
	struct span figures = span_after(text, open + 1);

	if (open == SPAN_NOT_FOUND || !span_ends(figures, "%)") ||
	    !parse_count(span_word(&figures), &scan->box.count))
		return;
	scan->box.name = strings_intern(&picture->strings,
					span_trim(span_first(text, open)));
	scan->box.unit = strings_intern(&picture->strings,
					span_trim(span_cut(&figures, ',')));
	picture->is_difference |= span_find(figures, ";") != SPAN_NOT_FOUND;
	scan->has_tooltip = true;
	finish_box(scan);
}

static void read_rectangle(struct scanner *scan, const char **pairs)
{
	const bool is_exact = attribute(pairs, "fg:w").len;
	// Before 2013, flamegraph.pl had no titles.
	const struct span hover = attribute(pairs, "onmouseover");
	struct flame_box *box = &scan->box;

	scan->picture->is_exact |= is_exact;
	box->x = length_of(pairs, is_exact ? "fg:x" : "x");
	box->width = length_of(pairs, is_exact ? "fg:w" : "width");
	box->y = length_of(pairs, "y");
	scan->has_position = !isnan(box->x + box->width + box->y);
	if (span_starts(hover, "s('") && span_ends(hover, "')"))
		read_tooltip(scan, span_after(span_first(hover, hover.len - 2),
					      strlen("s('")));
	finish_box(scan);
}

static void start_element(void *context, const char *name, const char **pairs)
{
	struct scanner *scan = context;

	scan->sink = NULL;
	scan->text.len = 0;
	scan->picture->has_runs |= span_is(attribute(pairs, "class"), "tree");
	if (!strcmp(name, "g") || !strcmp(name, "a"))
		scan->has_tooltip = scan->has_position = false;
	else if (!strcmp(name, "rect"))
		read_rectangle(scan, pairs);
	else if (!strcmp(name, "title") || !strcmp(name, "text"))
		scan->sink = &scan->text;
	else if (span_is(attribute(pairs, "class"), "data"))
		scan->sink = &scan->picture->data;
	else if (span_is(attribute(pairs, "class"), "columns"))
		scan->sink = &scan->picture->columns;
}

static void end_element(void *context, const char *name)
{
	struct scanner *scan = context;
	const struct span text = span_trim(buffer_span(&scan->text));

	if (!strcmp(name, "title"))
		read_tooltip(scan, text);
	if (!strcmp(name, "text") && span_ends(text, "callers are below."))
		scan->picture->is_inverted = true;
	scan->sink = NULL;
}

static void add_text(void *context, const char *text, int len)
{
	const struct scanner *scan = context;

	if (scan->sink)
		buffer_append(scan->sink, text, (size_t)len);
}

// Only a document's own declarations could make it larger than it is.
static void start_doctype(void *context, const char *name, const char *system,
			  const char *public, int has_declarations)
{
	struct scanner *scan = context;

	(void)name, (void)system, (void)public;
	if (!has_declarations)
		return;
	scan->refusal = error_new("it declares XML entities or other markup of "
				  "its own, which no flame graph does");
	XML_StopParser(scan->parser, false);
}

// Debian 13's Expat deprecates this for a function that Debian 12's lacks.
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"
static unsigned long line_number(XML_Parser parser)
{
	return XML_GetCurrentLineNumber(parser);
}
#pragma GCC diagnostic pop

static struct error *parse(struct scanner *scan, struct source *src)
{
	for (bool is_last = false; !is_last;) {
		const struct span text = span_first(source_peek(src, 1), MIB);

		is_last = !text.len;
		if (source_offset(src) + text.len > LIMIT_WHOLE_FILE_BYTES)
			return limit_error(LIMIT_WHOLE_FILE);
		if (XML_Parse(scan->parser, text.at, (int)text.len, is_last)) {
			source_skip(src, text.len);
			continue;
		}
		if (scan->refusal)
			return scan->refusal;
		if (is_last)
			return error_new(
				"it was cut short, and a flame graph's "
				"frames come in no order");
		return error_new(
			"line %lu: its XML is damaged: %s",
			line_number(scan->parser),
			XML_ErrorString(XML_GetErrorCode(scan->parser)));
	}
	return NULL;
}

struct error *picture_read(struct source *src, struct picture *picture)
{
	// UTF-16 has been converted already, whatever the declaration says.
	struct scanner scan = { picture,
				.parser = xcheck(XML_ParserCreate("UTF-8")) };

	XML_SetUserData(scan.parser, &scan);
	XML_SetElementHandler(scan.parser, start_element, end_element);
	XML_SetCharacterDataHandler(scan.parser, add_text);
	XML_SetStartDoctypeDeclHandler(scan.parser, start_doctype);

	struct error *err = parse(&scan, src);

	XML_ParserFree(scan.parser);
	buffer_clear(&scan.text);
	return err;
}
