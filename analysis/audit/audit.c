// The upkeep of findings.
#include "analysis/audit/rules.h"
#include "analysis/callgraph.h"

// Running time is judged by itself from this part of the run's wall time.
#define NOTABLE_RUNNING 0.1

const char *const severity_names[SEVERITY_COUNT] = {
	[SEVERITY_ERROR] = "error", [SEVERITY_WARNING] = "warning",
	[SEVERITY_NOTE] = "note",   [SEVERITY_SKIPPED] = "skipped",
	[SEVERITY_OK] = "ok",
};

struct extent survey_extent(const struct survey *survey,
			    struct weight_sum weight)
{
	const double running_ns = (double)survey->running.weight;
	const bool running_counts =
		survey->running.weight &&
		survey->running.weight < survey->total.weight &&
		survey->running.samples >= MEANINGFUL_SAMPLES &&
		running_ns >=
			NOTABLE_RUNNING * (double)survey->audit->budget.wall_ns;

	return (struct extent){ survey_share(survey, weight.all),
				running_counts
					? (double)weight.running / running_ns
					: 0 };
}

struct finding *report(const struct survey *survey, enum statement_id id,
		       struct figures figures)
{
	struct audit *audit = survey->audit;
	struct finding finding = { .code = survey->code,
				   .decimals = rule_decimals(survey->code),
				   .cause = AUDIT_NO_CODE };

	verdict_add(&finding, id, figures);
	vec_push(&audit->findings, finding);
	return &vec_last(&audit->findings);
}

static int compare_findings(const void *left, const void *right, void *unused)
{
	const struct finding *a = left;
	const struct finding *b = right;
	const bool alarms = finding_is_alarm(a) && finding_is_alarm(b);
	const int orders[] = {
		alarms ? COMPARE(b->leads, a->leads) : 0,
		alarms ? COMPARE(b->cause == AUDIT_NO_CODE,
				 a->cause == AUDIT_NO_CODE)
		       : 0,
		COMPARE(a->severity, b->severity),
		COMPARE(finding_is_minor(a), finding_is_minor(b)),
		COMPARE(b->unchecked && b->is_remarked,
			a->unchecked && a->is_remarked),
		COMPARE(b->harms == HARMS_BOTH, a->harms == HARMS_BOTH),
		// Checks that are skipped for one reason stand together.
		a->severity == SEVERITY_SKIPPED
			? COMPARE(a->said.at->id, b->said.at->id)
			: 0,
		COMPARE(b->weight, a->weight),
		COMPARE(a->code, b->code),
		COMPARE(a->said.at->id, b->said.at->id),
	};

	(void)unused;
	for (size_t i = 0; i < ARRAY_LEN(orders); i++)
		if (orders[i])
			return orders[i];
	return 0;
}

static bool has_modules(const struct survey *survey)
{
	size_t count = 0;
	double share = 0;

	for (size_t i = 1; i < survey->prof->modules.len; i++) {
		const struct module *module = &survey->prof->modules.at[i];

		if (!survey->by_module[i].weight || !module->path)
			continue;
		count++;
		share += survey_share(survey, survey->by_module[i].weight);
	}
	return count > 1 && share > 1 - NOTABLE_SHARE;
}

static void judge(struct survey *survey)
{
	const struct audit_request *request = survey->request;
	struct audit *audit = survey->audit;

	audit->inputs = xstrdup(request->inputs ?: "FILE");
	audit->profiles = xstrdup(request->profiles ?: "FILE");
	audit->traits = survey->traits;
	audit->is_exact = survey->method == EVENT_EXACT;
	audit->is_static = survey_program_has(survey, TRAIT_STATIC);
	audit->has_modules = has_modules(survey);
	audit->timer_tick_ns = survey_fact(survey, FACT_TIMER_TICK_NS, NULL);
	audit->has_stacks = survey->has_stacks && request->prof->detail.stacks;
	rules_apply(survey);
	verdict_weigh_together(audit);
	vec_sort(&audit->findings, compare_findings, NULL);
	// That is slow to tell, and only a fix needs it.
	audit->is_from_linux =
		audit->findings.len &&
		audit->findings.at->severity <= (request->alarms_only
							 ? SEVERITY_NOTE
							 : SEVERITY_SKIPPED) &&
		survey_is_from_linux(survey);
}

struct auditing {
	const struct audit_request *request;
	struct audit *audit;
	struct survey survey;
	struct callgraph *calls;
};

static void link_calls(void *context)
{
	struct auditing *work = context;

	work->calls = callgraph_new(work->request->prof, work->request->event,
				    KEY_FUNCTION);
}

static void survey_after_task(void *context)
{
	struct auditing *work = context;

	task_run(work->request->meanwhile);
	survey_init(&work->survey, work->request, work->audit);
}

static void survey_and_judge(void *context)
{
	struct auditing *work = context;

	survey_init(&work->survey, work->request, work->audit);
	judge(&work->survey);
}

static bool needs_call_graph(const struct audit_request *request)
{
	vec_each (context, &request->prof->contexts)
		if (context->arcs && context->event == request->event)
			return !request->alarms_only &&
			       profile_declares(request->prof, BY_MCOUNT);
	return false;
}

// The call graph takes longer than all the rest.
struct audit *audit_new(const struct audit_request *request)
{
	const size_t rows = request->prof->rows.len;
	struct auditing work = { request,
				 .audit = xcalloc(1, sizeof(*work.audit)) };

	if (needs_call_graph(request)) {
		run_together(rows, (struct task){ survey_after_task, &work },
			     (struct task){ link_calls, &work });
		work.survey.calls = work.calls;
		judge(&work.survey);
	} else {
		run_together(request->meanwhile.run ? rows : 0,
			     request->meanwhile,
			     (struct task){ survey_and_judge, &work });
	}
	callgraph_free(work.calls);
	survey_clear(&work.survey);
	return work.audit;
}

void audit_free(struct audit *audit)
{
	if (!audit)
		return;
	vec_each (finding, &audit->findings) {
		vec_each (said, &finding->said) {
			const char **texts[] = { FIGURE_TEXTS(&said->figures) };

			for (size_t i = 0; i < ARRAY_LEN(texts); i++)
				free((char *)*texts[i]);
		}
		vec_clear(&finding->said);
	}
	vec_clear(&audit->findings);
	free(audit->inputs);
	free(audit->profiles);
	free(audit);
}

struct audit *audit_of_unreadable(const char *cause)
{
	struct audit *audit = xcalloc(1, sizeof(*audit));
	const struct survey survey = { .audit = audit,
				       .code = AUDIT_UNREADABLE };

	REPORT(&survey, UNREADABLE, .name = cause);
	return audit;
}

void audit_allow(struct audit *audit, enum audit_code code)
{
	vec_each (finding, &audit->findings) {
		if (finding->code != code || !finding_is_alarm(finding))
			continue;
		finding->severity = SEVERITY_NOTE;
		ADD(finding, ALLOWED);
	}
	vec_sort(&audit->findings, compare_findings, NULL);
}
