#include "cli/browser/question.h"

#include "base/escape.h"
#include "cli/browser/keys.h"

void settings_clear(setting_vec *settings)
{
	vec_each (setting, settings)
		free(setting->value);
	vec_clear(settings);
}

void settings_add(setting_vec *settings, const char *name, const char *value)
{
	vec_push(settings,
		 (struct setting){ name, value ? xstrdup(value) : NULL });
}

void settings_add_all(setting_vec *settings, const setting_vec *more)
{
	vec_each (setting, more)
		settings_add(settings, setting->name, setting->value);
}

bool settings_remove(setting_vec *settings, const char *name)
{
	const size_t count = settings->len;

	settings->len = 0;
	for (size_t i = 0; i < count; i++)
		if (strcmp(settings->at[i].name, name) != 0)
			settings->at[settings->len++] = settings->at[i];
		else
			free(settings->at[i].value);
	return settings->len < count;
}

bool settings_have(const setting_vec *settings, const char *name)
{
	vec_each (setting, settings)
		if (!strcmp(setting->name, name))
			return true;
	return false;
}

void question_clear(struct question *question)
{
	settings_clear(&question->own);
	settings_clear(&question->lasting);
}

struct question question_copy(const struct question *question)
{
	struct question copy = *question;

	copy.own = copy.lasting = (setting_vec){ 0 };
	settings_add_all(&copy.own, &question->own);
	settings_add_all(&copy.lasting, &question->lasting);
	return copy;
}

typedef VEC(char *) word_vec;

static void words_clear(word_vec *words)
{
	vec_each (word, words)
		free(*word);
	vec_clear(words);
}

static void add_words(word_vec *words, const struct setting *setting)
{
	// Its value is optional, and so must be attached.
	const bool is_attached =
		setting->value && !strcmp(setting->name, "mine");

	vec_push(words,
		 xasprintf("--%s%s%s", setting->name, is_attached ? "=" : "",
			   is_attached ? setting->value : ""));
	if (setting->value && !is_attached)
		vec_push(words, xstrdup(setting->value));
}

// They start with the command's name.
static word_vec words_of(const struct question *question,
			 const struct browsed *browsed)
{
	word_vec words = { 0 };
	bool needs_end = false;

	vec_push(&words, xstrdup((question->command ?: &browse_command)->name));
	vec_each (setting, &question->own)
		if (!settings_have(&question->lasting, setting->name))
			add_words(&words, setting);
	vec_each (setting, &question->lasting)
		add_words(&words, setting);
	vec_each (setting, &browsed->fixed)
		add_words(&words, setting);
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
	SCOPED(words_clear) word_vec words = words_of(question, browsed);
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
	SCOPED(words_clear) word_vec words = words_of(question, browsed);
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
