#include "analysis/audit/survey.h"

static void add_unnamed(struct survey *survey, const struct row *row)
{
	const struct profile *prof = survey->prof;
	const struct frame *frame = stack_frame(prof, row->stack);
	const struct unnamed key = {
		.reason = frame->reason,
		.state = frame->reason == REASON_NO_STACK
				 ? row_context(prof, row)->state
				 : STATE_NONE,
		.name = prof->functions.at[frame->function].module,
		.mark = frame->reason == REASON_NO_STACK &&
					strcmp(function_name(prof,
							     frame->function),
					       UNKNOWN_NAME) != 0
				? frame->function
				: 0,
		.module = stack_location(prof, row->stack)->module,
	};

	survey_add_weight(
		survey, row,
		&table_entry_before(&survey->unnamed, &key, module)->weight);
}

static void add_row(struct survey *survey, const struct row *row)
{
	const struct profile *prof = survey->prof;
	const struct context *context = row_context(prof, row);
	const struct stack *stack = &prof->stacks.at[row->stack];

	if (context->arcs) {
		survey->total.calls += row->cost.calls;
		survey->by_location[stack->location].calls += row->cost.calls;
		survey->has_arcs = true;
		return;
	}
	cost_add(&survey->total, &row->cost);
	cost_add(&survey->by_location[stack->location], &row->cost);
	survey->has_stacks |= stack->caller || context->unwind != UNWIND_NONE;
	survey->uncounted |= context->uncounted && row->cost.weight;
	survey_add_weight(survey, row,
			  &survey->weight_by_unwind[context->unwind]);
	if (context->state <= STATE_RUNNING) {
		cost_add(&survey->running, &row->cost);
		survey->running_by_module[stack_location(prof, row->stack)
						  ->module] += row->cost.weight;
	}
	if (row->cost.weight && stack_frame(prof, row->stack)->reason)
		add_unnamed(survey, row);
}

static void sum_locations(struct survey *survey)
{
	const struct profile *prof = survey->prof;

	for (size_t i = 1; i < prof->locations.len; i++) {
		const struct location *location = &prof->locations.at[i];
		const struct frame *frame = &prof->frames.at[location->frame];

		cost_add(&survey->by_function[frame->function],
			 &survey->by_location[i]);
		cost_add(&survey->by_module[location->module],
			 &survey->by_location[i]);
	}
}

// A run counts unless all that it holds is known to be of other events.
static void choose_runs(struct survey *survey)
{
	const struct profile *prof = survey->prof;
	AUTO_FREE bool *has_ours = xcalloc(prof->runs.len, sizeof(bool));
	AUTO_FREE bool *has_any = xcalloc(prof->runs.len, sizeof(bool));

	vec_each (context, &prof->contexts) {
		has_any[context->run] = true;
		has_ours[context->run] |=
			context->event == survey->request->event;
	}
	for (uint32_t run = 1; run < prof->runs.len; run++) {
		if (has_any[run] && !has_ours[run] && survey->request->event)
			continue;
		vec_push(&survey->runs, run);
		survey->traits |= prof->runs.at[run].traits;
		survey->shared_traits &= prof->runs.at[run].traits;
	}
}

static bool has_states(const struct profile *prof, uint32_t event)
{
	vec_each (context, &prof->contexts)
		if (context->event == event && context->state)
			return event_is_wall(prof, event);
	return event_is_wall(prof, event) &&
	       profile_declares(prof, MEASURES_THREADS);
}

static uint64_t stated_period(const struct profile *prof, uint32_t event)
{
	uint64_t period = 0;

	vec_each (context, &prof->contexts) {
		if (context->event != event || !context->period ||
		    context->state > STATE_RUNNING)
			continue;
		if (period && period != context->period)
			return 0;
		period = context->period;
	}
	return period;
}

void survey_init(struct survey *survey, const struct audit_request *request,
		 struct audit *audit)
{
	const struct profile *prof = request->prof;
	const uint32_t event = request->event;

	*survey = (struct survey){
		.request = request,
		.prof = prof,
		.audit = audit,
		.shared_traits = UINT32_MAX,
		.measure = event ? prof->events.at[event].measure
				 : MEASURE_CPU_TIME,
		.method = prof->events.at[event].method,
		.is_clock =
			event && event_is_clock(prof, event) &&
			(prof->events.at[event].measure == MEASURE_CPU_TIME ||
			 has_states(prof, event)),
		.stated_period = stated_period(prof, event),
		.is_wall = event && has_states(prof, event),
		.by_location =
			xcalloc(prof->locations.len, sizeof(struct cost)),
		.by_function =
			xcalloc(prof->functions.len, sizeof(struct cost)),
		.by_module = xcalloc(prof->modules.len, sizeof(struct cost)),
		.running_by_module =
			xcalloc(prof->modules.len, sizeof(uint64_t)),
		.samples_by_event = xcalloc(prof->events.len, sizeof(uint64_t)),
	};
	vec_each (row, &prof->rows) {
		const uint32_t its_event = row_context(prof, row)->event;

		survey->samples_by_event[its_event] +=
			MAX(row->cost.samples, row->cost.weight ? 1U : 0U);
		if (its_event == event)
			add_row(survey, row);
	}
	sum_locations(survey);
	choose_runs(survey);
}

void survey_clear(struct survey *survey)
{
	free(survey->by_location);
	free(survey->by_function);
	free(survey->by_module);
	free(survey->running_by_module);
	free(survey->samples_by_event);
	table_clear(&survey->unnamed);
	vec_clear(&survey->runs);
}

double survey_share(const struct survey *survey, uint64_t weight)
{
	return survey->total.weight
		       ? (double)weight / (double)survey->total.weight
		       : 0;
}

void survey_add_weight(const struct survey *survey, const struct row *row,
		       struct weight_sum *sum)
{
	sum->all += row->cost.weight;
	if (row_context(survey->prof, row)->state <= STATE_RUNNING)
		sum->running += row->cost.weight;
}

uint64_t survey_fact(const struct survey *survey, enum fact fact,
		     size_t *knowing_out)
{
	uint64_t sum = 0;
	size_t knowing = 0;

	vec_each (run, &survey->runs) {
		const struct facts *facts = &survey->prof->runs.at[*run].facts;

		knowing += fact_known(facts, fact);
		sum = add_saturating(sum, fact_get(facts, fact));
	}
	if (knowing_out)
		*knowing_out = knowing;
	return sum;
}

const struct run *survey_run_with(const struct survey *survey, enum fact fact,
				  size_t *count_out)
{
	const struct run *first = NULL;

	*count_out = 0;
	vec_each (run, &survey->prof->runs)
		if (fact_get(&run->facts, fact) && !(*count_out)++)
			first = run;
	return first;
}

double survey_period_ns(const struct survey *survey)
{
	if (!survey->is_clock || survey->uncounted)
		return 0;
	// A saved report's rows may hold halves of samples.
	if (survey->running.samples &&
	    !(survey_has(survey, BY_MCOUNT) && survey->stated_period))
		return (double)survey->running.weight /
		       (double)survey->running.samples;
	return (double)survey->stated_period;
}

bool survey_is_reshaped(const struct survey *survey)
{
	const struct event *event =
		&survey->prof->events.at[survey->request->event];

	return event->filtered.weight || event->missing.weight ||
	       event->surplus.weight;
}

bool survey_program_has(const struct survey *survey, enum trait trait)
{
	vec_each (module, &survey->prof->modules)
		if (module_is_gmon(module) && module_has(module, trait))
			return true;
	return false;
}

bool survey_calls_library(const struct survey *survey)
{
	const struct profile *prof = survey->prof;

	for (size_t i = 1; i < prof->locations.len; i++) {
		const struct location *at = &prof->locations.at[i];
		const struct module *module = &prof->modules.at[at->module];

		if (survey->by_location[i].calls &&
		    module->kind == MODULE_GMON && module->high &&
		    (at->addr < module->low || at->addr > module->high))
			return true;
	}
	return false;
}

uint64_t survey_weight_in(const struct survey *survey, enum runtime_role role,
			  uint32_t *heaviest_out)
{
	uint64_t sum = 0;
	uint64_t most = 0;

	for (uint32_t i = 1; i < survey->prof->functions.len; i++) {
		const uint64_t weight = survey->by_function[i].weight;

		if (!weight ||
		    !runtime_has_role(span_of(function_name(survey->prof, i)),
				      role))
			continue;
		sum += weight;
		if (weight > most) {
			most = weight;
			*heaviest_out = i;
		}
	}
	return sum;
}

void survey_top(const struct survey *survey, size_t most, u32_vec *top_out)
{
	top_out->len = 0;
	for (uint32_t i = 1; i < survey->prof->functions.len; i++) {
		const uint64_t weight = survey->by_function[i].weight;

		if (!weight ||
		    !strcmp(function_name(survey->prof, i), UNKNOWN_NAME))
			continue;
		vec_push(top_out, i);
		for (uint32_t *at = &vec_last(top_out);
		     at > top_out->at &&
		     survey->by_function[at[-1]].weight < weight;
		     at--) {
			at[0] = at[-1];
			at[-1] = i;
		}
		top_out->len = MIN(top_out->len, most);
	}
}

bool survey_is_from_linux(const struct survey *survey)
{
	if (survey_fact(survey, FACT_NOT_LINUX, NULL))
		return false;
	if (survey_has(survey, BY_PERF | MEASURES_THREADS))
		return true;
	for (uint32_t i = 1; i < survey->prof->functions.len; i++)
		if (runtime_has_role(span_of(function_name(survey->prof, i)),
				     ROLE_NOT_LINUX))
			return false;
	return true;
}

bool module_is_installed(const struct survey *survey,
			 const struct module *module)
{
	const char *path = survey_text(survey, module->path);
	const struct span start = span_of(path);

	return module_is_kernel(module) || module->kind == MODULE_VDSO ||
	       runtime_is_system_module(path) ||
	       span_starts(start, "/usr/bin/") ||
	       span_starts(start, "/usr/sbin/") ||
	       span_starts(start, "/usr/lib") || span_starts(start, "/bin/") ||
	       span_starts(start, "/sbin/");
}

const char *module_label(const struct survey *survey,
			 const struct module *module)
{
	if (module_is_gmon(module) && module->binary)
		return survey_text(survey, module->binary);
	if (module->kind == MODULE_KERNEL)
		return "the kernel";
	return module->path ? survey_text(survey, module->path) : "the program";
}
