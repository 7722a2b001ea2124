#include "symbolize/unwind/guess.h"

enum {
	// How far from its start a nameless stub or leaf is taken to reach.
	NAMELESS_REACH = 256,
	// Bounds on the work for one frame.
	MOST_SCANNED_BYTES = 1 << 20,
	MOST_TRIAL_STEPS = 4096,
};

// How far into the code that the caller called the callee is.
static uint64_t offset_in_target(const struct walk_frame *caller,
				 const struct walk_frame *callee)
{
	return callee->run_addr -
	       (caller->run_addr + 1 + caller->site->call.distance);
}

static bool calls_directly(const struct walk_frame *caller,
			   const struct walk_frame *callee)
{
	return caller->site->call.distance &&
	       offset_in_target(caller, callee) ==
		       callee->site->function_offset;
}

static bool may_call(const struct walk_frame *caller,
		     const struct walk_frame *callee)
{
	return caller->site->call.kind != CALL_DIRECT ||
	       calls_directly(caller, callee);
}

static bool reaches_root(const struct walk *walk, struct walk_frame frame,
			 unsigned *steps_left)
{
	enum unwind end = UNWIND_NONE;

	for (; !end && *steps_left; --*steps_left)
		end = walk_surely(walk, &frame);
	return end == UNWIND_WHOLE;
}

// Unused parts of a frame hold return addresses of calls long past. A call of
// this very function is believed. A call through a pointer could be anyone's,
// so it must be the first from which the whole rest of the stack follows.
bool guess_by_scan(const struct walk *walk, struct walk_frame *frame)
{
	const uint64_t first = walk_sp(walk, frame) +
			       site_shape(frame->site, walk->cpu)->below_fp;
	unsigned steps_left = MOST_TRIAL_STEPS;

	if (!registers_get(&frame->registers, walk->cpu->fp).cut)
		return false;
	for (uint64_t fp = first;
	     fp - first < MOST_SCANNED_BYTES &&
	     !stack_copy_read(&walk->stack, fp, WORD_SIZE).cut;
	     fp += WORD_SIZE) {
		struct walk_frame caller = *frame, above;

		if (walk_with_fp(walk, fp, &caller) ||
		    caller.site->call.kind == CALL_UNSEEN)
			continue;
		if (!calls_directly(&caller, frame)) {
			if (!reaches_root(walk, caller, &steps_left))
				continue;
			// A function that the true caller called before this
			// one left a frame from which the rest follows too.
			above = caller;
			if (!walk_surely(walk, &above) &&
			    calls_directly(&above, frame))
				caller = above;
			else if (!may_call(&caller, frame))
				return false;
		}
		*frame = caller;
		return true;
	}
	return false;
}

// The stack pointer is `depth` bytes below where it was on entry.
static bool step_by_depth(const struct walk *walk, uint64_t depth,
			  struct walk_frame *frame)
{
	const struct processor *cpu = walk->cpu;
	struct recipe recipe = {
		.cfa = { .kind = RULE_REGISTER,
			 .source = cpu->sp,
			 .offset = depth + cpu->call_push },
		.return_address = { .kind = RULE_AT_OFFSET,
				    .offset = -cpu->call_push },
	};

	if (!cpu->call_push) {
		if (depth)
			return false;
		recipe.return_address =
			(struct rule){ .kind = RULE_REGISTER,
				       .source = cpu->return_register };
	}
	// It may have saved and changed any register.
	if (depth)
		frame->registers.known = 1U << cpu->sp;
	return !walk_by_recipe(walk, &recipe, frame);
}

// The frame pointer points at the caller's, which the return address follows.
static bool step_by_fp(const struct walk *walk, struct walk_frame *frame)
{
	const struct processor *cpu = walk->cpu;
	const uint64_t record_size = 2 * (uint64_t)WORD_SIZE;
	const struct saved_register fp = {
		cpu->fp, { .kind = RULE_AT_OFFSET, .offset = -record_size }
	};
	const struct recipe recipe = {
		.cfa = { .kind = RULE_REGISTER,
			 .source = cpu->fp,
			 .offset = record_size },
		.return_address = { .kind = RULE_AT_OFFSET,
				    .offset = -(uint64_t)WORD_SIZE },
		.saved = &fp,
		.saved_count = 1,
	};

	frame->registers.known &= 1U << cpu->sp | 1U << cpu->fp;
	return !walk_by_recipe(walk, &recipe, frame);
}

static bool guess_by_depth(const struct walk *walk, struct walk_frame *frame)
{
	const struct frame_shape *shape = site_shape(frame->site, walk->cpu);
	const bool is_nameless = !frame->site->function_size;
	struct walk_frame caller = *frame;

	// Of nameless code, only a stub or a bare leaf can be told.
	if (is_nameless ? !frame->is_interrupted : !shape->is_exact)
		return false;
	if (!step_by_depth(walk, shape->below_entry, &caller))
		return false;
	if (is_nameless && (!caller.site->call.distance ||
			    offset_in_target(&caller, frame) >= NAMELESS_REACH))
		return false;
	*frame = caller;
	return true;
}

static bool guess_by_fp(const struct walk *walk, struct walk_frame *frame)
{
	struct walk_frame caller = *frame;

	// If the function keeps no frame pointer, the one found is an outer
	// function's, which was called instead.
	if (!step_by_fp(walk, &caller) ||
	    (frame->site->function_size && !may_call(&caller, frame)))
		return false;
	*frame = caller;
	return true;
}

bool guess_without_cfi(const struct walk *walk, struct walk_frame *frame)
{
	const struct frame_shape *shape = site_shape(frame->site, walk->cpu);

	if (shape->has_fp)
		return guess_by_fp(walk, frame) || guess_by_depth(walk, frame);
	return guess_by_depth(walk, frame) || guess_by_fp(walk, frame);
}
