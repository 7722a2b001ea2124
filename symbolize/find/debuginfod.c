#include "symbolize/find/debuginfod.h"

#include <dlfcn.h>
#include <elfutils/debuginfod.h>
#include <errno.h>

#include "base/clock.h"
#include "base/file.h"

// The time limits, unless DEBUGINFOD_TIMEOUT and DEBUGINFOD_MAXTIME set others.
enum {
	SECONDS_WITHOUT_DATA = 20,
	SECONDS_FOR_A_FILE = 300,
	SECONDS_BETWEEN_REMARKS = 3,
};

static const char *const file_names[] = {
	[DEBUGINFOD_EXECUTABLE] = "executable",
	[DEBUGINFOD_DEBUGINFO] = "debuginfo",
};

void debuginfod_cached(const char *build_id, enum debuginfod_file kind,
		       string_vec *paths_out)
{
	const char *chosen = getenv(DEBUGINFOD_CACHE_PATH_ENV_VAR);
	const char *caches = getenv("XDG_CACHE_HOME");
	const char *home = getenv("HOME");
	const char *name = file_names[kind];

	if (chosen)
		string_vec_add(paths_out, "%s/%s/%s", chosen, build_id, name);
	else if (caches || home)
		string_vec_add(paths_out, "%s%s/debuginfod_client/%s/%s",
			       caches ?: home, caches ? "" : "/.cache",
			       build_id, name);
}

// One file that is being fetched. Times are in seconds.
struct download {
	const char *name;
	uint64_t began, last_data, last_remark;
	long bytes;
	bool timed_out;
};

struct downloader {
	const struct remarks *remarks;
	// Null where it could not be made, and after a time-out.
	debuginfod_client *client;
	__typeof__(debuginfod_end) *end;
	__typeof__(debuginfod_find_debuginfo) *find[ARRAY_LEN(file_names)];
	struct download now;
};

// As in the library, zero is no limit.
static uint64_t limit_of(const char *variable, uint64_t usual)
{
	const char *text = getenv(variable);
	uint64_t seconds = 0;

	if (!text || !span_to_u64(span_of(text), &seconds))
		return usual;
	return seconds ?: UINT64_MAX;
}

#define LOAD(library, function) \
	((__typeof__(function) *)dlsym(library, #function))

// Any result but zero ends the download.
static int on_progress(debuginfod_client *client, long bytes, long total)
{
	struct downloader *active =
		LOAD(RTLD_DEFAULT, debuginfod_get_user_data)(client);
	struct download *download = &active->now;
	const uint64_t now = monotonic_ns() / NS_PER_SECOND;

	// Until a server answers, the library counts its own turns in `bytes`.
	if (!LOAD(RTLD_DEFAULT, debuginfod_get_url)(client))
		bytes = 0;
	if (bytes != download->bytes)
		download->last_data = now;
	download->bytes = bytes;
	if (now - download->last_remark >= SECONDS_BETWEEN_REMARKS) {
		download->last_remark = now;
		if (total > 0)
			remarks_add(active->remarks,
				    "debuginfod: %s: %.1f of %.1f MB",
				    download->name, (double)bytes / 1e6,
				    (double)total / 1e6);
		else if (bytes)
			remarks_add(active->remarks, "debuginfod: %s: %.1f MB",
				    download->name, (double)bytes / 1e6);
		else
			remarks_add(active->remarks,
				    "debuginfod: %s: waiting for the server",
				    download->name);
	}
	download->timed_out =
		now - download->last_data > limit_of(DEBUGINFOD_TIMEOUT_ENV_VAR,
						     SECONDS_WITHOUT_DATA) ||
		now - download->began >
			limit_of("DEBUGINFOD_MAXTIME", SECONDS_FOR_A_FILE);
	return download->timed_out;
}

struct downloader *downloader_new(const struct remarks *remarks)
{
	struct downloader *downloader = xcalloc(1, sizeof(*downloader));
	const char *urls = getenv(DEBUGINFOD_URLS_ENV_VAR);

	downloader->remarks = remarks;
	if (!urls || !span_trim(span_of(urls)).len) {
		remarks_add(remarks, "debuginfod: DEBUGINFOD_URLS names no "
				     "server, so none was asked");
		return downloader;
	}

	// It stays loaded, since curl may leave threads behind.
	void *library = dlopen(DEBUGINFOD_SONAME, RTLD_LAZY | RTLD_GLOBAL);

	if (!library) {
		remarks_add(remarks,
			    "debuginfod needs the package libdebuginfod1: %s",
			    dlerror());
		return downloader;
	}
	downloader->end = LOAD(library, debuginfod_end);
	downloader->find[DEBUGINFOD_EXECUTABLE] =
		LOAD(library, debuginfod_find_executable);
	downloader->find[DEBUGINFOD_DEBUGINFO] =
		LOAD(library, debuginfod_find_debuginfo);
	downloader->client = xcheck(LOAD(library, debuginfod_begin)());
	LOAD(library, debuginfod_set_user_data)(downloader->client, downloader);
	LOAD(library, debuginfod_set_progressfn)
	(downloader->client, on_progress);
	return downloader;
}

static void stop(struct downloader *downloader)
{
	if (downloader->client)
		downloader->end(TAKE(downloader->client));
}

void downloader_free(struct downloader *downloader)
{
	if (downloader)
		stop(downloader);
	free(downloader);
}

char *downloader_get(struct downloader *downloader, const char *build_id,
		     enum debuginfod_file kind, const char *name)
{
	const uint64_t now = monotonic_ns() / NS_PER_SECOND;
	const char *what =
		kind == DEBUGINFOD_DEBUGINFO ? "the debug file of " : "";
	char *path = NULL;

	if (!downloader->client)
		return NULL;
	downloader->now = (struct download){ name, now, now, now, 0, false };

	// A length of zero says that the id is in hex.
	int fd = downloader->find[kind](
		downloader->client, (const unsigned char *)build_id, 0, &path);

	if (fd >= 0) {
		file_close(&fd);
		remarks_add(downloader->remarks, "debuginfod: fetched %s%s",
			    what, name);
	} else if (downloader->now.timed_out || fd == -ETIME ||
		   fd == -ETIMEDOUT) {
		remarks_add(downloader->remarks,
			    "debuginfod: %s%s took too long, so nothing more "
			    "is asked for; DEBUGINFOD_TIMEOUT and "
			    "DEBUGINFOD_MAXTIME set the limits, in seconds",
			    what, name);
		stop(downloader);
	} else {
		remarks_add(downloader->remarks,
			    "debuginfod: cannot get %s%s: %s", what, name,
			    fd == -ENOENT ? "no server has it" : strerror(-fd));
	}
	return path;
}
