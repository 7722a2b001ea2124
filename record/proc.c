#include "record/proc.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <sys/uio.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"

enum {
	PATH_BYTES = 64,
	// The one-line files fit in this, and are given whole by one read.
	LINE_BYTES = 1024,
	READ_BYTES = 16384,
	// PF_EXITING, among the flags in `stat`.
	FLAG_EXITING = 0x4,
	// Fields of `stat`, counted from the state.
	STAT_PARENT = 1,
	STAT_FLAGS = 6,
	STAT_FIRST_CPU_TIME = 11,
	STAT_LAST_CPU_TIME = 14,
	STAT_THREADS = 17,
	STAT_START_TIME = 19,
	STAT_START_STACK = 25,
};

static int open_task_file(struct task_id id, const char *name)
{
	char path[PATH_BYTES];

	snprintf(path, sizeof(path), "/proc/%d/task/%d/%s", id.pid, id.tid,
		 name);
	return open(path, O_RDONLY | O_CLOEXEC);
}

// Closes the descriptor. Empty on failure, with errno set.
static struct span read_from(int opened, char line[LINE_BYTES])
{
	SCOPED(file_close) int fd = opened;
	const ssize_t len = fd < 0 ? 0 : read(fd, line, LINE_BYTES);

	return (struct span){ line, len > 0 ? (size_t)len : 0 };
}

static struct span read_line(struct task_id id, const char *name,
			     char line[LINE_BYTES])
{
	return read_from(open_task_file(id, name), line);
}

bool proc_file(struct task_id id, const char *name, struct buffer *text_out)
{
	SCOPED(file_close) int fd = open_task_file(id, name);
	ssize_t len = 0;

	text_out->len = 0;
	while (fd >= 0 && (len = read(fd, buffer_room(text_out, READ_BYTES),
				      READ_BYTES)) > 0)
		text_out->len += (size_t)len;
	return text_out->len > 0;
}

static enum proc_result failure_of_errno(void)
{
	return errno == EACCES || errno == EPERM || errno == ENOSYS
		       ? PROC_REFUSED
		       : PROC_MISSED;
}

bool proc_schedstat(struct task_id id, struct schedstat *counters_out)
{
	char line[LINE_BYTES];
	struct span rest = read_line(id, "schedstat", line);

	return span_to_u64(span_word(&rest), &counters_out->run_ns) &&
	       span_to_u64(span_word(&rest), &counters_out->delay_ns) &&
	       span_to_u64(span_word(&rest), &counters_out->turns);
}

bool proc_switches(struct task_id id, struct buffer *text,
		   struct switch_counts *counts_out)
{
	return proc_file(id, "status", text) &&
	       span_to_u64(proc_field(buffer_span(text),
				      "voluntary_ctxt_switches:"),
			   &counts_out->waits) &&
	       span_to_u64(proc_field(buffer_span(text),
				      "nonvoluntary_ctxt_switches:"),
			   &counts_out->preemptions);
}

bool proc_status(struct task_id id, struct task_status *status_out)
{
	char line[LINE_BYTES];
	struct span rest = read_line(id, "stat", line);
	uint64_t fields[STAT_START_STACK + 1] = { [STAT_FLAGS] = FLAG_EXITING };

	span_cut(&rest, '(');

	// The name may itself hold parentheses.
	const size_t name_len = span_find_last(rest, ')');

	if (name_len == SPAN_NOT_FOUND)
		return false;
	snprintf(status_out->name, sizeof(status_out->name), "%.*s",
		 (int)name_len, rest.at);
	rest = span_after(rest, name_len + 1);
	status_out->blocked = !span_is(span_word(&rest), "R");
	for (size_t i = 1; i < ARRAY_LEN(fields); i++)
		span_to_u64(span_word(&rest), &fields[i]);
	status_out->parent = (pid_t)fields[STAT_PARENT];
	status_out->threads = fields[STAT_THREADS];
	status_out->start_stack = fields[STAT_START_STACK];

	const uint64_t now_ns = monotonic_ns(),
		       up_ns = clock_ns(CLOCK_BOOTTIME);
	const uint64_t age_ns = subtract_saturating(
		up_ns, fields[STAT_START_TIME] * PROC_TICK_NS);

	status_out->start_ns = subtract_saturating(now_ns, age_ns);
	return !(fields[STAT_FLAGS] & FLAG_EXITING);
}

uint64_t proc_cpu_ns(pid_t pid)
{
	char path[PATH_BYTES], line[LINE_BYTES];
	uint64_t sum = 0;

	snprintf(path, sizeof(path), "/proc/%d/stat", pid);

	struct span rest = read_from(open(path, O_RDONLY | O_CLOEXEC), line);

	rest = span_after(rest, span_find_last(rest, ')') + 1);
	for (int i = 0; i <= STAT_LAST_CPU_TIME; i++) {
		uint64_t ticks = 0;

		if (span_to_u64(span_word(&rest), &ticks) &&
		    i >= STAT_FIRST_CPU_TIME)
			sum += ticks * PROC_TICK_NS;
	}
	return sum;
}

enum proc_result proc_call(struct task_id id, struct task_call *call_out)
{
	char line[LINE_BYTES];
	struct span rest = read_line(id, "syscall", line);

	if (!rest.len)
		return failure_of_errno();

	// "running", or "-1 SP PC", or "NUMBER ARGUMENT... SP PC".
	*call_out = (struct task_call){ 0 };
	call_out->in_syscall = span_to_u64(span_word(&rest), &call_out->number);
	for (int i = 0; call_out->in_syscall && i < SYSCALL_ARGUMENTS; i++)
		span_to_hex(span_word(&rest), &call_out->arguments[i]);
	if (!span_to_hex(span_word(&rest), &call_out->sp) ||
	    !span_to_hex(span_word(&rest), &call_out->pc) || !call_out->pc)
		return PROC_MISSED;
	return PROC_DONE;
}

static ssize_t read_memory(struct task_id id, uint64_t run_addr, void *to,
			   size_t len)
{
	const struct iovec local = { to, len };
	// NOLINTNEXTLINE(performance-no-int-to-ptr): another process's address
	const struct iovec remote = { (void *)(uintptr_t)run_addr, len };

	return process_vm_readv(id.tid, &local, 1, &remote, 1, 0);
}

enum proc_result proc_memory(struct task_id id, uint64_t run_addr, size_t most,
			     struct buffer *bytes_out)
{
	bytes_out->len = 0;

	const ssize_t len =
		read_memory(id, run_addr, buffer_room(bytes_out, most), most);

	if (len < 0)
		return failure_of_errno();
	bytes_out->len = (size_t)len;
	return PROC_DONE;
}

bool proc_copy(struct task_id id, uint64_t run_addr, void *to, size_t len)
{
	return read_memory(id, run_addr, to, len) == (ssize_t)len;
}

struct span proc_field(struct span text, const char *key)
{
	while (text.len) {
		const struct span line = span_cut(&text, '\n');

		if (span_starts(line, key))
			return span_trim(span_after(line, strlen(key)));
	}
	return text;
}

char *proc_path(struct task_id id, const char *format, ...)
{
	AUTO_FREE char *name = FORMAT_ARGS(format);

	return xasprintf("/proc/%d/%s", id.tid, name);
}

bool proc_link(const char *path, struct buffer *target_out)
{
	target_out->len = 0;

	const ssize_t len =
		readlink(path, buffer_room(target_out, PATH_MAX), PATH_MAX);

	target_out->len = len > 0 ? (size_t)len : 0;
	return len > 0;
}

// The last number on a line of `status`; zero if there is none.
static pid_t id_in_status(struct task_id id, const char *key)
{
	SCOPED(buffer_clear) struct buffer text = { 0 };
	uint64_t found = 0;

	proc_file(id, "status", &text);
	for (struct span ids = proc_field(buffer_span(&text), key); ids.len;)
		span_to_u64(span_word(&ids), &found);
	return (pid_t)found;
}

pid_t proc_inner_id(struct task_id id)
{
	return id_in_status(id, "NSpid:") ?: id.tid;
}

static void push_id(struct span word, u32_vec *ids_out)
{
	uint64_t id = 0;

	if (span_to_u64(word, &id))
		vec_push(ids_out, (uint32_t)id);
}

bool proc_list_numbers(const char *path, u32_vec *numbers_out)
{
	DIR *folder = opendir(path);

	if (!folder)
		return false;
	for (const struct dirent *entry; (entry = readdir(folder));)
		push_id(span_of(entry->d_name), numbers_out);
	closedir(folder);
	return true;
}

void proc_threads(pid_t pid, u32_vec *tids_out)
{
	AUTO_FREE char *path = xasprintf("/proc/%d/task", pid);

	proc_list_numbers(path, tids_out);
}

void proc_children(struct task_id id, u32_vec *pids_out)
{
	SCOPED(buffer_clear) struct buffer text = { 0 };

	proc_file(id, "children", &text);
	for (struct span rest = buffer_span(&text); rest.len;)
		push_id(span_word(&rest), pids_out);
}

pid_t proc_process_of(pid_t tid)
{
	return id_in_status((struct task_id){ tid, tid }, "Tgid:");
}

uint64_t proc_sysctl(const char *path)
{
	SCOPED(buffer_clear) struct buffer text = { 0 };
	uint64_t value = 0;

	if (file_read(path, &text))
		span_to_u64(span_trim(buffer_span(&text)), &value);
	return value;
}
