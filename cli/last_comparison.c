#include "cli/last_comparison.h"

#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

#include "base/file.h"

#define LAST "last-comparison"
// It holds the two commands and the line at which their outputs differ, each
// followed by a NUL.
#define ABOUT "commands"

// Null if the user has no cache folder. The caller frees it.
static char *path_in_cache(const char *name)
{
	const char *cache = getenv("XDG_CACHE_HOME"), *home = getenv("HOME");

	if (cache && *cache == '/')
		return xasprintf("%s/profkit/%s", cache, name);
	return home && *home ? xasprintf("%s/.cache/profkit/%s", home, name)
			     : NULL;
}

char *last_comparison_draft(void)
{
	AUTO_FREE char *path = path_in_cache("comparison-XXXXXX");

	if (!path)
		return NULL;

	AUTO_FREE char *own = path_folder(path);
	AUTO_FREE char *cache = path_folder(own);

	mkdir(cache, 0700);
	mkdir(own, 0700);
	return mkdtemp(path) ? TAKE(path) : NULL;
}

static void remove_file(const char *path, void *unused)
{
	(void)unused;
	unlink(path);
}

void last_comparison_forget(void)
{
	AUTO_FREE char *last = path_in_cache(LAST);

	if (!last)
		return;
	file_walk(last, 0, remove_file, NULL);
	rmdir(last);
}

bool last_comparison_keep(struct rounds *rounds)
{
	AUTO_FREE char *last = path_in_cache(LAST);
	AUTO_FREE char *about = xasprintf("%s/" ABOUT, rounds->folder);
	FILE *file = fopen(about, "we");

	if (!file)
		return false;
	fprintf(file, "%s%c%s%c%" PRIu64 "%c", rounds->commands[SIDE_OLD], 0,
		rounds->commands[SIDE_NEW], 0, rounds->differing_line, 0);
	last_comparison_forget();
	if (fclose(file) || rename(rounds->folder, last)) {
		unlink(about);
		return false;
	}
	rounds->is_temporary = false;
	return true;
}

static void add_recording(const char *path, void *context)
{
	struct rounds *rounds = context;
	const enum side side = rounds_side_of(path);

	if (side < SIDE_COUNT)
		vec_push(&rounds->recordings[side], xstrdup(path));
}

struct error *last_comparison_open(struct rounds *rounds_out)
{
	AUTO_FREE char *about = path_in_cache(LAST "/" ABOUT);
	SCOPED(buffer_clear) struct buffer text = { 0 };

	if (about && file_read(about, &text)) {
		rounds_out->folder = path_folder(about);
		file_walk(rounds_out->folder, 0, add_recording, rounds_out);
	}
	if (!rounds_out->recordings[SIDE_OLD].len ||
	    !rounds_out->recordings[SIDE_NEW].len)
		return error_add_line(
			error_new("--last: no comparison has been kept"),
			"Run one first. After --keep DIR, use 'profkit diff "
			"--old "
			"DIR/old.* --new DIR/new.*'.");

	struct span rest = buffer_span(&text);

	for (enum side side = 0; side < SIDE_COUNT; side++) {
		const struct span command = span_cut(&rest, '\0');

		rounds_out->commands[side] = span_dup(command);
	}
	span_to_u64(span_cut(&rest, '\0'), &rounds_out->differing_line);
	return NULL;
}
