// The sentences of the first screen, which are those of record's summary. The
// script sums the time of each one's parts, so that they follow the reader's
// choice.
#include "writers/page/markup.h"
#include "writers/page/page.h"
#include "writers/words.h"

// For a reader without scripts.
#define PLAIN_SENTENCES_OF_A_KIND 10

void page_rank_places(struct page *page)
{
	const struct export_job *job = page->job;

	if (event_is_wall(job->prof, job->event))
		thread_times_sum(job->prof, job->event, &page->threads);
	if (job->has_stacks)
		page->places =
			places_of(page->prof, job->event, &page->threads);
}

// Where all time is in own code, the table says the same. Where none is, there
// is nobody to name.
static bool tells_more_than_table(const struct page *page)
{
	bool names_function = false;

	vec_each (place, &page->places.all) {
		if (place->state != STATE_RUNNING)
			return true;
		names_function |= place->function != 0;
	}
	vec_each (row, &page->by_stack->rows) {
		const uint32_t function =
			stack_frame(page->prof, row->stack)->function;

		if (page->functions.list.at[page->ids[function]].kind !=
		    TIME_OWN)
			return names_function;
	}
	return false;
}

static json_t *words_of(const struct page *page, str_id words)
{
	AUTO_FREE char *text = page_without_folders(
		page->job, profile_text(page->prof, words));

	return data_text(text);
}

static json_t *ladder_of(const struct share_words *step)
{
	json_t *ladder = json_array();

	for (; step->words; step++)
		json_array_append_new(
			ladder, json_pack("[f s]", step->least, step->words));
	return ladder;
}

static json_t *sentence_of(const struct page *page,
			   const struct place_time *place)
{
	json_t *sentence = json_pack(
		"{s:o, s:o}", "who",
		place->function ? json_integer(page->ids[place->function])
				: words_of(page, place->who),
		"words", words_of(page, place->bare));

	if (place->state != STATE_RUNNING)
		json_object_set_new(sentence, "wait",
				    json_pack("{s:s, s:o, s:o}", "plural",
					      place->plural ?: "", "ending",
					      words_of(page, place->ending),
					      "held", ladder_of(place->held)));
	data_set_flag(sentence, "isRunnable", place->state == STATE_RUNNABLE);
	data_set_flag(sentence, "isIdle", place->is_idle);
	data_set_flag(sentence, "isRepeat", place->is_repeat);
	return sentence;
}

static json_t *part_of(const struct page *page, const struct place_part *part)
{
	if (!part->object && !part->holder)
		return json_pack("[I]", (json_int_t)part->place);
	return json_pack("[I o o o]", (json_int_t)part->place,
			 words_of(page, part->object),
			 words_of(page, part->holder),
			 words_of(page, part->holder_function));
}

void page_add_sentences(struct page *page)
{
	json_t *sentences = json_array(), *parts = json_array();

	vec_each (place, &page->places.all)
		json_array_append_new(sentences, sentence_of(page, place));
	vec_each (part, &page->places.parts)
		json_array_append_new(parts, part_of(page, part));
	json_object_update_new(page->data,
			       json_pack("{s:o, s:o, s:o, s:b}", "sentences",
					 sentences, "parts", parts, "heldIn",
					 ladder_of(place_held_in), "hasSummary",
					 tells_more_than_table(page)));
}

void page_put_plain_sentences(const struct page *page)
{
	const struct export_job *job = page->job;
	// What ran, what waited, and what waited in the background.
	size_t counts[3] = { 0 };

	if (!tells_more_than_table(page))
		return;
	fputs("<noscript><h2>What ran and what waited</h2><ul>\n", job->out);
	vec_each (place, &page->places.all) {
		const size_t kind =
			place->state == STATE_RUNNING
				? 0
				: 1U + (place->is_idle || place->is_repeat);

		if (place->state == STATE_RUNNABLE || !place->ns ||
		    counts[kind]++ >= PLAIN_SENTENCES_OF_A_KIND)
			continue;

		AUTO_FREE char *whole = xasprintf(
			NAME " %s%s", profile_text(page->prof, place->who),
			profile_text(page->prof, place->doing),
			place->is_idle ? " (idle)" : "");
		AUTO_FREE char *text = page_without_folders(job, whole);

		fputs("<li><b>", job->out);
		markup_put_amount(job, place->ns);
		fputs("</b> ", job->out);
		markup_put_raw(job->out, text);
		fputs("</li>\n", job->out);
	}
	fputs("</ul></noscript>\n", job->out);
}
