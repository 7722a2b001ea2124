// The events that the page sets side by side, and which two make its ratio.
#include "writers/page/page.h"
#include "writers/table/ratios.h"

void page_add_events(struct page *page)
{
	const struct export_job *job = page->job;
	const struct profile *prof = job->prof;
	const uint32_t pair[] = { job->shown[job->ratio_is_turned],
				  job->shown[!job->ratio_is_turned] };
	json_t *events = json_array();

	if (job->shown[1])
		json_object_set_new(page->data, "ratio",
				    json_pack("{s:i, s:i, s:s*}", "over",
					      job->ratio_is_turned, "under",
					      !job->ratio_is_turned, "words",
					      ratios_words(prof, pair)));
	for (size_t i = 0; !i || job->shown[i]; i++) {
		const uint32_t event = job->shown[i];
		json_t *one = json_pack("{s:o}", "name",
					data_text(event_name(prof, event)));

		data_set_flag(one, "hasSamples", !job->events[event].uncounted);
		data_set_flag(one, "isExact", job->events[event].is_exact);
		json_array_append_new(events, one);
	}
	json_object_set_new(page->data, "events", events);
}
