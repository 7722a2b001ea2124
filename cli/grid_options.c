#include "cli/grid_options.h"

#include <sys/ioctl.h>
#include <unistd.h>

#include "cli/say.h"

// For --short, and for a terminal that does not tell its width.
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

static bool is_at_terminal(const struct options *opts, int format)
{
	return format == GRID_TEXT && !opts->output && isatty(STDOUT_FILENO);
}

static size_t line_width(const struct options *opts, int format)
{
	struct winsize screen = { 0 };

	if (is_at_terminal(opts, format) &&
	    !ioctl(STDOUT_FILENO, TIOCGWINSZ, &screen))
		return screen.ws_col ?: USUAL_LINE_WIDTH;
	return opts->table.short_names ? USUAL_LINE_WIDTH : 0;
}

struct grid_request grid_request_of(const struct options *opts)
{
	const int format =
		opts->table.format
			? SPAN_INDEX(span_of(opts->table.format), format_words)
			: GRID_TEXT;

	return (struct grid_request){ .format = (enum grid_format)format,
				      .columns = opts->table.grid.columns,
				      .sort = opts->table.grid.sort,
				      .limit = opts->table.grid.limit,
				      .line_width = line_width(opts, format),
				      .at_terminal =
					      is_at_terminal(opts, format),
				      .rows_only = opts->table.grid.rows_only };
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
