#include "cli/command.h"

const struct command *const commands[] = {
	&inspect_command,   &flat_command,   &graph_command, &cat_command,
	&symbolize_command, &export_command, NULL,
};
