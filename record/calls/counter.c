#include <errno.h>
#include <limits.h>
#include <linux/futex.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "record/calls/state.h"

enum {
	// The best of so many tries is free of interruptions.
	CLOCK_TRIES = 5,
	CLOCK_READINGS = 200,
};

// The kernel strikes a counter off its list if it finds it unsteady.
static bool has_steady_counter(void)
{
	SCOPED(buffer_clear) struct buffer list = { 0 };

	if (host.machine != MACHINE_X86_64)
		return host.machine == MACHINE_AARCH64;
	return file_read("/sys/devices/system/clocksource/clocksource0/"
			 "available_clocksource",
			 &list) &&
	       span_has(buffer_span(&list), "tsc ");
}

static uint64_t read_ticks(const struct call_counter *counter)
{
	struct timespec now = { 0 };

	if (counter->has_counter)
		return read_counter();
	// As slowly as the library has to.
	syscall(SYS_clock_gettime, CLOCK_MONOTONIC, &now);
	return (uint64_t)now.tv_sec * NS_PER_SECOND + (uint64_t)now.tv_nsec;
}

static struct moment read_moment(const struct call_counter *counter)
{
	struct moment best = { 0 };
	uint64_t least = UINT64_MAX;

	for (int i = 0; i < CLOCK_TRIES; i++) {
		const uint64_t before = read_ticks(counter);
		const uint64_t ns = monotonic_ns();
		const uint64_t took = read_ticks(counter) - before;

		if (took < least)
			best = (struct moment){ before + took / 2, ns };
		least = MIN(least, took);
	}
	return best;
}

static double measure_reading(const struct call_counter *counter)
{
	uint64_t least = UINT64_MAX;

	for (int i = 0; i < CLOCK_TRIES; i++) {
		const uint64_t before = read_ticks(counter);

		for (int k = 1; k < CLOCK_READINGS; k++)
			read_ticks(counter);
		least = MIN(least, read_ticks(counter) - before);
	}
	return (double)least / CLOCK_READINGS;
}

static bool map_arena(struct call_counter *counter)
{
	struct rlimit files = { 0 }, space = { 0 };

	getrlimit(RLIMIT_FSIZE, &files);
	getrlimit(RLIMIT_AS, &space);
	counter->arena_bytes = MIN(MIN(files.rlim_cur, space.rlim_cur / 4),
				   (rlim_t)ARENA_MOST_BYTES);
	errno = EFBIG;
	if (counter->arena_bytes < sizeof(struct arena))
		return false;
	counter->fd = memfd_create("profkit-calls", MFD_CLOEXEC);
	if (counter->fd < 0 ||
	    ftruncate(counter->fd, (off_t)counter->arena_bytes))
		return false;

	void *at = mmap(NULL, counter->arena_bytes, PROT_READ | PROT_WRITE,
			MAP_SHARED, counter->fd, 0);

	counter->arena = at == MAP_FAILED ? NULL : at;
	return counter->arena;
}

struct error *call_counter_new(const struct call_request *request,
			       struct live_code *code, struct run_account *run,
			       struct call_counter **counter_out)
{
	struct call_counter *counter = xcalloc(1, sizeof(*counter));
	struct stat pids = { 0 };

	*counter_out = counter;
	*counter = (struct call_counter){ request, code, run, .fd = -1,
					  .has_counter = has_steady_counter() };
	if (!map_arena(counter))
		return error_errno("cannot make room to count calls");
	stat("/proc/self/ns/pid", &pids);
	counter->arena->magic = ARENA_MAGIC;
	counter->arena->pid_namespace = pids.st_ino;
	counter->arena->times_calls = request->choose != NULL;
	counter->arena->has_counter = counter->has_counter;
	arena_take(counter->arena, sizeof(struct arena), counter->arena_bytes);
	counter->reading_ticks = measure_reading(counter);
	counter->start = read_moment(counter);
	return NULL;
}

void call_counter_free(struct call_counter *counter)
{
	if (!counter)
		return;
	if (counter->arena) {
		counter->arena->is_closed = true;
		munmap(counter->arena, counter->arena_bytes);
	}
	file_close(&counter->fd);
	vec_clear(&counter->objects);
	table_clear(&counter->imports);
	table_clear(&counter->labels);
	vec_clear(&counter->threads);
	unwrapped_clear(&counter->unwrapped);
	free(counter);
}

int call_counter_fd(const struct call_counter *counter)
{
	return counter->fd;
}

void call_counter_label(struct call_counter *counter, pid_t tid, str_id thread,
			uint32_t labels)
{
	struct profile *prof = counter->run->prof;
	const str_id programs[] = {
		0,
		profile_intern(prof, profile_thread_name(
					     prof, label_value(prof, labels,
							       LABEL_PROCESS)))
	};

	for (size_t i = 0; i < ARRAY_LEN(programs); i++) {
		const struct thread_labels now = { tid, programs[i], thread,
						   labels };

		*table_entry_before(&counter->labels, &now, thread) = now;
	}
}

static void note_unwrapped(struct call_counter *counter, const char *symbol,
			   uint32_t module, enum refusal refusal)
{
	struct profile *prof = counter->run->prof;

	vec_push(&counter->unwrapped,
		 (struct unwrapped){
			 xstrdup(symbol),
			 xstrdup(profile_text(
				 prof, profile_module_name(prof, module))),
			 refusal });
}

static void choose_in(struct call_counter *counter, struct known_object *object)
{
	struct chosen_functions chosen = { 0 };
	AUTO_VEC VEC(struct arena_choice) choices = { 0 };

	counter->request->choose(counter->request->context, object->module,
				 &chosen);
	vec_each (file_off, &chosen.file_offs)
		vec_push(&choices, { .key = *file_off });
	vec_each (symbol, &chosen.imports) {
		const struct known_import import = {
			name_hash(*symbol),
			.symbol = profile_string(counter->run->prof, *symbol)
		};

		table_intern_before(&counter->imports, &import, symbol);
		vec_push(&choices,
			 { import.name_hash, .kind = choice_for(*symbol) });
	}
	vec_clear(&chosen.file_offs);
	vec_clear(&chosen.imports);
	vec_sort_by(&choices, key);

	const size_t bytes = choices.len * sizeof(*choices.at);

	object->choices =
		arena_take(counter->arena, bytes, counter->arena_bytes);

	void *room = counter_part(counter, object->choices, bytes);

	if (!room || !bytes)
		return;
	memcpy(room, choices.at, bytes);
	object->choice_count = (uint32_t)choices.len;
}

static void answer(struct call_counter *counter, struct arena_object *object)
{
	const size_t room = counter->arena_bytes -
			    (size_t)(object->path - (char *)counter->arena);
	AUTO_FREE char *path =
		xstrndup(object->path,
			 strnlen(object->path, MIN(room, (size_t)PATH_MAX)));
	const struct mapped_code map = { .end = 1,
					 .inode = object->inode,
					 .path = span_of(path) };
	const size_t number = object->number % (ARENA_OBJECTS + 1);
	struct known_object known = {
		.module = live_code_file(
			counter->code,
			(struct task_id){ object->pid, object->pid }, &map)
	};

	if (counter->request->choose)
		choose_in(counter, &known);
	vec_extend(&counter->objects, number + 1);
	counter->objects.at[number] = known;
	object->choices = known.choices;
	object->choice_count = known.choice_count;
	object->is_answered = true;
	syscall(SYS_futex, &object->is_answered, FUTEX_WAKE, INT_MAX);
}

void call_counter_answer(struct call_counter *counter)
{
	uint32_t offset = atomic_exchange(&counter->arena->new_objects, 0);
	struct arena_object *object;

	for (size_t left = ARENA_OBJECTS;
	     left-- &&
	     (object = counter_part(counter, offset, sizeof(*object)));
	     offset = object->next)
		answer(counter, object);
}

static void free_blocks(struct call_counter *counter, uint32_t offset)
{
	struct arena_block *block;

	for (size_t left = counter_most_items(counter);
	     left-- &&
	     (block = counter_part(counter, offset, sizeof(*block)));) {
		const uint32_t next = block->next;
		const uint32_t size_class = block->size_class % BLOCK_CLASSES;
		const size_t bytes = (size_t)LEAST_BLOCK_BYTES << size_class;

		if (!counter_part(counter, offset, bytes))
			return;
		memset(block, 0, bytes);
		arena_release(counter->arena, offset, size_class);
		offset = next;
	}
}

static bool has_ended(const struct arena_thread *thread)
{
	return thread->has_true_ids &&
	       syscall(SYS_tgkill, thread->pid, thread->tid, 0) &&
	       errno == ESRCH;
}

static void collect(struct call_counter *counter, bool takes_all)
{
	const struct moment now = read_moment(counter);
	uint32_t offset = atomic_exchange(&counter->arena->new_threads, 0);
	const struct arena_thread *thread;
	size_t kept = 0;

	for (size_t left = counter_most_items(counter);
	     left-- &&
	     (thread = counter_part(counter, offset, sizeof(*thread)));
	     offset = thread->next)
		vec_push(&counter->threads, offset);
	vec_each (each, &counter->threads) {
		thread = counter_part(counter, *each, sizeof(*thread));
		if (!takes_all && !has_ended(thread)) {
			counter->threads.at[kept++] = *each;
			continue;
		}
		// Its last calls may be in a library that is new.
		call_counter_answer(counter);
		counter_add_rows(counter, thread, now);
		if (!takes_all)
			free_blocks(counter, thread->blocks);
	}
	counter->threads.len = kept;
}

void call_counter_collect(struct call_counter *counter)
{
	collect(counter, false);
}

static void list_refusals(struct call_counter *counter,
			  const struct known_object *object)
{
	const struct arena_choice *choices =
		counter_part(counter, object->choices, 0);

	for (uint32_t i = 0; i < object->choice_count; i++) {
		const uint32_t refusal = choices[i].refusal;
		const struct known_import *import =
			counter_import(counter, choices[i].key);

		if (import && refusal && refusal < REFUSAL_COUNT)
			note_unwrapped(counter,
				       profile_text(counter->run->prof,
						    import->symbol),
				       object->module, refusal);
	}
}

unwrapped_vec call_counter_finish(struct call_counter *counter)
{
	struct profile *prof = counter->run->prof;
	struct facts *facts = profile_facts(prof, counter->run->run);
	AUTO_TABLE TABLE(str_id) unseen = { 0 };

	call_counter_answer(counter);
	counter->arena->is_closed = true;
	collect(counter, true);
	vec_each (object, &counter->objects)
		list_refusals(counter, object);
	vec_each (each, &counter->unwrapped)
		table_intern(&unseen,
			     &(str_id){ profile_string(prof, each->symbol) });
	vec_each (import, &counter->imports)
		if (import->was_called_untimed)
			note_unwrapped(counter,
				       profile_text(prof, import->symbol), 0,
				       REFUSAL_NONE);
	fact_set(facts, FACT_UNCOUNTED_CALLS, counter->arena->uncounted);
	if (counter->request->choose) {
		fact_set(facts, FACT_UNTIMED_CALLS, counter->arena->untimed);
		fact_set(facts, FACT_UNWRAPPED, unseen.len);
	}

	const unwrapped_vec unwrapped = counter->unwrapped;

	counter->unwrapped = (unwrapped_vec){ 0 };
	return unwrapped;
}
