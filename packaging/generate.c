// generate FOLDER: writes the manual pages and the completions there.
#include "packaging/generate.h"

#include "cli/output.h"
#include "cli/say.h"

static struct error *write_file(const char *folder, const char *name,
				void (*fill)(FILE *out))
{
	AUTO_FREE char *path = xasprintf("%s/%s", folder, name);
	SCOPED(output_clear) struct output out = { 0 };

	TRY(output_open(path, &out));
	fill(out.file);
	return output_commit(&out);
}

static struct error *write_page(const char *folder,
				const struct command *command)
{
	AUTO_FREE char *path =
		xasprintf("%s/profkit-%s.1", folder, command->name);
	SCOPED(output_clear) struct output out = { 0 };

	TRY(output_open(path, &out));
	man_command(command, out.file);
	return output_commit(&out);
}

static struct error *write_all(const char *folder)
{
	for (const struct command *const *command = commands; *command;
	     command++)
		TRY(write_page(folder, *command));
	TRY(write_file(folder, "profkit.bash", complete_in_bash));
	TRY(write_file(folder, "profkit.zsh", complete_in_zsh));
	return write_file(folder, "profkit.1", man_overview);
}

int main(int argc, char **argv)
{
	AUTO(error_free)
	struct error *err = argc == 2 ? write_all(argv[1])
				      : error_new("usage: generate FOLDER");

	if (err)
		say_error(err);
	return err ? STATUS_FAILED : STATUS_DONE;
}
