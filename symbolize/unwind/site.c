#include "symbolize/unwind/site.h"

#include "model/runtime.h"
#include "symbolize/state.h"
#include "symbolize/unwind/callers.h"

// The most code that a program's entry point runs before its last call.
enum {
	ENTRY_CODE_SIZE = 96
};

struct cached_site {
	uint64_t module_addr;
	uint32_t module, elf_machine;

	// Not part of the key.
	struct unwind_site *site;
};

// A program has few distinct sets of rules, and shared ones stay in the
// processor's cache.
struct cached_rules {
	struct digest digest;

	// Not part of the key.
	struct frame_rules *rules;
};

struct unwind_cache {
	struct symbolizer *sym;
	TABLE(struct cached_site) sites;
	TABLE(struct cached_rules) rule_sets;
	// By module.
	VEC(struct call_index) call_indexes;
};

struct unwind_cache *unwind_cache_new(struct symbolizer *sym)
{
	struct unwind_cache *cache = xcalloc(1, sizeof(*cache));

	cache->sym = sym;
	return cache;
}

void unwind_cache_free(struct unwind_cache *cache)
{
	if (!cache)
		return;
	vec_each (cached, &cache->sites)
		free(cached->site);
	vec_each (cached, &cache->rule_sets)
		free(cached->rules);
	vec_each (index, &cache->call_indexes)
		call_index_clear(index);
	vec_clear(&cache->call_indexes);
	table_clear(&cache->rule_sets);
	table_clear(&cache->sites);
	free(cache);
}

struct call_index *call_index_of(struct unwind_cache *cache, uint32_t module,
				 struct binary **binary_out)
{
	*binary_out = symbolizer_binary(cache->sym, module);
	vec_extend(&cache->call_indexes, (size_t)module + 1);
	return &cache->call_indexes.at[module];
}

static bool find_row(struct binary *binary, uint64_t link_addr,
		     struct cfi_row *row_out)
{
	return cfi_row_at(binary_cfi(binary, CFI_EH_FRAME), link_addr,
			  row_out) ||
	       cfi_row_at(binary_cfi(binary, CFI_DEBUG_FRAME), link_addr,
			  row_out);
}

static struct cfi_rule signal_slot(const struct signal_layout *signal,
				   size_t index)
{
	return (struct cfi_rule){ .kind = RULE_AT_OFFSET,
				  .offset =
					  signal->offset + index * WORD_SIZE };
}

// The code that signal handlers return to has no CFI in musl, nor in the vdso
// of aarch64, so it is known by its bytes.
static bool find_signal_row(const struct processor *cpu, struct object *obj,
			    uint64_t link_addr, struct cfi_row *row_out)
{
	const struct signal_layout *signal = &cpu->signal;

	if (!span_equal(
		    span_first(object_code(obj, link_addr), signal->code.len),
		    signal->code))
		return false;
	*row_out = (struct cfi_row){
		.start = link_addr,
		.end = link_addr + signal->code.len,
		.is_signal_frame = true,
		.rules.cfa = { .kind = RULE_REGISTER, .source = cpu->sp },
		.rules.return_address = signal_slot(signal, signal->count),
		.rules.saved_count = signal->count,
	};
	for (size_t i = 0; i < signal->count; i++)
		row_out->rules.saved[i] =
			(struct saved_register){ signal->order[i],
						 signal_slot(signal, i) };
	return true;
}

static const struct frame_rules *shared_rules(struct unwind_cache *cache,
					      const struct frame_rules *rules)
{
	const size_t size = offsetof(struct frame_rules, saved) +
			    rules->saved_count * sizeof(*rules->saved);
	const struct cached_rules key = { digest_bytes(rules, size, 0), NULL };
	struct cached_rules *cached =
		table_entry_before(&cache->rule_sets, &key, rules);

	if (!cached->rules)
		cached->rules = memcpy(xcalloc(1, sizeof(*rules)), rules, size);
	return cached->rules;
}

static struct unwind_site *site_copy(const struct unwind_site *known,
				     enum site_kind kind)
{
	struct unwind_site *site = xcalloc(1, sizeof(*site));

	*site = *known;
	site->kind = kind;
	return site;
}

static struct unwind_site *site_without_cfi(struct unwind_site *known)
{
	struct binary *binary = known->binary;
	const uint64_t entry = object_info(binary->object)->entry;
	struct cfi_row row;

	// The entry points of glibc's loader and of musl have no CFI.
	if (entry && known->link_addr - entry < ENTRY_CODE_SIZE &&
	    !find_row(binary, entry, &row))
		return site_copy(known, SITE_ROOT);

	const struct symbol *symbol =
		symtab_find(binary_symtab(binary), known->link_addr);

	if (symbol) {
		known->function_offset = known->link_addr - symbol->start;
		known->function_size = symbol->end - symbol->start;
	}
	return site_copy(known, SITE_NO_CFI);
}

static struct unwind_site *site_in_binary(struct unwind_cache *cache,
					  const struct processor *cpu,
					  struct unwind_site *known)
{
	struct object *obj = known->binary->object;
	const uint64_t addr = known->link_addr;
	struct cfi_row row;

	known->call = call_before(obj, addr + 1);
	if (!find_signal_row(cpu, obj, addr + 1, &row) &&
	    !find_signal_row(cpu, obj, addr, &row) &&
	    !find_row(known->binary, addr, &row))
		return site_without_cfi(known);
	known->function_offset = addr - row.start;
	known->function_size = row.end - row.start;
	known->rules = shared_rules(cache, &row.rules);
	if (row.rules.return_address.kind == RULE_UNDEFINED)
		return site_copy(known, SITE_ROOT);
	return site_copy(known,
			 row.is_signal_frame ? SITE_SIGNAL : SITE_CALLED);
}

static struct unwind_site *site_new(struct unwind_cache *cache,
				    const struct processor *cpu,
				    uint32_t module, uint64_t module_addr)
{
	struct binary *binary = symbolizer_binary(cache->sym, module);
	const struct object_info *info =
		binary ? object_info(binary->object) : NULL;
	const bool is_generated =
		module_at(cache->sym, module)->kind == MODULE_JIT;
	struct unwind_site known = { .call.kind = CALL_UNKNOWN };

	if (!info || !info->has_code || info->machine != cpu->elf_machine ||
	    info->word_size != WORD_SIZE)
		return site_copy(&known,
				 is_generated ? SITE_NO_CFI : SITE_NO_BINARY);
	if (!symbolizer_link_addr(cache->sym, module, module_addr,
				  &known.link_addr))
		return site_copy(&(struct unwind_site){ 0 }, SITE_NO_CFI);
	known.binary = binary;
	known.language = source_of(cache->sym, module)->language;
	return site_in_binary(cache, cpu, &known);
}

struct unwind_site *site_at(struct unwind_cache *cache,
			    const struct processor *cpu,
			    const struct mapping *mapping, uint64_t run_addr)
{
	const struct cached_site key = { mapping_module_addr(mapping, run_addr),
					 mapping->module, cpu->elf_machine,
					 NULL };
	struct cached_site *cached =
		table_entry_before(&cache->sites, &key, site);

	if (!cached->site)
		cached->site =
			site_new(cache, cpu, key.module, key.module_addr);
	return cached->site;
}

const struct unwind_site *site_if_known(const struct unwind_cache *cache,
					const struct processor *cpu,
					uint32_t module, uint64_t module_addr)
{
	const struct cached_site key = { module_addr, module, cpu->elf_machine,
					 NULL };
	const uint32_t at = table_find_before(&cache->sites, &key, site);

	return at != TABLE_NONE && cache->sites.at[at].site->binary
		       ? cache->sites.at[at].site
		       : NULL;
}

struct unwind_site *site_of_caller(struct unwind_cache *cache,
				   const struct processor *cpu,
				   const struct mapping *mapping,
				   uint64_t run_addr,
				   struct unwind_site *callee)
{
	const uint64_t module_addr = mapping_module_addr(mapping, run_addr);

	if (!callee->caller || callee->caller_module != mapping->module ||
	    callee->caller_module_addr != module_addr) {
		callee->caller_module = mapping->module;
		callee->caller_module_addr = module_addr;
		callee->caller = site_at(cache, cpu, mapping, run_addr);
	}
	return callee->caller;
}

const struct frame_shape *site_shape(struct unwind_site *site,
				     const struct processor *cpu)
{
	if (!site->has_shape && site->binary) {
		const struct span code =
			object_code(site->binary->object,
				    site->link_addr - site->function_offset);

		site->shape = frame_shape_at(
			cpu, span_first(code, site->function_size),
			site->function_offset);
	}
	site->has_shape = true;
	return &site->shape;
}

// Empty if the byte at that offset from the site has no symbol.
static struct span name_near(const struct unwind_site *site, uint64_t offset)
{
	const struct symbol *symbol =
		site->binary ? symtab_find(binary_symtab(site->binary),
					   site->link_addr + offset)
			     : NULL;

	return span_of(symbol ? symbol->name : "");
}

bool site_is_fake_return(const struct unwind_site *site)
{
	static const char *const names[] = { "__start_context",
					     "__startcontext", "runtime.goexit",
					     "runtime.goexit.abi0" };

	return SPAN_INDEX(name_near(site, 1), names) >= 0;
}

bool site_is_in_root(const struct unwind_site *site)
{
	return runtime_has_role(name_near(site, 0), ROLE_ROOT);
}
