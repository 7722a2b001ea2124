// Functions without a symbol, which a binary's unwind tables still tell apart.
// Each is called UNKNOWN_NAME, and its scope says where it starts.
#pragma once

#include "model/profile.h"

static inline bool function_is_anonymous(const struct profile *prof,
					 uint32_t function)
{
	return prof->functions.at[function].scope &&
	       !strcmp(function_name(prof, function), UNKNOWN_NAME);
}

// A function's name or, for an anonymous one, such as "postgres+0x1140".
static inline const char *function_shown_name(const struct profile *prof,
					      uint32_t function)
{
	const struct function *f = &prof->functions.at[function];

	return profile_text(prof, function_is_anonymous(prof, function)
					  ? f->scope
					  : f->name);
}
