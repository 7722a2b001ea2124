#include "tests/support/gperftools_data.h"

void gperftools_words(struct bytes *out, size_t word_size,
		      const uint64_t *words, size_t count)
{
	for (size_t i = 0; i < count; i++)
		bytes_uint(out, word_size, words[i]);
}

void gperftools_header(struct bytes *out, size_t word_size)
{
	static const uint64_t header[] = { 0, 3, 0, 4000, 0 };

	gperftools_words(out, word_size, header, ARRAY_LEN(header));
}

void gperftools_sample(struct bytes *out, size_t word_size)
{
	// The second has its leaf twice, as some unwinders give it.
	static const uint64_t records[] = { 3,	    2, 0x1010, 0x1085,
					    2,	    3, 0x3020, 0x3020,
					    0x1085, 0, 1,      0 };

	gperftools_header(out, word_size);
	gperftools_words(out, word_size, records, ARRAY_LEN(records));
	buffer_puts(&out->buf,
		    "1000-2000 r-xp 00000000 08:01 71    /bin/mill\n"
		    "2000-3000 rw-p 00001000 08:01 71    /bin/mill\n"
		    "3000-4000 r-xp 00005000 08:01 72    /lib/libflour.so\n");
}
