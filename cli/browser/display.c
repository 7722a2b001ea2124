#include "cli/browser/display.h"

#define NCURSES_WIDECHAR 1
#include <curses.h>
#include <errno.h>
#include <locale.h>
#include <signal.h>
#include <term.h>
#include <unistd.h>

#include "base/utf8.h"
#include "cli/output.h"

// term.h has macros of these names.
#undef lines
#undef columns
#undef tone

enum {
	// A narrower terminal shows the start of each line.
	LEAST_WIDTH = 20,
	// The verdict gets this part of its height.
	LINES_PER_VERDICT_LINE = 10,
	// How long an escape may be the start of another key.
	ESCAPE_MS = 50,
	BRIEF_WAIT_MS = 20,
	ESCAPE = 27,
};

static const struct {
	attr_t plain;
	// -1 is the terminal's own.
	short foreground, background;
} styles[TONE_COUNT] = {
	[TONE_PLAIN] = { A_NORMAL, -1, -1 },
	[TONE_HEADING] = { A_BOLD, -1, -1 },
	[TONE_HOT] = { A_BOLD, -1, -1 },
	[TONE_WARNING] = { A_NORMAL, COLOR_YELLOW, -1 },
	[TONE_BAD] = { A_NORMAL, COLOR_RED, -1 },
	[TONE_GOOD] = { A_NORMAL, COLOR_GREEN, -1 },
	[TONE_OWN_BOX] = { A_NORMAL, COLOR_BLACK, COLOR_YELLOW },
	[TONE_OTHER_BOX] = { A_NORMAL, COLOR_BLACK, COLOR_WHITE },
};

// ncurses has one terminal for the process, and so does this.
static SCREEN *terminal;
static FILE *keyboard;
static bool is_coloured;

// A remote machine often does not know the terminal, and most are like xterm.
static const char *terminal_kind(void)
{
	const char *own = getenv("TERM");
	const char *kinds[] = { own, "xterm", "vt100" };

	for (size_t i = 0; own && *own && i < ARRAY_LEN(kinds); i++) {
		int status = 0;

		if (setupterm(kinds[i], STDOUT_FILENO, &status) == OK) {
			const bool can_move = cursor_address;

			del_curterm(cur_term);
			return can_move ? kinds[i] : NULL;
		}
	}
	return NULL;
}

bool display_is_possible(void)
{
	return isatty(STDOUT_FILENO) && terminal_kind();
}

static void give_back_and_die(int number)
{
	// NOLINTNEXTLINE(bugprone-signal-handler,cert-sig30-c): as ncurses does
	endwin();
	raise(number);
}

// ncurses itself sees to Ctrl-Z and to a change of size.
static void guard_terminal(void)
{
	static const int fatal[] = { SIGHUP,  SIGINT,  SIGQUIT, SIGTERM,
				     SIGABRT, SIGSEGV, SIGBUS,	SIGFPE };

	atexit(display_close);
	output_before_dying(fatal, ARRAY_LEN(fatal), give_back_and_die);
}

struct error *display_open(void)
{
	// Standard input may have held the profile.
	keyboard = fopen("/dev/tty", "re");
	if (!keyboard)
		return error_errno("cannot read keys from /dev/tty");
	// Answers are UTF-8 whatever the locale, which ssh often loses.
	if (!setlocale(LC_CTYPE, "C.UTF-8"))
		setlocale(LC_CTYPE, "");
	guard_terminal();
	terminal = newterm(terminal_kind(), stdout, keyboard);
	if (!terminal)
		return error_new("cannot set up the terminal");
	cbreak();
	noecho();
	keypad(stdscr, true);
	set_escdelay(ESCAPE_MS);
	is_coloured = terminal_takes_colour() && has_colors() &&
		      start_color() == OK && use_default_colors() == OK;
	for (short tone = 1; is_coloured && tone < TONE_COUNT; tone++)
		init_pair(tone, styles[tone].foreground,
			  styles[tone].background);
	return NULL;
}

void display_close(void)
{
	if (terminal) {
		// Without a second screen, the shell goes on below the page.
		move(LINES - 1, 0);
		clrtoeol();
		refresh();
		endwin();
		delscreen(TAKE(terminal));
	}
	if (keyboard)
		fclose(TAKE(keyboard));
}

size_t display_width(void)
{
	return (size_t)MAX(COLS, LEAST_WIDTH);
}

static size_t verdict_height(const struct frame_texts *texts)
{
	size_t count = 0;

	vec_each (line, &texts->verdict->lines) {
		if (line->tone != TONE_HEADING)
			break;
		count++;
	}
	return MIN(count, (size_t)LINES / LINES_PER_VERDICT_LINE);
}

size_t display_page_height(const struct frame_texts *texts)
{
	return (size_t)MAX(LINES - 2, 1) - verdict_height(texts);
}

static attr_t style_of(enum tone tone)
{
	return styles[tone].plain |
	       (is_coloured ? (attr_t)COLOR_PAIR((int)tone) : A_NORMAL);
}

static void put_line(size_t row, struct span text, attr_t style)
{
	const struct span shown = text_head(text, (size_t)COLS);

	attrset((int)style);
	mvhline((int)row, 0, ' ' | style, COLS);
	mvaddnstr((int)row, 0, shown.at, (int)shown.len);
}

static void put_sheet_line(size_t row, const struct page *page, size_t index)
{
	const struct sheet *sheet = page->sheet;
	const struct sheet_line *line = &sheet->lines.at[index];
	const struct span text = span_of(line->text);

	put_line(row, text, style_of(line->tone));
	for (size_t i = line->first_mark; i < line->first_mark + line->marks;
	     i++) {
		const struct mark *mark = &sheet->marks.at[i];
		const size_t start = text_width(span_first(text, mark->start));
		const size_t end = text_width(span_first(text, mark->end));
		const bool is_chosen = i == page->cursor;
		const attr_t style =
			styles[mark->tone].plain | (is_chosen ? A_REVERSE : 0);

		mvchgat((int)row, (int)start,
			mark->tone < TONE_OWN_BOX ? -1 : (int)(end - start),
			style, is_coloured ? (short)mark->tone : 0, NULL);
	}
}

// The names of the columns stay in sight. They are the last heading above the
// first row.
static size_t header_line(const struct sheet *sheet)
{
	size_t line = SIZE_MAX;

	vec_each (mark, &sheet->marks) {
		if (mark->tone != TONE_HEADING)
			break;
		line = mark->line;
	}
	return line;
}

void display_draw(const struct page *page, const struct frame_texts *texts)
{
	const struct sheet *sheet = page->sheet;
	const size_t height = display_page_height(texts);
	const size_t header = height > 2 ? header_line(sheet) : SIZE_MAX;
	const size_t first = LINES > 1;
	struct span status = span_of(texts->status);

	erase();
	put_line(0, span_of(texts->title), A_REVERSE);
	for (size_t i = 0; i < height && page->top + i < sheet->lines.len; i++)
		put_sheet_line(first + i, page,
			       !i && page->top > header ? header
							: page->top + i);
	for (size_t i = 0; i < verdict_height(texts); i++)
		put_line(first + height + i,
			 span_of(texts->verdict->lines.at[i].text), A_BOLD);
	if (texts->is_typing)
		status = text_tail(status, display_width() - 1);
	if (LINES > 2)
		put_line((size_t)LINES - 1, status,
			 texts->is_typing ? A_NORMAL : A_REVERSE);
	curs_set(texts->is_typing);
	refresh();
}

static uint32_t press_of_key(wint_t key)
{
	static const wint_t keys[] = {
		[PRESS_ERASE - PRESS_BACK] = KEY_BACKSPACE,
		[PRESS_ENTER - PRESS_BACK] = KEY_ENTER,
		[PRESS_UP - PRESS_BACK] = KEY_UP,
		[PRESS_DOWN - PRESS_BACK] = KEY_DOWN,
		[PRESS_LEFT - PRESS_BACK] = KEY_LEFT,
		[PRESS_RIGHT - PRESS_BACK] = KEY_RIGHT,
		[PRESS_PAGE_UP - PRESS_BACK] = KEY_PPAGE,
		[PRESS_PAGE_DOWN - PRESS_BACK] = KEY_NPAGE,
		[PRESS_HOME - PRESS_BACK] = KEY_HOME,
		[PRESS_END - PRESS_BACK] = KEY_END,
	};

	for (uint32_t i = 1; i < ARRAY_LEN(keys); i++)
		if (keys[i] == key)
			return PRESS_BACK + i;
	return PRESS_REDRAW;
}

uint32_t display_press(bool waits_briefly)
{
	wint_t key = 0;

	timeout(waits_briefly ? BRIEF_WAIT_MS : -1);
	errno = 0;

	const int kind = get_wch(&key);

	if (kind == KEY_CODE_YES)
		return press_of_key(key);
	// Bytes that are no character fail too.
	if (kind == ERR && !waits_briefly)
		return isatty(fileno(keyboard)) && errno != EIO ? PRESS_REDRAW
								: PRESS_GONE;
	if (kind == ERR)
		return PRESS_NONE;
	switch (key) {
	case ESCAPE:
		return PRESS_BACK;
	case '\n':
	case '\r':
		return PRESS_ENTER;
	case '\b':
	case 0x7f:
		return PRESS_ERASE;
	case 'L' - '@':
		clearok(curscr, true);
		return PRESS_REDRAW;
	default:
		return key;
	}
}
