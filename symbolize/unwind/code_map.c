#include "symbolize/unwind/code_map.h"

#include "base/file.h"
#include "model/names.h"
#include "model/runtime.h"
#include "symbolize/code/processor.h"
#include "symbolize/unwind/site.h"

enum {
	LARGE_CODE_BYTES = 2 << 20,
	// endbr64; push %rbp; mov %rsp, %rbp
	PLAIN_PROLOGUE_BYTES = 8,
};

struct got_stub {
	struct symbol symbol;
	struct code_function function;
};

struct code_map code_map_of(struct symbolizer *sym)
{
	const struct profile *prof = sym->prof;

	return (struct code_map){
		sym, xcalloc(prof->locations.len, sizeof(struct code_site)),
		xcalloc(prof->modules.len, sizeof(struct code_module)),
		prof->locations.len, prof->modules.len
	};
}

static const struct symtab *symtab_of(const struct code_module *module)
{
	return binary_symtab(module->binary);
}

static const struct processor *processor_in(const struct binary *binary)
{
	const struct object_info *info = object_info(binary->object);

	return info->has_code && info->word_size == WORD_SIZE
		       ? processor_of(info->machine)
		       : NULL;
}

static void module_clear(struct code_module *module)
{
	for (size_t i = 0;
	     module->functions && i <= symtab_of(module)->symbols.len; i++) {
		if (module->functions[i])
			vec_clear(&module->functions[i]->exits);
		free(module->functions[i]);
	}
	free(module->functions);
	vec_clear(&module->got);
	free(module->got_stubs);
	free(module->is_pointed_to);
	vec_clear(&module->names);
	for (size_t leg = 0; leg < LEG_COUNT; leg++)
		vec_clear(&module->passers[leg]);
}

void code_map_clear(struct code_map *map)
{
	for (uint32_t i = 0; i < map->module_count; i++) {
		module_clear(&map->modules[i]);
		if (module_at(map->sym, i)->kind == MODULE_NAMED)
			binary_free(map->modules[i].binary);
	}
	free(map->modules);
	free(map->sites);
}

// Text has its names, so nothing is claimed of this file: each use is checked.
static struct binary *open_named(struct symbolizer *sym, const char *path)
{
	struct object *obj = NULL;

	vec_each (given, &sym->options.binaries)
		if (!strcmp(path_base(*given), path_base(path)))
			path = *given;
	error_free(object_open(path, &obj));
	return obj ? binary_new(obj, sym->search) : NULL;
}

// Linkers put it after the program's own code, except lld with -flto.
static uint64_t find_static_libc(struct binary *binary)
{
	uint64_t start = 0;

	if (!(binary_traits(binary) >> TRAIT_STATIC & 1))
		return 0;
	vec_each (symbol, &binary_symtab(binary)->symbols) {
		if (start && !strcmp(symbol->name, "main"))
			return 0;
		if (!start && span_starts(span_of(symbol->name), "__libc_") &&
		    runtime_has_role(span_of(symbol->name), ROLE_LIBC_LANDMARK))
			start = symbol->start;
	}
	return start;
}

static struct code_module *module_of(struct code_map *map, uint32_t index)
{
	struct code_module *module = &map->modules[index];
	const struct module *given = module_at(map->sym, index);

	if (module->is_opened)
		return module;

	const bool is_named = given->kind == MODULE_NAMED;
	const char *path = module_path(map->sym, index);
	const enum runtime_module runtime = runtime_module(path);
	struct binary *binary = is_named ? open_named(map->sym, path)
					 : symbolizer_binary(map->sym, index);

	*module =
		(struct code_module){ index, .is_opened = true,
				      .is_system = runtime != RUNTIME_NONE &&
						   runtime != RUNTIME_OTHER,
				      .is_installed =
					      runtime_is_system_module(path) };
	if (binary && processor_in(binary)) {
		const struct object_info *info = object_info(binary->object);

		module->binary = binary;
		module->libc_addr =
			module->is_system ? 0 : find_static_libc(binary);
		module->is_large =
			info->text_end - info->text_start > LARGE_CODE_BYTES;
	} else if (is_named) {
		binary_free(binary);
	}
	return module;
}

static struct code_function *function_of(struct code_module *module,
					 const struct symbol *symbol)
{
	const struct symtab *symtab = symtab_of(module);

	if (!module->functions)
		module->functions =
			xcalloc(symtab->symbols.len + 1, sizeof(void *));

	struct code_function **known =
		&module->functions[symbol ? (size_t)(symbol -
						     symtab->symbols.at)
					  : symtab->symbols.len];

	if (*known)
		return *known;

	const struct span name = span_of(symbol ? symbol->name : "");
	const struct span origin = clone_origin(name);

	*known = xcalloc(1, sizeof(**known));
	**known = (struct code_function){
		symbol, module,
		hash_bytes(origin.at, origin.len, (uintptr_t)module->binary),
		.is_stub = span_ends(name, "@plt"),
		.is_system = module->is_system ||
			     (symbol && module->libc_addr &&
			      symbol->start >= module->libc_addr)
	};
	return *known;
}

// Null unless the GOT has such an entry, and it tells where it leads.
static const struct got_entry *got_entry_at(struct code_module *module,
					    uint64_t link_addr)
{
	if (!module->got_stubs) {
		got_entries_of(module->binary->object, &module->got);
		module->got_stubs =
			xcalloc(module->got.len + 1, sizeof(struct got_stub));
	}

	const size_t count =
		vec_count_up_to(&module->got, link_addr, link_addr);
	const struct got_entry *entry =
		count ? &module->got.at[count - 1] : NULL;

	return entry && entry->link_addr == link_addr &&
			       (entry->target || entry->name)
		       ? entry
		       : NULL;
}

struct code_function *code_function_at(struct code_module *module,
				       uint64_t link_addr)
{
	const struct symbol *symbol = symtab_find(symtab_of(module), link_addr);
	const struct got_entry *entry =
		symbol || !module->got.len ? NULL
					   : got_entry_at(module, link_addr);

	if (!entry || entry->target)
		return function_of(
			module,
			entry ? symtab_find(symtab_of(module), entry->target)
			      : symbol);

	struct got_stub *stub = &module->got_stubs[entry - module->got.at];

	stub->symbol.name = entry->name;
	if (!stub->function.symbol)
		stub->function = (struct code_function){ &stub->symbol, module,
							 (uintptr_t)stub,
							 .is_stub = true,
							 .has_exits = true };
	return &stub->function;
}

static bool is_called(const char *symbol, const char *name)
{
	SCOPED(buffer_clear) struct buffer ours = { 0 };
	SCOPED(buffer_clear) struct buffer theirs = { 0 };

	plain_name(clone_origin((struct span){ symbol, strcspn(symbol, "@") }),
		   &ours);
	plain_name((struct span){ name, strcspn(name, "@") }, &theirs);
	return span_equal(buffer_span(&ours), buffer_span(&theirs));
}

// Whether the binary has that function at that address.
static bool confirm(const struct profile *prof, struct code_module *module,
		    uint64_t link_addr, uint32_t given)
{
	struct code_function *function = code_function_at(module, link_addr);
	const char *name = function_name(prof, given);
	size_t count = 0;

	if (!function->symbol || function->given)
		return function->symbol ? function->given == given
					: !strcmp(name, UNKNOWN_NAME);

	const struct symbol_alias *aliases =
		symtab_aliases(symtab_of(module), function->symbol, &count);
	bool fits = is_called(function->symbol->name, name);

	while (!fits && count)
		fits = is_called(aliases[--count].name, name);
	function->given = fits ? given : 0;
	return fits;
}

// perf and pprof give an offset in the file, or else a link address.
static void place_named(struct code_map *map, const struct location *at,
			struct code_site *site)
{
	const struct profile *prof = map->sym->prof;
	const uint32_t given = outermost_function(prof, at);
	const char *name = function_name(prof, given);

	// Go, Java and their kin have dots in their names, and no tail calls.
	if (!at->addr || (strchr(name, '.') && !strstr(name, "::")))
		return;

	struct code_module *module = module_of(map, at->module);
	uint64_t link_addr = 0;

	site->is_unread = !module->is_installed &&
			  !runtime_has_role(span_of(name), ROLE_RESERVED);
	if (!module->binary)
		return;
	if (!object_link_addr(module->binary->object, at->addr, &link_addr) ||
	    !confirm(prof, module, link_addr, given)) {
		link_addr = at->addr;
		if (!confirm(prof, module, link_addr, given))
			return;
	}
	*site = (struct code_site){ module, link_addr, .is_read = true };
}

// A stream's names stand, with the callers that it gave, unless they are to be
// looked up again.
struct code_site *code_site_at(struct code_map *map, uint32_t location)
{
	struct symbolizer *sym = map->sym;
	struct code_site *site = &map->sites[location];

	if (site->is_read)
		return site;

	const struct location *at = &sym->prof->locations.at[location];
	const struct module *given = module_at(sym, at->module);

	site->is_read = true;
	if (sym->prof->frames.at[at->given].kind)
		return site;
	if (at->kind == LOCATION_NAMED && given->kind == MODULE_NAMED)
		place_named(map, at, site);
	if (at->kind == LOCATION_NAMED ||
	    (!module_is_gmon(given) &&
	     (!module_is_file(given) ||
	      (frame_is_named(sym->prof, at->given) && !sym->options.again))))
		return site;

	struct code_module *module = module_of(map, at->module);

	site->is_unread = !module->binary && !module->is_installed &&
			  !frame_is_named(sym->prof, at->given);
	if (module->binary &&
	    symbolizer_link_addr(sym, at->module, location_addr(at),
				 &site->link_addr)) {
		site->module = module;
		module->offset = location_addr(at) - site->link_addr;
	}
	return site;
}

struct code_function *code_holder(struct code_site *site)
{
	if (!site->function)
		site->function =
			code_function_at(site->module, site->link_addr);
	return site->function;
}

// Text has the return address or the byte before, as its tool pleased.
static void find_named_call(struct code_site *site)
{
	const struct call other =
		call_before(site->module->binary->object, site->link_addr);

	if (other.kind > site->call.kind)
		site->call = other;
}

struct code_site *code_call_at(struct code_map *map, uint32_t location)
{
	struct code_site *site = code_site_at(map, location);
	struct code_module *module = site->module;

	if (!module || site->has_call)
		return site;

	const struct location *at = &map->sym->prof->locations.at[location];
	const struct unwind_site *unwound = site_if_known(
		map->sym->unwind_cache, processor_in(module->binary),
		at->module, at->addr);

	site->has_call = true;
	site->call = unwound ? unwound->call
			     : call_before(module->binary->object,
					   site->link_addr + 1);
	if (at->kind == LOCATION_NAMED)
		find_named_call(site);
	if (site->call.kind == CALL_INDIRECT &&
	    site->call.target > site->link_addr &&
	    got_entry_at(module, site->call.target))
		site->call.kind = CALL_STUB;
	if (site->call.kind != CALL_DIRECT)
		return site;

	// A function that jumps may come back to itself by way of another.
	const struct symbol *called =
		symtab_find(symtab_of(module), site->call.target);

	if (called && called->start == site->call.target &&
	    (module->is_large || module->is_system ||
	     !code_has_jumps(function_of(module, called))))
		site->plain_bytes = (uint32_t)(called->end - called->start);
	return site;
}

// Without its version, or "@plt".
static uint64_t name_key(const char *name)
{
	return hash_bytes(name, strcspn(name, "@"), 0);
}

struct code_function *code_function_for(struct code_module *module,
					const struct code_function *stub)
{
	const struct symtab *symtab = symtab_of(module);
	const uint64_t hash = name_key(stub->symbol->name);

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
		       ? function_of(module, module->names.at[count - 1].symbol)
		       : NULL;
}

// False without CFI for that address.
static bool find_cfa(const struct code_function *function, uint64_t link_addr,
		     struct cfi_rule *cfa_out)
{
	struct cfi_row row;

	if (!cfi_row_at(binary_cfi(function->module->binary, CFI_EH_FRAME),
			link_addr, &row))
		return false;
	*cfa_out = row.rules.cfa;
	return true;
}

// A function that still has its frame only jumps to another of its own labels.
static bool stays_inside(const struct code_function *function,
			 const struct function_exit *exit)
{
	const struct processor *cpu = processor_in(function->module->binary);
	struct cfi_rule cfa;

	return !exit->target && !exit->is_call &&
	       find_cfa(function, exit->site, &cfa) &&
	       (cfa.kind != RULE_REGISTER || cfa.source != cpu->sp ||
		cfa.offset != cpu->call_push);
}

const function_exit_vec *code_exits(struct code_function *function)
{
	function_exit_vec *exits = &function->exits;
	size_t kept = 0;

	if (function->has_exits || !function->symbol)
		return exits;
	function->has_exits = true;
	exits_of(function->module->binary->object, function->symbol, exits);
	vec_each (exit, exits) {
		if (exit->pointer &&
		    got_entry_at(function->module, exit->pointer))
			exit->target = exit->pointer;
		if (!stays_inside(function, exit))
			exits->at[kept++] = *exit;
	}
	exits->len = kept;
	return exits;
}

// A jump to a part of the function counts only for where that part goes.
static bool has_jumps_within(struct code_function *function, unsigned parts)
{
	vec_each (exit, code_exits(function)) {
		if (exit->is_call)
			continue;

		struct code_function *to =
			code_function_at(function->module, exit->target);

		if (to->origin != function->origin ||
		    (parts && has_jumps_within(to, parts - 1)))
			return true;
	}
	return false;
}

bool code_has_jumps(struct code_function *function)
{
	return !function->symbol || has_jumps_within(function, 2);
}

// Code that cannot be decoded is taken to have set it.
static uint64_t find_fp_setting(struct binary *binary, uint64_t start,
				uint64_t end)
{
	const struct span code =
		span_first(object_code(binary->object, start), end - start);

	for (size_t at = 0; at < code.len;) {
		const struct instruction next =
			processor_in(binary)->decode(span_after(code, at));

		at += next.size;
		if (!next.size || next.effect == EFFECT_FP_FROM_SP)
			return start + at;
	}
	return UINT64_MAX;
}

bool code_has_frame(struct code_function *function, uint64_t link_addr)
{
	struct binary *binary = function->module->binary;
	const struct symbol *symbol = function->symbol;
	struct cfi_rule cfa;

	// The rarely run part of a function has no prologue.
	if (!function->fp_from)
		function->fp_from =
			!symbol || strstr(symbol->name, ".cold")
				? 1
				: find_fp_setting(binary, symbol->start,
						  symbol->end);
	if (!link_addr || function->fp_from == UINT64_MAX)
		return function->fp_from != UINT64_MAX;

	// Unless the prologue comes first, some paths may go around it. Only on
	// x86 does the CFI always follow the frame pointer.
	const struct processor *cpu = processor_in(binary);

	if (cpu == &processor_x86_64 &&
	    (!symbol ||
	     function->fp_from - symbol->start > PLAIN_PROLOGUE_BYTES) &&
	    find_cfa(function, link_addr, &cfa))
		return cfa.kind != RULE_REGISTER || cfa.source != cpu->sp;
	return link_addr >= function->fp_from;
}

bool code_site_has_frame(struct code_site *site)
{
	struct binary *binary = site->module->binary;

	// By its return, a function has put its caller's back. But the last
	// byte of a call may look like one.
	if (!site->knows_frame)
		site->has_frame =
			code_has_frame(code_holder(site), site->link_addr) &&
			(processor_in(binary)
					 ->decode(object_code(binary->object,
							      site->link_addr))
					 .effect != EFFECT_RETURN ||
			 call_was_found(call_before(binary->object,
						    site->link_addr + 1)));
	site->knows_frame = true;
	return site->has_frame;
}

bool code_is_minor(struct code_function *function)
{
	if (!function->symbol || function->is_stub || function->is_system)
		return true;
	if (!function->is_judged) {
		SCOPED(buffer_clear) struct buffer plain = { 0 };
		const struct span name = span_of(function->symbol->name);

		plain_name(clone_origin(name), &plain);
		function->is_minor =
			span_starts(name, "_ZT") || span_ends(name, ".abi0") ||
			runtime_has_role(buffer_span(&plain), ROLE_RESERVED);
	}
	function->is_judged = true;
	return function->is_minor;
}

bool code_is_pointed_to(const struct code_function *function)
{
	struct code_module *module = function->module;

	if (!function->symbol || module->is_large || function->is_system)
		return true;
	if (!module->is_pointed_to)
		module->is_pointed_to = functions_pointed_to(
			module->binary->object, symtab_of(module));
	return module->is_pointed_to[function->symbol -
				     symtab_of(module)->symbols.at];
}

// The one frame that is passed over is the last that set its pointer.
enum leg code_leg_after(struct code_function *function,
			const struct function_exit *exit, enum leg leg)
{
	if (!exit->is_call)
		return leg;
	return leg != LEG_JUMPS_ONLY && code_has_frame(function, exit->site) ==
						(leg == LEG_BEFORE_CALL)
		       ? LEG_AFTER_CALL
		       : LEG_COUNT;
}

static bool passes_on(struct code_function *function, enum leg leg)
{
	vec_each (exit, code_exits(function))
		if (exit->is_call &&
		    code_leg_after(function, exit, leg) != LEG_COUNT)
			return true;
	return code_has_jumps(function);
}

const code_function_vec *code_passers(struct code_module *module, enum leg leg,
				      size_t most)
{
	code_function_vec *passers = &module->passers[leg];

	if (module->has_passers[leg])
		return passers;
	module->has_passers[leg] = true;
	vec_each (symbol, &symtab_of(module)->symbols) {
		struct code_function *function = function_of(module, symbol);

		// A thunk leads on to a function of the user's.
		if (!function->is_stub && !function->is_system &&
		    code_is_pointed_to(function) && passes_on(function, leg) &&
		    (span_starts(span_of(symbol->name), "_ZT") ||
		     !code_is_minor(function)))
			vec_push(passers, function);
		if (passers->len > most)
			break;
	}
	return passers;
}
