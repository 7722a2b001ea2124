// Judges what the rules have measured. No rule chooses a severity.
#pragma once

#include "analysis/audit/audit.h"

// Adds a statement to a finding, which is new if it has none, and judges it.
// The figures' texts are copied.
void verdict_add(struct finding *finding, enum statement_id id,
		 struct figures figures);
// For when all rules have run: small flaws add up, and losses are summed.
void verdict_weigh_together(struct audit *audit);

// The addresses of the texts among some figures.
#define FIGURE_TEXTS(f)                                                     \
	&(f)->name, &(f)->other_name, &(f)->function, &(f)->other_function, \
		&(f)->where
