#include "analysis/picture_functions.h"

#include "analysis/captions.h"
#include "base/escape.h"
#include "model/own_code.h"
#include "model/short_names.h"

// In characters.
#define LABEL_WIDTH 64

void picture_functions_clear(struct picture_functions *set)
{
	vec_each (function, &set->list) {
		free(function->label);
		free(function->module);
	}
	vec_clear(&set->list);
	strings_clear(&set->captions);
}

// It copies the text. A function with the caption of another is that one.
static uint32_t add(struct picture_functions *set,
		    struct picture_function function)
{
	const str_id id =
		strings_intern(&set->captions, span_of(function.caption));

	if (id == set->list.len) {
		function.caption = strings_get(&set->captions, id).at;
		function.module = xstrdup(function.module);
		vec_push(&set->list, function);
	}
	return id;
}

static enum time_kind kind_of(const struct caption *caption,
			      enum code_kind code)
{
	if (caption->kind == FRAME_KEY)
		return TIME_ROOT;
	if (caption->kind == FRAME_BLOCKED)
		return TIME_BLOCKED;
	if (caption->kind == FRAME_RUNNABLE)
		return TIME_RUNNABLE;
	if (caption->kind == FRAME_KERNEL)
		return caption->is_unnamed ? TIME_HIDDEN_KERNEL : TIME_KERNEL;
	if (code == CODE_OPENMP_SPIN || code == CODE_MPI_SPIN)
		return TIME_SPINNING;
	if (caption->is_unnamed)
		return TIME_UNNAMED;
	return code == CODE_OWN ? TIME_OWN : TIME_LIBRARY;
}

// By function, whether it has code of its own. The caller frees it.
static bool *functions_out_of_line(const struct profile *prof)
{
	bool *found = xcalloc(prof->functions.len, sizeof(*found));

	vec_each (location, &prof->locations)
		found[outermost_function(prof, location)] = true;
	return found;
}

// It has its module even where no other has its name, so that every view of a
// profile calls it the same. The caller frees it.
static char *rest_caption(const char *name, const char *module)
{
	return *module ? xasprintf("%s (%s)", name, module) : xstrdup(name);
}

void picture_functions_add(struct picture_functions *set,
			   const struct profile *prof, uint32_t *ids)
{
	SCOPED(captions_clear)
	struct captions captions = captions_of(prof, NAMING_DISTINCT);
	AUTO_FREE uint8_t *codes = code_kinds(prof);
	AUTO_FREE bool *is_out_of_line = functions_out_of_line(prof);
	SCOPED(buffer_clear) struct buffer module = { 0 };

	if (!set->list.len)
		vec_push(&set->list,
			 (struct picture_function){
				 "all", .name_len = strlen("all") });
	vec_each (caption, &captions.list) {
		const uint32_t index = caption->function;

		if (ids[index])
			continue;
		module.len = 0;
		escape_for_terminal(&module, function_module(prof, index));

		AUTO_FREE char *not_mine =
			caption->kind == FRAME_NOT_MINE
				? rest_caption(NOT_MINE_NAME,
					       buffer_text(&module))
				: NULL;

		ids[index] = add(
			set,
			(struct picture_function){
				not_mine ?: caption->text, caption->name_len,
				.module = buffer_text(&module),
				.kind = kind_of(caption, codes[index]),
				.is_own = codes[index] == CODE_OWN,
				.could_be_any = caption->could_be_any,
				.is_inlined = !is_out_of_line[index],
				.never_jumps =
					prof->functions.at[index].jumps ==
					JUMPS_NONE });
	}
}

uint32_t picture_functions_rest(struct picture_functions *set, uint32_t id,
				const char *name, enum time_kind kind)
{
	char *module = set->list.at[id].module;
	AUTO_FREE char *caption = rest_caption(name, module);

	return add(set,
		   (struct picture_function){ caption, strlen(name),
					      .module = module, .kind = kind });
}

// What stands for something other than a function has no parts to leave out.
static bool stays_whole(const struct picture_function *function)
{
	return function->kind == TIME_ROOT || function->caption[0] == '[';
}

void picture_functions_shorten(struct picture_functions *set)
{
	SCOPED(short_names_clear) struct short_names names = { 0 };

	vec_each (function, &set->list) {
		function->label =
			xstrndup(function->caption, function->name_len);
		if (!stays_whole(function))
			short_names_add(&names, function->label);
	}
	short_names_choose(&names, SHORTEN_ALL, LABEL_WIDTH);
	vec_each (function, &set->list) {
		AUTO_FREE char *name = function->label;

		function->label =
			xasprintf("%s%s", short_name(&names, name),
				  function->caption + function->name_len);
	}
}
