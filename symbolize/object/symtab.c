#include "symbolize/object/symtab.h"

#include "base/table.h"

struct file_uses {
	struct digest name;
	// Not part of the key.
	uint32_t count;
};

void symtab_clear(struct symtab *table)
{
	vec_clear(&table->symbols);
	vec_clear(&table->buckets);
	vec_clear(&table->aliases);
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

static void merge_alias(struct symtab *table, struct symbol *kept,
			const struct symbol *alias)
{
	const uint64_t end = MAX(kept->end, alias->end);
	const bool both_sized = !kept->is_unsized && !alias->is_unsized;
	const bool is_better = compare_aliases(alias, kept) < 0;
	const struct symbol *worse = is_better ? kept : alias;

	if (!worse->is_label)
		vec_push(&table->aliases,
			 (struct symbol_alias){ worse->start, worse->name });
	if (is_better)
		*kept = *alias;
	if (both_sized)
		kept->end = end;
}

static void index_buckets(struct symtab *table)
{
	const struct symbol *symbols = table->symbols.at;
	const size_t count = table->symbols.len;
	uint32_t before = 0;

	table->buckets.len = 0;
	if (!count)
		return;

	const uint64_t last_off = symbols[count - 1].end - 1 - symbols[0].start;

	table->bucket_bits = 0;
	while (last_off >> table->bucket_bits > count)
		table->bucket_bits++;
	for (uint64_t i = 0; i <= last_off >> table->bucket_bits; i++) {
		while (symbols[before].end - symbols[0].start <=
		       i << table->bucket_bits)
			before++;
		vec_push(&table->buckets, before);
	}
	vec_push(&table->buckets, (uint32_t)count);
}

void symtab_seal(struct symtab *table)
{
	struct symbol *kept = NULL;

	vec_sort_by(&table->symbols, start);
	vec_each (symbol, &table->symbols) {
		if (kept && symbol->start == kept->start) {
			merge_alias(table, kept, symbol);
			continue;
		}
		if (kept && symbol->start < kept->end) {
			if (symbol->is_unsized && !kept->is_unsized)
				continue;
			kept->end = symbol->start;
		}
		kept = kept ? kept + !!kept->name[0] : table->symbols.at;
		*kept = *symbol;
	}
	table->symbols.len =
		kept ? (size_t)(kept - table->symbols.at) + !!kept->name[0] : 0;
	index_buckets(table);
}

// How many symbols end at or before the address.
static size_t count_before(const struct symtab *table, uint64_t addr)
{
	const struct symbol *symbols = table->symbols.at;

	if (!table->symbols.len || addr < symbols[0].start)
		return 0;

	const uint64_t bucket = (addr - symbols[0].start) >> table->bucket_bits;

	if (bucket >= table->buckets.len - 1)
		return table->symbols.len;

	const uint32_t *bounds = &table->buckets.at[bucket];
	const struct {
		const struct symbol *at;
		size_t len;
	} near = { symbols + bounds[0], bounds[1] - bounds[0] };

	return bounds[0] + vec_count_up_to(&near, end, addr);
}

const struct symbol *symtab_from(const struct symtab *table, uint64_t addr)
{
	return table->symbols.len
		       ? table->symbols.at + count_before(table, addr)
		       : table->symbols.at;
}

const struct symbol *symtab_find(const struct symtab *table, uint64_t addr)
{
	const size_t index = count_before(table, addr);

	return index < table->symbols.len &&
			       table->symbols.at[index].start <= addr
		       ? &table->symbols.at[index]
		       : NULL;
}

const struct symbol_alias *symtab_aliases(const struct symtab *table,
					  const struct symbol *symbol,
					  size_t *count_out)
{
	const size_t end =
		vec_count_up_to(&table->aliases, start, symbol->start);
	size_t first = end;

	while (first && table->aliases.at[first - 1].start == symbol->start)
		first--;
	*count_out = end - first;
	return *count_out ? &table->aliases.at[first] : NULL;
}
