#include "record/jit/switches.h"

#include <dirent.h>
#include <fcntl.h>
#include <unistd.h>

#include "base/file.h"
#include "model/mapped.h"
#include "model/scripts.h"

static const struct {
	enum language language;
	const char *variable, *value;
	// For a list of options, the one that asks for files; else null.
	const char *asks;
} switches[] = {
	{ LANGUAGE_PYTHON, "PYTHONPERFSUPPORT", "1", NULL },
	{ LANGUAGE_NODE, "NODE_OPTIONS",
	  "--perf-basic-prof --interpreted-frames-native-stack", "--perf" },
	{ LANGUAGE_JAVA, "JAVA_TOOL_OPTIONS", "-XX:+PreserveFramePointer",
	  "PerfMap" },
	{ LANGUAGE_DOTNET, "DOTNET_PerfMapEnabled", "3", NULL },
};

uint32_t switches_set(void)
{
	uint32_t asked = 0;

	for (size_t i = 0; i < ARRAY_LEN(switches); i++) {
		const char *given = getenv(switches[i].variable) ?: "";
		const char *asks = switches[i].asks;
		const bool has_asked = asks ? strstr(given, asks) != NULL
					    : *given && strcmp(given, "0") != 0;
		// The user's options come last, and so they win.
		AUTO_FREE char *list = xasprintf("%s%s%s", switches[i].value,
						 *given ? " " : "", given);

		asked |= (uint32_t)has_asked << switches[i].language;
		if (asks || !has_asked)
			setenv(switches[i].variable,
			       asks ? list : switches[i].value, 1);
	}
	// Else .NET replaces a hot loop's method while it runs, and the new
	// frame hides its caller from frame pointers.
	setenv("DOTNET_TC_QuickJitForLoops", "0", 0);
	return asked;
}

bool switches_are_in_command(struct task_id id)
{
	SCOPED(buffer_clear) struct buffer words = { 0 };
	struct span word = { 0 };

	proc_file(id, "cmdline", &words);
	for (struct span rest = buffer_span(&words); rest.len;) {
		const bool follows_x = span_is(word, "-X");

		word = span_cut(&rest, '\0');
		if (span_is(word, follows_x ? "perf" : "-Xperf") ||
		    span_is(word, "--prof") || span_is(word, "--log") ||
		    span_is(word, "--log-all") || span_is(word, "--log-code") ||
		    span_starts(word, "--perf-basic-prof"))
			return true;
	}
	return false;
}

static void remove_if_new(int folder, const char *name, uint64_t since_ns)
{
	struct stat status;

	if (!fstatat(folder, name, &status, AT_SYMLINK_NOFOLLOW) &&
	    S_ISREG(status.st_mode) && file_mtime_ns(&status) >= since_ns)
		unlinkat(folder, name, 0);
}

void switches_remove_map(pid_t pid, uint64_t since_ns)
{
	AUTO_FREE char *map = mapped_perf_map(pid);
	// Before version 8, .NET writes this too.
	AUTO_FREE char *modules = xasprintf("/tmp/perfinfo-%d.map", pid);

	remove_if_new(AT_FDCWD, map, since_ns);
	remove_if_new(AT_FDCWD, modules, since_ns);
}

// Zero unless the name is "isolate-ADDRESS-PID-v8.log".
static pid_t process_of_log(const char *name)
{
	struct span rest = span_of(name);
	uint64_t pid = 0;

	if (!span_is(span_cut(&rest, '-'), "isolate") ||
	    !span_cut(&rest, '-').len ||
	    !span_to_u64(span_cut(&rest, '-'), &pid) ||
	    !span_is(rest, "v8.log"))
		return 0;
	return pid <= INT32_MAX ? (pid_t)pid : 0;
}

void switches_remove_logs(const char *folder, uint64_t since_ns,
			  bool (*is_ours)(void *context, pid_t pid),
			  void *context)
{
	DIR *list = opendir(folder);

	if (!list)
		return;
	for (const struct dirent *entry; (entry = readdir(list));) {
		const pid_t pid = process_of_log(entry->d_name);

		if (pid && is_ours(context, pid))
			remove_if_new(dirfd(list), entry->d_name, since_ns);
	}
	closedir(list);
}

char *switches_log_folder(struct task_id id)
{
	enum {
		EARLY_DESCRIPTORS = 48
	};
	SCOPED(buffer_clear) struct buffer path = { 0 };

	for (int fd = 0; fd < EARLY_DESCRIPTORS; fd++) {
		AUTO_FREE char *link = proc_path(id, "fd/%d", fd);

		if (proc_link(link, &path) &&
		    process_of_log(path_base(buffer_text(&path))))
			return path_folder(buffer_text(&path));
	}
	return NULL;
}
