#include "cli/browser/question.h"

#include "base/escape.h"
#include "base/string_vec.h"
#include "cli/browser/keys.h"

void option_vec_clear(option_vec *options)
{
	vec_each (option, options)
		free(option->value);
	vec_clear(options);
}

void option_vec_add(option_vec *options, const char *name, const char *value)
{
	vec_push(options,
		 (struct option_value){ name, value ? xstrdup(value) : NULL });
}

void option_vec_add_all(option_vec *options, const option_vec *more)
{
	vec_each (option, more)
		option_vec_add(options, option->name, option->value);
}

bool option_vec_remove(option_vec *options, const char *name)
{
	const size_t count = options->len;

	options->len = 0;
	for (size_t i = 0; i < count; i++)
		if (strcmp(options->at[i].name, name) != 0)
			options->at[options->len++] = options->at[i];
		else
			free(options->at[i].value);
	return options->len < count;
}

bool option_vec_has(const option_vec *options, const char *name)
{
	vec_each (option, options)
		if (!strcmp(option->name, name))
			return true;
	return false;
}

void question_clear(struct question *question)
{
	option_vec_clear(&question->own);
	option_vec_clear(&question->carried);
}

struct question question_copy(const struct question *question)
{
	struct question copy = *question;

	copy.own = copy.carried = (option_vec){ 0 };
	option_vec_add_all(&copy.own, &question->own);
	option_vec_add_all(&copy.carried, &question->carried);
	return copy;
}

static void add_words(string_vec *words, const struct option_value *option)
{
	// Its value is optional, and so must be attached.
	const bool is_attached = option->value && !strcmp(option->name, "mine");

	vec_push(words,
		 xasprintf("--%s%s%s", option->name, is_attached ? "=" : "",
			   is_attached ? option->value : ""));
	if (option->value && !is_attached)
		vec_push(words, xstrdup(option->value));
}

// They start with the command's name.
static string_vec words_of(const struct question *question,
			   const struct browsed *browsed)
{
	string_vec words = { 0 };
	bool needs_end = false;

	vec_push(&words, xstrdup((question->command ?: &browse_command)->name));
	vec_each (option, &question->own)
		if (!option_vec_has(&question->carried, option->name))
			add_words(&words, option);
	vec_each (option, &question->carried)
		add_words(&words, option);
	vec_each (option, &browsed->fixed)
		add_words(&words, option);
	vec_each (file, &browsed->files)
		needs_end |= (*file)[0] == '-' && (*file)[1];
	if (needs_end)
		vec_push(&words, xstrdup("--"));
	vec_each (file, &browsed->files)
		vec_push(&words, xstrdup(*file));
	return words;
}

char *question_text(const struct question *question,
		    const struct browsed *browsed)
{
	SCOPED(string_vec_clear) string_vec words = words_of(question, browsed);
	SCOPED(buffer_clear) struct buffer text = { 0 };
	struct buffer escaped = { 0 };

	buffer_puts(&text, "profkit");
	vec_each (word, &words) {
		buffer_putc(&text, ' ');
		escape_word_for_shell(&text, *word);
	}
	escape_for_terminal(&escaped, buffer_text(&text));
	return buffer_take(&escaped);
}

struct error *question_ask(const struct question *question,
			   struct browsed *browsed, size_t width,
			   struct screen *screen_out)
{
	SCOPED(string_vec_clear) string_vec words = words_of(question, browsed);
	SCOPED(options_clear) struct options opts = { 0 };
	const struct command *command = question->command;

	screen_open_browsed(&opts, width, question->most_rows ?: SIZE_MAX,
			    screen_out);
	if (!command) {
		screen_show(&opts, keys_print_help, NULL, NULL);
		return NULL;
	}
	screen_out->sheet.subject_column = question->subject_column;
	opts.cache = &browsed->cache;
	TRY(options_parse((int)words.len, words.at, command->sets, false,
			  &opts));
	// Only these can show events side by side.
	if (!command->takes_events)
		opts.query.events.len = MIN(opts.query.events.len, 1U);
	return command->run(&(struct invocation){ &opts, NULL, STATUS_DONE });
}
