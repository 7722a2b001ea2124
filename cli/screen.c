#include "cli/screen.h"

#include <signal.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "base/escape.h"
#include "base/utf8.h"
#include "record/child.h"

enum {
	// For a terminal that does not tell its width.
	USUAL_WIDTH = 120,
	// The command that was typed, and the next prompt.
	SHELL_LINES = 2,
	// Rather than show fewer, an answer loses its last lines.
	LEAST_ROWS = 3,
	// On a smaller terminal, answers scroll.
	LEAST_HEIGHT = 8,
};

static const char *const colours[TONE_COUNT] = {
	[TONE_HEADING] = "1",	    [TONE_HOT] = "1",
	[TONE_WARNING] = "33",	    [TONE_BAD] = "31",
	[TONE_GOOD] = "32",	    [TONE_OWN_BOX] = "30;43",
	[TONE_OTHER_BOX] = "30;47",
};

bool terminal_takes_colour(void)
{
	const char *refusal = getenv("NO_COLOR"), *kind = getenv("TERM");

	return !(refusal && *refusal) && kind && *kind &&
	       strcmp(kind, "dumb") != 0;
}

static void put_toned(const struct screen *screen, struct span text,
		      enum tone tone, FILE *out)
{
	// A comment still begins with its sign.
	if (span_starts(text, "#")) {
		fputc('#', out);
		text = span_after(text, 1);
	}
	if (screen->has_colour && tone && text.len)
		fprintf(out, "\033[%sm%.*s\033[m", colours[tone], (int)text.len,
			text.at);
	else
		fwrite(text.at, 1, text.len, out);
}

static void put_lines(const struct screen *screen, const struct sheet *sheet,
		      size_t first, size_t end, FILE *out)
{
	for (size_t i = first; i < end; i++) {
		const struct sheet_line *line = &sheet->lines.at[i];
		const struct span text = span_of(line->text);
		size_t done = 0;

		for (size_t k = 0; k < line->marks; k++) {
			const struct mark *mark =
				&sheet->marks.at[line->first_mark + k];

			put_toned(
				screen,
				span_after(span_first(text, mark->start), done),
				line->tone, out);
			put_toned(screen,
				  span_after(span_first(text, mark->end),
					     mark->start),
				  mark->tone, out);
			done = mark->end;
		}
		put_toned(screen, span_after(text, done), line->tone, out);
		fputc('\n', out);
	}
	fflush(out);
}

// What some lines take of the terminal, which wraps those that stay too long.
static size_t height_of(const struct screen *screen, const struct sheet *sheet,
			size_t first, size_t end)
{
	size_t height = 0;

	for (size_t i = first; i < end; i++) {
		const size_t width =
			text_width(span_of(sheet->lines.at[i].text));

		height += width ? 1 + (width - 1) / screen->width : 1;
	}
	return height;
}

static void add_remark(const struct screen *screen, const char *text,
		       struct sheet *remarks)
{
	SCOPED(buffer_clear) struct buffer line = { 0 };

	buffer_puts(&line, "profkit: ");
	escape_for_terminal(&line, text);
	sheet_add_wrapped(remarks, buffer_span(&line),
			  screen->shows_remarks ? screen->width : SIZE_MAX);
}

static void put_remarks(struct screen *screen, const struct sheet *remarks,
			size_t count)
{
	struct screen plain = { .has_colour = screen->has_colour &&
					      screen->shows_remarks };

	put_lines(&plain, remarks, 0, count, stderr);
	if (screen->shows_remarks)
		screen->lines_used += height_of(screen, remarks, 0, count);
}

// Those that come while a profile is loaded may explain a wait, so they are
// shown at once.
static void take_remark(void *context, const char *text)
{
	struct screen *screen = context;
	SCOPED(sheet_clear) struct sheet remarks = { 0 };

	if (strings_find(&screen->said, span_of(text)))
		return;
	if (screen->sheet.out || screen->is_browsed) {
		strings_intern(&screen->held, span_of(text));
		return;
	}
	strings_intern(&screen->said, span_of(text));
	add_remark(screen, text, &remarks);
	put_remarks(screen, &remarks, remarks.lines.len);
}

void screen_open_browsed(struct options *opts, size_t width, size_t most_rows,
			 struct screen *screen)
{
	*screen = (struct screen){ .width = width,
				   .height = SIZE_MAX,
				   .most_rows = most_rows,
				   .is_browsed = true,
				   .remarks = { .take = take_remark,
						.context = screen } };
	opts->screen = screen;
}

static struct winsize terminal_size(void)
{
	struct winsize size = { 0 };

	ioctl(STDOUT_FILENO, TIOCGWINSZ, &size);
	return size;
}

void screen_open(struct options *opts, struct screen *screen)
{
	if (opts->output || !isatty(STDOUT_FILENO) ||
	    (opts->table.format && strcmp(opts->table.format, "text") != 0))
		return;

	const struct winsize size = terminal_size();
	const bool pages = opts->table.grid.all || opts->help;
	// Whoever says how many rows to show gets them.
	const bool fits = size.ws_row >= LEAST_HEIGHT && !pages &&
			  !opts->table.grid.limit && !opts->query.least_percent;
	const size_t height =
		fits ? (size_t)size.ws_row - SHELL_LINES : SIZE_MAX;

	*screen = (struct screen){ .width = size.ws_col ?: USUAL_WIDTH,
				   .height = height,
				   .most_rows = height,
				   .pages = pages,
				   .has_colour = terminal_takes_colour(),
				   .shows_remarks = isatty(STDERR_FILENO),
				   .remarks = { .take = take_remark,
						.context = screen } };
	opts->screen = screen;
}

void screen_clear(struct screen *screen)
{
	sheet_clear(&screen->sheet);
	strings_clear(&screen->said);
	strings_clear(&screen->held);
}

struct fitting {
	struct screen *screen;
	answer_printer *print;
	void *answer;
	struct sheet remarks;
};

static void fitting_clear(struct fitting *fitting)
{
	sheet_clear(&fitting->remarks);
}

static size_t remarks_height(const struct fitting *fitting, size_t count)
{
	return fitting->screen->shows_remarks
		       ? height_of(fitting->screen, &fitting->remarks, 0, count)
		       : 0;
}

// Prints the answer on the sheet, and tells whether it fits.
static bool try_rows(struct fitting *fitting, size_t rows)
{
	struct screen *screen = fitting->screen;
	struct sheet *sheet = &screen->sheet;

	if (!screen->is_browsed)
		strings_clear(&screen->held);
	sheet_clear(&fitting->remarks);
	fitting->print(fitting->answer, sheet_begin(sheet, rows));
	sheet_end(sheet, screen->width);
	for (str_id id = 1; id < strings_count(&screen->held); id++)
		add_remark(screen, strings_get(&screen->held, id).at,
			   &fitting->remarks);
	return screen->height == SIZE_MAX ||
	       screen->lines_used +
			       remarks_height(fitting,
					      fitting->remarks.lines.len) +
			       height_of(screen, sheet, 0, sheet->lines.len) <=
		       screen->height;
}

// Leaves the answer on the sheet with the most rows that fit. False if even a
// few do not.
static bool fit(struct fitting *fitting)
{
	size_t fitted = LEAST_ROWS, too_many = fitting->screen->most_rows;

	if (try_rows(fitting, too_many))
		return true;
	while (too_many - fitted > 1) {
		const size_t rows = fitted + (too_many - fitted) / 2;

		*(try_rows(fitting, rows) ? &fitted : &too_many) = rows;
	}
	return try_rows(fitting, fitted);
}

// Prints the start of the answer and of its remarks, and all its conclusion.
static void put_cut(struct fitting *fitting, FILE *out)
{
	struct screen *screen = fitting->screen;
	const struct sheet *sheet = &screen->sheet;
	const size_t taken =
		screen->lines_used + 1 +
		height_of(screen, sheet, sheet->conclusion, sheet->lines.len);
	const size_t room = MAX(subtract_saturating(screen->height, taken),
				screen->height / 3);
	size_t lines = sheet->conclusion, remarks = fitting->remarks.lines.len;

	while (height_of(screen, sheet, 0, lines) +
		       remarks_height(fitting, remarks) >
	       room)
		--*(remarks_height(fitting, remarks) > room / 3 ? &remarks
								: &lines);
	put_lines(screen, sheet, 0, lines, out);
	put_remarks(screen, &fitting->remarks, remarks);
	if (lines < sheet->conclusion || remarks < fitting->remarks.lines.len)
		fputs("# and more: see --all\n", out);
}

// Null if the answer needs none, or there is none.
static FILE *open_pager(const struct screen *screen)
{
	const char *chosen = getenv("PAGER"), *kind = getenv("TERM");
	const char *command = chosen ?: "less";
	const struct span first =
		span_word(&(struct span){ command, strlen(command) });
	const size_t rows = terminal_size().ws_row;

	if (!screen->pages || !rows || !first.len ||
	    screen->sheet.lines.len + SHELL_LINES <= rows ||
	    (!chosen && kind && !strcmp(kind, "dumb")))
		return NULL;

	AUTO_FREE char *name = span_dup(first);
	AUTO_FREE char *program = child_find_program(name);

	// less then shows colours, and leaves its last page on the screen.
	setenv("LESS", "FRX", false);
	// NOLINTNEXTLINE(cert-env33-c): PAGER is a command for the shell
	return program ? popen(command, "we") : NULL;
}

static void put_whole(struct fitting *fitting, FILE *out)
{
	struct screen *screen = fitting->screen;
	const struct sheet *sheet = &screen->sheet;
	FILE *pager = open_pager(screen);

	if (pager) {
		// Those keys are the pager's, and it may leave before the end.
		signal(SIGINT, SIG_IGN);
		signal(SIGPIPE, SIG_IGN);
	}
	put_lines(screen, sheet, 0, sheet->conclusion, pager ?: out);
	if (pager)
		pclose(pager);
	put_remarks(screen, &fitting->remarks, fitting->remarks.lines.len);
}

void screen_show(const struct options *opts, answer_printer *print,
		 void *answer, FILE *out)
{
	struct screen *screen = opts->screen;
	SCOPED(fitting_clear)
	struct fitting fitting = { screen, print, .answer = answer };

	if (!screen) {
		print(answer, out);
		return;
	}

	const bool fits = fit(&fitting);

	if (screen->is_browsed)
		return;
	if (fits)
		put_whole(&fitting, out);
	else
		put_cut(&fitting, out);
	put_lines(screen, &screen->sheet, screen->sheet.conclusion,
		  screen->sheet.lines.len, out);
}
