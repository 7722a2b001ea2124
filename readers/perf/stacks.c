#include "readers/perf/stacks.h"

#include "readers/perf/registers.h"

// The caches are of fixed size, and a new entry evicts the one in its slot.
enum {
	LOCATION_BITS = 16,
	CHAIN_BITS = 17,
};

struct cached_location {
	uint64_t run_addr;
	// The version of the maps, and the mode.
	uint64_t view;
	uint32_t location;
};

struct cached_chain {
	struct digest digest;
	uint32_t stack;
	// How many addresses it holds.
	uint32_t depth;
};

struct stacks {
	struct profile *prof;
	struct maps *maps;
	const struct unwinder *unwinder;
	u64_vec unwound;
	u32_vec frames;
	struct cached_location locations[1 << LOCATION_BITS];
	struct cached_chain chains[1 << CHAIN_BITS];
};

// Part of a callchain, leaf first.
struct chain {
	const uint64_t *words;
	size_t len;
	// The mode of the addresses before the first marker.
	enum cpu_mode mode;
	// The addresses lie inside their instructions, not after them.
	bool is_exact;
};

struct stacks *stacks_new(struct maps *maps, const struct unwinder *unwinder)
{
	struct stacks *stacks = xcalloc(1, sizeof(*stacks));

	stacks->prof = maps->tasks->prof;
	stacks->maps = maps;
	stacks->unwinder = unwinder;
	return stacks;
}

void stacks_free(struct stacks *stacks)
{
	if (!stacks)
		return;
	vec_clear(&stacks->unwound);
	vec_clear(&stacks->frames);
	free(stacks);
}

static size_t hash_to_bits(uint64_t key, unsigned bits)
{
	return (size_t)(key * UINT64_C(0x9e3779b97f4a7c15) >> (64 - bits));
}

// Never zero, so that an empty slot matches nothing.
static uint64_t view_of(struct stacks *stacks, struct space *space,
			enum cpu_mode mode)
{
	return maps_version(stacks->maps, space) * (MODE_MASK + 1) + mode;
}

static uint32_t locate(struct stacks *stacks, struct space *space,
		       enum cpu_mode mode, uint64_t run_addr)
{
	const uint64_t view = view_of(stacks, space, mode);
	struct cached_location *slot = &stacks->locations[hash_to_bits(
		run_addr + (view << 40), LOCATION_BITS)];

	if (slot->run_addr != run_addr || slot->view != view)
		*slot = (struct cached_location){
			run_addr, view,
			maps_locate(stacks->maps, space, mode, run_addr)
		};
	return slot->location;
}

static enum cpu_mode mode_of_marker(uint64_t marker)
{
	if (marker == CHAIN_KERNEL)
		return MODE_KERNEL;
	// Neither a hypervisor's maps nor a guest's are known.
	return marker == CHAIN_USER ? MODE_USER : MODE_HYPERVISOR;
}

// Fills `frames` with the chain's locations.
static void locate_chain(struct stacks *stacks, struct space *space,
			 struct chain chain)
{
	// The first address after a marker is where a thread was interrupted.
	bool is_return = !chain.is_exact;

	stacks->frames.len = 0;
	for (size_t i = 0; i < chain.len; i++) {
		const uint64_t word = chain.words[i];

		if (word == CHAIN_USER_DEFERRED)
			break;
		if (word >= CHAIN_FIRST_MARKER) {
			chain.mode = mode_of_marker(word);
			is_return = false;
		} else if (word) {
			vec_push(&stacks->frames,
				 locate(stacks, space, chain.mode,
					word - is_return));
			is_return = !chain.is_exact;
		}
	}
}

// The chain's frames on top of the stack `root`. Good until the next call.
static const struct cached_chain *intern_chain(struct stacks *stacks,
					       struct space *space,
					       struct chain chain,
					       uint32_t root)
{
	struct digest digest =
		digest_bytes(chain.words, chain.len * sizeof(*chain.words),
			     view_of(stacks, space, chain.mode));

	digest.high ^= (uint64_t)root << 1 | chain.is_exact;

	struct cached_chain *slot = &stacks->chains[hash_to_bits(
		digest.low + digest.high, CHAIN_BITS)];

	if (slot->digest.low == digest.low && slot->digest.high == digest.high)
		return slot;
	locate_chain(stacks, space, chain);
	for (size_t i = stacks->frames.len; i-- > 0;)
		root = profile_stack(stacks->prof, root, stacks->frames.at[i]);
	*slot = (struct cached_chain){ digest, root,
				       (uint32_t)stacks->frames.len };
	return slot;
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
			       stacks->maps->header->is_simpleperf };
}

static struct chain chain_after(struct chain chain, size_t count)
{
	chain.words += count;
	chain.len -= count;
	return chain;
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
	if (!stacks->unwinder || !stacks->prof->detail.stacks ||
	    request.machine == MACHINE_OTHER) {
		vec_push(&stacks->unwound, request.pc);
		return UNWIND_CUT;
	}
	request.stack = sample_stack(sample);
	request.space = &space->maps;
	return stacks->unwinder->unwind(stacks->unwinder->context, &request,
					&stacks->unwound);
}

static struct chain unwound_chain(const struct stacks *stacks)
{
	return (struct chain){ stacks->unwound.at, stacks->unwound.len,
			       MODE_USER, true };
}

static enum unwind judge_depth(const struct stacks *stacks,
			       const struct sample *sample, size_t depth)
{
	const struct attr *attr = attr_of(stacks, sample);

	if (!sample->chain_len && !(attr->sample_type & SAMPLE_CALLCHAIN))
		return UNWIND_NONE;
	return depth == attr->max_stack ? UNWIND_CUT_DEPTH_LIMIT
					: UNWIND_UNJUDGED;
}

static struct trace unwind_callers(struct stacks *stacks, struct space *space,
				   const struct sample *sample)
{
	const bool is_user = item_mode(&sample->item) == MODE_USER;
	struct trace trace = { 0, unwind(stacks, space, sample) };
	struct chain kernel = callers_of(stacks, sample);
	const struct chain user = unwound_chain(stacks);

	// The sample's own address stands for the pc.
	if (user.len)
		trace.stack = intern_chain(stacks, space,
					   chain_after(user, is_user), 0)
				      ->stack;
	if (is_user)
		return trace;
	if (user.len)
		kernel.len -= user_part(kernel).len;
	trace.stack = intern_chain(stacks, space, kernel, trace.stack)->stack;
	return trace;
}

static struct trace find_callers(struct stacks *stacks, struct space *space,
				 const struct sample *sample)
{
	if (needs_unwinding(stacks, sample))
		return unwind_callers(stacks, space, sample);

	const struct chain chain = callers_of(stacks, sample);
	const struct cached_chain *callers =
		intern_chain(stacks, space, chain, 0);
	const bool held_leaf = chain.len < sample->chain_len;

	return (struct trace){
		callers->stack,
		judge_depth(stacks, sample, (size_t)callers->depth + held_leaf)
	};
}

struct trace stacks_of_sample(struct stacks *stacks, struct space *space,
			      const struct sample *sample)
{
	struct trace trace = { 0 };

	if (stacks->prof->detail.stacks)
		trace = find_callers(stacks, space, sample);
	if (sample->ip || attr_of(stacks, sample)->sample_type & SAMPLE_IP)
		trace.stack = profile_stack(stacks->prof, trace.stack,
					    locate(stacks, space,
						   item_mode(&sample->item),
						   sample->ip));
	if (!trace.stack)
		trace.stack = profile_no_stack(stacks->prof);
	return trace;
}

static size_t count_addresses(struct chain chain)
{
	size_t count = 0;

	for (size_t i = 0; i < chain.len; i++)
		count += chain.words[i] < CHAIN_FIRST_MARKER;
	return count;
}

struct trace stacks_of_user(struct stacks *stacks, struct space *space,
			    const struct sample *sample)
{
	const struct chain whole = chain_of(stacks, sample);
	struct chain chain = user_part(whole);
	struct trace trace = { 0, judge_depth(stacks, sample,
					      count_addresses(whole)) };

	if (whole.mode == MODE_USER)
		return stacks_of_sample(stacks, space, sample);
	if (needs_unwinding(stacks, sample)) {
		trace.unwind = unwind(stacks, space, sample);
		chain = unwound_chain(stacks);
	}
	if (!chain.len || !chain.words[0])
		return (struct trace){ 0 };
	if (stacks->prof->detail.stacks)
		trace.stack =
			intern_chain(stacks, space, chain_after(chain, 1), 0)
				->stack;
	else
		trace.unwind = UNWIND_NONE;
	trace.stack =
		profile_stack(stacks->prof, trace.stack,
			      locate(stacks, space, MODE_USER, chain.words[0]));
	return trace;
}
