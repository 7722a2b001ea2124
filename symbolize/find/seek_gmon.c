// Finds the binary of a gmon.out.
#include <glob.h>
#include <stdio.h>

#include "base/file.h"
#include "symbolize/find/gmon_fit.h"
#include "symbolize/find/search.h"
#include "symbolize/state.h"

struct gmon_search {
	struct symbolizer *sym;
	uint32_t module;
	struct gmon_evidence evidence;
	// The best file that fits, and one of another build that does too.
	struct object *best;
	uint64_t bias;
	char *second_fit;
	// A program built with -pg that does not fit, for the message.
	char *mismatch;
	uint64_t mismatch_distance;
	// Among many files, one may have the same size by chance.
	bool is_far;
};

static void gmon_search_clear(struct gmon_search *search)
{
	gmon_evidence_clear(&search->evidence);
	object_free(search->best);
	free(search->second_fit);
	free(search->mismatch);
}

static void accept(struct gmon_search *search, struct object *obj,
		   enum binary_status status, uint64_t bias)
{
	search->sym->sources.at[search->module].bias = bias;
	if (object_info(obj)->is_pe || gmon_is_firmware(obj))
		vec_each (run, &search->sym->prof->runs)
			if (run->traits & HAS_HISTOGRAM)
				fact_set(&run->facts, FACT_NOT_LINUX, 1);
	source_accept_object(search->sym, search->module, obj, status);
}

// A build id, where the recorder saved one, overrules the range.
static struct gmon_fit judge(const struct gmon_search *search,
			     struct object *obj, bool was_named)
{
	const char *recorded = module_id_text(search->sym, search->module);
	const char *actual = object_info(obj)->build_id;
	struct gmon_fit fit = gmon_fit(&search->evidence, obj, was_named);

	if (!*recorded)
		return fit;
	fit.status = build_id_fits(recorded, actual) ? BINARY_PROVED
						     : BINARY_MISMATCH;
	snprintf(fit.why, sizeof(fit.why),
		 "its build id is %.64s, but the profile's is %.64s",
		 *actual ? actual : "missing", recorded);
	return fit;
}

static bool try_named(struct gmon_search *search, const char *path, bool force)
{
	AUTO(object_free)
	struct object *obj =
		source_open_object(search->sym, search->module, path);

	if (!obj)
		return false;

	const struct gmon_fit fit = judge(search, obj, true);
	const bool fits = binary_was_used(fit.status);

	if (!fits)
		source_refuse(search->sym, search->module, path,
			      BINARY_MISMATCH, "%s", fit.why);
	if (fits || force)
		accept(search, TAKE(obj), fits ? fit.status : BINARY_FORCED,
		       fit.bias);
	return fits || force;
}

static bool try_all_named(struct gmon_search *search, bool force)
{
	vec_each (path, &search->sym->options.binaries)
		if (try_named(search, *path, force))
			return true;
	return false;
}

static bool are_one_build(const struct object *a, const struct object *b)
{
	const struct object_info *first = object_info(a);
	const struct object_info *second = object_info(b);

	if (*first->build_id || *second->build_id)
		return !strcmp(first->build_id, second->build_id);
	return !first->has_code || !second->has_code ||
	       object_crc(a) == object_crc(b);
}

static int usefulness(const struct object *obj)
{
	return 2 * object_info(obj)->has_code + object_has_symbols(obj);
}

static bool is_from_linux(const struct profile *prof)
{
	vec_each (run, &prof->runs)
		if (run->traits & HAS_HISTOGRAM &&
		    !fact_get(&run->facts, FACT_NOT_LINUX))
			return true;
	return false;
}

// A rebuild is for the same system, and mostly has about as much code.
static void note_mismatch(struct gmon_search *search, struct object *obj)
{
	const struct object_info *info = object_info(obj);
	const uint64_t size = info->text_end - info->text_start;
	const uint64_t profiled = search->evidence.high - search->evidence.low;
	const uint64_t distance = MAX(size, profiled) - MIN(size, profiled);

	if ((search->mismatch && distance >= search->mismatch_distance) ||
	    (is_from_linux(search->sym->prof)
		     ? info->is_pe
		     : object_has_section(obj, ".note.ABI-tag")) ||
	    !gmon_is_written_by(obj))
		return;
	free(search->mismatch);
	search->mismatch = xstrdup(info->path);
	search->mismatch_distance = distance;
}

static void consider(const char *path, void *context)
{
	struct gmon_search *search = context;
	AUTO(object_free) struct object *obj = search_open(path);

	if (!obj || object_info(obj)->is_relocatable)
		return;

	const struct gmon_fit fit = judge(search, obj, false);

	if (!binary_was_used(fit.status) ||
	    (search->is_far && fit.status != BINARY_PROVED &&
	     !(fit.has_all_calls && gmon_is_written_by(obj)))) {
		note_mismatch(search, obj);
		return;
	}
	if (search->best && !are_one_build(search->best, obj)) {
		if (!search->second_fit)
			search->second_fit = xstrdup(path);
	} else if (!search->best ||
		   usefulness(obj) > usefulness(search->best)) {
		object_free(search->best);
		search->best = TAKE(obj);
		search->bias = fit.bias;
	}
}

// LD_PROFILE's range is whole pages, which many small programs would fit. But
// its file is named after the library, less any further version.
static void consider_unnamed(const char *path, void *context)
{
	const struct gmon_search *search = context;

	if (module_at(search->sym, search->module)->kind !=
		    MODULE_GMON_SHARED ||
	    span_starts(span_of(path_base(path)),
			path_base(module_path(search->sym, search->module))))
		consider(path, context);
}

static void consider_libraries(struct gmon_search *search, const char *name)
{
	static const char *const folders[] = { "/usr/lib/*-linux-*",
					       "/usr/lib64", "/usr/lib",
					       "/usr/local/lib" };
	const char *sysroot = search->sym->options.sysroot;

	for (size_t i = 0; i < ARRAY_LEN(folders); i++) {
		AUTO_FREE char *pattern =
			xasprintf("%s%s", sysroot ? sysroot : "", folders[i]);
		SCOPED(globfree) glob_t found = { 0 };

		glob(pattern, 0, NULL, &found);
		for (size_t j = 0; j < found.gl_pathc; j++) {
			AUTO_FREE char *path =
				xasprintf("%s/%s", found.gl_pathv[j], name);

			consider(path, search);
		}
	}
}

// Each place is searched only if those before it held no fit.
static void look_around(struct gmon_search *search)
{
	struct symbolizer *sym = search->sym;
	const struct module *m = module_at(sym, search->module);
	const char *beside = profile_text(sym->prof, m->beside);
	SCOPED(string_vec_clear) string_vec paths = { 0 };

	// A stream remembers the binary that it was named from.
	consider(profile_text(sym->prof, m->binary), search);
	if (search->best)
		return;
	if (*beside && strcmp(beside, ".") != 0)
		file_walk(beside, 0, consider_unnamed, search);
	if (!search->best || !sym->options.beside_first)
		file_walk(".", 0, consider_unnamed, search);
	if (search->best)
		return;
	search_by_name(sym->search, NULL, &paths);
	vec_each (path, &paths)
		consider_unnamed(*path, search);
	if (!search->best && m->kind == MODULE_GMON_SHARED && m->path)
		consider_libraries(search,
				   path_base(module_path(sym, search->module)));
	if (search->best)
		return;

	const string_vec *nearby = search_nearby(sym->search, beside);

	search->is_far = m->kind == MODULE_GMON;
	vec_each (path, nearby)
		consider_unnamed(*path, search);
}

static bool try_build_id(struct gmon_search *search)
{
	const char *path = module_path(search->sym, search->module);

	if (path[0] == '/' && try_named(search, path, false))
		return true;

	struct object *obj = open_by_build_id(search->sym, search->module);

	if (!obj)
		return search->sym->options.force &&
		       try_named(search, path, true);
	accept(search, obj, BINARY_PROVED, judge(search, obj, true).bias);
	return true;
}

void seek_gmon(struct symbolizer *sym, uint32_t module)
{
	const bool has_id = module_build_id(module_at(sym, module));
	SCOPED(gmon_search_clear)
	struct gmon_search search = { .sym = sym, .module = module };

	gmon_evidence_init(&search.evidence, sym->prof, module);
	if (try_all_named(&search, false) ||
	    (sym->options.force && try_all_named(&search, true)) ||
	    (has_id && try_build_id(&search)))
		return;
	// Whoever names a binary is told that it does not fit, and is not given
	// another that happens to.
	if (sym->options.binaries.len && !has_id)
		return;
	look_around(&search);
	if (search.second_fit)
		source_refuse(sym, module, "", BINARY_AMBIGUOUS,
			      "both %s and %s fit its range of addresses",
			      object_info(search.best)->path,
			      search.second_fit);
	else if (search.best)
		accept(&search, TAKE(search.best),
		       has_id ? BINARY_PROVED : BINARY_FITS, search.bias);
	else if (search.mismatch)
		source_refuse(sym, module, "", BINARY_MISSING,
			      "%s was built with -pg but does not fit the "
			      "profile, so it may have been rebuilt since",
			      search.mismatch);
	else
		source_refuse(sym, module, "", BINARY_MISSING,
			      "no program in the profile's folder, in this one "
			      "or in those nearby fits the profile");
}
