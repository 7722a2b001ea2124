#include "symbolize/object/mini_debug.h"

#include "base/decompress.h"
#include "base/limits.h"

static bool unpack(struct span packed, struct buffer *out)
{
	AUTO(decompressor_free)
	struct decompressor *dec = decompressor_new(packed);

	while (dec && out->len < LIMIT_WHOLE_FILE_BYTES) {
		const size_t had = out->len, left = packed.len;
		AUTO(error_free)
		struct error *err = decompress(dec, &packed, MIB, out);

		if (err || (out->len == had && packed.len == left))
			return !err && !decompressor_is_midway(dec);
	}
	return false;
}

struct object *mini_debug_open(struct object *obj, struct buffer *image)
{
	struct object_section section;
	struct object *inner = NULL;

	if (object_section(obj, ".gnu_debugdata", &section) &&
	    unpack(section.bytes, image))
		error_free(object_open_bytes(object_info(obj)->path,
					     buffer_span(image), &inner));
	return inner;
}
