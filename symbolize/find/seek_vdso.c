// Finds the vdso, and says whether a recording is of the running kernel.
#include <link.h>
#include <sys/auxv.h>

#include "base/clock.h"
#include "base/file.h"
#include "symbolize/find/search.h"
#include "symbolize/state.h"

// Whether every recording names this host and its kernel's release.
static bool all_name_this_machine(const struct profile *prof)
{
	for (size_t i = 1; i < prof->runs.len; i++) {
		const struct facts *facts = &prof->runs.at[i].facts;

		if (!fact_known(facts, FACT_OTHER_MACHINE) ||
		    fact_get(facts, FACT_OTHER_MACHINE))
			return false;
	}
	return prof->runs.len > 1;
}

bool recorded_in_this_boot(const struct symbolizer *sym, uint32_t module)
{
	const uint64_t recorded_ns = module_at(sym, module)->recorded_ns;
	struct stat status;

	if (recorded_ns &&
	    recorded_ns < clock_ns(CLOCK_REALTIME) - clock_ns(CLOCK_BOOTTIME))
		return false;
	// A profile that was copied here is new too, but its inodes are alien.
	vec_each (m, &sym->prof->modules)
		if (m->kind == MODULE_FILE && m->inode &&
		    !stat(profile_text(sym->prof, m->path), &status) &&
		    status.st_ino == m->inode)
			return true;
	// --buildid-mmap leaves the inodes out.
	return all_name_this_machine(sym->prof);
}

static struct object *open_own_vdso(void)
{
	// NOLINTNEXTLINE(performance-no-int-to-ptr): the kernel's interface
	const ElfW(Ehdr) *header = (const void *)getauxval(AT_SYSINFO_EHDR);
	struct object *obj = NULL;

	if (!header)
		return NULL;

	// The section headers come last in the image.
	const struct span image = {
		(const char *)header,
		header->e_shoff + (size_t)header->e_shnum * header->e_shentsize
	};

	error_free(object_open_bytes("[vdso]", image, &obj));
	return obj;
}

char *symbolizer_build_id(const char *path)
{
	AUTO(object_free)
	struct object *obj =
		strcmp(path, "[vdso]") ? search_open(path) : open_own_vdso();

	return xstrdup(obj ? object_info(obj)->build_id : "");
}

void seek_vdso(struct symbolizer *sym, uint32_t module)
{
	const char *build_id = module_id_text(sym, module);
	AUTO(object_free) struct object *own = open_own_vdso();

	if (own && build_id_fits(build_id, object_info(own)->build_id)) {
		source_accept_object(sym, module, TAKE(own), BINARY_PROVED);
		return;
	}
	if (own && !*build_id && recorded_in_this_boot(sym, module)) {
		source_accept_object(sym, module, TAKE(own), BINARY_UNVERIFIED);
		return;
	}

	struct object *saved = open_by_build_id(sym, module);

	if (saved)
		source_accept_object(sym, module, saved, BINARY_PROVED);
}
