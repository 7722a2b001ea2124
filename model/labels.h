// Labels: what else is known of a sample, as pairs of a key and a value.
//
// A context holds a set of them by its index, and zero is the empty set. Equal
// sets have equal indexes. The sample format, the pprof export, --label and the
// key label:NAME carry any label, so a new one needs only to be set.
#pragma once

#include "model/profile.h"

// These are also keys of a table.
#define LABEL_SYSCALL "syscall"
// "NAME:PID", where NAME is the program's.
#define LABEL_PROCESS "process"
#define LABEL_COMMAND "command"
#define LABEL_WAITS_ON "waits_on"
#define LABEL_HOLDER "holder"
#define LABEL_HOLDER_FUNCTION "holder_function"

// The set in which the key has that value. A value of zero takes the key out.
uint32_t label_set_with(struct profile *prof, uint32_t set, const char *key,
			str_id value);
// Zero if the set lacks the key.
str_id label_value(const struct profile *prof, uint32_t set, const char *key);

// Empty if the context lacks the key.
static inline const char *context_label(const struct profile *prof,
					const struct context *context,
					const char *key)
{
	return profile_text(prof, label_value(prof, context->labels, key));
}

// Declares `label`, a pointer to each of a set's labels in the order of their
// keys. No label may be added meanwhile.
// NOLINTBEGIN(bugprone-macro-parentheses): `label` is a declarator
#define label_each(label, prof, set)                                      \
	for (const struct label_set *label = &(prof)->label_sets.at[set]; \
	     label->key; label = &(prof)->label_sets.at[label->rest])
// NOLINTEND(bugprone-macro-parentheses)
