// What `profkit record` says when it is done.
#include <sys/wait.h>
#include <unistd.h>

#include "analysis/call_tree.h"
#include "analysis/critical_path.h"
#include "analysis/label_frames.h"
#include "analysis/places.h"
#include "base/buffer.h"
#include "base/escape.h"
#include "base/utf8.h"
#include "cli/commands/record.h"
#include "cli/say.h"
#include "cli/session_audit.h"
#include "model/commands.h"
#include "model/short_names.h"
#include "model/waits.h"
#include "writers/elapsed.h"
#include "writers/obstacles.h"
#include "writers/words.h"

enum {
	FOREGROUND_PLACES = 5,
	BACKGROUND_PLACES = 2,
	PATH_PROCESSES = 8,
	// Below those, the places of a script say less.
	SCRIPT_PLACES = 3,
	PROCESS_WIDTH = 79,
	// Beyond this part of all time, waiting for a CPU buries the rest.
	STARVED_PART = 4,
};

// A place with less than this share of the first one's time is not listed.
#define LEAST_SHARE 0.01
// A smaller flaw is an alarm only together with others, which the audit tells.
#define LEAST_ALARM_SHARE 0.05

static void say_times(const struct record_job *job, const struct profile *prof,
		      const struct thread_times *threads)
{
	SCOPED(buffer_clear) struct buffer line = { 0 };

	buffer_printf(&line, "%s elapsed, %s of CPU",
		      DURATION(profile_sum_fact(prof, FACT_WALL_NS)),
		      DURATION(profile_sum_fact(prof, FACT_CPU_NS)));
	if (threads)
		buffer_printf(&line, ", %s blocked, %s waiting for a CPU",
			      DURATION(threads->state_ns[STATE_BLOCKED]),
			      DURATION(threads->state_ns[STATE_RUNNABLE]));
	if (WIFSIGNALED(job->recorded.result.status))
		say_remark(job->opts, "%s was ended by signal %d (%s)",
			   job->argv[0], WTERMSIG(job->recorded.result.status),
			   strsignal(WTERMSIG(job->recorded.result.status)));
	say_remark(job->opts, "%s", buffer_text(&line));
}

static void say_place(const struct profile *prof,
		      const struct place_time *place)
{
	AUTO_FREE char *start = xasprintf("%10s  ", DURATION(place->ns));
	AUTO_FREE char *text =
		xasprintf(NAME ", %s%s", profile_text(prof, place->who),
			  profile_text(prof, place->doing),
			  place->is_idle ? " (idle)" : "");

	say_wrapped(stderr, start, "            ", text);
}

static void say_places(const struct profile *prof, const struct places *places,
		       bool background, unsigned most)
{
	double least_ns = 0;

	vec_each (place, &places->all) {
		// A function waits for a CPU wherever it runs, and the first
		// line has told how long.
		if ((place->is_idle || place->is_repeat) != background ||
		    place->state == STATE_RUNNABLE)
			continue;
		if (!most-- || (double)place->ns < least_ns)
			return;
		least_ns = MAX(least_ns, LEAST_SHARE * (double)place->ns);
		say_place(prof, place);
	}
}

void say_note(const char *format, ...)
{
	AUTO_FREE char *text = FORMAT_ARGS(format);

	say_wrapped(stderr, "  ", "  ", text);
}

static void say_method(const struct profile *prof)
{
	const uint64_t perf = profile_sum_fact(prof, FACT_PERF_OBSTACLE);
	const uint64_t timer = profile_sum_fact(prof, FACT_TIMER_OBSTACLE);

	if (perf && timer)
		say_note("Perf events could not be used, because %s. Nor could "
			 "CPU timers, because %s.",
			 obstacle_words(perf)->cause,
			 obstacle_words(timer)->cause);
	else if (perf && profile_sum_fact(prof, FACT_TIMER_TICK_NS))
		say_note("CPU timers sampled the running code. Perf events "
			 "could not be used, because %s.",
			 obstacle_words(perf)->cause);
	else if (perf)
		say_note("Perf events could not be used for every thread, "
			 "because %s.",
			 obstacle_words(perf)->cause);
}

static void say_losses(const struct profile *prof)
{
	if (profile_sum_fact(prof, FACT_PROC_REFUSED))
		say_note(
			"The system refused to show the stacks of some waiting "
			"threads. 'profkit audit' says what to do.");
	if (profile_sum_fact(prof, FACT_LOST))
		say_note("The recorder fell behind, and samples were dropped. "
			 "'profkit audit' says what to do.");
}

// Those of the audit's alarms that are about how the run was recorded. Returns
// whether one of them has told what refused perf events.
static bool say_alarms(const struct session *session)
{
	AUTO(audit_free) struct audit *audit = findings_alarms_of(session);
	SCOPED(buffer_clear) struct buffer message = { 0 };
	SCOPED(buffer_clear) struct buffer advice = { 0 };
	bool has_told = false;

	vec_each (finding, &audit->findings) {
		const bool is_unplaced = finding->code == AUDIT_UNPLACED_TIME;
		const bool is_of_runtime =
			finding->said.at->id == SAY_IN_RUNTIME ||
			finding->said.at->id == SAY_IN_OLD_PYTHON;

		if (!is_of_runtime &&
		    (!finding_is_alarm(finding) ||
		     finding->weight < LEAST_ALARM_SHARE ||
		     (!is_unplaced && finding->code != AUDIT_SHORT_RUNS &&
		      finding->code != AUDIT_CPU_STARVED)))
			continue;
		say_note(
			"%s %s",
			finding_text(audit, finding,
				     is_unplaced ? PART_MESSAGE : PART_HEADLINE,
				     &message),
			finding_text(audit, finding, PART_ADVICE, &advice));
		has_told |= is_unplaced;
	}
	return has_told;
}

// Whether the first thread mostly waits for children, as a script or make does.
static bool runs_commands(const struct profile *prof)
{
	const uint64_t first = profile_sum_fact(prof, FACT_FIRST_THREAD);
	uint64_t child_ns = 0;

	vec_each (row, &prof->rows) {
		const struct context *context = row_context(prof, row);

		if (context_wait_kind(prof, context) == WAIT_CHILD &&
		    thread_id_of(prof, context->thread) == first)
			child_ns += row->cost.weight;
	}
	return child_ns > profile_sum_fact(prof, FACT_WALL_NS) / 2;
}

static void say_process(const struct call_tree *tree,
			const struct branch *branch)
{
	const struct caption *caption = call_tree_caption(tree, branch->node);
	const uint32_t count = call_tree_processes(tree, branch->node);
	SCOPED(buffer_clear) struct buffer name = { 0 };
	SCOPED(buffer_clear) struct buffer line = { 0 };

	command_put_short(&name, span_of(caption->text));
	buffer_printf(
		&line, "%10s  %*s%s",
		DURATION(tree_cost(&tree->tree, 0, branch->node)->total.weight),
		2 * (int)branch->depth, "",
		branch->skipped ? CUT_MARK " " : "");
	if (count > 1)
		buffer_printf(&line, "%u x ", count);
	buffer_put_span(&line, buffer_span(&name));

	const struct span kept = text_head(buffer_span(&line), PROCESS_WIDTH);

	fprintf(stderr, "%.*s%s\n", (int)kept.len, kept.at,
		kept.len < line.len ? CUT_MARK : "");
}

// The heaviest part of the tree of processes.
static void say_critical_path(const struct session *session)
{
	uint32_t key = KEY_COMMAND;
	SCOPED(processes_clear)
	struct processes processes = processes_of(session->prof);
	AUTO(profile_free)
	struct profile *path =
		critical_path(session->prof, session->query.event);

	view_replace(&path,
		     label_frames_levels(path, &(struct keying){ 0 },
					 &(u32_vec){ &key, 1, 0 }, &processes));

	SCOPED(call_tree_clear)
	struct call_tree tree = call_tree_of(
		path, &(struct query){ .event = session->query.event },
		&(struct tree_shape){ .least_share = LEAST_SHARE,
				      .most_nodes = PATH_PROCESSES,
				      .is_keyed = true });

	say_note("The processes that the run waited for:");
	vec_each (branch, &tree.branches)
		if (call_tree_caption(&tree, branch->node))
			say_process(&tree, branch);
	say_note("The functions, summed over all processes:");
}

// Whether a table has a row for the first place's function only on request.
static bool leads_with_inlined(const struct profile *prof,
			       const struct places *places)
{
	vec_each (place, &places->all) {
		if (place->is_idle || place->is_repeat)
			continue;
		vec_each (frame, &prof->frames)
			if (frame->function == place->function && frame->outer)
				return true;
		break;
	}
	return false;
}

static void summarize_elapsed(const struct record_job *job,
			      const struct session *session, const char *path)
{
	AUTO(profile_free)
	struct profile *prof = symbolizer_with_inlines(session->loaded.sym,
						       session->prof, true);
	const uint32_t event = session->query.event;
	const bool is_script = runs_commands(prof);
	const char *left_running = job->recorded.result.left_running;
	SCOPED(thread_times_clear) struct thread_times threads = { 0 };
	SCOPED(places_clear) struct places places = { 0 };
	AUTO_FREE char *explanation = elapsed_explain(prof, event);

	thread_times_sum(prof, event, &threads);
	places = places_of(prof, event, &threads);
	say_times(job, prof, &threads);
	if (is_script)
		say_critical_path(session);
	say_places(prof, &places, false,
		   is_script ? SCRIPT_PLACES : FOREGROUND_PLACES);
	say_places(prof, &places, true, is_script ? 0 : BACKGROUND_PLACES);
	if (explanation && !is_script)
		say_note("%s", explanation);
	if (!say_alarms(session))
		say_method(prof);
	say_losses(prof);
	if (left_running)
		say_note("The command left %s running, and the recording ends "
			 "here. Keep a server in the foreground, or use --pid.",
			 left_running);
	record_say_calls(job, session, path);

	const char *mine = leads_with_inlined(prof, &places) ? " --mine" : "";
	const char *busy = threads.idle_ns ? " --busy" : "";

	if (isatty(STDERR_FILENO))
		say_remark(job->opts, "to explore: profkit browse%s%s%s %s",
			   busy, mine,
			   threads.state_ns[STATE_RUNNABLE] >
					   threads.all_ns / STARVED_PART
				   ? " --state running,blocked"
				   : "",
			   path);
	if (is_script)
		say_remark(job->opts,
			   "next: profkit tree --by command --critical-path %s",
			   path);
	else
		say_remark(job->opts, "next: profkit flat%s%s --total %s", busy,
			   mine, path);
}

void record_summarize(const struct record_job *job,
		      const struct session *session)
{
	SCOPED(buffer_clear) struct buffer typed = { 0 };

	escape_path_for_shell(
		&typed, job->journal.is_temporary ? "FILE" : job->journal.path);

	const char *path = buffer_text(&typed);

	if (job->opts->record.gmon) {
		say_times(job, session->prof, NULL);
		say_remark(job->opts, "next: profkit inspect %s", path);
	} else {
		summarize_elapsed(job, session, path);
	}
}
