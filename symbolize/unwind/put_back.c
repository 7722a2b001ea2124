#include "symbolize/unwind/put_back.h"

#include "model/names.h"
#include "symbolize/unwind/links.h"

// How many stacks ahead their memory is asked for.
#define LEAD 8U

// How a row's stack was got.
enum walk {
	BY_UNWINDER,
	BY_FRAME_POINTERS,
	WALK_COUNT,
};

// What becomes of a stack. One that no row needs stays at zero.
struct restored_stack {
	uint32_t stack;
	// What lies between its leaf and that one's caller.
	uint32_t link;
	// An enum unwind.
	uint8_t doubt;
	// Its caller's frame was itself put back, and made no call.
	bool follows_jump;
};

struct new_stack {
	struct stack key;
	// Not part of the key.
	uint32_t index;
};

struct restorer {
	struct profile *prof;
	struct code_map map;
	struct link_finder *finder;
	// Of the stacks at the start.
	uint32_t count;
	struct restored_stack *stacks[WALK_COUNT];
	TABLE(struct new_stack) added;
	// How the stacks that a recorder gave ready-made were got.
	enum walk given_walk;

	// By stack: why callers may still be missing. It may be empty.
	VEC(enum unwind) doubts;
	// The locations whose caller frame pointers passed over.
	u32_vec skipping;
	// By location. It may be empty.
	VEC(enum function_jumps) jumps;
};

void restorer_free(struct restorer *restorer)
{
	if (!restorer)
		return;
	vec_clear(&restorer->doubts);
	vec_clear(&restorer->skipping);
	vec_clear(&restorer->jumps);
	free(restorer);
}

static str_id plain_name_of(struct profile *prof, const struct symbol *symbol)
{
	SCOPED(buffer_clear) struct buffer name = { 0 };

	plain_name(clone_origin(span_of(symbol->name)), &name);
	return profile_intern(prof, buffer_span(&name));
}

// Where the input has its own names, it is called as the input calls it.
static uint32_t location_of(struct symbolizer *sym, struct lost_frame lost)
{
	struct profile *prof = sym->prof;
	const struct code_function *function = lost.function;
	const uint32_t module = function->module->index;

	if (prof->modules.at[module].kind != MODULE_NAMED)
		return profile_location(
			prof,
			&(struct location){
				symbolizer_module_addr(sym, module, lost.site),
				module, LOCATION_POINT,
				.given = profile_frame_as(
					prof,
					profile_unknown_frame(prof, module,
							      REASON_NO_SYMBOL),
					FRAME_PUT_BACK) });

	struct frame frame = { function->given, .kind = FRAME_PUT_BACK };

	if (!frame.function)
		frame.function = profile_function(
			prof,
			&(struct function){
				plain_name_of(prof, function->symbol),
				.module = profile_module_name(prof, module) });
	return profile_locate_frame(prof, module, &frame);
}

// A location with a name keeps its address only until here.
static uint32_t lasting(struct profile *prof, uint32_t location)
{
	const struct location at = prof->locations.at[location];

	return at.kind == LOCATION_NAMED && at.addr
		       ? profile_named(prof, at.module, at.given)
		       : location;
}

// What has a new caller or a new location is none of the many old stacks, so
// their index need not grow.
static uint32_t stack_of(struct restorer *restorer, uint32_t caller,
			 uint32_t location)
{
	struct profile *prof = restorer->prof;
	const struct new_stack wanted = { { caller, location },
					  (uint32_t)prof->stacks.len };

	if (caller < restorer->count && location < restorer->map.site_count)
		return profile_stack(prof, caller, location);

	const uint32_t index =
		table_entry_before(&restorer->added, &wanted, index)->index;

	if (index == wanted.index)
		vec_push(&prof->stacks, wanted.key);
	return index;
}

static uint32_t put_back(struct restorer *restorer, struct stack_link *link,
			 uint32_t stack, size_t known)
{
	for (size_t i = link->locations.len; i < link->frames.len; i++)
		vec_push(&link->locations,
			 location_of(restorer->map.sym, link->frames.at[i]));
	for (size_t i = known; i < link->locations.len; i++)
		stack = stack_of(restorer, stack, link->locations.at[i]);
	return stack;
}

static void restore_stack(struct restorer *restorer, enum walk walk,
			  uint32_t index)
{
	struct profile *prof = restorer->prof;
	const struct stack old = prof->stacks.at[index];
	const struct restored_stack found = restorer->stacks[walk][index];
	const uint32_t location = restorer->map.has_named_addresses
					  ? lasting(prof, old.location)
					  : old.location;
	struct restored_stack now = restorer->stacks[walk][old.caller];
	struct stack_link *link = link_at(restorer->finder, found.link);

	if (index + LEAD < restorer->count)
		prefetch(&restorer->stacks[walk][prof->stacks.at[index + LEAD]
							 .caller]);
	now.doubt = MAX(now.doubt, found.doubt);
	if (link) {
		// A frame that was put back once is the first of its own way.
		now.stack =
			put_back(restorer, link, now.stack, found.follows_jump);
		now.doubt = MAX(now.doubt, (uint8_t)link->doubt);
		if (link->was_skipped)
			vec_push(&restorer->skipping, location);
	}
	now.stack = now.stack == old.caller && location == old.location
			    ? index
			    : stack_of(restorer, now.stack, location);
	restorer->stacks[walk][index] = now;
}

// The kernel walks frame pointers. Other recorders do not say what they did,
// but the stacks of an unwinder soon show a step that frame pointers cannot.
static enum walk find_given_walk(struct restorer *restorer)
{
	const struct profile *prof = restorer->prof;
	bool is_asked = false;

	vec_each (context, &prof->contexts)
		is_asked |= context->unwind == UNWIND_UNJUDGED;
	if (!is_asked || restorer->map.sym->saw_link_register)
		return BY_UNWINDER;
	if (profile_declares(prof, HAS_KERNEL_RECORDS))
		return BY_FRAME_POINTERS;
	vec_each (stack, &prof->stacks)
		if (stack->caller &&
		    link_needs_unwinder(&restorer->map,
					prof->stacks.at[stack->caller].location,
					stack->location))
			return BY_UNWINDER;
	return BY_FRAME_POINTERS;
}

// Null for counted calls, unless they are the end of a true stack.
static struct restored_stack *restored_of(struct restorer *restorer,
					  const struct row *row)
{
	const struct context *context = row_context(restorer->prof, row);
	const enum walk walk = context->unwind == UNWIND_UNJUDGED
				       ? restorer->given_walk
				       : BY_UNWINDER;

	if (context->arcs && context->unwind != UNWIND_CUT)
		return NULL;
	if (!restorer->stacks[walk])
		restorer->stacks[walk] =
			xcalloc(restorer->count, sizeof(struct restored_stack));
	return &restorer->stacks[walk][row->stack];
}

static void find_links_of(struct restorer *restorer, enum walk walk)
{
	const struct stack *stacks = restorer->prof->stacks.at;
	const struct code_site *sites = restorer->map.sites;
	struct restored_stack *restored = restorer->stacks[walk];

	for (uint32_t i = restorer->count; --i;)
		restored[stacks[i].caller].stack |= restored[i].stack;
	restored[0].stack = 0;
	for (uint32_t i = 1; i < restorer->count; i++) {
		if (i + 2 * LEAD < restorer->count) {
			prefetch(&stacks[stacks[i + 2 * LEAD].caller]);
			prefetch(&sites[stacks[stacks[i + LEAD].caller]
						.location]);
			prefetch(&sites[stacks[i + LEAD].location]);
		}
		if (!restored[i].stack || !stacks[i].caller)
			continue;

		const uint32_t caller = stacks[stacks[i].caller].location;

		restored[i].link = link_between(restorer->finder, caller,
						stacks[i].location,
						walk == BY_FRAME_POINTERS);
		restored[i].follows_jump = !call_was_found(sites[caller].call);
		if (sites[caller].is_unread)
			restored[i].doubt = UNWIND_NO_CODE;
	}
}

// It changes nothing in the profile, and reads none of its names.
static void find_links(void *context)
{
	struct restorer *restorer = context;

	restorer->given_walk = find_given_walk(restorer);
	vec_each (row, &restorer->prof->rows) {
		struct restored_stack *restored = restored_of(restorer, row);

		if (restored)
			restored->stack = 1;
	}
	for (enum walk walk = 0; walk < WALK_COUNT; walk++)
		if (restorer->stacks[walk])
			find_links_of(restorer, walk);
}

// Only a function that jumps can be missing where tail calls are in doubt.
static void find_jumps(struct restorer *restorer)
{
	for (uint32_t i = 1; i < restorer->map.site_count; i++) {
		struct code_site *site = code_site_at(&restorer->map, i);

		vec_extend(&restorer->jumps, (size_t)i + 1);
		if (site->module)
			restorer->jumps.at[i] =
				code_has_jumps(code_holder(site)) ? JUMPS_SOME
								  : JUMPS_NONE;
	}
}

// Whether any stack has an address that a binary could explain.
static bool has_code(const struct profile *prof)
{
	vec_each (location, &prof->locations)
		if (location->addr &&
		    (prof->modules.at[location->module].kind == MODULE_NAMED ||
		     module_is_file(&prof->modules.at[location->module])))
			return true;
	return false;
}

struct restorer *restorer_new(struct symbolizer *sym)
{
	if (!sym->prof->detail.stacks || !has_code(sym->prof))
		return NULL;

	struct restorer *restorer = xcalloc(1, sizeof(*restorer));

	restorer->prof = sym->prof;
	restorer->map = code_map_of(sym);
	restorer->finder = link_finder_new(&restorer->map);
	restorer->count = (uint32_t)sym->prof->stacks.len;
	return restorer;
}

static void restore_rows(struct restorer *restorer)
{
	struct profile *prof = restorer->prof;
	bool has_changed = false, doubts_jumps = false;

	for (enum walk walk = 0; walk < WALK_COUNT; walk++)
		for (uint32_t i = 1;
		     restorer->stacks[walk] && i < restorer->count; i++)
			if (restorer->stacks[walk][i].stack)
				restore_stack(restorer, walk, i);
	vec_each (row, &prof->rows) {
		const struct restored_stack *restored =
			restored_of(restorer, row);

		if (!restored)
			continue;
		has_changed |= row->stack != restored->stack;
		row->stack = restored->stack;
		if (!restored->doubt)
			continue;
		doubts_jumps |= unwind_doubts_jumps(restored->doubt);
		vec_extend(&restorer->doubts, prof->stacks.len);
		restorer->doubts.at[row->stack] =
			MAX(restorer->doubts.at[row->stack],
			    (enum unwind)restored->doubt);
	}
	if (doubts_jumps && (prof->detail.bounds || prof->detail.is_stream))
		find_jumps(restorer);
	if (has_changed)
		profile_rows_changed(prof);
}

void put_back_callers(struct restorer *restorer, struct task meanwhile)
{
	code_map_open(&restorer->map);
	run_together(restorer->map.site_count, meanwhile,
		     (struct task){ find_links, restorer });
	restore_rows(restorer);
	// These go now, so that they do not add to the peak of memory.
	link_finder_free(restorer->finder);
	code_map_clear(&restorer->map);
	table_clear(&restorer->added);
	for (size_t walk = 0; walk < WALK_COUNT; walk++)
		free(restorer->stacks[walk]);
}

void mark_lost_callers(const struct restorer *restorer)
{
	struct profile *prof = restorer->prof;

	vec_each (location, &restorer->skipping) {
		uint32_t *index = &prof->locations.at[*location].frame;
		struct frame frame = prof->frames.at[*index];

		if (frame.skips_caller)
			continue;
		frame.skips_caller = 1;
		*index = profile_frame(prof, &frame);
	}
	for (size_t i = 1; i < restorer->jumps.len; i++) {
		struct function *function =
			&prof->functions.at[outermost_function(
				prof, &prof->locations.at[i])];

		function->jumps = MAX(function->jumps, restorer->jumps.at[i]);
	}
	if (!restorer->doubts.len)
		return;
	vec_each (row, &prof->rows) {
		struct context context = *row_context(prof, row);
		const enum unwind doubt = restorer->doubts.at[row->stack];

		if (doubt <= context.unwind || context.arcs ||
		    (doubt == UNWIND_NO_CODE && !context.unwind))
			continue;
		context.unwind = doubt;
		row->context = profile_context(prof, &context);
	}
	profile_rows_changed(prof);
}

void symbolizer_find_tail_calls(struct symbolizer *sym, struct profile *view,
				tail_call_table *calls_out)
{
	const struct profile *prof = sym->prof;
	bool has_arcs = false;

	vec_each (context, &prof->contexts)
		has_arcs |= context->arcs;
	if (!has_arcs)
		return;

	SCOPED(code_map_clear) struct code_map map = code_map_of(sym);
	AUTO(link_finder_free)
	struct link_finder *finder = link_finder_new(&map);

	vec_each (row, &prof->rows) {
		const struct stack arc = prof->stacks.at[row->stack];

		if (!arc.caller || !row_context(prof, row)->arcs)
			continue;

		const struct stack_link *link = link_at(
			finder,
			link_between(finder,
				     prof->stacks.at[arc.caller].location,
				     arc.location, false));

		if (!link || !link->frames.len)
			continue;

		const struct tail_call call = {
			stack_frame(prof, arc.caller)->function,
			outermost_function(prof,
					   stack_location(prof, row->stack)),
			plain_name_of(view, link->frames.at->function->symbol)
		};

		table_intern(calls_out, &call);
	}
}
