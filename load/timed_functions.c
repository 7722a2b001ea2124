#include "load/timed_functions.h"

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

void timed_functions_choose(void *context, uint32_t module,
			    struct chosen_functions *chosen_out)
{
	struct timed_functions *timed = context;
	struct binary *binary = symbolizer_binary(timed->sym, module);
	AUTO_VEC object_symbol_vec symbols = { 0 };
	unsigned hooks = 0;

	if (!binary)
		return;
	object_symbols(binary->object, SYMBOLS_DYNAMIC, &symbols);
	// A library calls its own exported functions through the loader too.
	vec_each (symbol, &symbols) {
		const bool is_import = symbol->kind == SYMBOL_IMPORT;
		struct span rest = span_of(symbol->name);
		const char *name = profile_text(
			timed->names,
			profile_intern(timed->names, span_cut(&rest, '@')));

		if (is_import && !strcmp(name, "__cyg_profile_func_enter"))
			hooks |= MATCHED_TIMEABLE;
		else if (is_import &&
			 runtime_has_role(span_of(name), ROLE_PROFILER))
			hooks |= MATCHED_PG;
		else if (matches(timed, name, MATCHED_TIMEABLE))
			vec_push(&chosen_out->imports, name);
	}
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
