#include "readers/perf/listed_ids.h"

#include <unistd.h>

#include "base/file.h"

// A file's times lag by up to a tick of the kernel.
#define TIME_SLACK_NS (NS_PER_SECOND / 100)

// The file that lay at a path when perf read it, if it is still there.
struct listed_file {
	str_id path;

	// Not part of the key.
	bool is_known, is_there, has_compared_id, has_id;
	uint64_t inode, mtime_ns;
};

void listed_ids_clear(struct listed_ids *ids)
{
	table_clear(&ids->files);
}

// The latest time, since 1970, at which a record can have been made. Those that
// perf makes up for a running process have no time of their own.
static uint64_t latest_time(const struct listed_ids *ids, uint64_t time_ns)
{
	const uint64_t last_ns = ids->header->last_sample_ns;
	const uint64_t own_ns = time_ns ?: ids->header->first_sample_ns;
	const uint64_t before_ns = last_ns - MIN(own_ns, last_ns);

	// Some file systems and archives keep only whole seconds.
	if (before_ns >= ids->recorded_ns ||
	    !(ids->recorded_ns % NS_PER_SECOND))
		return ids->recorded_ns;
	return ids->recorded_ns - before_ns + TIME_SLACK_NS;
}

// perf looks into a container that is still running. It did, if it has the id
// of a file that is not here.
static bool looked_elsewhere(const struct header *header)
{
	vec_each (known, &header->build_ids) {
		const char *path =
			strings_get(&header->strings, known->path).at;

		if (*path == '/' && access(path, F_OK))
			return true;
	}
	return false;
}

static struct listed_file *file_at(struct listed_ids *ids,
				   const struct profile *prof, str_id path)
{
	struct listed_file *file = table_entry_before(
		&ids->files, &(struct listed_file){ .path = path }, is_known);
	struct stat status;

	if (!file->is_known && !stat(profile_text(prof, path), &status)) {
		file->inode = status.st_ino;
		file->mtime_ns = file_mtime_ns(&status);
		status.st_mtim = status.st_ctim;
		file->is_there = file_mtime_ns(&status) <= ids->recorded_ns;
	}
	file->is_known = true;
	return file;
}

bool listed_id_withdraw(struct listed_ids *ids, const struct profile *prof,
			uint64_t time_ns, struct module *module)
{
	if (!ids->unwinder || !ids->unwinder->has_build_id || !module->inode ||
	    !module->build_id)
		return false;

	struct listed_file *file = file_at(ids, prof, module->path);
	const uint64_t mapped_ns = latest_time(ids, time_ns);

	// overlayfs may put a layer's number into an inode's high bits.
	if (!file->is_there ||
	    ((uint32_t)file->inode == (uint32_t)module->inode &&
	     file->mtime_ns <= mapped_ns))
		return false;
	if (!file->has_compared_id)
		file->has_id = (file->mtime_ns > latest_time(ids, 0) ||
				!looked_elsewhere(ids->header)) &&
			       ids->unwinder->has_build_id(
				       profile_text(prof, module->path),
				       profile_text(prof, module->build_id));
	file->has_compared_id = true;
	if (!file->has_id)
		return false;
	module->build_id = 0;
	module->recorded_ns = mapped_ns;
	return true;
}
