#include "load/group_files.h"

#include <glob.h>

#include "base/file.h"
#include "symbolize/object/origins.h"

#define FOLDER_DEPTH 16

struct resolver {
	const struct profile *prof;
	struct symbolizer *sym;
	// Made on first use.
	struct origins *origins;
	struct group_rule *rule;
};

static void resolver_clear(struct resolver *resolver)
{
	origins_free(resolver->origins);
}

static struct error *add_objects(struct resolver *resolver, const char *path)
{
	struct group_rule *rule = resolver->rule;

	if (!resolver->origins)
		resolver->origins = origins_new(resolver->prof, resolver->sym);
	if (!rule->matches)
		rule->matches = xcalloc(resolver->prof->frames.len,
					sizeof(origin_match_t));
	return origins_match(resolver->origins, path, rule->matches);
}

// Nobody named this file, so one that cannot be read is passed over.
static void visit_folder_entry(const char *path, void *resolver)
{
	if (has_object_suffix(path))
		error_free(add_objects(resolver, path));
}

// Whether `part` is whole components of the path: its first ones if `anchored`.
static bool has_components(const char *path, const char *part, bool anchored)
{
	const size_t len = strlen(part);

	for (const char *at = path; (at = strstr(at, part)); at++)
		if ((at == path || (!anchored && at[-1] == '/')) &&
		    (!at[len] || at[len] == '/' || part[len - 1] == '/'))
			return true;
	return false;
}

// A file that is here is judged by where it really lies, and any other by the
// path that the build recorded.
static bool source_lies_in(const struct profile *prof, str_id path,
			   const char *what, const char *full_what)
{
	const struct source_file *source = profile_source(prof, path);
	const char *recorded = profile_text(prof, path);
	AUTO_FREE char *full = realpath(
		source && source->found ? profile_text(prof, source->found)
					: recorded,
		NULL);

	if (full && full_what)
		return has_components(full, full_what, true);
	while (span_starts(span_of(what), "./") && what[2])
		what += 2;
	// Without -g, only the base name of a file is known.
	return has_components(recorded, what, *what == '/') ||
	       !strcmp(recorded, path_base(what));
}

static void add_sources(struct resolver *resolver, const char *what)
{
	const struct profile *prof = resolver->prof;
	const size_t strings = strings_count(&prof->strings);
	struct group_rule *rule = resolver->rule;
	AUTO_FREE char *full = realpath(what, NULL);
	AUTO_FREE bool *judged = xcalloc(strings, sizeof(*judged));

	if (!rule->sources)
		rule->sources = xcalloc(strings, sizeof(*rule->sources));
	vec_each (frame, &prof->frames) {
		const str_id paths[] = { frame->file, frame->object };

		for (size_t i = 0; i < ARRAY_LEN(paths); i++) {
			if (paths[i] && !judged[paths[i]])
				rule->sources[paths[i]] |= source_lies_in(
					prof, paths[i], what, full);
			judged[paths[i]] = true;
		}
	}
}

static struct error *add_path(struct resolver *resolver, const char *path)
{
	if (has_object_suffix(path) && !file_is_folder(path))
		return add_objects(resolver, path);
	add_sources(resolver, path);
	if (file_is_folder(path))
		file_walk(path, FOLDER_DEPTH, visit_folder_entry, resolver);
	return NULL;
}

// The name of the module that a WHAT may stand for, or null. `full` is its real
// path, if it is here.
static const char *module_named_by(const struct profile *prof, const char *what,
				   const char *full)
{
	// A link such as libfoo.so need not be named after its library.
	if (full)
		return symbolizer_is_program(full) ? path_base(full) : NULL;
	if (!strchr(what, '/'))
		return what;
	vec_each (module, &prof->modules)
		if (span_ends(strings_get(&prof->strings, module->path), what))
			return path_base(what);
	return NULL;
}

// The shell leaves wildcards alone after "NAME=", so they are expanded here.
static struct error *resolve_rule(struct resolver *resolver)
{
	struct group_rule *rule = resolver->rule;
	SCOPED(globfree) glob_t paths = { 0 };
	AUTO_FREE char *full = realpath(rule->what, NULL);
	const char *module = module_named_by(resolver->prof, rule->what, full);

	if (module)
		rule->module = xstrdup(module);
	if (full)
		return add_path(resolver, rule->what);
	if (glob(rule->what, GLOB_TILDE, NULL, &paths)) {
		add_sources(resolver, rule->what);
		return NULL;
	}
	for (size_t i = 0; i < paths.gl_pathc; i++)
		TRY(add_path(resolver, paths.gl_pathv[i]));
	return NULL;
}

struct error *groups_resolve(struct groups *groups, struct profile *prof,
			     struct symbolizer *sym)
{
	SCOPED(resolver_clear)
	struct resolver resolver = { .prof = prof, .sym = sym };

	vec_each (rule, &groups->rules) {
		resolver.rule = rule;
		if (!rule->pattern)
			TRY(resolve_rule(&resolver));
	}
	return groups_assign(groups, prof);
}
