// Preloaded into a server that would listen on every address: it gets a free
// port on loopback instead, which is written to the file `port`.
#define _GNU_SOURCE
#include <arpa/inet.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <unistd.h>

int bind(int fd, __CONST_SOCKADDR_ARG wanted, socklen_t len)
{
	struct sockaddr_in v4 = { AF_INET, 0, { htonl(INADDR_LOOPBACK) } };
	struct sockaddr_in6 v6 = { AF_INET6 };
	const int family = wanted.__sockaddr__->sa_family;
	struct sockaddr *given = family == AF_INET ? (void *)&v4 : (void *)&v6;

	if (family != AF_INET && family != AF_INET6)
		return syscall(SYS_bind, fd, wanted.__sockaddr__, len);
	inet_pton(AF_INET6, "::ffff:127.0.0.1", &v6.sin6_addr);
	if (syscall(SYS_bind, fd, given, len) || getsockname(fd, given, &len))
		return -1;

	FILE *file = fopen("port", "w");

	fprintf(file, "%d\n", ntohs(v4.sin_port | v6.sin6_port));
	return fclose(file);
}
