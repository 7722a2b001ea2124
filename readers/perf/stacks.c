#include "readers/perf/stacks.h"

#include "readers/perf/registers.h"

void stacks_init(struct stacks *stacks, struct maps *maps)
{
	*stacks = (struct stacks){
		.maps = maps,
	};
	if (maps->tasks->prof->detail.stacks)
		stacks->chains = chains_new(maps);
}

void stacks_clear(struct stacks *stacks)
{
	chains_free(TAKE(stacks->chains));
	vec_clear(&stacks->unwound);
}

static bool wants_stacks(const struct stacks *stacks)
{
	return stacks->maps->tasks->prof->detail.stacks;
}

static const struct attr *attr_of(const struct stacks *stacks,
				  const struct sample *sample)
{
	return &stacks->maps->header->attrs.list.at[sample->attr];
}

static struct chain chain_of(const struct stacks *stacks,
			     const struct sample *sample)
{
	return (struct chain){ sample->words, sample->chain_len,
			       item_mode(&sample->item),
			       stacks->maps->header->is_simpleperf,
			       sample->item.pid };
}

// The chain from its first user address on; empty if it has none.
static struct chain user_part(struct chain chain)
{
	size_t at = 0;

	while (at < chain.len && chain.words[at++] != CHAIN_USER)
		continue;
	chain.mode = MODE_USER;
	return chain_after(chain, at);
}

static struct chain callers_of(const struct stacks *stacks,
			       const struct sample *sample)
{
	return chain_after(chain_of(stacks, sample), sample->first_caller);
}

void stacks_prefetch(const struct stacks *stacks, const struct sample *sample)
{
	chains_prefetch(stacks->chains, sample->callers, sample->item.pid);
}

// Whether the user's frames are to be had from its registers and stack.
static bool needs_unwinding(const struct stacks *stacks,
			    const struct sample *sample)
{
	return attr_of(stacks, sample)->layout.sample_type &
		       SAMPLE_STACK_USER &&
	       sample->abi && user_part(chain_of(stacks, sample)).len < 2;
}

// Leaves the user's frames in `unwound`, which is empty if not even the pc is
// known.
static enum unwind unwind(struct stacks *stacks, struct space *space,
			  const struct sample *sample)
{
	const struct header *header = stacks->maps->header;
	struct unwind_request request;

	stacks->unwound.len = 0;
	if (!registers_read(header, sample, &request))
		return UNWIND_CUT_REGISTER;
	if (!stacks->maps->unwinder || !wants_stacks(stacks) ||
	    request.machine == MACHINE_OTHER) {
		vec_push(&stacks->unwound, request.pc);
		return UNWIND_CUT;
	}
	request.stack = sample_stack(sample);
	request.space = &space->maps;
	return stacks->maps->unwinder->unwind(stacks->maps->unwinder->context,
					      &request, &stacks->unwound);
}

static struct chain unwound_chain(const struct stacks *stacks,
				  const struct sample *sample)
{
	return (struct chain){ stacks->unwound.at, stacks->unwound.len,
			       MODE_USER, true, sample->item.pid };
}

static uint32_t intern_chain(struct stacks *stacks, struct space *space,
			     struct chain chain, uint32_t root)
{
	return chains_intern(stacks->chains, space, &chain, chain_hash(&chain),
			     root);
}

// Where the function at `pc` has no frame, its caller is only in aarch64's link
// register. This puts it in the chain, before that many words from the end.
static bool restore_caller(struct stacks *stacks, struct space *space,
			   const struct sample *sample, uint64_t pc,
			   size_t outer, struct chain *chain)
{
	const struct unwinder *unwinder = stacks->maps->unwinder;
	const size_t place = chain->len - outer;
	struct unwind_request request;

	registers_read(stacks->maps->header, sample, &request);
	if (!unwinder || request.machine != MACHINE_AARCH64 ||
	    !(request.known & BIT(AARCH64_LR)))
		return false;
	request.known = BIT(AARCH64_LR);
	request.pc = pc;
	request.space = &space->maps;

	const uint64_t link =
		request.registers[AARCH64_LR] & AARCH64_ADDRESS_MASK;

	if (!unwinder->is_leaf_call(unwinder->context, &request) ||
	    (outer && chain->words[place] == link))
		return false;
	stacks->unwound.len = 0;
	for (size_t i = 0; i <= chain->len; i++)
		vec_push(&stacks->unwound,
			 i == place ? link : chain->words[i - (i > place)]);
	chain->words = stacks->unwound.at;
	chain->len++;
	return true;
}

static uint32_t intern_callers(struct stacks *stacks, struct space *space,
			       const struct sample *sample)
{
	struct chain chain = callers_of(stacks, sample);

	if (sample->register_count && sample->chain_len) {
		const bool is_user = item_mode(&sample->item) == MODE_USER;
		const struct chain user = user_part(chain);

		if (is_user ? restore_caller(stacks, space, sample, sample->ip,
					     chain.len, &chain)
			    : user.len && restore_caller(stacks, space, sample,
							 user.words[0],
							 user.len - 1, &chain))
			return intern_chain(stacks, space, chain, 0);
	}
	return chains_intern(stacks->chains, space, &chain, sample->callers, 0);
}

static enum unwind judge_depth(const struct stacks *stacks,
			       const struct sample *sample)
{
	const struct attr *attr = attr_of(stacks, sample);
	size_t depth = 0;

	if (!sample->chain_len &&
	    !(attr->layout.sample_type & SAMPLE_CALLCHAIN))
		return UNWIND_NONE;
	if (sample->chain_len < attr->max_stack)
		return UNWIND_UNJUDGED;
	for (size_t i = 0; i < sample->chain_len; i++)
		depth += sample->words[i] < CHAIN_FIRST_MARKER;
	return depth == attr->max_stack ? UNWIND_CUT_DEPTH_LIMIT
					: UNWIND_UNJUDGED;
}

static void unwind_callers(struct stacks *stacks, struct space *space,
			   const struct sample *sample, struct chain kernel,
			   struct sample_stack *trace)
{
	const bool is_user = item_mode(&sample->item) == MODE_USER;

	trace->unwind = unwind(stacks, space, sample);
	if (stacks->unwound.len) {
		// In user code, the sample's own address stands for the pc.
		trace->callers = intern_chain(
			stacks, space,
			chain_after(unwound_chain(stacks, sample), is_user), 0);
		kernel.len -= user_part(kernel).len;
	}
	if (!is_user)
		trace->callers =
			intern_chain(stacks, space, kernel, trace->callers);
}

void stacks_of_sample(struct stacks *stacks, struct space *space,
		      const struct sample *sample,
		      struct sample_stack *trace_out)
{
	*trace_out = (struct sample_stack){ 0 };
	if (wants_stacks(stacks) && needs_unwinding(stacks, sample)) {
		unwind_callers(stacks, space, sample,
			       callers_of(stacks, sample), trace_out);
	} else if (wants_stacks(stacks)) {
		trace_out->callers = intern_callers(stacks, space, sample);
		trace_out->unwind = judge_depth(stacks, sample);
	}
	if (attr_of(stacks, sample)->layout.sample_type & SAMPLE_IP)
		maps_add_leaf(stacks->maps, space, item_mode(&sample->item),
			      sample->ip, trace_out);
}

void stacks_of_user(struct stacks *stacks, struct space *space,
		    const struct sample *sample, struct sample_stack *trace_out)
{
	if (item_mode(&sample->item) == MODE_USER) {
		stacks_of_sample(stacks, space, sample, trace_out);
		return;
	}

	struct chain chain = user_part(chain_of(stacks, sample));
	enum unwind how = judge_depth(stacks, sample);

	if (needs_unwinding(stacks, sample)) {
		how = unwind(stacks, space, sample);
		chain = unwound_chain(stacks, sample);
	}
	*trace_out = (struct sample_stack){ 0 };
	if (!chain.len || !chain.words[0])
		return;
	if (wants_stacks(stacks)) {
		struct chain outer = chain_after(chain, 1);

		if (!chain.is_exact)
			restore_caller(stacks, space, sample, chain.words[0],
				       outer.len, &outer);
		trace_out->callers = intern_chain(stacks, space, outer, 0);
		trace_out->unwind = how;
	}
	maps_add_leaf(stacks->maps, space, MODE_USER, chain.words[0],
		      trace_out);
}
