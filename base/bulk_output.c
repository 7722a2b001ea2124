#include "base/bulk_output.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/uio.h>

// Wherever it lies, it holds a huge page.
#define MAPPING_BYTES (2 * HUGE_PAGE_BYTES)

void bulk_output_clear(struct bulk_output *out)
{
	if (out->mapping)
		munmap(TAKE(out->mapping), MAPPING_BYTES);
}

// What was lent is never written again, since the reader may have passed it on
// unread to another pipe. The kernel frees it after its last use.
static void map_fresh_page(struct bulk_output *out)
{
	bulk_output_clear(out);

	void *mapping = mmap(NULL, MAPPING_BYTES, PROT_READ | PROT_WRITE,
			     MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	out->mapping = xcheck(mapping == MAP_FAILED ? NULL : mapping);
	out->used = 0;
	madvise(out->mapping, MAPPING_BYTES, MADV_HUGEPAGE);
}

// Returns how many of the bytes the file took.
static size_t lend(struct bulk_output *out, struct span bytes)
{
	if (!out->mapping || out->used == HUGE_PAGE_BYTES)
		map_fresh_page(out);
	bytes = span_first(bytes, HUGE_PAGE_BYTES - out->used);

	char *page = out->mapping + -(uintptr_t)out->mapping % HUGE_PAGE_BYTES;
	struct iovec rest = { memcpy(page + out->used, bytes.at, bytes.len),
			      bytes.len };

	out->used += bytes.len;
	for (ssize_t taken;
	     rest.iov_len &&
	     (taken = vmsplice(fileno(out->file), &rest, 1, 0)) > 0;)
		rest = (struct iovec){ (char *)rest.iov_base + taken,
				       rest.iov_len - (size_t)taken };
	out->takes_no_pages = rest.iov_len;
	return bytes.len - rest.iov_len;
}

void bulk_output_write(struct bulk_output *out, struct span bytes)
{
	out->written += bytes.len;
	// A short output is not worth the clearing of a huge page.
	while (bytes.len && out->written > HUGE_PAGE_BYTES &&
	       !out->takes_no_pages && !fflush(out->file))
		bytes = span_after(bytes, lend(out, bytes));
	fwrite(bytes.at, 1, bytes.len, out->file);
}
