// libFuzzer's entry points. FUZZ_TARGET names the target, and its seeds are
// first written to the folder FUZZ_CORPUS if that is set.
#include <stdio.h>

#include "tests/fuzz/laws.h"
#include "tests/fuzz/seeds.h"

int LLVMFuzzerInitialize(int *argc, char ***argv);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static const struct target *target;

static void write_seeds(const char *folder)
{
	SCOPED(seeds_clear) seed_vec seeds = seeds_make();

	vec_each (seed, &seeds) {
		if (seed->target != target)
			continue;

		AUTO_FREE char *path =
			xasprintf("%s/seed-%td", folder, seed - seeds.at);
		FILE *file = fopen(path, "w");

		law(file != NULL, "a seed's file opens");
		fwrite(seed->bytes.at, 1, seed->bytes.len, file);
		law(!fclose(file), "a seed is written");
	}
}

int LLVMFuzzerInitialize(int *argc __attribute__((unused)),
			 char ***argv __attribute__((unused)))
{
	const char *name = getenv("FUZZ_TARGET");
	const char *corpus = getenv("FUZZ_CORPUS");

	target = name ? target_named(span_of(name)) : NULL;
	law(target != NULL, "FUZZ_TARGET names a target");
	if (corpus)
		write_seeds(corpus);
	return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	target_run(target, (struct span){ (const char *)data, size });
	return 0;
}
