#include "symbolize/jit/jit.h"

// A module address with this bit says which code ran: the index of its record
// is in the upper half, and the offset into the code in the lower.
#define BY_RECORD (UINT64_C(1) << 63)

enum {
	// How many of the records that cover one address are looked at.
	MOST_COVERING = 8,
};

struct jit_extent {
	uint64_t start, end;
	uint32_t index;
};

void jit_find_reuse(const jit_code_vec *codes, uint32_t module,
		    jit_load_vec *loads_out)
{
	AUTO_VEC VEC(struct jit_extent) extents = { 0 };
	AUTO_FREE bool *overlaps = xcalloc(codes->len, sizeof(bool));
	struct jit_extent furthest = { 0 };

	for (uint32_t i = 0; i < codes->len; i++) {
		const struct jit_code *code = &codes->at[i];

		if (code->time_ns && code->size && code->size <= UINT32_MAX &&
		    code->start < BY_RECORD)
			vec_push(&extents,
				 (struct jit_extent){ code->start,
						      code->start + code->size,
						      i });
	}
	vec_sort_by(&extents, start);
	vec_each (extent, &extents) {
		if (extent->start < furthest.end)
			overlaps[extent->index] = overlaps[furthest.index] =
				true;
		if (extent->end > furthest.end)
			furthest = *extent;
	}
	for (uint64_t i = 0; i < codes->len; i++) {
		const struct jit_code *code = &codes->at[i];

		if (overlaps[i])
			vec_push(loads_out,
				 (struct jit_load){ code->time_ns,
						    { code->start,
						      code->start + code->size,
						      BY_RECORD | i << 32,
						      module } });
	}
}

static const char *name_by_record(const jit_code_vec *codes, uint64_t addr)
{
	const uint64_t index = (addr - BY_RECORD) >> 32;

	return addr >= BY_RECORD && index < codes->len ? codes->at[index].name
						       : "";
}

// The first index from this one on whose address is still to be looked at.
static size_t next_open(uint32_t *next, size_t index)
{
	while (next[index] != index) {
		next[index] = next[next[index]];
		index = next[index];
	}
	return index;
}

// Only the sampled addresses get a symbol, so that overlaps cost nothing.
void jit_name_samples(const struct profile *prof, uint32_t module,
		      const jit_code_vec *codes, struct symtab *table_out)
{
	AUTO_TABLE TABLE(uint64_t) addrs = { 0 };

	vec_each (at, &prof->locations)
		if (at->module == module && at->addr < UINT64_MAX)
			table_intern(&addrs, &at->addr);
	vec_each (addr, &addrs)
		vec_push(&table_out->symbols,
			 (struct symbol){
				 .start = *addr,
				 .end = *addr + 1,
				 .name = name_by_record(codes, *addr) });
	vec_sort_by(&table_out->symbols, start);

	const size_t count = addrs.len;
	struct symbol *symbols = table_out->symbols.at;
	AUTO_FREE uint32_t *next = xcalloc(count + 1, sizeof(*next));
	AUTO_FREE uint8_t *covering = xcalloc(count + 1, sizeof(*covering));

	for (uint32_t i = 0; i <= count; i++)
		next[i] = i;
	for (size_t age = codes->len; age-- > 0;) {
		const struct jit_code *code = &codes->at[age];

		for (size_t i = vec_count_up_to(&table_out->symbols, end,
						code->start);
		     (i = next_open(next, i)) < count &&
		     symbols[i].start - code->start < code->size;
		     i++) {
			if (*symbols[i].name)
				vec_push(
					&table_out->aliases,
					(struct symbol_alias){ symbols[i].start,
							       code->name });
			else
				symbols[i].name = code->name;
			if (++covering[i] == MOST_COVERING)
				next[i] = (uint32_t)i + 1;
		}
	}
	vec_sort_by(&table_out->aliases, start);
	symtab_seal(table_out);
}
