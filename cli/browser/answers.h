// The browser's answers. A thread works them out, one at a time, and is the
// only one to touch the profile. So it can look ahead while the user reads.
#pragma once

#include "cli/browser/question.h"

struct answer {
	struct screen screen;
	// Null unless the command failed.
	struct error *err;
};

struct answers;

// It borrows what is browsed.
MUST_CHECK struct error *answers_new(struct browsed *browsed,
				     struct answers **answers_out);
// Waits for the one that is being worked out.
void answers_free(struct answers *answers);
// Drops what was only prefetched. True if an answer is still being worked out.
bool answers_cancel_prefetch(struct answers *answers);

// An answer stays good while it is among the last few that were asked for.
const struct answer *answers_await(struct answers *answers,
				   const struct question *question,
				   size_t width);
// Null if it is not ready. It is then worked out when nothing is awaited.
const struct answer *answers_prefetch(struct answers *answers,
				      const struct question *question,
				      size_t width);
