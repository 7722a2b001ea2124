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

static struct error *check_column(const struct column *columns,
				  const char *option, struct span name)
{
	SCOPED(buffer_clear) struct buffer known = { 0 };

	if (grid_find_column(columns, name) >= 0)
		return NULL;
	for (; columns->name; columns++)
		buffer_printf(&known, "%s%s", known.len ? ", " : "",
			      columns->name);
	return error_add_line(error_new("%s: there is no column '%.*s'", option,
					SPAN_ARG(name)),
			      "The columns are %s.", buffer_text(&known));
}

struct error *grid_check_options(const struct column *columns,
				 const struct options *opts)
{
	if (opts->format && SPAN_INDEX(span_of(opts->format), format_words) < 0)
		return error_new("--format: there is no format '%s'; use text, "
				 "tsv, csv or json",
				 opts->format);
	if (opts->sort)
		TRY(check_column(columns, "--sort", span_of(opts->sort)));
	if (!opts->columns)
		return NULL;

	struct span names = span_of(opts->columns);

	do
		TRY(check_column(columns, "--columns", span_cut(&names, ',')));
	while (names.len);
	return NULL;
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
