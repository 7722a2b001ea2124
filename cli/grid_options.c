// What the options ask of a table.
#include "writers/table/grid.h"

static const char *const format_words[] = {
	[GRID_TEXT] = "text",
	[GRID_TSV] = "tsv",
	[GRID_CSV] = "csv",
	[GRID_JSON] = "json",
};

int grid_find_column(const struct column *columns, struct span name)
{
	for (int i = 0; columns[i].name; i++)
		if (span_is(span_trim(name), columns[i].name))
			return i;
	return -1;
}

// A column such as "label:NAME" stands for all names that begin as it does.
static bool stands_for(const struct column *column, struct span name)
{
	const size_t colon = span_find(span_of(column->name), ":");

	if (colon == SPAN_NOT_FOUND)
		return span_is(name, column->name);
	return name.len > colon + 1 &&
	       !memcmp(name.at, column->name, colon + 1);
}

static struct error *check_column(const struct column *columns,
				  const char *option, struct span name)
{
	SCOPED(buffer_clear) struct buffer known = { 0 };

	for (; columns->name; columns++) {
		if (stands_for(columns, span_trim(name)))
			return NULL;
		buffer_printf(&known, "%s%s", known.len ? ", " : "",
			      columns->name);
	}
	return error_add_line(error_new("%s: there is no column '%.*s'", option,
					SPAN_ARG(name)),
			      "The columns are %s.", buffer_text(&known));
}

// The list may be null.
static struct error *check_columns(const struct column *columns,
				   const char *option, const char *list)
{
	if (!list)
		return NULL;

	struct span names = span_of(list);

	do
		TRY(check_column(columns, option, span_cut(&names, ',')));
	while (names.len);
	return NULL;
}

struct error *grid_check_options(const struct column *columns,
				 const struct options *opts)
{
	if (opts->format && SPAN_INDEX(span_of(opts->format), format_words) < 0)
		return error_new("--format: there is no format '%s'; use text, "
				 "tsv, csv or json",
				 opts->format);
	TRY(check_columns(columns, "--sort", opts->sort));
	return check_columns(columns, "--columns", opts->columns);
}

enum grid_format grid_format(const struct options *opts)
{
	return opts->format ? (enum grid_format)SPAN_INDEX(
				      span_of(opts->format), format_words)
			    : GRID_TEXT;
}

bool grid_takes_comments(const struct options *opts)
{
	return grid_format(opts) == GRID_TEXT && !opts->rows_only;
}

static uint64_t bits_of(const struct column *columns, const char *list)
{
	uint64_t bits = 0;

	for (struct span names = span_of(list ? list : ""); names.len;) {
		const int column =
			grid_find_column(columns, span_cut(&names, ','));

		if (column >= 0)
			bits |= UINT64_C(1) << column;
	}
	return bits;
}

uint64_t grid_named_columns(const struct column *columns,
			    const struct options *opts)
{
	return bits_of(columns, opts->columns) | bits_of(columns, opts->sort);
}
