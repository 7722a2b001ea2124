#include "symbolize/unwind/callers.h"

#include "symbolize/find/binary.h"

enum {
	MOST_TAIL_CALLS = 2,
	// What `b` and `bl` have in their last byte.
	BRANCH_MASK = 0x7c,
	BRANCH_BITS = 0x14,
};

// The search for the calls of one function.
struct call_search {
	const struct unwind_walk *walk;
	const struct unwind_site *callee;
	unsigned tail_calls;
	u64_vec *found;
};

void call_index_clear(struct call_index *index)
{
	vec_clear(&index->stubs);
	vec_clear(&index->branches);
}

// Without its version, or "@plt".
static uint64_t name_key(const char *name)
{
	return hash_bytes(name, strcspn(name, "@"), 0);
}

static code_link_vec stubs_of(const struct unwind_walk *walk, uint32_t module)
{
	struct binary *binary = NULL;
	struct call_index *index = call_index_of(walk->cache, module, &binary);
	AUTO_VEC object_symbol_vec symbols = { 0 };

	if (!binary || index->has_stubs)
		return index->stubs;
	index->has_stubs = true;
	object_symbols(binary->object, SYMBOLS_PLT, &symbols);
	vec_each (symbol, &symbols)
		vec_push(&index->stubs,
			 (struct code_link){ name_key(symbol->name),
					     symbol->link_addr });
	vec_sort_by(&index->stubs, key);
	return index->stubs;
}

static void read_branches(const struct processor *cpu, struct object *obj,
			  code_link_vec *branches)
{
	const struct object_info *info = object_info(obj);
	const size_t size = cpu->alignment;
	struct span code = { 0 };

	for (uint64_t addr = info->text_start; addr < info->text_end;
	     addr += size, code = span_after(code, size)) {
		if (code.len < size)
			code = object_code(obj, addr);
		if (!code.at || code.len < size ||
		    (code.at[size - 1] & BRANCH_MASK) != BRANCH_BITS)
			continue;
		vec_push(branches,
			 (struct code_link){
				 addr + (uint64_t)cpu->decode(code).amount,
				 addr });
	}
	vec_sort_by(branches, key);
}

// Zero if the mapping does not hold it.
static uint64_t run_addr_in(const struct mapping *mapping,
			    const struct object *obj, uint64_t link_addr)
{
	const uint64_t file_off = object_file_off(obj, link_addr);
	const uint64_t into = file_off - mapping->module_addr;

	return file_off && into < mapping->end - mapping->start
		       ? mapping->start + into
		       : 0;
}

static void find_calls(struct call_search search);

static void find_branches_to(struct call_search search,
			     const struct mapping *mapping, uint64_t target)
{
	const struct unwind_walk *walk = search.walk;
	struct binary *binary = NULL;
	struct call_index *index =
		call_index_of(walk->cache, mapping->module, &binary);

	if (!index->has_branches)
		read_branches(walk->cpu, binary->object, &index->branches);
	index->has_branches = true;

	const code_link_vec branches = index->branches;

	for (size_t i = vec_count_up_to(&branches, key, target);
	     i-- > 0 && branches.at[i].key == target;) {
		const uint64_t link_addr = branches.at[i].link_addr;
		const uint64_t addr =
			run_addr_in(mapping, binary->object, link_addr);
		const struct instruction branch = walk->cpu->decode(
			object_code(binary->object, link_addr));

		if (addr && branch.effect == EFFECT_CALL)
			vec_push(search.found, addr + branch.size);
		else if (addr && search.tail_calls < MOST_TAIL_CALLS)
			find_calls((struct call_search){
				walk,
				site_at(walk->cache, walk->cpu, mapping, addr),
				search.tail_calls + 1, search.found });
	}
}

static void find_calls_by_name(struct call_search search, const char *name)
{
	const uint64_t hash = name_key(name);

	vec_each (mapping, &search.walk->space->mappings) {
		const code_link_vec stubs =
			stubs_of(search.walk, mapping->module);

		for (size_t i = vec_count_up_to(&stubs, key, hash);
		     i-- > 0 && stubs.at[i].key == hash;)
			find_branches_to(search, mapping,
					 stubs.at[i].link_addr);
	}
}

static void find_calls(struct call_search search)
{
	const struct unwind_site *callee = search.callee;
	const uint64_t start = callee->link_addr - callee->function_offset;

	if (!callee->binary || !callee->function_size)
		return;
	vec_each (mapping, &search.walk->space->mappings) {
		struct binary *binary = NULL;

		call_index_of(search.walk->cache, mapping->module, &binary);
		if (binary == callee->binary)
			find_branches_to(search, mapping, start);
	}

	const struct symtab *symtab = binary_symtab(callee->binary);
	const struct symbol *symbol = symtab_find(symtab, start);
	size_t count = 0;

	if (!symbol || symbol->start != start ||
	    symbol->binding == BINDING_LOCAL)
		return;

	const struct symbol_alias *aliases =
		symtab_aliases(symtab, symbol, &count);

	find_calls_by_name(search, symbol->name);
	for (size_t i = 0; i < count; i++)
		find_calls_by_name(search, aliases[i].name);
}

void callers_list(const struct unwind_walk *walk,
		  const struct walk_frame *frame, u64_vec *run_addrs_out)
{
	find_calls((struct call_search){ walk, frame->site, 0, run_addrs_out });
}
