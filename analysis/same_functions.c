#include "analysis/same_functions.h"

enum knowledge {
	KNOWN_NOT,
	KNOWN_BY_NAME,
	KNOWN_BY_MODULE,
	KNOWN_BY_ADDRESS,
};

// The best known functions of a name, in one module or, for zero, in any.
struct best_known {
	str_id name, module;

	// Not part of the key.
	enum knowledge knowledge;
	uint32_t function, count;
};

struct joining {
	struct profile *prof;
	// By function.
	enum knowledge *knowledge;
	TABLE(struct best_known) best;
	u32_vec inlined;
};

static void joining_clear(struct joining *j)
{
	free(j->knowledge);
	table_clear(&j->best);
	vec_clear(&j->inlined);
}

static bool may_split_functions(const struct profile *prof)
{
	for (size_t i = 1; i < prof->runs.len; i++)
		if (prof->runs.at[i].format != prof->runs.at[1].format ||
		    prof->runs.at[i].traits & NAMES_UNEVENLY)
			return true;
	return false;
}

static void grade_functions(struct joining *j)
{
	const struct profile *prof = j->prof;

	vec_each (at, &prof->locations) {
		for (const struct frame *frame = &prof->frames.at[at->frame];
		     frame->function; frame = &prof->frames.at[frame->outer]) {
			enum knowledge grade = KNOWN_BY_NAME;

			if (at->kind != LOCATION_NAMED)
				grade = KNOWN_BY_ADDRESS;
			else if (prof->functions.at[frame->function].module)
				grade = KNOWN_BY_MODULE;
			if (!frame->reason &&
			    grade > j->knowledge[frame->function])
				j->knowledge[frame->function] = grade;
		}
	}
}

static struct best_known *best_known_of(struct joining *j, str_id name,
					str_id module)
{
	const struct best_known key = { .name = name, .module = module };

	return table_entry_before(&j->best, &key, knowledge);
}

static void consider(struct joining *j, uint32_t function, str_id module)
{
	struct best_known *best =
		best_known_of(j, j->prof->functions.at[function].name, module);

	if (j->knowledge[function] > best->knowledge) {
		best->knowledge = j->knowledge[function];
		best->function = function;
		best->count = 0;
	}
	best->count += j->knowledge[function] == best->knowledge;
}

static uint32_t better_known(struct joining *j, uint32_t index)
{
	const struct function *function = &j->prof->functions.at[index];
	const struct best_known *best =
		best_known_of(j, function->name, function->module);

	// A scope tells it from a twin in its own input.
	return j->knowledge[index] && !function->scope && best->count == 1 &&
			       best->knowledge > j->knowledge[index]
		       ? best->function
		       : index;
}

static uint32_t joined_frame(struct joining *j, uint32_t index)
{
	struct profile *prof = j->prof;
	uint32_t joined = 0;

	for (; index; index = prof->frames.at[index].outer)
		vec_push(&j->inlined, index);
	while (j->inlined.len) {
		struct frame frame =
			prof->frames.at[j->inlined.at[--j->inlined.len]];

		frame.function = better_known(j, frame.function);
		frame.outer = joined;
		joined = profile_frame(prof, &frame);
	}
	return joined;
}

void same_functions_join(struct profile *prof)
{
	if (!may_split_functions(prof))
		return;

	SCOPED(joining_clear)
	struct joining j = { .prof = prof,
			     .knowledge = xcalloc(prof->functions.len,
						  sizeof(enum knowledge)) };

	grade_functions(&j);
	for (uint32_t i = 1; i < prof->functions.len; i++) {
		consider(&j, i, 0);
		if (prof->functions.at[i].module)
			consider(&j, i, prof->functions.at[i].module);
	}
	vec_each (at, &prof->locations)
		if (at->kind == LOCATION_NAMED)
			at->frame = joined_frame(&j, at->frame);
}
