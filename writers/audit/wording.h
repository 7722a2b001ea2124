// Puts the audit's findings into words. They may quote an input, so they are
// escaped when printed.
#pragma once

#include "analysis/audit/audit.h"
#include "base/buffer.h"

enum finding_part {
	// What happened, in a sentence that can stand alone, and then in more.
	PART_HEADLINE,
	PART_DETAIL,
	// What to do, and a command that does it. Only a warning, an error or a
	// skipped check is sure to have the first.
	PART_FIX,
	PART_COMMAND,
	// The first two together, and the last two.
	PART_MESSAGE,
	PART_ADVICE,
};

// Good until `scratch` next changes; null if the finding has no such part.
const char *finding_text(const struct audit *audit,
			 const struct finding *finding, enum finding_part part,
			 struct buffer *scratch);

// A part of a statement's entry in words.txt, as it stands; empty if it has
// none.
struct span words_for(enum statement_id id, const char *part);
// Appends why a finding spoils a part of the verdict, in a few words or none.
void finding_put_reason(struct buffer *out, const struct audit *audit,
			const struct finding *finding);
