// The shell that starts each command of a comparison.
#pragma once

#include "model/profile.h"

static inline bool context_is_shell(const struct profile *prof,
				    const struct context *context)
{
	return span_is(profile_thread_name(prof, context->thread), "sh");
}

// A view without the shell's waits, which would count its command's time twice,
// and in which its own code is one function. On a critical path, a wait that is
// left is all that stands for its time, and stays. The caller frees it.
struct profile *shells_set_aside(const struct profile *base);
