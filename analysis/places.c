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
// Of a wait, the shares from which it is "held by" a thread and "mostly" so,
// and below which a holder is not mentioned.
#define WHOLLY_HELD 0.85
#define MOSTLY_HELD 0.5
#define HARDLY_HELD 0.1

enum running_way {
	RUNS_PLAINLY,
	RUNS_IN_KERNEL,
	RUNS_SPIN_LOCK,
	RUNS_OPENMP,
	RUNS_MPI,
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
	// In the second, no function without a symbol is own code.
	uint8_t *kinds, *named_kinds;
	TABLE(struct activity) activities;
	// Objects and sentences lie within activities. Each sentence has the
	// objects that it covers and its holders, and each holder its
	// functions.
	subtotal_table objects, sentences, covered, holders, functions;
	struct buffer text, name;
};

static void place_ranking_clear(struct place_ranking *work)
{
	free(work->kinds);
	free(work->named_kinds);
	table_clear(&work->activities);
	table_clear(&work->objects);
	table_clear(&work->sentences);
	table_clear(&work->covered);
	table_clear(&work->holders);
	table_clear(&work->functions);
	buffer_clear(&work->text);
	buffer_clear(&work->name);
}

// By the frames below the innermost own one. A distribution's OpenMP library
// has no symbols for its loops, and little else in it takes time.
static enum running_way way_of(const struct place_ranking *work, uint32_t stack)
{
	const struct profile *prof = work->prof;
	enum running_way way = RUNS_PLAINLY;

	for (; stack; stack = prof->stacks.at[stack].caller) {
		const uint32_t index = stack_frame(prof, stack)->function;
		const struct function *function = &prof->functions.at[index];
		const enum runtime_module runtime =
			runtime_module(profile_text(prof, function->module));

		if (work->kinds[index] == CODE_OWN)
			break;
		if (work->kinds[index] == CODE_OPENMP_SPIN ||
		    runtime == RUNTIME_OPENMP)
			return RUNS_OPENMP;
		if (work->kinds[index] == CODE_MPI_SPIN ||
		    runtime == RUNTIME_MPI)
			return RUNS_MPI;
		if (runtime_has_role(
			    strings_get(&prof->strings, function->name),
			    ROLE_SPIN))
			way = RUNS_SPIN_LOCK;
		else if (stack_frame(prof, stack)->kind == FRAME_KERNEL && !way)
			way = RUNS_IN_KERNEL;
	}
	return way;
}

static uint8_t *kinds_of_named(const struct profile *prof, const uint8_t *kinds)
{
	uint8_t *named = xcalloc(prof->functions.len, sizeof(*named));

	for (uint32_t i = 0; i < prof->functions.len; i++)
		named[i] = strcmp(function_name(prof, i), UNKNOWN_NAME)
				   ? kinds[i]
				   : CODE_SYSTEM;
	return named;
}

// Zero unless the stack is of the recorder's own time.
static uint32_t hooks_frame(const struct profile *prof, uint32_t stack)
{
	const uint32_t frame =
		stack_location(prof, prof->stacks.at[stack].caller ?: stack)
			->frame;

	return strcmp(function_name(prof, prof->frames.at[frame].function),
		      CALL_HOOKS_NAME)
		       ? 0
		       : frame;
}

// In a stripped program, a caller's name says more of a wait than an address.
static uint32_t telling_frame(const struct place_ranking *work,
			      const struct row *row)
{
	const struct profile *prof = work->prof;
	const bool waits = row_context(prof, row)->state > STATE_RUNNING;
	const uint32_t named =
		waits ? innermost_own_frame(prof, work->named_kinds, row->stack)
		      : 0;

	uint32_t frame =
		named ?: innermost_own_frame(prof, work->kinds, row->stack);

	// A tool that was installed has no code of the user's.
	for (uint32_t i = row->stack; i && !frame;
	     i = prof->stacks.at[i].caller)
		if (frame_is_script(stack_frame(prof, i)))
			frame = stack_location(prof, i)->frame;
	return frame ?: hooks_frame(prof, row->stack);
}

static uint32_t add_activity(struct place_ranking *work, const struct row *row,
			     const struct thread_times *threads)
{
	struct profile *prof = work->prof;
	const struct context *context = row_context(prof, row);
	const uint32_t own = telling_frame(work, row);
	struct activity key = { .function = prof->frames.at[own].function,
				.state = MAX(context->state, STATE_RUNNING),
				.is_idle = context_is_idle(threads, prof,
							   context) };

	if (!own)
		key.thread_name = profile_intern(
			prof, profile_thread_name(prof, context->thread));
	if (key.state == STATE_RUNNING)
		key.way = way_of(work, row->stack);
	if (key.state == STATE_BLOCKED) {
		key.syscall = label_value(prof, context->labels, LABEL_SYSCALL);
		key.kind = context_wait_kind(prof, context);
	}

	const uint32_t index = table_intern_before(&work->activities, &key, ns);

	work->activities.at[index].ns += row->cost.weight;
	return index;
}

static uint32_t add_subtotal(subtotal_table *table, uint32_t parent,
			     str_id value, uint64_t ns)
{
	const struct subtotal key = { .parent = parent, .value = value };
	const uint32_t index = table_intern_before(table, &key, ns);

	table->at[index].ns += ns;
	return index;
}

static uint32_t add_to_sentence(struct place_ranking *work,
				const struct row *row, uint32_t object_index)
{
	assert(work->objects.at && work->activities.at);

	struct profile *prof = work->prof;
	const struct subtotal *object = &work->objects.at[object_index];
	const struct activity *activity = &work->activities.at[object->parent];
	const bool stands_alone =
		activity->objects <= MOST_OBJECTS ||
		(double)object->ns >= LEAST_OBJECT_SHARE * (double)activity->ns;
	const uint64_t ns = row->cost.weight;
	const uint32_t sentence =
		add_subtotal(&work->sentences, object->parent,
			     stands_alone ? object->value : 0, ns);
	const str_id holder = row_label(prof, row, LABEL_HOLDER);
	const str_id function = row_label(prof, row, LABEL_HOLDER_FUNCTION);

	if (object->value)
		add_subtotal(&work->covered, sentence, object->value, ns);
	if (!holder)
		return sentence;

	// The threads of a pool have one name, which may be the waiter's too.
	const struct span name = profile_thread_name(prof, holder);
	const bool is_alike = span_equal(
		name,
		profile_thread_name(prof, row_context(prof, row)->thread));
	AUTO_FREE char *who =
		xasprintf("%s%.*s%s", is_alike ? "another " : "",
			  SPAN_ARG(name), is_alike ? " thread" : "");
	const uint32_t held = add_subtotal(&work->holders, sentence,
					   profile_string(prof, who), ns);

	if (function)
		add_subtotal(&work->functions, held, function, ns);
	return sentence;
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

static const char *plainly(struct place_ranking *work, const char *function)
{
	plain_name(span_of(function), &work->name);
	return buffer_text(&work->name);
}

static void put_object(struct place_ranking *work,
		       const struct activity *activity,
		       const struct subtotal *sentence)
{
	static const char *const common_nouns[] = { "timer", "signal", "pipe",
						    "child", "thread" };
	static const char *const plurals[WAIT_KIND_COUNT] = {
		[WAIT_LOCK] = "locks", [WAIT_FILE] = "files",
		[WAIT_PEER] = "peers", [WAIT_CONDITION] = "conditions",
		[WAIT_PIPE] = "pipes", [WAIT_CLIENT] = "clients",
	};
	struct buffer *text = &work->text;

	buffer_puts(text, "waiting");
	if (sentence->parts) {
		const struct span name =
			strings_get(&work->prof->strings,
				    work->covered.at[sentence->largest].value);

		buffer_puts(text, " for ");
		if (sentence->parts > 1)
			buffer_printf(text, "%u %s such as ", sentence->parts,
				      plurals[activity->kind] ?: "things");
		buffer_printf(text, "%s%.*s",
			      SPAN_INDEX(name, common_nouns) < 0 ? "" : "a ",
			      SPAN_ARG(name));
	}

	const char *syscall = profile_text(work->prof, activity->syscall);

	if (*syscall && (!sentence->parts || strcmp(syscall, "futex") != 0))
		buffer_printf(text, " in %s", syscall);
}

static void put_holder(struct place_ranking *work,
		       const struct activity *activity,
		       const struct subtotal *sentence)
{
	const struct profile *prof = work->prof;

	if (!sentence->parts)
		return;

	const struct subtotal *holder = &work->holders.at[sentence->largest];
	const struct subtotal *function =
		holder->parts ? &work->functions.at[holder->largest] : NULL;
	const double share = (double)holder->ns / (double)MAX(sentence->ns, 1U);
	const double function_share =
		function ? (double)function->ns / (double)MAX(holder->ns, 1U)
			 : 0;

	if (share < HARDLY_HELD)
		return;
	buffer_printf(&work->text, ", %sheld %sby %s",
		      share >= WHOLLY_HELD   ? ""
		      : share >= MOSTLY_HELD ? "mostly "
					     : "partly ",
		      activity->kind == WAIT_LOCK ? "" : "up ",
		      profile_text(prof, holder->value));
	if (function && function_share >= MOSTLY_HELD)
		buffer_printf(
			&work->text, "%s in %s",
			function_share >= WHOLLY_HELD ? "" : ", mostly",
			plainly(work, profile_text(prof, function->value)));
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
				    .ns = sentence->ns };

	work->text.len = 0;
	if (!activity->function)
		buffer_printf(&work->text, "thread %s",
			      profile_text(prof, activity->thread_name));
	else if (!strcmp(name, UNKNOWN_NAME))
		buffer_puts(&work->text, profile_text(prof, function->module));
	else
		buffer_puts(&work->text, plainly(work, name));
	place.who = profile_intern(prof, buffer_span(&work->text));
	work->text.len = 0;
	if (activity->state == STATE_BLOCKED)
		put_object(work, activity, sentence);
	else
		buffer_puts(&work->text, activity->state == STATE_RUNNING
						 ? ways[activity->way]
						 : "waiting for a CPU");
	place.doing = profile_intern(prof, buffer_span(&work->text));
	return place;
}

// In the order of the sentences.
static void make_places(struct place_ranking *work, place_time_vec *places_out)
{
	count_parts(&work->sentences, &work->covered);
	vec_each (sentence, &work->sentences) {
		vec_push(places_out, begin_place(work, sentence));
		sentence->parts = 0;
	}
	count_parts(&work->sentences, &work->holders);
	count_parts(&work->holders, &work->functions);
	vec_each (place, places_out) {
		const struct subtotal *sentence =
			&work->sentences.at[place - places_out->at];
		str_id *doing = &place->doing;

		work->text.len = 0;
		buffer_puts(&work->text, profile_text(work->prof, *doing));
		put_holder(work, &work->activities.at[sentence->parent],
			   sentence);
		*doing = profile_intern(work->prof, buffer_span(&work->text));
	}
}

static int longest_first(const void *left, const void *right, void *places)
{
	const uint32_t a = *(const uint32_t *)left,
		       b = *(const uint32_t *)right;
	const struct place_time *at = places;

	return COMPARE(at[b].ns, at[a].ns) ?: COMPARE(a, b);
}

// `indexes` go from sentences' to those in the result.
static void sort_places(const place_time_vec *places, u32_vec *indexes,
			place_time_vec *places_out)
{
	AUTO_VEC u32_vec order = { 0 };
	AUTO_FREE uint32_t *ranks = xcalloc(places->len + 1, sizeof(*ranks));

	for (uint32_t i = 0; i < places->len; i++)
		vec_push(&order, i);
	vec_sort(&order, longest_first, places->at);
	vec_each (index, &order) {
		ranks[*index] = (uint32_t)places_out->len;
		vec_push(places_out, places->at[*index]);
	}
	vec_each (index, indexes)
		*index = *index == TABLE_NONE ? TABLE_NONE : ranks[*index];
}

void places_rank(struct profile *prof, uint32_t event,
		 const struct thread_times *threads, place_time_vec *places_out,
		 u32_vec *place_of_row_out)
{
	SCOPED(place_ranking_clear)
	struct place_ranking work = { .prof = prof, .kinds = code_kinds(prof) };
	AUTO_VEC place_time_vec places = { 0 };
	// By row: the index of its object, and then that of its sentence.
	AUTO_VEC u32_vec own_indexes = { 0 };
	u32_vec *indexes = place_of_row_out ?: &own_indexes;

	work.named_kinds = kinds_of_named(prof, work.kinds);
	indexes->len = 0;
	vec_each (row, &prof->rows)
		vec_push(indexes,
			 row_context(prof, row)->event != event
				 ? TABLE_NONE
				 : add_subtotal(
					   &work.objects,
					   add_activity(&work, row, threads),
					   row_label(prof, row, LABEL_WAITS_ON),
					   row->cost.weight));
	vec_each (object, &work.objects)
		work.activities.at[object->parent].objects++;
	for (size_t i = 0; i < indexes->len; i++)
		if (indexes->at[i] != TABLE_NONE)
			indexes->at[i] = add_to_sentence(
				&work, &prof->rows.at[i], indexes->at[i]);
	make_places(&work, &places);
	sort_places(&places, indexes, places_out);
}
