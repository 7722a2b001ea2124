#include "model/mapped.h"

#include <inttypes.h>

#include "base/limits.h"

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
	return !path.len || span_has(path, "/libhugetlbfs.tmp.");
}

bool mapped_is_vdso(struct span path)
{
	return span_starts(path, "[vdso");
}

struct span mapped_file(struct span path)
{
	span_drop_end(&path, " (deleted)");
	return path;
}

char *mapped_perf_map(int32_t pid)
{
	return xasprintf("/tmp/perf-%" PRId32 ".map", pid);
}

bool mapped_is_library(const char *path)
{
	const struct span name = span_of(path_base(path));

	return span_ends(name, ".so") || span_has(name, ".so.");
}

static bool is_anonymous(const struct profile *prof,
			 const struct mapping *mapping)
{
	return mapping && prof->modules.at[mapping->module].kind == MODULE_JIT;
}

// Unmapping is not recorded, and a library's place may go to a JIT. But a
// program is never unloaded.
static bool is_program(const struct profile *prof,
		       const struct mapping *mapping)
{
	const struct module *module =
		&prof->modules.at[mapping ? mapping->module : 0];

	return module->kind == MODULE_FILE &&
	       !mapped_is_library(profile_text(prof, module->path));
}

static bool is_huge(const struct mapping *mapping)
{
	return !((mapping->start | mapping->end) % (2 * MIB));
}

void mapped_add(const struct profile *prof, struct address_space *space,
		const struct mapping *mapping)
{
	const struct mapping *before =
		address_space_find(space, mapping->start - 1);
	struct mapping kept = { 0 };

	if (is_anonymous(prof, mapping)) {
		// The copy may be rounded outward, or be a part.
		const struct mapping *under = address_space_find(
			space,
			mapping->start + (mapping->end - mapping->start) / 2);

		if (!is_program(prof, under))
			under = address_space_find(space, mapping->start);
		if (is_program(prof, under))
			kept = *under;
	} else if (is_anonymous(prof, before) && is_huge(before) &&
		   before->end == mapping->start &&
		   mapping->module_addr >= before->end - before->start &&
		   is_program(prof, mapping)) {
		// In the maps of a process that was already running, the copy
		// lies where the file's earlier part would.
		kept = *mapping;
		kept.start = before->start;
		kept.module_addr -= before->end - before->start;
	}
	address_space_map(space, mapping);
	if (kept.module)
		address_space_map(space, &kept);
}

// Takes a line off the text. What does not parse is an empty map.
static struct mapped_code take_line(struct span *text, bool *is_code_out)
{
	struct span line = span_cut(text, '\n');
	const struct span start = span_cut(&line, '-');
	const struct span end = span_word(&line);
	const struct span access = span_word(&line);
	const struct span file_off = span_word(&line);
	struct mapped_code map = { .path = span_of("") };

	span_word(&line); // the device
	*is_code_out = false;
	if (!span_to_hex(start, &map.start) || !span_to_hex(end, &map.end) ||
	    !span_to_hex(file_off, &map.file_off) ||
	    !span_to_u64(span_word(&line), &map.inode))
		return (struct mapped_code){ .path = map.path };
	map.path = span_trim(line);
	*is_code_out = span_starts(span_after(access, 2), "x");
	return map;
}

// Takes the next line if it is anonymous code that exactly fills a gap in the
// file of `before`, and so is a copy of that part. Gives it as the file's.
static bool take_copy(struct span *text, const struct mapped_code *before,
		      struct mapped_code *copy_out)
{
	struct span rest = *text;
	bool is_code = false;
	const struct mapped_code copy = take_line(&rest, &is_code);

	if (!is_code || !mapped_has_no_file(copy.path) ||
	    mapped_has_no_file(before->path) || copy.start != before->end)
		return false;

	struct span ahead = rest;
	const struct mapped_code after = take_line(&ahead, &is_code);

	if (after.start != copy.end || !span_equal(after.path, before->path) ||
	    after.file_off - before->file_off != after.start - before->start)
		return false;
	*text = rest;
	*copy_out = *before;
	copy_out->start = copy.start;
	copy_out->end = copy.end;
	copy_out->file_off += copy.start - before->start;
	return true;
}

bool mapped_next_code(struct span *text, struct mapped_code *map_out)
{
	bool is_code = false;

	while (text->len && !is_code) {
		struct mapped_code copy;

		*map_out = take_line(text, &is_code);
		if (!take_copy(text, map_out, &copy))
			continue;
		if (is_code)
			map_out->end = copy.end;
		else
			*map_out = copy;
		is_code = true;
	}
	return is_code;
}
