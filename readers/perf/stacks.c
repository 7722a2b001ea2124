#include "readers/perf/stacks.h"

#include "readers/perf/registers.h"

#define USUAL_FRAMES_BYTES ((size_t)1024)

void stacks_init(struct stacks *stacks, struct maps *maps,
		 const struct unwinder *unwinder)
{
	*stacks = (struct stacks){
		.maps = maps,
		.unwinder = unwinder,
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

// A chain begins by repeating the sample's address. For a precise event it has
// instead the place where the interrupt came, a little later.
static struct chain callers_of(const struct stacks *stacks,
			       const struct sample *sample)
{
	const struct chain chain = chain_of(stacks, sample);
	const size_t first = chain.len && chain.words[0] >= CHAIN_FIRST_MARKER;

	if (first == chain.len ||
	    (first && mode_of_marker(chain.words[0]) != chain.mode))
		return chain;
	if (chain.words[first] == sample->ip ||
	    attr_of(stacks, sample)->flags & ATTR_PRECISE_IP)
		return chain_after(chain, first + 1);
	return chain_after(chain, first);
}

void stacks_prepare(const struct stacks *stacks, const struct sample *sample,
		    struct callers *callers_out)
{
	callers_out->chain = callers_of(stacks, sample);
	callers_out->digest =
		chains_digest(stacks->chains, &callers_out->chain);
}

// Whether the user's frames are to be had from its registers and stack.
static bool needs_unwinding(const struct stacks *stacks,
			    const struct sample *sample)
{
	return attr_of(stacks, sample)->sample_type & SAMPLE_STACK_USER &&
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
	if (!stacks->unwinder || !wants_stacks(stacks) ||
	    request.machine == MACHINE_OTHER) {
		vec_push(&stacks->unwound, request.pc);
		return UNWIND_CUT;
	}
	request.stack = sample_stack(sample);
	request.space = &space->maps;
	prefetch_bytes(request.stack.at,
		       MIN(request.stack.len, USUAL_FRAMES_BYTES));
	return stacks->unwinder->unwind(stacks->unwinder->context, &request,
					&stacks->unwound);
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
	return chains_intern(stacks->chains, space, &chain,
			     chains_digest(stacks->chains, &chain), root);
}

static enum unwind judge_depth(const struct stacks *stacks,
			       const struct sample *sample)
{
	const struct attr *attr = attr_of(stacks, sample);
	size_t depth = 0;

	if (!sample->chain_len && !(attr->sample_type & SAMPLE_CALLCHAIN))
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
			   struct trace *trace)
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
		      const struct callers *callers, struct trace *trace_out)
{
	*trace_out = (struct trace){ 0 };
	if (wants_stacks(stacks) && needs_unwinding(stacks, sample)) {
		unwind_callers(stacks, space, sample, callers->chain,
			       trace_out);
	} else if (wants_stacks(stacks)) {
		trace_out->callers =
			chains_intern(stacks->chains, space, &callers->chain,
				      callers->digest, 0);
		trace_out->unwind = judge_depth(stacks, sample);
	}
	if (attr_of(stacks, sample)->sample_type & SAMPLE_IP)
		maps_add_leaf(stacks->maps, space, item_mode(&sample->item),
			      sample->ip, trace_out);
}

void stacks_of_user(struct stacks *stacks, struct space *space,
		    const struct sample *sample, const struct callers *callers,
		    struct trace *trace_out)
{
	if (item_mode(&sample->item) == MODE_USER) {
		stacks_of_sample(stacks, space, sample, callers, trace_out);
		return;
	}

	struct chain chain = user_part(chain_of(stacks, sample));
	enum unwind how = judge_depth(stacks, sample);

	if (needs_unwinding(stacks, sample)) {
		how = unwind(stacks, space, sample);
		chain = unwound_chain(stacks, sample);
	}
	*trace_out = (struct trace){ 0 };
	if (!chain.len || !chain.words[0])
		return;
	if (wants_stacks(stacks)) {
		trace_out->callers =
			intern_chain(stacks, space, chain_after(chain, 1), 0);
		trace_out->unwind = how;
	}
	maps_add_leaf(stacks->maps, space, MODE_USER, chain.words[0],
		      trace_out);
}
