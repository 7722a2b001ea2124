// The browser's terminal. ncurses stays behind this.
#pragma once

#include "cli/browser/page.h"

// Other keys are their characters.
enum press {
	PRESS_BACK = 0x110000,
	PRESS_ERASE,
	PRESS_ENTER,
	PRESS_UP,
	PRESS_DOWN,
	PRESS_LEFT,
	PRESS_RIGHT,
	PRESS_PAGE_UP,
	PRESS_PAGE_DOWN,
	PRESS_HOME,
	PRESS_END,
	// The terminal has another size, or the key means nothing.
	PRESS_REDRAW,
	// No key came.
	PRESS_NONE,
	// The terminal is gone.
	PRESS_GONE,
};

// What stands around a page. Each text is escaped, and may be empty.
struct frame_texts {
	const char *title, *status;
	// An audit, which begins with its verdict.
	const struct sheet *verdict;
	// The user is typing at the end of the status.
	bool is_typing;
};

// Whether there is a terminal on which the cursor can be moved.
bool display_is_possible(void);
// Takes the terminal over. However the program ends, it is given back.
MUST_CHECK struct error *display_open(void);
void display_close(void);

size_t display_width(void);
// The lines that are left for the page.
size_t display_page_height(const struct frame_texts *texts);
void display_draw(const struct page *page, const struct frame_texts *texts);
// A brief wait may end in PRESS_NONE.
uint32_t display_press(bool waits_briefly);
