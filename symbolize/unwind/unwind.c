#include "symbolize/unwind/unwind.h"

#include "base/limits.h"
#include "symbolize/state.h"
#include "symbolize/unwind/generated.h"
#include "symbolize/unwind/guess.h"

#define LARGEST_SIGNAL_FRAME 65536

static const struct processor *const processors[] = {
	[MACHINE_X86_64] = &processor_x86_64,
	[MACHINE_AARCH64] = &processor_aarch64,
};

static enum unwind step(const struct unwind_walk *walk,
			struct walk_frame *frame)
{
	const enum unwind end = walk_by_cfi(walk, frame);

	if (end && step_from_generated(walk, frame))
		return UNWIND_NONE;
	if ((end == UNWIND_CUT_REGISTER && guess_by_scan(walk, frame)) ||
	    (frame->site->kind == SITE_NO_CFI && end &&
	     guess_without_cfi(walk, frame)) ||
	    ((end == UNWIND_CUT_REGISTER || end == UNWIND_CUT_NO_CFI) &&
	     guess_link_register(walk, frame))) {
		frame->is_guessed = true;
		return UNWIND_NONE;
	}
	// A signal's handler ran on a stack of its own, which no copy can span.
	if (end == UNWIND_CUT_STACK_COPY && frame->is_interrupted &&
	    walk_sp(walk, frame) - walk->stack.run_addr >
		    walk->stack.bytes.len + LARGEST_SIGNAL_FRAME)
		return UNWIND_CUT_BAD_FRAME;
	// With none of the stack, CFI would not have helped.
	if (end == UNWIND_CUT_NO_CFI && !walk->stack.bytes.len)
		return UNWIND_CUT_STACK_COPY;
	if (end == UNWIND_CUT_NO_CFI && guess_is_outermost(walk, frame))
		return UNWIND_GUESSED;
	return end == UNWIND_WHOLE && frame->is_guessed ? UNWIND_GUESSED : end;
}

static const struct unwind_site *site_or_null(const struct unwind_walk *walk,
					      uint64_t run_addr)
{
	const struct mapping *mapping =
		address_space_find(walk->space, run_addr);

	return mapping ? site_at(walk->cache, walk->cpu, mapping, run_addr)
		       : NULL;
}

// Go's scheduler starts on a stack of its own, where any frames above it are
// stale.
static bool end_at_root(const struct unwind_walk *walk, u64_vec *run_addrs)
{
	for (size_t i = run_addrs->len; i-- > 0;) {
		const struct unwind_site *site =
			site_or_null(walk, run_addrs->at[i]);

		if (site && site_is_in_root(site)) {
			run_addrs->len = i + 1;
			return true;
		}
	}
	return false;
}

// Go runs its clock and some of its runtime on a second stack, so the callers
// are not in the copy. The chain is believed if it passes through the last
// frame, and goes on from call to call until a root.
static bool go_on_by_chain(const struct unwind_walk *walk,
			   const struct walk_frame *last, u64_vec *run_addrs)
{
	struct cursor in = cursor_over(walk->request->fp_chain, 0, false);
	const size_t known = run_addrs->len;
	const uint64_t pc = last->run_addr + !last->is_interrupted;
	bool has_root = false;

	while (cursor_left(&in) &&
	       (cursor_u64(&in) & walk->cpu->address_mask) != pc)
		continue;
	while (cursor_left(&in)) {
		const uint64_t run_addr =
			(cursor_u64(&in) & walk->cpu->address_mask) - 1;
		const struct unwind_site *site = site_or_null(walk, run_addr);

		has_root |= site && site_is_fake_return(site);
		if (!site || !call_was_found(site->call))
			break;
		has_root |= site_is_in_root(site);
		vec_push(run_addrs, run_addr);
	}
	if (!has_root)
		run_addrs->len = known;
	return has_root;
}

// What is past the copy is read later, when other calls may have overwritten
// it.
static bool was_read_later(const struct unwind_walk *walk,
			   const struct walk_frame *frame)
{
	return walk_sp(walk, frame) - walk->stack.run_addr >
	       walk->stack.bytes.len;
}

// If the thread often leaves this depth, another's callers may be there now.
// Where a function calls itself, or a signal came, they would fit as well as
// the true ones.
static bool could_fit_any_callers(const struct unwind_walk *walk,
				  const struct walk_frame *last,
				  const u64_vec *run_addrs)
{
	if (walk->request->recent_sp <=
	    walk->stack.run_addr + walk->stack.bytes.len)
		return false;
	for (size_t i = 0; i + 1 < run_addrs->len; i++)
		if (last->is_interrupted || run_addrs->at[i] == last->run_addr)
			return true;
	return false;
}

// Where a stack leaves its copy.
struct copy_end {
	struct walk_frame last;
	// How many frames came from the copy; zero while all do.
	size_t count;
};

static enum unwind checked_step(const struct unwind_walk *walk,
				struct walk_frame *frame,
				const u64_vec *run_addrs, struct copy_end *copy)
{
	const struct walk_frame callee = *frame;
	const enum unwind end = step(walk, frame);

	if (end || !was_read_later(walk, frame) || frame->is_interrupted)
		return end == UNWIND_CUT_BAD_FRAME && copy->count
			       ? UNWIND_CUT_STACK_COPY
			       : end;
	if (!copy->count) {
		*copy = (struct copy_end){ callee, run_addrs->len };
		if (could_fit_any_callers(walk, &callee, run_addrs))
			return UNWIND_CUT_STACK_COPY;
	}
	return cannot_have_called(frame, &callee) ? UNWIND_CUT_STACK_COPY
						  : UNWIND_NONE;
}

static enum unwind finish(const struct unwind_walk *walk,
			  const struct walk_frame *frame, enum unwind end,
			  const struct copy_end *copy, u64_vec *run_addrs)
{
	if (end == UNWIND_CUT_STACK_COPY && copy->count) {
		run_addrs->len = copy->count;
		frame = &copy->last;
	} else if (end != UNWIND_CUT_BAD_FRAME) {
		return end;
	}
	if ((end == UNWIND_CUT_BAD_FRAME && end_at_root(walk, run_addrs)) ||
	    go_on_by_chain(walk, frame, run_addrs))
		return frame->is_guessed ? UNWIND_GUESSED : UNWIND_WHOLE;
	return end;
}

enum unwind unwind_stack(void *symbolizer, const struct unwind_request *request,
			 u64_vec *run_addrs_out)
{
	struct unwind_cache *cache =
		((struct symbolizer *)symbolizer)->unwind_cache;
	const struct processor *cpu = processors[request->machine];

	run_addrs_out->len = 0;
	vec_push(run_addrs_out, request->pc);
	if (!cpu)
		return UNWIND_CUT_NO_CFI;
	if (!(request->known >> cpu->sp & 1))
		return UNWIND_CUT_REGISTER;

	const struct unwind_walk walk = { cache,
					  cpu,
					  request->space,
					  { request->registers[cpu->sp],
					    request->stack, request->beyond },
					  request };
	struct walk_frame frame = {
		.run_addr = request->pc,
		.mapping = address_space_find(request->space, request->pc),
		.registers.known = request->known,
		.is_interrupted = true,
	};

	struct copy_end copy = { 0 };

	if (!frame.mapping)
		return UNWIND_CUT_NO_BINARY;
	frame.site = site_at(cache, cpu, frame.mapping, request->pc);
	memcpy(frame.registers.values, request->registers,
	       sizeof(request->registers));
	if (cpu->call_push)
		registers_set(&frame.registers, cpu->return_register,
			      (struct unwind_value){ .value = request->pc });
	// Room is left under the limit for the kernel's frames.
	while (run_addrs_out->len < LIMIT_STACK_DEPTH / 2) {
		if (request->frame_pointers_out)
			vec_push(
				request->frame_pointers_out,
				registers_get(&frame.registers, cpu->fp).value);

		const enum unwind end =
			request->recent_sp ? checked_step(&walk, &frame,
							  run_addrs_out, &copy)
					   : step(&walk, &frame);

		if (end)
			return finish(&walk, &frame, end, &copy, run_addrs_out);
		vec_push(run_addrs_out, frame.run_addr);
	}
	return UNWIND_CUT_DEPTH_LIMIT;
}

bool unwind_is_leaf_call(void *symbolizer, const struct unwind_request *request)
{
	struct symbolizer *sym = symbolizer;
	const struct processor *cpu = &processor_aarch64;
	const uint64_t call_addr =
		(request->registers[AARCH64_LR] & cpu->address_mask) - 1;
	const struct mapping *in_leaf =
		address_space_find(request->space, request->pc);
	const struct mapping *in_caller =
		address_space_find(request->space, call_addr);

	sym->saw_link_register = true;
	if (!in_leaf || !in_caller)
		return false;

	struct unwind_site *leaf =
		site_at(sym->unwind_cache, cpu, in_leaf, request->pc);
	const struct call call =
		site_at(sym->unwind_cache, cpu, in_caller, call_addr)->call;

	if (call.kind == CALL_NONE || !leaf->function_size)
		return false;
	if (leaf->kind == SITE_CALLED &&
	    leaf->rules->return_address.kind == RULE_REGISTER)
		return true;
	// Once the function has made a call, the register points back into it.
	return call_addr - (request->pc - leaf->function_offset) >=
		       leaf->function_size &&
	       !site_shape(leaf, cpu)->has_fp;
}
