// Runtime code by its module and by its source file.
#include "model/runtime.h"

#include <fnmatch.h>

static bool matches(const char *text, const char *const *patterns)
{
	for (; *patterns; patterns++)
		if (!fnmatch(*patterns, text, 0))
			return true;
	return false;
}

#define LIST(...) ((const char *const[]){ __VA_ARGS__, NULL })

// Patterns for the names of libraries, without version or ending.
static const char *const *const libraries[] = {
	[RUNTIME_LOADER] = LIST("ld", "ld64", "ld-linux*", "ld-musl*",
				"ld-uClibc", "ld-elf", "libdyld"),
	[RUNTIME_LIBC] = LIST("libc", "libc.musl*", "libuClibc", "libpthread",
			      "libthr", "libstdc++", "libc++", "libc++_shared",
			      "libsystem_*", "ntdll", "kernel32", "msvcrt"),
	[RUNTIME_OPENMP] = LIST("libgomp", "libomp", "libiomp5", "libnvomp"),
	[RUNTIME_MPI] = LIST("libmpi", "libmpi_*", "libmpich*", "libmpifort",
			     "libmpicxx", "libopen-pal", "libopen-rte", "mca_*",
			     "libmca_*", "libpmix", "libuc[mpst]", "libuct_*",
			     "libfabric", "libpsm2"),
	[RUNTIME_OTHER] =
		LIST("libm", "libmvec", "libdl", "librt", "libresolv",
		     "libgcc_s", "libc++abi", "libunwind", "libatomic",
		     "libgfortran", "libquadmath", "libifcore*", "libimf",
		     "libsvml", "libstd", "libjvm", "libjava", "libjli",
		     "libnio", "libart", "libcoreclr", "libpython[23]*",
		     "lib[altm]san", "libubsan", "libprofiler", "linux-vdso"),
};

// The length of a library's name without its ending, or zero for a program.
static size_t stem_length(struct span name)
{
	const size_t so = span_find(name, ".so.");

	if (so != SPAN_NOT_FOUND)
		return so;
	return span_ends(name, ".so") || span_ends(name, ".dll") ||
			       span_ends(name, ".dylib")
		       ? span_find_last(name, '.')
		       : 0;
}

// "libc-2.17" has a version, and Python's "libgomp-a34b3233" a hash.
static struct span without_version(struct span stem)
{
	const size_t dash = span_find_last(stem, '-');
	const struct span last = span_after(stem, dash + 1);
	uint64_t hash = 0;

	return last.len && (is_digit(last.at[0]) ||
			    (last.len >= 8 && span_to_hex(last, &hash)))
		       ? span_first(stem, dash)
		       : stem;
}

bool runtime_is_kernel_module(struct span name)
{
	return span_starts(name, "[kernel") || span_is(name, "vmlinux") ||
	       span_starts(name, "vmlinux-") || span_ends(name, ".ko") ||
	       span_has(name, ".ko.");
}

enum runtime_module runtime_module(const char *path)
{
	const struct span name = span_of(path_base(path));

	if (runtime_is_kernel_module(name))
		return RUNTIME_KERNEL;
	if (span_starts(name, "[vdso") || span_is(name, "[vsyscall]"))
		return RUNTIME_OTHER;
	// Android's.
	if (span_is(name, "linker64") || !strcmp(path, "/system/bin/linker"))
		return RUNTIME_LOADER;
	if (!stem_length(name))
		return RUNTIME_NONE;

	const struct span stem =
		without_version(span_first(name, stem_length(name)));
	AUTO_FREE char *library = span_dup(stem);

	for (enum runtime_module kind = RUNTIME_LOADER; kind <= RUNTIME_OTHER;
	     kind++)
		if (matches(library, libraries[kind]))
			return kind;
	return RUNTIME_NONE;
}

bool runtime_is_system_module(const char *path)
{
	static const char *const folders[] = {
		"/lib/*",
		"/lib32/*",
		"/lib64/*",
		"/usr/lib*",
		"/system/*",
		"/apex/*",
		"/nix/store/*",
		"/opt/intel/*",
		"/opt/rh/*",
		"*/site-packages/*",
		"*/dist-packages/*",
		"*/lib-dynload/*",
		"*conda*/lib/*",
		"*mamba*/lib/*",
		"*/miniforge*/lib/*",
		"*/envs/*/lib/*",
		"/usr/local/cuda*",
		NULL,
	};

	return runtime_module(path) || (stem_length(span_of(path_base(path))) &&
					matches(path, folders));
}

bool runtime_only_polls(const char *path)
{
	return matches(path_base(path), LIST("mca_btl_vader.so*",
					     "mca_btl_sm.so*", "libuct.so*"));
}

bool runtime_is_system_source(const char *path)
{
	static const char *const patterns[] = {
		// Headers, a cross compiler's among them.
		"*/usr/include/*",
		"/usr/local/include/*",
		"/usr/*/include/*",
		"*/include/c++/*",
		"*/lib/gcc*/include/*",
		"*/lib/clang/*/include/*",
		"/opt/intel/*",
		"/nix/store/*/include/*",
		// The sources of the C library and of gcc's libraries.
		"*/sysdeps/*",
		"*/glibc-2*",
		"./*/./*.c",
		"*/newlib/libc/*",
		"*/libgcc/*",
		"*/libstdc++-v3/*",
		"*/libgfortran/*",
		"*/libgomp/*",
		"*/compiler-rt/*",
		// Rust's and Go's.
		"/rustc/*",
		"/rust/deps/*",
		"*/rustlib/src/*",
		"library/*/src/*.rs",
		"/usr/*/go/src/*",
		"/usr/*/go-1*",
		"/usr/lib/golang/*",
		"$GOROOT/*",
		"*/runtime/cgo/*",
		// What is built into Python and Node.js.
		"<frozen *",
		"node:*",
		// Package managers'.
		"*cargo/registry/*",
		"*/pkg/mod/*",
		"*@v[0-9]*/*.go",
		"*/node_modules/*",
		"*/site-packages/*",
		"*/dist-packages/*",
		"*/lib/python[23]*",
		"*/Python[23]*/[Ll]ib/*",
		"*/PythonSoftwareFoundation*",
		"*conda*/[Ll]ib/*.py",
		"*/lib/ruby/*",
		"*/gems/*",
		BUILT_IN,
		"*/.conan*",
		"*/vcpkg_installed/*",
		"*/_deps/*-src/*",
		"*conda*/include/*",
		NULL,
	};

	return matches(path, patterns);
}
