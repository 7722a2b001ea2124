// Writes a gmon.out with chosen samples and calls, for any binary.
//   write_gmon LOW HIGH [ADDRESS:SAMPLES | RETURN:ENTRY:CALLS]... > gmon.out
// Numbers are as in C. Bins are 4 bytes wide, and the rate is 100 Hz. If
// GMON_BSD is set, the layout is that of 64-bit MinGW.
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

static void put(uint64_t value, int size)
{
	for (int i = 0; i < size; i++)
		putchar((int)(value >> 8 * i & 0xff));
}

int main(int argc, char **argv)
{
	const uint64_t low = strtoull(argv[1], NULL, 0) / 4 * 4;
	const uint64_t count = (strtoull(argv[2], NULL, 0) - low + 3) / 4;
	uint16_t *bins = calloc(count, sizeof(*bins));
	const int is_bsd = getenv("GMON_BSD") != NULL;
	long long a, b, c;

	for (int i = 3; i < argc; i++)
		if (sscanf(argv[i], "%lli:%lli:%lli", &a, &b, &c) == 2)
			bins[(a - low) / 4] += b;
	if (!is_bsd)
		fwrite("gmon\1\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0", 1, 21, stdout);
	put(low, 8);
	put(low + 4 * count, 8);
	put(is_bsd ? 40 + 2 * count : count, 4);
	if (is_bsd)
		put(0x51879, 4);
	put(100, 4);
	if (is_bsd)
		fwrite((char[12]){ 0 }, 1, 12, stdout);
	else
		fwrite("seconds\0\0\0\0\0\0\0\0s", 1, 16, stdout);
	for (uint64_t i = 0; i < count; i++)
		put(bins[i], 2);
	for (int i = 3; i < argc; i++)
		if (sscanf(argv[i], "%lli:%lli:%lli", &a, &b, &c) == 3) {
			put(1, !is_bsd);
			put(low + (a - low) / 16 * 16, 8);
			put(b, 8);
			put(c, is_bsd ? 8 : 4);
		}
	return 0;
}
