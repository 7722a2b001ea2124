// The one place where doubt is weighed.
#pragma once

#include "analysis/audit/audit.h"

// Gives a new finding the severity that its own doubt and weight earn.
void verdict_weigh(struct finding *finding);
// When all rules have run: warns where small doubts add up, and sums what
// the intervals must allow for.
void verdict_weigh_together(struct audit *audit);
