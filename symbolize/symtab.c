#include "symbolize/symtab.h"

#include "core/table.h"

struct file_uses {
	struct digest name;
	// Not part of the key.
	uint32_t count;
};

void symtab_clear(struct symtab *table)
{
	vec_clear(&table->symbols);
}

void symtab_add_all(struct symtab *table, const object_symbol_vec *symbols)
{
	AUTO_TABLE TABLE(struct file_uses) files = { 0 };
	const char *file = NULL;
	uint32_t file_number = 0;

	vec_reserve(&table->symbols, table->symbols.len + symbols->len);
	vec_each (from, symbols) {
		if (from->kind == SYMBOL_FILE) {
			const struct file_uses key = {
				.name = digest_bytes(from->name,
						     strlen(from->name), 0)
			};

			// GNU ld lists what it made local under an empty name.
			file = from->name[0] ? from->name : NULL;
			file_number = ++table_entry_before(&files, &key, count)
						->count;
		}
		if (from->link_addr >= from->code_end)
			continue;

		const uint64_t room = from->code_end - from->link_addr;
		const bool in_file = file && from->binding == BINDING_LOCAL;

		vec_push(&table->symbols,
			 (struct symbol){
				 .start = from->link_addr,
				 .end = from->link_addr +
					(from->size ? MIN(from->size, room)
						    : room),
				 .name = from->name,
				 .file = in_file ? file : NULL,
				 .file_number = in_file ? file_number : 0,
				 .binding = from->binding,
				 .is_unsized = !from->size,
				 .is_label = from->kind == SYMBOL_LABEL,
			 });
	}
}

// Negative if `a` is the better name for their code. The C library's `read` is
// a weak alias of `__read`, so underscores count for more than weakness.
static int compare_aliases(const struct symbol *a, const struct symbol *b)
{
	const int order[] = {
		COMPARE(a->is_unsized, b->is_unsized),
		COMPARE(a->is_label, b->is_label),
		COMPARE(a->binding == BINDING_LOCAL,
			b->binding == BINDING_LOCAL),
		COMPARE(strspn(a->name, "_"), strspn(b->name, "_")),
		COMPARE(b->binding, a->binding),
		COMPARE(strcspn(a->name, "@"), strcspn(b->name, "@")),
	};

	for (size_t i = 0; i < ARRAY_LEN(order); i++)
		if (order[i])
			return order[i];
	return strcmp(a->name, b->name);
}

static void merge_alias(struct symbol *kept, const struct symbol *alias)
{
	const uint64_t end = MAX(kept->end, alias->end);
	const bool both_sized = !kept->is_unsized && !alias->is_unsized;

	if (compare_aliases(alias, kept) < 0)
		*kept = *alias;
	if (both_sized)
		kept->end = end;
}

void symtab_seal(struct symtab *table)
{
	struct symbol *kept = NULL;

	vec_sort_by(&table->symbols, start);
	vec_each (symbol, &table->symbols) {
		if (kept && symbol->start == kept->start) {
			merge_alias(kept, symbol);
			continue;
		}
		if (kept && symbol->start < kept->end) {
			if (symbol->is_unsized && !kept->is_unsized)
				continue;
			kept->end = symbol->start;
		}
		kept = kept ? kept + 1 : table->symbols.at;
		*kept = *symbol;
	}
	table->symbols.len = kept ? (size_t)(kept - table->symbols.at) + 1 : 0;
}

const struct symbol *symtab_from(const struct symtab *table, uint64_t addr)
{
	return table->symbols.len
		       ? table->symbols.at +
				 vec_count_up_to(&table->symbols, end, addr)
		       : table->symbols.at;
}

const struct symbol *symtab_find(const struct symtab *table, uint64_t addr)
{
	const size_t count = vec_count_up_to(&table->symbols, start, addr);

	return count && addr < table->symbols.at[count - 1].end
		       ? &table->symbols.at[count - 1]
		       : NULL;
}
