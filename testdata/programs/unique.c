// Prints how many different lines a file has. It is the slow program of
// docs/tour.md, which finds out why.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define BUCKETS 64

struct entry {
	struct entry *next;
	char *text;
};

static struct entry *table[BUCKETS];

static unsigned hash(const char *text)
{
	unsigned sum = 0;

	while (*text)
		sum = sum * 31 + (unsigned char)*text++;
	return sum % BUCKETS;
}

static int is_known(const char *text)
{
	for (struct entry *at = table[hash(text)]; at; at = at->next)
		if (strcmp(at->text, text) == 0)
			return 1;
	return 0;
}

static void remember(const char *text)
{
	struct entry **bucket = &table[hash(text)];
	struct entry *entry = malloc(sizeof(*entry));

	if (!entry || !(entry->text = strdup(text)))
		abort();
	entry->next = *bucket;
	*bucket = entry;
}

int main(int argc, char **argv)
{
	FILE *file = argc == 2 ? fopen(argv[1], "r") : NULL;
	char line[256];
	long count = 0;

	if (!file) {
		fputs("usage: unique FILE\n", stderr);
		return 2;
	}
	while (fgets(line, sizeof(line), file)) {
		if (!is_known(line)) {
			remember(line);
			count++;
		}
	}
	printf("%ld\n", count);
	return 0;
}
