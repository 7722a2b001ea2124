// Text and data inside HTML and SVG.
#pragma once

#include <jansson.h>

#include "writers/export/export.h"

// Writes text that stays text in an element or a double-quoted attribute. It
// must have been escaped for the terminal.
void markup_put(FILE *out, struct span text);
// The same for text as an input gave it.
void markup_put_raw(FILE *out, const char *text);
// An element's text from which a script can parse the value, which it releases.
void markup_put_json(FILE *out, json_t *value);

// The start of a page, whose title is escaped for the terminal, and its end.
void markup_put_head(FILE *out, const char *title);
void markup_put_footer(FILE *out);

void markup_put_amount(const struct export_job *job, uint64_t weight);
// Appends what follows the total, such as " of cpu-clock, in 1250 samples".
void markup_describe_total(struct buffer *out, const struct export_job *job);

// Whether the audit found all seconds off by one factor.
bool markup_seconds_are_wrong(const struct export_job *job);

struct correction {
	// What the seconds must be multiplied by; zero if that is not known.
	double factor;
	// Such as " if it had one thread"; empty if it holds in any case.
	const char *condition;
};

struct correction markup_correction(const struct export_job *job);
// Appends the corrected total, such as "about 8.73 s", if it is known.
void markup_describe_correction(struct buffer *out,
				const struct export_job *job);

// How the script is to word amounts.
json_t *markup_scale(const struct export_job *job);
