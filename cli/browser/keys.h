// Where each key of the browser leads.
#pragma once

#include "cli/browser/page.h"

// The table, with those options. The caller frees it.
struct page *keys_first_page(const option_vec *carried);

// Whether a key can change that option.
bool keys_change(const struct option_spec *spec);

// What the next page depends on.
struct browse_position {
	const struct page *page;
	// The one that it was reached from, or null.
	const struct page *before;
	const struct event_summary *event;
};

// The page that a key leads to, with its question still to be asked, for the
// caller to free. Null if it leads nowhere from here.
struct page *keys_follow(uint32_t press, const struct browse_position *at);
// The text of the page of keys.
void keys_print_help(void *unused, FILE *out);
