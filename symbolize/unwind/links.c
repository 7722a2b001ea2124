#include "symbolize/unwind/links.h"

#include "model/names.h"
#include "model/runtime.h"
#include "symbolize/code/calls.h"
#include "symbolize/code/jumps.h"

enum {
	// A search for the way between two frames looks at so many functions.
	MOST_FUNCTIONS = 64
};

// A function's code. It has no symbol where nothing is known.
struct code {
	const struct symbol *symbol;
	uint32_t module;
};

// What is known of a location.
struct code_site {
	struct code holder;
	bool is_read, is_call_read;
	struct call call;
	// The size of the function that starts at a direct call's target.
	uint64_t target_bytes;
};

struct exported_name {
	uint64_t hash;
	const struct symbol *symbol;
};

struct module_code {
	struct binary *binary;
	// What turns a link address into one of the module's.
	uint64_t offset;
	bool is_system;
	VEC(struct exported_name) names;
	struct jump_index jumps;
};

struct known_link {
	// The caller's module and target, which is zero for a pointer, and the
	// callee.
	uint64_t module, target, callee_module;
	const struct symbol *callee;

	// Not part of the key.
	struct stack_link link;
};

struct known_exits {
	const struct symbol *function;
	// Not part of the key.
	function_exit_vec exits;
};

struct link_finder {
	struct symbolizer *sym;
	// By location and by module, as the profile had them at the start.
	struct code_site *sites;
	struct module_code *modules;
	size_t module_count;
	TABLE(struct known_link) links;
	TABLE(struct known_exits) exits;
};

struct link_finder *link_finder_new(struct symbolizer *sym)
{
	struct link_finder *finder = xcalloc(1, sizeof(*finder));

	finder->sym = sym;
	finder->sites =
		xcalloc(sym->prof->locations.len, sizeof(*finder->sites));
	finder->module_count = sym->prof->modules.len;
	finder->modules =
		xcalloc(finder->module_count, sizeof(*finder->modules));
	return finder;
}

void link_finder_free(struct link_finder *finder)
{
	if (!finder)
		return;
	for (size_t i = 0; i < finder->module_count; i++) {
		vec_clear(&finder->modules[i].names);
		jump_index_clear(&finder->modules[i].jumps);
	}
	vec_each (known, &finder->links)
		vec_clear(&known->link.locations);
	table_clear(&finder->links);
	vec_each (known, &finder->exits)
		vec_clear(&known->exits);
	table_clear(&finder->exits);
	free(finder->modules);
	free(finder->sites);
	free(finder);
}

// An input's own names stand, with the callers that it gave, unless they are to
// be looked up again.
static struct code_site *site_at(struct link_finder *finder, uint32_t location)
{
	struct symbolizer *sym = finder->sym;
	const struct location *at = &sym->prof->locations.at[location];
	const enum module_kind kind = module_at(sym, at->module)->kind;
	struct module_code *module = &finder->modules[at->module];
	struct code_site *site = &finder->sites[location];
	uint64_t link_addr = 0;

	if (site->is_read)
		return site;
	site->is_read = true;
	if (at->kind != LOCATION_POINT || kind != MODULE_FILE ||
	    sym->prof->frames.at[at->given].kind ||
	    (frame_is_named(sym->prof, at->given) && !sym->options.again))
		return site;
	if (!module->binary) {
		module->binary = symbolizer_binary(sym, at->module);
		module->is_system =
			module->binary &&
			runtime_is_system_module(module_path(sym, at->module));
	}
	if (!module->binary ||
	    !symbolizer_link_addr(sym, at->module, at->addr, &link_addr))
		return site;
	module->offset = at->addr - link_addr;
	site->holder = (struct code){ symtab_find(binary_symtab(module->binary),
						  link_addr),
				      at->module };
	return site;
}

// Without its version, or "@plt".
static uint64_t name_key(const char *name)
{
	return hash_bytes(name, strcspn(name, "@"), 0);
}

static const struct symbol *exported_as(struct module_code *module,
					const char *name)
{
	const struct symtab *symtab = binary_symtab(module->binary);
	const uint64_t hash = name_key(name);

	if (!module->names.len) {
		vec_each (symbol, &symtab->symbols)
			if (symbol->binding != BINDING_LOCAL &&
			    !span_ends(span_of(symbol->name), "@plt"))
				vec_push(&module->names,
					 { name_key(symbol->name), symbol });
		vec_each (alias, &symtab->aliases)
			vec_push(&module->names,
				 { name_key(alias->name),
				   symtab_find(symtab, alias->start) });
		vec_sort_by(&module->names, hash);
	}

	const size_t count = vec_count_up_to(&module->names, hash, hash);

	return count && module->names.at[count - 1].hash == hash
		       ? module->names.at[count - 1].symbol
		       : NULL;
}

// The compiler's parts and clones of a function count as that function.
static bool is_same_function(struct code a, struct code b)
{
	return a.module == b.module &&
	       (a.symbol == b.symbol ||
		span_equal(clone_origin(span_of(a.symbol->name)),
			   clone_origin(span_of(b.symbol->name))));
}

// Where a branch leads. One into the PLT is taken to lead to the goal's module,
// or else to stay in its own.
static struct code follow(struct link_finder *finder, uint32_t module,
			  uint64_t target, struct code goal)
{
	const struct symbol *symbol = symtab_find(
		binary_symtab(finder->modules[module].binary), target);
	const uint32_t homes[] = { goal.module, module };

	if (!symbol || !span_ends(span_of(symbol->name), "@plt"))
		return (struct code){ symbol, module };
	for (size_t i = 0; i < ARRAY_LEN(homes) && symbol != goal.symbol; i++) {
		const struct symbol *found =
			exported_as(&finder->modules[homes[i]], symbol->name);

		if (found)
			return (struct code){ found, homes[i] };
	}
	return (struct code){ symbol == goal.symbol ? symbol : NULL, module };
}

// A jump from one function of the search to another, or to the goal.
struct search_edge {
	size_t from, to;
	uint64_t site;
};

// The goal is function 0, and the one that was called is function 1.
struct way_search {
	struct link_finder *finder;
	struct code functions[MOST_FUNCTIONS];
	bool leads_to_goal[MOST_FUNCTIONS];
	size_t count;
	VEC(struct search_edge) edges;
	// Of the first: where it calls the goal, and whether it has a jump that
	// cannot be followed.
	uint64_t call_site;
	bool jumps_away;
};

static void add_edge(struct way_search *search, size_t from, struct code to,
		     uint64_t site)
{
	size_t index = 0;

	while (index < search->count &&
	       (index ? search->functions[index].symbol != to.symbol
		      : !is_same_function(search->functions[0], to)))
		index++;
	if (index == MOST_FUNCTIONS)
		return;
	if (index == search->count)
		search->functions[search->count++] = to;
	vec_push(&search->edges, { from, index, site });
}

static function_exit_vec exits_in(struct link_finder *finder, struct code code)
{
	const size_t before = finder->exits.len;
	struct known_exits *known = table_entry_before(
		&finder->exits,
		&(struct known_exits){ .function = code.symbol }, exits);

	if (finder->exits.len > before)
		exits_of(finder->modules[code.module].binary->object,
			 code.symbol, &known->exits);
	return known->exits;
}

static void explore(struct way_search *search)
{
	const struct code goal = search->functions[0];

	for (size_t i = 1; i < search->count; i++) {
		const struct code from = search->functions[i];
		const function_exit_vec exits = exits_in(search->finder, from);

		vec_each (exit, &exits) {
			const struct code to =
				exit->target && (i == 1 || !exit->is_call)
					? follow(search->finder, from.module,
						 exit->target, goal)
					: (struct code){ 0 };

			if (exit->is_call && to.symbol &&
			    is_same_function(to, goal))
				search->call_site = exit->site;
			// A cold part jumps back into the middle of its
			// function.
			else if (!exit->is_call && to.symbol &&
				 !(to.symbol->start < exit->target &&
				   is_same_function(to, from) &&
				   strstr(from.symbol->name, ".cold")))
				add_edge(search, i, to, exit->site);
			search->jumps_away |= !exit->is_call && !to.symbol;
		}
	}
	search->leads_to_goal[0] = true;
	for (bool grew = true; grew;) {
		grew = false;
		vec_each (edge, &search->edges)
			if (search->leads_to_goal[edge->to] &&
			    !search->leads_to_goal[edge->from])
				grew = search->leads_to_goal[edge->from] = true;
	}
}

static void put_back(struct link_finder *finder, struct code function,
		     uint64_t site, struct stack_link *link)
{
	struct profile *prof = finder->sym->prof;
	const uint32_t unnamed =
		profile_unknown_frame(prof, function.module, REASON_NO_SYMBOL);
	const struct location location = {
		.addr = site + finder->modules[function.module].offset,
		.module = function.module,
		.kind = LOCATION_POINT,
		.given = profile_frame_as(prof, unnamed, FRAME_PUT_BACK),
	};

	vec_push(&link->locations, profile_location(prof, &location));
}

// Puts back each function as far as there is only one way on. Where that way
// has several jumps, the function's start stands for them.
static void walk(struct way_search *search, struct stack_link *link)
{
	for (size_t at = 1, steps = 0; at && steps < search->count; steps++) {
		const struct code function = search->functions[at];
		const struct search_edge *way = NULL;
		uint64_t site = 0;

		vec_each (edge, &search->edges) {
			if (edge->from != at ||
			    !search->leads_to_goal[edge->to])
				continue;
			link->is_doubtful |= way && way->to != edge->to;
			site = way ? function.symbol->start : edge->site;
			way = edge;
		}
		if (!way)
			return;
		if (link->is_doubtful ||
		    !is_same_function(function, search->functions[way->to]))
			put_back(search->finder, function, site, link);
		at = link->is_doubtful ? 0 : way->to;
	}
}

static void link_by_call(struct link_finder *finder, struct code called,
			 struct code goal, bool is_direct,
			 struct stack_link *link)
{
	struct way_search search = { finder, { goal, called }, .count = 2 };

	explore(&search);
	if (search.leads_to_goal[1])
		walk(&search, link);
	else if (search.call_site)
		put_back(finder, called, search.call_site, link);
	else if (search.jumps_away && is_direct)
		put_back(finder, called, called.symbol->start, link);
	// The system's own inner functions are of no interest.
	link->is_doubtful &= !finder->modules[called.module].is_system;
	vec_clear(&search.edges);
}

// Thunks and a runtime's wrappers are not missed.
static bool is_worth_a_frame(const struct symbol *symbol)
{
	AUTO_FREE char *demangled = demangle(symbol->name);
	SCOPED(buffer_clear) struct buffer name = { 0 };

	plain_name(span_of(demangled ?: symbol->name), &name);
	return !span_starts(span_of(symbol->name), "_ZT") &&
	       !strstr(symbol->name, ".abi0") &&
	       !runtime_has_role(buffer_span(&name), ROLE_RESERVED);
}

// A pointer may have led to any function that jumps to the goal.
static bool has_jumpers(struct link_finder *finder, struct code goal)
{
	struct module_code *module = &finder->modules[goal.module];
	AUTO_VEC symbol_list jumpers = { 0 };
	bool found = false;

	if (!module->is_system &&
	    !runtime_has_role(span_of(goal.symbol->name), ROLE_ROOT))
		jumpers_to(&module->jumps, module->binary->object,
			   binary_symtab(module->binary), goal.symbol,
			   &jumpers);
	vec_each (jumper, &jumpers)
		found |= !is_same_function(
				 (struct code){ *jumper, goal.module }, goal) &&
			 is_worth_a_frame(*jumper);
	return found;
}

static void find_link(struct link_finder *finder,
		      const struct code_site *caller, struct code goal,
		      struct stack_link *link)
{
	if (caller->call.kind == CALL_INDIRECT) {
		link->is_doubtful = has_jumpers(finder, goal);
		return;
	}

	const struct code called = follow(finder, caller->holder.module,
					  caller->call.target, goal);
	const bool is_direct = caller->call.kind == CALL_DIRECT;

	if (called.symbol && !is_same_function(called, goal) &&
	    (!is_direct || called.symbol->start == caller->call.target))
		link_by_call(finder, called, goal, is_direct, link);
}

// Null if no call is found before that return address.
static const struct code_site *call_at(struct link_finder *finder,
				       uint32_t location)
{
	struct code_site *site = site_at(finder, location);
	const struct module_code *module =
		&finder->modules[site->holder.module];

	if (site->holder.module && !site->is_call_read) {
		site->is_call_read = true;
		site->call = call_before(
			module->binary->object,
			finder->sym->prof->locations.at[location].addr -
				module->offset + 1);

		const struct symbol *called = symtab_find(
			binary_symtab(module->binary), site->call.target);

		if (site->call.kind == CALL_DIRECT && called &&
		    called->start == site->call.target)
			site->target_bytes = called->end - called->start;
	}
	return site->is_call_read && call_was_found(site->call) ? site : NULL;
}

const struct stack_link *link_between(struct link_finder *finder,
				      uint32_t caller, uint32_t callee)
{
	const struct location *at = &finder->sym->prof->locations.at[callee];
	const struct code_site *site = call_at(finder, caller);

	// Nearly always, the callee is the function that was called.
	if (!site ||
	    (at->module == site->holder.module &&
	     at->addr - finder->modules[at->module].offset - site->call.target <
		     site->target_bytes))
		return NULL;

	const struct code goal = site_at(finder, callee)->holder;
	const bool is_indirect = site->call.kind == CALL_INDIRECT;

	if (!goal.symbol)
		return NULL;

	const struct known_link key = { is_indirect ? 0 : site->holder.module,
					is_indirect ? 0 : site->call.target,
					goal.module,
					goal.symbol,
					{ { 0 }, false } };
	const size_t before = finder->links.len;
	struct known_link *known =
		table_entry_before(&finder->links, &key, link);

	if (finder->links.len > before)
		find_link(finder, site, goal, &known->link);
	return known->link.locations.len || known->link.is_doubtful
		       ? &known->link
		       : NULL;
}
