#include "record/waits/sockets.h"

#include <arpa/inet.h>
#include <inttypes.h>
#include <linux/netlink.h>
#include <linux/rtnetlink.h>
#include <linux/sock_diag.h>
#include <linux/unix_diag.h>
#include <sys/xattr.h>

#include "base/file.h"

enum {
	TCP_STATE_LISTEN = 0xa,
	// In /proc/net/tcp, between a socket's state and its inode.
	FIELDS_BEFORE_INODE = 5,
	UNIX_FLAG_LISTENS = 0x10000,
	PROTOCOL_NAME_BYTES = 32,
	MOST_SEARCHES = 3,
};

// An IPv4 address is kept as IPv6 maps it, so that both ends of a connection
// agree whichever kind of socket each has.
struct endpoint {
	uint32_t words[4];
	uint32_t port;
};

struct inet_socket {
	struct endpoint local, remote;

	// Not part of the key.
	uint64_t inode;
	bool listens;
};

typedef TABLE(struct inet_socket) inet_table;

static void keep(struct wait_cache *cache, const struct known_socket *socket)
{
	struct known_socket *kept =
		table_entry_before(&cache->sockets, socket, kind);
	const uint32_t searches = kept->searches;

	*kept = *socket;
	kept->searches = searches + 1;
}

// "0100007F:1538": words as they lie in memory, and then the port.
static bool parse_endpoint(struct span text, struct endpoint *end_out)
{
	const size_t digits = 2 * sizeof(uint32_t);
	struct span words = span_cut(&text, ':');
	uint64_t value = 0;

	*end_out = (struct endpoint){ .words[2] = htonl(0xffff) };
	for (size_t i = words.len == digits ? 3 : 0; i < 4; i++) {
		if (!span_to_hex(span_first(words, digits), &value))
			return false;
		end_out->words[i] = (uint32_t)value;
		words = span_after(words, digits);
	}
	if (!span_to_hex(text, &value))
		return false;
	end_out->port = (uint32_t)value;
	return true;
}

static str_id name_endpoint(struct profile *prof, const char *prefix,
			    const struct endpoint *end)
{
	const bool is_v4 = !end->words[0] && !end->words[1] &&
			   end->words[2] == htonl(0xffff);
	const bool is_any =
		!end->words[3] &&
		(is_v4 || (!end->words[0] && !end->words[1] && !end->words[2]));
	char address[INET6_ADDRSTRLEN] = "*";

	if (!is_any)
		inet_ntop(is_v4 ? AF_INET : AF_INET6,
			  &end->words[is_v4 ? 3 : 0], address, sizeof(address));
	return profile_printf(
		prof, is_v4 || is_any ? "%s%s:%" PRIu32 : "%s[%s]:%" PRIu32,
		prefix, address, end->port);
}

static void parse_inet(struct span text, inet_table *sockets_out)
{
	while (text.len) {
		struct span line = span_cut(&text, '\n');
		struct inet_socket socket = { 0 };
		uint64_t state = 0;

		span_word(&line);
		if (!parse_endpoint(span_word(&line), &socket.local) ||
		    !parse_endpoint(span_word(&line), &socket.remote) ||
		    !span_to_hex(span_word(&line), &state))
			continue;
		for (int i = 0; i < FIELDS_BEFORE_INODE; i++)
			span_word(&line);
		socket.listens = state == TCP_STATE_LISTEN;
		// One that is closed, or not yet accepted, has no inode.
		if (!span_to_u64(span_word(&line), &socket.inode) ||
		    !socket.inode)
			continue;
		// Several may listen on one port, and none has a peer.
		if (!socket.remote.port)
			memcpy(socket.remote.words, &socket.inode,
			       sizeof(socket.inode));
		table_intern_before(sockets_out, &socket, inode);
	}
}

void sockets_learn_inet(struct wait_cache *cache, struct profile *prof,
			struct span text, bool is_tcp)
{
	AUTO_TABLE inet_table sockets = { 0 };
	// By port: what the socket that listens there is called.
	AUTO_VEC u32_vec listeners = { 0 };

	parse_inet(text, &sockets);
	vec_each (socket, &sockets) {
		const uint16_t port = (uint16_t)socket->local.port;

		if (!socket->listens)
			continue;
		vec_extend(&listeners, (size_t)port + 1);
		listeners.at[port] =
			name_endpoint(prof, "clients of ", &socket->local);
	}
	vec_each (socket, &sockets) {
		const struct inet_socket reverse = { .local = socket->remote,
						     .remote = socket->local };
		const uint32_t peer =
			table_find_before(&sockets, &reverse, inode);
		const uint32_t port = socket->local.port;
		struct known_socket known = {
			.inode = socket->inode,
			.name_in_set =
				port < listeners.len ? listeners.at[port] : 0,
			.peer_inode =
				peer == TABLE_NONE ? 0 : sockets.at[peer].inode
		};

		known.kind = known.name_in_set || !socket->remote.port
				     ? WAIT_CLIENT
				     : WAIT_PEER;
		known.name = socket->remote.port
				     ? name_endpoint(prof, "", &socket->remote)
				     : name_endpoint(prof,
						     is_tcp ? "connections to "
							    : "datagrams to ",
						     &socket->local);
		keep(cache, &known);
	}
}

// The tables in /proc/net that list a protocol's sockets; null if none do. An
// MPTCP socket's subflows are TCP sockets with its inode.
static const char *table_of(struct span protocol)
{
	if (span_starts(protocol, "TCP") || span_starts(protocol, "MPTCP"))
		return "net/tcp";
	if (span_is(protocol, "UDP-Lite") || span_starts(protocol, "UDPLITE"))
		return "net/udplite";
	return span_starts(protocol, "UDP") ? "net/udp" : NULL;
}

static void learn_inet(struct tracker *tracker, struct task_id id,
		       const char *table)
{
	SCOPED(buffer_clear) struct buffer text = { 0 };
	AUTO_FREE char *table6 = xasprintf("%s6", table);

	proc_file(id, table, &text);
	if (proc_file(id, table6, &tracker->text))
		buffer_put_span(&text, buffer_span(&tracker->text));
	sockets_learn_inet(&tracker->waits, tracker->run.prof,
			   buffer_span(&text), !strcmp(table, "net/tcp"));
}

// /proc does not tell a Unix socket's peer, so the kernel is asked as `ss` asks
// it. Zero if there is none, or it is in another network namespace.
static uint64_t unix_peer(uint64_t inode)
{
	const struct {
		struct nlmsghdr header;
		struct unix_diag_req body;
	} request = { { .nlmsg_len = sizeof(request),
			.nlmsg_type = SOCK_DIAG_BY_FAMILY,
			.nlmsg_flags = NLM_F_REQUEST },
		      { .sdiag_family = AF_UNIX,
			.udiag_ino = (uint32_t)inode,
			.udiag_show = UDIAG_SHOW_PEER,
			.udiag_cookie = { UINT32_MAX, UINT32_MAX } } };
	// What was asked for is the first attribute.
	struct {
		struct nlmsghdr header;
		struct unix_diag_msg body;
		struct rtattr attribute;
		uint32_t peer;
	} reply;
	SCOPED(file_close)
	int fd = socket(AF_NETLINK, SOCK_DGRAM | SOCK_CLOEXEC,
			NETLINK_SOCK_DIAG);

	if (fd < 0 || send(fd, &request, sizeof(request), 0) < 0 ||
	    recv(fd, &reply, sizeof(reply), MSG_DONTWAIT) != sizeof(reply))
		return 0;
	return reply.header.nlmsg_type == SOCK_DIAG_BY_FAMILY &&
			       reply.attribute.rta_type == UNIX_DIAG_PEER
		       ? reply.peer
		       : 0;
}

// From "NUM REFS PROTOCOL FLAGS TYPE STATE INODE PATH"; empty if it has none.
static struct span unix_path(struct span text, uint64_t inode,
			     uint64_t *flags_out)
{
	while (inode && text.len) {
		struct span line = span_cut(&text, '\n');
		struct span fields[7];
		uint64_t found = 0;

		for (size_t i = 0; i < ARRAY_LEN(fields); i++)
			fields[i] = span_word(&line);
		if (span_to_u64(fields[6], &found) && found == inode &&
		    span_to_hex(fields[3], flags_out))
			return span_trim(line);
	}
	return span_of("");
}

static void learn_unix(struct tracker *tracker, struct task_id id,
		       uint64_t inode)
{
	struct profile *prof = tracker->run.prof;
	struct known_socket known = { .inode = inode,
				      .peer_inode = unix_peer(inode) };
	uint64_t flags = 0, peer_flags = 0;

	proc_file(id, "net/unix", &tracker->text);

	const struct span text = buffer_span(&tracker->text);
	const struct span own = unix_path(text, inode, &flags);
	const struct span peer = unix_path(text, known.peer_inode, &peer_flags);

	if (peer.len) {
		known.kind = WAIT_PEER;
		known.name = profile_intern(prof, peer);
	} else if (own.len) {
		known.kind = WAIT_CLIENT;
		known.name = profile_printf(prof, "%s %.*s",
					    flags & UNIX_FLAG_LISTENS
						    ? "connections to"
						    : "a client of",
					    SPAN_ARG(own));
		known.name_in_set =
			profile_printf(prof, "clients of %.*s", SPAN_ARG(own));
	} else if (known.peer_inode) {
		known.kind = WAIT_PIPE;
		known.name = profile_string(prof, "socket pair");
	} else {
		return;
	}
	keep(&tracker->waits, &known);
}

static const struct known_socket *find(const struct wait_cache *cache,
				       uint64_t inode)
{
	const struct known_socket key = { .inode = inode };

	return table_get_before(&cache->sockets, &key, kind);
}

static void learn(struct tracker *tracker, struct task_id id, uint64_t inode,
		  struct span protocol)
{
	const uint64_t begun_ns = wait_search_begin(tracker);

	if (!begun_ns)
		return;
	if (span_starts(protocol, "UNIX"))
		learn_unix(tracker, id, inode);
	else if (table_of(protocol))
		learn_inet(tracker, id, table_of(protocol));
	wait_search_end(tracker, begun_ns);
}

// Of a socket that no table lists.
static enum wait_kind kind_of_protocol(struct span protocol)
{
	if (span_is(protocol, "NETLINK"))
		return WAIT_EVENT;
	if (span_starts(protocol, "PING"))
		return WAIT_PEER;
	return span_is(protocol, "PACKET") || span_starts(protocol, "RAW")
		       ? WAIT_CLIENT
		       : WAIT_UNKNOWN;
}

struct known_socket socket_describe(struct tracker *tracker, struct task_id id,
				    const char *path, uint64_t inode)
{
	const struct known_socket *known = find(&tracker->waits, inode);
	char protocol[PROTOCOL_NAME_BYTES] = "";

	// A connection gets its other end only once it is accepted.
	if (known && (known->peer_inode || known->kind != WAIT_PEER ||
		      known->searches >= MOST_SEARCHES))
		return *known;
	if (getxattr(path, "system.sockprotoname", protocol,
		     sizeof(protocol) - 1) > 0)
		learn(tracker, id, inode, span_of(protocol));
	known = find(&tracker->waits, inode);
	if (!known)
		return (struct known_socket){
			.kind = kind_of_protocol(span_of(protocol)),
			.name = profile_printf(tracker->run.prof, "%s%ssocket",
					       protocol, *protocol ? " " : "")
		};
	return *known;
}
