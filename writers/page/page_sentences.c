// The sentences of the first screen, which are those of record's summary. The
// script sums each one's time, so that they follow the reader's choice.
#include "writers/page/page.h"

void page_rank_places(struct page *page)
{
	const struct export_job *job = page->job;

	if (event_is_wall(job->prof, job->event))
		thread_times_sum(job->prof, job->event, &page->threads);
	if (job->has_stacks)
		places_rank(page->prof, job->event, &page->threads,
			    &page->places, &page->place_of_row);
}

void page_add_sentences(struct page *page)
{
	json_t *sentences = json_array();

	vec_each (place, &page->places) {
		AUTO_FREE char *words = page_without_folders(
			page->job, profile_text(page->prof, place->doing));
		json_t *sentence = json_pack(
			"{s:o, s:o}", "who",
			place->function
				? json_integer(page->ids[place->function])
				: data_text(
					  profile_text(page->prof, place->who)),
			"words", data_text(words));

		data_set_flag(sentence, "isWait",
			      place->state != STATE_RUNNING);
		data_set_flag(sentence, "isIdle", place->is_idle);
		data_set_flag(sentence, "isRepeat", place->is_repeat);
		json_array_append_new(sentences, sentence);
	}
	json_object_set_new(page->data, "sentences", sentences);
}
