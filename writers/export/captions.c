#include "writers/export/captions.h"

#include "base/escape.h"

// A name, or a name in one module, and how many functions have it.
struct namesakes {
	str_id name, module;
	uint32_t count;
};

typedef TABLE(struct namesakes) namesake_table;

#define ANY_MODULE UINT32_MAX

static uint32_t *namesakes(namesake_table *table, str_id name, str_id module)
{
	const struct namesakes key = { name, module, 0 };

	return &table_entry_before(table, &key, count)->count;
}

// Input with names alone has no module of the kernel's kind. Folded stacks may
// have the suffix that stackcollapse-perf.pl --kernel adds.
static bool is_kernel(const struct profile *prof,
		      const struct location *location, uint32_t function)
{
	return module_is_kernel(&prof->modules.at[location->module]) ||
	       !strcmp(profile_text(prof, prof->functions.at[function].module),
		       "[kernel]") ||
	       span_ends(span_of(function_name(prof, function)), "_[k]");
}

// A label without text for each function that a location has.
static void list_functions(const struct profile *prof, struct labels *labels)
{
	AUTO_FREE bool *listed = xcalloc(prof->functions.len, sizeof(bool));

	vec_each (location, &prof->locations)
		for (uint32_t i = location->frame; i;
		     i = prof->frames.at[i].outer) {
			const struct frame *frame = &prof->frames.at[i];

			if (listed[frame->function])
				continue;
			listed[frame->function] = true;

			const struct label label = {
				.function = frame->function,
				.is_kernel = is_kernel(prof, location,
						       frame->function),
				.is_unnamed = frame->reason != REASON_NONE,
			};

			vec_push(&labels->list, label);
		}
}

static void put_distinction(struct buffer *out, const struct profile *prof,
			    enum naming naming, const struct label *label,
			    namesake_table *table)
{
	const struct function *function = &prof->functions.at[label->function];
	const uint32_t anywhere = *namesakes(table, function->name, ANY_MODULE);
	const uint32_t in_module =
		*namesakes(table, function->name, function->module);
	const bool by_scope = function->scope && in_module > 1;
	const bool by_module = naming == NAMING_DISTINCT && function->module &&
			       (label->is_unnamed || anywhere > in_module);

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
			struct labels *labels)
{
	AUTO_TABLE namesake_table table = { 0 };
	SCOPED(buffer_clear) struct buffer text = { 0 };

	vec_each (label, &labels->list) {
		const struct function *function =
			&prof->functions.at[label->function];

		++*namesakes(&table, function->name, ANY_MODULE);
		++*namesakes(&table, function->name, function->module);
	}
	vec_each (label, &labels->list) {
		text.len = 0;
		escape_for_terminal(&text,
				    function_name(prof, label->function));
		if (naming != NAMING_BARE)
			put_distinction(&text, prof, naming, label, &table);
		label->text = xstrdup(buffer_text(&text));
		label->len = text.len;
	}
}

static int compare_labels(const void *a, const void *b, void *context)
{
	const struct label *x = a, *y = b;
	const int order = strcmp(x->text, y->text);

	(void)context;
	return order ? order : COMPARE(x->function, y->function);
}

struct labels labels_of(const struct profile *prof, enum naming naming)
{
	struct labels labels = { .of_function = xcalloc(prof->functions.len,
							sizeof(uint32_t)) };
	uint32_t kept = 0;

	list_functions(prof, &labels);
	write_texts(prof, naming, &labels);
	vec_sort(&labels.list, compare_labels, NULL);
	vec_each (label, &labels.list) {
		if (kept && !strcmp(label->text, labels.list.at[kept - 1].text))
			free(label->text);
		else
			labels.list.at[kept++] = *label;
		labels.of_function[label->function] = kept - 1;
	}
	labels.list.len = kept;
	return labels;
}

void labels_clear(struct labels *labels)
{
	vec_each (label, &labels->list)
		free(label->text);
	vec_clear(&labels->list);
	free(TAKE(labels->of_function));
}
