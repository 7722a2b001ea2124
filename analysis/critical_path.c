#include "analysis/critical_path.h"

#include "analysis/events.h"
#include "analysis/threads.h"
#include "model/anonymous.h"
#include "model/spans.h"
#include "model/view.h"
#include "model/waits.h"

enum {
	MOST_HOLDERS_DEEP = 32,
	// Each row of the profile allows so many rows to be visited. After
	// that, a wait stays with the thread that waits.
	VISITS_PER_ROW = 2000,
};

// A row with the time that it covers.
struct timed_row {
	uint64_t start_ns, end_ns;
	// The latest end among its thread's rows up to this one.
	uint64_t reach_ns;
	const struct row *row;
};

// A child that its parent could not go on without.
struct chain_link {
	uint64_t exit_ns;
	uint32_t child;
	// Where the parent waited for its exit.
	uint32_t stack;
};

struct path_thread {
	uint64_t id, run;

	// Not part of the key. The rows are in order of their starts.
	VEC(struct timed_row) rows;
	// Known only if it lived in more than one time step; else zero.
	uint64_t birth_ns, exit_ns;
	// As in LABEL_STARTED_AFTER, and where its parent last waited for it.
	str_id started_after;
	uint32_t awaited_in;
	// In order of time.
	VEC(struct chain_link) chain;
	bool is_in_chain, is_being_followed;
};

struct path_finder {
	const struct profile *base;
	struct profile *view;
	uint64_t step_ns, visits_left;
	TABLE(struct path_thread) threads;
	unsigned depth;
};

// Some time on the path, for which a thread's rows in a range are to stand.
struct path_share {
	uint64_t from_ns, until_ns;
	struct cost cost;
	// The wait that leads to the thread; null for the first thread.
	const struct row *wait;
};

static void path_finder_clear(struct path_finder *finder)
{
	vec_each (thread, &finder->threads) {
		vec_clear(&thread->rows);
		vec_clear(&thread->chain);
	}
	table_clear(&finder->threads);
}

static struct path_thread *find_thread(const struct path_finder *finder,
				       uint32_t run, uint64_t id)
{
	const struct path_thread key = { .id = id, .run = run };

	return table_get_before(&finder->threads, &key, rows);
}

// Null unless the row is a wait for a thread that has rows.
static struct path_thread *holder_of(const struct path_finder *finder,
				     const struct row *row)
{
	const struct profile *prof = finder->base;
	const str_id holder = row_label(prof, row, LABEL_HOLDER);

	return holder ? find_thread(finder, row_context(prof, row)->run,
				    thread_id_of(prof, holder))
		      : NULL;
}

static uint64_t weight_between(const struct path_finder *finder,
			       const struct timed_row *timed, uint64_t from_ns,
			       uint64_t until_ns)
{
	if (timed->end_ns <= from_ns || timed->start_ns >= until_ns)
		return 0;
	if (!row_span_ns(finder->base, timed->row))
		return timed->row->cost.weight;
	return row_cost_between(finder->base, timed->row, from_ns, until_ns)
		.weight;
}

// A thread's rows add up to its life, so those of its first and last steps tell
// when in them it began and ended.
static void order_rows(const struct path_finder *finder,
		       struct path_thread *thread)
{
	const uint64_t step_ns = finder->step_ns;
	uint64_t reach_ns = 0, first_ns = 0, last_ns = 0;

	vec_sort_by(&thread->rows, start_ns);
	vec_each (timed, &thread->rows)
		timed->reach_ns = reach_ns = MAX(reach_ns, timed->end_ns);

	const uint64_t start_ns = thread->rows.at[0].start_ns;
	uint64_t last_start_ns = reach_ns - step_ns;

	if (reach_ns - start_ns <= step_ns)
		return;
	// Late in a long recording, rows are spread over a longer step.
	vec_each (timed, &thread->rows)
		if (timed->end_ns == reach_ns &&
		    timed->row->cost.weight < reach_ns - timed->start_ns)
			last_start_ns = MIN(last_start_ns, timed->start_ns);
	vec_each (timed, &thread->rows) {
		first_ns += weight_between(finder, timed, start_ns,
					   start_ns + step_ns);
		last_ns +=
			weight_between(finder, timed, last_start_ns, reach_ns);
	}
	thread->birth_ns = start_ns + step_ns - MIN(first_ns, step_ns);
	thread->exit_ns = MIN(last_start_ns + last_ns, reach_ns);
}

static void index_rows(struct path_finder *finder, uint32_t event)
{
	const struct profile *prof = finder->base;

	finder->step_ns = profile_own_time_step(prof) ?: 1;
	vec_each (row, &prof->rows) {
		const struct context *context = row_context(prof, row);
		const struct path_thread key = { .id = thread_id_of(
							 prof, context->thread),
						 .run = context->run };
		const uint64_t start_ns =
			row->time_ns == TIME_UNKNOWN ? 0 : row->time_ns;
		const uint64_t end_ns = add_saturating(
			start_ns, context->span_ns ?: finder->step_ns);

		if (!row_is_sample_of(prof, row, event))
			continue;

		struct path_thread *thread =
			table_entry_before(&finder->threads, &key, rows);

		thread->started_after =
			thread->started_after
				?: row_label(prof, row, LABEL_STARTED_AFTER);
		vec_push(&thread->rows,
			 (struct timed_row){ start_ns, end_ns, 0, row });
	}
	vec_each (thread, &finder->threads)
		order_rows(finder, thread);
}

static bool awaits_child(const struct profile *prof, const struct row *row)
{
	return context_wait_kind(prof, row_context(prof, row)) == WAIT_CHILD;
}

// For a thread that lived within one step, the end of that step.
static uint64_t latest_exit_ns(const struct path_thread *thread)
{
	return thread->exit_ns ?: vec_last(&thread->rows).reach_ns;
}

// Of children that run side by side, the run's length depends on the last to
// exit, then on the one whose exit let that start, and so on back.
static void find_chain(struct path_finder *finder, struct path_thread *parent)
{
	struct path_thread *child = NULL;
	uint32_t stack = 0;

	vec_each (timed, &parent->rows) {
		struct path_thread *holder = holder_of(finder, timed->row);

		if (!holder || !awaits_child(finder->base, timed->row))
			continue;
		holder->awaited_in = timed->row->stack;
		if (!child || latest_exit_ns(holder) >= latest_exit_ns(child))
			child = holder;
	}
	while (child && !child->is_in_chain) {
		child->is_in_chain = true;
		stack = child->awaited_in ?: stack;
		if (child->exit_ns)
			vec_push(&parent->chain,
				 (struct chain_link){
					 child->exit_ns,
					 (uint32_t)(child - finder->threads.at),
					 stack });
		child = child->started_after
				? find_thread(
					  finder, (uint32_t)child->run,
					  thread_id_of(finder->base,
						       child->started_after))
				: NULL;
	}
	vec_sort_by(&parent->chain, exit_ns);
}

// Takes part/whole out of a cost. Successive parts add up exactly.
static struct cost take_part(struct cost *cost, uint64_t part, uint64_t whole)
{
	const struct cost taken = { share_of(cost->samples, part, whole),
				    share_of(cost->weight, part, whole),
				    .longest_ns = cost->longest_ns };

	cost->samples -= taken.samples;
	cost->weight -= taken.weight;
	return taken;
}

static bool follow(struct path_finder *finder, struct path_thread *thread,
		   struct path_share share);

// A shell that waits for a command is not waiting for the server that it has
// put in the background, though it may wait for that later, somewhere else. A
// build tool waits for all of its jobs in one loop.
static bool would_wait_for(const struct profile *prof, const struct row *wait,
			   const struct chain_link *link)
{
	const char *syscall =
		context_label(prof, row_context(prof, wait), LABEL_SYSCALL);

	return wait->stack == link->stack || strstr(syscall, "poll") ||
	       strstr(syscall, "select") || !strcmp(syscall, "read");
}

// How long a parent waited in the share's range for the child or, with a null,
// for children that are off the chain.
static uint64_t waited_for(const struct path_finder *finder,
			   const struct path_thread *parent,
			   const struct path_thread *child,
			   const struct path_share *share)
{
	uint64_t ns = 0;

	for (size_t i =
		     vec_count_up_to(&parent->rows, reach_ns, share->from_ns);
	     i < parent->rows.len &&
	     parent->rows.at[i].start_ns < share->until_ns;
	     i++) {
		const struct timed_row *timed = &parent->rows.at[i];
		const struct path_thread *holder =
			holder_of(finder, timed->row);

		if (holder && (child ? holder == child : !holder->is_in_chain))
			ns += weight_between(finder, timed, share->from_ns,
					     share->until_ns);
	}
	return ns;
}

// Gives the chain's children their part of a wait that another child ended. If
// that one lived within one step, it may have lived anywhere in it. Its place
// is then where a child of the chain lived and was not waited for.
static void follow_chain(struct path_finder *finder,
			 const struct path_thread *parent,
			 const struct path_thread *other,
			 struct path_share *share)
{
	uint64_t from_ns = MAX(share->from_ns, other->birth_ns);
	const uint64_t until_ns =
		MIN(share->until_ns, other->exit_ns ?: UINT64_MAX);
	uint64_t left_ns = other->exit_ns
				   ? subtract_saturating(until_ns, from_ns)
				   : waited_for(finder, parent, NULL, share);

	for (size_t i = vec_count_up_to(&parent->chain, exit_ns, from_ns);
	     i < parent->chain.len && left_ns; i++) {
		const struct chain_link *link = &parent->chain.at[i];
		struct path_thread *child = &finder->threads.at[link->child];
		const uint64_t start_ns = MAX(from_ns, child->birth_ns);
		const uint64_t end_ns = MIN(until_ns, child->exit_ns);

		if (start_ns >= until_ns)
			return;
		if (end_ns <= start_ns ||
		    !would_wait_for(finder->base, share->wait, link))
			continue;

		const uint64_t own_ns =
			other->exit_ns
				? 0
				: waited_for(finder, parent, child, share);
		const uint64_t ns =
			MIN(subtract_saturating(end_ns - start_ns, own_ns),
			    left_ns);
		struct path_share part = *share;

		part.cost = take_part(&share->cost, ns, left_ns);
		if (!follow(finder, child, part))
			cost_add(&share->cost, &part.cost);
		left_ns -= ns;
		from_ns = end_ns;
	}
}

// Whether a client waits for a server whose row is a wait for work. Something
// between the two then takes the time, such as the network or a buffer.
static bool is_idle_server(const struct path_finder *finder,
			   const struct row *row, const struct row *wait)
{
	const struct profile *prof = finder->base;
	const struct path_thread *holder = holder_of(finder, row);
	const enum wait_kind own =
		context_wait_kind(prof, row_context(prof, row));
	const enum wait_kind clients =
		wait ? context_wait_kind(prof, row_context(prof, wait))
		     : WAIT_UNKNOWN;

	if (clients != WAIT_PEER && clients != WAIT_CLIENT &&
	    clients != WAIT_PIPE)
		return false;
	if (holder)
		return holder->is_being_followed;
	return own == WAIT_CLIENT ||
	       (clients == WAIT_PEER && own >= WAIT_CONDITION &&
		own != WAIT_TIMER);
}

// Takes out of a wait the part for which its holder was an idle server. In a
// time step the server is also idle while the client works, so the time that it
// was busy counts first.
static struct cost take_unserved(const struct path_finder *finder,
				 const struct path_thread *server,
				 struct path_share *share)
{
	const uint64_t weight = share->cost.weight;
	uint64_t idle_ns = 0, busy_ns = 0;

	if (!weight || !finder->visits_left)
		return (struct cost){ 0 };
	for (size_t i =
		     vec_count_up_to(&server->rows, reach_ns, share->from_ns);
	     i < server->rows.len &&
	     server->rows.at[i].start_ns < share->until_ns;
	     i++) {
		const struct timed_row *timed = &server->rows.at[i];

		*(is_idle_server(finder, timed->row, share->wait) ? &idle_ns
								  : &busy_ns) +=
			weight_between(finder, timed, share->from_ns,
				       share->until_ns);
	}
	return take_part(&share->cost,
			 MIN(idle_ns, subtract_saturating(weight, busy_ns)),
			 weight);
}

// Puts a part of a thread's row on the path, or what its holder did meanwhile.
static void put_on_path(struct path_finder *finder,
			const struct path_thread *thread,
			struct path_share share)
{
	struct path_thread *holder = holder_of(finder, share.wait);
	struct row row = *share.wait;

	if (holder && !holder->is_in_chain && awaits_child(finder->base, &row))
		follow_chain(finder, thread, holder, &share);
	row.cost = holder ? take_unserved(finder, holder, &share)
			  : (struct cost){ 0 };
	if (!holder || (!share.cost.weight && !share.cost.samples) ||
	    !follow(finder, holder, share))
		cost_add(&row.cost, &share.cost);
	if (!row.cost.weight && !row.cost.samples)
		return;
	if (row_span_ns(finder->base, &row))
		row.time_ns = share.from_ns;
	profile_add_span(finder->view, &row,
			 row_span_ns(finder->base, &row)
				 ? share.until_ns - share.from_ns
				 : 0);
}

static bool is_in_function(const struct profile *prof, uint32_t stack,
			   const char *name)
{
	for (; stack; stack = prof->stacks.at[stack].caller)
		frame_each (frame, prof, stack_location(prof, stack)->frame)
			if (!strcmp(function_shown_name(
					    prof,
					    prof->frames.at[frame].function),
				    name))
				return true;
	return false;
}

// Whether a holder can have been in that row while it kept the other waiting.
static bool fits_wait(const struct path_finder *finder, const struct row *row,
		      const struct row *wait, const char *function)
{
	const struct profile *prof = finder->base;
	const struct path_thread *holder = holder_of(finder, row);

	if (!wait)
		return true;
	if ((holder && holder->is_being_followed) ||
	    is_idle_server(finder, row, wait))
		return false;
	if (context_wait_kind(prof, row_context(prof, wait)) == WAIT_LOCK &&
	    row_label(prof, row, LABEL_WAITS_ON) ==
		    row_label(prof, wait, LABEL_WAITS_ON))
		return false;
	return !*function || is_in_function(prof, row->stack, function);
}

struct path_part {
	const struct timed_row *timed;
	uint64_t weight;
};

typedef VEC(struct path_part) path_part_vec;

// Returns the sum of the parts' weights.
static uint64_t list_parts(struct path_finder *finder,
			   const struct path_thread *thread,
			   const struct path_share *share, const char *function,
			   path_part_vec *parts_out)
{
	uint64_t sum = 0;

	for (size_t i =
		     vec_count_up_to(&thread->rows, reach_ns, share->from_ns);
	     i < thread->rows.len &&
	     thread->rows.at[i].start_ns < share->until_ns;
	     i++) {
		const struct timed_row *timed = &thread->rows.at[i];
		const uint64_t weight = weight_between(
			finder, timed, share->from_ns, share->until_ns);

		finder->visits_left -= finder->visits_left > 0;
		if (weight &&
		    fits_wait(finder, timed->row, share->wait, function))
			vec_push(parts_out,
				 (struct path_part){ timed, weight });
	}
	vec_each (part, parts_out)
		sum += part->weight;
	return sum;
}

// A lock may be held for a small part of a step, so the holder's function picks
// its rows. A wait for an exit covers whatever the holder does.
static const char *telling_function(const struct profile *prof,
				    const struct row *wait)
{
	const struct context *context = row_context(prof, wait);
	const enum wait_kind kind = context_wait_kind(prof, context);

	return kind == WAIT_CHILD || kind == WAIT_THREAD
		       ? ""
		       : context_label(prof, context, LABEL_HOLDER_FUNCTION);
}

static void spread(struct path_finder *finder, struct path_thread *thread,
		   struct path_share share, const path_part_vec *parts,
		   uint64_t sum)
{
	thread->is_being_followed = true;
	finder->depth++;
	vec_each (part, parts) {
		const struct timed_row *timed = part->timed;

		put_on_path(finder, thread,
			    (struct path_share){
				    MAX(share.from_ns, timed->start_ns),
				    MIN(share.until_ns, timed->end_ns),
				    share.wait ? take_part(&share.cost,
							   part->weight, sum)
					       : timed->row->cost,
				    timed->row });
		sum -= part->weight;
	}
	finder->depth--;
	thread->is_being_followed = false;
}

// False if the thread has no rows to stand for the time.
static bool follow(struct path_finder *finder, struct path_thread *thread,
		   struct path_share share)
{
	AUTO_VEC path_part_vec parts = { 0 };
	const char *function =
		share.wait ? telling_function(finder->base, share.wait) : "";

	if (thread->is_being_followed || finder->depth > MOST_HOLDERS_DEEP ||
	    (share.wait && !finder->visits_left))
		return false;

	uint64_t sum = list_parts(finder, thread, &share, function, &parts);

	// The time of a short wait is known only roughly.
	if (!sum) {
		share.from_ns -= MIN(share.from_ns, finder->step_ns);
		share.until_ns =
			add_saturating(share.until_ns, finder->step_ns);
		sum = list_parts(finder, thread, &share, function, &parts)
			      ?: list_parts(finder, thread, &share, "", &parts);
	}
	spread(finder, thread, share, &parts, sum);
	return sum > 0;
}

// What is off the path counts as taken out, as after a selection.
static void note_rest(struct profile *view, const struct profile *base,
		      uint32_t event)
{
	struct cost rest = { 0 };

	vec_each (row, &base->rows) {
		const uint32_t own = row_context(base, row)->event;

		cost_add(own == event ? &rest : &view->events.at[own].filtered,
			 &row->cost);
	}
	rest.samples -= MIN(rest.samples, view->total.samples);
	rest.weight -= MIN(rest.weight, view->total.weight);
	cost_add(&view->events.at[event].filtered, &rest);
}

struct profile *critical_path(const struct profile *base, uint32_t event)
{
	SCOPED(path_finder_clear)
	struct path_finder finder = { .base = base,
				      .view = view_without_rows(base),
				      .visits_left =
					      VISITS_PER_ROW * base->rows.len };

	index_rows(&finder, event);
	vec_each (thread, &finder.threads)
		find_chain(&finder, thread);
	for (uint32_t run = 0; run < base->runs.len; run++) {
		struct path_thread *first = find_thread(
			&finder, run, first_thread_id(base, event, run));

		if (first)
			follow(&finder, first,
			       (struct path_share){ .until_ns = UINT64_MAX });
	}
	note_rest(finder.view, base, event);
	return finder.view;
}
