/* Code made at run time (x86-64), which belongs to no file.
 *   cc -O1 jit.c -o jit && perf record ./jit [map]
 * With "map" it describes the code in /tmp/perf-PID.map and prints that path.
 * Truth: all the time is in the generated loop, named "made at run time". */
#include "burn.h"
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>
int main(int argc, char **argv)
{
	static const unsigned char loop[] = {
		0x48, 0xff, 0xcf, 0x75, 0xfb, 0xc3
	}; /* dec rdi; jnz; ret */
	void *code = mmap(0, 4096, PROT_READ | PROT_WRITE | PROT_EXEC,
			  MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	(void)argv;
	if (code == MAP_FAILED)
		return 2;
	memcpy(code, loop, sizeof loop);
	if (argc > 1) {
		char path[64];
		snprintf(path, sizeof path, "/tmp/perf-%d.map", getpid());
		FILE *map = fopen(path, "w");
		if (!map)
			return 2;
		fprintf(map, "%lx %zx made at run time\n", (unsigned long)code,
			sizeof loop);
		fclose(map);
		puts(path);
	}
	while (cpu_s() < 0.4)
		((void (*)(long))code)(2000000);
	return 0;
}
