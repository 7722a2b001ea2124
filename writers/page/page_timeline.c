// The steps of the page's timeline.
#include "model/spans.h"
#include "writers/page/page.h"

// Each step costs bytes in every stack that was sampled in it.
#define USUAL_STEPS 400
#define MOST_ASKED_STEPS 4000
// A few timestamps can have a larger divisor by chance.
#define COARSEST_INPUT_STEP_NS (100 * NS_PER_MS)

struct timeline_range {
	// The first and the last moment; the first is TIME_UNKNOWN if there are
	// no timestamps.
	uint64_t first_ns, last_ns;
	// What all timestamps and spans are multiples of.
	uint64_t grain_ns;
};

static struct timeline_range range_of(const struct page *page)
{
	const struct export_job *job = page->job;
	struct timeline_range range = {
		TIME_UNKNOWN,
		.grain_ns = job->time_step_ns ?: COARSEST_INPUT_STEP_NS
	};

	vec_each (row, &job->prof->rows) {
		if (!page_holds(page, job->prof, row) ||
		    row->time_ns == TIME_UNKNOWN)
			continue;

		const uint64_t span_ns = row_span_ns(job->prof, row);

		range.first_ns = MIN(range.first_ns, row->time_ns);
		range.last_ns =
			MAX(range.last_ns,
			    add_saturating(row->time_ns, span_ns - !!span_ns));
		range.grain_ns = common_divisor(
			span_ns, common_divisor(row->time_ns, range.grain_ns));
	}
	return range;
}

// The grain times 1, 2, 5, 10, 20 and so on.
static uint64_t choose_step(const struct timeline_range *range,
			    uint64_t most_steps)
{
	static const uint64_t factors[] = { 1, 2, 5 };
	const uint64_t least_ns =
		(range->last_ns - range->first_ns) / most_steps;

	for (uint64_t unit_ns = range->grain_ns;; unit_ns *= 10)
		for (size_t i = 0; i < ARRAY_LEN(factors); i++)
			if (factors[i] * unit_ns > least_ns)
				return factors[i] * unit_ns;
}

void page_add_timeline(struct page *page)
{
	const struct export_job *job = page->job;
	const struct timeline_range range = range_of(page);
	uint64_t step_ns = 0, steps = 0;

	if (range.first_ns != TIME_UNKNOWN) {
		step_ns =
			choose_step(&range, job->time_step_ns ? MOST_ASKED_STEPS
							      : USUAL_STEPS);
		page->first_step = range.first_ns / step_ns;
		steps = range.last_ns / step_ns - page->first_step + 1;
	}
	if (steps && job->time_step_ns && step_ns != job->time_step_ns)
		remarks_add(job->remarks,
			    "a page has at most %d steps of time, so each is "
			    "%g ms",
			    MOST_ASKED_STEPS, (double)step_ns / NS_PER_MS);
	page->step_ns = step_ns;
	page->grain_ns = range.grain_ns;
	json_object_update_new(
		page->data,
		json_pack("{s:f, s:I, s:f, s:I}", "stepNs", (double)step_ns,
			  "grains",
			  (json_int_t)(step_ns / MAX(range.grain_ns, 1U) ?: 1),
			  "firstStep", (double)page->first_step, "steps",
			  (json_int_t)steps));
}
