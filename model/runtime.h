// The one list of runtime code: what the system and the toolchain add to a
// program. Own code, which is all the rest, is judged in model/own_code.h.
#pragma once

#include "base/span.h"

enum runtime_module {
	RUNTIME_NONE,
	RUNTIME_KERNEL,
	// The dynamic loader.
	RUNTIME_LOADER,
	// The libraries that call main and start threads: C's and C++'s.
	RUNTIME_LIBC,
	RUNTIME_OPENMP,
	RUNTIME_MPI,
	// The vdso, libm, libgfortran, a JVM, a sanitizer.
	RUNTIME_OTHER,
};

// Takes a module's path or short name. A library must be named as one is, so
// programs called "ld-new" or "libc-test" are RUNTIME_NONE.
enum runtime_module runtime_module(const char *path);
// Whether a short name is that of the kernel, or of one of its modules.
bool runtime_is_kernel_module(struct span name);
// Whether a module is a runtime's, or any library in the system's folders. A
// program is not, wherever it is installed.
bool runtime_is_system_module(const char *path);
// Whether a module is one of MPI's that does little but poll for messages.
bool runtime_only_polls(const char *path);
// Stands for the file of a function that an interpreter has in itself.
#define BUILT_IN "<built-in>"
// Whether a source file is the system's or the toolchain's, or belongs to a
// library that a package manager installed.
bool runtime_is_system_source(const char *path);

// What ends the plain name of a function that spins, and is the whole name of
// one that has no symbol.
#define OPENMP_SPIN_WAIT "[OpenMP-spin-wait]"
#define MPI_SPIN_WAIT "[MPI-spin-wait]"

// What a function's name says of it. A name may have several roles.
enum runtime_role {
	// Only a runtime or a well-known library has such a name: std::sort,
	// __memcpy_avx, runtime.mallocgc, java.util.HashMap.get.
	ROLE_RESERVED = 1 << 0,
	// The C library has a function of this name, but so may a program.
	ROLE_LIBC_NAME = 1 << 1,
	// A stack that holds it is whole. `main` is one.
	ROLE_ROOT = 1 << 2,
	// It only leads to main or to a thread's function: _start, clone3.
	ROLE_ENTRY = 1 << 3,
	// All that it calls is the kernel's.
	ROLE_KERNEL_ENTRY = 1 << 4,
	// Its own time is that of starting or ending the process.
	ROLE_STARTUP_WORK = 1 << 5,
	// The loader's, but called as the program works.
	ROLE_LOADER_SERVICE = 1 << 6,
	// It counts calls for -pg or -finstrument-functions.
	ROLE_PROFILER = 1 << 7,
	// It runs once or never, but precedes symbols that gprof drops.
	ROLE_RUNS_ONCE = 1 << 8,
	ROLE_UNBLOCKS_SIGNALS = 1 << 9,
	// It keeps a CPU busy while it waits for another thread, or rank.
	ROLE_OPENMP_SPIN = 1 << 10,
	ROLE_MPI_SPIN = 1 << 11,
	ROLES_RUNTIME_SPIN = ROLE_OPENMP_SPIN | ROLE_MPI_SPIN,
	// It lets the kernel's interrupts in again, a CPU clock's among them.
	ROLE_UNBLOCKS_INTERRUPTS = 1 << 12,
	// A system call of Go on macOS, which draws other threads' ticks.
	ROLE_DRAWS_TICKS = 1 << 13,
	// Go's profiler gives it the time of code that it cannot see into.
	ROLE_STANDS_FOR_C = 1 << 14,
	// Only a program for Windows or macOS has it.
	ROLE_NOT_LINUX = 1 << 15,
	// It keeps a CPU busy while it waits for a lock.
	ROLE_SPIN = 1 << 16,
	// In a static program it lies in the C library, and early there.
	ROLE_LIBC_LANDMARK = 1 << 17,
	// It belongs to a virtual machine, or to the library that comes with
	// it.
	ROLE_VIRTUAL_MACHINE = 1 << 18,
};

// The "module`" that DTrace and its like put before a function; else empty.
struct span runtime_module_prefix(struct span name);
// Whether a name has any of these roles. For the roles that functions outside C
// have too, give the name as plain_name does.
bool runtime_has_role(struct span name, unsigned roles);
