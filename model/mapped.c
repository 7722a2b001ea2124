#include "model/mapped.h"

#include <inttypes.h>

bool mapped_has_no_file(struct span path)
{
	static const char *const prefixes[] = {
		"//anon", "/dev/zero", "/anon_hugepage",
		"/SYSV",  "/memfd:",   "[heap]",
		"[stack", "[anon:",    "[anon_shmem:",
	};

	for (size_t i = 0; i < ARRAY_LEN(prefixes); i++)
		if (span_starts(path, prefixes[i]))
			return true;
	return !path.len;
}

bool mapped_is_vdso(struct span path)
{
	return span_starts(path, "[vdso");
}

struct span mapped_file(struct span path)
{
	static const char deleted[] = " (deleted)";

	if (span_ends(path, deleted))
		path.len -= strlen(deleted);
	return path;
}

char *mapped_perf_map(int32_t pid)
{
	return xasprintf("/tmp/perf-%" PRId32 ".map", pid);
}
