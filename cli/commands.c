#include "cli/command.h"

const struct command *const commands[] = {
	&inspect_command, &browse_command, &flat_command,      &graph_command,
	&tree_command,	  &audit_command,  &annotate_command,  &diff_command,
	&compare_command, &cat_command,	   &symbolize_command, &filter_command,
	&export_command,  &gprof_command,  &record_command,    NULL,
};
