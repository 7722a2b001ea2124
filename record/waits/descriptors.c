#include "record/waits/descriptors.h"

#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <signal.h>
#include <sys/epoll.h>
#include <sys/stat.h>

#include "base/clock.h"
#include "record/waits/sockets.h"

enum {
	// A larger set is slow to describe, so its description is kept.
	SMALL_SET = 4,
	MOST_NAMES_IN_SET = 3,
	// Of a huge set, so many from each end are taken to stand for all.
	MOST_MEMBERS_READ = 256,
};

// It takes what the kernel has cached, so a file server that hangs is no harm.
static bool status_of(const char *path, struct statx *status_out)
{
	return !statx(AT_FDCWD, path, AT_STATX_DONT_SYNC,
		      STATX_TYPE | STATX_INO, status_out);
}

static struct wait_target pipe_target(struct profile *prof, struct span link,
				      bool writes)
{
	const str_id text = profile_intern(prof, link);

	return (struct wait_target){
		.kind = WAIT_PIPE,
		.name = link.at[0] == '/' ? text : profile_string(prof, "pipe"),
		.ends_with_child = true,
		.source = HOLDER_AT_OTHER_END,
		.other_end = { .link = text,
			       .access = writes ? S_IRUSR : S_IWUSR },
	};
}

static struct wait_target socket_target(struct tracker *tracker,
					struct task_id id, const char *path,
					uint64_t inode, bool writes)
{
	const struct known_socket socket =
		socket_describe(tracker, id, path, inode);
	struct wait_target target = {
		.kind = writes && (!socket.kind || socket.kind == WAIT_CLIENT)
				? WAIT_PEER
				: socket.kind,
		.name = socket.name,
		.name_in_set = socket.name_in_set
	};

	if (socket.peer_inode) {
		target.source = HOLDER_AT_OTHER_END;
		target.other_end.link = profile_printf(tracker->run.prof,
						       "socket:[%" PRIu64 "]",
						       socket.peer_inode);
	}
	return target;
}

static struct wait_target process_target(struct tracker *tracker,
					 struct task_id id, int fd)
{
	AUTO_FREE char *name = xasprintf("fdinfo/%d", fd);
	uint64_t pid = 0;

	proc_file(id, name, &tracker->text);
	span_to_u64(proc_field(buffer_span(&tracker->text), "Pid:"), &pid);
	return (struct wait_target){ .kind = WAIT_CHILD,
				     .name = profile_string(tracker->run.prof,
							    "child"),
				     .ends_with_child = true,
				     .source = HOLDER_GIVEN,
				     .holder = (pid_t)pid };
}

// The link is "anon_inode:[eventfd]", "anon_inode:inotify" or the like.
static struct wait_target nameless_target(struct profile *prof,
					  struct span link)
{
	span_cut(&link, ':');
	if (span_starts(link, "[") && span_ends(link, "]"))
		link = span_first(span_after(link, 1), link.len - 2);

	const bool is_timer = span_is(link, "timerfd");

	if (is_timer || span_is(link, "signalfd"))
		link = span_of(is_timer ? "timer" : "signal");
	return (struct wait_target){ .kind = is_timer ? WAIT_TIMER : WAIT_EVENT,
				     .name = profile_intern(prof, link) };
}

static struct wait_target member_target(struct tracker *tracker,
					struct task_id id, int fd, bool writes)
{
	struct profile *prof = tracker->run.prof;
	AUTO_FREE char *path = proc_path(id, "fd/%d", fd);
	struct statx status;

	if (!proc_link(path, &tracker->text) || !status_of(path, &status))
		return (struct wait_target){ 0 };

	const struct span link = buffer_span(&tracker->text);

	if (S_ISFIFO(status.stx_mode))
		return pipe_target(prof, link, writes);
	if (S_ISSOCK(status.stx_mode))
		return socket_target(tracker, id, path, status.stx_ino, writes);
	if (link.at[0] != '/')
		return !span_has(link, "pidfd")
			       ? nameless_target(prof, link)
			       : process_target(tracker, id, fd);
	return (struct wait_target){ .kind = S_ISCHR(status.stx_mode) && !writes
						     ? WAIT_EVENT
						     : WAIT_FILE,
				     .name = profile_intern(prof, link) };
}

struct wait_target file_lock_target(struct tracker *tracker, struct task_id id,
				    int fd)
{
	AUTO_FREE char *path = proc_path(id, "fd/%d", fd);
	struct wait_target target = { .kind = WAIT_LOCK };
	struct statx status;

	if (!proc_link(path, &tracker->text) || !status_of(path, &status))
		return target;
	target.name =
		profile_intern(tracker->run.prof, buffer_span(&tracker->text));
	target.source = HOLDER_OF_FILE_LOCK;
	target.locked_inode = status.stx_ino;
	return target;
}

struct set_member {
	str_id name;
	enum wait_kind kind;
};

// What tells most comes first: peers, then clients, pipes and the rest.
static int compare_members(const void *left, const void *right, void *prof)
{
	static const uint8_t ranks[WAIT_KIND_COUNT] = {
		[WAIT_PEER] = 3, [WAIT_CLIENT] = 2, [WAIT_PIPE] = 1
	};
	const struct set_member *a = left, *b = right;

	return COMPARE(ranks[b->kind], ranks[a->kind])
		       ?: strcmp(profile_text(prof, a->name),
				 profile_text(prof, b->name));
}

typedef TABLE(struct set_member) member_table;

static str_id name_set(struct profile *prof, member_table *members)
{
	SCOPED(buffer_clear) struct buffer name = { 0 };

	vec_sort(members, compare_members, prof);
	for (size_t i = 0; i < MIN(members->len, (size_t)MOST_NAMES_IN_SET);
	     i++)
		buffer_printf(&name, "%s%s", i ? ", " : "",
			      profile_text(prof, members->at[i].name));
	if (members->len > MOST_NAMES_IN_SET)
		buffer_puts(&name, ", ...");
	return profile_intern(prof, buffer_span(&name));
}

// A program wakes itself through a pipe of which it keeps both ends, and those
// were made side by side.
static bool is_own_pipe(struct tracker *tracker, struct task_id id, int fd,
			const struct wait_target *target)
{
	if (target->source != HOLDER_AT_OTHER_END ||
	    target->other_end.access != S_IWUSR || fd == INT_MAX)
		return false;

	AUTO_FREE char *path = proc_path(id, "fd/%d", fd + 1);

	return proc_link(path, &tracker->text) &&
	       span_is(buffer_span(&tracker->text),
		       profile_text(tracker->run.prof, target->other_end.link));
}

// Only a handler could turn a child's exit into a write to such a pipe.
static bool catches_child_signal(struct tracker *tracker, struct task_id id)
{
	uint64_t caught = 0;

	return proc_file(id, "status", &tracker->text) &&
	       span_to_hex(proc_field(buffer_span(&tracker->text), "SigCgt:"),
			   &caught) &&
	       caught >> (SIGCHLD - 1) & 1;
}

struct wait_target descriptor_target(struct tracker *tracker, struct task_id id,
				     int fd, bool writes)
{
	struct wait_target target = member_target(tracker, id, fd, writes);

	if (is_own_pipe(tracker, id, fd, &target))
		target.ends_with_child = catches_child_signal(tracker, id);
	return target;
}

// A set has a holder only if it is one thing beside timers and events, as a
// client's connection is, or the pipes from a process's only child.
static struct wait_target describe_set(struct tracker *tracker,
				       struct task_id id,
				       const watched_fd_vec *fds)
{
	AUTO_TABLE member_table members = { 0 };
	struct wait_target set = { 0 };
	size_t sources = 0, pipes = 0;
	bool listens = false, wakes_itself = false;

	for (size_t i = 0; i < fds->len; i++) {
		if (i >= MOST_MEMBERS_READ && i + MOST_MEMBERS_READ < fds->len)
			continue;

		const struct wait_target one = member_target(
			tracker, id, fds->at[i].fd, fds->at[i].writes);
		const struct set_member member = { one.name_in_set ?: one.name,
						   one.kind };

		if (one.name)
			table_intern(&members, &member);
		if (one.kind == WAIT_TIMER || one.kind == WAIT_EVENT)
			continue;
		if (is_own_pipe(tracker, id, fds->at[i].fd, &one)) {
			wakes_itself = true;
			continue;
		}
		set = sources++ ? set : one;
		pipes += one.ends_with_child;
		listens |= one.kind == WAIT_CLIENT;
	}
	if (!members.len)
		return set;
	if (sources > 1 && (pipes < sources ||
			    tracker_process(tracker, id.pid)->children != 1))
		set = (struct wait_target){ 0 };
	if (set.source == HOLDER_AT_OTHER_END)
		set.other_end.may_be_lifeline =
			set.kind == WAIT_PIPE && fds->len > 1;
	set.name = name_set(tracker->run.prof, &members);
	set.kind = listens ? WAIT_CLIENT : members.at[0].kind;
	set.ends_with_child =
		pipes == sources &&
		(pipes || (wakes_itself && catches_child_signal(tracker, id)));
	return set;
}

static struct known_set *known_set(struct tracker *tracker, struct task_id id,
				   const void *what, size_t len)
{
	const struct known_set key = { .hash = hash_bytes(what, len,
							  (uint64_t)id.pid) };

	return table_entry_before(&tracker->waits.sets, &key, target);
}

static void remember_set(struct tracker *tracker, struct known_set *known,
			 struct task_id id, const watched_fd_vec *fds,
			 uint64_t begun_ns)
{
	known->target = describe_set(tracker, id, fds);
	if (fds->len > SMALL_SET)
		known->good_until_ns = wait_search_end(tracker, begun_ns);
}

struct wait_target descriptor_set_target(struct tracker *tracker,
					 struct task_id id,
					 const watched_fd_vec *fds)
{
	if (fds->len == 1)
		return descriptor_target(tracker, id, fds->at[0].fd,
					 fds->at[0].writes);
	if (fds->len <= SMALL_SET)
		return describe_set(tracker, id, fds);

	struct known_set *known =
		known_set(tracker, id, fds->at, fds->len * sizeof(*fds->at));
	const uint64_t begun_ns = wait_search_begin(tracker);

	if (begun_ns > known->good_until_ns)
		remember_set(tracker, known, id, fds, begun_ns);
	return known->target;
}

struct wait_target epoll_target(struct tracker *tracker, struct task_id id,
				int fd)
{
	AUTO_FREE char *name = xasprintf("fdinfo/%d", fd);
	AUTO_VEC watched_fd_vec fds = { 0 };
	struct known_set *known = known_set(tracker, id, &fd, sizeof(fd));
	const uint64_t begun_ns = known->good_until_ns
					  ? wait_search_begin(tracker)
					  : monotonic_ns();

	if (begun_ns <= known->good_until_ns ||
	    !proc_file(id, name, &tracker->text))
		return known->target;
	// "tfd:  5 events:  19 data: ..."
	for (struct span rest = buffer_span(&tracker->text); rest.len;) {
		struct span line = span_cut(&rest, '\n');
		uint64_t member = 0, events = 0;

		if (span_is(span_word(&line), "tfd:") &&
		    span_to_u64(span_word(&line), &member) &&
		    span_word(&line).len &&
		    span_to_hex(span_word(&line), &events))
			vec_push(&fds,
				 (struct watched_fd){
					 (int)member,
					 (events & (EPOLLIN | EPOLLOUT)) ==
						 EPOLLOUT });
	}
	known->good_until_ns = 0;
	remember_set(tracker, known, id, &fds, begun_ns);
	if (!fds.len) {
		known->target.kind = WAIT_TIMER;
		known->target.name = profile_string(tracker->run.prof, "timer");
	}
	return known->target;
}
