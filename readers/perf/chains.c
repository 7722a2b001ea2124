#include "readers/perf/chains.h"

// The cache is of fixed size. Each of its sets is a line of the CPU's cache,
// and a new entry pushes out the oldest of its set.
enum {
	SETS = 1 << 16,
	WAYS = 4,
	// How many frames may be taken off a new chain to find a known one.
	MOST_STEPS_BACK = 8,
};

// A chain is known by a hash of 64 bits. The chance that a new one is taken for
// one of those in the cache is 2^-46.
struct cached_chain {
	uint64_t tag;
	uint32_t root;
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
	// In code without frame pointers, most of a chain is stray data. Unless
	// addresses are shown, one location stands for all that no map holds.
	bool merges_unmapped;
	uint32_t unmapped;
};

struct chains *chains_new(struct maps *maps)
{
	const struct detail *detail = &maps->tasks->prof->detail;
	struct chains *chains = xcalloc(1, sizeof(*chains));

	chains->maps = maps;
	chains->merges_unmapped = !detail->addresses && !detail->is_stream;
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

// A chain begins by repeating the sample's address. For a precise event it has
// instead the place where the interrupt came, a little later.
static uint8_t count_before_callers(const struct sample *sample,
				    const struct attr *attr)
{
	const uint64_t *words = sample->words;
	const bool has_marker =
		sample->chain_len && words[0] >= CHAIN_FIRST_MARKER;

	if (has_marker == sample->chain_len ||
	    (has_marker &&
	     mode_of_marker(words[0]) != item_mode(&sample->item)))
		return 0;
	return (uint8_t)(has_marker + (words[has_marker] == sample->ip ||
				       attr->flags & ATTR_PRECISE_IP));
}

void sample_find_callers(struct sample *sample, const struct attr *attr)
{
	const size_t len = sample->chain_len;

	sample->is_deferred =
		len >= 2 && sample->words[len - 2] == CHAIN_USER_DEFERRED;
	sample->first_caller = count_before_callers(sample, attr);
	sample->callers = chain_hash(
		&(struct chain){ sample->words + sample->first_caller,
				 .len = len - sample->first_caller });
}

static struct cached_chain *set_of(const struct chains *chains, uint64_t hash,
				   int32_t pid)
{
	return chains->sets[((hash >> 32) + (uint32_t)pid) % SETS];
}

void chains_prefetch(const struct chains *chains, uint64_t hash, int32_t pid)
{
	prefetch(set_of(chains, hash, pid));
}

// The same words are another stack in another mode, under other maps, or on
// another root.
static struct cached_chain entry_for(struct chains *chains, struct space *space,
				     const struct chain *chain, uint64_t hash,
				     uint32_t root)
{
	return (struct cached_chain){
		hash ^ maps_version(chains->maps, space) << 8 ^
			(uint64_t)chain->mode << 1 ^ chain->is_exact,
		root, 0
	};
}

static uint32_t recall(const struct cached_chain *set,
		       struct cached_chain wanted)
{
	for (size_t i = 0; i < WAYS; i++)
		if (set[i].tag == wanted.tag && set[i].root == wanted.root)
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
	struct profile *prof = chains->maps->tasks->prof;
	struct sample_stack top = { .callers = callers };

	maps_add_leaf(chains->maps, space, frame.mode, frame.run_addr, &top);
	if (!chains->merges_unmapped ||
	    prof->modules.at[top.module].kind != MODULE_UNMAPPED)
		return trace_stack(prof, &top);
	if (prof->locations.at[chains->unmapped].module != top.module)
		chains->unmapped = profile_point(prof, top.module, 0);
	return profile_stack(prof, callers, chains->unmapped);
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
		       const struct chain *chain, uint64_t hash, uint32_t root,
		       unsigned steps_back)
{
	struct cached_chain *set = set_of(chains, hash, chain->pid);
	struct cached_chain entry = entry_for(chains, space, chain, hash, root);

	entry.stack = recall(set, entry);
	if (entry.stack)
		return entry.stack;

	struct chain callers = *chain;
	struct frame_address frame;

	if (!take_frame(&callers, &frame))
		return root;
	if (steps_back < MOST_STEPS_BACK)
		root = intern(chains, space, &callers, chain_hash(&callers),
			      root, steps_back + 1);
	else
		root = add_all_frames(chains, space, callers, root);
	entry.stack = add_frame(chains, space, root, frame);
	remember(set, entry);
	return entry.stack;
}

uint32_t chains_intern(struct chains *chains, struct space *space,
		       const struct chain *chain, uint64_t hash, uint32_t root)
{
	return intern(chains, space, chain, hash, root, 0);
}
