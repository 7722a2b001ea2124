#include "record/short_waits.h"

#include <math.h>

#include "record/attribution.h"

// The first pool has the waits from this length, and each next one from half.
#define FIRST_POOL_NS (NS_PER_MS / 2)
#define LEAST_SEEN_SHARE 0.8

enum {
	// A stack that has to stand for more than this is marked as a guess.
	THIN_EVIDENCE_POLLS = 8,
};

struct wait_pool *short_waits_pool(struct thread_account *account, uint64_t ns)
{
	size_t pool = 0;

	while (account->exact && pool + 1 < WAIT_POOLS &&
	       ns < FIRST_POOL_NS >> pool)
		pool++;
	return &account->pools[pool];
}

static void leave_unplaced(struct thread_account *account,
			   struct wait_pool *pool, uint64_t ns)
{
	const uint64_t end_ns =
		MAX(account->line.since_ns, account->born_ns + ns);

	if (ns)
		vec_push(&account->long_waits,
			 (struct past_wait){ .start_ns = end_ns - ns,
					     .end_ns = end_ns,
					     .polls = 1,
					     .ends_in_wake_up = true });
	pool->ns -= ns;
	pool->given_ns += ns;
	pool->unplaced_ns += ns;
}

// Without switch records, too few polls in a pool show waits that are too short
// to be seen. If the thread waits in several places, nothing tells in which
// those were.
static uint64_t unseen_ns(const struct thread_account *account,
			  const struct wait_pool *pool)
{
	const uint64_t all_ns = pool->given_ns + pool->ns;
	const double chance_ns = 2 * sqrt((double)pool->polled_ns *
					  (double)account->run->poll_ns);

	if (account->exact || !pool->has_several_stacks ||
	    (double)pool->polled_ns + chance_ns >
		    LEAST_SEEN_SHARE * (double)all_ns)
		return 0;
	return MIN(subtract_saturating(all_ns,
				       pool->polled_ns + pool->unplaced_ns),
		   pool->ns / 2);
}

// Lengthens the waits of a pool that were seen, to stand for all of them.
static void share_pool(struct thread_account *account, struct wait_pool *pool)
{
	uint64_t polls = 0;

	if (pool->seen.len)
		leave_unplaced(account, pool, unseen_ns(account, pool));
	vec_each (wait, &pool->seen)
		polls += wait->polls;

	const bool thin =
		pool->ns > polls * THIN_EVIDENCE_POLLS * account->run->poll_ns;

	vec_each (wait, &pool->seen) {
		const uint64_t ns = share_of(pool->ns, wait->polls, polls);

		pool->has_several_stacks |=
			pool->last.stack &&
			pool->last.stack != wait->seen.stack;
		pool->last = wait->seen;
		pool->last.holder = pool->last.holder_stack = 0;
		if (thin)
			wait->seen = guessed(wait->seen);
		wait->includes_unseen = true;
		wait->end_ns = MAX(wait->end_ns, account->born_ns + ns);
		wait->start_ns = wait->end_ns - ns;
		vec_push(&account->long_waits, *wait);
		pool->ns -= ns;
		pool->given_ns += ns;
		polls -= wait->polls;
	}
	pool->seen.len = 0;
}

// The last wait that was seen of the nearest length. Much time that no poll has
// seen is hardly that of much longer or shorter waits.
static struct observation likeliest_wait(const struct thread_account *account,
					 size_t pool)
{
	const size_t reach =
		account->pools[pool].ns < OVERDUE_POLLS * account->run->poll_ns
			? WAIT_POOLS
			: 1;

	for (size_t step = 0; step <= reach; step++) {
		if (pool + step < WAIT_POOLS &&
		    account->pools[pool + step].last.stack)
			return account->pools[pool + step].last;
		if (pool >= step && account->pools[pool - step].last.stack)
			return account->pools[pool - step].last;
	}
	return (struct observation){ 0 };
}

void short_waits_share(struct thread_account *account, bool closing)
{
	for (size_t i = 0; i < WAIT_POOLS; i++)
		share_pool(account, &account->pools[i]);
	for (size_t i = 0; i < WAIT_POOLS; i++) {
		struct wait_pool *pool = &account->pools[i];

		if (!pool->ns ||
		    (!closing &&
		     pool->ns < OVERDUE_POLLS * account->run->poll_ns))
			continue;
		vec_push(&pool->seen,
			 (struct past_wait){
				 .seen = guessed(likeliest_wait(account, i)),
				 .end_ns = account->line.since_ns,
				 .polls = 1,
				 .ends_in_wake_up = true });
		share_pool(account, pool);
	}
}
