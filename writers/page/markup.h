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

// These are export_put_title and export_put_amount.
void markup_put_title(const struct export_job *job);
void markup_put_amount(const struct export_job *job, uint64_t weight);
// The event and its total, such as "1.25 s of cpu-clock, in 1250 samples".
void markup_put_total(const struct export_job *job);

// What the scripts need to word an amount: see amountText in shared.js.
json_t *markup_scale(const struct export_job *job);
// The scripts that the flame graph and the page share, then `own`, as one.
void markup_put_script(FILE *out, const char *own);
