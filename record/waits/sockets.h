// What is at the other end of a socket.
#pragma once

#include "record/tracker.h"

// `path` leads to the socket, through /proc.
struct known_socket socket_describe(struct tracker *tracker, struct task_id id,
				    const char *path, uint64_t inode);

// Adds to the cache the sockets in the text of two tables in /proc/net: `tcp`
// and `tcp6`, or `udp` and `udp6`.
void sockets_learn_inet(struct wait_cache *cache, struct profile *prof,
			struct span text, bool is_tcp);
