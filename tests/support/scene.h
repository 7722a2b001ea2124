// Builds a symbolized profile by hand, and audits it.
#pragma once

#include "tests/support/check.h"
#include "writers/audit/verdict.h"

#define TICK_NS (10 * NS_PER_MS)
#define SECONDS(count) round_to_u64((count)*1e9)

struct scene {
	struct profile *prof;
	struct run_times times;
	// What the next rows get.
	struct context context;
	uint32_t module;
	enum location_kind kind;
	// From the latest scene_audit.
	struct audit *audit;
};

// Declares `scene`, with one empty run of a 100 Hz clock, in the module "prog".
#define SCENE(format) SCOPED(scene_clear) struct scene scene = scene_of(format)
struct scene scene_of(const char *format);
void scene_clear(struct scene *scene);

// Starts another run of the same format, for the rows that follow.
void scene_run(struct scene *scene, const char *name);
void scene_fact(struct scene *scene, enum fact fact, uint64_t value);
struct module *scene_module(struct scene *scene);

uint32_t scene_frame(struct scene *scene, const char *function);
// Adds samples at an address, and keeps the run's count and digest.
void scene_samples_at(struct scene *scene, uint32_t frame, uint64_t addr,
		      uint64_t samples);
void scene_samples(struct scene *scene, const char *function, uint64_t samples);
void scene_calls(struct scene *scene, const char *caller, const char *callee,
		 uint64_t calls);

// Audits the first event.
const struct audit *scene_audit(struct scene *scene);
// The gravest finding of that code in a new audit, or null.
const struct finding *scene_finding(struct scene *scene, enum audit_code code);
// Its severity; SEVERITY_OK if there is none.
enum severity scene_severity(struct scene *scene, enum audit_code code);
