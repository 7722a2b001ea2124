#include "model/labels.h"

uint32_t label_set_with(struct profile *prof, uint32_t set, const char *key,
			str_id value)
{
	struct label_set first = prof->label_sets.at[set];
	const int order = set ? strcmp(profile_text(prof, first.key), key) : 1;
	const uint32_t after = order ? set : first.rest;

	if (order < 0)
		first.rest = label_set_with(prof, first.rest, key, value);
	else if (value && *key)
		first = (struct label_set){ profile_string(prof, key), value,
					    after };
	else
		return after;
	return table_intern(&prof->label_sets, &first);
}

str_id label_value(const struct profile *prof, uint32_t set, const char *key)
{
	label_each (label, prof, set)
		if (!strcmp(profile_text(prof, label->key), key))
			return label->value;
	return 0;
}
