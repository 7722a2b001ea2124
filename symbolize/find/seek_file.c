// Finds the binary of a mapped file, and proves that it ran.
//
// The first file that passes the proof is used: one that the user named; the
// recorded path; any of the right build id; a named program of another name, if
// the profile has only one; one nearby; a server's. Without a build id, the
// proof is the recorded inode and a time no later than the profile's, and a
// file that the user named is taken on trust.
#include "base/file.h"
#include "model/runtime.h"
#include "symbolize/find/search.h"
#include "symbolize/state.h"

// How a file came to be tried, which decides what counts against it.
enum candidate_origin {
	// The user named it, or the folder that holds it. It may be a copy.
	ORIGIN_NAMED,
	// It lies at the recorded path.
	ORIGIN_RECORDED,
	// It has the right name and lies near the profile. It needs proof.
	ORIGIN_NEARBY,
	// It needs proof too, but nobody expects it to fit.
	ORIGIN_UNRELATED,
};

static enum binary_status judge_by_id(struct symbolizer *sym, uint32_t module,
				      const struct object_info *info,
				      enum candidate_origin origin)
{
	const char *recorded = module_id_text(sym, module);

	if (build_id_fits(recorded, info->build_id))
		return BINARY_PROVED;
	if (origin != ORIGIN_UNRELATED)
		source_refuse(sym, module, info->path, BINARY_MISMATCH,
			      "its build id is %s, but the profile's is %s",
			      *info->build_id ? info->build_id : "missing",
			      recorded);
	return BINARY_MISMATCH;
}

static enum binary_status judge_by_inode(struct symbolizer *sym,
					 uint32_t module,
					 const struct object_info *info,
					 enum candidate_origin origin)
{
	const struct module *m = module_at(sym, module);
	const bool is_newer = m->recorded_ns && info->mtime_ns > m->recorded_ns;
	const bool is_same = m->inode == info->inode;
	AUTO_FREE char *real = realpath(info->path, NULL);

	// Naming the file at the recorded path does not make it a copy.
	if (real && !strcmp(real, module_path(sym, module)))
		origin = ORIGIN_RECORDED;
	if (origin == ORIGIN_NAMED ||
	    (!is_newer &&
	     (is_same || (!m->inode && origin == ORIGIN_RECORDED))))
		return BINARY_UNVERIFIED;
	if (origin == ORIGIN_RECORDED)
		source_refuse(sym, module, info->path, BINARY_CHANGED, "%s",
			      is_newer ? "it was modified after it ran"
				       : "its inode is not that of the file "
					 "that ran");
	else if (origin == ORIGIN_NEARBY)
		source_refuse(sym, module, info->path, BINARY_MISSING,
			      "the profile has no build id to prove it by, so "
			      "it is used only if you name it");
	return BINARY_CHANGED;
}

static bool try_file(struct symbolizer *sym, uint32_t module, const char *path,
		     enum candidate_origin origin, bool force)
{
	AUTO(object_free)
	struct object *obj = origin >= ORIGIN_NEARBY
				     ? search_open(path)
				     : source_open_object(sym, module, path);

	if (!obj)
		return false;

	const enum binary_status status =
		module_build_id(module_at(sym, module))
			? judge_by_id(sym, module, object_info(obj), origin)
			: judge_by_inode(sym, module, object_info(obj), origin);

	if (!binary_was_used(status) && !force)
		return false;
	source_accept_object(sym, module, TAKE(obj),
			     binary_was_used(status) ? status : BINARY_FORCED);
	return true;
}

static bool try_each(struct symbolizer *sym, uint32_t module,
		     const string_vec *paths, enum candidate_origin origin,
		     bool force)
{
	vec_each (path, paths)
		if (try_file(sym, module, *path, origin, force))
			return true;
	return false;
}

static struct object *first_with_id(const string_vec *paths,
				    const char *build_id)
{
	struct object *debug_only = NULL;

	vec_each (path, paths) {
		AUTO(object_free) struct object *obj = search_open(*path);

		if (!obj ||
		    !build_id_fits(build_id, object_info(obj)->build_id))
			continue;
		if (object_info(obj)->has_code) {
			object_free(debug_only);
			return TAKE(obj);
		}
		if (!debug_only)
			debug_only = TAKE(obj);
	}
	return debug_only;
}

struct object *open_by_build_id(struct symbolizer *sym, uint32_t module)
{
	const struct module *m = module_at(sym, module);
	const char *build_id = module_id_text(sym, module);
	const char *name = path_base(module_path(sym, module));
	SCOPED(string_vec_clear) string_vec paths = { 0 };

	if (!*build_id)
		return NULL;
	vec_each (named, &sym->options.binaries)
		string_vec_add(&paths, "%s", *named);
	if (m->kind == MODULE_VDSO)
		search_perf_cache(build_id, "vdso", &paths);
	if (m->beside)
		string_vec_add(&paths, "%s/%s",
			       profile_text(sym->prof, m->beside), name);
	string_vec_add(&paths, "./%s", name);
	search_by_build_id(sym->search, build_id, &paths);
	return first_with_id(&paths, build_id);
}

// A program that was named under another name than any in the profile stands
// for the profile's program, if there is only one.
static bool stands_for(const struct symbolizer *sym, const char *named,
		       uint32_t module)
{
	const struct profile *prof = sym->prof;
	const str_id path = module_at(sym, module)->path;

	if (mapped_is_library(named) ||
	    mapped_is_library(module_path(sym, module)) ||
	    span_starts(span_of(path_base(named)), "vmlinux"))
		return false;
	vec_each (other, &prof->modules)
		if (module_is_gmon(other) ||
		    (module_is_file(other) && other->path != path &&
		     !mapped_is_library(profile_text(prof, other->path))))
			return false;
	return true;
}

// The files that the user named for a module, by its name and by another.
static void list_named(const struct symbolizer *sym, uint32_t module,
		       string_vec *same_out, string_vec *renamed_out)
{
	const char *name = path_base(module_path(sym, module));

	vec_each (named, &sym->options.binaries)
		if (!strcmp(path_base(*named), name))
			string_vec_add(same_out, "%s", *named);
		else if (stands_for(sym, *named, module))
			string_vec_add(renamed_out, "%s", *named);
}

static bool try_recorded(struct symbolizer *sym, uint32_t module, bool force)
{
	const char *path = module_path(sym, module);

	if (sym->options.sysroot) {
		AUTO_FREE char *rooted =
			xasprintf("%s%s", sym->options.sysroot, path);

		if (try_file(sym, module, rooted, ORIGIN_NAMED, force))
			return true;
	}
	// Under a sysroot, this machine's own file is unrelated.
	return sym->options.sysroot
		       ? !force && try_file(sym, module, path, ORIGIN_UNRELATED,
					    false)
		       : try_file(sym, module, path, ORIGIN_RECORDED, force);
}

static bool try_held(struct symbolizer *sym, uint32_t module)
{
	const struct module *m = module_at(sym, module);

	if (!sym->options.held_files)
		return false;
	vec_each (held, sym->options.held_files) {
		if (strcmp(held->path, module_path(sym, module)) != 0 ||
		    strcmp(held->build_id, module_id_text(sym, module)) != 0 ||
		    held->inode != m->inode)
			continue;

		AUTO_FREE char *path = xasprintf("/proc/self/fd/%d", held->fd);
		AUTO(object_free) struct object *obj = NULL;

		error_free(object_open_as(path, held->path, &obj));
		// One that was too large to copy may have been overwritten.
		if (!obj || object_info(obj)->mtime_ns != held->mtime_ns)
			continue;
		source_accept_object(sym, module, TAKE(obj),
				     *held->build_id ? BINARY_PROVED
						     : BINARY_UNVERIFIED);
		return true;
	}
	return false;
}

// The module's file from a debuginfod server, if the options allow that.
static struct object *download_by_build_id(struct symbolizer *sym,
					   uint32_t module)
{
	const char *build_id = module_id_text(sym, module);
	const char *path = module_path(sym, module);

	return search_download(sym->search, build_id, DEBUGINFOD_EXECUTABLE,
			       path)
		       ?: search_download(sym->search, build_id,
					  DEBUGINFOD_DEBUGINFO, path);
}

static bool accept_proved(struct symbolizer *sym, uint32_t module,
			  struct object *obj)
{
	if (obj)
		source_accept_object(sym, module, obj, BINARY_PROVED);
	return obj;
}

static bool try_elsewhere(struct symbolizer *sym, uint32_t module)
{
	SCOPED(string_vec_clear) string_vec found = { 0 };

	if (accept_proved(sym, module, open_by_build_id(sym, module)))
		return true;
	search_by_name(sym->search, path_base(module_path(sym, module)),
		       &found);
	// A file that was moved keeps its inode, which tells it from others.
	return try_each(sym, module, &found, ORIGIN_UNRELATED, false) ||
	       try_each(sym, module, &found, ORIGIN_NAMED, sym->options.force);
}

// A program with another build id is taken for a later build. But if many
// projects use its name, its folder must have the same name too.
static bool may_have_moved_to(struct symbolizer *sym, uint32_t module,
			      const char *path)
{
	static const char *const common[] = { "a.out", "main",	  "test", "app",
					      "prog",  "program", "bench" };
	AUTO_FREE char *old = path_folder(module_path(sym, module));
	AUTO_FREE char *new = path_folder(path);

	return !module_build_id(module_at(sym, module)) ||
	       SPAN_INDEX(span_of(path_base(path)), common) < 0 ||
	       !strcmp(path_base(old), path_base(new));
}

static bool try_nearby(struct symbolizer *sym, uint32_t module, bool force)
{
	const char *name = path_base(module_path(sym, module));
	const char *beside =
		profile_text(sym->prof, module_at(sym, module)->beside);
	SCOPED(string_vec_clear) string_vec paths = { 0 };

	if (*beside)
		string_vec_add(&paths, "%s/%s", beside, name);
	string_vec_add(&paths, "./%s", name);
	if (try_each(sym, module, &paths, ORIGIN_NEARBY, force))
		return true;

	// A program that was rebuilt in its place has not moved, and that is
	// what its owner must hear. But if the file there is older, a container
	// may have hidden it behind another, which the inode tells.
	const struct module *m = module_at(sym, module);
	struct stat status;
	const bool has_moved = stat(module_path(sym, module), &status) ||
			       !S_ISREG(status.st_mode);

	if (runtime_is_system_module(module_path(sym, module)) ||
	    (!has_moved && (force || !m->inode || module_build_id(m) ||
			    file_mtime_ns(&status) > m->recorded_ns)))
		return false;

	const string_vec *nearby = search_nearby(sym->search, beside);

	vec_each (path, nearby)
		if (!strcmp(path_base(*path), name) &&
		    try_file(sym, module, *path,
			     has_moved && may_have_moved_to(sym, module, *path)
				     ? ORIGIN_NEARBY
				     : ORIGIN_UNRELATED,
			     force))
			return true;
	return false;
}

void seek_file(struct symbolizer *sym, uint32_t module)
{
	const bool force = sym->options.force;
	SCOPED(string_vec_clear) string_vec same = { 0 };
	SCOPED(string_vec_clear) string_vec renamed = { 0 };

	list_named(sym, module, &same, &renamed);
	if (try_each(sym, module, &same, ORIGIN_NAMED, false))
		return;
	if (force && (try_each(sym, module, &same, ORIGIN_NAMED, true) ||
		      try_each(sym, module, &renamed, ORIGIN_NAMED, true)))
		return;
	if (try_held(sym, module) || try_recorded(sym, module, false) ||
	    try_elsewhere(sym, module) ||
	    try_each(sym, module, &renamed, ORIGIN_NAMED, false) ||
	    try_nearby(sym, module, false) ||
	    accept_proved(sym, module, download_by_build_id(sym, module)))
		return;
	if (force && !try_recorded(sym, module, true))
		try_nearby(sym, module, true);
}
