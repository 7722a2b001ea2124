// --help, from the tables of commands, options and columns.
#pragma once

#include "cli/command.h"

// The overview's words, wrapped at 78 columns. profkit(1) is made of them too.
extern const struct help_texts {
	const char *arguments, *about, *beginning, *statuses;
} help_texts;

// What is brief fits a screen of 80 by 24, as far as the commands allow.
void help_overview(bool is_brief, FILE *out);
void help_command_briefly(const struct command *command, FILE *out);
void help_command(const struct command *command, FILE *out);
