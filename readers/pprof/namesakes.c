// The format has no one entry for a function: a writer may make one for each
// file that its lines are in, or give one name to several functions.
#include <inttypes.h>

#include "readers/pprof/input.h"

// How much of its file and line it takes to tell a function from the others.
enum scope_detail {
	SCOPE_NONE,
	SCOPE_BASE_NAME,
	SCOPE_PATH,
	SCOPE_PATH_AND_LINE,
};

// The number of functions that have a name and a scope.
struct namesakes {
	str_id name, scope;
	enum scope_detail detail;

	// Not part of the key.
	uint32_t count;
};

typedef TABLE(struct namesakes) namesakes_table;

// Whether a function with lines in the file is defined there. Not so in a
// header or a grammar. The names of Go and Rust tell functions apart already.
static bool defines_functions(const char *path)
{
	static const char *const suffixes[] = {
		".c",	".cc",	".cpp", ".cxx", ".C",	".cu", ".m",  ".mm",
		".f",	".F",	".f90", ".F90", ".zig", ".py", ".rb", ".js",
		".mjs", ".cjs", ".ts",	".lua", ".php", ".jl", ".R",
	};

	return SPAN_INDEX(span_of(strrchr(path, '.') ?: ""), suffixes) >= 0;
}

static struct namesakes *namesakes_of(struct profile *prof,
				      namesakes_table *table,
				      const struct named_function *function,
				      enum scope_detail detail)
{
	const char *path = profile_text(prof, function->file);
	AUTO_FREE char *with_line =
		detail == SCOPE_PATH_AND_LINE
			? xasprintf("%s:%" PRId64, path, function->start_line)
			: NULL;
	const char *const scopes[] = { "", path_base(path), path, with_line };
	const struct namesakes key = { function->name,
				       profile_string(prof, scopes[detail]),
				       detail, 0 };

	return table_entry_before(table, &key, count);
}

void pprof_scope_namesakes(struct pprof_input *in)
{
	AUTO_TABLE namesakes_table table = { 0 };
	AUTO_VEC VEC(struct named_function *) defined = { 0 };

	vec_each (function, &in->functions) {
		if (!defines_functions(profile_text(in->prof, function->file)))
			continue;
		vec_push(&defined, function);
		if (namesakes_of(in->prof, &table, function,
				 SCOPE_PATH_AND_LINE)
			    ->count)
			continue;
		for (enum scope_detail i = 0; i <= SCOPE_PATH_AND_LINE; i++)
			namesakes_of(in->prof, &table, function, i)->count++;
	}
	vec_each (function, &defined) {
		const struct namesakes *found = NULL;

		for (enum scope_detail i = 0; !found || found->count > 1; i++)
			found = namesakes_of(in->prof, &table, *function, i);
		(*function)->scope = found->scope;
	}
}
