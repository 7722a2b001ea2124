#include "symbolize/unwind/guess.h"

#include "model/runtime.h"
#include "symbolize/code/jumps.h"
#include "symbolize/find/binary.h"
#include "symbolize/unwind/callers.h"

enum {
	// How far from its start a nameless stub or leaf is taken to reach.
	NAMELESS_REACH = 256,
	// Below main: _start, __libc_start_main and its helper.
	STARTUP_FRAMES = 3,
	// Bounds on the work for one frame.
	MOST_SCANNED_BYTES = 1 << 20,
	MOST_TRIAL_STEPS = 4096,
};

static uint64_t function_start(const struct walk_frame *frame)
{
	return frame->run_addr - frame->site->function_offset;
}

// How far into the code that the caller called the callee is.
static uint64_t offset_in_target(const struct walk_frame *caller,
				 const struct walk_frame *callee)
{
	const uint64_t load_bias = caller->run_addr - caller->site->link_addr;

	return callee->run_addr - (load_bias + caller->site->call.target);
}

static bool has_known_target(const struct walk_frame *caller)
{
	return caller->site->call.kind >= CALL_STUB;
}

static bool calls_directly(const struct walk_frame *caller,
			   const struct walk_frame *callee)
{
	return has_known_target(caller) &&
	       offset_in_target(caller, callee) ==
		       callee->site->function_offset;
}

bool cannot_have_called(const struct walk_frame *caller,
			const struct walk_frame *callee)
{
	struct binary *binary = caller->site->binary;

	if (caller->is_interrupted || caller->site->call.kind != CALL_DIRECT ||
	    !callee->site->function_size || calls_directly(caller, callee))
		return false;

	const struct symbol *called =
		symtab_find(binary_symtab(binary), caller->site->call.target);

	return called &&
	       callee->site->link_addr - called->start >=
		       called->end - called->start &&
	       !may_jump_out(binary->object, binary_symtab(binary), called);
}

// The search of one frame for the place where its caller's begins.
struct frame_scan {
	const struct unwind_walk *walk;
	const struct walk_frame *callee;
	unsigned steps_left;
	// A place that was passed over may have been the true one.
	bool has_doubt;
};

enum scan_result {
	SCAN_PASS_OVER,
	SCAN_CALLER,
	SCAN_GIVE_UP,
};

// Follows the stack up from a call that does not name the callee. The calls
// that its caller made earlier left frames that lead into the live ones, so the
// true caller may be met on the way, and then replaces the candidate.
static enum scan_result check_candidate(struct frame_scan *scan,
					struct walk_frame *candidate)
{
	const uint64_t callee_start = function_start(scan->callee);
	struct walk_frame frame = *candidate;
	unsigned steps = 0, first_indirect = 0;
	bool is_recursive = false;
	enum unwind end = UNWIND_NONE;

	for (; scan->steps_left; scan->steps_left--) {
		is_recursive |= frame.run_addr - callee_start <
				scan->callee->site->function_size;
		end = walk_by_cfi(scan->walk, &frame);
		if (end)
			break;
		steps++;
		if (!is_recursive && calls_directly(&frame, scan->callee)) {
			*candidate = frame;
			return SCAN_CALLER;
		}
		if (!first_indirect && frame.site->call.kind != CALL_DIRECT)
			first_indirect = steps;
	}
	if (end != UNWIND_WHOLE) {
		scan->has_doubt |= end != UNWIND_CUT_BAD_FRAME &&
				   end != UNWIND_CUT_STACK_COPY;
		return SCAN_PASS_OVER;
	}

	const enum call_kind kind = candidate->site->call.kind;

	// Such as what the loader's lazy binding left behind.
	if (kind == CALL_DIRECT &&
	    candidate->site->binary != scan->callee->site->binary) {
		scan->has_doubt = true;
		return SCAN_PASS_OVER;
	}
	// A call through a pointer could be of any function, so it is believed
	// only if there is no other, those that start every thread aside.
	if (scan->has_doubt || (kind != CALL_INDIRECT && kind != CALL_STUB) ||
	    (first_indirect && first_indirect + STARTUP_FRAMES <= steps))
		return SCAN_GIVE_UP;
	return SCAN_CALLER;
}

bool guess_by_scan(const struct unwind_walk *walk, struct walk_frame *frame)
{
	if (!registers_get(&frame->registers, walk->cpu->fp).cut)
		return false;

	const uint64_t first = walk_sp(walk, frame) +
			       site_shape(frame->site, walk->cpu)->below_fp;
	struct frame_scan scan = { walk, frame, MOST_TRIAL_STEPS, false };

	for (uint64_t fp = first;
	     fp - first < MOST_SCANNED_BYTES &&
	     !stack_copy_read(&walk->stack, fp, WORD_SIZE).cut;
	     fp += WORD_SIZE) {
		struct walk_frame caller = *frame;
		const enum unwind end = walk_with_fp(walk, fp, &caller);

		// It is another register that is wanted.
		if (end == UNWIND_CUT_REGISTER)
			return false;
		if (end)
			continue;

		const enum scan_result result =
			calls_directly(&caller, frame)
				? SCAN_CALLER
				: check_candidate(&scan, &caller);

		if (result == SCAN_CALLER)
			*frame = caller;
		if (result != SCAN_PASS_OVER)
			return result == SCAN_CALLER;
	}
	return false;
}

// How well the stack bears out that a frame is live, from worst to best.
enum support {
	SUPPORT_NONE,
	// It was called through a pointer, and the rest of the stack follows.
	SUPPORT_POSSIBLE,
	// Its return address follows a call of this very function.
	SUPPORT_CALLED,
};

// A step that took a frame for one of another size leaves the stack pointer at
// the wrong distance from the frame pointer.
static bool pointers_agree(const struct unwind_walk *walk,
			   const struct walk_frame *frame)
{
	const struct frame_shape *shape = site_shape(frame->site, walk->cpu);
	const struct unwind_value fp =
		registers_get(&frame->registers, walk->cpu->fp);

	return fp.cut || !shape->is_exact || !shape->has_fp ||
	       fp.value == walk_sp(walk, frame) + shape->below_fp;
}

static enum support support_for(const struct unwind_walk *walk,
				const struct walk_frame *frame)
{
	struct walk_frame caller = *frame;
	enum unwind end = walk_by_cfi(walk, &caller);
	AUTO_VEC u64_vec calls = { 0 };

	if (end == UNWIND_CUT_REGISTER && guess_by_scan(walk, &caller))
		end = UNWIND_NONE;
	if (end || !pointers_agree(walk, &caller))
		return SUPPORT_NONE;

	struct walk_frame outer = caller;

	for (unsigned i = 0; !end && i < MOST_TRIAL_STEPS; i++)
		end = walk_by_cfi(walk, &outer);
	if (end == UNWIND_CUT_BAD_FRAME)
		return SUPPORT_NONE;
	if (caller.site->call.kind == CALL_INDIRECT)
		return end == UNWIND_WHOLE ? SUPPORT_POSSIBLE : SUPPORT_NONE;
	if (calls_directly(&caller, frame))
		return SUPPORT_CALLED;
	callers_list(walk, frame, &calls);
	vec_each (return_addr, &calls)
		if (*return_addr == caller.run_addr + 1)
			return SUPPORT_CALLED;
	return SUPPORT_NONE;
}

bool guess_link_register(const struct unwind_walk *walk,
			 struct walk_frame *frame)
{
	const struct processor *cpu = walk->cpu;
	AUTO_VEC u64_vec calls = { 0 };
	struct walk_frame best = *frame;
	enum support most = SUPPORT_NONE;
	bool has_rival = false;

	if (cpu->call_push || !frame->is_interrupted ||
	    !registers_get(&frame->registers, cpu->return_register).cut)
		return false;
	callers_list(walk, frame, &calls);
	vec_each (return_addr, &calls) {
		struct walk_frame caller = *frame;

		registers_set(&caller.registers, cpu->return_register,
			      (struct unwind_value){ .value = *return_addr });
		if (frame->site->kind == SITE_NO_CFI
			    ? !guess_without_cfi(walk, &caller)
			    : walk_by_cfi(walk, &caller) != UNWIND_NONE)
			continue;

		const enum support support = support_for(walk, &caller);

		if (support > most) {
			best = caller;
			most = support;
			has_rival = false;
		} else if (support == most) {
			has_rival |= function_start(&caller) !=
				     function_start(&best);
		}
	}
	if (!most || has_rival)
		return false;
	*frame = best;
	return true;
}

// The stack pointer is `depth` bytes below where it was on entry.
static enum unwind step_by_depth(const struct unwind_walk *walk, uint64_t depth,
				 struct walk_frame *frame)
{
	const struct processor *cpu = walk->cpu;
	struct frame_rules rules = {
		.cfa = { .kind = RULE_REGISTER,
			 .source = cpu->sp,
			 .offset = depth + cpu->call_push },
		.return_address = { .kind = RULE_AT_OFFSET,
				    .offset = -cpu->call_push },
	};

	if (!cpu->call_push) {
		if (depth)
			return UNWIND_CUT_REGISTER;
		rules.return_address =
			(struct cfi_rule){ .kind = RULE_REGISTER,
					   .source = cpu->return_register };
	}
	// It may have saved and changed any register.
	if (depth)
		frame->registers.known = 1U << cpu->sp;
	return walk_by_rules(walk, &rules, frame);
}

enum unwind step_by_fp(const struct unwind_walk *walk, struct walk_frame *frame)
{
	const struct processor *cpu = walk->cpu;
	const uint64_t record_size = 2 * (uint64_t)WORD_SIZE;
	const struct saved_register fp = {
		cpu->fp, { .kind = RULE_AT_OFFSET, .offset = -record_size }
	};
	const struct frame_rules rules = {
		.cfa = { .kind = RULE_REGISTER,
			 .source = cpu->fp,
			 .offset = record_size },
		.return_address = { .kind = RULE_AT_OFFSET,
				    .offset = -(uint64_t)WORD_SIZE },
		.saved = { fp },
		.saved_count = 1,
	};

	frame->registers.known &= 1U << cpu->sp | 1U << cpu->fp;
	return walk_by_rules(walk, &rules, frame);
}

static bool guess_by_depth(const struct unwind_walk *walk,
			   struct walk_frame *frame)
{
	const struct frame_shape *shape = site_shape(frame->site, walk->cpu);
	const bool is_nameless = !frame->site->function_size;
	struct walk_frame caller = *frame;

	// Of nameless code, only a stub or a bare leaf can be told.
	if (is_nameless && !frame->is_interrupted)
		return false;
	if (step_by_depth(walk, shape->below_entry, &caller))
		return false;
	if (is_nameless && (!has_known_target(&caller) ||
			    offset_in_target(&caller, frame) >= NAMELESS_REACH))
		return false;
	// The depth may hold here all the same, as it does in clone's parent.
	if (!is_nameless && !shape->is_exact && !calls_directly(&caller, frame))
		return false;
	*frame = caller;
	return true;
}

static bool guess_by_fp(const struct unwind_walk *walk,
			struct walk_frame *frame)
{
	struct walk_frame caller = *frame;

	if (step_by_fp(walk, &caller))
		return false;

	// If the function sets no frame pointer, the one found may be an outer
	// function's, which a direct call would show.
	const bool is_of_another =
		frame->site->function_size &&
		!site_shape(frame->site, walk->cpu)->has_fp &&
		caller.site->call.kind == CALL_DIRECT &&
		!calls_directly(&caller, frame);

	if (!is_of_another)
		*frame = caller;
	return !is_of_another;
}

static bool guess_by_epilogue(const struct unwind_walk *walk,
			      struct walk_frame *frame)
{
	struct unwind_site *site = frame->site;
	struct walk_frame caller = *frame;

	if (!site->binary || site->function_size ||
	    walk->cpu != &processor_x86_64)
		return false;
	if (!site->epilogue.kind)
		site->epilogue =
			epilogue_from(site->binary->object,
				      site->link_addr + !frame->is_interrupted,
				      !frame->is_interrupted);
	if (site->epilogue.kind != EPILOGUE_FOUND ||
	    step_by_depth(walk, site->epilogue.depth, &caller))
		return false;
	*frame = caller;
	return true;
}

bool guess_without_cfi(const struct unwind_walk *walk, struct walk_frame *frame)
{
	const struct frame_shape *shape = site_shape(frame->site, walk->cpu);

	if (shape->has_fp)
		return guess_by_fp(walk, frame) || guess_by_depth(walk, frame);
	if (guess_by_depth(walk, frame))
		return true;
	// Before its prologue, a function still has its caller's frame pointer.
	// Generated code cannot be looked at, and is given the benefit.
	return (!(frame->is_interrupted && frame->site->binary) &&
		guess_by_fp(walk, frame)) ||
	       guess_by_epilogue(walk, frame);
}

// The C library calls main, or a thread's function, through a pointer, and then
// exits.
static bool starts_thread(const struct unwind_site *site)
{
	if (site->epilogue.kind != EPILOGUE_NONE ||
	    site->call.kind != CALL_INDIRECT)
		return false;

	const enum runtime_module runtime =
		runtime_module(object_info(site->binary->object)->path);

	return runtime == RUNTIME_LIBC || runtime == RUNTIME_LOADER;
}

bool guess_is_outermost(const struct unwind_walk *walk,
			const struct walk_frame *frame)
{
	const struct frame_shape *shape = site_shape(frame->site, walk->cpu);
	struct walk_frame by_fp = *frame, by_depth = *frame;

	return site_is_in_root(frame->site) || starts_thread(frame->site) ||
	       (shape->has_fp && step_by_fp(walk, &by_fp) == UNWIND_WHOLE) ||
	       step_by_depth(walk, shape->below_entry, &by_depth) ==
		       UNWIND_WHOLE;
}
