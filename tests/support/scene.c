#include "tests/support/scene.h"

#include "readers/reader.h"

static struct facts *current_facts(struct scene *scene)
{
	return profile_facts(scene->prof, scene->context.run);
}

static void start_run(struct scene *scene, const char *name, const char *format)
{
	const struct producer *producer = producer_named(span_of(format));

	scene->context.run = profile_add_run(scene->prof, name, producer);
	scene_fact(scene, FACT_SAMPLES, 0);
	scene_fact(scene, FACT_DIGEST, 0);
	if (producer->traits & BY_MCOUNT)
		scene_fact(scene, FACT_RATE_MILLIHZ, 100000);
}

struct scene scene_of(const char *format)
{
	struct profile *prof = profile_new(FULL_DETAIL);
	const struct module module = {
		.kind = !strcmp(format, "gmon") ? MODULE_GMON : MODULE_FILE,
		.path = profile_string(prof, "prog"),
		.status = BINARY_PROVED,
	};
	struct scene scene = {
		.prof = prof,
		.context = { .period = TICK_NS,
			     .event = profile_event(prof, span_of(EVENT_CPU),
						    span_of(UNIT_NS)) },
		.module = profile_module(prof, &module),
		.kind = LOCATION_POINT,
	};

	start_run(&scene, "first", format);
	return scene;
}

void scene_clear(struct scene *scene)
{
	audit_free(scene->audit);
	profile_free(scene->prof);
}

void scene_run(struct scene *scene, const char *name)
{
	start_run(scene, name,
		  profile_text(scene->prof, scene->prof->runs.at[1].format));
}

void scene_fact(struct scene *scene, enum fact fact, uint64_t value)
{
	fact_set(current_facts(scene), fact, value);
}

struct module *scene_module(struct scene *scene)
{
	return &scene->prof->modules.at[scene->module];
}

uint32_t scene_frame(struct scene *scene, const char *function)
{
	struct profile *prof = scene->prof;
	const struct function named = { .name = profile_string(prof, function),
					.module = profile_module_name(
						prof, scene->module) };

	return profile_frame(
		prof,
		&(struct frame){ .function = profile_function(prof, &named),
				 .file = profile_string(prof, "prog.c") });
}

static uint32_t stack_at(struct scene *scene, uint32_t caller, uint32_t frame,
			 uint64_t addr)
{
	const struct location location = { addr, scene->module, scene->kind,
					   .given = frame, .frame = frame };

	return profile_stack(scene->prof, caller,
			     profile_location(scene->prof, &location));
}

void scene_samples_at(struct scene *scene, uint32_t frame, uint64_t addr,
		      uint64_t samples)
{
	struct facts *facts = current_facts(scene);
	const uint64_t record[] = { addr, samples };

	profile_add(
		scene->prof,
		&(struct row){ TIME_UNKNOWN,
			       stack_at(scene, 0, frame, addr),
			       profile_context(scene->prof, &scene->context),
			       { .samples = samples,
				 .weight = samples * scene->context.period } });
	fact_add(facts, FACT_SAMPLES, samples);
	fact_set(facts, FACT_DIGEST,
		 hash_bytes(record, sizeof(record),
			    fact_get(facts, FACT_DIGEST)));
}

void scene_samples(struct scene *scene, const char *function, uint64_t samples)
{
	const uint32_t frame = scene_frame(scene, function);

	scene_samples_at(scene, frame, UINT64_C(4096) * frame, samples);
}

void scene_calls(struct scene *scene, const char *caller, const char *callee,
		 uint64_t calls)
{
	const struct context arcs = { .event = scene->context.event,
				      .run = scene->context.run,
				      .arcs = true };
	const uint32_t from = stack_at(scene, 0, scene_frame(scene, caller), 0);

	profile_add(scene->prof,
		    &(struct row){ TIME_UNKNOWN,
				   stack_at(scene, from,
					    scene_frame(scene, callee), 0),
				   profile_context(scene->prof, &arcs),
				   { .calls = calls } });
	fact_add(current_facts(scene), FACT_CALLS_DIGEST,
		 hash_bytes(callee, strlen(callee), calls) / 64);
}

const struct audit *scene_audit(struct scene *scene)
{
	audit_free(scene->audit);
	scene->audit = audit_new(&(struct audit_request){
		.prof = scene->prof, .event = 1, .times = scene->times });
	return scene->audit;
}

const struct finding *scene_finding(struct scene *scene, enum audit_code code)
{
	const struct audit *audit = scene_audit(scene);

	vec_each (finding, &audit->findings)
		if (finding->code == code)
			return finding;
	return NULL;
}

enum severity scene_severity(struct scene *scene, enum audit_code code)
{
	const struct finding *finding = scene_finding(scene, code);

	return finding ? finding->severity : SEVERITY_OK;
}
