#include "analysis/reshape.h"

#include "analysis/doubt.h"
#include "model/own_code.h"
#include "model/runtime.h"
#include "model/spans.h"

// The work of a reshaping that changes the frames of stacks.
struct restacking {
	const struct profile *base;
	struct profile *view;
	// What each of the base's locations and stacks becomes; zero if no
	// frame of it is left.
	uint32_t *locations, *stacks;
	bool is_mine;
};

// Its view is the caller's to free.
static struct restacking restacking_of(const struct profile *base)
{
	return (struct restacking){
		.base = base,
		.view = view_without_rows(base),
		.locations = xcalloc(base->locations.len, sizeof(uint32_t)),
		.stacks = xcalloc(base->stacks.len, sizeof(uint32_t)),
	};
}

static void restacking_clear(struct restacking *restacking)
{
	free(restacking->locations);
	free(restacking->stacks);
}

// The location with only these frames, which come innermost first.
static uint32_t with_frames(struct profile *view, struct location location,
			    const u32_vec *frames)
{
	location.given = 0;
	for (size_t i = frames->len; i-- > 0;) {
		struct frame frame = view->frames.at[frames->at[i]];

		frame.outer = location.given;
		location.given = profile_frame(view, &frame);
	}
	return location.given ? profile_location(view, &location) : 0;
}

// Code without a name may be many functions.
static bool is_same_function(const struct profile *prof, uint32_t a, uint32_t b)
{
	return prof->frames.at[a].function == prof->frames.at[b].function &&
	       !prof->frames.at[a].reason;
}

// Starts the view, and takes frames out of its locations: the hidden ones or,
// with a null for those, each that its own function was inlined into.
static struct restacking prune_locations(const struct profile *base,
					 const bool *hidden)
{
	struct restacking restacking = restacking_of(base);
	AUTO_VEC u32_vec kept = { 0 };

	for (uint32_t i = 1; i < base->locations.len; i++) {
		const struct location *at = &base->locations.at[i];
		size_t count = 0;

		kept.len = 0;
		for (uint32_t frame = at->frame, inner = 0; frame;
		     inner = frame, frame = base->frames.at[frame].outer) {
			count++;
			if (hidden ? !hidden[frame]
				   : !is_same_function(base, inner, frame))
				vec_push(&kept, frame);
		}
		restacking.locations[i] =
			kept.len == count
				? i
				: with_frames(restacking.view, *at, &kept);
	}
	return restacking;
}

// What stack `index` of the base becomes, given what its two parts became.
static uint32_t join(struct restacking *restacking, uint32_t index,
		     uint32_t caller, uint32_t location)
{
	const struct stack *old = &restacking->base->stacks.at[index];

	if (caller == old->caller && location == old->location)
		return index;
	return location ? profile_stack(restacking->view, caller, location)
			: caller;
}

struct frame reshape_rest(const struct profile *prof, const struct frame *leaf,
			  const struct context *context, bool is_mine)
{
	const char *name = function_name(prof, leaf->function);

	// Time without a stack may be anyone's. And a worker that spins between
	// two jobs is better called what it is.
	if (leaf->reason == REASON_NO_STACK ||
	    (is_mine && (frame_could_be_any(leaf) ||
			 runtime_has_role(span_of(name), ROLES_RUNTIME_SPIN))))
		return *leaf;
	if (sample_is_bare_kernel(leaf, context) && !strcmp(name, KERNEL_NAME))
		return (struct frame){ .kind = FRAME_KERNEL,
				       .reason = REASON_NO_STACK };
	return (struct frame){ .kind = is_mine ? FRAME_NOT_MINE
					       : FRAME_HIDDEN };
}

static uint32_t locate_rest(struct profile *view, const struct row *row,
			    bool is_mine)
{
	const struct frame *leaf = stack_frame(view, row->stack);
	struct frame rest =
		reshape_rest(view, leaf, row_context(view, row), is_mine);
	const bool has_module = rest.kind != FRAME_HIDDEN;
	struct function function = {
		.module = has_module ? view->functions.at[leaf->function].module
				     : 0
	};

	if (rest.function)
		return view->stacks.at[row->stack].location;
	function.name = profile_string(view, rest.reason ? UNKNOWN_NAME
					     : is_mine	 ? NOT_MINE_NAME
							 : HIDDEN_NAME);
	rest.function = profile_function(view, &function);
	return profile_locate_frame(
		view, has_module ? stack_location(view, row->stack)->module : 0,
		&rest);
}

static bool hide_in_row(void *context, struct profile *view, struct row *row)
{
	const struct restacking *restacking = context;
	const uint32_t caller = view->stacks.at[row->stack].caller;

	if (row_context(view, row)->arcs &&
	    !restacking->locations[view->stacks.at[row->stack].location])
		return false;
	if (row_context(view, row)->arcs && caller &&
	    !restacking->stacks[caller])
		row->cost.inclusive = 0;
	row->stack = restacking->stacks[row->stack]
			     ?: profile_stack(view, 0,
					      locate_rest(view, row,
							  restacking->is_mine));
	return true;
}

static struct profile *hide(const struct profile *base, const bool *hidden,
			    bool is_mine)
{
	SCOPED(restacking_clear)
	struct restacking restacking = prune_locations(base, hidden);

	restacking.is_mine = is_mine;
	// A stack comes after its caller, so one sweep does them all.
	for (uint32_t i = 1; i < base->stacks.len; i++) {
		const struct stack *stack = &base->stacks.at[i];

		restacking.stacks[i] =
			join(&restacking, i, restacking.stacks[stack->caller],
			     restacking.locations[stack->location]);
	}
	view_add_rows(restacking.view, base, hide_in_row, &restacking);
	return restacking.view;
}

struct profile *reshape_hide(const struct profile *base, const bool *hidden)
{
	return hide(base, hidden, false);
}

struct profile *reshape_mine(const struct profile *base, const bool *hidden)
{
	return hide(base, hidden, true);
}

struct profile *reshape_own_code(const struct profile *base)
{
	AUTO_FREE uint8_t *kinds = code_kinds(base);
	AUTO_FREE bool *hidden = xcalloc(base->frames.len, sizeof(*hidden));

	for (uint32_t i = 1; i < base->frames.len; i++)
		hidden[i] = frame_code_kind(base, kinds, i) != CODE_OWN;
	return reshape_mine(base, hidden);
}

bool *frames_found_inlined(const struct profile *prof)
{
	bool *found = xcalloc(prof->frames.len, sizeof(*found));

	vec_each (at, &prof->locations) {
		if (at->kind == LOCATION_NAMED ||
		    prof->frames.at[at->given].outer)
			continue;
		for (uint32_t frame = at->frame; prof->frames.at[frame].outer;
		     frame = prof->frames.at[frame].outer)
			found[frame] = true;
	}
	return found;
}

struct profile *reshape_fold_inlined(const struct profile *base)
{
	AUTO_FREE bool *hidden = frames_found_inlined(base);

	return reshape_hide(base, hidden);
}

// Whether a stack ends in the function that holds the location.
static bool recurses(const struct profile *prof, uint32_t caller,
		     uint32_t location)
{
	const uint32_t outermost =
		outermost_frame(prof, prof->locations.at[location].frame);

	return caller && is_same_function(prof, outermost,
					  stack_location(prof, caller)->frame);
}

static uint32_t without_innermost_frame(struct profile *view, uint32_t stack)
{
	const uint32_t caller = view->stacks.at[stack].caller;
	struct location location = *stack_location(view, stack);

	location.given = view->frames.at[location.frame].outer;
	return location.given ? profile_stack(view, caller,
					      profile_location(view, &location))
			      : caller;
}

static bool collapse_row(void *context, struct profile *view, struct row *row)
{
	const struct restacking *restacking = context;
	const struct stack *stack = &view->stacks.at[row->stack];

	if (row_context(view, row)->arcs &&
	    recurses(view, stack->caller, stack->location))
		return false;
	row->stack = restacking->stacks[row->stack];
	return true;
}

struct profile *reshape_collapse_recursion(const struct profile *base)
{
	SCOPED(restacking_clear)
	struct restacking restacking = prune_locations(base, NULL);

	for (uint32_t i = 1; i < base->stacks.len; i++) {
		const struct stack *stack = &base->stacks.at[i];
		const uint32_t location = restacking.locations[stack->location];
		uint32_t caller = restacking.stacks[stack->caller];

		if (recurses(restacking.view, caller, location))
			caller = without_innermost_frame(restacking.view,
							 caller);
		restacking.stacks[i] = join(&restacking, i, caller, location);
	}
	view_add_rows(restacking.view, base, collapse_row, &restacking);
	return restacking.view;
}

struct profile *reshape_time_step(const struct profile *base, uint64_t step_ns)
{
	struct profile *view = view_without_rows(base);

	view->detail.time_step_ns = step_ns;
	vec_each (row, &base->rows)
		profile_add_span(view, row, row_span_ns(base, row));
	return view;
}

static void add_with_step(void *view, const struct row *part)
{
	struct context context = *row_context(view, part);
	struct row row = *part;

	if (row.time_ns != TIME_UNKNOWN)
		context.step = 1 + row.time_ns;
	row.context = profile_context(view, &context);
	profile_add(view, &row);
}

struct profile *reshape_merge_threads(const struct profile *base,
				      bool keeps_labels)
{
	struct profile *view = view_without_rows(base);

	vec_each (each, &base->rows) {
		struct context context = *row_context(base, each);
		struct row row = *each;

		context.thread = 0;
		context.labels = keeps_labels ? context.labels : 0;
		row.context = profile_context(view, &context);
		profile_add(view, &row);
	}
	return view;
}

struct profile *reshape_mark_steps(const struct profile *base)
{
	struct profile *view = view_without_rows(base);

	vec_each (row, &base->rows)
		row_divide(view, row, base->detail.time_step_ns, add_with_step,
			   view);
	return view;
}

static bool invert_row(void *context, struct profile *view, struct row *row)
{
	const struct restacking *restacking = context;
	uint32_t *inverted = &restacking->stacks[row->stack];

	if (row_context(view, row)->arcs)
		return false;
	stack_each (stack, view, *inverted ? 0 : row->stack)
		*inverted = profile_stack(
			view, *inverted,
			restacking->locations[view->stacks.at[stack].location]);
	row->stack = *inverted;
	return true;
}

struct profile *reshape_invert(const struct profile *base)
{
	SCOPED(restacking_clear)
	struct restacking restacking = restacking_of(base);
	AUTO_VEC u32_vec frames = { 0 };

	for (uint32_t i = 1; i < base->locations.len; i++) {
		size_t count = 0;

		frame_each (frame, base, base->locations.at[i].frame)
			count++;
		vec_extend(&frames, count);
		frames.len = count;
		frame_each (frame, base, base->locations.at[i].frame)
			frames.at[--count] = frame;
		restacking.locations[i] =
			frames.len == 1
				? i
				: with_frames(restacking.view,
					      base->locations.at[i], &frames);
	}
	view_add_rows(restacking.view, base, invert_row, &restacking);
	return restacking.view;
}

static bool start_row(void *context, struct profile *view, struct row *row)
{
	row->stack = ((const struct restacking *)context)->stacks[row->stack];
	return row->stack && !row_context(view, row)->arcs;
}

struct profile *reshape_start_at(const struct profile *base, const bool *wanted)
{
	SCOPED(restacking_clear)
	struct restacking restacking = restacking_of(base);
	AUTO_VEC u32_vec frames = { 0 };

	for (uint32_t i = 1; i < base->locations.len; i++) {
		size_t kept = 0;

		frames.len = 0;
		frame_each (frame, base, base->locations.at[i].frame) {
			vec_push(&frames, frame);
			if (wanted[base->frames.at[frame].function])
				kept = frames.len;
		}
		frames.len = kept;
		restacking.locations[i] = with_frames(
			restacking.view, base->locations.at[i], &frames);
	}
	for (uint32_t i = 1; i < base->stacks.len; i++) {
		const struct stack *stack = &base->stacks.at[i];
		const uint32_t caller = restacking.stacks[stack->caller];

		restacking.stacks[i] =
			join(&restacking, i, caller,
			     caller ? stack->location
				    : restacking.locations[stack->location]);
	}
	view_add_rows(restacking.view, base, start_row, &restacking);
	return restacking.view;
}
