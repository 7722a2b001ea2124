#include "cli/help.h"

#include "cli/say.h"

enum {
	TERM_WIDTH = 22
};

static void print_entry(FILE *out, const char *term, const char *meaning)
{
	AUTO_FREE char *first = xasprintf("  %-*s ", TERM_WIDTH, term);
	AUTO_FREE char *rest = xasprintf("  %-*s ", TERM_WIDTH, "");

	say_wrapped(out, first, rest, meaning);
}

const struct help_texts help_texts = {
	.arguments = "COMMAND [OPTION...] [FILE...]",
	.about = "Reads profiles, names the code in them, and says how far to "
		 "trust the numbers.\n"
		 "A FILE is a gmon.out, a perf.data, a pprof profile, a saved "
		 "gprof report, perf\n"
		 "script output, folded stacks or profkit's own samples, "
		 "plain or compressed.",
	.beginning = "To begin:\n"
		     "  gmon-inspect gmon.out       after running a program "
		     "built with gcc -pg\n"
		     "  profkit record -- COMMAND   to see where any program's "
		     "elapsed time goes\n"
		     "\n"
		     "'profkit COMMAND --help' gives a command's options and "
		     "examples, and\n"
		     "'profkit --version' the version.",
	.statuses = "The exit status is 0 when it is done, 1 when audit or "
		    "diff finds something,\n"
		    "and 2 when it could not do it.",
};

void help_overview(FILE *out)
{
	fprintf(out, "Usage: profkit %s\n\n%s\n\nCommands:\n",
		help_texts.arguments, help_texts.about);
	for (const struct command *const *command = commands; *command;
	     command++)
		fprintf(out, "  %-10s %s\n", (*command)->name,
			(*command)->summary);
	fprintf(out, "\n%s\n%s\n", help_texts.beginning, help_texts.statuses);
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
		if (spec->letter)
			buffer_printf(&term, "-%c, ", spec->letter);
		buffer_printf(&term, "--%s", spec->name);
		if (spec->value)
			buffer_printf(&term, " %s", spec->value);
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
