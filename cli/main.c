#include <commit.h>
#include <fcntl.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "base/file.h"
#include "cli/help.h"
#include "cli/output.h"
#include "cli/say.h"
#include "cli/screen.h"
#include "cli/static.h"
#include "record/child.h"

static const struct command *find_command(const char *name)
{
	for (const struct command *const *command = commands; *command;
	     command++)
		if (!strcmp((*command)->name, name))
			return *command;
	return NULL;
}

static struct error *unknown_command(const char *name)
{
	struct error *err = error_new("there is no command '%s'", name);

	if (file_is_regular(name))
		return error_add_line(
			err, "To look at that file, run 'profkit inspect %s'.",
			name);
	return error_add_line(err, "'profkit --help' lists the commands.");
}

static struct error *finish_standard_output(void)
{
	return output_commit(&(struct output){ .file = stdout });
}

static void print_whole_help(void *command, FILE *out)
{
	help_command(command, out);
}

static struct error *show_help(const struct command *command,
			       struct options *opts)
{
	SCOPED(screen_clear) struct screen screen = { 0 };

	screen_open(opts, &screen);
	if (opts->short_help)
		help_command_briefly(command, stdout);
	else
		screen_show(opts, print_whole_help, (void *)command, stdout);
	opts->screen = NULL;
	return finish_standard_output();
}

static struct error *check_folder(const char *option, const char *path)
{
	if (access(path, R_OK))
		return error_errno("%s %s", option, path);
	if (!file_is_folder(path))
		return error_new("%s %s: not a folder", option, path);
	return NULL;
}

static struct error *check_paths(const struct options *opts)
{
	const struct symbolizer_options *options = &opts->symbols;

	vec_each (path, &options->symbol_paths)
		TRY(check_folder("--symbol-path", *path));
	if (options->sysroot)
		TRY(check_folder("--sysroot", options->sysroot));
	if (options->kallsyms && access(options->kallsyms, R_OK))
		return error_errno("--kallsyms %s", options->kallsyms);
	if (options->kallsyms && !file_is_regular(options->kallsyms))
		return error_new("--kallsyms %s: not a regular file",
				 options->kallsyms);
	vec_each (folder, &opts->source_paths)
		TRY(check_folder("--source-path", *folder));
	vec_each (map, &opts->source_maps)
		if (!strchr(*map, '='))
			return error_new(
				"--source-map %s: expected OLD=NEW, where OLD "
				"is the folder that the build used",
				*map);
	return NULL;
}

static struct error *run_command(const struct command *command, int argc,
				 char **argv, int *status_out)
{
	SCOPED(options_clear) struct options opts = { 0 };
	SCOPED(output_clear) struct output out = { 0 };
	SCOPED(screen_clear) struct screen screen = { 0 };

	// gmon-inspect has its own name there.
	argv[0] = (char *)command->name;
	TRY(options_parse(argc, argv, command->sets, command->runs_a_program,
			  &opts));
	if (opts.help)
		return show_help(command, &opts);
	if (opts.query.events.len > (command->takes_events ? MOST_EVENTS : 1))
		return error_new(
			"%s cannot take so many --event options; flat, tree "
			"and annotate show up to %d events side by side",
			command->name, MOST_EVENTS);
	if (command->columns)
		TRY(grid_check_options(command->columns, &opts));
	TRY(check_paths(&opts));
	TRY(output_open(command->runs_a_program ? NULL : opts.output, &out));
	if (command->columns)
		screen_open(&opts, &screen);

	struct invocation call = { &opts, out.file, STATUS_DONE };

	TRY(command->run(&call));
	*status_out = call.status;
	return output_commit(&out);
}

static void print_version(void)
{
	printf("profkit " PROFKIT_VERSION "%s%s\n", *PROFKIT_COMMIT ? " " : "",
	       PROFKIT_COMMIT);
	if (static_build_lacks)
		printf("This static build lacks %s.\n", static_build_lacks());
}

static struct error *dispatch(int argc, char **argv, int *status_out)
{
	const char *first = argc > 1 ? argv[1] : "-h";

	if (!strcmp(first, "--version")) {
		print_version();
		return finish_standard_output();
	}
	if (argc && !strcmp(path_base(argv[0]), "gmon-inspect"))
		return run_command(&inspect_command, argc, argv, status_out);

	const bool wants_help = !strcmp(first, "--help") ||
				!strcmp(first, "-h") || !strcmp(first, "help");
	const char *name = wants_help && argc > 2 ? argv[2] : first;
	const struct command *command = find_command(name);

	if (!command && (!wants_help || argc > 2))
		return unknown_command(name);
	if (!wants_help)
		return run_command(command, argc - 1, argv + 1, status_out);
	if (command)
		return show_help(command, &(struct options){ .help = true });
	help_overview(!strcmp(first, "-h"), stdout);
	return finish_standard_output();
}

// Else the next file to be opened would get what is meant for that stream.
static void fill_closed_streams(void)
{
	for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
		if (fcntl(fd, F_GETFD) < 0)
			file_open_placeholder();
}

static void end_by_signal(int number)
{
	// A core of ours would take the place of the command's.
	prctl(PR_SET_DUMPABLE, 0);
	raise(number);
}

int main(int argc, char **argv)
{
	heap_prepare();
	fill_closed_streams();

	int status = STATUS_DONE;
	AUTO(error_free) struct error *err = dispatch(argc, argv, &status);

	if (err)
		say_error(err);
	child_release_signals();
	if (child_keyboard_signal())
		end_by_signal(child_keyboard_signal());
	return err ? STATUS_FAILED : status;
}
