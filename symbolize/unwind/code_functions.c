#include "symbolize/unwind/code_functions.h"

#include "model/names.h"
#include "model/runtime.h"

enum {
	// endbr64; push %rbp; mov %rsp, %rbp
	PLAIN_PROLOGUE_BYTES = 8,
};

struct got_stub {
	struct symbol symbol;
	struct code_function function;
};

const struct processor *code_processor(const struct binary *binary)
{
	const struct object_info *info = object_info(binary->object);

	return info->has_code && info->word_size == WORD_SIZE
		       ? processor_of(info->machine)
		       : NULL;
}

void code_module_clear(struct code_module *module)
{
	for (size_t i = 0; module->functions &&
			   i <= binary_symtab(module->binary)->symbols.len;
	     i++) {
		if (module->functions[i])
			vec_clear(&module->functions[i]->exits);
		free(module->functions[i]);
	}
	free(module->functions);
	free(module->got_stubs);
	free(module->is_pointed_to);
	vec_clear(&module->names);
	for (size_t leg = 0; leg < LEG_COUNT; leg++)
		vec_clear(&module->passers[leg]);
}

static struct code_function *function_of(struct code_module *module,
					 const struct symbol *symbol)
{
	const struct symtab *symtab = binary_symtab(module->binary);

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

const struct got_entry *code_got_entry(struct code_module *module,
				       uint64_t link_addr)
{
	const struct got_entry *entry =
		object_got_entry(module->binary->object, link_addr);

	return entry && !entry->resolver ? entry : NULL;
}

struct code_function *code_function_at(struct code_module *module,
				       uint64_t link_addr)
{
	const struct symbol *symbol =
		symtab_find(binary_symtab(module->binary), link_addr);
	const struct got_entry *entry =
		symbol ? NULL : code_got_entry(module, link_addr);

	if (!entry || entry->target)
		return function_of(
			module,
			entry ? symtab_find(binary_symtab(module->binary),
					    entry->target)
			      : symbol);

	const got_entry_vec *got = object_got(module->binary->object);

	if (!module->got_stubs)
		module->got_stubs = xcalloc(got->len, sizeof(struct got_stub));

	struct got_stub *stub = &module->got_stubs[entry - got->at];

	stub->symbol.name = entry->name;
	if (!stub->function.symbol)
		stub->function = (struct code_function){ &stub->symbol, module,
							 (uintptr_t)stub,
							 .is_stub = true,
							 .has_exits = true };
	return &stub->function;
}

// Without its version, or "@plt".
static uint64_t name_key(const char *name)
{
	return hash_bytes(name, strcspn(name, "@"), 0);
}

struct code_function *code_function_for(struct code_module *module,
					const struct code_function *stub)
{
	const struct symtab *symtab = binary_symtab(module->binary);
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
	const struct processor *cpu = code_processor(function->module->binary);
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
		    code_got_entry(function->module, exit->pointer))
			exit->target = exit->pointer;
		if (!stays_inside(function, exit))
			exits->at[kept++] = *exit;
	}
	exits->len = kept;
	return exits;
}

// A jump to a part of the function counts only for where that part goes. An
// interpreter's loop has thousands of jumps to its rarely run part and back.
static bool find_jump_out(struct code_function *function)
{
	struct binary *binary = function->module->binary;
	AUTO_TABLE TABLE(struct code_function *) parts = { 0 };

	if (function->module->is_large && !function->has_exits &&
	    !may_jump_out(binary->object, binary_symtab(binary),
			  function->symbol))
		return false;
	table_intern(&parts, &function);
	for (size_t i = 0; i < parts.len; i++) {
		vec_each (exit, code_exits(parts.at[i])) {
			if (exit->is_call)
				continue;

			struct code_function *to = code_function_at(
				function->module, exit->target);

			if (to->origin != function->origin)
				return true;
			table_intern(&parts, &to);
		}
	}
	return false;
}

bool code_has_jumps(struct code_function *function)
{
	if (!function->jumps)
		function->jumps = !function->symbol || find_jump_out(function)
					  ? JUMPS_SOME
					  : JUMPS_NONE;
	return function->jumps == JUMPS_SOME;
}

// Code that cannot be decoded is taken to have set it.
static uint64_t find_fp_setup(struct binary *binary, uint64_t start,
			      uint64_t end)
{
	const struct span code =
		span_first(object_code(binary->object, start), end - start);

	for (size_t at = 0; at < code.len;) {
		const struct instruction next =
			code_processor(binary)->decode(span_after(code, at));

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
				: find_fp_setup(binary, symbol->start,
						symbol->end);
	if (!link_addr || function->fp_from == UINT64_MAX)
		return function->fp_from != UINT64_MAX;

	// Unless the prologue comes first, some paths may go around it. Only on
	// x86 does the CFI always follow the frame pointer.
	const struct processor *cpu = code_processor(binary);

	if (cpu == &processor_x86_64 &&
	    (!symbol ||
	     function->fp_from - symbol->start > PLAIN_PROLOGUE_BYTES) &&
	    find_cfa(function, link_addr, &cfa))
		return cfa.kind != RULE_REGISTER || cfa.source != cpu->sp;
	return link_addr >= function->fp_from;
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
			module->binary->object, binary_symtab(module->binary));
	return module->is_pointed_to[function->symbol -
				     binary_symtab(module->binary)->symbols.at];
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

// A program without tail calls is searched to its end, so most functions of a
// large one must be passed over without decoding them.
bool code_may_pass_on(struct code_function *function, enum leg leg)
{
	if (!function->module->is_large || !function->symbol)
		return true;
	return leg == LEG_BEFORE_CALL ||
	       (leg == LEG_AFTER_CALL &&
		!code_has_frame(function, function->symbol->start +
						  PLAIN_PROLOGUE_BYTES)) ||
	       code_has_jumps(function);
}

static bool passes_on(struct code_function *function, enum leg leg)
{
	if (!code_may_pass_on(function, leg))
		return false;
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
	vec_each (symbol, &binary_symtab(module->binary)->symbols) {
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
