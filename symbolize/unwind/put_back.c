// Rewrites stacks with the callers that they lack, where the code shows them.
#include "model/names.h"
#include "symbolize/unwind/links.h"

// How a row's stack was got.
enum walk {
	BY_UNWINDER,
	BY_FRAME_POINTERS,
	WALK_COUNT,
};

// What becomes of a stack. One that no row needs stays at zero.
struct restored_stack {
	uint32_t stack;
	enum unwind doubt;
};

struct restorer {
	struct profile *prof;
	struct code_map map;
	struct link_finder *finder;
	// Of the stacks at the start.
	uint32_t count;
	struct restored_stack *stacks[WALK_COUNT];
	// How the stacks that a recorder gave ready-made were got.
	enum walk given_walk;
	struct lost_callers *lost;
};

static void restorer_clear(struct restorer *restorer)
{
	link_finder_free(restorer->finder);
	code_map_clear(&restorer->map);
	for (size_t walk = 0; walk < WALK_COUNT; walk++)
		free(restorer->stacks[walk]);
}

void lost_callers_clear(struct lost_callers *lost)
{
	vec_clear(&lost->doubts);
	vec_clear(&lost->skipping);
	vec_clear(&lost->jumps);
}

static str_id plain_name_of(struct profile *prof, const struct symbol *symbol)
{
	SCOPED(buffer_clear) struct buffer name = { 0 };

	plain_name(clone_origin(span_of(symbol->name)), &name);
	return profile_intern(prof, buffer_span(&name));
}

// Where the input has its own names, it is called as the input calls it.
static uint32_t location_of(struct profile *prof, struct lost_frame lost)
{
	const struct code_function *function = lost.function;
	const uint32_t module = function->module->index;

	if (prof->modules.at[module].kind != MODULE_NAMED)
		return profile_location(
			prof,
			&(struct location){
				lost.site + function->module->offset, module,
				LOCATION_POINT,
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

static uint32_t put_back(struct restorer *restorer, struct stack_link *link,
			 uint32_t stack, const struct code_site *caller)
{
	// A frame that was put back once is the first of its own way.
	const size_t known = !call_was_found(caller->call);

	for (size_t i = link->locations.len; i < link->frames.len; i++)
		vec_push(&link->locations,
			 location_of(restorer->prof, link->frames.at[i]));
	for (size_t i = known; i < link->locations.len; i++)
		stack = profile_stack(restorer->prof, stack,
				      link->locations.at[i]);
	return stack;
}

static void restore_stack(struct restorer *restorer, enum walk walk,
			  uint32_t index)
{
	struct profile *prof = restorer->prof;
	const struct stack old = prof->stacks.at[index];
	const uint32_t caller = prof->stacks.at[old.caller].location;
	const uint32_t location = lasting(prof, old.location);
	struct restored_stack now = restorer->stacks[walk][old.caller];
	struct stack_link *link =
		old.caller
			? link_between(restorer->finder, caller, old.location,
				       walk == BY_FRAME_POINTERS)
			: NULL;
	const struct code_site *site = &restorer->map.sites[caller];

	if (site->is_unread)
		now.doubt = MAX(now.doubt, UNWIND_NO_CODE);
	if (link) {
		now.stack = put_back(restorer, link, now.stack, site);
		now.doubt = MAX(now.doubt, link->doubt);
		if (link->was_skipped)
			vec_push(&restorer->lost->skipping, location);
	}
	now.stack = now.stack == old.caller && location == old.location
			    ? index
			    : profile_stack(prof, now.stack, location);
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

static void restore_stacks(struct restorer *restorer, enum walk walk)
{
	struct restored_stack *stacks = restorer->stacks[walk];

	if (!stacks)
		return;
	for (uint32_t i = restorer->count; --i;)
		stacks[restorer->prof->stacks.at[i].caller].stack |=
			stacks[i].stack;
	stacks[0].stack = 0;
	for (uint32_t i = 1; i < restorer->count; i++)
		if (stacks[i].stack)
			restore_stack(restorer, walk, i);
}

// Only a function that jumps can be missing where tail calls are in doubt.
static void find_jumps(struct restorer *restorer)
{
	for (uint32_t i = 1; i < restorer->map.site_count; i++) {
		struct code_site *site = code_site_at(&restorer->map, i);

		vec_extend(&restorer->lost->jumps, (size_t)i + 1);
		if (site->module)
			restorer->lost->jumps.at[i] =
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

void put_back_callers(struct symbolizer *sym, struct lost_callers *lost_out)
{
	struct profile *prof = sym->prof;

	if (!prof->detail.stacks || !has_code(prof))
		return;

	SCOPED(restorer_clear)
	struct restorer restorer = { prof, code_map_of(sym),
				     .count = (uint32_t)prof->stacks.len,
				     .lost = lost_out };
	bool has_changed = false, doubts_jumps = false;

	restorer.finder = link_finder_new(&restorer.map);
	restorer.given_walk = find_given_walk(&restorer);
	vec_each (row, &prof->rows) {
		struct restored_stack *restored = restored_of(&restorer, row);

		if (restored)
			restored->stack = 1;
	}
	for (enum walk walk = 0; walk < WALK_COUNT; walk++)
		restore_stacks(&restorer, walk);
	vec_each (row, &prof->rows) {
		const struct restored_stack *restored =
			restored_of(&restorer, row);

		if (!restored)
			continue;
		has_changed |= row->stack != restored->stack;
		row->stack = restored->stack;
		if (!restored->doubt)
			continue;
		doubts_jumps |= unwind_doubts_jumps(restored->doubt);
		vec_extend(&lost_out->doubts, prof->stacks.len);
		lost_out->doubts.at[row->stack] =
			MAX(lost_out->doubts.at[row->stack], restored->doubt);
	}
	if (doubts_jumps && (prof->detail.bounds || prof->detail.is_stream))
		find_jumps(&restorer);
	if (has_changed)
		profile_rows_changed(prof);
}

void mark_lost_callers(struct profile *prof, const struct lost_callers *lost)
{
	vec_each (location, &lost->skipping) {
		uint32_t *index = &prof->locations.at[*location].frame;
		struct frame frame = prof->frames.at[*index];

		if (frame.skips_caller)
			continue;
		frame.skips_caller = 1;
		*index = profile_frame(prof, &frame);
	}
	for (size_t i = 1; i < lost->jumps.len; i++) {
		struct function *function =
			&prof->functions.at[outermost_function(
				prof, &prof->locations.at[i])];

		function->jumps = MAX(function->jumps, lost->jumps.at[i]);
	}
	if (!lost->doubts.len)
		return;
	vec_each (row, &prof->rows) {
		struct context context = *row_context(prof, row);
		const enum unwind doubt = lost->doubts.at[row->stack];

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
	SCOPED(code_map_clear) struct code_map map = code_map_of(sym);
	AUTO(link_finder_free)
	struct link_finder *finder = link_finder_new(&map);

	vec_each (row, &prof->rows) {
		const struct stack arc = prof->stacks.at[row->stack];
		const struct stack_link *link =
			arc.caller && row_context(prof, row)->arcs
				? link_between(
					  finder,
					  prof->stacks.at[arc.caller].location,
					  arc.location, false)
				: NULL;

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
