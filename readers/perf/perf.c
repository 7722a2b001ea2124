#include "readers/perf/perf.h"

#include <inttypes.h>
#include <sys/utsname.h>

#include "base/file.h"
#include "base/limits.h"
#include "readers/perf/feed.h"

static const struct producer producer = {
	"perf.data", BY_PERF | HAS_KERNEL_RECORDS | LISTS_SAMPLES
};

static struct file_origin
find_origin(struct profile *prof, const struct source *src, bool is_directory)
{
	const struct stat *status = source_status(src);
	AUTO_FREE char *name = is_directory ? path_folder(source_name(src))
					    : xstrdup(source_name(src));
	AUTO_FREE char *folder = path_folder(name);

	return (struct file_origin){ profile_add_run(prof, name, &producer),
				     status ? file_mtime_ns(status) : 0,
				     profile_string(prof, folder) };
}

static str_id describe(struct profile *prof, const struct header *header)
{
	const struct span version =
		strings_get(&header->strings, header->version);
	const struct span arch = strings_get(&header->strings, header->arch);
	AUTO_FREE char *text =
		xasprintf("%s from %s%s%.*s%s%.*s%s",
			  header->is_pipe	 ? "pipe"
			  : header->is_directory ? "directory"
						 : "file",
			  header->is_simpleperf ? "simpleperf" : "perf",
			  version.len ? " " : "", SPAN_ARG(version),
			  arch.len ? " on " : "", SPAN_ARG(arch),
			  header->big_endian ? ", big-endian" : "");

	return profile_string(prof, text);
}

static bool differs(const struct header *header, str_id said, const char *own)
{
	return said && !span_is(strings_get(&header->strings, said), own);
}

// Under one host name, another kernel may be an update or another machine.
static void compare_machines(const struct header *header, struct facts *facts)
{
	struct utsname own;

	if (uname(&own))
		return;
	if (differs(header, header->host, own.nodename) ||
	    differs(header, header->arch, own.machine))
		fact_set(facts, FACT_OTHER_MACHINE, 1);
	else if (header->host && header->os_release &&
		 !differs(header, header->os_release, own.release))
		fact_set(facts, FACT_OTHER_MACHINE, 0);
}

static struct error *check_understood(const struct facts *facts)
{
	const uint64_t bad = fact_get(facts, FACT_BAD_RECORDS);
	const uint64_t samples = fact_get(facts, FACT_SAMPLES);

	if (bad / LIMIT_UNREAD <= samples)
		return NULL;
	return error_new("%" PRIu64 " of its records cannot be read, and only "
			 "%" PRIu64 " samples can, so it is badly damaged",
			 bad, samples);
}

static struct error *read_perf(struct reading *reading, struct source *src)
{
	struct profile *prof = reading->prof;
	SCOPED(header_clear) struct header header = { 0 };

	TRY(header_read(&header, src));
	if (header.is_stat)
		return error_new("`perf stat record` made this file, so it "
				 "holds counts and no samples; use `perf "
				 "record`");

	const struct file_origin origin =
		find_origin(prof, src, header.is_directory);

	// The unwinder may ask before the end, though a pipe has not said yet.
	compare_machines(&header, profile_facts(prof, origin.run));

	AUTO(replay_free)
	struct replay *replay = replay_new(reading, &header, origin);

	TRY(feed_replay(replay, reading, &header, src));
	if (!header.attrs.list.len)
		return error_new("the recording names no event: perf failed, "
				 "or was stopped before it began");
	prof->runs.at[origin.run].about = describe(prof, &header);
	*profile_facts(prof, origin.run) = header.facts;
	compare_machines(&header, profile_facts(prof, origin.run));
	if (span_starts(strings_get(&header.strings, header.arch), "ppc64"))
		fact_set(profile_facts(prof, origin.run), FACT_SPARE_CALLER, 1);
	TRY(replay_finish(replay));
	return check_understood(profile_facts(prof, origin.run));
}

static bool recognises(struct span head)
{
	return span_starts(head, "PERFILE2") || span_starts(head, "2ELIFREP");
}

const struct reader perf_reader = { .recognises = recognises,
				    .read = read_perf,
				    .producer = &producer };

char *perf_file_in_folder(const char *folder)
{
	AUTO_FREE char *path = xasprintf(
		"%s%sdata", folder, span_ends(span_of(folder), "/") ? "" : "/");
	AUTO(source_free) struct source *src = NULL;

	if (!file_is_regular(path))
		return NULL;

	AUTO(error_free) struct error *err = source_open(path, NULL, &src);

	return !err && recognises(source_peek(src, READER_HEAD_BYTES))
		       ? TAKE(path)
		       : NULL;
}
