#include "base/base.h"

#include <malloc.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

void *xcheck(void *allocated)
{
	if (!allocated) {
		fputs("profkit: out of memory\n", stderr);
		exit(2);
	}
	return allocated;
}

void free_indirect(void *pointer_to_pointer)
{
	void *pointer = NULL;

	memcpy(&pointer, pointer_to_pointer, sizeof(pointer));
	free(pointer);
}

// Large blocks are mostly tables that are read at random. Huge pages spare them
// many faults and misses of the TLB. It is only advice, so it may fail.
static void *with_huge_pages(void *block, size_t bytes)
{
	if (bytes >= HUGE_PAGE_BYTES) {
		const size_t before = (uintptr_t)block % (size_t)getpagesize();

		// All of the mapping, or realloc could no longer move it.
		madvise((char *)block - before,
			before + malloc_usable_size(block), MADV_HUGEPAGE);
	}
	return block;
}

static bool memory_is_limited(void)
{
	struct rlimit data, all;

	return getrlimit(RLIMIT_DATA, &data) || getrlimit(RLIMIT_AS, &all) ||
	       data.rlim_cur != RLIM_INFINITY || all.rlim_cur != RLIM_INFINITY;
}

#define HEAP_STEP_BYTES (16 * HUGE_PAGE_BYTES)
// What a small run needs.
#define HEAP_PLAIN_BYTES (HUGE_PAGE_BYTES / 8)

void heap_prepare_thread(void)
{
	AUTO_FREE char *first = xrealloc(NULL, HEAP_PLAIN_BYTES, 1);
	char *const after = first + HEAP_PLAIN_BYTES;

	madvise(after - (uintptr_t)after % (size_t)getpagesize(),
		HEAP_STEP_BYTES, MADV_HUGEPAGE);
}

// A run that takes milliseconds spends a fifth of them on first touches of
// small pages. So the heap grows in long steps, serves all but the largest
// blocks, and has huge pages in its first step, past what a small run needs.
void heap_prepare(void)
{
	const uintptr_t start = (uintptr_t)sbrk(0);
	// Memory that is merely reserved counts against these limits.
	const bool is_limited = memory_is_limited();

	// Two threads would wait for each other in one heap. With more, what
	// one has freed would not serve the next.
	mallopt(M_ARENA_MAX, is_limited ? 1 : 2);
	if (is_limited)
		return;
	mallopt(M_TOP_PAD, (int)HEAP_STEP_BYTES);
	mallopt(M_TRIM_THRESHOLD, (int)(2 * HEAP_STEP_BYTES));
	mallopt(M_MMAP_THRESHOLD, (int)(HEAP_STEP_BYTES / 8));

	// The heap starts at a random place, which could leave megabytes before
	// its first huge page.
	sbrk((intptr_t)(HUGE_PAGE_BYTES -
			(start + HEAP_PLAIN_BYTES) % HUGE_PAGE_BYTES));
	heap_prepare_thread();
}

void *xcalloc(size_t count, size_t size)
{
	return with_huge_pages(xcheck(calloc(count ? count : 1, size)),
			       count * size);
}

void *xcalloc_dense(size_t count, size_t size)
{
	const size_t bytes =
		(size_t)MIN(multiply_saturating(count, size), PTRDIFF_MAX);
	void *block = memalign(bytes < HUGE_PAGE_BYTES ? CACHE_LINE_BYTES
						       : HUGE_PAGE_BYTES,
			       bytes);

	return memset(with_huge_pages(xcheck(block), bytes), 0, bytes);
}

void *xrealloc(void *old, size_t count, size_t size)
{
	return with_huge_pages(
		xcheck(reallocarray(old, count ? count : 1, size)),
		count * size);
}

char *xstrdup(const char *text)
{
	return xcheck(strdup(text));
}

char *xstrndup(const char *text, size_t len)
{
	return xcheck(strndup(text, len));
}

char *xvasprintf(const char *format, va_list args)
{
	char *text = NULL;

	return xcheck(vasprintf(&text, format, args) < 0 ? NULL : text);
}

char *xasprintf(const char *format, ...)
{
	return FORMAT_ARGS(format);
}
