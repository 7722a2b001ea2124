// First, since base/base.h gives other meanings to some of its names.
#include <libiberty/demangle.h>

#include <setjmp.h>

#include "base/buffer.h"
#include "model/demangle.h"

// A short name can refer back to its own parts until it fills the memory.
#define LONGEST_NAME ((size_t)64 * 1024)
#define STYLE (DMGL_PARAMS | DMGL_ANSI)

struct demangling {
	struct buffer text;
	jmp_buf too_long;
};

static void append(const char *part, size_t len, void *context)
{
	struct demangling *out = context;

	if (out->text.len + len > LONGEST_NAME)
		longjmp(out->too_long, 1);
	buffer_append(&out->text, part, len);
}

static bool demangle_bare(const char *name, struct demangling *out)
{
	if (name[1] == 'D') {
		AUTO_FREE char *plain = dlang_demangle(name, STYLE);

		buffer_puts(&out->text, plain ? plain : "");
		return plain;
	}
	if (setjmp(out->too_long))
		return false;
	// Rust's older names are valid C++ ones too, so it is asked first.
	if (rust_demangle_callback(name, STYLE, append, out))
		return true;
	out->text.len = 0;
	return cplus_demangle_v3_callback(name, STYLE, append, out);
}

char *demangle(const char *name)
{
	if (name[0] != '_' || !name[1] || !strchr("ZRD", name[1]))
		return NULL;

	// What follows an @ is a version or "plt", and no part of the name.
	const size_t len = strcspn(name, "@");
	AUTO_FREE char *bare = xstrndup(name, len);
	struct demangling out = { .text = { 0 } };

	if (!demangle_bare(bare, &out)) {
		buffer_clear(&out.text);
		return NULL;
	}
	buffer_puts(&out.text, name + len);
	return buffer_take(&out.text);
}
