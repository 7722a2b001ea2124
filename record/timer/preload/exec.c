// Takes the library out of LD_PRELOAD for a program that could not load it,
// whose loader would complain: one for another processor, or one that starts
// where the library's file is out of sight, as after chroot.
#include <alloca.h>
#include <linux/limits.h>
#include <stdarg.h>
#include <unistd.h>

#include "record/timer/preload/preload.h"

#define PRELOAD_PREFIX "LD_PRELOAD="
#define USUAL_FOLDERS "/bin:/usr/bin"

// The entry that names the library, or null.
static char *const *our_entry(char *const *env)
{
	for (; env && *env; env++)
		if (bare_after(*env, PRELOAD_PREFIX) &&
		    bare_find(*env, library_path()))
			return env;
	return NULL;
}

static bool may_access(const char *path, int how)
{
	return !SYS(faccessat, AT_FDCWD, (long)path, how);
}

static bool can_go_on(void)
{
	set_up();
	return !process.is_filtered && process.channel &&
	       !process.channel->is_closed && may_access(library_path(), R_OK);
}

static const char *search_path(void)
{
	for (char **entry = environment(); entry && *entry; entry++)
		if (bare_after(*entry, "PATH="))
			return bare_after(*entry, "PATH=");
	return USUAL_FOLDERS;
}

static enum obstacle obstacle_on_path(const char *name)
{
	const size_t name_bytes = bare_length(name) + 1;
	char path[PATH_MAX];

	for (const char *folder = search_path();; folder++) {
		size_t len = 0;

		while (folder[len] && folder[len] != ':')
			len++;
		if (len + 1 + name_bytes <= sizeof(path)) {
			bare_copy(bare_copy(bare_copy(path, folder, len), "/",
					    len > 0),
				  name, name_bytes);
			if (may_access(path, X_OK))
				return program_obstacle(path);
		}
		folder += len;
		if (!*folder)
			return OBSTACLE_NONE;
	}
}

static bool must_leave(char *const *env, const char *program, bool searches)
{
	if (!program || !our_entry(env))
		return false;
	if (!can_go_on())
		return true;
	if (searches && bare_base(program) == program)
		return obstacle_bars_library(obstacle_on_path(program));
	return !program_is_known_to_fit(program, &process.channel->programs) &&
	       obstacle_bars_library(program_obstacle(program));
}

// The copy may be the entry itself.
static void copy_without_library(char *to, const char *entry)
{
	const char *start = bare_find(entry, library_path());
	const char *end = start + bare_length(library_path());

	if (start[-1] != '=')
		start--;
	else if (*end)
		end++;
	bare_copy(bare_copy(to, entry, (size_t)(start - entry)), end,
		  bare_length(end) + 1);
}

static size_t count_of(char *const *list)
{
	size_t count = 0;

	while (list[count])
		count++;
	return count;
}

static size_t room_for(char *const *env)
{
	return (count_of(env) + 1) * sizeof(*env) +
	       bare_length(*our_entry(env)) + 1;
}

static char *const *without_library(char *const *env, char **room)
{
	char *const *ours = our_entry(env);
	char *rest = (char *)(room + count_of(env) + 1);
	char **to = room;

	copy_without_library(rest, *ours);
	for (; *env; env++)
		if (env != ours || rest[sizeof(PRELOAD_PREFIX) - 1])
			*to++ = env == ours ? rest : *env;
	*to = NULL;
	return room;
}

// The copy is on the stack, since a child of vfork shares its parent's memory.
#define SUITED(env, program, searches)                         \
	(must_leave(env, program, searches)                    \
		 ? without_library(env, alloca(room_for(env))) \
		 : (env))

typedef int exec_function(const char *, char *const *, char *const *);
typedef int exec_list_function(const char *, char *, ...);
typedef int spawn_function(int *, const char *, const void *, const void *,
			   char *const *, char *const *);

exec_function our_execve REPLACES(execve), our_execvpe REPLACES(execvpe);
exec_list_function our_execl REPLACES(execl), our_execlp REPLACES(execlp),
	our_execle REPLACES(execle);
spawn_function our_posix_spawn REPLACES(posix_spawn), our_posix_spawnp
	REPLACES(posix_spawnp);
int our_execv(const char *path, char *const *argv) REPLACES(execv);
int our_execvp(const char *name, char *const *argv) REPLACES(execvp);
int our_fexecve(int fd, char *const *argv, char *const *env) REPLACES(fexecve);
int our_system(const char *command) REPLACES(system);
void *our_popen(const char *command, const char *type) REPLACES(popen);

int our_execve(const char *path, char *const *argv, char *const *env)
{
	return NEXT(execve)(path, argv, SUITED(env, path, false));
}

int our_execvpe(const char *name, char *const *argv, char *const *env)
{
	return NEXT(execvpe)(name, argv, SUITED(env, name, true));
}

int our_execv(const char *path, char *const *argv)
{
	return our_execve(path, argv, environment());
}

int our_execvp(const char *name, char *const *argv)
{
	return our_execvpe(name, argv, environment());
}

int our_fexecve(int fd, char *const *argv, char *const *env)
{
	char path[32] = "/proc/self/fd/";
	char *end = path + bare_length(path);

	for (int unit = 1000000000; unit; unit /= 10)
		if (fd >= unit || unit == 1)
			*end++ = (char)('0' + fd / unit % 10);
	return NEXT(fexecve)(fd, argv, SUITED(env, path, false));
}

static int exec_list(exec_function *exec, const char *program, char *first,
		     va_list rest, bool has_environment)
{
	size_t count = 0;
	va_list counted;

	va_copy(counted, rest);
	for (const char *word = first; word; word = va_arg(counted, char *))
		count++;
	va_end(counted);

	char **argv = alloca((count + 1) * sizeof(*argv));

	for (size_t i = 0; i <= count; i++)
		argv[i] = i ? va_arg(rest, char *) : first;
	return exec(program, argv,
		    has_environment ? va_arg(rest, char **) : environment());
}

#define DEFINE_EXEC_LIST(name, exec, has_environment)                    \
	int name(const char *program, char *first, ...)                  \
	{                                                                \
		va_list rest;                                            \
		va_start(rest, first);                                   \
		const int result = exec_list(exec, program, first, rest, \
					     has_environment);           \
		va_end(rest);                                            \
		return result;                                           \
	}

DEFINE_EXEC_LIST(our_execl, our_execve, false)
DEFINE_EXEC_LIST(our_execle, our_execve, true)
DEFINE_EXEC_LIST(our_execlp, our_execvpe, false)

int our_posix_spawn(int *pid_out, const char *path, const void *actions,
		    const void *attributes, char *const *argv, char *const *env)
{
	return NEXT(posix_spawn)(pid_out, path, actions, attributes, argv,
				 SUITED(env, path, false));
}

int our_posix_spawnp(int *pid_out, const char *name, const void *actions,
		     const void *attributes, char *const *argv,
		     char *const *env)
{
	return NEXT(posix_spawnp)(pid_out, name, actions, attributes, argv,
				  SUITED(env, name, true));
}

// The shell gets the process's own environment, so that has to change.
static void before_shell(void)
{
	char *const *ours = our_entry(environment());

	if (ours && must_leave(environment(), "/bin/sh", false))
		copy_without_library(*ours, *ours);
}

int our_system(const char *command)
{
	before_shell();
	return NEXT(system)(command);
}

void *our_popen(const char *command, const char *type)
{
	before_shell();
	return NEXT(popen)(command, type);
}
