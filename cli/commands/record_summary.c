// What `profkit record` says when it is done.
#include <sys/wait.h>

#include "analysis/audit/words.h"
#include "analysis/places.h"
#include "base/buffer.h"
#include "base/escape.h"
#include "cli/commands/record.h"
#include "cli/say.h"
#include "cli/session_audit.h"
#include "writers/elapsed.h"

enum {
	FOREGROUND_PLACES = 5,
	BACKGROUND_PLACES = 2,
};

// A place with less than this share of the first one's time is not listed.
#define LEAST_SHARE 0.01

static void say_indented(const char *text)
{
	say_wrapped(stderr, "  ", "  ", text);
}

static uint64_t sum_of(const struct profile *prof, enum fact fact)
{
	uint64_t sum = 0;

	vec_each (run, &prof->runs)
		sum += fact_get(&run->facts, fact);
	return sum;
}

static void say_times(const struct record_job *job, const struct profile *prof,
		      const struct thread_times *threads)
{
	SCOPED(buffer_clear) struct buffer line = { 0 };

	buffer_printf(&line, "%s elapsed, %s of CPU",
		      DURATION(sum_of(prof, FACT_WALL_NS)),
		      DURATION(sum_of(prof, FACT_CPU_NS)));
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
	static const char *const doings[STATE_COUNT] = {
		[STATE_RUNNING] = "running",
		[STATE_RUNNABLE] = "waiting for a CPU",
		[STATE_BLOCKED] = "waiting",
	};
	AUTO_FREE char *start = xasprintf("%10s  ", DURATION(place->ns));
	AUTO_FREE char *text =
		xasprintf(NAME ", %s%s%s%s", profile_text(prof, place->who),
			  doings[place->state], place->syscall ? " in " : "",
			  profile_text(prof, place->syscall),
			  place->idle ? " (idle threads)" : "");

	say_wrapped(stderr, start, "            ", text);
}

// A wait for a child only repeats the child's own time.
static bool is_background(const struct profile *prof,
			  const struct place_time *place)
{
	const struct span syscall = span_of(profile_text(prof, place->syscall));

	return place->idle || span_is(syscall, "wait4") ||
	       span_is(syscall, "waitid") || span_is(syscall, "vfork");
}

static void say_places(const struct profile *prof, const place_time_vec *places,
		       bool background, unsigned most)
{
	double least_ns = 0;

	vec_each (place, places) {
		if (is_background(prof, place) != background)
			continue;
		if (!most-- || (double)place->ns < least_ns)
			return;
		least_ns = MAX(least_ns, LEAST_SHARE * (double)place->ns);
		say_place(prof, place);
	}
}

static void say_gaps(const struct profile *prof)
{
	static const struct {
		enum fact fact;
		const char *text;
	} gaps[] = {
		{ FACT_PERF_REFUSED, "The system refused perf events, so "
				     "running time has no stacks." },
		{ FACT_PROC_REFUSED, "The system refused to show the stacks of "
				     "some waiting threads." },
		{ FACT_LOST,
		  "The recorder fell behind, and the kernel dropped records." },
	};

	for (size_t i = 0; i < ARRAY_LEN(gaps); i++) {
		AUTO_FREE char *text = xasprintf(
			"%s 'profkit audit' says what to do.", gaps[i].text);

		if (sum_of(prof, gaps[i].fact))
			say_indented(text);
	}
}

static void say_bias(const struct session *session)
{
	AUTO(audit_free) struct audit *audit = findings_alarms_of(session);

	vec_each (finding, &audit->findings) {
		if (finding->code != AUDIT_SHORT_RUNS ||
		    !finding_is_alarm(finding))
			continue;

		AUTO_FREE char *text =
			xasprintf("%s %s: %s", finding->headline, finding->fix,
				  finding->command);

		say_indented(text);
	}
}

static void summarize_elapsed(const struct record_job *job,
			      const struct session *session, const char *path)
{
	struct profile *prof = session->prof;
	const uint32_t event = session->event;
	SCOPED(thread_times_clear) struct thread_times threads = { 0 };
	AUTO_VEC place_time_vec places = { 0 };

	thread_times_sum(prof, event, &threads);
	places_rank(prof, event, &threads, &places);
	say_times(job, prof, &threads);

	AUTO_FREE char *explanation = elapsed_explain(prof, event);

	if (explanation)
		say_indented(explanation);
	say_places(prof, &places, false, FOREGROUND_PLACES);
	say_places(prof, &places, true, BACKGROUND_PLACES);
	say_gaps(prof);
	say_bias(session);
	if (threads.idle_count && threads.idle_count < threads.count)
		say_remark(
			job->opts,
			"next: profkit filter --busy %s | profkit flat --total",
			path);
	else
		say_remark(job->opts, "next: profkit flat --total %s", path);
}

void record_summarize(const struct record_job *job,
		      const struct session *session)
{
	SCOPED(buffer_clear) struct buffer typed = { 0 };

	escape_path_for_shell(&typed, job->journal.path);

	const char *path = buffer_text(&typed);

	if (job->opts->gmon) {
		say_times(job, session->prof, NULL);
		say_remark(job->opts, "next: profkit inspect %s", path);
	} else {
		summarize_elapsed(job, session, path);
	}
}
