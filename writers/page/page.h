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
	// The job's profile with frames for its waits.
	struct profile *prof;
	// The timeline's step, and how many of them lie before it starts.
	uint64_t step_ns, first_step;
	// The step and the rows' times and spans are multiples of this.
	uint64_t grain_ns;
	// A row for each stack that the page holds, with its weight in the
	// job's event or, if it has none, in another. Its samples count the
	// rows of `prof`, of which a large profile has many for each stack.
	struct profile *by_stack;
	// Empty unless the event is elapsed time.
	struct thread_times threads;
	// Of the rows of `prof`. Empty without stacks.
	struct places places;
	struct picture_functions functions;
	// By function of `prof`, its index in `functions`.
	uint32_t *ids;
	// By frame: it is there for the choice of own code. Otherwise it counts
	// for the function that it was inlined into, as in `flat`.
	bool *is_folded;
	struct page_contexts *contexts;
	// The script knows these as frames, by one more than their index.
	TABLE(struct page_line) lines;
	// What script/types.d.ts calls PageData.
	json_t *data;
	// Its stacks and rows.
	struct packed_column *columns;
};

// The place of a context's event among the page's; MOST_EVENTS if it has none.
static inline uint32_t page_event_of(const struct page *page,
				     const struct context *context)
{
	for (uint32_t i = 0; page->job->shown[i]; i++)
		if (page->job->shown[i] == context->event)
			return i;
	return MOST_EVENTS;
}

static inline bool page_holds(const struct page *page,
			      const struct profile *prof, const struct row *row)
{
	return row->cost.weight &&
	       page_event_of(page, row_context(prof, row)) < MOST_EVENTS;
}

// A stack without the frame that stands for its wait.
static inline uint32_t page_sampled_stack(const struct page *page,
					  uint32_t stack)
{
	const enum frame_kind kind = stack_frame(page->prof, stack)->kind;

	return kind == FRAME_BLOCKED || kind == FRAME_RUNNABLE
		       ? page->prof->stacks.at[stack].caller
		       : stack;
}

void page_put_plain_sentences(const struct page *page);
// The verdict and the findings.
void page_put_findings(const struct export_job *job);
// A copy of the text, for the caller to free, without the folders that hold the
// inputs: they mean nothing to whoever gets the page.
char *page_without_folders(const struct export_job *job, const char *text);

// Each of these adds its part of the data, in this order.

void page_add_events(struct page *page);
void page_add_timeline(struct page *page);
// It only fills `threads` and `places`, before `prof` gets frames for waits.
void page_rank_places(struct page *page);
// It only makes `by_stack`, after that.
void page_sum_stacks(struct page *page);
void page_add_sentences(struct page *page);
// It fills `lines`.
void page_add_sources(struct page *page);
// It only makes `columns`.
void page_add_rows(struct page *page);
void page_add_calls(struct page *page);
// As data_put.
void page_put_data(struct page *page, struct task first);
