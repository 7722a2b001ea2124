/* Does a profiler cut a long blocking write() short?
 * Build: cc -O2 -g -pthread short_write.c -o short_write
 * Run:   ./short_write
 * Truth: one thread writes 1 MiB to a pipe 1000 times while another drains it.
 *        Undisturbed, every write is complete: "short=0", exit status 0.
 *        A signal or a ptrace stop in mid-write returns a partial count.
 */
#include <pthread.h>
#include <stdio.h>
#include <unistd.h>

static char out[1 << 20], in[1 << 16];
static int fd[2];

static void *drain(void *unused)
{
	while (read(fd[0], in, sizeof in) > 0)
		;
	return unused;
}

int main(void)
{
	pthread_t t;
	int cut = 0;
	if (pipe(fd) || pthread_create(&t, NULL, drain, NULL))
		return 2;
	for (int i = 0; i < 1000; i++)
		cut += write(fd[1], out, sizeof out) != sizeof out;
	close(fd[1]);
	pthread_join(t, NULL);
	fprintf(stderr, "short=%d\n", cut);
	return cut != 0;
}
