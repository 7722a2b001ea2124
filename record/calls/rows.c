// One thread's arcs as rows: one for each call site, and each function.
#include "model/call_lengths.h"
#include "model/names.h"
#include "record/calls/state.h"

// A module and an address in it.
struct module_addr {
	uint32_t module;
	uint64_t addr;
};

// A function that is both wrapped and instrumented is seen twice.
enum witness {
	BY_HOOK,
	BY_WRAPPER,
	WITNESSES,
};

struct arc_sum {
	uint64_t stack;

	// Not part of the key.
	uint64_t calls[WITNESSES];
	struct call_lengths lengths[WITNESSES];
};

// A function's first call of the hook. Any later one is for a copy of itself
// that was inlined there.
struct entry_hook {
	uint64_t start;
	// Not part of the key.
	uint64_t hook;
};

struct thread_rows {
	struct call_counter *counter;
	struct profile *prof;
	double ns_per_tick;
	VEC(struct arena_arc) arcs;
	TABLE(struct entry_hook) entries;
	TABLE(struct arc_sum) sums;
};

static void thread_rows_clear(struct thread_rows *work)
{
	vec_each (sum, &work->sums)
		for (size_t i = 0; i < WITNESSES; i++)
			call_lengths_clear(&sum->lengths[i]);
	table_clear(&work->sums);
	table_clear(&work->entries);
	vec_clear(&work->arcs);
}

static struct module_addr decode_addr(const struct thread_rows *work,
				      uint64_t file_addr)
{
	const uint64_t number = file_addr >> FILE_OFF_BITS;
	const uint32_t module =
		number && number < work->counter->objects.len
			? work->counter->objects.at[number].module
			: 0;

	return (struct module_addr){
		module ?: profile_unmapped(work->prof),
		file_addr & ((UINT64_C(1) << FILE_OFF_BITS) - 1)
	};
}

static uint32_t location_of(const struct thread_rows *work, uint64_t file_addr)
{
	const struct module_addr at = decode_addr(work, file_addr);

	return profile_point(work->prof, at.module, at.addr);
}

// Null if it has none.
static const char *symbol_of(const struct thread_rows *work, uint64_t file_addr)
{
	const struct live_symbols *symbols = work->counter->code->symbols;
	const struct module_addr at = decode_addr(work, file_addr);

	return symbols->function_at(symbols->context, at.module, at.addr);
}

// The start of the function that holds the call before a return address.
static uint64_t function_before(const struct thread_rows *work,
				uint64_t file_addr)
{
	const struct live_symbols *symbols = work->counter->code->symbols;
	const struct module_addr at = decode_addr(work, file_addr - 1);

	return file_addr - 1 -
	       symbols->function_offset(symbols->context, at.module, at.addr);
}

static struct span origin_of(const char *symbol)
{
	struct span rest = span_of(symbol);

	return clone_origin(span_cut(&rest, '@'));
}

// The hook is given the function's public address, which may not be that of the
// clone, or of the library's copy, that runs.
static bool hook_is_in_callee(const struct thread_rows *work,
			      const struct arena_arc *arc, uint64_t holder)
{
	if (holder == arc->callee)
		return true;

	const char *names[] = { symbol_of(work, holder),
				symbol_of(work, arc->callee) };

	return names[0] && names[1] &&
	       span_equal(origin_of(names[0]), origin_of(names[1]));
}

static void find_entry_hooks(struct thread_rows *work)
{
	vec_each (arc, &work->arcs) {
		if (arc->hook != HOOK_INSTRUMENTED)
			continue;

		const struct entry_hook key = {
			function_before(work, arc->host), arc->host
		};

		if (!hook_is_in_callee(work, arc, key.start))
			continue;

		struct entry_hook *entry =
			table_entry_before(&work->entries, &key, hook);

		entry->hook = MIN(entry->hook, key.hook);
	}
}

// Where it has no symbol, or never came to be bound, the caller's name for it
// stands.
static uint32_t library_callee(const struct thread_rows *work,
			       const struct arena_arc *arc)
{
	struct profile *prof = work->prof;
	struct known_import *import =
		counter_import(work->counter, arc->name_hash);
	const struct module_addr at = decode_addr(work, arc->callee);

	if (import && !arc->is_timed)
		import->was_called_untimed = true;
	if (!import || (arc->callee && symbol_of(work, arc->callee)))
		return location_of(work, arc->callee);

	AUTO_FREE char *plain = demangle(profile_text(prof, import->symbol));
	const uint32_t module = arc->callee ? at.module : 0;
	const struct function function = {
		plain ? profile_string(prof, plain) : import->symbol,
		.module = profile_module_name(prof, module)
	};

	return profile_locate_function(prof, module, &function, FRAME_NATIVE);
}

static uint32_t stack_of(const struct thread_rows *work,
			 const struct arena_arc *arc)
{
	uint64_t caller = arc->caller - 1;
	uint32_t callee;

	if (arc->hook == HOOK_LIBRARY) {
		callee = library_callee(work, arc);
	} else {
		const struct entry_hook holder = { .start = function_before(
							   work, arc->host) };
		const uint32_t entry =
			table_find_before(&work->entries, &holder, hook);
		const bool is_inlined =
			arc->hook == HOOK_INSTRUMENTED &&
			(entry == TABLE_NONE ||
			 work->entries.at[entry].hook != arc->host);

		// Such a hook is given the return address of its host.
		caller = is_inlined ? holder.start : caller;
		callee = location_of(work,
				     is_inlined ? arc->callee : holder.start);
	}
	return profile_stack(work->prof,
			     arc->caller
				     ? profile_stack(work->prof, 0,
						     location_of(work, caller))
				     : 0,
			     callee);
}

static uint64_t length_ns(const struct thread_rows *work, double ticks)
{
	return round_to_u64(
		MAX((ticks - work->counter->reading_ticks) * work->ns_per_tick,
		    1.0));
}

// To three digits, so that the bins of all threads and runs coincide.
static uint64_t rounded(uint64_t ns)
{
	uint64_t unit = 1;

	while (ns / unit >= 1000)
		unit *= 10;
	return (ns + unit / 2) / unit * unit;
}

static void add_lengths(const struct thread_rows *work, uint32_t offset,
			struct call_lengths *sum)
{
	const struct call_counter *counter = work->counter;
	const struct arena_lengths *from =
		counter_part(counter, offset, sizeof(*from));

	if (!from)
		return;

	const uint64_t began_ns =
		counter->start.ns +
		round_to_u64((double)subtract_saturating(from->slowest_at,
							 counter->start.ticks) *
			     work->ns_per_tick);
	SCOPED(call_lengths_clear)
	struct call_lengths part = {
		.least_ns = length_ns(
			work, (double)MIN(~from->inverted_least, from->most)),
		.most_ns = length_ns(work, (double)from->most),
		.slowest_at_ns =
			began_ns - MIN(began_ns, counter->run->start_ns)
	};

	for (unsigned octave = 0; octave < OCTAVES; octave++) {
		const uint64_t *bins =
			counter_part(counter, from->octaves[octave],
				     OCTAVE_BINS * sizeof(*bins));
		const double width =
			(double)(UINT64_C(1) << (octave - !!octave));

		for (unsigned i = 0; bins && i < OCTAVE_BINS; i++) {
			const double middle =
				((octave ? OCTAVE_BINS : 0) + i + 0.5) * width -
				0.5;
			const struct length_bin bin = {
				rounded(length_ns(work, middle)), bins[i]
			};

			if (bin.calls)
				vec_push(&part.bins, bin);
			part.calls = add_saturating(part.calls, bin.calls);
		}
	}
	call_lengths_add(sum, &part);
}

// As the thread's other rows have it. One that was never seen is named after
// its program.
static struct context context_of(const struct thread_rows *work,
				 const struct arena_thread *thread)
{
	const struct call_counter *counter = work->counter;
	struct profile *prof = work->prof;
	const struct span program = { thread->program,
				      strnlen(thread->program,
					      sizeof(thread->program)) };
	const struct thread_labels keys[] = {
		{ thread->tid, .program = profile_intern(prof, program) },
		{ .tid = thread->tid },
		{ thread->pid, .program = profile_intern(prof, program) },
	};
	struct context context = {
		.event = counter->run->event,
		.run = counter->run->run,
		.thread = profile_thread(prof, program, thread->tid),
		.labels = label_set_with(
			prof, 0, LABEL_PROCESS,
			profile_thread(prof, program, thread->pid)),
		.unwind = UNWIND_CUT,
		.arcs = true
	};

	for (size_t i = 0; i < ARRAY_LEN(keys); i++) {
		const uint32_t index =
			table_find_before(&counter->labels, &keys[i], thread);

		if (index == TABLE_NONE)
			continue;
		context.labels = counter->labels.at[index].labels;
		if (keys[i].tid == thread->tid)
			context.thread = counter->labels.at[index].thread;
		break;
	}
	return context;
}

void counter_add_rows(struct call_counter *counter,
		      const struct arena_thread *thread, struct moment now)
{
	struct profile *prof = counter->run->prof;
	SCOPED(thread_rows_clear)
	struct thread_rows work = {
		counter, prof,
		.ns_per_tick = (double)(now.ns - counter->start.ns) /
			       (double)MAX(now.ticks - counter->start.ticks, 1U)
	};
	const struct context plain = context_of(&work, thread);
	const struct arena_arc *next;

	for (uint32_t offset = thread->arcs;
	     work.arcs.len < counter_most_items(counter) &&
	     (next = counter_part(counter, offset, sizeof(*next)));
	     offset = next->next)
		vec_push(&work.arcs, *next);
	find_entry_hooks(&work);
	vec_each (arc, &work.arcs) {
		const struct arc_sum key = { .stack = stack_of(&work, arc) };
		struct arc_sum *sum =
			table_entry_before(&work.sums, &key, calls);
		const enum witness witness =
			arc->hook == HOOK_LIBRARY ? BY_WRAPPER : BY_HOOK;

		sum->calls[witness] =
			add_saturating(sum->calls[witness], arc->calls);
		add_lengths(&work, arc->lengths, &sum->lengths[witness]);
	}
	vec_each (sum, &work.sums) {
		const struct call_lengths *lengths =
			&sum->lengths[sum->lengths[BY_HOOK].calls ? BY_HOOK
								  : BY_WRAPPER];
		const uint64_t calls =
			MAX(sum->calls[BY_HOOK], sum->calls[BY_WRAPPER]);
		struct context context = plain;

		context.labels =
			label_set_with(prof, context.labels, LABEL_CALL_LENGTHS,
				       call_lengths_label(prof, lengths));
		if (calls)
			profile_add(
				prof,
				&(struct row){ TIME_UNKNOWN,
					       (uint32_t)sum->stack,
					       profile_context(prof, &context),
					       { .calls = calls } });
	}
}
