// Finds the binary of a gmon.out.
#include <glob.h>
#include <stdio.h>

#include "base/file.h"
#include "symbolize/find/gmon_fit.h"
#include "symbolize/find/search.h"
#include "symbolize/state.h"

struct hunt {
	struct symbolizer *sym;
	uint32_t module;
	struct gmon_clues clues;
	// The best file that fits, and one of another build that does too.
	struct object *best;
	uint64_t bias;
	char *rival;
	// A program built with -pg that does not fit, for the message.
	char *misfit;
	unsigned misfits_read;
};

static void hunt_clear(struct hunt *hunt)
{
	gmon_clues_clear(&hunt->clues);
	object_free(hunt->best);
	free(hunt->rival);
	free(hunt->misfit);
}

static void accept(struct hunt *hunt, struct object *obj,
		   enum binary_status status, uint64_t bias)
{
	hunt->sym->sources.at[hunt->module].bias = bias;
	source_accept_object(hunt->sym, hunt->module, obj, status);
}

// A build id, where the recorder saved one, overrules the range.
static struct gmon_fit judge(const struct hunt *hunt, struct object *obj,
			     bool was_named)
{
	const char *recorded = module_id_text(hunt->sym, hunt->module);
	const char *actual = object_info(obj)->build_id;
	struct gmon_fit fit = gmon_fit(&hunt->clues, obj, was_named);

	if (!*recorded)
		return fit;
	fit.status = build_id_fits(recorded, actual) ? BINARY_PROVED
						     : BINARY_MISMATCH;
	snprintf(fit.why, sizeof(fit.why),
		 "its build id is %.64s, but the profile's is %.64s",
		 *actual ? actual : "missing", recorded);
	return fit;
}

static bool try_named(struct hunt *hunt, const char *path, bool force)
{
	AUTO(object_free)
	struct object *obj = source_open_object(hunt->sym, hunt->module, path);

	if (!obj)
		return false;

	const struct gmon_fit fit = judge(hunt, obj, true);
	const bool fits = binary_was_used(fit.status);

	if (!fits)
		source_refuse(hunt->sym, hunt->module, path, BINARY_MISMATCH,
			      "%s", fit.why);
	if (fits || force)
		accept(hunt, TAKE(obj), fits ? fit.status : BINARY_FORCED,
		       fit.bias);
	return fits || force;
}

static bool try_all_named(struct hunt *hunt, bool force)
{
	vec_each (path, &hunt->sym->options.binaries)
		if (try_named(hunt, *path, force))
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

static int worth(const struct object *obj)
{
	return 2 * object_info(obj)->has_code + object_has_symbols(obj);
}

static void note_misfit(struct hunt *hunt, struct object *obj)
{
	enum {
		MOST_TO_READ = 16
	};
	AUTO_VEC object_symbol_vec symbols = { 0 };

	if (hunt->misfit || hunt->misfits_read++ >= MOST_TO_READ)
		return;
	object_symbols(obj, SYMBOLS_DYNAMIC, &symbols);
	vec_each (symbol, &symbols)
		if (symbol->kind == SYMBOL_IMPORT &&
		    !strcmp(symbol->name, "_mcleanup") && !hunt->misfit)
			hunt->misfit = xstrdup(object_info(obj)->path);
}

static void consider(const char *path, void *context)
{
	struct hunt *hunt = context;
	AUTO(object_free) struct object *obj = search_open(path);

	if (!obj || object_info(obj)->is_relocatable)
		return;

	const struct gmon_fit fit = judge(hunt, obj, false);

	if (!binary_was_used(fit.status)) {
		note_misfit(hunt, obj);
		return;
	}
	if (hunt->best && !are_one_build(hunt->best, obj)) {
		if (!hunt->rival)
			hunt->rival = xstrdup(path);
	} else if (!hunt->best || worth(obj) > worth(hunt->best)) {
		object_free(hunt->best);
		hunt->best = TAKE(obj);
		hunt->bias = fit.bias;
	}
}

// LD_PROFILE's range is whole pages, which many small programs would fit. But
// its file is named after the library, less any further version.
static void consider_stranger(const char *path, void *context)
{
	const struct hunt *hunt = context;

	if (module_at(hunt->sym, hunt->module)->kind != MODULE_GMON_SHARED ||
	    span_starts(span_of(path_base(path)),
			path_base(module_path(hunt->sym, hunt->module))))
		consider(path, context);
}

static void consider_libraries(struct hunt *hunt, const char *name)
{
	static const char *const folders[] = { "/usr/lib/*-linux-*",
					       "/usr/lib64", "/usr/lib",
					       "/usr/local/lib" };
	const char *sysroot = hunt->sym->options.sysroot;

	for (size_t i = 0; i < ARRAY_LEN(folders); i++) {
		AUTO_FREE char *pattern =
			xasprintf("%s%s", sysroot ? sysroot : "", folders[i]);
		SCOPED(globfree) glob_t found = { 0 };

		glob(pattern, 0, NULL, &found);
		for (size_t j = 0; j < found.gl_pathc; j++) {
			AUTO_FREE char *path =
				xasprintf("%s/%s", found.gl_pathv[j], name);

			consider(path, hunt);
		}
	}
}

// Each place is searched only if those before it held no fit.
static void look_around(struct hunt *hunt)
{
	struct symbolizer *sym = hunt->sym;
	const struct module *m = module_at(sym, hunt->module);
	const char *beside = profile_text(sym->prof, m->beside);
	SCOPED(paths_clear) struct paths paths = { 0 };

	// A stream remembers the binary that it was named from.
	consider(profile_text(sym->prof, m->binary), hunt);
	if (hunt->best)
		return;
	if (*beside && strcmp(beside, ".") != 0)
		file_walk(beside, 0, consider_stranger, hunt);
	if (!hunt->best || !sym->options.beside_first)
		file_walk(".", 0, consider_stranger, hunt);
	if (hunt->best)
		return;
	search_by_name(sym->search, NULL, &paths);
	vec_each (path, &paths.list)
		consider_stranger(*path, hunt);
	if (!hunt->best && m->kind == MODULE_GMON_SHARED && m->path)
		consider_libraries(hunt,
				   path_base(module_path(sym, hunt->module)));
}

static bool try_build_id(struct hunt *hunt)
{
	const char *path = module_path(hunt->sym, hunt->module);

	if (path[0] == '/' && try_named(hunt, path, false))
		return true;

	struct object *obj = open_by_build_id(hunt->sym, hunt->module);

	if (!obj)
		return hunt->sym->options.force && try_named(hunt, path, true);
	accept(hunt, obj, BINARY_PROVED, judge(hunt, obj, true).bias);
	return true;
}

void seek_gmon(struct symbolizer *sym, uint32_t module)
{
	const bool has_id = module_build_id(module_at(sym, module));
	SCOPED(hunt_clear) struct hunt hunt = { .sym = sym, .module = module };

	gmon_clues_init(&hunt.clues, sym->prof, module);
	if (try_all_named(&hunt, false) ||
	    (sym->options.force && try_all_named(&hunt, true)) ||
	    (has_id && try_build_id(&hunt)))
		return;
	// Whoever names a binary is told that it does not fit, and is not given
	// another that happens to.
	if (sym->options.binaries.len && !has_id)
		return;
	look_around(&hunt);
	if (hunt.rival)
		source_refuse(sym, module, "", BINARY_AMBIGUOUS,
			      "both %s and %s fit its range of addresses",
			      object_info(hunt.best)->path, hunt.rival);
	else if (hunt.best)
		accept(&hunt, TAKE(hunt.best),
		       has_id ? BINARY_PROVED : BINARY_FITS, hunt.bias);
	else if (hunt.misfit)
		source_refuse(sym, module, "", BINARY_MISSING,
			      "%s was built with -pg but does not fit it, so "
			      "it may have been rebuilt since",
			      hunt.misfit);
	else
		source_refuse(sym, module, "", BINARY_MISSING,
			      "no program beside it or in this folder fits it");
}
