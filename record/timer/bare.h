// System calls and strings without the C library. The preloaded library does
// not know which one a program has, a sanitizer may have replaced its
// functions, and errno belongs to the program.
#pragma once

#include <fcntl.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/syscall.h>

// The result, or minus the error's number.
static inline long bare_syscall(long number, const long arg[6])
{
#if defined(__x86_64__)
	register long r10 __asm__("r10") = arg[3];
	register long r8 __asm__("r8") = arg[4];
	register long r9 __asm__("r9") = arg[5];

	__asm__ volatile("syscall"
			 : "+a"(number)
			 : "D"(arg[0]), "S"(arg[1]), "d"(arg[2]), "r"(r10),
			   "r"(r8), "r"(r9)
			 : "rcx", "r11", "memory");
	return number;
#elif defined(__aarch64__)
	register long x8 __asm__("x8") = number;
	register long x0 __asm__("x0") = arg[0];
	register long x1 __asm__("x1") = arg[1];
	register long x2 __asm__("x2") = arg[2];
	register long x3 __asm__("x3") = arg[3];
	register long x4 __asm__("x4") = arg[4];
	register long x5 __asm__("x5") = arg[5];

	__asm__ volatile("svc 0"
			 : "+r"(x0)
			 : "r"(x8), "r"(x1), "r"(x2), "r"(x3), "r"(x4), "r"(x5)
			 : "memory");
	return x0;
#else
	// The recorder does not preload the library on another processor.
	return (void)number, (void)arg, -1;
#endif
}

// 32-bit processors have these under other names, and never make them here.
#ifndef SYS_newfstatat
#define SYS_newfstatat 0
#endif
#ifndef SYS_mmap
#define SYS_mmap 0
#endif

#define SYS(name, ...) bare_syscall(SYS_##name, (const long[6]){ __VA_ARGS__ })

// Opening a FIFO would block, or end its writer's wait.
static inline int bare_open(const char *path, int access)
{
	return (int)SYS(openat, AT_FDCWD, (long)path,
			access | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
}

static inline size_t bare_length(const char *text)
{
	size_t len = 0;

	while (text[len])
		len++;
	return len;
}

// What follows the prefix, or null if the text does not start with it.
static inline const char *bare_after(const char *text, const char *prefix)
{
	for (; *prefix; text++, prefix++)
		if (*text != *prefix)
			return NULL;
	return text;
}

// Where the part first stands in the text, or null.
static inline const char *bare_find(const char *text, const char *part)
{
	for (; *text; text++)
		if (bare_after(text, part))
			return text;
	return NULL;
}

// What follows the last slash.
static inline const char *bare_base(const char *path)
{
	const char *base = path;

	for (; *path; path++)
		if (*path == '/')
			base = path + 1;
	return base;
}

// Copies forwards, and returns the end of the copy.
static inline char *bare_copy(char *to, const char *from, size_t len)
{
	while (len--)
		*to++ = *from++;
	return to;
}
