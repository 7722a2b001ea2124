// An answer in the browser, and the reader's place in it.
#pragma once

#include "cli/browser/question.h"

struct page {
	struct question question;
	// What the user may do next, in a few words.
	const char *hint;
	// The option that Enter sets to the chosen row, or null.
	const struct chooser *chooser;
	// Its answer, which is borrowed while the page is in sight.
	const struct sheet *sheet;

	// The first line in sight.
	size_t top;
	// An index of the sheet's marks; SIZE_MAX if it has no rows.
	size_t cursor;
};

void page_free(struct page *page);
DEFINE_AUTO(struct page, page_free)

// What the chosen row is about, or null.
const char *page_subject(const struct page *page);
// Chooses the row of that subject, which may be null, else the hottest.
void page_choose(struct page *page, const char *subject);
// After its sheet has been made anew, which may have fewer rows.
void page_fix_cursor(struct page *page);
// Down by so many lines, or up. The lines in sight are `height`.
void page_move(struct page *page, ptrdiff_t lines, size_t height);
// To the next box of a line, or the one before. False if there is none.
bool page_move_aside(struct page *page, ptrdiff_t step);
// To the first row or line that holds the text in any case, from `skip` after
// the chosen one on, or before it if that is negative. False if there is none.
bool page_search(struct page *page, const char *text, ptrdiff_t skip);
// Scrolls so that the chosen row is in sight.
void page_reveal(struct page *page, size_t height);
