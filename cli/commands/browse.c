// profkit browse: the loop of keys and pages. See cli/browser.
#include <unistd.h>
#include <unistr.h>

#include "analysis/events.h"
#include "base/escape.h"
#include "base/utf8.h"
#include "cli/browser/answers.h"
#include "cli/browser/display.h"
#include "cli/browser/keys.h"
#include "cli/say.h"

// Their answers are worked out ahead, for each new selection.
static const uint32_t likely_keys[] = { PRESS_ENTER, 'l', 's', 't',
					'F',	     'r', 'a' };

struct browser {
	struct options first_opts;
	struct browsed browsed;
	struct event_summary *events;
	// The last is in sight.
	VEC(struct page *) pages;
	struct answers *answers;
	// The audit of the selection in sight, as a command and as a sheet,
	// which is null until it is ready.
	char *audited;
	const struct sheet *audit;
	// Until the next key, it stands in place of the hint.
	struct buffer message;
	struct buffer sought;
	bool is_typing;
};

static void browser_clear(struct browser *b)
{
	display_close();
	answers_free(b->answers);
	vec_each (page, &b->pages)
		page_free(*page);
	vec_clear(&b->pages);
	session_cache_clear(&b->browsed.cache);
	option_vec_clear(&b->browsed.fixed);
	vec_clear(&b->browsed.files);
	free(b->events);
	free(b->audited);
	buffer_clear(&b->message);
	buffer_clear(&b->sought);
}

static struct page *current(const struct browser *b)
{
	return vec_last(&b->pages);
}

// The page of keys stands on another, which counts as the view.
static const struct question *last_question(const struct browser *b)
{
	size_t i = b->pages.len - 1;

	while (!b->pages.at[i]->question.command)
		i--;
	return &b->pages.at[i]->question;
}

static void tell(struct browser *b, const char *text)
{
	b->message.len = 0;
	escape_for_terminal(&b->message, text);
}

// Returns the lines that the page has.
static size_t draw(struct browser *b)
{
	struct page *page = current(b);
	AUTO_FREE char *title = question_text(last_question(b), &b->browsed);
	SCOPED(buffer_clear) struct buffer status = { 0 };

	if (b->is_typing) {
		buffer_putc(&status, '/');
		escape_for_terminal(&status, buffer_text(&b->sought));
	} else if (b->message.len) {
		buffer_puts(&status, buffer_text(&b->message));
	} else {
		buffer_printf(&status, "? keys  q leave  %s%s",
			      b->pages.len > 1 ? "Esc back  " : "", page->hint);
	}

	const struct frame_texts texts = { title, buffer_text(&status),
					   b->audit ?: &(struct sheet){ 0 },
					   b->is_typing };
	const size_t height = display_page_height(&texts);

	page_reveal(page, height);
	display_draw(page, &texts);
	return height;
}

static struct browse_position position_of(const struct browser *b)
{
	return (struct browse_position){
		current(b),
		b->pages.len > 1 ? b->pages.at[b->pages.len - 2] : NULL,
		&b->events[b->browsed.cache.first.query.event]
	};
}

// Gives the page its sheet, and shows the first remark that goes with it.
static const struct answer *fetch(struct browser *b, struct page *page)
{
	const struct answer *answer =
		answers_await(b->answers, &page->question, display_width());
	const struct strings *remarks = &answer->screen.held;

	if (!page->sheet)
		tell(b, answer->err ? answer->err->message
				    : strings_get(remarks,
						  strings_count(remarks) > 1)
					      .at);
	page->sheet = &answer->screen.sheet;
	return answer;
}

static void look_ahead(struct browser *b)
{
	const struct question audit = { &audit_command,
					.carried = last_question(b)->carried };
	const struct browse_position at = position_of(b);
	AUTO_FREE char *text = question_text(&audit, &b->browsed);
	const bool is_new = !b->audited || strcmp(b->audited, text) != 0;

	if (is_new)
		answers_cancel_prefetch(b->answers);

	const struct answer *answer =
		answers_prefetch(b->answers, &audit, display_width());

	b->audit = answer ? &answer->screen.sheet : NULL;
	for (size_t i = 0; is_new && i < ARRAY_LEN(likely_keys); i++) {
		AUTO(page_free)
		struct page *page = keys_follow(likely_keys[i], &at);

		if (page)
			answers_prefetch(b->answers, &page->question,
					 display_width());
	}
	free(b->audited);
	b->audited = TAKE(text);
}

// Goes on to a page, unless its answer would only be a remark.
static void visit(struct browser *b, struct page *next, uint32_t press)
{
	AUTO(page_free) struct page *page = next;
	const struct page *from = current(b);

	if (!answers_prefetch(b->answers, &page->question, display_width())) {
		tell(b, "Working...");
		draw(b);
	}
	if (fetch(b, page)->err)
		return;
	// A new order is asked for to see what comes first.
	page_choose(page, press == 's' || press == 'L' || page->chooser
				  ? NULL
				  : page_subject(from));
	if (page->cursor == SIZE_MAX && b->message.len &&
	    page->question.command != &audit_command)
		return;
	if (from->chooser && press == PRESS_ENTER)
		page_free(b->pages.at[--b->pages.len]);
	vec_push(&b->pages, TAKE(page));
}

static void search(struct browser *b, ptrdiff_t skip)
{
	if (b->sought.len &&
	    !page_search(current(b), buffer_text(&b->sought), skip))
		tell(b, "Not found in this view.");
}

static void type(struct browser *b, uint32_t press)
{
	struct buffer *text = &b->sought;
	uint8_t bytes[4];

	if (press == PRESS_ERASE) {
		while (text->len && utf8_continues(text->at[--text->len]))
			;
	} else if (press >= ' ' && press < PRESS_BACK) {
		buffer_append(text, bytes,
			      (size_t)MAX(u8_uctomb(bytes, press, 4), 0));
	} else {
		b->is_typing = false;
	}
	if (press != PRESS_BACK)
		search(b, 0);
}

// Whether the key is one of those that move.
static bool move_by(struct page *page, uint32_t press, size_t height)
{
	const ptrdiff_t screenful = (ptrdiff_t)MAX(height, 3U) - 1;
	const struct {
		uint32_t press, letter;
		ptrdiff_t lines;
	} moves[] = {
		{ PRESS_DOWN, 'j', 1 },
		{ PRESS_UP, 'k', -1 },
		{ PRESS_PAGE_DOWN, ' ', screenful },
		{ PRESS_PAGE_UP, 'b', -screenful },
		{ PRESS_END, 'G', INT32_MAX },
		{ PRESS_HOME, 'g', -INT32_MAX },
	};

	for (size_t i = 0; i < ARRAY_LEN(moves); i++)
		if (press == moves[i].press || press == moves[i].letter) {
			page_move(page, moves[i].lines, height);
			return true;
		}
	if (press == PRESS_LEFT || press == PRESS_RIGHT)
		page_move_aside(page, press == PRESS_LEFT ? -1 : 1);
	return press == PRESS_LEFT || press == PRESS_RIGHT;
}

static void handle_key(struct browser *b, uint32_t press, size_t height)
{
	const struct browse_position at = position_of(b);

	b->message.len = 0;
	if (b->is_typing) {
		type(b, press);
	} else if (press == '/') {
		b->is_typing = true;
		b->sought.len = 0;
	} else if (press == 'n' || press == 'N') {
		search(b, press == 'n' ? 1 : -1);
	} else if (press == PRESS_BACK || press == PRESS_ERASE) {
		if (b->pages.len > 1)
			page_free(b->pages.at[--b->pages.len]);
	} else if (!move_by(current(b), press, height)) {
		struct page *next = keys_follow(press, &at);

		if (next)
			visit(b, next, press);
	}
}

static void handle_keys(struct browser *b)
{
	for (;;) {
		// The terminal may have another width by now.
		fetch(b, current(b));
		page_fix_cursor(current(b));
		look_ahead(b);

		const size_t height = draw(b);
		const uint32_t press = display_press(!b->audit);

		if (press == PRESS_GONE || (press == 'q' && !b->is_typing))
			return;
		if (press != PRESS_NONE && press != PRESS_REDRAW)
			handle_key(b, press, height);
	}
}

// Loads the profile, and leaves the first page to be asked.
static struct error *open_profile(struct browser *b, const struct options *opts)
{
	struct browsed *browsed = &b->browsed;
	struct session *first = &browsed->cache.first;
	SCOPED(option_vec_clear) option_vec carried = { 0 };

	// Inlined functions are looked up when a question needs them.
	b->first_opts = *opts;
	b->first_opts.query.inlines = false;
	b->first_opts.select.mine.len = 0;
	TRY(session_load(&b->first_opts, &opts->arguments,
			 &(struct query){ .is_audited = true }, first));
	b->events = events_summarize(first->loaded.prof);
	vec_each (given, &opts->given)
		option_vec_add(keys_change(given->spec) ? &carried
							: &browsed->fixed,
			       given->spec->name, given->value);
	for (size_t i = opts->symbols.binaries.len; i < first->programs.len;
	     i++)
		vec_push(&browsed->files, first->programs.at[i]);
	vec_each (file, &first->profiles)
		vec_push(&browsed->files, *file);
	vec_push(&b->pages, keys_first_page(&carried));
	return NULL;
}

static struct error *print_table_instead(struct invocation *call)
{
	SCOPED(screen_clear) struct screen screen = { 0 };

	screen_open(call->opts, &screen);
	say_remark(call->opts, "browse needs a terminal that can move its "
			       "cursor, so this is what 'profkit flat' prints");

	struct error *err = flat_command.run(call);

	call->opts->screen = NULL;
	return err;
}

static struct error *run_browse(struct invocation *call)
{
	if (call->opts->output || !display_is_possible())
		return print_table_instead(call);

	SCOPED(browser_clear) struct browser b = { 0 };

	TRY(open_profile(&b, call->opts));
	TRY(display_open());
	TRY(answers_new(&b.browsed, &b.answers));

	const struct error *err = fetch(&b, current(&b))->err;

	if (err)
		return error_new("%s", err->message);
	page_choose(current(&b), NULL);
	handle_keys(&b);
	display_close();

	AUTO_FREE char *command = question_text(last_question(&b), &b.browsed);

	fprintf(call->out, "%s\n", command);
	// The shell should not wait for an answer that nobody will read.
	if (answers_cancel_prefetch(b.answers))
		_exit(fflush(call->out) ? STATUS_FAILED : STATUS_DONE);
	return NULL;
}

const struct command browse_command = {
	.name = "browse",
	.arguments = "[PROGRAM] [FILE...]",
	.summary = "explore a profile with the keyboard",
	.description =
		"Opens on the table of functions. Enter shows the chosen one's "
		"callers and\n"
		"callees, a its source, and ? all keys. Escape goes back. Each "
		"view is the\n"
		"answer of another command, which q prints on leaving.",
	.sets = READING_SETS,
	.examples =
		(const struct example[]){
			{ "explore a recording", "profkit browse run.samples" },
			{ "begin with the running time of your own code",
			  "profkit browse --mine --state running run.samples" },
			{ 0 },
		},
	.takes_events = true,
	.run = run_browse,
};
