// Gathers what shows which functions ran, then rewrites the rows of ranges.
#include "symbolize/gmon/ranges.h"

// A prologue is no longer than this before it calls mcount.
#define PROLOGUE_BYTES 160
// A wider bin holds too many instructions for any one to stand for it.
#define WIDEST_FINE_BIN 8

struct symbol_overlap gmon_overlap(const struct gmon_functions *functions,
				   const struct location *range)
{
	const struct symtab *symtab = functions->symtab;
	struct symbol_overlap overlap = { .start = range->addr -
						   functions->bias };

	overlap.end = add_saturating(overlap.start, MAX(range->width, 1U));
	overlap.first = symtab_from(symtab, overlap.start);

	const size_t left = symtab->symbols.len -
			    (size_t)(overlap.first - symtab->symbols.at);

	while (overlap.count < left &&
	       overlap.first[overlap.count].start < overlap.end)
		if (++overlap.count > MOST_IN_RANGE) {
			overlap.count = 0;
			break;
		}
	return overlap;
}

uint64_t gmon_body_start(const struct gmon_functions *functions,
			 const struct symbol *symbol)
{
	const uint64_t len = MIN(symbol->end - symbol->start, PROLOGUE_BYTES);

	if (!functions->mcount.target)
		return 0;
	for (uint64_t off = 4; off <= len; off++) {
		const struct call call = call_before(functions->binary->object,
						     symbol->start + off);

		if (call.kind == functions->mcount.kind &&
		    call.target == functions->mcount.target)
			return symbol->start + off;
	}
	return 0;
}

uint32_t gmon_loop_end(const struct gmon_functions *functions,
		       const struct location *bin)
{
	if (bin->width > WIDEST_FINE_BIN)
		return 0;
	for (uint32_t off = 0; off + 1 < bin->width; off++)
		if (closes_loop(functions->binary->object,
				bin->addr - functions->bias + off))
			return off + 1;
	return 0;
}

static bool is_in_one_symbol(const struct symbol_overlap *overlap)
{
	return overlap->count == 1 && overlap->first->start <= overlap->start &&
	       overlap->first->end >= overlap->end;
}

struct range_resolver {
	struct symbolizer *sym;
	// By module; without a symbol table where no range is to be resolved.
	struct gmon_functions *by_module;
	size_t module_count;
	bool has_second_entries;
};

static void resolver_clear(struct range_resolver *resolver)
{
	for (size_t i = 0; i < resolver->module_count; i++) {
		free(resolver->by_module[i].ran);
		free(resolver->by_module[i].entries);
	}
	free(resolver->by_module);
}

// Whether a location is a range whose function is still to be chosen.
static bool is_open(const struct symbolizer *sym, const struct location *at)
{
	const bool afresh =
		(sym->options.again || sym->options.force) &&
		!module_has(module_at(sym, at->module), TRAIT_PRUNED);

	if (at->kind == LOCATION_SHARED)
		return afresh;
	return at->kind == LOCATION_RANGE &&
	       (afresh || !frame_is_named(sym->prof, at->given));
}

// Returns whether there is anything to resolve.
static bool find_binaries(struct range_resolver *resolver)
{
	struct symbolizer *sym = resolver->sym;
	bool any = false;

	vec_each (at, &sym->prof->locations) {
		struct gmon_functions *functions =
			&resolver->by_module[at->module];

		if (functions->symtab || !is_open(sym, at) ||
		    !module_is_gmon(module_at(sym, at->module)))
			continue;

		struct name_source *source = source_of(sym, at->module);
		const struct symtab *symtab = source_symtab(source);

		if (!symtab->symbols.len)
			continue;
		*functions = (struct gmon_functions){
			.binary = source->binary,
			.symtab = symtab,
			.bias = source->bias,
			.ran = xcalloc(symtab->symbols.len, sizeof(bool)),
			.entries =
				xcalloc(symtab->symbols.len, sizeof(uint64_t)),
		};
		any = true;
	}
	return any;
}

// Returns whether the function has been seen entered at another place.
static bool note_entry(struct gmon_functions *functions,
		       const struct location *at)
{
	const uint64_t entry = at->addr - functions->bias;
	const struct symbol *callee = symtab_find(functions->symtab, entry);

	if (!callee)
		return false;
	*gmon_ran(functions, callee) = true;
	if (entry == callee->start)
		return false;
	if (!functions->mcount.target)
		functions->mcount =
			call_before(functions->binary->object, entry);

	uint64_t *first =
		&functions->entries[callee - functions->symtab->symbols.at];
	const uint64_t known = *first ?: entry;

	*first = MIN(known, entry);
	return known != entry;
}

// clang can inline a function with its call of mcount, which then counts as if
// the function around it had been entered again. Once all entries are noted,
// those are the ones after the first. PE's symbols have no sizes to tell by.
static bool is_inlined_entry(struct gmon_functions *functions,
			     const struct location *at)
{
	return functions->symtab && at->kind == LOCATION_POINT &&
	       !object_info(functions->binary->object)->is_pe &&
	       note_entry(functions, at);
}

// Marks the functions that ran, and the locations that lie in just one.
static void gather_evidence(struct range_resolver *resolver, bool *is_plain_out)
{
	const struct profile *prof = resolver->sym->prof;

	for (size_t i = 0; i < prof->locations.len; i++) {
		const struct location *at = &prof->locations.at[i];
		struct gmon_functions *functions =
			&resolver->by_module[at->module];

		if (!functions->symtab)
			continue;
		if (at->kind == LOCATION_POINT)
			resolver->has_second_entries |=
				note_entry(functions, at);
		if (at->kind != LOCATION_RANGE)
			continue;

		const struct symbol_overlap overlap =
			gmon_overlap(functions, at);

		if (is_in_one_symbol(&overlap)) {
			*gmon_ran(functions, overlap.first) = true;
			is_plain_out[i] =
				!at->pick && !gmon_loop_end(functions, at);
		}
	}
}

// The range as the reader first made it, or null if it is to stay as it is.
static const struct gmon_functions *
reopen(const struct range_resolver *resolver, uint32_t stack,
       struct location *range_out)
{
	const struct location *at = stack_location(resolver->sym->prof, stack);
	const struct gmon_functions *functions =
		&resolver->by_module[at->module];

	*range_out = (struct location){ at->addr, at->module, LOCATION_RANGE,
					.width = at->width };
	return functions->symtab && is_open(resolver->sym, at) ? functions
							       : NULL;
}

static uint32_t resolve_arc(const struct range_resolver *resolver,
			    uint32_t stack)
{
	struct profile *prof = resolver->sym->prof;
	const struct stack arc = prof->stacks.at[stack];
	struct location window;
	const struct gmon_functions *functions =
		reopen(resolver, arc.caller, &window);

	if (!functions)
		return stack;
	window = pick_caller(functions, window,
			     prof->locations.at[arc.location].addr);
	return profile_stack(prof,
			     profile_stack(prof,
					   prof->stacks.at[arc.caller].caller,
					   profile_location(prof, &window)),
			     arc.location);
}

// Most ranges lie in one function, and their rows stay as they are. Thousands
// of runs may each have a row for one arc, which is decided once.
static void rewrite_rows(const struct range_resolver *resolver,
			 const bool *is_plain)
{
	struct profile *prof = resolver->sym->prof;
	const bool wants_call_lines = prof->detail.lines &&
				      prof->detail.stacks &&
				      !prof->detail.only_sampled_lines;
	AUTO_FREE uint32_t *arcs = xcalloc(prof->stacks.len, sizeof(*arcs));
	AUTO_VEC bin_row_vec bins = { 0 };
	AUTO_FREE bool *is_inlined = xcalloc(prof->locations.len, sizeof(bool));

	for (size_t i = 0;
	     resolver->has_second_entries && i < prof->locations.len; i++)
		is_inlined[i] = is_inlined_entry(
			&resolver->by_module[prof->locations.at[i].module],
			&prof->locations.at[i]);
	for (size_t i = prof->rows.len; i-- > 0;) {
		struct row *row = &prof->rows.at[i];
		const struct stack leaf = prof->stacks.at[row->stack];
		struct location bin;

		if (row_context(prof, row)->arcs && is_inlined[leaf.location]) {
			cost_subtract(&prof->total, &row->cost);
			*row = prof->rows.at[--prof->rows.len];
		} else if (row_context(prof, row)->arcs) {
			if (!arcs[row->stack] &&
			    (wants_call_lines ||
			     !is_plain[prof->stacks.at[leaf.caller].location]))
				arcs[row->stack] =
					resolve_arc(resolver, row->stack);
			row->stack = arcs[row->stack] ?: row->stack;
		} else if (!is_plain[leaf.location] &&
			   reopen(resolver, row->stack, &bin)) {
			vec_push(&bins, (struct bin_row){ bin, *row });
			cost_subtract(&prof->total, &row->cost);
			*row = prof->rows.at[--prof->rows.len];
		}
	}
	profile_rows_changed(prof);
	share_bins(prof, resolver->by_module, &bins);
}

void resolve_ranges(struct symbolizer *sym)
{
	const struct profile *prof = sym->prof;
	SCOPED(resolver_clear)
	struct range_resolver resolver = {
		sym, xcalloc(prof->modules.len, sizeof(struct gmon_functions)),
		prof->modules.len, false
	};

	if (!find_binaries(&resolver))
		return;

	AUTO_FREE bool *is_plain = xcalloc(prof->locations.len, sizeof(bool));

	gather_evidence(&resolver, is_plain);
	rewrite_rows(&resolver, is_plain);
}
