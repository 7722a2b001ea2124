// --help, from the tables of commands, options and columns.
#pragma once

#include "cli/command.h"

void help_overview(FILE *out);
void help_command(const struct command *command, FILE *out);
