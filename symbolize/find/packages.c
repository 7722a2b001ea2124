#include "symbolize/find/packages.h"

#include <glob.h>
#include <jansson.h>

#include "base/file.h"

// Fedora and Ubuntu link each file with a note whose text is JSON.
static char *package_in_note(struct object *obj)
{
	enum {
		// Two sizes, a type and "FDO".
		NOTE_HEADER_BYTES = 16
	};
	struct object_section note;

	if (!object_section(obj, ".note.package", &note))
		return NULL;

	struct span rest = span_after(note.bytes, NOTE_HEADER_BYTES);
	const struct span text = span_cut(&rest, '\0');
	json_t *root = json_loadb(text.at, text.len, 0, NULL);
	const char *name = json_string_value(json_object_get(root, "name"));
	char *copy = name ? xstrdup(name) : NULL;

	json_decref(root);
	return copy;
}

// A package is mostly called much as its file is.
static int compare_likeness(const void *a, const void *b, void *file_name)
{
	const char *const names[] = { path_base(*(char *const *)a),
				      path_base(*(char *const *)b) };
	const size_t len = strlen("lib") + 2;

	return COMPARE(!strncasecmp(names[1], file_name, len),
		       !strncasecmp(names[0], file_name, len));
}

// Each list is called PACKAGE.list or PACKAGE:ARCH.list, and has a path a line.
static char *package_in_dpkg(const char *path)
{
	// A list may have /lib/x for what is now /usr/lib/x.
	AUTO_FREE char *line = xasprintf("%s\n", path + strlen("/usr"));
	SCOPED(globfree) glob_t lists = { 0 };
	SCOPED(buffer_clear) struct buffer text = { 0 };

	glob("/var/lib/dpkg/info/*.list", GLOB_NOSORT, NULL, &lists);
	if (lists.gl_pathc)
		qsort_r(lists.gl_pathv, lists.gl_pathc, sizeof(char *),
			compare_likeness, (void *)path_base(path));
	for (size_t i = 0; i < lists.gl_pathc; i++) {
		text.len = 0;
		if (!file_read(lists.gl_pathv[i], &text))
			continue;

		const struct span before =
			span_first(buffer_span(&text),
				   span_find(buffer_span(&text), line));
		struct span name = span_of(path_base(lists.gl_pathv[i]));

		if (before.len == text.len ||
		    !(span_ends(before, "\n") || span_ends(before, "\n/usr")))
			continue;
		name.len -= strlen(".list");
		name = span_cut(&name, ':');
		return span_dup(name);
	}
	return NULL;
}

char *package_of(struct object *obj)
{
	AUTO_FREE char *real = realpath(object_info(obj)->path, NULL);
	const struct span path = span_of(real ?: "");
	const bool is_packaged =
		span_starts(path, "/usr/") && !span_starts(path, "/usr/local/");

	return package_in_note(obj)
		       ?: is_packaged ? package_in_dpkg(real)
				      : NULL;
}
