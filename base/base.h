// Attributes, scope cleanup, checked arithmetic and the allocator.
#pragma once

#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#define MUST_CHECK __attribute__((warn_unused_result))
#define PRINTF(fmt, args) __attribute__((format(printf, fmt, args)))
// A function that is compiled anew at each call, for its constant arguments.
#define SPECIALIZED static inline __attribute__((always_inline))
#define ARRAY_LEN(a) (sizeof(a) / sizeof((a)[0]))
#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))
// -1, 0 or 1, for comparators.
#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

#define CACHE_LINE_BYTES ((size_t)64)
#define HUGE_PAGE_BYTES ((size_t)2 << 20)
#define NS_PER_SECOND UINT64_C(1000000000)
#define NS_PER_MS UINT64_C(1000000)

// AUTO(x_free) releases a local pointer at the end of its scope, given a
// DEFINE_AUTO beside x_free. SCOPED(x_clear) does so for a local struct.
#define AUTO(release) __attribute__((cleanup(release##_cleanup)))
#define SCOPED(clear) __attribute__((cleanup(clear)))
#define DEFINE_AUTO(type, release)                                    \
	static inline __attribute__((unused)) void release##_cleanup( \
		__typeof__(type) **local)                             \
	{                                                             \
		release(*local);                                      \
	}

// Frees the heap pointer stored at the address given.
void free_indirect(void *pointer_to_pointer);
#define AUTO_FREE __attribute__((cleanup(free_indirect)))

// Moves a pointer out of an AUTO local.
#define TAKE(p)                             \
	({                                  \
		__typeof__(p) taken_ = (p); \
		(p) = NULL;                 \
		taken_;                     \
	})

// libiberty, which libbfd needs, has other functions by these names.
#define xcalloc profkit_calloc
#define xrealloc profkit_realloc
#define xstrdup profkit_strdup
#define xstrndup profkit_strndup
#define xasprintf profkit_asprintf
#define xvasprintf profkit_vasprintf

// Tunes the allocator for short runs. For the start of main.
void heap_prepare(void);
// Gives huge pages to the heap of a thread that is to do much work.
void heap_prepare_thread(void);

// These never fail: they end the program with status 2 when memory runs out.
#define NEVER_NULL __attribute__((returns_nonnull))
NEVER_NULL void *xcalloc(size_t count, size_t size);
NEVER_NULL void *xrealloc(void *old, size_t count, size_t size);
// As xcalloc, for a block that will be used all over, at random. It starts on a
// line of the CPU's cache and, if it is large, on a huge page.
NEVER_NULL void *xcalloc_dense(size_t count, size_t size);
NEVER_NULL char *xstrdup(const char *text);
NEVER_NULL char *xstrndup(const char *text, size_t len);
NEVER_NULL char *xasprintf(const char *format, ...) PRINTF(1, 2);
NEVER_NULL char *xvasprintf(const char *format, va_list args) PRINTF(1, 0);
// In a function that ends its parameters as printf does: the text that they
// make, for the caller to free.
#define FORMAT_ARGS(format)                              \
	({                                               \
		va_list args_;                           \
		va_start(args_, format);                 \
		char *text_ = xvasprintf(format, args_); \
		va_end(args_);                           \
		text_;                                   \
	})
// Passes on what a library allocated, or ends the program if that is null.
NEVER_NULL void *xcheck(void *allocated);

// Asks for memory that will soon be used. It need not exist.
static inline void prefetch(const void *address)
{
	__builtin_prefetch(address);
	// Else gcc drops the calls of a function that does nothing but
	// prefetch.
	__asm__ volatile("");
}

static inline void prefetch_bytes(const void *start, size_t len)
{
	for (size_t at = 0; at < len; at += CACHE_LINE_BYTES)
		prefetch((const char *)start + at);
}

// The same for memory to be written, which another CPU's cache may still hold.
// Compilers use the instruction for that only if told that the CPU has it, but
// those that lack it take it for a no-op.
static inline void prefetch_to_write(const void *start, size_t len)
{
	for (size_t at = 0; at < len; at += CACHE_LINE_BYTES)
#ifdef __x86_64__
		__asm__ volatile("prefetchw (%0)" ::"r"((uintptr_t)start + at));
#else
		__builtin_prefetch((const char *)start + at, 1);
#endif
}

// Sums that only serve as evidence stop at the top instead of wrapping.
static inline uint64_t add_saturating(uint64_t a, uint64_t b)
{
	return a > UINT64_MAX - b ? UINT64_MAX : a + b;
}

static inline uint64_t subtract_saturating(uint64_t a, uint64_t b)
{
	return a > b ? a - b : 0;
}

static inline uint64_t multiply_saturating(uint64_t a, uint64_t b)
{
	uint64_t product = 0;

	return __builtin_mul_overflow(a, b, &product) ? UINT64_MAX : product;
}

// The greatest; zero only if both are.
static inline uint64_t common_divisor(uint64_t a, uint64_t b)
{
	return b ? common_divisor(b, a % b) : a;
}

// The nearest integer in range; zero for a NaN.
static inline uint64_t round_to_u64(double value)
{
	if (value >= 0x1p64)
		return UINT64_MAX;

	// On x86-64, round() is a call into the library.
	const uint64_t whole = value > 0 ? (uint64_t)value : 0;

	return whole + (value - (double)whole >= 0.5);
}

// part/parts of a whole, and never more than all of it.
static inline uint64_t share_of(uint64_t whole, uint64_t part, uint64_t parts)
{
	return part == parts
		       ? whole
		       : MIN(whole, round_to_u64((double)whole * (double)part /
						 (double)parts));
}
