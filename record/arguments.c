#include "record/arguments.h"

#include <fcntl.h>
#include <unistd.h>

#include "base/file.h"
#include "record/child.h"

#define HIDDEN "..."
#define LOWER_CASE "abcdefghijklmnopqrstuvwxyz"

enum {
	// A PIN has four digits or more.
	MOST_DIGITS = 3,
	MOST_OPTION_BYTES = 32,
};

// Descriptors of the folders that a process's paths start from, or -1.
struct folders {
	int root, current;
};

static int open_folder(pid_t pid, const char *name)
{
	AUTO_FREE char *path = xasprintf("/proc/%d/%s", pid, name);

	return open(path, O_PATH | O_CLOEXEC);
}

static void folders_clear(struct folders *folders)
{
	file_close(&folders->root);
	file_close(&folders->current);
}

static bool is_file(const struct folders *folders, const char *word)
{
	struct stat status;

	return *word &&
	       !fstatat(*word == '/' ? folders->root : folders->current,
			word + strspn(word, "/"), &status,
			AT_EMPTY_PATH | AT_NO_AUTOMOUNT | AT_SYMLINK_NOFOLLOW);
}

// Such as 40, 0.25, 0.001, 5s or 64M.
static bool is_small_number(const char *word)
{
	size_t digits = 0;

	if (span_starts(span_of(word), "0."))
		word++;

	const char *point = strchr(word, '.');

	for (; is_digit(*word) || word == point; word++)
		digits += word != point;
	return digits && digits <= MOST_DIGITS &&
	       (!*word || (!word[1] && strchr("smhdkKMG%", *word)));
}

// Such as -c, -O2 or -j4. Other text after the letter may be a value.
static bool is_short_option(const char *word)
{
	return word[0] == '-' && (!word[1] || is_small_number(word + 1) ||
				  (strchr(LOWER_CASE, word[1] | ('a' - 'A')) &&
				   (!word[2] || is_small_number(word + 2))));
}

// The length of "--name" in "--name" or "--name=value"; else zero.
static size_t long_option_len(const char *word)
{
	const size_t len = strspn(word, LOWER_CASE "-");

	return span_starts(span_of(word), "--") && len <= MOST_OPTION_BYTES &&
			       (!word[len] || word[len] == '=')
		       ? len
		       : 0;
}

// Its value is hidden even if it looks harmless: a weak password may happen to
// be a small number, or the name of a folder.
static bool asks_for_secret(struct span name)
{
	static const char *const signs[] = { "pass", "pw",  "secret", "token",
					     "pin",  "key", "auth",   "cvv" };

	for (size_t i = 0; i < ARRAY_LEN(signs); i++)
		if (span_has(name, signs[i]))
			return true;
	return false;
}

static void put_word(struct buffer *out, struct span word)
{
	if (out->len)
		buffer_putc(out, ' ');
	buffer_put_span(out, word);
}

static void put_hidden(struct buffer *out)
{
	if (!span_ends(buffer_span(out), HIDDEN))
		put_word(out, span_of(HIDDEN));
}

static void put_argument(struct buffer *out, const struct folders *folders,
			 const char *word)
{
	const struct span option = { word, long_option_len(word) };

	if (option.len && word[option.len]) {
		const char *value = word + option.len + 1;
		const bool is_harmless =
			!asks_for_secret(option) &&
			(is_small_number(value) || is_file(folders, value));

		put_word(out, option);
		buffer_printf(out, "=%s", is_harmless ? value : HIDDEN);
	} else if (option.len || is_short_option(word) ||
		   is_small_number(word) || is_file(folders, word)) {
		put_word(out, span_of(word));
	} else {
		put_hidden(out);
	}
}

static void put_program(struct buffer *out, const struct folders *folders,
			const char *word, struct span name)
{
	const bool has_folder = strchr(word, '/');
	AUTO_FREE char *found = has_folder || span_is(name, word)
					? NULL
					: child_find_program(word);

	if (found || (has_folder && is_file(folders, word))) {
		put_word(out, span_of(word));
		return;
	}
	buffer_put_span(out, name);
	if (!span_is(name, path_base(word)))
		put_hidden(out);
}

char *arguments_harmless(struct span words, pid_t pid, struct span name)
{
	SCOPED(folders_clear)
	struct folders folders = { open_folder(pid, "root"),
				   open_folder(pid, "cwd") };
	struct buffer out = { 0 };
	bool is_secret = false;

	for (bool is_first = true; words.len; is_first = false) {
		const struct span text = span_cut(&words, '\0');
		AUTO_FREE char *word = span_dup(text);

		if (is_first)
			put_program(&out, &folders, word, name);
		else if (is_secret)
			put_hidden(&out);
		else if (*word)
			put_argument(&out, &folders, word);
		is_secret = *word == '-' && !strchr(word, '=') &&
			    asks_for_secret(text);
	}
	return buffer_take(&out);
}

struct span arguments_harmless_name(struct span name, struct task_id id)
{
	SCOPED(buffer_clear) struct buffer title = { 0 };
	const struct span first = span_first(name, span_find(name, " "));

	if (first.len == name.len || !first.len)
		return name;
	proc_file(id, "cmdline", &title);

	// Of a process that is gone, the first thread is taken to have had one.
	const bool is_title =
		title.len ? span_common(buffer_span(&title), name) == name.len
			  : id.tid == id.pid;

	return is_title ? first : name;
}

char *arguments_whole(struct span words)
{
	struct buffer out = { 0 };

	while (words.len && !words.at[words.len - 1])
		words.len--;
	while (words.len)
		put_word(&out, span_cut(&words, '\0'));
	return buffer_take(&out);
}

char *arguments_harmless_in_script(const char *script)
{
	// From the first quotation on, a blank may lie within a word.
	const size_t plain_len = strcspn(script, "'\"\\");
	SCOPED(buffer_clear) struct buffer words = { 0 };

	for (struct span rest = span_of(script); rest.len;) {
		const struct span word = span_word(&rest);

		if ((size_t)(word.at - script) + word.len > plain_len) {
			buffer_puts(&words, HIDDEN);
			break;
		}
		buffer_put_span(&words, word);
		buffer_putc(&words, '\0');
	}
	return arguments_harmless(buffer_span(&words), getpid(), span_of(""));
}
