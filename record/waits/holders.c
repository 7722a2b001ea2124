#include "record/waits/holders.h"

#include <dirent.h>
#include <fcntl.h>
#include <limits.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"

// In a long wait, the holder's stack is taken after this part of it again. Each
// new stack makes a row.
#define FOLLOW_BACKOFF 16
#define LONGEST_FOLLOW_PAUSE_NS (25 * NS_PER_MS)

static pid_t inner_tid_of(struct live_thread *thread)
{
	if (!thread->inner_tid)
		thread->inner_tid = proc_inner_id(thread->id);
	return thread->inner_tid;
}

static bool share_pid_namespace(struct task_id a, struct task_id b)
{
	AUTO_FREE char *path_a = proc_path(a, "ns/pid");
	AUTO_FREE char *path_b = proc_path(b, "ns/pid");
	struct stat of_a, of_b;

	return !stat(path_a, &of_a) && !stat(path_b, &of_b) &&
	       of_a.st_ino == of_b.st_ino;
}

pid_t holder_by_inner_id(struct tracker *tracker, struct live_thread *thread,
			 pid_t inner_tid, bool any_process)
{
	if (inner_tid <= 0 || inner_tid == inner_tid_of(thread))
		return 0;
	if (thread->inner_tid == thread->id.tid) {
		const struct live_thread *other =
			tracker_thread(tracker, inner_tid);

		return other && (any_process ||
				 other->process == thread->process)
			       ? inner_tid
			       : 0;
	}
	vec_each (each, &tracker->threads) {
		struct live_thread *other = *each;
		const bool is_sibling = other->process == thread->process;

		if (!other->ended && (is_sibling || any_process) &&
		    inner_tid_of(other) == inner_tid &&
		    (is_sibling || share_pid_namespace(thread->id, other->id)))
			return other->id.tid;
	}
	return 0;
}

// A lock in shared memory may be another process's.
static pid_t owner_in_memory(struct tracker *tracker,
			     struct live_thread *thread)
{
	const struct wait_target *target = &thread->target;
	pid_t owner = 0;

	if (!proc_copy(thread->id, target->owner_addr, &owner, sizeof(owner)))
		return 0;
	return holder_by_inner_id(
		tracker, thread, owner & FUTEX_TID_MASK,
		!(target->futex.operation & FUTEX_PRIVATE_FLAG));
}

static bool has_end(pid_t pid, const char *link, uint32_t access)
{
	AUTO_FREE char *path = proc_path((struct task_id){ pid, pid }, "fd");
	DIR *folder = opendir(path);
	char target[PATH_MAX];
	struct stat status;
	bool found = false;

	if (!folder)
		return false;
	for (const struct dirent *entry; !found && (entry = readdir(folder));) {
		const ssize_t len = readlinkat(dirfd(folder), entry->d_name,
					       target, sizeof(target));

		// The link's own permissions tell how the descriptor is open.
		found = len > 0 &&
			span_is((struct span){ target, (size_t)len }, link) &&
			!fstatat(dirfd(folder), entry->d_name, &status,
				 AT_SYMLINK_NOFOLLOW) &&
			(status.st_mode & access) == access;
	}
	closedir(folder);
	return found;
}

static bool is_among(const u32_vec *pids, pid_t pid)
{
	vec_each (each, pids)
		if (*each == (uint32_t)pid)
			return true;
	return false;
}

static bool is_ancestor(const struct tracker *tracker, pid_t other, pid_t pid)
{
	// The count bounds the walk, since ids are reused.
	for (size_t left = tracker->threads.len; left && pid != other; left--) {
		const struct live_process *process =
			tracker_process(tracker, pid);

		if (!process || !process->parent)
			return false;
		pid = process->parent;
	}
	return pid == other;
}

// Children inherit descriptors. So of several processes that have the end, the
// one that the others got it from is taken, if there is just one such.
static pid_t search_other_end(struct tracker *tracker, struct other_end end,
			      pid_t waiter)
{
	const char *link = profile_text(tracker->run.prof, end.link);
	AUTO_VEC u32_vec pids = { 0 };
	pid_t found = 0;

	if (has_end(waiter, link, end.access))
		return 0;
	vec_each (each, &tracker->threads) {
		const struct task_id id = (*each)->id;

		if (!(*each)->ended && id.tid == id.pid && id.pid != waiter &&
		    has_end(id.pid, link, end.access))
			vec_push(&pids, (uint32_t)id.pid);
	}
	vec_each (pid, &pids) {
		if (is_among(&pids,
			     tracker_process(tracker, (pid_t)*pid)->parent))
			continue;
		if (found)
			return 0;
		found = (pid_t)*pid;
	}
	return end.may_be_lifeline && is_ancestor(tracker, found, waiter)
		       ? 0
		       : found;
}

static pid_t holder_at_other_end(struct tracker *tracker,
				 const struct live_thread *thread, bool afresh)
{
	const struct known_end key = { .end = thread->target.other_end,
				       .waiter = thread->id.pid };
	struct known_end *known =
		table_entry_before(&tracker->waits.ends, &key, holder);
	const uint64_t begun_ns = wait_search_begin(tracker);

	if (known->holder && !tracker_thread(tracker, known->holder))
		*known = key;
	if (begun_ns > (afresh ? 0 : known->good_until_ns)) {
		known->holder = search_other_end(tracker, key.end, key.waiter);
		known->good_until_ns = wait_search_end(tracker, begun_ns);
	}
	return known->holder;
}

// "1: FLOCK ADVISORY WRITE 420 fd:01:1234 0 EOF", and below it a line with "->"
// after the number for each waiter. Going by the waiter's own line settles the
// device and the range of bytes. The pid of an open file's lock is -1.
pid_t file_lock_holder(struct span locks, uint64_t inode, pid_t waiter)
{
	uint64_t above = 0, holder = 0;

	while (locks.len) {
		struct span line = span_cut(&locks, '\n');
		const bool waits = span_has(line, "->");
		struct span fields[6];
		uint64_t pid = 0, locked = 0;

		if (waits)
			span_word(&line);
		for (size_t i = 0; i < ARRAY_LEN(fields); i++)
			fields[i] = span_word(&line);
		span_cut(&fields[5], ':');
		span_cut(&fields[5], ':');
		if (!span_to_u64(fields[4], &pid))
			pid = 0;
		if (!waits)
			above = pid;
		if (!waits || (pid && pid != (uint64_t)waiter) ||
		    !span_to_u64(fields[5], &locked) || locked != inode)
			continue;
		if (!above || (holder && above != holder))
			return 0;
		holder = above;
	}
	return holder == (uint64_t)waiter ? 0 : (pid_t)holder;
}

static pid_t holder_of_file_lock(struct tracker *tracker,
				 const struct live_thread *thread)
{
	const uint64_t begun_ns = wait_search_begin(tracker);

	tracker->text.len = 0;
	if (!begun_ns || !file_read("/proc/locks", &tracker->text))
		return 0;
	wait_search_end(tracker, begun_ns);
	return file_lock_holder(buffer_span(&tracker->text),
				thread->target.locked_inode, thread->id.pid);
}

static str_id name_outsider(struct tracker *tracker, pid_t pid)
{
	struct task_status status;

	if (!pid || tracker_thread(tracker, pid) ||
	    !proc_status((struct task_id){ pid, pid }, &status))
		return 0;
	return profile_thread(tracker->run.prof, span_of(status.name), pid);
}

static void seek(struct tracker *tracker, struct live_thread *thread,
		 uint64_t time_ns)
{
	struct wait_target *target = &thread->target;
	const pid_t before = target->holder;

	if (target->source == HOLDER_IN_MEMORY)
		target->holder = owner_in_memory(tracker, thread);
	if (target->source == HOLDER_AT_OTHER_END)
		target->holder = holder_at_other_end(tracker, thread,
						     target->sought_ns != 0);
	if (target->source == HOLDER_OF_FILE_LOCK) {
		target->holder = holder_of_file_lock(tracker, thread);
		target->outsider = name_outsider(tracker, target->holder);
	}
	if (target->holder != before || !target->sought_ns)
		target->held_ns = time_ns;
	target->sought_ns = time_ns;
}

void holder_find(struct tracker *tracker, struct live_thread *thread)
{
	const struct wait_target *target = &thread->target;

	if (!target->source)
		return;
	seek(tracker, thread, target->seen_ns);

	const struct live_thread *holder =
		tracker_thread(tracker, target->holder);

	thread->account.wait.seen.holder =
		holder ? holder->account.thread : target->outsider;
	// A futex that holds the owner's id has flags beside it.
	if (holder && tracker->timer && target->source == HOLDER_IN_MEMORY &&
	    target->owner_addr != target->futex.run_addr)
		timer_sampler_watch(tracker->timer, thread->id.pid,
				    target->owner_addr, target->name);
}

// A search is slow, so it is repeated only each time the wait has grown by
// half.
static bool is_due(const struct tracker *tracker,
		   const struct wait_target *target, uint64_t now_ns,
		   uint64_t pause_ns)
{
	if (target->source == HOLDER_IN_MEMORY)
		return now_ns > target->sought_ns + pause_ns;
	if (target->source == HOLDER_GIVEN)
		return false;
	if (target->holder && !target->outsider &&
	    !tracker_thread(tracker, target->holder))
		return true;
	return (!target->holder || target->source == HOLDER_OF_FILE_LOCK) &&
	       now_ns > target->sought_ns + 2 * tracker->run.poll_ns +
				(target->sought_ns - target->seen_ns) / 2;
}

// Where the holder is known to have been during the wait; zero if nowhere.
static uint32_t stack_meanwhile(struct tracker *tracker,
				const struct live_thread *thread,
				const struct live_thread *holder)
{
	const struct wait_target *target = &thread->target;
	const struct thread_account *theirs = &holder->account;
	const bool is_lock = target->source == HOLDER_IN_MEMORY;
	// Only switch records tell just when the wait began.
	const uint64_t since_ns =
		thread->account.exact && target->held_ns == target->seen_ns
			? thread->account.wait.start_ns
			: target->held_ns;

	// Which of a process's threads it is up to is not known.
	if (!is_lock && target->source != HOLDER_GIVEN &&
	    holder->process->threads > 1)
		return 0;
	if (theirs->line.state == STATE_BLOCKED)
		return is_lock && (theirs->wait.seen.waits_on == target->name ||
				   theirs->wait.start_ns > target->sought_ns)
			       ? 0
			       : theirs->wait.seen.stack;
	if (theirs->last_sample_ns < MAX(since_ns, theirs->woken_ns) ||
	    (is_lock && theirs->last_sample_ns > target->sought_ns))
		return 0;
	if (is_lock && !tracker->timer && theirs->last_sample.stack)
		run_account_critical_stack(&tracker->run, target->name,
					   theirs->last_sample.stack);
	return theirs->last_sample.stack;
}

void holder_follow(struct tracker *tracker, struct live_thread *thread,
		   uint64_t pause_ns)
{
	struct wait_target *target = &thread->target;
	struct thread_account *account = &thread->account;
	// Up to then it is known to have been blocked.
	const uint64_t now_ns =
		account->exact ? tracker->current_ns : account->counted_ns;
	const uint64_t age_ns = subtract_saturating(now_ns, target->seen_ns);
	uint32_t stack = 0;

	if (!target->source)
		return;
	if (age_ns && is_due(tracker, target, now_ns, pause_ns))
		seek(tracker, thread, now_ns);

	const struct live_thread *holder =
		tracker_thread(tracker, target->holder);

	// One that has just exited stays the holder until the thread wakes.
	if (!holder && !target->outsider &&
	    (target->source != HOLDER_IN_MEMORY || target->holder))
		return;
	if (holder &&
	    (!account->wait.seen.holder_stack ||
	     holder->account.thread != account->wait.seen.holder ||
	     now_ns >= target->followed_ns + MIN(age_ns / FOLLOW_BACKOFF,
						 LONGEST_FOLLOW_PAUSE_NS))) {
		stack = stack_meanwhile(tracker, thread, holder);
		target->followed_ns = now_ns;
	}
	account_holder(account, now_ns,
		       holder ? holder->account.thread : target->outsider,
		       stack);
}
