#include "record/timer/diagnosis.h"

#include <stdio.h>
#include <unistd.h>

#include "base/file.h"

static uint64_t number_in(struct span status, const char *key)
{
	uint64_t number = 0;

	span_to_u64(proc_field(status, key), &number);
	return number;
}

uint64_t timer_count_filters(struct task_id id)
{
	SCOPED(buffer_clear) struct buffer status = { 0 };

	proc_file(id, "status", &status);
	return number_in(buffer_span(&status), "Seccomp_filters:");
}

static bool has(const struct buffer *text, const char *part)
{
	return span_has(buffer_span(text), part);
}

static enum obstacle obstacle_in_status(struct task_id id,
					const struct channel *channel)
{
	SCOPED(buffer_clear) struct buffer status = { 0 };

	if (!proc_file(id, "status", &status))
		return OBSTACLE_NONE;
	if (number_in(buffer_span(&status), "TracerPid:"))
		return OBSTACLE_TRACED;
	if (number_in(buffer_span(&status), "Seccomp_filters:") >
	    channel->filters)
		return OBSTACLE_OWN_FILTER;
	return proc_inner_id(id) == id.tid ? OBSTACLE_NONE : OBSTACLE_CONTAINED;
}

// Whether it is another user's, or sees other files or users than the recorder.
static bool is_contained(struct task_id id)
{
	static const char *const links[] = { "", "ns/mnt", "ns/user", "root" };

	for (size_t i = 0; i < ARRAY_LEN(links); i++) {
		AUTO_FREE char *its = proc_path(id, "%s", links[i]);
		AUTO_FREE char *own = xasprintf("/proc/self/%s", links[i]);
		struct stat a, b;

		if (!stat(its, &a) && !stat(own, &b) &&
		    (i ? !file_is_same(&a, &b) : a.st_uid != b.st_uid))
			return true;
	}
	return false;
}

// /proc lists each timer with a line such as "notify: signal/tid.123".
static enum obstacle obstacle_to_timer(struct task_id id)
{
	AUTO_FREE char *path = xasprintf("/proc/%d/timers", id.pid);
	AUTO_FREE char *line = xasprintf("/tid.%d\n", id.tid);
	SCOPED(buffer_clear) struct buffer timers = { 0 };

	if (!file_read(path, &timers) || has(&timers, line))
		return OBSTACLE_NONE;
	return has(&timers, "/tid.") ? OBSTACLE_BARE_THREAD : OBSTACLE_ASLEEP;
}

enum obstacle timer_diagnose(struct task_id id, const char *library,
			     struct channel *channel)
{
	AUTO_FREE char *exe = proc_path(id, "exe");
	SCOPED(buffer_clear) struct buffer text = { 0 };
	char piece[BUFSIZ];

	proc_link(exe, &text);
	if (has(&text, "/valgrind/") ||
	    program_obstacle(buffer_text(&text)) == OBSTACLE_EMULATED)
		return OBSTACLE_EMULATED;

	const enum obstacle found =
		program_obstacle(exe) ?: obstacle_in_status(id, channel);

	if (found)
		return found;
	if (!proc_file(id, "maps", &text))
		return is_contained(id) ? OBSTACLE_CONTAINED : OBSTACLE_NONE;
	if (!has(&text, library))
		return OBSTACLE_NOT_PRELOADED;
	if (!has(&text, "/libc.") && !has(&text, "/libc-") &&
	    !has(&text, "/ld-musl"))
		return OBSTACLE_BARE_THREAD;
	// Else the program is still being loaded.
	if (!has(&text, CHANNEL_NAME))
		return is_contained(id) ? OBSTACLE_CONTAINED : OBSTACLE_NONE;
	if (program_own_calls(exe, &channel->programs, piece, sizeof(piece)) &
	    OWN_CALL_FILTER)
		return OBSTACLE_OWN_FILTER;
	return obstacle_to_timer(id);
}
