#include "cli/browser/answers.h"

#include <errno.h>
#include <pthread.h>
#include <signal.h>

#define ANSWERS_KEPT 32

enum answer_state {
	ANSWER_DROPPED,
	ANSWER_QUEUED,
	ANSWER_AWAITED,
	ANSWER_BEGUN,
	ANSWER_READY,
};

struct entry {
	struct answer answer;
	struct question question;
	char *text;
	size_t width;
	enum answer_state progress;
};

struct answers {
	struct browsed *browsed;
	pthread_t thread;

	// The lock guards all that follows, and each entry's progress.
	pthread_mutex_t lock;
	pthread_cond_t changed;
	// The one that was asked for last is last.
	VEC(struct entry *) entries;
	bool has_ended;
};

static void entry_free(struct entry *entry)
{
	screen_clear(&entry->answer.screen);
	error_free(entry->answer.err);
	question_clear(&entry->question);
	free(entry->text);
	free(entry);
}

static struct entry *first_with(const struct answers *answers,
				enum answer_state progress)
{
	vec_each (entry, &answers->entries)
		if ((*entry)->progress == progress)
			return *entry;
	return NULL;
}

static void *work(void *context)
{
	struct answers *answers = context;

	pthread_mutex_lock(&answers->lock);
	while (!answers->has_ended) {
		struct entry *entry =
			first_with(answers, ANSWER_AWAITED)
				?: first_with(answers, ANSWER_QUEUED);

		if (!entry) {
			pthread_cond_wait(&answers->changed, &answers->lock);
			continue;
		}
		entry->progress = ANSWER_BEGUN;
		pthread_mutex_unlock(&answers->lock);
		entry->answer.err =
			question_ask(&entry->question, answers->browsed,
				     entry->width, &entry->answer.screen);
		pthread_mutex_lock(&answers->lock);
		entry->progress = ANSWER_READY;
		pthread_cond_broadcast(&answers->changed);
	}
	pthread_mutex_unlock(&answers->lock);
	return NULL;
}

struct error *answers_new(struct browsed *browsed, struct answers **answers_out)
{
	AUTO_FREE struct answers *answers = xcalloc(1, sizeof(*answers));
	sigset_t blocked, old;

	answers->browsed = browsed;
	pthread_mutex_init(&answers->lock, NULL);
	pthread_cond_init(&answers->changed, NULL);
	// These must interrupt the wait for a key.
	sigemptyset(&blocked);
	sigaddset(&blocked, SIGWINCH);
	sigaddset(&blocked, SIGTSTP);
	pthread_sigmask(SIG_BLOCK, &blocked, &old);
	errno = pthread_create(&answers->thread, NULL, work, answers);
	pthread_sigmask(SIG_SETMASK, &old, NULL);
	if (errno)
		return error_errno("cannot start a thread");
	*answers_out = TAKE(answers);
	return NULL;
}

void answers_free(struct answers *answers)
{
	if (!answers)
		return;
	pthread_mutex_lock(&answers->lock);
	answers->has_ended = true;
	pthread_cond_broadcast(&answers->changed);
	pthread_mutex_unlock(&answers->lock);
	pthread_join(answers->thread, NULL);
	vec_each (entry, &answers->entries)
		entry_free(*entry);
	vec_clear(&answers->entries);
	free(answers);
}

bool answers_cancel_prefetch(struct answers *answers)
{
	pthread_mutex_lock(&answers->lock);
	for (struct entry *entry; (entry = first_with(answers, ANSWER_QUEUED));)
		entry->progress = ANSWER_DROPPED;

	const bool is_busy = first_with(answers, ANSWER_BEGUN);

	pthread_mutex_unlock(&answers->lock);
	return is_busy;
}

static struct entry *take_out(struct answers *answers, size_t index)
{
	struct entry **at = &answers->entries.at[index];
	struct entry *entry = *at;

	memmove(at, at + 1,
		(--answers->entries.len - index) * sizeof(struct entry *));
	return entry;
}

// With the lock held. Its progress becomes at least that.
static struct entry *ask(struct answers *answers,
			 const struct question *question, size_t width,
			 enum answer_state progress)
{
	AUTO_FREE char *text = question_text(question, answers->browsed);
	struct entry *entry = NULL;

	for (size_t i = 0; i < answers->entries.len && !entry; i++)
		if (answers->entries.at[i]->width == width &&
		    !strcmp(answers->entries.at[i]->text, text)) {
			// A prefetch keeps its place in the queue.
			if (progress == ANSWER_QUEUED &&
			    answers->entries.at[i]->progress == progress)
				return answers->entries.at[i];
			entry = take_out(answers, i);
		}
	if (!entry) {
		entry = xcalloc(1, sizeof(*entry));
		*entry = (struct entry){ .question = question_copy(question),
					 .text = TAKE(text),
					 .width = width };
	}
	entry->progress = MAX(entry->progress, progress);
	if (answers->entries.len >= ANSWERS_KEPT &&
	    answers->entries.at[0]->progress != ANSWER_BEGUN)
		entry_free(take_out(answers, 0));
	vec_push(&answers->entries, entry);
	pthread_cond_broadcast(&answers->changed);
	return entry;
}

const struct answer *answers_await(struct answers *answers,
				   const struct question *question,
				   size_t width)
{
	pthread_mutex_lock(&answers->lock);

	const struct entry *entry =
		ask(answers, question, width, ANSWER_AWAITED);

	while (entry->progress != ANSWER_READY)
		pthread_cond_wait(&answers->changed, &answers->lock);
	pthread_mutex_unlock(&answers->lock);
	return &entry->answer;
}

const struct answer *answers_prefetch(struct answers *answers,
				      const struct question *question,
				      size_t width)
{
	pthread_mutex_lock(&answers->lock);

	const struct entry *entry =
		ask(answers, question, width, ANSWER_QUEUED);
	const bool is_ready = entry->progress == ANSWER_READY;

	pthread_mutex_unlock(&answers->lock);
	return is_ready ? &entry->answer : NULL;
}
