// The parts of the HTML page that html.c does not write itself.
#pragma once

#include "analysis/places.h"
#include "writers/export/export.h"
#include "writers/page/data.h"

// A line of a function whose source the page holds.
struct page_line {
	uint32_t function;
	str_id file;
	uint32_t line;
};

struct page {
	const struct export_job *job;
	// The job's profile in the timeline's steps, with frames for its waits.
	struct profile *prof;
	// The steps of time that lie before the timeline starts.
	uint64_t first_step;
	// Empty unless the event is elapsed time.
	struct thread_times threads;
	// Empty without stacks. The second is indexed by row of `prof`.
	place_time_vec places;
	u32_vec place_of_row;
	struct picture_functions functions;
	// By function of `prof`, its index in `functions`.
	uint32_t *ids;
	// By frame: the symbolizer found it inlined, for the choice of own
	// code. Otherwise it counts for the function around it, as in `flat`.
	bool *is_folded;
	// The script knows these as frames, by one more than their index.
	TABLE(struct page_line) lines;
	// What script/types.d.ts calls PageData.
	json_t *data;
};

// The verdict and the findings.
void page_put_findings(const struct export_job *job);
// A copy of the text, for the caller to free, without the folders that hold the
// inputs: they mean nothing to whoever gets the page.
char *page_without_folders(const struct export_job *job, const char *text);

// Each of these adds its part of the data, in this order.

// It makes `prof`.
void page_add_timeline(struct page *page);
// It only fills `threads` and the places, before `prof` gets frames for waits.
void page_rank_places(struct page *page);
void page_add_sentences(struct page *page);
// It fills `lines`.
void page_add_sources(struct page *page);
void page_add_calls(struct page *page);
// It writes all the data, and releases it.
void page_put_rows(struct page *page);
