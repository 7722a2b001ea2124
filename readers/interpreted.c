#include "readers/interpreted.h"

#include <inttypes.h>

#include "base/buffer.h"
#include "base/limits.h"
#include "readers/named.h"

// What may be needed to tell two functions of one name apart, in order.
enum mark {
	MARK_FOLDER,
	MARK_LINE,
	MARK_COLUMN,
	MARK_COUNT,
};

// The functions that agree in their name, their file's, and all earlier marks.
struct namesakes {
	uint32_t mark, name, module_name, earlier[MARK_COUNT];
	// Not part of the key: that mark of the first, and whether one differs.
	uint32_t value;
	bool differ;
};

struct marked {
	uint32_t module, groups[MARK_COUNT];
};

struct script_namer {
	struct profile *prof;
	TABLE(struct namesakes) groups;
	VEC(struct marked) marked;
	struct buffer text;
};

static void namer_clear(struct script_namer *namer)
{
	table_clear(&namer->groups);
	vec_clear(&namer->marked);
	buffer_clear(&namer->text);
}

// Paths of Windows get slashes, so that one list knows the system's folders.
static uint32_t module_of(struct script_namer *namer, struct span file)
{
	struct buffer *path = &namer->text;

	span_skip(&file, "file://");
	path->len = 0;
	buffer_put_span(path, file);
	for (char *c = buffer_text(path); (c = strchr(c, '\\'));)
		*c = '/';
	return profile_module(
		namer->prof,
		&(struct module){ .path = profile_intern(namer->prof,
							 buffer_span(path)) });
}

static void note(struct script_namer *namer, const struct interpreted *f)
{
	struct profile *prof = namer->prof;
	struct marked marked = { .module = module_of(namer, f->file) };
	const uint32_t marks[] = { marked.module, f->first_line,
				   f->first_column };
	struct namesakes key = { .name = profile_intern(prof, f->name),
				 .module_name = profile_module_name(
					 prof, marked.module) };

	for (; key.mark < MARK_COUNT; key.mark++) {
		key.value = marks[key.mark];

		const uint32_t at =
			table_intern_before(&namer->groups, &key, value);

		namer->groups.at[at].differ |=
			namer->groups.at[at].value != key.value;
		marked.groups[key.mark] = at;
		key.earlier[key.mark] = key.value;
	}
	vec_push(&namer->marked, marked);
}

static bool is_anonymous(struct span name)
{
	static const char *const names[] = { "(anonymous)", "<lambda>",
					     "<genexpr>",   "<listcomp>",
					     "<dictcomp>",  "<setcomp>" };

	return SPAN_INDEX(name, names) >= 0;
}

static struct error *locate(struct script_namer *namer,
			    const struct marked *marked, struct interpreted *f)
{
	struct profile *prof = namer->prof;
	const struct namesakes *groups = namer->groups.at;
	const str_id path = prof->modules.at[marked->module].path;
	const bool by_column = groups[marked->groups[MARK_COLUMN]].differ;
	const str_id scope =
		groups[marked->groups[MARK_FOLDER]].differ ? path : 0;
	struct buffer *name = &namer->text;
	struct frame frame;

	name->len = 0;
	buffer_put_span(name, f->name);
	if (f->first_line &&
	    (by_column || groups[marked->groups[MARK_LINE]].differ ||
	     is_anonymous(f->name)))
		buffer_printf(name, ":%" PRIu32, f->first_line);
	if (by_column)
		buffer_printf(name, ":%" PRIu32, f->first_column);
	TRY(named_frame(prof, marked->module, buffer_span(name), scope,
			REASON_NO_SYMBOL, &frame));
	if (path) {
		frame.kind = FRAME_INTERPRETED;
		frame.object = scope;
		frame.file = path;
		frame.line = f->line;
	}
	f->location = profile_locate_frame(prof, marked->module, &frame);
	return NULL;
}

struct error *interpreted_locate(struct profile *prof, interpreted_vec *list)
{
	SCOPED(namer_clear) struct script_namer namer = { .prof = prof };

	vec_each (function, list) {
		if (function->file.len > LIMIT_NAME_BYTES)
			return limit_error(LIMIT_NAME);
		note(&namer, function);
	}
	for (size_t i = 0; i < namer.marked.len; i++)
		TRY(locate(&namer, &namer.marked.at[i], &list->at[i]));
	return NULL;
}
