#include "tests/support/check.h"

#include <fcntl.h>
#include <signal.h>
#include <unistd.h>

#include "base/bulk_output.h"
#include "base/together.h"

// Several huge pages, in pieces that straddle their ends.
#define WORDS ((size_t)1500000)
#define PIECE_WORDS ((size_t)12500)

// Each word is its own index. It closes the file, and returns it if that
// failed.
static void *write_words(void *file)
{
	SCOPED(bulk_output_clear) struct bulk_output out = { .file = file };
	AUTO_FREE uint64_t *piece = xcalloc(PIECE_WORDS, sizeof(*piece));

	for (size_t first = 0; first < WORDS; first += PIECE_WORDS) {
		for (size_t i = 0; i < PIECE_WORDS; i++)
			piece[i] = first + i;
		bulk_output_write(
			&out, (struct span){ (const char *)piece,
					     PIECE_WORDS * sizeof(*piece) });
	}

	const bool failed = ferror(out.file);

	return fclose(out.file) || failed ? file : NULL;
}

static void assert_words(const uint64_t *words, size_t count)
{
	size_t right = 0;

	while (right < count && words[right] == right)
		right++;
	assert_int_equal(right, WORDS);
	assert_int_equal(count, WORDS);
}

static size_t read_fully(int fd, char *to, size_t most)
{
	size_t len = 0;

	for (ssize_t got;
	     len < most && (got = read(fd, to + len, most - len)) > 0;)
		len += (size_t)got;
	return len;
}

TEST(a_file_that_is_no_pipe_gets_every_byte)
{
	AUTO_FREE char *bytes = NULL;
	size_t len = 0;

	assert_null(write_words(open_memstream(&bytes, &len)));
	assert_words((const uint64_t *)bytes, len / sizeof(uint64_t));
}

// As pv does, the reader moves some pages to another pipe without a copy. They
// are read only after the writer has gone.
TEST(bytes_that_a_reader_passes_on_unread_stay_as_they_were)
{
	const size_t size = (WORDS + 1) * sizeof(uint64_t),
		     before = 3 * HUGE_PAGE_BYTES / 2;
	AUTO_FREE char *bytes = xcalloc(size, 1);
	int first[2], second[2];
	pthread_t writer;
	void *failure = NULL;

	assert_int_equal(pipe(first) | pipe(second), 0);
	assert_int_equal(thread_start_on_other_cpu(
				 write_words, fdopen(first[1], "w"), &writer),
			 0);
	assert_int_equal(read_fully(first[0], bytes, before), before);

	const ssize_t held = splice(first[0], NULL, second[1], NULL, 4096, 0);

	assert_true(held > 0);

	size_t len = before + (size_t)held;

	len += read_fully(first[0], bytes + len, size - len);
	pthread_join(writer, &failure);
	assert_null(failure);
	assert_int_equal(read_fully(second[0], bytes + before, (size_t)held),
			 held);
	assert_words((const uint64_t *)bytes, len / sizeof(uint64_t));
	assert_int_equal(close(first[0]) | close(second[0]) | close(second[1]),
			 0);
}

TEST(a_reader_that_leaves_midway_is_a_failure_of_the_file)
{
	const size_t size = 2 * HUGE_PAGE_BYTES;
	AUTO_FREE char *bytes = xcalloc(size, 1);
	int ends[2];
	pthread_t writer;
	void *failure = NULL;

	signal(SIGPIPE, SIG_IGN);
	assert_int_equal(pipe(ends), 0);
	assert_int_equal(thread_start_on_other_cpu(
				 write_words, fdopen(ends[1], "w"), &writer),
			 0);
	assert_int_equal(read_fully(ends[0], bytes, size), size);
	close(ends[0]);
	pthread_join(writer, &failure);
	assert_non_null(failure);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_file_that_is_no_pipe_gets_every_byte),
		cmocka_unit_test(
			bytes_that_a_reader_passes_on_unread_stay_as_they_were),
		cmocka_unit_test(
			a_reader_that_leaves_midway_is_a_failure_of_the_file),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
