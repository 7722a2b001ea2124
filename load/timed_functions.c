#include "load/timed_functions.h"

#include <elf.h>

#include "base/cursor.h"
#include "model/names.h"
#include "model/runtime.h"
#include "symbolize/find/binary.h"

void timed_functions_clear(struct timed_functions *timed)
{
	vec_each (each, &timed->patterns)
		pattern_free(each->pattern);
	vec_clear(&timed->patterns);
	profile_free(TAKE(timed->names));
	vec_clear(&timed->plain_modules);
}

struct error *timed_functions_add(struct timed_functions *timed,
				  const char *text)
{
	struct timed_pattern added = { .text = text };

	if (!*text)
		return NULL;
	TRY(pattern_new(span_of(text), &added.pattern));
	vec_push(&timed->patterns, added);
	timed->names = timed->names ?: profile_new((struct detail){ 0 });
	return NULL;
}

static bool matches(struct timed_functions *timed, const char *symbol,
		    enum matched kind)
{
	struct profile *names = timed->names;
	AUTO_FREE char *plain = demangle(symbol);
	const struct function function = {
		.name = profile_intern(names,
				       clone_origin(span_of(plain ?: symbol)))
	};
	const uint32_t frame = profile_frame(
		names, &(struct frame){ .function = profile_function(
						names, &function) });
	bool any = false;

	vec_each (each, &timed->patterns)
		if (pattern_matches_frame(each->pattern, names, frame)) {
			each->matched |= kind;
			any = true;
		}
	return any;
}

// Appends where those that match start in the file.
static void match_functions(struct timed_functions *timed,
			    struct binary *binary, enum matched kind,
			    u64_vec *file_offs_out)
{
	const struct symtab *table = binary_symtab(binary);

	vec_each (symbol, &table->symbols) {
		size_t count = 0;
		const struct symbol_alias *aliases =
			symtab_aliases(table, symbol, &count);
		bool is_chosen = !strchr(symbol->name, '@') &&
				 matches(timed, symbol->name, kind);

		for (size_t i = 0; i < count; i++)
			is_chosen |= matches(timed, aliases[i].name, kind);
		vec_each (segment, &object_info(binary->object)->segments)
			if (is_chosen && symbol->start - segment->link_addr <
						 segment->file_size)
				vec_push(file_offs_out,
					 symbol->start - segment->link_addr +
						 segment->file_off);
	}
}

// A function that a file reaches through one of the loader's slots. A library
// reaches its own exported functions so too.
struct linked_function {
	const char *name;
	bool is_own;
};

typedef VEC(struct linked_function) linked_function_vec;

static void list_linked(struct object *obj, const char *section,
			linked_function_vec *list_out)
{
	struct object_section entries, symbols, names;

	if (!object_section(obj, section, &entries) ||
	    !object_section(obj, ".dynsym", &symbols) ||
	    !object_section(obj, ".dynstr", &names))
		return;
	for (struct cursor in = cursor_over(entries.bytes, 0, false);
	     cursor_left(&in) >= sizeof(Elf64_Rela);) {
		cursor_u64(&in);

		const uint64_t info = cursor_u64(&in),
			       type = ELF64_R_TYPE(info);
		struct cursor symbol = cursor_over(
			span_after(symbols.bytes,
				   ELF64_R_SYM(info) * sizeof(Elf64_Sym)),
			0, false);
		const struct span name =
			span_after(names.bytes, cursor_u32(&symbol));
		const unsigned kind = ELF64_ST_TYPE(cursor_u16(&symbol));
		const bool is_own = cursor_u16(&symbol) != SHN_UNDEF;

		cursor_u64(&in);
		if ((type == R_X86_64_JUMP_SLOT || type == R_X86_64_GLOB_DAT ||
		     type == R_AARCH64_JUMP_SLOT ||
		     type == R_AARCH64_GLOB_DAT) &&
		    kind != STT_OBJECT && !cursor_failed(&symbol) && name.len &&
		    memchr(name.at, '\0', name.len))
			vec_push(list_out, { name.at, is_own });
	}
}

// What can be had of the functions of a file that imports this symbol.
static unsigned hooks_of(const char *import)
{
	if (span_starts(span_of(import), "__cyg_profile_func_"))
		return MATCHED_TIMEABLE;
	return runtime_has_role(span_of(import), ROLE_PROFILER) ? MATCHED_PG
								: 0;
}

void timed_functions_choose(void *context, uint32_t module,
			    struct chosen_functions *chosen_out)
{
	struct timed_functions *timed = context;
	struct binary *binary = symbolizer_binary(timed->sym, module);
	AUTO_VEC linked_function_vec linked = { 0 };
	unsigned hooks = 0;

	if (!binary)
		return;
	list_linked(binary->object, ".rela.plt", &linked);
	list_linked(binary->object, ".rela.dyn", &linked);
	vec_each (each, &linked)
		hooks |= each->is_own ? 0 : hooks_of(each->name);
	vec_each (each, &linked)
		if (!(each->is_own && hooks) &&
		    matches(timed, each->name, MATCHED_TIMEABLE) &&
		    !symbol_is_plumbing(each->name))
			vec_push(&chosen_out->imports, each->name);
	if (hooks)
		match_functions(timed, binary,
				hooks & MATCHED_TIMEABLE ? MATCHED_TIMEABLE
							 : MATCHED_PG,
				&chosen_out->file_offs);
	else
		vec_push(&timed->plain_modules, module);
}

void timed_functions_finish(struct timed_functions *timed)
{
	AUTO_VEC u64_vec unused = { 0 };
	bool all_matched = true;

	vec_each (each, &timed->patterns)
		all_matched &= each->matched != 0;
	for (size_t i = 0; !all_matched && i < timed->plain_modules.len; i++)
		match_functions(timed,
				symbolizer_binary(timed->sym,
						  timed->plain_modules.at[i]),
				MATCHED_PLAIN, &unused);
	timed->sym = NULL;
}
