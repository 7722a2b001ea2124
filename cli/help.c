#include "cli/help.h"

#include <ctype.h>

#include "cli/say.h"

enum {
	TERM_WIDTH = 22,
	// For the options that -h explains.
	BRIEF_LINES = 12,
};

static void print_entry(FILE *out, const char *term, const char *meaning)
{
	AUTO_FREE char *first = xasprintf("  %-*s ", TERM_WIDTH, term);
	AUTO_FREE char *rest = xasprintf("  %-*s ", TERM_WIDTH, "");

	say_wrapped(out, first, rest, meaning);
}

const struct help_texts help_texts = {
	.arguments = "COMMAND [OPTION...] [FILE...]",
	.about =
		"Reads profiles, names the code in them, and says how far to "
		"trust the numbers.\n"
		"A FILE is profkit's own samples, a gmon.out, a perf.data, "
		"folded stacks, a flame\n"
		"graph, the text of gprof, perf script or perf report, or a "
		"profile of pprof,\n"
		"gperftools, callgrind, cProfile, V8, speedscope or samply. It "
		"may be compressed.",
	.beginning = "To begin:\n"
		     "  gmon-inspect gmon.out       after running a program "
		     "built with gcc -pg\n"
		     "  profkit record -- COMMAND   to see where any program's "
		     "elapsed time goes\n"
		     "\n"
		     "'profkit COMMAND -h' gives its main options, and --help "
		     "all. See also --version.",
	.statuses = "The exit status is 0 when it is done, 1 when audit or "
		    "diff finds something,\n"
		    "and 2 when it could not do it.",
};

void help_overview(bool is_brief, FILE *out)
{
	fprintf(out, "Usage: profkit %s\n", help_texts.arguments);
	if (!is_brief)
		fprintf(out, "\n%s\n\nCommands:\n", help_texts.about);
	for (const struct command *const *command = commands; *command;
	     command++)
		fprintf(out, "  %-10s %s\n", (*command)->name,
			(*command)->summary);
	fprintf(out, "\n%s\n", help_texts.beginning);
	if (!is_brief)
		fprintf(out, "%s\n", help_texts.statuses);
}

static void put_term(struct buffer *term, const struct option_spec *spec)
{
	if (spec->letter)
		buffer_printf(term, "-%c, ", spec->letter);
	buffer_printf(term, "--%s", spec->name);
	if (spec->value)
		buffer_printf(term, " %s", spec->value);
}

static void print_options(FILE *out, uint32_t sets)
{
	const char *title = "";

	for (const struct option_spec *spec = option_specs; spec->name;
	     spec++) {
		if (!(sets & SET_BIT(spec->set)))
			continue;

		const char *own = option_set_titles[spec->set]
					  ? option_set_titles[spec->set]
					  : "Options";
		SCOPED(buffer_clear) struct buffer term = { 0 };

		if (strcmp(own, title) != 0)
			fprintf(out, "\n%s:\n", own);
		title = own;
		put_term(&term, spec);
		print_entry(out, buffer_text(&term), spec->help);
	}
}

void help_command(const struct command *command, FILE *out)
{
	fprintf(out, "Usage: profkit %s [OPTION...] %s\n\n%s\n", command->name,
		command->arguments, command->description);
	fputs("\nExamples:\n", out);
	for (const struct example *example = command->examples;
	     example->command; example++)
		fprintf(out, "  # %s\n  %s\n", example->purpose,
			example->command);
	print_options(out, command->sets);
	if (!command->columns)
		return;
	fputs("\nColumns:\n", out);

	AUTO_VEC column_vec columns = columns_listed(command->columns);

	vec_each (column, &columns)
		print_entry(out, column->name, column->help);
}

// With the first clause of its meaning. Returns about how many lines it takes.
static size_t print_brief_entry(FILE *out, const struct option_spec *spec)
{
	SCOPED(buffer_clear) struct buffer term = { 0 };
	AUTO_FREE char *meaning =
		xstrndup(spec->help, strcspn(spec->help, ";"));

	put_term(&term, spec);
	print_entry(out, buffer_text(&term), meaning);
	return 1 + (strlen("   ") + MAX(term.len, (size_t)TERM_WIDTH) +
			    strlen(meaning) >
		    LINE_WIDTH);
}

// Of the options that most commands share, those that most questions need.
static bool is_common(const struct option_spec *spec)
{
	static const char *const names[] = {
		"focus",  "state", "critical-path", "mine",
		"format", "limit", "all",
	};

	return SPAN_INDEX(span_of(spec->name), names) >= 0;
}

void help_command_briefly(const struct command *command, FILE *out)
{
	SCOPED(buffer_clear) struct buffer rest = { 0 };
	size_t lines = 0;

	fprintf(out, "Usage: profkit %s [OPTION...] %s\n%c%s.\n\n",
		command->name, command->arguments, toupper(*command->summary),
		command->summary + 1);
	fprintf(out, "  %s\n\n", command->examples->command);
	for (const struct option_spec *spec = option_specs; spec->name;
	     spec++) {
		if (!(command->sets & SET_BIT(spec->set)))
			continue;
		if (lines < BRIEF_LINES &&
		    (spec->set <= SET_KEYS || is_common(spec)))
			lines += print_brief_entry(out, spec);
		else if (spec->set <= SET_SELECT || spec->set == SET_TABLE ||
			 spec->letter == 'o')
			buffer_printf(&rest, " --%s", spec->name);
	}
	if (rest.len)
		say_wrapped(out, "  Also ", "  ", buffer_text(&rest));
	fprintf(out,
		"\n'profkit %s --help' has every option, and more "
		"examples.\n",
		command->name);
}
