// What `profkit record` says of counted and timed calls.
#include <inttypes.h>

#include "analysis/tally.h"
#include "analysis/threads.h"
#include "cli/commands/record.h"
#include "cli/say.h"
#include "model/names.h"
#include "model/spans.h"
#include "record/timer/program.h"
#include "writers/obstacles.h"
#include "writers/words.h"

enum {
	TIMED_LINES = 3,
	MOST_NAMED = 3,
	// A call that lasts so many time steps has one to itself.
	ENOUGH_STEPS = 3,
};

static const char *const refusal_words[REFUSAL_COUNT] = {
	[REFUSAL_POINTER] = "its address is used as a value there",
	[REFUSAL_PROTECTED] = "the system does not let its address be changed",
	[REFUSAL_CONVENTION] = "a wrapper could change what it does",
	[REFUSAL_NO_ROOM] = "the pattern matches too many functions",
};

// An instrumented module that the run had on its stacks, and in which no call
// was counted; null if there is none.
static const struct module *uncounted_module(const struct profile *prof)
{
	AUTO_FREE bool *has_calls = xcalloc(prof->modules.len, sizeof(bool));

	vec_each (row, &prof->rows)
		if (row->cost.calls)
			has_calls[stack_location(prof, row->stack)->module] =
				true;
	vec_each (row, &prof->rows)
		for (uint32_t stack = row->stack; stack && row->cost.weight;
		     stack = prof->stacks.at[stack].caller) {
			const uint32_t index =
				stack_location(prof, stack)->module;
			const struct module *module = &prof->modules.at[index];

			if (module_has(module, TRAIT_INSTRUMENTED) &&
			    !has_calls[index])
				return module;
		}
	return NULL;
}

static const char *name_of(const struct profile *prof,
			   const struct module *module)
{
	return path_base(profile_text(prof, module->path));
}

// Returns whether it has said why nothing was counted.
static bool say_obstacle(const struct record_job *job,
			 const struct profile *prof)
{
	AUTO_FREE char *program = child_find_program(job->argv[0]);
	const enum obstacle obstacle =
		program ? program_obstacle(program) : OBSTACLE_NONE;
	const struct module *module = uncounted_module(prof);

	if (obstacle == OBSTACLE_STATIC ||
	    (module && module_has(module, TRAIT_STATIC)))
		say_note(NAME " is linked statically, so it has its times here "
			      "but no counts. Link it dynamically, or build it "
			      "with -pg and use 'profkit record --gmon'.",
			 obstacle ? job->argv[0] : name_of(prof, module));
	else if (obstacle)
		say_note("Calls could not be counted, because %s.",
			 obstacle_words(obstacle)->cause);
	else if (module)
		say_note("No call was counted in " NAME ", though it is built "
			 "for that. Its process may have lost LD_PRELOAD, have "
			 "run as another user, or have hooks of its own.",
			 name_of(prof, module));
	return obstacle || module;
}

static void say_pattern(const struct timed_pattern *pattern, bool has_timed)
{
	if (pattern->matched & MATCHED_PG)
		say_note("'" NAME
			 "' matches functions that were built with -pg. "
			 "They are counted, but timing them needs "
			 "-finstrument-functions.",
			 pattern->text);
	else if (pattern->matched == MATCHED_PLAIN)
		say_note("'" NAME
			 "' matches only functions that have no hooks, "
			 "and that no other file calls. To time them, build "
			 "with -finstrument-functions.",
			 pattern->text);
	else if (!pattern->matched && strchr(pattern->text, ','))
		say_note("'" NAME
			 "' matches no function. To name several, put | "
			 "between them, as in --calls='read|write'.",
			 pattern->text);
	else if (!pattern->matched)
		say_note("'" NAME "' matches no function of the program or its "
			 "libraries. One that is stripped, or always inlined, "
			 "has no name there.",
			 pattern->text);
	else if (!has_timed)
		say_note("No call of a function that '" NAME "' matches was "
			 "timed. That takes one that returns, and goes into a "
			 "shared library or into code that was built with "
			 "-finstrument-functions.",
			 pattern->text);
}

static void say_unwrapped(const unwrapped_vec *list, enum refusal refusal)
{
	SCOPED(buffer_clear) struct buffer names = { 0 };
	size_t count = 0;

	vec_each (each, list) {
		if (each->refusal != refusal || count++ >= MOST_NAMED)
			continue;

		AUTO_FREE char *plain = demangle(each->symbol);

		buffer_printf(&names, "%s%s", count > 1 ? ", " : "",
			      words_of_name(plain ?: each->symbol).text);
		if (refusal)
			buffer_printf(&names, " from " NAME, each->module);
	}
	if (count > MOST_NAMED)
		buffer_printf(&names, " and %zu more", count - MOST_NAMED);
	if (count && refusal)
		say_note("Not counted, because %s: calls of %s.",
			 refusal_words[refusal], buffer_text(&names));
	else if (count)
		say_note("Counted, but not safe to time: %s.",
			 buffer_text(&names));
}

static void say_losses(const struct facts *facts)
{
	if (fact_get(facts, FACT_UNCOUNTED_CALLS))
		say_note("The counts lack %s. The table was full, or they came "
			 "before the C library had started.",
			 COUNT(fact_get(facts, FACT_UNCOUNTED_CALLS), "call"));
	if (fact_get(facts, FACT_UNTIMED_CALLS))
		say_note("There was no room to time %s. A narrower pattern "
			 "needs "
			 "less.",
			 COUNT(fact_get(facts, FACT_UNTIMED_CALLS), "call"));
}

// The command that shows what a thread did in a function's slowest call.
static void say_next(const struct record_job *job, const struct tally *tally,
		     const struct tally_entry *entry, const char *path)
{
	const struct profile *prof = tally->prof;
	const struct call_lengths *all = tally_lengths(tally, entry);
	const uint64_t step_ns = profile_own_time_step(prof) ?: NS_PER_MS;
	const uint64_t inward_ns =
		all->most_ns >= ENOUGH_STEPS * step_ns ? step_ns - 1 : 0;
	const uint64_t from_ns = all->slowest_at_ns + inward_ns;
	const uint64_t until_ns =
		all->slowest_at_ns + all->most_ns + step_ns - 1 - inward_ns;
	SCOPED(buffer_clear) struct buffer thread = { 0 };

	vec_each (row, &prof->rows) {
		SCOPED(call_lengths_clear) struct call_lengths own = { 0 };

		if (!thread.len && call_lengths_add_row(&own, prof, row) &&
		    own.most_ns == all->most_ns &&
		    own.slowest_at_ns == all->slowest_at_ns)
			buffer_printf(
				&thread, " --thread ':%" PRIu64 "$'",
				(uint64_t)thread_id_of(
					prof, row_context(prof, row)->thread));
	}
	say_remark(job->opts,
		   "the slowest call of %s: profkit tree%s --from %.3f --until "
		   "%.3f %s",
		   words_of_name(entry->function).text,
		   fact_get(&vec_last(&prof->runs).facts, FACT_THREADS) > 1
			   ? buffer_text(&thread)
			   : "",
		   (double)(from_ns - from_ns % step_ns) / NS_PER_SECOND,
		   (double)(until_ns - until_ns % step_ns) / NS_PER_SECOND,
		   path);
}

// The slowest first, but those that were called once, such as main, last.
static keyed_index_vec rank_timed(const struct tally *tally)
{
	keyed_index_vec ranked = { 0 };

	for (size_t i = 0; i < tally->lengths.len; i++) {
		const struct call_lengths *lengths = &tally->lengths.at[i];

		if (lengths->calls)
			vec_push(&ranked,
				 { (~lengths->most_ns >>
				    1) | (uint64_t)(lengths->calls == 1) << 63,
				   i });
	}
	sort_keyed(&ranked);
	return ranked;
}

static void say_timed(const struct tally *tally,
		      const struct tally_entry *entry)
{
	const struct call_lengths *lengths = tally_lengths(tally, entry);

	say_note("%s: %s; median %s, slowest %s at %.3f s.",
		 words_of_name(entry->function).text,
		 COUNT(entry->self.calls, "call"),
		 DURATION(call_lengths_quantile(lengths, 0.5)),
		 DURATION(lengths->most_ns),
		 (double)lengths->slowest_at_ns / NS_PER_SECOND);
}

static void say_counts(const struct tally *tally)
{
	const struct profile *prof = tally->prof;
	size_t functions = 0;
	uint64_t hooks_ns = 0;

	vec_each (entry, &tally->entries) {
		functions += entry->self.calls > 0;
		if (!strcmp(entry->function, CALL_HOOKS_NAME))
			hooks_ns += entry->self.weight;
	}
	if (hooks_ns)
		say_note("Counted %s of %s. That took %s, which is in the "
			 "row " CALL_HOOKS_NAME ".",
			 COUNT(prof->total.calls, "call"),
			 COUNT(functions, "function"), DURATION(hooks_ns));
	else
		say_note("Counted %s of %s.", COUNT(prof->total.calls, "call"),
			 COUNT(functions, "function"));
}

void record_say_calls(const struct record_job *job,
		      const struct session *session, const char *path)
{
	const struct profile *prof = session->prof;

	if (!job->opts->record.calls.len) {
		const struct module *module =
			job->argv ? uncounted_module(prof) : NULL;

		if (module && !module_has(module, TRAIT_STATIC))
			say_note(NAME " is built with -pg or "
				      "-finstrument-functions. 'profkit record "
				      "--calls' also counts its calls.",
				 name_of(prof, module));
		return;
	}

	const struct query query = { .by.keys = KEY_BIT(KEY_FUNCTION) |
						KEY_BIT(KEY_MODULE),
				     .event = session->query.event };
	AUTO(tally_free) struct tally *tally = tally_new(prof, &query);
	AUTO_VEC keyed_index_vec timed = rank_timed(tally);
	const struct timed_functions *patterns = &job->recorded.timed;
	const bool is_explained = say_obstacle(job, prof) && !prof->total.calls;

	if (prof->total.calls)
		say_counts(tally);
	else if (!is_explained && !patterns->patterns.len)
		say_note("No call was counted. Build with -pg or "
			 "-finstrument-functions, or name functions of shared "
			 "libraries, as in --calls=recv.");
	for (size_t i = 0; i < MIN(timed.len, (size_t)TIMED_LINES); i++)
		say_timed(tally, &tally->entries.at[timed.at[i].index]);
	for (size_t i = 0; !is_explained && i < patterns->patterns.len; i++)
		say_pattern(&patterns->patterns.at[i],
			    timed.len || job->recorded.result.unwrapped.len);
	for (enum refusal refusal = 0; refusal < REFUSAL_COUNT; refusal++)
		say_unwrapped(&job->recorded.result.unwrapped, refusal);
	say_losses(&vec_last(&prof->runs).facts);
	if (timed.len)
		say_next(job, tally, &tally->entries.at[timed.at->index], path);
}
