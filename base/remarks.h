// Remarks are what a reader should know beside a result. The code that makes
// one does not know where it goes.
#pragma once

#include "base/base.h"

struct remarks {
	// Gets one line, which may quote an input and is not yet escaped.
	void (*take)(void *context, const char *text);
	void *context;
	// What each line starts with, or null.
	const char *prefix;
};

// A null `to` drops the remark.
void remarks_add(const struct remarks *to, const char *format, ...)
	PRINTF(2, 3);
