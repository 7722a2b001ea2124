#include "cli/grid_options.h"

#include "cli/say.h"
#include "cli/screen.h"

// For --short.
#define USUAL_LINE_WIDTH 120

static const char *const format_words[] = {
	[GRID_TEXT] = "text", [GRID_TSV] = "tsv",	    [GRID_CSV] = "csv",
	[GRID_JSON] = "json", [GRID_MARKDOWN] = "markdown",
};

static struct error *check_column(const struct column *columns,
				  const char *option, struct span name)
{
	SCOPED(buffer_clear) struct buffer known = { 0 };
	AUTO_VEC column_vec listed = columns_listed(columns);

	vec_each (column, &listed) {
		if (column_answers_to(column, span_trim(name)))
			return NULL;
		buffer_printf(&known, "%s%s", known.len ? ", " : "",
			      column->name);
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
	if (opts->table.format &&
	    SPAN_INDEX(span_of(opts->table.format), format_words) < 0)
		return error_new("--format: there is no format '%s'; use text, "
				 "tsv, csv, json or markdown",
				 opts->table.format);
	TRY(check_columns(columns, "--sort", opts->table.grid.sort));
	return check_columns(columns, "--columns", opts->table.grid.columns);
}

struct grid_request grid_request_of(const struct options *opts)
{
	struct grid_request request = opts->table.grid;

	if (opts->table.format)
		request.format = (enum grid_format)SPAN_INDEX(
			span_of(opts->table.format), format_words);
	if (opts->table.short_names)
		request.line_width = USUAL_LINE_WIDTH;
	if (opts->screen) {
		request.sheet = &opts->screen->sheet;
		request.line_width = opts->screen->width;
	}
	return request;
}

struct table_request table_request_of(const struct options *opts)
{
	return (struct table_request){ .grid = grid_request_of(opts),
				       .by = opts->query.by,
				       .across = opts->query.across,
				       .has_groups = opts->query.groups.len,
				       .by_total = opts->query.total,
				       .events = opts->query.events,
				       .remarks = remarks_of(opts) };
}

bool grid_takes_comments(const struct options *opts)
{
	const struct grid_request request = grid_request_of(opts);

	return grid_has_comments(&request);
}

void grid_print(const struct grid *grid, const struct options *opts, FILE *out)
{
	const struct grid_request request = grid_request_of(opts);

	grid_write(grid, &request, out);
}
