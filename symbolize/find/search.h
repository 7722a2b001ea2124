// The places where a file may lie, other than the path that a profile gives.
#pragma once

#include "base/string_vec.h"
#include "symbolize/find/debuginfod.h"
#include "symbolize/object/object.h"
#include "symbolize/symbolizer.h"

struct file_search;

// It borrows the options.
struct file_search *search_new(const struct symbolizer_options *options,
			       bool wants_lines);
void search_free(struct file_search *search);

// Null if the file cannot be used, for whatever cause.
struct object *search_open(const char *path);
// Whether a file's build id is the one that a profile recorded.
bool build_id_fits(const char *recorded, const char *actual);
bool file_has_build_id(const char *path, const char *recorded);

// Each of these appends paths to try, which need not exist or fit.
// The file of that name among those that perf saved for a build id.
void search_perf_cache(const char *build_id, const char *name,
		       string_vec *paths_out);
// The files of that build in the symbol paths, the caches of perf and
// debuginfod and the system's debug folders: those that hold code, then debug
// files.
void search_by_build_id(struct file_search *search, const char *build_id,
			string_vec *paths_out);
// The programs in the symbol paths: those of that name, or all for null.
void search_by_name(struct file_search *search, const char *name,
		    string_vec *paths_out);

// What nearby_list finds around a folder and around the current one. It is good
// until the next call.
const string_vec *search_nearby(struct file_search *search, const char *folder);

// A file of that build from a debuginfod server, if the options allow that;
// else null. `name` is for the remarks.
struct object *search_download(struct file_search *search, const char *build_id,
			       enum debuginfod_file kind, const char *name);

// An object's separate debug file, by its build id or its debuglink, or null.
struct object *search_debug_file(struct file_search *search,
				 const struct object *obj);
// A file that an object's debug information names, or null.
struct object *search_related_file(struct file_search *search,
				   const struct object *obj, const char *path,
				   const char *build_id);
