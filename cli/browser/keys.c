#include "cli/browser/keys.h"

#include "analysis/events.h"
#include "analysis/pattern.h"
#include "cli/browser/display.h"

// Smaller branches are gathered. A zoom or a focus shows them.
#define TREE_BRANCHES 300

#define FUNCTION_HINT "Enter callers  a source  "
#define VIEW_HINT "t tree  F flame  v findings  "

// A table of a key's values, of which the user picks one.
struct chooser {
	char key;
	const char *column, *option;
	// What its value starts with; null if that is no pattern.
	const char *pattern_start;
};

static const struct chooser choosers[] = {
	{ 'T', "thread", "thread", "" },
	{ 'S', "state", "state", NULL },
	{ 'E', "event", "event", NULL },
	{ 'M', "module", "module", "" },
	{ 'p', "command", "label", "command=" },
};

void keys_print_help(void *unused, FILE *out)
{
	(void)unused;
	fputs("Enter  callers and callees             /  search; n and N go "
	      "on\n"
	      "a      source; again, without callees  s  sort: own, total, "
	      "calls, name\n"
	      "A      instructions                    z  zoom the tree to this "
	      "function\n"
	      "l      the table of functions          f  focus: only stacks "
	      "with it\n"
	      "L      the table of lines              i  ignore stacks with "
	      "it\n"
	      "t      the tree, from the top          h  hide it; its caller "
	      "gets its time\n"
	      "r      the tree, from the hot code     m  only my own code, or "
	      "all again\n"
	      "F      a flame graph                   I  show inlined "
	      "functions, or not\n"
	      "v      the verdict's findings          T  S  E  M  choose a "
	      "thread, a state,\n"
	      "p      the tree of processes                       an event or "
	      "a module\n"
	      "\n"
	      "Escape  back, one step at a time       u  undo the last choice, "
	      "in this view\n"
	      "q       leave, and print the command that gives the last view\n"
	      "\n"
	      "Move with the arrows or j and k, PageUp and PageDown or b and "
	      "Space, and\n"
	      "Home and End or g and G.\n",
	      out);
}

bool keys_change(const struct option_spec *spec)
{
	static const char *const names[] = { "event", "inline" };

	// A view by time needs timestamps, which are loaded only for it.
	return (spec->set == SET_SELECT && strcmp(spec->name, "from") != 0 &&
		strcmp(spec->name, "until") != 0) ||
	       SPAN_INDEX(span_of(spec->name), names) >= 0;
}

static struct page *page_of(const struct command *command,
			    const option_vec *carried, const char *hint)
{
	struct page *page = xcalloc(1, sizeof(*page));

	page->question.command = command;
	page->question.subject_column = "function";
	page->hint = hint;
	option_vec_add_all(&page->question.carried, carried);
	return page;
}

static struct page *with(struct page *page, const char *name, const char *value)
{
	option_vec_add(&page->question.own, name, value);
	return page;
}

static struct page *same_as(const struct page *page)
{
	struct page *copy = xcalloc(1, sizeof(*copy));

	copy->question = question_copy(&page->question);
	copy->hint = page->hint;
	copy->chooser = page->chooser;
	return copy;
}

struct page *keys_first_page(const option_vec *carried)
{
	return page_of(&flat_command, carried,
		       FUNCTION_HINT VIEW_HINT "m my code  s sort");
}

static struct page *tree_page(const option_vec *carried)
{
	struct page *page =
		page_of(&tree_command, carried,
			FUNCTION_HINT "z zoom  r reversed  l table  m my code");

	page->question.most_rows = TREE_BRANCHES;
	return page;
}

static struct page *chooser_page(const struct chooser *chooser,
				 const option_vec *carried)
{
	const bool is_tree = !strcmp(chooser->column, "command");
	struct page *page = page_of(is_tree ? &tree_command : &flat_command,
				    carried, "Enter choose");

	option_vec_remove(&page->question.carried, chooser->option);
	page->question.subject_column = chooser->column;
	page->question.most_rows = is_tree ? TREE_BRANCHES : 0;
	page->chooser = chooser;
	return with(page, "by", chooser->column);
}

static struct page *after_choice(const struct browse_position *at,
				 const char *value)
{
	const struct chooser *chooser = at->page->chooser;
	struct page *page =
		at->before->chooser || !at->before->question.command
			? keys_first_page(&at->before->question.carried)
			: same_as(at->before);
	SCOPED(buffer_clear) struct buffer text = { 0 };

	buffer_puts(&text, chooser->pattern_start ?: value);
	if (chooser->pattern_start)
		pattern_put_exact(&text, value);
	option_vec_remove(&page->question.carried, chooser->option);
	option_vec_add(&page->question.carried, chooser->option,
		       buffer_text(&text));
	return page;
}

// Own cost, then the total, the calls where there are any, and the name.
static struct page *next_order(const struct browse_position *at)
{
	const option_vec *own = &at->page->question.own;
	const bool by_calls = own->len && vec_last(own).value &&
			      !strcmp(vec_last(own).value, "calls");
	struct page *page = same_as(at->page);
	const bool was_total = option_vec_remove(&page->question.own, "total");
	const bool was_sorted = option_vec_remove(&page->question.own, "sort");

	if (was_total && at->event->has_arcs)
		return with(page, "sort", "calls");
	if (was_total || by_calls)
		return with(page, "sort", "function");
	return was_sorted ? page : with(page, "total", NULL);
}

static struct page *toggled(const struct page *from, const char *name)
{
	struct page *page = same_as(from);

	if (!option_vec_remove(&page->question.carried, name))
		option_vec_add(&page->question.carried, name, NULL);
	return page;
}

// At first the function's own text, with the time of all that it calls or has
// inlined. Then the lines on which its own samples fell.
static struct page *source_page(const struct browse_position *at,
				const char *pattern, bool has_instructions)
{
	const struct question *from = &at->page->question;
	const bool has_callees = !has_instructions && at->event->has_stacks &&
				 !(from->command == &annotate_command &&
				   option_vec_has(&from->own, "total"));
	struct page *page = page_of(
		&annotate_command, &from->carried,
		has_callees ? "a without callees  A instructions  Enter callers"
			    : "a source  A instructions  Enter callers");

	with(page, "function", pattern);
	if (has_callees)
		with(with(page, "total", NULL), "inline", NULL);
	return has_instructions ? with(page, "asm", NULL) : page;
}

static struct page *follow_function(uint32_t press,
				    const struct browse_position *at,
				    const char *pattern)
{
	const struct question *from = &at->page->question;
	const char *option = press == 'f'   ? "focus"
			     : press == 'i' ? "ignore"
					    : "hide";
	struct page *page = NULL;

	switch (press) {
	case PRESS_ENTER:
		return with(page_of(&graph_command, &from->carried,
				    "Enter go there  a source  f focus  i "
				    "ignore  h hide  l table"),
			    "function", pattern);
	case 'a':
	case 'A':
		return source_page(at, pattern, press == 'A');
	case 'z':
		page = from->command == &tree_command
			       ? same_as(at->page)
			       : tree_page(&from->carried);
		option_vec_remove(&page->question.own, "function");
		return with(page, "function", pattern);
	case 'f':
	case 'i':
	case 'h':
		// A view of one function may have nothing left.
		page = press != 'f' && option_vec_has(&from->own, "function") &&
				       from->command != &tree_command
			       ? keys_first_page(&from->carried)
			       : same_as(at->page);
		// A second focus would add stacks.
		if (press == 'f')
			option_vec_remove(&page->question.carried, option);
		option_vec_add(&page->question.carried, option, pattern);
		return page;
	default:
		return NULL;
	}
}

static struct page *follow_view(uint32_t press,
				const struct browse_position *at)
{
	const struct question *from = &at->page->question;
	const option_vec *carried = &from->carried;
	struct page *page = NULL;

	switch (press) {
	case '?':
		return from->command ? page_of(NULL, carried, "") : NULL;
	case 'l':
		return keys_first_page(carried);
	case 'L':
		return with(keys_first_page(carried), "by", "line,function");
	case 't':
		return tree_page(carried);
	case 'r':
		return with(tree_page(carried), "inverted", NULL);
	case 'F':
		return with(tree_page(carried), "flame", NULL);
	case 'v':
		return page_of(&audit_command, carried, "l table  t tree");
	case 's':
		return from->command == &flat_command && !at->page->chooser
			       ? next_order(at)
			       : with(keys_first_page(carried), "total", NULL);
	case 'm':
		return toggled(at->page, "mine");
	case 'I':
		return toggled(at->page, "inline");
	case 'u':
		if (!carried->len)
			return NULL;
		page = same_as(at->page);
		free(page->question.carried.at[--page->question.carried.len]
			     .value);
		return page;
	default:
		for (size_t i = 0; i < ARRAY_LEN(choosers); i++)
			if (press == (uint32_t)choosers[i].key)
				return chooser_page(&choosers[i], carried);
		return NULL;
	}
}

struct page *keys_follow(uint32_t press, const struct browse_position *at)
{
	const char *subject = page_subject(at->page);
	struct page *page = follow_view(press, at);
	SCOPED(buffer_clear) struct buffer pattern = { 0 };

	if (page)
		return page;
	if (at->page->chooser)
		return subject && press == PRESS_ENTER
			       ? after_choice(at, subject)
			       : NULL;
	// A function without source has no rows.
	vec_each (option, &at->page->question.own)
		if (!subject && !strcmp(option->name, "function"))
			return follow_function(press, at, option->value);
	if (!subject)
		return NULL;
	pattern_put_exact(&pattern, subject);
	return follow_function(press, at, buffer_text(&pattern));
}
