#include "readers/perf/chains.h"

// The cache is of fixed size. Each of its sets is a line of the CPU's cache,
// and a new entry pushes out the oldest of its set.
enum {
	SETS = 1 << 16,
	WAYS = 4,
	// How many frames may be taken off a new chain to find a known one.
	MOST_STEPS_BACK = 8,
};

// With its set's number, the two tags hold 112 bits of a digest.
struct cached_chain {
	uint64_t low_tag;
	uint32_t high_tag;
	// Zero in a free entry.
	uint32_t stack;
};

struct frame_address {
	uint64_t run_addr;
	enum cpu_mode mode;
};

struct chains {
	struct maps *maps;
	VEC(struct frame_address) frames;
	struct cached_chain (*sets)[WAYS];
};

struct chains *chains_new(struct maps *maps)
{
	struct chains *chains = xcalloc(1, sizeof(*chains));

	chains->maps = maps;
	chains->sets = xcalloc_dense(SETS, sizeof(*chains->sets));
	return chains;
}

void chains_free(struct chains *chains)
{
	if (!chains)
		return;
	vec_clear(&chains->frames);
	free(chains->sets);
	free(chains);
}

struct digest chains_digest(const struct chains *chains,
			    const struct chain *chain)
{
	struct digest digest =
		digest_bytes(chain->words, chain->len * sizeof(*chain->words),
			     (uint64_t)chain->mode << 1 | chain->is_exact);

	digest.high += (uint32_t)chain->pid;
	prefetch(chains->sets[digest.high % SETS]);
	return digest;
}

// The same words are another stack under other maps, or on another root.
static struct cached_chain entry_for(struct chains *chains, struct space *space,
				     struct digest digest, uint32_t root)
{
	return (struct cached_chain){
		digest.low ^ maps_version(chains->maps, space) << 8,
		(uint32_t)(digest.high >> 32) ^ root, 0
	};
}

static uint32_t recall(const struct cached_chain *set,
		       struct cached_chain wanted)
{
	for (size_t i = 0; i < WAYS; i++)
		if (set[i].low_tag == wanted.low_tag &&
		    set[i].high_tag == wanted.high_tag)
			return set[i].stack;
	return 0;
}

static void remember(struct cached_chain *set, struct cached_chain entry)
{
	memmove(set + 1, set, (WAYS - 1) * sizeof(*set));
	set[0] = entry;
}

static uint32_t add_frame(struct chains *chains, struct space *space,
			  uint32_t callers, struct frame_address frame)
{
	struct sample_stack top = { .callers = callers };

	maps_add_leaf(chains->maps, space, frame.mode, frame.run_addr, &top);
	return trace_stack(chains->maps->tasks->prof, &top);
}

// Takes the innermost frame off the chain; false if none is left.
static bool take_frame(struct chain *chain, struct frame_address *frame_out)
{
	// The first address after a marker is where a thread was interrupted.
	bool is_return = !chain->is_exact;

	while (chain->len && chain->words[0] != CHAIN_USER_DEFERRED) {
		const uint64_t word = chain->words[0];

		*chain = chain_after(*chain, 1);
		if (word >= CHAIN_FIRST_MARKER) {
			chain->mode = mode_of_marker(word);
			is_return = false;
		} else if (word) {
			*frame_out = (struct frame_address){ word - is_return,
							     chain->mode };
			return true;
		}
	}
	return false;
}

static uint32_t add_all_frames(struct chains *chains, struct space *space,
			       struct chain chain, uint32_t root)
{
	struct frame_address frame;

	chains->frames.len = 0;
	while (take_frame(&chain, &frame))
		vec_push(&chains->frames, frame);
	for (size_t i = chains->frames.len; i-- > 0;)
		root = add_frame(chains, space, root, chains->frames.at[i]);
	return root;
}

// A new chain is mostly a known one with a frame or two more.
static uint32_t intern(struct chains *chains, struct space *space,
		       const struct chain *chain, struct digest digest,
		       uint32_t root, unsigned steps_back)
{
	struct cached_chain *set = chains->sets[digest.high % SETS];
	struct cached_chain entry = entry_for(chains, space, digest, root);

	entry.stack = recall(set, entry);
	if (entry.stack)
		return entry.stack;

	struct chain callers = *chain;
	struct frame_address frame;

	if (!take_frame(&callers, &frame))
		return root;
	if (steps_back < MOST_STEPS_BACK)
		root = intern(chains, space, &callers,
			      chains_digest(chains, &callers), root,
			      steps_back + 1);
	else
		root = add_all_frames(chains, space, callers, root);
	entry.stack = add_frame(chains, space, root, frame);
	remember(set, entry);
	return entry.stack;
}

uint32_t chains_intern(struct chains *chains, struct space *space,
		       const struct chain *chain, struct digest digest,
		       uint32_t root)
{
	return intern(chains, space, chain, digest, root, 0);
}
