#include "symbolize/symbolizer.h"

#include <unistd.h>

#include "base/file.h"
#include "model/view.h"
#include "symbolize/find/search.h"
#include "symbolize/state.h"
#include "symbolize/unwind/put_back.h"
#include "symbolize/unwind/unwind.h"

static struct error *check_binaries(const struct symbolizer_options *options)
{
	vec_each (path, &options->binaries) {
		AUTO(object_free) struct object *obj = NULL;

		// A program that is damaged only costs the names that it holds.
		if (!symbolizer_is_program(*path))
			TRY(object_open(*path, &obj));
	}
	return NULL;
}

struct error *symbolizer_new(struct profile *prof,
			     const struct symbolizer_options *options,
			     struct symbolizer **symbolizer_out)
{
	TRY(check_binaries(options));

	struct symbolizer *sym = xcalloc(1, sizeof(*sym));

	sym->prof = prof;
	sym->options = *options;
	sym->search = search_new(&sym->options, prof->detail.lines);
	sym->unwind_cache = unwind_cache_new(sym);
	*symbolizer_out = sym;
	return NULL;
}

void symbolizer_free(struct symbolizer *sym)
{
	if (!sym)
		return;
	unwind_cache_free(sym->unwind_cache);
	vec_each (source, &sym->sources)
		symtab_clear(&source->listed);
	vec_clear(&sym->sources);
	vec_each (opened, &sym->binaries)
		binary_free(opened->binary);
	table_clear(&sym->binaries);
	string_vec_clear(&sym->texts);
	strings_clear(&sym->files);
	vec_clear(&sym->own_files);
	kernel_modules_free(sym->kernel_modules);
	search_free(sym->search);
	free(sym);
}

struct unwinder symbolizer_unwinder(struct symbolizer *sym)
{
	return (struct unwinder){ unwind_stack, unwind_is_leaf_call,
				  symbolizer_list_jit_reuse, file_has_build_id,
				  sym };
}

static void locate_all_functions(struct symbolizer *sym)
{
	for (uint32_t module = 1; module < sym->prof->modules.len; module++) {
		if (!module_is_gmon(module_at(sym, module)))
			continue;

		struct name_source *source = source_of(sym, module);

		vec_each (symbol, &source_symtab(source)->symbols)
			profile_point(sym->prof, module,
				      symbol->start + source->bias);
	}
}

// Neighbours in a binary share their inlined calls and most of their frames,
// which each later pass then finds in the CPU's cache.
static void sort_locations(struct profile *prof)
{
	const size_t count = prof->locations.len;
	AUTO_VEC keyed_index_vec order = { 0 };
	AUTO_FREE struct location *old = xrealloc(NULL, count, sizeof(*old));
	AUTO_FREE uint32_t *moved = xrealloc(NULL, count, sizeof(*moved));

	memcpy(old, prof->locations.at, count * sizeof(*old));
	vec_reserve(&order, count);
	for (size_t i = 0; i < count; i++)
		vec_push(&order, { (uint64_t)old[i].module << 32 |
					   (uint32_t)old[i].addr,
				   i });
	sort_keyed(&order);
	table_drop_index(&prof->locations);
	table_drop_index(&prof->stacks);
	for (uint32_t i = 0; i < order.len; i++) {
		prof->locations.at[i] = old[order.at[i].index];
		moved[order.at[i].index] = i;
	}
	vec_each (stack, &prof->stacks)
		stack->location = moved[stack->location];
}

void symbolizer_run(struct symbolizer *sym)
{
	if (sym->prof->detail.inlines)
		sort_locations(sym->prof);
	resolve_ranges(sym);
	if (sym->prof->detail.all_functions)
		locate_all_functions(sym);

	AUTO(restorer_free) struct restorer *restorer = restorer_new(sym);

	name_locations(sym, restorer);
	if (sym->prof->detail.addresses)
		address_frames(sym);
	judge_stacks(sym);
	if (restorer)
		mark_lost_callers(restorer);
}

struct profile *symbolizer_with_detail(struct symbolizer *sym,
				       const struct profile *base,
				       const struct detail *wanted)
{
	struct profile *loaded = sym->prof;
	struct profile *view = view_of(base);
	struct detail *detail = &view->detail;

	// Their frames are changed in place.
	table_reserve(&view->locations, 0);
	sym->prof = view;
	detail->inlines = wanted->inlines;
	detail->own_lines = wanted->own_lines;
	detail->addresses = wanted->addresses;
	detail->objects |= wanted->objects;
	detail->skips_system_lines = wanted->skips_system_lines;
	detail->lines = true;
	detail->only_sampled_lines = detail->packages = false;
	name_locations(sym, NULL);
	if (detail->addresses)
		address_frames(sym);
	sym->prof = loaded;
	return view;
}

struct profile *symbolizer_with_inlines(struct symbolizer *sym,
					const struct profile *base,
					bool only_own)
{
	struct detail wanted = base->detail;

	wanted.inlines = true;
	wanted.skips_system_lines = only_own && !wanted.objects;
	return base->detail.inlines
		       ? view_of(base)
		       : symbolizer_with_detail(sym, base, &wanted);
}

bool symbolizer_is_program(const char *path)
{
	char head[64];
	struct stat status;
	SCOPED(file_close) int fd = file_open_regular(path, &status);
	const ssize_t len = fd < 0 ? 0 : read(fd, head, sizeof(head));

	return len > 0 && object_has_magic((struct span){ head, (size_t)len });
}
