#include "analysis/captions.h"

#include "analysis/doubt.h"
#include "base/escape.h"
#include "model/anonymous.h"

// A name, or a name in one module, and how many functions have it.
struct name_count {
	str_id name, module;
	uint32_t count;
};

typedef TABLE(struct name_count) name_count_table;

#define ANY_MODULE UINT32_MAX

static uint32_t *count_of(name_count_table *table, str_id name, str_id module)
{
	const struct name_count key = { name, module, 0 };

	return &table_entry_before(table, &key, count)->count;
}

// For each location, whether it is in a row's stack. The caller frees it.
static bool *used_locations(const struct profile *prof)
{
	AUTO_FREE bool *stacks = xcalloc(prof->stacks.len, sizeof(bool));
	bool *locations = xcalloc(prof->locations.len, sizeof(bool));

	vec_each (row, &prof->rows)
		stacks[row->stack] = true;
	for (size_t i = prof->stacks.len - 1; i; i--) {
		stacks[prof->stacks.at[i].caller] |= stacks[i];
		locations[prof->stacks.at[i].location] |= stacks[i];
	}
	return locations;
}

// A caption without text for each function that a row has.
static void list_functions(const struct profile *prof,
			   struct captions *captions)
{
	AUTO_FREE bool *is_used = used_locations(prof);
	AUTO_FREE bool *listed = xcalloc(prof->functions.len, sizeof(bool));

	vec_each (location, &prof->locations) {
		if (!is_used[location - prof->locations.at])
			continue;
		frame_each (i, prof, location->frame) {
			const struct frame *frame = &prof->frames.at[i];

			if (listed[frame->function])
				continue;
			listed[frame->function] = true;

			const struct caption caption = {
				.function = frame->function,
				.kind = frame->kind,
				.is_unnamed = frame->reason != REASON_NONE,
				.could_be_any = frame_could_be_any(frame),
			};

			captions->of_function[frame->function] =
				(uint32_t)captions->list.len;
			vec_push(&captions->list, caption);
		}
	}
}

static void put_distinction(struct buffer *out, const struct profile *prof,
			    enum naming naming, const struct caption *caption,
			    name_count_table *table)
{
	const struct function *function =
		&prof->functions.at[caption->function];
	const uint32_t anywhere = *count_of(table, function->name, ANY_MODULE);
	const uint32_t in_module =
		*count_of(table, function->name, function->module);
	const bool by_scope = function->scope && in_module > 1;
	const bool by_module =
		naming >= NAMING_APART && function->module &&
		(anywhere > in_module ||
		 (caption->is_unnamed && naming == NAMING_DISTINCT));

	if (!by_scope && !by_module)
		return;
	buffer_puts(out, " (");
	if (by_scope)
		escape_for_terminal(out, profile_text(prof, function->scope));
	if (by_scope && by_module)
		buffer_puts(out, ", ");
	if (by_module)
		escape_for_terminal(out, profile_text(prof, function->module));
	buffer_putc(out, ')');
}

static void write_texts(const struct profile *prof, enum naming naming,
			struct captions *captions)
{
	AUTO_TABLE name_count_table table = { 0 };
	SCOPED(buffer_clear) struct buffer text = { 0 };

	vec_each (caption, &captions->list) {
		const struct function *function =
			&prof->functions.at[caption->function];

		++*count_of(&table, function->name, ANY_MODULE);
		++*count_of(&table, function->name, function->module);
	}
	vec_each (caption, &captions->list) {
		text.len = 0;
		escape_for_terminal(
			&text, function_shown_name(prof, caption->function));
		caption->name_len = text.len;
		if (naming != NAMING_BARE &&
		    !function_is_anonymous(prof, caption->function))
			put_distinction(&text, prof, naming, caption, &table);
		caption->text = xstrdup(buffer_text(&text));
		caption->len = text.len;
	}
}

static int compare_captions(const void *a, const void *b, void *context)
{
	const struct caption *x = a, *y = b;
	const int order = strcmp(x->text, y->text);

	(void)context;
	return order ? order : COMPARE(x->function, y->function);
}

struct captions captions_of(const struct profile *prof, enum naming naming)
{
	struct captions captions = { .of_function = xcalloc(prof->functions.len,
							    sizeof(uint32_t)) };

	list_functions(prof, &captions);
	write_texts(prof, naming, &captions);
	return captions;
}

struct captions captions_sorted(const struct profile *prof, enum naming naming)
{
	struct captions captions = captions_of(prof, naming);
	uint32_t kept = 0;

	vec_sort(&captions.list, compare_captions, NULL);
	vec_each (caption, &captions.list) {
		if (kept &&
		    !strcmp(caption->text, captions.list.at[kept - 1].text))
			free(caption->text);
		else
			captions.list.at[kept++] = *caption;
		captions.of_function[caption->function] = kept - 1;
	}
	captions.list.len = kept;
	return captions;
}

void captions_clear(struct captions *captions)
{
	vec_each (caption, &captions->list)
		free(caption->text);
	vec_clear(&captions->list);
	free(TAKE(captions->of_function));
}
