// Kernel symbols, from vmlinux or kallsyms, if they are the recorded kernel's.
#include <elf.h>

#include "base/cursor.h"
#include "base/file.h"
#include "symbolize/find/search.h"
#include "symbolize/state.h"

#define LIVE_KALLSYMS "/proc/kallsyms"

enum {
	PAGE_BYTES = 4096,
	// kallsyms has no sizes. Where no symbol follows, one ends here.
	LONGEST_FUNCTION = 256 * 1024,
};

// The symbols of loadable modules, each with the module's name as its `file`.
struct kernel_modules {
	struct symtab symtab;
	uint32_t kernel;
};

struct kallsyms {
	struct buffer text;
	struct symtab core, modules;
	// The address of the reference symbol; zero if it is hidden or absent.
	uint64_t reference;
};

static void kallsyms_clear(struct kallsyms *kallsyms)
{
	buffer_clear(&kallsyms->text);
	symtab_clear(&kallsyms->core);
	symtab_clear(&kallsyms->modules);
}

void kernel_modules_free(struct kernel_modules *modules)
{
	if (modules)
		symtab_clear(&modules->symtab);
	free(modules);
}

// The symbol whose run-time address the profile holds.
static const char *reference_name(const struct symbolizer *sym, uint32_t module)
{
	const char *bracket = strrchr(module_path(sym, module), ']');

	return bracket && bracket[1] ? bracket + 1 : "_text";
}

// Ends a word of the text with a NUL, in place.
static const char *terminate(struct span word)
{
	((char *)word.at)[word.len] = '\0';
	return word.at;
}

// "ADDRESS TYPE NAME [MODULE]". A symbol that is not code ends the one before
// it, and gets an empty name.
static void add_line(struct kallsyms *kallsyms, struct span line,
		     const char *reference)
{
	uint64_t addr = 0;
	const bool has_addr = span_to_hex(span_word(&line), &addr) && addr;
	const struct span type = span_word(&line);
	const struct span name = span_word(&line);
	const struct span module = span_word(&line);

	// ARM's "$x" marks lie inside functions.
	if (!has_addr || addr == UINT64_MAX || type.len != 1 || !name.len ||
	    name.at[0] == '$')
		return;
	if (!module.len && span_is(name, reference))
		kallsyms->reference = addr;

	const bool is_code = strchr("tTwW", type.at[0]) &&
			     !span_is(name, "_etext") &&
			     !span_is(name, "_einittext");
	struct symtab *table =
		module.len ? &kallsyms->modules : &kallsyms->core;

	vec_push(&table->symbols,
		 (struct symbol){
			 .start = addr,
			 .end = add_saturating(addr, LONGEST_FUNCTION),
			 .name = is_code ? terminate(name) : "",
			 .file = module.len ? terminate(module) : NULL,
			 .binding = type.at[0] == 't' ? BINDING_LOCAL
						      : BINDING_GLOBAL,
			 .is_unsized = true,
			 .is_label = !is_code,
		 });
}

static bool kallsyms_read(struct kallsyms *kallsyms, const char *path,
			  const char *reference)
{
	if (!file_read(path, &kallsyms->text))
		return false;
	// This makes room for the last word's NUL.
	buffer_text(&kallsyms->text);
	for (struct span rest = buffer_span(&kallsyms->text); rest.len;)
		add_line(kallsyms, span_cut(&rest, '\n'), reference);
	symtab_seal(&kallsyms->core);
	symtab_seal(&kallsyms->modules);
	return true;
}

// What is known of a kallsyms file before it is read.
enum kallsyms_origin {
	KALLSYMS_SAME_BUILD,
	// The user named it.
	KALLSYMS_NAMED,
	// It was saved with the recording; or it is the running kernel's, and
	// the profile has no build id.
	KALLSYMS_SAME_BOOT,
};

static enum binary_status judge_kallsyms(const struct module *module,
					 const struct kallsyms *kallsyms,
					 enum kallsyms_origin origin)
{
	const uint64_t shift = module->low - kallsyms->reference;

	if (origin == KALLSYMS_NAMED && !module->low)
		return BINARY_UNVERIFIED;
	// KASLR moves a kernel by whole pages.
	if (!kallsyms->reference || shift % PAGE_BYTES ||
	    (shift && origin == KALLSYMS_SAME_BOOT))
		return BINARY_MISMATCH;
	if (origin == KALLSYMS_SAME_BUILD)
		return BINARY_PROVED;
	return shift ? BINARY_UNVERIFIED : BINARY_FITS;
}

static void adopt(struct symbolizer *sym, uint32_t module,
		  struct kallsyms *kallsyms)
{
	struct name_source *source = &sym->sources.at[module];
	const uint64_t low = module_at(sym, module)->low;

	source->bias =
		low && kallsyms->reference ? low - kallsyms->reference : 0;
	source->listed = kallsyms->core;
	kernel_modules_free(sym->kernel_modules);
	sym->kernel_modules = xcalloc(1, sizeof(*sym->kernel_modules));
	*sym->kernel_modules =
		(struct kernel_modules){ kallsyms->modules, module };
	vec_push(&sym->texts, kallsyms->text.at);
	*kallsyms = (struct kallsyms){ 0 };
}

static bool try_kallsyms(struct symbolizer *sym, uint32_t module,
			 const char *path, enum kallsyms_origin origin)
{
	const char *reference = reference_name(sym, module);
	SCOPED(kallsyms_clear) struct kallsyms kallsyms = { 0 };

	if (!kallsyms_read(&kallsyms, path, reference))
		return false;
	if (!kallsyms.core.symbols.len) {
		sym->sources.at[module].hidden = true;
		source_refuse(sym, module, path, BINARY_MISSING,
			      "it shows no addresses of kernel functions");
		return false;
	}

	enum binary_status status =
		judge_kallsyms(module_at(sym, module), &kallsyms, origin);

	if (status == BINARY_MISMATCH) {
		source_refuse(sym, module, path,
			      origin == KALLSYMS_NAMED ? status
						       : BINARY_MISSING,
			      "its %s is not where the profile's kernel had it",
			      reference);
		if (!sym->options.force || origin != KALLSYMS_NAMED)
			return false;
		status = BINARY_FORCED;
	}
	adopt(sym, module, &kallsyms);
	source_accept(sym, module, path, status);
	return true;
}

static bool is_running_kernel(const char *build_id)
{
	SCOPED(buffer_clear) struct buffer notes = { 0 };
	SCOPED(buffer_clear) struct buffer hex = { 0 };

	if (!file_read("/sys/kernel/notes", &notes))
		return false;

	struct cursor in = cursor_over(buffer_span(&notes), 0,
				       __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__);

	while (cursor_left(&in) && !hex.len) {
		const uint64_t name_len = cursor_u32(&in);
		const uint64_t len = cursor_u32(&in);
		const uint32_t type = cursor_u32(&in);
		const struct span name =
			cursor_text(&in, (name_len + 3) / 4 * 4);
		const struct span id =
			span_first(cursor_bytes(&in, (len + 3) / 4 * 4), len);

		if (type == NT_GNU_BUILD_ID && span_is(name, "GNU"))
			buffer_put_hex_bytes(&hex, id.at, id.len);
	}
	return build_id_fits(build_id, buffer_text(&hex));
}

static bool try_vmlinux(struct symbolizer *sym, uint32_t module,
			struct object *found, enum binary_status status)
{
	AUTO(object_free) struct object *obj = found;
	AUTO_VEC object_symbol_vec symbols = { 0 };
	const char *reference = reference_name(sym, module);

	if (obj)
		object_symbols(obj, SYMBOLS_FULL, &symbols);
	vec_each (symbol, &symbols) {
		const uint64_t shift =
			module_at(sym, module)->low - symbol->link_addr;

		if (strcmp(symbol->name, reference) != 0 || shift % PAGE_BYTES)
			continue;
		sym->sources.at[module].bias = shift;
		source_accept_object(sym, module, TAKE(obj), status);
		return true;
	}
	return false;
}

// A file that the user named, and that the build id did not choose.
static bool try_named_vmlinux(struct symbolizer *sym, uint32_t module)
{
	const bool has_id = module_build_id(module_at(sym, module));

	vec_each (path, &sym->options.binaries) {
		if (!span_starts(span_of(path_base(*path)), "vmlinux"))
			continue;
		if (has_id)
			source_refuse(sym, module, *path, BINARY_MISMATCH,
				      "its build id is not the profile's, %s",
				      module_id_text(sym, module));
		if ((!has_id || sym->options.force) &&
		    try_vmlinux(sym, module, search_open(*path),
				has_id ? BINARY_FORCED : BINARY_UNVERIFIED))
			return true;
	}
	return false;
}

static bool try_own_kallsyms(struct symbolizer *sym, uint32_t module)
{
	const char *build_id = module_id_text(sym, module);
	SCOPED(string_vec_clear) string_vec paths = { 0 };

	// Without KASLR all kernels start at one address, so that alone does
	// not show the running one to be the same.
	if (!*build_id)
		return recorded_in_this_boot(sym, module) &&
		       try_kallsyms(sym, module, LIVE_KALLSYMS,
				    KALLSYMS_SAME_BOOT);
	search_perf_cache(build_id, "kallsyms", &paths);
	if (is_running_kernel(build_id))
		string_vec_add(&paths, LIVE_KALLSYMS);
	vec_each (path, &paths)
		if (try_kallsyms(sym, module, *path, KALLSYMS_SAME_BUILD))
			return true;
	return false;
}

// `perf record --kcore` makes a folder, and saves kallsyms in it.
static bool try_saved_kallsyms(struct symbolizer *sym, uint32_t module)
{
	vec_each (run, &sym->prof->runs) {
		AUTO_FREE char *path =
			xasprintf("%s/kcore_dir/kallsyms",
				  profile_text(sym->prof, run->name));

		if (run->traits & HAS_KERNEL_RECORDS &&
		    try_kallsyms(sym, module, path, KALLSYMS_SAME_BOOT))
			return true;
	}
	return false;
}

static bool try_any_kallsyms(struct symbolizer *sym, uint32_t module)
{
	return try_saved_kallsyms(sym, module) || try_own_kallsyms(sym, module);
}

static bool has_loadable_modules(const struct profile *prof)
{
	vec_each (module, &prof->modules)
		if (module->kind == MODULE_KERNEL_MODULE)
			return true;
	return false;
}

void seek_kernel(struct symbolizer *sym, uint32_t module)
{
	const struct module *m = module_at(sym, module);

	if (sym->options.kallsyms) {
		try_kallsyms(sym, module, sym->options.kallsyms,
			     KALLSYMS_NAMED);
		return;
	}
	if (!m->low) {
		sym->sources.at[module].hidden = true;
		source_refuse(sym, module, "", BINARY_MISSING,
			      "the kernel hid its addresses from the recorder");
		return;
	}
	// vmlinux has sizes and lines, but only kallsyms has loadable modules.
	const bool wants_both = has_loadable_modules(sym->prof);
	const bool has_kallsyms = wants_both && try_any_kallsyms(sym, module);

	if (try_vmlinux(sym, module, open_by_build_id(sym, module),
			BINARY_PROVED) ||
	    try_named_vmlinux(sym, module) || has_kallsyms ||
	    (!wants_both && try_any_kallsyms(sym, module)) ||
	    try_vmlinux(sym, module,
			search_download(sym->search,
					module_id_text(sym, module),
					DEBUGINFOD_DEBUGINFO, "vmlinux"),
			BINARY_PROVED))
		return;
	source_refuse(sym, module, "", BINARY_MISSING,
		      "the profile's kernel is not the one that is running");
}

// "[name]" as kallsyms has it, from that or from "/path/na-me.ko.xz".
static char *bracketed_name(const char *path)
{
	struct span base = span_of(path_base(path));

	if (span_starts(base, "["))
		return xstrdup(base.at);
	base = span_cut(&base, '.');

	char *name = xasprintf("[%.*s]", SPAN_ARG(base));

	for (char *dash = name; (dash = strchr(dash, '-'));)
		*dash = '_';
	return name;
}

// Seeks the kernel that a loadable module ran in: the last one before it in the
// profile, else the first after it. Returns zero if there is none.
static uint32_t seek_host_kernel(struct symbolizer *sym, uint32_t module)
{
	uint32_t kernel = 0;

	for (uint32_t i = 1; i < sym->prof->modules.len; i++)
		if (module_at(sym, i)->kind == MODULE_KERNEL &&
		    (i < module || !kernel))
			kernel = i;
	if (!kernel)
		return 0;
	source_of(sym, kernel);
	return kernel;
}

void seek_kernel_module(struct symbolizer *sym, uint32_t module)
{
	const uint32_t kernel = seek_host_kernel(sym, module);
	const struct kernel_modules *all = sym->kernel_modules;
	const uint64_t low = module_at(sym, module)->low;
	struct name_source *source = &sym->sources.at[module];
	AUTO_FREE char *name = bracketed_name(module_path(sym, module));

	source->hidden = !low || sym->sources.at[kernel].hidden;
	if (!low || !all || all->kernel != kernel)
		return;
	vec_each (symbol, &all->symtab.symbols)
		if (!strcmp(symbol->file, name)) {
			vec_push(&source->listed.symbols, *symbol);
			vec_last(&source->listed.symbols).file = NULL;
		}
	symtab_seal(&source->listed);
	if (!source->listed.symbols.len)
		return;

	// Modules move with each boot, but their text starts on a page.
	const uint64_t first = source->listed.symbols.at[0].start;
	const uint64_t base = first - first % PAGE_BYTES;

	source->bias = -base;
	source_accept(sym, module,
		      profile_text(sym->prof, module_at(sym, kernel)->binary),
		      base == low ? BINARY_FITS : BINARY_UNVERIFIED);
}
