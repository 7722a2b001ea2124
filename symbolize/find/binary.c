#include "symbolize/find/binary.h"

#include "symbolize/find/search.h"
#include "symbolize/object/go_table.h"
#include "symbolize/object/mini_debug.h"

struct binary *binary_new(struct object *obj, struct file_search *search)
{
	struct binary *binary = xcalloc(1, sizeof(*binary));
	struct object *debug = object_has_section(obj, ".debug_info")
				       ? NULL
				       : search_debug_file(search, obj);

	binary->object = obj;
	binary->debug = debug ? debug : obj;
	binary->search = search;
	pthread_mutex_init(&binary->cfi_lock, NULL);
	return binary;
}

void binary_free(struct binary *binary)
{
	if (!binary)
		return;
	lines_free(binary->lines);
	for (size_t i = 0; i < CFI_SECTION_COUNT; i++)
		cfi_free(binary->cfi[i]);
	pthread_mutex_destroy(&binary->cfi_lock);
	symtab_clear(&binary->symtab);
	object_free(binary->mini_debug);
	buffer_clear(&binary->mini_debug_image);
	symtab_clear(&binary->variables);
	if (binary->debug != binary->object)
		object_free(binary->debug);
	object_free(binary->object);
	free(binary);
}

static uint32_t traits_of_name(const char *name)
{
	static const struct {
		const char *name;
		enum trait trait;
	} signs[] = {
		{ "pthread_create", TRAIT_CREATES_THREADS },
		{ "thrd_create", TRAIT_CREATES_THREADS },
		{ "GOMP_parallel", TRAIT_CREATES_THREADS },
		{ "__kmpc_fork_call", TRAIT_CREATES_THREADS },
		// What std::thread's constructor calls.
		{ "_ZNSt6thread15_M_start_threadESt10unique_ptrINS_6_StateESt14"
		  "default_deleteIS1_EEPFvvE",
		  TRAIT_CREATES_THREADS },
		{ "fork", TRAIT_FORKS },
		{ "daemon", TRAIT_FORKS },
		{ "mcount", TRAIT_INSTRUMENTED },
		{ "_mcount", TRAIT_INSTRUMENTED },
		{ "__fentry__", TRAIT_INSTRUMENTED },
		{ "__cyg_profile_func_enter", TRAIT_INSTRUMENTED },
		{ "clock_gettime", TRAIT_KEEPS_TIME },
		{ "gettimeofday", TRAIT_KEEPS_TIME },
		{ "clock_nanosleep", TRAIT_KEEPS_TIME },
		{ "nanosleep", TRAIT_KEEPS_TIME },
		{ "usleep", TRAIT_KEEPS_TIME },
		{ "timer_settime", TRAIT_KEEPS_TIME },
		{ "timerfd_settime", TRAIT_KEEPS_TIME },
		{ "SDL_Delay", TRAIT_KEEPS_TIME },
		{ "_ZNSt6chrono3_V212steady_clock3nowEv", TRAIT_KEEPS_TIME },
		{ "_ZNSt6chrono3_V212system_clock3nowEv", TRAIT_KEEPS_TIME },
		{ "__gnu_mcount_nc", TRAIT_INSTRUMENTED },
	};

	for (size_t i = 0; i < ARRAY_LEN(signs); i++)
		if (name[0] == signs[i].name[0] &&
		    name[1] == signs[i].name[1] &&
		    span_is((struct span){ name, strcspn(name, "@") },
			    signs[i].name))
			return 1U << signs[i].trait;
	return 0;
}

static void learn_from(struct binary *binary, const object_symbol_vec *symbols)
{
	const bool is_static =
		!object_has_section(binary->object, ".interp") &&
		!object_has_section(binary->object, ".gnu.version_r") &&
		object_info(binary->object)->has_code &&
		!object_info(binary->object)->is_pe;
	bool has_locals = false;

	vec_each (symbol, symbols) {
		if (symbol->kind == SYMBOL_IMPORT ||
		    (is_static && symbol->kind == SYMBOL_FUNCTION))
			binary->traits |= traits_of_name(symbol->name);
		has_locals |=
			symbol->code_end && symbol->binding == BINDING_LOCAL;
	}
	binary->traits |=
		(uint32_t)is_static << TRAIT_STATIC |
		(uint32_t)!has_locals << TRAIT_STRIPPED |
		(uint32_t)!object_has_section(binary->debug, ".debug_line")
			<< TRAIT_NO_LINES;
}

// What a stripped file has left.
static void add_remaining(struct binary *binary, object_symbol_vec *symbols)
{
	object_symbols(binary->object, SYMBOLS_DYNAMIC, symbols);
	// The exported symbols have unnamed code between them, so one without a
	// size cannot be taken to reach the next.
	vec_each (symbol, symbols)
		if (!symbol->size)
			symbol->code_end = 0;
	binary->mini_debug =
		mini_debug_open(binary->object, &binary->mini_debug_image);
	if (binary->mini_debug)
		object_symbols(binary->mini_debug, SYMBOLS_FULL, symbols);
	go_symbols(binary->object, symbols);
}

static void read_symbols(struct binary *binary)
{
	if (binary->read_symbols)
		return;
	binary->read_symbols = true;

	AUTO_VEC object_symbol_vec symbols = { 0 };

	object_symbols(binary->debug, SYMBOLS_FULL, &symbols);
	if (!symbols.len && binary->debug != binary->object)
		object_symbols(binary->object, SYMBOLS_FULL, &symbols);
	if (!symbols.len)
		add_remaining(binary, &symbols);
	object_place_functions(binary->object, &symbols);
	learn_from(binary, &symbols);
	object_symbols(binary->object, SYMBOLS_PLT, &symbols);
	symtab_add_all(&binary->symtab, &symbols);
	symtab_seal(&binary->symtab);
}

const struct symtab *binary_symtab(struct binary *binary)
{
	read_symbols(binary);
	return &binary->symtab;
}

uint32_t binary_traits(struct binary *binary)
{
	read_symbols(binary);
	return binary->traits;
}

static struct object *open_related(void *context, const char *path,
				   const char *build_id)
{
	const struct binary *binary = context;

	return search_related_file(binary->search, binary->debug, path,
				   build_id);
}

struct lines *binary_lines(struct binary *binary)
{
	if (!binary->read_lines)
		binary->lines =
			lines_new(binary->debug,
				  (struct file_finder){ open_related, binary });
	binary->read_lines = true;
	return binary->lines;
}

struct cfi *binary_cfi(struct binary *binary, enum cfi_section section)
{
	pthread_mutex_lock(&binary->cfi_lock);
	if (!binary->read_cfi[section])
		binary->cfi[section] =
			cfi_new(section == CFI_EH_FRAME ? binary->object
							: binary->debug,
				section);
	binary->read_cfi[section] = true;
	pthread_mutex_unlock(&binary->cfi_lock);
	return binary->cfi[section];
}
