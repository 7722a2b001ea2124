#include <ctype.h>

#include "cli/help.h"
#include "packaging/generate.h"

// Text that roff must not act on. In prose, `words` are set in bold.
static void put_text(FILE *out, struct span text, bool is_prose)
{
	bool is_bold = false;

	if (span_starts(text, "."))
		fputs("\\&", out);
	for (size_t i = 0; i < text.len; i++) {
		static const char special[] = "\\-'^~\"`";
		static const char *const escapes[] = { "\\e",	"\\-",
						       "\\(aq", "\\(ha",
						       "\\(ti", "\\(dq",
						       "\\(ga" };
		const char *found = strchr(special, text.at[i]);

		if (text.at[i] == '`' && is_prose) {
			is_bold = !is_bold;
			fputs(is_bold ? "\\fB" : "\\fR", out);
		} else if (found) {
			fputs(escapes[found - special], out);
		} else {
			fputc(text.at[i], out);
		}
	}
}

static void put_line(FILE *out, const char *text)
{
	put_text(out, span_of(text), true);
	fputc('\n', out);
}

// Indented lines keep their layout, and a blank line ends a paragraph.
static void put_paragraphs(FILE *out, const char *text)
{
	bool in_block = false;

	for (struct span rest = span_of(text); rest.len;) {
		const struct span line = span_cut(&rest, '\n');
		const bool is_indented = span_starts(line, " ");

		if (is_indented != in_block)
			fputs(is_indented ? ".EX\n" : ".EE\n", out);
		in_block = is_indented;
		put_text(out, line, !in_block);
		fputs(line.len ? "\n" : ".PP\n", out);
	}
	if (in_block)
		fputs(".EE\n", out);
}

static void put_title(FILE *out, const char *name)
{
	fputs(".nr HY 0\n.TH ", out);
	for (; *name; name++)
		fputc(toupper((unsigned char)*name), out);
	fputs(" 1 \"\" \"profkit " PROFKIT_VERSION
	      "\" \"profkit manual\"\n.nh\n.ad l\n.SH NAME\n",
	      out);
}

void man_overview(FILE *out)
{
	put_title(out, "profkit");
	fputs("profkit \\- analyse profiles, and say how far to trust them\n"
	      ".SH SYNOPSIS\n.B profkit\n",
	      out);
	put_line(out, help_texts.arguments);
	fputs(".SH DESCRIPTION\n", out);
	put_paragraphs(out, help_texts.about);
	fputs(".PP\n", out);
	put_paragraphs(out, help_texts.beginning);
	fputs(".SH COMMANDS\n", out);
	for (const struct command *const *command = commands; *command;
	     command++) {
		fprintf(out, ".TP\n.BR profkit\\-%s (1)\n", (*command)->name);
		put_line(out, (*command)->summary);
	}
	fputs(".SH EXIT STATUS\n", out);
	put_paragraphs(out, help_texts.statuses);
	fputs(".SH SEE ALSO\n.BR gmon\\-inspect (1),\n.BR profkit\\-samples "
	      "(5),\n.BR profkit\\-findings (7),\n.BR gprof (1),\n.BR perf "
	      "(1)\n"
	      ".PP\nThe rest of the manual is in\n.I share/doc/profkit\nunder "
	      "the prefix that it was installed to.\n",
	      out);
}

static void put_options(FILE *out, const struct command *command)
{
	const char *title = NULL;

	fputs(".SH OPTIONS\n", out);
	each_option(spec, command)
	{
		if (option_set_titles[spec->set] &&
		    option_set_titles[spec->set] != title) {
			title = option_set_titles[spec->set];
			fputs(".SS ", out);
			put_line(out, title);
		}
		fputs(".TP\n\\fB", out);
		if (spec->letter)
			fprintf(out, "\\-%c\\fR, \\fB", spec->letter);
		fputs("\\-\\-", out);
		put_text(out, span_of(spec->name), false);
		if (spec->value)
			fprintf(out, " \\fI%s", spec->value);
		fputs("\\fR\n", out);
		put_line(out, spec->help);
	}
}

static void put_examples(FILE *out, const struct example *example)
{
	fputs(".SH EXAMPLES\n", out);
	for (; example->command; example++) {
		fprintf(out, ".PP\n%c",
			toupper((unsigned char)*example->purpose));
		put_text(out, span_of(example->purpose + 1), true);
		fputs(":\n.RS 2\n.EX\n", out);
		put_text(out, span_of(example->command), false);
		fputs("\n.EE\n.RE\n", out);
	}
}

void man_command(const struct command *command, FILE *out)
{
	AUTO_FREE char *name = xasprintf("profkit-%s", command->name);
	const bool has_alias = command == &inspect_command;

	put_title(out, name);
	fprintf(out, "profkit\\-%s%s \\- ", command->name,
		has_alias ? ", gmon\\-inspect" : "");
	put_line(out, command->summary);
	fprintf(out, ".SH SYNOPSIS\n.B profkit %s\n[OPTION...] ",
		command->name);
	put_line(out, command->arguments);
	if (has_alias) {
		fputs(".br\n.B gmon\\-inspect\n[OPTION...] ", out);
		put_line(out, command->arguments);
	}
	fputs(".SH DESCRIPTION\n", out);
	put_paragraphs(out, command->description);
	put_options(out, command);
	if (command->columns)
		fputs(".SH COLUMNS\n", out);

	AUTO_VEC column_vec columns = columns_listed(command->columns);

	vec_each (column, &columns) {
		fprintf(out, ".TP\n.B %s\n", column->name);
		put_line(out, column->help);
	}
	put_examples(out, command->examples);
	fputs(".SH SEE ALSO\n.BR profkit (1),\n.BR profkit\\-samples (5)\n",
	      out);
}
