// What a file descriptor of a recorded thread stands for.
#pragma once

#include "record/tracker.h"

struct watched_fd {
	int fd;
	// 1 if the thread waits for room to write.
	uint32_t writes;
};

typedef VEC(struct watched_fd) watched_fd_vec;

struct wait_target descriptor_target(struct tracker *tracker, struct task_id id,
				     int fd, bool writes);
// A wait for any of several.
struct wait_target descriptor_set_target(struct tracker *tracker,
					 struct task_id id,
					 const watched_fd_vec *fds);
struct wait_target epoll_target(struct tracker *tracker, struct task_id id,
				int fd);
struct wait_target file_lock_target(struct tracker *tracker, struct task_id id,
				    int fd);
