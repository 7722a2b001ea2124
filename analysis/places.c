#include "analysis/places.h"

#include <assert.h>

#include "model/anonymous.h"
#include "model/call_lengths.h"
#include "model/names.h"
#include "model/own_code.h"
#include "model/runtime.h"
#include "model/scripts.h"
#include "model/waits.h"

enum {
	// Where a function waits for more things than this, the lesser ones
	// share a sentence.
	MOST_OBJECTS = 3
};

#define LEAST_OBJECT_SHARE 0.25

// By the heaviest holder's share of a wait.
static const struct share_words held_by[] = {
	{ 0.85, ", held by " },
	{ 0.5, ", mostly held by " },
	{ 0.1, ", partly held by " },
	{ 0, NULL },
};
static const struct share_words held_up_by[] = {
	{ 0.85, ", held up by " },
	{ 0.5, ", mostly held up by " },
	{ 0.1, ", partly held up by " },
	{ 0, NULL },
};
const struct share_words place_held_in[] = {
	{ 0.85, " in " },
	{ 0.5, ", mostly in " },
	{ 0, NULL },
};

// A later one says more than an earlier one.
enum running_way {
	RUNS_PLAINLY,
	RUNS_IN_KERNEL,
	RUNS_SPIN_LOCK,
	RUNS_OPENMP,
	RUNS_MPI,
};

// What a sentence takes from a row's context.
struct circumstance {
	str_id thread_name, syscall, object, holder, holder_function;
	enum state state;
	enum wait_kind kind;
	uint32_t is_idle;
};

// What it takes from the stack.
struct stack_place {
	// The innermost own function, and the innermost that has a symbol.
	uint32_t function, named;
	// Failing those, the innermost of a script, since a tool that was
	// installed has no code of the user's; or the recorder's own time.
	uint32_t other;
	enum running_way way;
	// Of the last row that had this stack, each from 1.
	uint32_t circumstance, piece;
};

// The rows that no sentence tells apart.
struct piece {
	uint32_t function, circumstance;
	enum running_way way;

	// Not part of the key.
	uint32_t object;
	uint64_t ns;
};

// All that a sentence says, but for the object of a wait and its holder.
struct activity {
	uint32_t function;
	// Only where there is no function.
	str_id thread_name;
	enum state state;
	enum running_way way;
	str_id syscall;
	enum wait_kind kind;
	uint32_t is_idle, unused;

	// Not part of the key.
	uint64_t ns;
	uint32_t objects;
};

// The time under a value within a larger sum, whose index is `parent`.
struct subtotal {
	uint32_t parent;
	str_id value;

	// Not part of the key: how many subtotals it has, and the largest.
	uint64_t ns;
	uint32_t parts, largest;
};

typedef TABLE(struct subtotal) subtotal_table;

struct place_ranking {
	struct profile *prof;
	// By stack.
	struct stack_place *stacks;
	TABLE(struct circumstance) circumstances;
	TABLE(struct piece) pieces;
	TABLE(struct activity) activities;
	// Objects and sentences lie within activities. Each sentence has the
	// objects that it covers and its holders, and each holder its
	// functions.
	subtotal_table objects, sentences, covered, holders, functions;
	struct buffer text, name;
};

static void place_ranking_clear(struct place_ranking *work)
{
	free(work->stacks);
	table_clear(&work->circumstances);
	table_clear(&work->pieces);
	table_clear(&work->activities);
	table_clear(&work->objects);
	table_clear(&work->sentences);
	table_clear(&work->covered);
	table_clear(&work->holders);
	table_clear(&work->functions);
	buffer_clear(&work->text);
	buffer_clear(&work->name);
}

void places_clear(struct places *places)
{
	vec_clear(&places->all);
	vec_clear(&places->parts);
	free(TAKE(places->part_of_row));
}

// A distribution's OpenMP library has no symbols for its loops, and little else
// in it takes time.
static enum running_way way_of(const struct profile *prof, uint32_t index,
			       enum code_kind kind)
{
	const struct function *function = &prof->functions.at[index];
	const enum runtime_module runtime =
		runtime_module(profile_text(prof, function->module));

	if (kind == CODE_OPENMP_SPIN || runtime == RUNTIME_OPENMP)
		return RUNS_OPENMP;
	if (kind == CODE_MPI_SPIN || runtime == RUNTIME_MPI)
		return RUNS_MPI;
	return runtime_has_role(strings_get(&prof->strings, function->name),
				ROLE_SPIN)
		       ? RUNS_SPIN_LOCK
		       : RUNS_PLAINLY;
}

// A stack's way is told by the frames below its innermost own one.
static void place_stacks(struct place_ranking *work)
{
	const struct profile *prof = work->prof;
	AUTO_FREE uint8_t *kinds = code_kinds(prof);
	AUTO_FREE uint8_t *ways = xcalloc(prof->functions.len, sizeof(*ways));
	AUTO_FREE bool *is_named = xcalloc(prof->functions.len, sizeof(bool));
	uint32_t hooks = 0;

	for (uint32_t i = 1; i < prof->functions.len; i++)
		if (!strcmp(function_name(prof, i), CALL_HOOKS_NAME))
			hooks = i;
		else if (kinds[i] == CODE_OWN)
			is_named[i] = strcmp(function_name(prof, i),
					     UNKNOWN_NAME) != 0;
		else
			ways[i] = (uint8_t)way_of(prof, i, kinds[i]);
	work->stacks = xcalloc(prof->stacks.len, sizeof(*work->stacks));
	for (uint32_t i = 1; i < prof->stacks.len; i++) {
		const struct stack_place *caller =
			&work->stacks[prof->stacks.at[i].caller];
		const struct frame *leaf = stack_frame(prof, i);
		const enum running_way way =
			ways[leaf->function]
				?: leaf->kind == FRAME_KERNEL ? RUNS_IN_KERNEL
							      : RUNS_PLAINLY;
		struct stack_place *place = &work->stacks[i];

		for (const struct frame *at = leaf;
		     at != prof->frames.at && !place->named;
		     at = &prof->frames.at[at->outer]) {
			if (kinds[at->function] == CODE_OWN && !place->function)
				place->function = at->function;
			if (is_named[at->function])
				place->named = at->function;
		}
		place->function = place->function ?: caller->function;
		place->other = frame_is_script(leaf) || leaf->function == hooks
				       ? leaf->function
				       : caller->other;
		place->named = place->named ?: caller->named;
		if (kinds[leaf->function] != CODE_OWN)
			place->way = way >= RUNS_OPENMP ? way
							: MAX(way, caller->way);
	}
}

static const char *plainly(struct place_ranking *work, const char *function)
{
	plain_name(span_of(function), &work->name);
	return buffer_text(&work->name);
}

static str_id object_words(struct profile *prof, str_id object)
{
	static const char *const common_nouns[] = { "timer", "signal", "pipe",
						    "child", "thread" };
	const struct span name = strings_get(&prof->strings, object);

	if (SPAN_INDEX(name, common_nouns) < 0)
		return object;

	AUTO_FREE char *words = xasprintf("a %s", name.at);

	return profile_string(prof, words);
}

// The threads of a pool have one name, which may be the waiter's too.
static str_id holder_words(struct profile *prof, str_id holder, str_id waiter)
{
	const struct span name = profile_thread_name(prof, holder);
	const bool is_alike =
		span_equal(name, profile_thread_name(prof, waiter));
	AUTO_FREE char *words =
		xasprintf("%s%.*s%s", is_alike ? "another " : "",
			  SPAN_ARG(name), is_alike ? " thread" : "");

	return profile_string(prof, words);
}

// One more than its index.
static uint32_t circumstance_of(struct place_ranking *work,
				const struct context *context,
				const struct thread_times *threads)
{
	struct profile *prof = work->prof;
	const uint32_t labels = context->labels;
	const str_id holder = label_value(prof, labels, LABEL_HOLDER);
	struct circumstance key = {
		profile_intern(prof,
			       profile_thread_name(prof, context->thread)),
		.state = MAX(context->state, STATE_RUNNING),
		.is_idle = context_is_idle(threads, prof, context),
	};

	if (key.state == STATE_BLOCKED) {
		key.syscall = label_value(prof, labels, LABEL_SYSCALL);
		key.kind = context_wait_kind(prof, context);
		key.object = object_words(
			prof, label_value(prof, labels, LABEL_WAITS_ON));
	}
	if (holder) {
		const char *function =
			context_label(prof, context, LABEL_HOLDER_FUNCTION);

		key.holder = holder_words(prof, holder, context->thread);
		key.holder_function =
			profile_string(prof, plainly(work, function));
	}
	return 1 + table_intern(&work->circumstances, &key);
}

// In a stripped program, a caller's name says more of a wait than an address.
static uint32_t piece_of(struct place_ranking *work,
			 const struct stack_place *stack, bool waits)
{
	const uint32_t own =
		waits && stack->named ? stack->named : stack->function;
	const struct piece key = { own ?: stack->other, stack->circumstance - 1,
				   .way = waits ? RUNS_PLAINLY : stack->way };

	return 1 + table_intern_before(&work->pieces, &key, object);
}

static void sum_pieces(struct place_ranking *work, uint32_t event,
		       const struct thread_times *threads,
		       uint32_t *piece_of_row)
{
	const struct profile *prof = work->prof;
	AUTO_FREE uint32_t *known = xcalloc(prof->contexts.len, sizeof(*known));

	vec_each (row, &prof->rows) {
		const struct context *context = row_context(prof, row);
		struct stack_place *stack = &work->stacks[row->stack];

		if (context->event != event || context->arcs)
			continue;
		if (!known[row->context])
			known[row->context] =
				circumstance_of(work, context, threads);
		if (stack->circumstance != known[row->context]) {
			stack->circumstance = known[row->context];
			stack->piece = piece_of(work, stack,
						context->state > STATE_RUNNING);
		}
		assert(work->pieces.at);
		work->pieces.at[stack->piece - 1].ns += row->cost.weight;
		piece_of_row[row - prof->rows.at] = stack->piece;
	}
}

static uint32_t add_subtotal(subtotal_table *table, uint32_t parent,
			     str_id value, uint64_t ns)
{
	const struct subtotal key = { .parent = parent, .value = value };
	const uint32_t index = table_intern_before(table, &key, ns);

	table->at[index].ns += ns;
	return index;
}

static void add_to_object(struct place_ranking *work, struct piece *piece)
{
	assert(work->circumstances.at);

	const struct circumstance *how =
		&work->circumstances.at[piece->circumstance];
	const struct activity key = { piece->function,
				      piece->function ? 0 : how->thread_name,
				      how->state,
				      piece->way,
				      how->syscall,
				      how->kind,
				      .is_idle = how->is_idle };
	const uint32_t index = table_intern_before(&work->activities, &key, ns);

	work->activities.at[index].ns += piece->ns;
	piece->object =
		add_subtotal(&work->objects, index, how->object, piece->ns);
}

// The part's place is the index of its sentence.
static struct place_part add_to_sentence(struct place_ranking *work,
					 const struct piece *piece)
{
	assert(work->objects.at && work->activities.at &&
	       work->circumstances.at);

	const struct circumstance *how =
		&work->circumstances.at[piece->circumstance];
	const struct subtotal *object = &work->objects.at[piece->object];
	const struct activity *activity = &work->activities.at[object->parent];
	const bool stands_alone =
		activity->objects <= MOST_OBJECTS ||
		(double)object->ns >= LEAST_OBJECT_SHARE * (double)activity->ns;
	const uint32_t sentence =
		add_subtotal(&work->sentences, object->parent,
			     stands_alone ? object->value : 0, piece->ns);

	if (how->object)
		add_subtotal(&work->covered, sentence, how->object, piece->ns);
	if (how->holder) {
		const uint32_t held = add_subtotal(&work->holders, sentence,
						   how->holder, piece->ns);

		if (how->holder_function)
			add_subtotal(&work->functions, held,
				     how->holder_function, piece->ns);
	}
	return (struct place_part){ sentence, how->object, how->holder,
				    how->holder_function };
}

// Tells each parent how many parts it has, and which is the largest.
static void count_parts(subtotal_table *parents, const subtotal_table *parts)
{
	for (uint32_t i = 0; i < parts->len; i++) {
		struct subtotal *parent = &parents->at[parts->at[i].parent];

		if (!parent->parts++ ||
		    parts->at[i].ns > parts->at[parent->largest].ns)
			parent->largest = i;
	}
}

// Gives a wait's place its words up to the holder, and what they are made of.
static void word_wait(struct place_ranking *work,
		      const struct activity *activity,
		      const struct subtotal *sentence, struct place_time *place)
{
	static const char *const plurals[WAIT_KIND_COUNT] = {
		[WAIT_LOCK] = "locks", [WAIT_FILE] = "files",
		[WAIT_PEER] = "peers", [WAIT_CONDITION] = "conditions",
		[WAIT_PIPE] = "pipes", [WAIT_CLIENT] = "clients",
	};
	struct profile *prof = work->prof;
	const char *syscall = profile_text(prof, activity->syscall);
	AUTO_FREE char *bare =
		xasprintf("waiting%s%s", *syscall ? " in " : "", syscall);
	struct buffer *text = &work->text;

	place->doing = place->bare = profile_string(prof, bare);
	place->plural = plurals[activity->kind] ?: "things";
	if (strcmp(syscall, "futex") != 0)
		place->ending = profile_string(prof, bare + strlen("waiting"));
	if (!sentence->parts)
		return;
	text->len = 0;
	buffer_puts(text, "waiting for ");
	if (sentence->parts > 1)
		buffer_printf(text, "%u %s such as ", sentence->parts,
			      place->plural);
	buffer_printf(
		text, "%s%s",
		profile_text(prof, work->covered.at[sentence->largest].value),
		profile_text(prof, place->ending));
	place->doing = profile_intern(prof, buffer_span(text));
}

// Appends the largest of a sum's parts, and returns it, if its share is worth
// saying.
static const struct subtotal *put_largest(struct place_ranking *work,
					  const struct subtotal *sum,
					  const subtotal_table *parts,
					  const struct share_words *lead)
{
	if (!sum || !sum->parts)
		return NULL;

	const struct subtotal *largest = &parts->at[sum->largest];

	while ((double)largest->ns / (double)MAX(sum->ns, 1U) < lead->least)
		lead++;
	if (!lead->words)
		return NULL;
	buffer_printf(&work->text, "%s%s", lead->words,
		      profile_text(work->prof, largest->value));
	return largest;
}

// Each place has its words up to the holder.
static struct place_time begin_place(struct place_ranking *work,
				     const struct subtotal *sentence)
{
	static const char *const ways[] = {
		[RUNS_PLAINLY] = "running",
		[RUNS_IN_KERNEL] = "running in the kernel",
		[RUNS_SPIN_LOCK] = "spinning",
		[RUNS_OPENMP] =
			"in the OpenMP runtime, which spins while it waits",
		[RUNS_MPI] = "in the MPI library, which spins while it waits",
	};
	struct profile *prof = work->prof;
	const struct activity *activity =
		&work->activities.at[sentence->parent];
	const struct function *function =
		&prof->functions.at[activity->function];
	const char *name = function_shown_name(prof, activity->function);
	struct place_time place = { .function = activity->function,
				    .state = activity->state,
				    .is_idle = activity->is_idle,
				    .is_repeat = activity->kind == WAIT_CHILD ||
						 activity->kind == WAIT_THREAD,
				    .ns = sentence->ns,
				    .held = activity->kind == WAIT_LOCK
						    ? held_by
						    : held_up_by };

	work->text.len = 0;
	if (!activity->function)
		buffer_printf(&work->text, "thread %s",
			      profile_text(prof, activity->thread_name));
	else if (!strcmp(name, UNKNOWN_NAME))
		buffer_puts(&work->text, profile_text(prof, function->module));
	else
		buffer_puts(&work->text, plainly(work, name));
	place.who = profile_intern(prof, buffer_span(&work->text));
	if (activity->state == STATE_BLOCKED)
		word_wait(work, activity, sentence, &place);
	else
		place.doing = place.bare =
			profile_string(prof, activity->state == STATE_RUNNING
						     ? ways[activity->way]
						     : "waiting for a CPU");
	return place;
}

// In the order of the sentences.
static void make_places(struct place_ranking *work, struct places *out)
{
	count_parts(&work->sentences, &work->covered);
	vec_each (sentence, &work->sentences) {
		vec_push(&out->all, begin_place(work, sentence));
		sentence->parts = 0;
	}
	count_parts(&work->sentences, &work->holders);
	count_parts(&work->holders, &work->functions);
	vec_each (place, &out->all) {
		work->text.len = 0;
		buffer_puts(&work->text,
			    profile_text(work->prof, place->doing));

		const struct subtotal *holder = put_largest(
			work, &work->sentences.at[place - out->all.at],
			&work->holders, place->held);

		put_largest(work, holder, &work->functions, place_held_in);
		place->doing =
			profile_intern(work->prof, buffer_span(&work->text));
	}
}

static void sort_places(struct places *places)
{
	const size_t count = places->all.len;
	AUTO_FREE struct place_time *unsorted = TAKE(places->all.at);
	AUTO_FREE uint32_t *ranks = xcalloc(count + 1, sizeof(*ranks));
	AUTO_VEC keyed_index_vec order = { 0 };

	for (size_t i = 0; i < count; i++)
		vec_push(&order, (struct keyed_index){ ~unsorted[i].ns, i });
	sort_keyed(&order);
	vec_clear(&places->all);
	vec_each (each, &order) {
		ranks[each->index] = (uint32_t)places->all.len;
		vec_push(&places->all, unsorted[each->index]);
	}
	vec_each (part, &places->parts)
		part->place = ranks[part->place];
}

struct places places_of(struct profile *prof, uint32_t event,
			const struct thread_times *threads)
{
	SCOPED(place_ranking_clear)
	struct place_ranking work = { .prof = prof };
	struct places places = { .part_of_row = xcalloc(prof->rows.len,
							sizeof(uint32_t)) };

	place_stacks(&work);
	sum_pieces(&work, event, threads, places.part_of_row);
	vec_each (piece, &work.pieces)
		add_to_object(&work, piece);
	vec_each (object, &work.objects)
		work.activities.at[object->parent].objects++;
	vec_each (piece, &work.pieces)
		vec_push(&places.parts, add_to_sentence(&work, piece));
	make_places(&work, &places);
	sort_places(&places);
	return places;
}
