// Manual pages and shell completion, from the tables behind --help.
#pragma once

#include "cli/command.h"

// profkit(1), and profkit-COMMAND(1).
void man_overview(FILE *out);
void man_command(const struct command *command, FILE *out);

void complete_in_bash(FILE *out);
void complete_in_zsh(FILE *out);

// Declares `spec`, each option of a command in turn.
// NOLINTBEGIN(bugprone-macro-parentheses): `spec` is a declarator
#define each_option(spec, command)                                      \
	for (const struct option_spec *spec = option_specs; spec->name; \
	     spec++)                                                    \
		if ((command)->sets & SET_BIT(spec->set))
// NOLINTEND(bugprone-macro-parentheses)
