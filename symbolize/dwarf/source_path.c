#include "symbolize/dwarf/source_path.h"

#include <sys/stat.h>

#include "base/span.h"

// A program built on Windows has paths such as "C:/src".
static bool is_absolute(const char *path)
{
	return path[0] == '/' || (path[0] && path[1] == ':' &&
				  (path[2] == '/' || path[2] == '\\'));
}

// Whether "PATH/.." is the folder that PATH's own spelling puts it in. It is
// not for a link, as in clang's "/bin/../include" where /bin is /usr/bin.
static bool has_plain_parent(const char *path)
{
	const char *base = path_base(path);
	struct stat status;

	if (!*base || strcmp(base, "..") == 0)
		return false;
	return path[0] != '/' || lstat(path, &status) != 0 ||
	       !S_ISLNK(status.st_mode);
}

static char *tidied(const char *path)
{
	struct span rest = span_of(path);
	char *tidy = xcalloc(rest.len + 2, 1);
	const size_t root_len = path[0] == '/';
	size_t len = root_len;

	memcpy(tidy, path, root_len);
	while (rest.len) {
		const struct span part = span_cut(&rest, '/');

		if (!part.len || span_is(part, "."))
			continue;
		if (span_is(part, "..") && has_plain_parent(tidy)) {
			len = (size_t)(path_base(tidy) - tidy);
			len -= len > root_len;
		} else {
			if (len > root_len)
				tidy[len++] = '/';
			memcpy(tidy + len, part.at, part.len);
			len += part.len;
		}
		tidy[len] = '\0';
	}
	return tidy;
}

char *source_path_join(const char *work_folder, const char *folder,
		       const char *name)
{
	const char *const outwards[] = { folder, work_folder };
	AUTO_FREE char *path = xstrdup(name);

	for (size_t i = 0; i < ARRAY_LEN(outwards); i++) {
		if (is_absolute(path) || !outwards[i] || !*outwards[i])
			continue;

		AUTO_FREE char *inner = path;

		path = xasprintf("%s/%s", outwards[i], inner);
	}
	return tidied(path);
}
