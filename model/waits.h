// What kind of thing a blocked thread waits for: the label `wait_kind`.
#pragma once

#include "model/labels.h"

#define LABEL_WAIT_KIND "wait_kind"
// On a process's rows: the process that started it, and the sibling that had
// last exited by then.
#define LABEL_PARENT "parent"
#define LABEL_STARTED_AFTER "started_after"

enum wait_kind {
	WAIT_UNKNOWN,
	// A mutex, a rwlock or a file lock.
	WAIT_LOCK,
	// The end of another thread, or of a child process.
	WAIT_THREAD,
	WAIT_CHILD,
	WAIT_FILE,
	// A connection that the program made, or room to write in any.
	WAIT_PEER,
	// From here on, a thread that has no work may wait so.
	// A condition variable, a semaphore, a barrier or any other futex.
	WAIT_CONDITION,
	WAIT_PIPE,
	// New connections, datagrams, or requests on accepted connections.
	WAIT_CLIENT,
	WAIT_TIMER,
	// A signal, a terminal, an eventfd and the like.
	WAIT_EVENT,
	// Its runtime has parked it for lack of work, so it is idle meanwhile.
	WAIT_PARKED,
	WAIT_KIND_COUNT,
};

// WAIT_UNKNOWN has no name.
extern const char *const wait_kind_names[WAIT_KIND_COUNT];

// Zero if the row lacks the key.
static inline str_id row_label(const struct profile *prof,
			       const struct row *row, const char *key)
{
	return label_value(prof, row_context(prof, row)->labels, key);
}

enum wait_kind context_wait_kind(const struct profile *prof,
				 const struct context *context);
