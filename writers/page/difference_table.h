// The rows of a comparison on its page.
#pragma once

#include <stdio.h>

#include "analysis/diff/diff_tree.h"

// Appends such as "up, +10.15 points (+8.10 to +12.20)".
void difference_put_verdict(struct buffer *out, const struct diff *diff,
			    const struct diff_row *row);
// Functions have the names that they have in the tree.
void difference_put_table(FILE *out, const struct diff *diff,
			  const struct diff_tree *tree, bool is_own);
// What a row is called in a sentence, and then a blank.
void difference_put_name(FILE *out, const struct diff *diff,
			 const struct diff_tree *tree,
			 const struct diff_row *row);
