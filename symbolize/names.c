// Gives each location its frame.
#include "model/runtime.h"
#include "symbolize/find/gmon_fit.h"
#include "symbolize/find/packages.h"
#include "symbolize/functions.h"
#include "symbolize/regions.h"
#include "symbolize/spinning.h"
#include "symbolize/state.h"
#include "symbolize/unwind/put_back.h"

struct location_namer {
	struct symbolizer *sym;
	// By module; without a profile until the module is first needed.
	struct namer *namers;
	size_t module_count;
	source_frame_vec source_frames;
	// The locations before this one are done.
	size_t named;
	// By location, whether samples fell there; null if all need their
	// lines. Callers that were put back come after those that it counts.
	bool *is_sampled;
	size_t sampled_count;
	// By module.
	bool *skips_lines;
};

static void naming_clear(struct location_namer *naming)
{
	for (size_t i = 0; i < naming->module_count; i++)
		namer_clear(&naming->namers[i]);
	free(naming->namers);
	free(naming->is_sampled);
	free(naming->skips_lines);
	vec_clear(&naming->source_frames);
}

static bool needs_lookup(const struct symbolizer *sym,
			 const struct location *at)
{
	const struct symbolizer_options *options = &sym->options;
	const struct detail *detail = &sym->prof->detail;
	const struct frame *given = &sym->prof->frames.at[at->given];

	if (at->kind == LOCATION_NAMED)
		return false;
	if (!frame_is_named(sym->prof, at->given))
		return true;
	if (module_has(module_at(sym, at->module), TRAIT_PRUNED))
		return false;
	return options->again || detail->inlines || detail->own_lines ||
	       detail->outer_lines || options->force || options->keep_mangled ||
	       (detail->objects && !given->object) ||
	       (detail->lines && !given->line &&
		!module_has(module_at(sym, at->module), TRAIT_NO_LINES));
}

// A checkout or a copy writes a program and its profile within a second.
static void set_traits(struct module *module, struct binary *binary)
{
	module->traits &= 1U << TRAIT_PRUNED;
	module->traits |= binary_traits(binary);
	if (module->status == BINARY_FITS && module->recorded_ns &&
	    object_info(binary->object)->mtime_ns >
		    add_saturating(module->recorded_ns, NS_PER_SECOND))
		module->traits |= 1U << TRAIT_NEWER;
}

static struct namer *namer_of(struct location_namer *naming, uint32_t module)
{
	struct symbolizer *sym = naming->sym;
	struct namer *namer = &naming->namers[module];

	if (namer->prof)
		return namer;

	struct name_source *source = source_of(sym, module);

	*namer = (struct namer){
		.prof = sym->prof,
		.symtab = source_symtab(source),
		.binary = source->binary,
		.module_name = profile_module_name(sym->prof, module),
		.keep_mangled = sym->options.keep_mangled,
		.is_jit = module_at(sym, module)->kind == MODULE_JIT,
		.runtime = module_is_kernel(module_at(sym, module))
				   ? RUNTIME_KERNEL
				   : runtime_module(module_path(sym, module)),
	};
	if (source->binary)
		set_traits(module_at(sym, module), source->binary);
	return namer;
}

static enum reason reason_in(struct symbolizer *sym, uint32_t module)
{
	const struct module *m = module_at(sym, module);
	const struct name_source *source = source_of(sym, module);

	if (!module || m->kind == MODULE_UNMAPPED)
		return REASON_NO_MAPPING;
	if (m->kind == MODULE_JIT)
		return REASON_JIT_CODE;
	if (m->kind == MODULE_NAMED || source->binary ||
	    source->listed.symbols.len)
		return REASON_NO_SYMBOL;
	if (source->hidden)
		return REASON_KERNEL_HIDDEN;
	return m->status == BINARY_MISMATCH || m->status == BINARY_CHANGED
		       ? REASON_BINARY_MISMATCH
		       : REASON_BINARY_MISSING;
}

static void set_line(struct profile *prof, struct frame *frame,
		     const struct source_frame *from)
{
	frame->file = from->file ? profile_string(prof, from->file) : 0;
	frame->line = from->line;
}

static bool is_own_source(struct symbolizer *sym, const char *file)
{
	const str_id id = strings_intern(&sym->files, span_of(file ?: ""));

	if (id && id > sym->own_files.len)
		vec_push(&sym->own_files, !runtime_is_system_source(file));
	return id && sym->own_files.at[id - 1];
}

// Leaves one frame: the function that has a symbol, with that frame's line.
static void keep_line_of(source_frame_vec *frames, size_t index)
{
	frames->at[0] = frames->at[index];
	frames->at[0].function = NULL;
	frames->len = 1;
}

void own_line_at(struct symbolizer *sym, struct lines *lines,
		 uint64_t link_addr, source_frame_vec *frames_out)
{
	size_t own = 0;

	lines_at(lines, link_addr, false, frames_out);
	if (!frames_out->len || is_own_source(sym, frames_out->at[0].file))
		return;
	lines_at(lines, link_addr, true, frames_out);
	while (own + 1 < frames_out->len &&
	       !is_own_source(sym, frames_out->at[own].file))
		own++;
	keep_line_of(frames_out, own);
}

// The physical function's frame with its object and line, or the innermost of
// the frames that were inlined there.
static uint32_t add_source(struct location_namer *naming, uint32_t module,
			   const struct symbol *symbol, uint64_t link_addr,
			   uint32_t physical)
{
	struct symbolizer *sym = naming->sym;
	const struct detail *detail = &sym->prof->detail;
	struct profile *prof = sym->prof;
	struct binary *binary = source_of(sym, module)->binary;
	struct lines *lines = binary ? binary_lines(binary) : NULL;
	const char *unit = lines && (detail->objects || detail->inlines)
				   ? lines_unit_at(lines, link_addr)
				   : NULL;
	const char *object = unit || !symbol ? unit : symbol->file;
	source_frame_vec *found = &naming->source_frames;
	struct frame frame = prof->frames.at[physical];

	found->len = 0;
	if (lines && detail->own_lines && !detail->inlines)
		own_line_at(sym, lines, link_addr, found);
	else if (lines && detail->lines)
		lines_at(lines, link_addr,
			 detail->inlines || detail->outer_lines, found);
	if (detail->outer_lines && !detail->inlines && found->len)
		keep_line_of(found, found->len - 1);
	if (object && detail->objects)
		frame.object = profile_string(prof, object);
	for (size_t i = found->len; i-- > 0;) {
		// With -g, clang inlines a region's body into a wrapper.
		if (found->at[i].function &&
		    !is_outlined_region(found->at[i].function))
			frame = (struct frame){
				.function = namer_inlined(
					&naming->namers[module],
					found->at[i].function, symbol, unit),
				.object = frame.object,
				.other_names = frame.other_names,
				.outer = profile_frame(prof, &frame),
			};
		set_line(prof, &frame, &found->at[i]);
	}
	return profile_frame(prof, &frame);
}

// A shared library that was built with -pg counts its calls in the program's
// gmon.out, at addresses that nothing there explains.
static bool is_beyond_program(struct symbolizer *sym, uint32_t module,
			      uint64_t link_addr)
{
	const struct binary *binary = source_of(sym, module)->binary;

	return binary && module_at(sym, module)->kind == MODULE_GMON &&
	       link_addr > MAX(object_info(binary->object)->text_end,
			       module_at(sym, module)->high) +
				   LARGEST_PAGE;
}

static uint32_t unnamed_frame(struct symbolizer *sym, struct namer *namer,
			      uint32_t module, uint64_t link_addr)
{
	struct binary *binary = source_of(sym, module)->binary;
	uint64_t start = 0, end = 0;

	if (binary && is_spin_wait(binary, namer->runtime, link_addr))
		return namer_spin_wait(namer);
	if (binary && !sym->prof->detail.merges_unnamed &&
	    cfi_function_at(binary_cfi(binary, CFI_EH_FRAME), link_addr, &start,
			    &end))
		return namer_anonymous(namer, start);
	return profile_unknown_frame(sym->prof, module, reason_in(sym, module));
}

static bool may_need_line(const struct location_namer *naming, size_t location)
{
	return !naming->is_sampled || (location < naming->sampled_count &&
				       naming->is_sampled[location]);
}

static uint32_t look_up(struct location_namer *naming,
			const struct location *at)
{
	struct symbolizer *sym = naming->sym;
	struct namer *namer = namer_of(naming, at->module);
	uint64_t link_addr = 0;
	const bool has_link_addr = symbolizer_link_addr(
		sym, at->module, location_addr(at), &link_addr);
	const struct symbol *symbol =
		has_link_addr ? symtab_find(namer->symtab, link_addr) : NULL;

	// What the input said stands, unless there is something better to say.
	if (at->given &&
	    (!has_link_addr ||
	     (!symbol && frame_is_named(sym->prof, at->given))) &&
	    (sym->prof->frames.at[at->given].reason != REASON_BINARY_MISSING ||
	     reason_in(sym, at->module) != REASON_BINARY_MISMATCH))
		return at->given;
	if (!symbol && is_beyond_program(sym, at->module, link_addr))
		return profile_unknown_frame(sym->prof, 0, REASON_NO_MAPPING);

	const uint32_t frame =
		symbol ? namer_frame(namer, symbol)
		       : unnamed_frame(sym, namer, at->module, link_addr);

	if (!has_link_addr || naming->skips_lines[at->module] ||
	    !(sym->prof->detail.lines || sym->prof->detail.objects) ||
	    !may_need_line(naming, (size_t)(at - sym->prof->locations.at)) ||
	    !symbolizer_wants_lines(sym, frame))
		return frame;
	// A call is counted at the address after the callee's call to mcount,
	// which may be code that was inlined into it, and was never called.
	if (symbol && at->kind == LOCATION_POINT &&
	    module_is_gmon(module_at(sym, at->module)))
		link_addr = symbol->start;
	return add_source(naming, at->module, symbol, link_addr, frame);
}

// A binary without debug information takes no line away from a stream, and its
// stacks were judged already. No binary tells that a frame was put back.
static uint32_t with_given(struct profile *prof, uint32_t found,
			   const struct location *at)
{
	const struct frame old = prof->frames.at[at->given];

	found = profile_frame_as(
		prof, found,
		old.kind ?: module_frame_kind(&prof->modules.at[at->module]));

	struct frame frame = prof->frames.at[found];
	const bool lost_line =
		!frame.line && old.line && frame.function == old.function;

	if (!lost_line && !old.skips_caller)
		return found;
	if (lost_line) {
		frame.file = old.file;
		frame.line = old.line;
	}
	frame.skips_caller = old.skips_caller;
	return profile_frame(prof, &frame);
}

// For the advice on stripped binaries in which samples have no name. dpkg's
// lists are slow to read, so those with few such samples go without.
static void find_packages(struct symbolizer *sym)
{
	struct profile *prof = sym->prof;
	bool any_is_stripped = false;

	vec_each (module, &prof->modules)
		any_is_stripped |= module_has(module, TRAIT_STRIPPED);
	if (!any_is_stripped)
		return;

	AUTO_FREE uint64_t *unnamed =
		xcalloc(prof->modules.len, sizeof(*unnamed));

	vec_each (row, &prof->rows) {
		const struct location *leaf = stack_location(prof, row->stack);

		if (row->cost.samples && prof->frames.at[leaf->frame].reason)
			unnamed[leaf->module] += row->cost.samples;
	}
	for (uint32_t i = 1; i < sym->sources.len; i++) {
		const struct binary *binary = sym->sources.at[i].binary;
		struct module *module = module_at(sym, i);

		if (!binary || !module_has(module, TRAIT_STRIPPED) ||
		    unnamed[i] <= prof->total.samples / 100)
			continue;

		AUTO_FREE char *package = package_of(binary->object);

		module->package = package ? profile_string(prof, package) : 0;
	}
}

static void name_new_locations(void *context)
{
	struct location_namer *naming = context;
	struct profile *prof = naming->sym->prof;

	for (; naming->named < prof->locations.len; naming->named++) {
		struct location *at = &prof->locations.at[naming->named];

		// A second look at such a module would find nothing new.
		if (naming->skips_lines[at->module] && at->frame &&
		    at->frame != at->given)
			continue;
		if (needs_lookup(naming->sym, at))
			at->frame = with_given(prof, look_up(naming, at), at);
		else if (!at->frame)
			at->frame = profile_unknown_frame(prof, at->module,
							  REASON_NO_SYMBOL);
	}
}

void name_locations(struct symbolizer *sym, struct restorer *restorer)
{
	struct profile *prof = sym->prof;
	SCOPED(naming_clear)
	struct location_namer naming = {
		.sym = sym,
		.namers = xcalloc(prof->modules.len, sizeof(struct namer)),
		.module_count = prof->modules.len,
		.named = 1,
		.skips_lines = xcalloc(prof->modules.len, sizeof(bool)),
	};

	if (prof->detail.inlines)
		table_reserve(&prof->frames, prof->locations.len);
	for (uint32_t i = 1; i < prof->modules.len; i++)
		naming.skips_lines[i] =
			prof->detail.skips_system_lines &&
			runtime_is_system_module(module_path(sym, i));
	if (prof->detail.only_sampled_lines && !prof->detail.objects &&
	    !prof->detail.inlines) {
		naming.sampled_count = prof->locations.len;
		naming.is_sampled = xcalloc(prof->locations.len, sizeof(bool));
		vec_each (row, &prof->rows)
			naming.is_sampled[prof->stacks.at[row->stack]
						  .location] |=
				row->cost.weight != 0;
	}
	if (restorer)
		put_back_callers(restorer,
				 (struct task){ name_new_locations, &naming });
	name_new_locations(&naming);
	for (uint32_t i = 1; i < sym->sources.len; i++) {
		const struct binary *binary = sym->sources.at[i].binary;

		if (binary && binary->lines &&
		    lines_lack_inlines(binary->lines))
			module_at(sym, i)->traits |= 1U << TRAIT_NO_INLINES;
	}
	if (profile_declares(prof, LISTS_LAST_MAPS))
		mark_plugins(sym);
	if (sym->prof->detail.packages)
		find_packages(sym);
}
