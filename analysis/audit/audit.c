// The upkeep of findings.
#include "analysis/audit/rules.h"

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

struct audit *audit_new(const struct audit_request *request)
{
	struct audit *audit = xcalloc(1, sizeof(*audit));
	SCOPED(survey_clear) struct survey survey = { 0 };

	survey_init(&survey, request, audit);
	audit->inputs = xstrdup(request->inputs ?: "FILE");
	audit->profiles = xstrdup(request->profiles ?: "FILE");
	audit->traits = survey.traits;
	audit->is_exact = survey.method == EVENT_EXACT;
	audit->is_static = survey_program_has(&survey, TRAIT_STATIC);
	audit->has_modules = has_modules(&survey);
	audit->timer_tick_ns = survey_fact(&survey, FACT_TIMER_TICK_NS, NULL);
	audit->has_stacks = survey.has_stacks && request->prof->detail.stacks;
	rules_apply(&survey);
	verdict_weigh_together(audit);
	vec_sort(&audit->findings, compare_findings, NULL);
	// That is slow to tell, and only a fix needs it.
	audit->is_from_linux =
		audit->findings.len &&
		audit->findings.at->severity <= (request->alarms_only
							 ? SEVERITY_NOTE
							 : SEVERITY_SKIPPED) &&
		survey_is_from_linux(&survey);
	return audit;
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
