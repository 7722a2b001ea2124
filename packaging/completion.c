#include "analysis/audit/audit.h"
#include "analysis/keys.h"
#include "base/embed.h"
#include "packaging/generate.h"

EMBED(bash_driver, "packaging/driver.bash");
EMBED(zsh_driver, "packaging/driver.zsh");

// What can be offered as an option's value.
enum offer {
	OFFER_NOTHING,
	OFFER_FILE,
	OFFER_FOLDER,
	OFFER_WORD,
	// Words joined by commas.
	OFFER_LIST,
};

static const char *const offer_names[] = { "nothing", "file", "folder", "word",
					   "list" };

static void add_word(struct buffer *words, struct span word)
{
	buffer_printf(words, "%s%.*s", words->len ? " " : "", SPAN_ARG(word));
}

// The words of the first "a, b (the default) or c" in an option's help.
static void add_choices(struct buffer *words, const char *help)
{
	struct span rest = span_of(help);
	bool is_joined = false, is_last = false;

	for (struct span word; (word = span_word(&rest)).len;) {
		if (span_is(word, "or")) {
			is_joined = is_last = true;
			continue;
		}
		if (span_starts(word, "(")) {
			if (!memchr(word.at, ')', word.len))
				span_cut(&rest, ')');
			is_joined =
				span_starts(rest, ",") || span_ends(word, ",");
			rest = span_after(rest, span_starts(rest, ","));
			continue;
		}
		words->len = is_joined ? words->len : 0;
		add_word(words, span_first(word, strcspn(word.at, ",;: ")));
		if (is_last)
			return;
		is_joined = span_ends(word, ",");
	}
	words->len = 0;
}

static enum offer offer_for(const struct command *command,
			    const struct option_spec *spec,
			    struct buffer *words_out)
{
	static const char *const chosen[] = { "FORMAT", "LEVEL", "STATE",
					      "MEASURE" };
	const struct span value = span_of(spec->value);

	if (span_is(value, "FILE") || span_is(value, "DIR"))
		return span_is(value, "FILE") ? OFFER_FILE : OFFER_FOLDER;
	AUTO_VEC column_vec columns = columns_listed(command->columns);

	if (span_is(value, "KEYS"))
		for (enum key key = 0; key < KEY_LABEL; key++)
			add_word(words_out, span_of(key_table[key].name));
	else if (span_is(value, "CODE"))
		for (enum audit_code code = 0; code < AUDIT_CODE_COUNT; code++)
			add_word(words_out, span_of(audit_code_name(code)));
	else if (SPAN_INDEX(value, chosen) >= 0)
		add_choices(words_out, spec->help);
	else if (span_is(value, "A,B"))
		vec_each (column, &columns)
			add_word(words_out, span_of(column->name));
	if (!words_out->len)
		return OFFER_NOTHING;
	return span_is(value, "KEYS") || span_is(value, "A,B") ? OFFER_LIST
							       : OFFER_WORD;
}

static void put_bash_values(FILE *out, const struct command *command)
{
	each_option(spec, command)
	{
		SCOPED(buffer_clear) struct buffer words = { 0 };

		if (!spec->value)
			continue;

		const enum offer offer = offer_for(command, spec, &words);

		fprintf(out, "\t'%s --%s'", command->name, spec->name);
		if (spec->letter)
			fprintf(out, " | '%s -%c'", command->name,
				spec->letter);
		fprintf(out, ") offer=%s words='%s' ;;\n", offer_names[offer],
			buffer_text(&words));
	}
}

void complete_in_bash(FILE *out)
{
	fputs("_profkit_look_up() {\n\tcase $1 in\n\tcommands) words='help",
	      out);
	for (const struct command *const *command = commands; *command;
	     command++)
		fprintf(out, " %s", (*command)->name);
	fputs("' ;;\n", out);
	for (const struct command *const *command = commands; *command;
	     command++) {
		fprintf(out, "\t'%s options') words='", (*command)->name);
		each_option(spec, *command) fprintf(out, " --%s", spec->name);
		fputs("' ;;\n", out);
		put_bash_values(out, *command);
		if ((*command)->runs_a_program)
			fprintf(out, "\t'%s arguments') offer=command ;;\n",
				(*command)->name);
	}
	fprintf(out, "\tesac\n}\n\n%s", bash_driver);
}

// Text inside single quotes, in which `special` is escaped for _arguments.
static void put_zsh_text(FILE *out, const char *text, const char *special)
{
	for (; *text; text++) {
		if (*text == '\'')
			fputs("'\\'", out);
		else if (strchr(special, *text))
			fputc('\\', out);
		fputc(*text, out);
	}
}

static void put_zsh_option(FILE *out, const struct command *command,
			   const struct option_spec *spec, bool by_letter)
{
	static const char *const actions[][2] = {
		[OFFER_NOTHING] = { " ", "" },
		[OFFER_FILE] = { "_files", "" },
		[OFFER_FOLDER] = { "_files -/", "" },
		[OFFER_WORD] = { "(", ")" },
		[OFFER_LIST] = { "_sequence compadd - ", "" },
	};
	SCOPED(buffer_clear) struct buffer words = { 0 };

	fprintf(out, "\t\t'%s", spec->kind == OPTION_LIST ? "*" : "");
	if (by_letter)
		fprintf(out, "-%c%s[", spec->letter, spec->value ? "+" : "");
	else
		fprintf(out, "--%s%s[", spec->name, spec->value ? "=" : "");
	put_zsh_text(out, spec->help, "[]\\");
	fputc(']', out);
	if (spec->value) {
		const enum offer offer = offer_for(command, spec, &words);

		fprintf(out, ":%s:%s%s%s", spec->value, actions[offer][0],
			buffer_text(&words), actions[offer][1]);
	}
	fputs("'\n", out);
}

void complete_in_zsh(FILE *out)
{
	fputs("#compdef profkit gmon-inspect\n\n_profkit_look_up() {\n\tcase "
	      "$1 in\n\t--commands) specs=(\n",
	      out);
	for (const struct command *const *command = commands; *command;
	     command++) {
		fprintf(out, "\t\t'%s:", (*command)->name);
		put_zsh_text(out, (*command)->summary, "\\");
		fputs("'\n", out);
	}
	for (const struct command *const *command = commands; *command;
	     command++) {
		fprintf(out, "\t\t) ;;\n\t%s) specs=(\n", (*command)->name);
		each_option(spec, *command)
		{
			put_zsh_option(out, *command, spec, false);
			if (spec->letter)
				put_zsh_option(out, *command, spec, true);
		}
		fputs((*command)->runs_a_program
			      ? "\t\t'(-)1:command:_command_names -e' "
				"'*::arguments:_normal'\n"
			      : "\t\t'*:file:_files'\n",
		      out);
	}
	fprintf(out, "\t\t) ;;\n\tesac\n}\n\n%s", zsh_driver);
}
