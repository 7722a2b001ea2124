#include "analysis/diff/pairs.h"

#include "model/labels.h"
#include "model/view.h"

// Linux cuts a thread's name to this.
#define THREAD_NAME_BYTES 15

const char *const side_names[SIDE_COUNT] = { "old", "new" };

// How much of an entry's identity must agree. Each is tried in turn.
enum likeness {
	LIKE_WHOLLY,
	LIKE_BUT_FOR_SCOPE,
	// For a side that knows no modules, such as folded stacks.
	LIKE_BUT_FOR_MODULE,
	LIKENESS_COUNT,
};

struct matching {
	const struct tally *const *tallies;
	// For each module name of the old side, its new name or zero.
	str_id *renamed;
	VEC(str_id) renamed_modules;
	// Each side's entries, by rank.
	u32_vec order[SIDE_COUNT];
	// For each entry, one more than the index of its match, or zero.
	uint32_t *partner[SIDE_COUNT];
	struct buffer identity, scratch;
};

static void matching_clear(struct matching *m)
{
	free(m->renamed);
	vec_clear(&m->renamed_modules);
	for (enum side side = 0; side < SIDE_COUNT; side++) {
		vec_clear(&m->order[side]);
		free(m->partner[side]);
	}
	buffer_clear(&m->identity);
	buffer_clear(&m->scratch);
}

// A name, in a form that two profiles share, and a module that goes with it.
struct named {
	struct digest name;
	str_id module;
};

typedef TABLE(struct named) named_table;

static struct named named(const struct profile *prof, str_id name,
			  str_id module)
{
	const struct span text = profile_span(prof, name);

	return (struct named){ digest_bytes(text.at, text.len, 0), module };
}

static void add_named(named_table *table, struct named item)
{
	table_intern_before(table, &item, module);
}

static str_id module_of_named(const named_table *table, struct named item)
{
	const uint32_t index = table_find_before(table, &item, module);

	return index < table->len ? table->at[index].module : 0;
}

// Whether a function has a name and a module that the other side lacks.
static bool is_stray(const struct profile *prof, const struct function *f,
		     const named_table *other_modules)
{
	return f->module &&
	       strcmp(profile_text(prof, f->name), UNKNOWN_NAME) != 0 &&
	       !module_of_named(other_modules, named(prof, f->module, 0));
}

struct module_vote {
	str_id old_module, new_module;
	// Not part of the key.
	uint64_t functions;
};

static void find_renamed_modules(struct matching *m)
{
	const struct profile *old = m->tallies[SIDE_OLD]->prof;
	const struct profile *new = m->tallies[SIDE_NEW]->prof;
	AUTO_TABLE named_table old_modules = { 0 };
	AUTO_TABLE named_table new_modules = { 0 };
	AUTO_TABLE named_table strays = { 0 };
	AUTO_TABLE TABLE(struct module_vote) votes = { 0 };
	AUTO_FREE bool *taken = xcalloc(strings_count(&new->strings), 1);

	vec_each (f, &old->functions)
		add_named(&old_modules, named(old, f->module, f->module));
	vec_each (f, &new->functions) {
		add_named(&new_modules, named(new, f->module, f->module));
		if (is_stray(new, f, &old_modules))
			add_named(&strays, named(new, f->name, f->module));
	}
	vec_each (f, &old->functions) {
		const struct module_vote vote = {
			f->module,
			module_of_named(&strays, named(old, f->name, 0)), 0
		};

		if (vote.new_module && is_stray(old, f, &new_modules))
			table_entry_before(&votes, &vote, functions)
				->functions++;
	}
	m->renamed = xcalloc(strings_count(&old->strings), sizeof(str_id));
	vec_sort_by(&votes, functions);
	for (size_t i = votes.len; i-- > 0;) {
		const struct module_vote *vote = &votes.at[i];

		if (!m->renamed[vote->old_module] && !taken[vote->new_module]) {
			m->renamed[vote->old_module] = vote->new_module;
			taken[vote->new_module] = true;
			vec_push(&m->renamed_modules, vote->old_module);
		}
	}
}

static const struct function *function_of(const struct matching *m,
					  enum side side, uint32_t entry)
{
	const struct tally *tally = m->tallies[side];
	const struct profile *prof = tally->prof;

	return &prof->functions
			.at[prof->frames.at[tally->entries.at[entry].frame]
				    .function];
}

static const char *module_now(const struct matching *m, enum side side,
			      str_id module)
{
	if (side == SIDE_OLD && m->renamed[module])
		return module_now(m, SIDE_NEW, m->renamed[module]);
	return profile_text(m->tallies[side]->prof, module);
}

// A process is named after its program. So is a thread, unless it names itself.
static struct span thread_now(const struct matching *m, enum side side,
			      const char *thread)
{
	const struct profile *old = m->tallies[SIDE_OLD]->prof;
	const struct strings *new = &m->tallies[SIDE_NEW]->prof->strings;

	vec_each (module, &m->renamed_modules)
		if (side == SIDE_OLD &&
		    span_is(span_first(profile_span(old, *module),
				       THREAD_NAME_BYTES),
			    thread))
			return span_first(strings_get(new, m->renamed[*module]),
					  THREAD_NAME_BYTES);
	return span_of(thread);
}

// A key's text without what tends to change from one build to the next.
static struct span lasting_part(const struct matching *m, enum side side,
				enum key key, const char *text)
{
	if (key == KEY_LINE || key == KEY_FILE || key == KEY_OBJECT)
		return span_of(path_base(text));
	if (KEY_BIT(key) & (KEYS_WITH_IDS | KEY_BIT(KEY_PROGRAM)))
		return thread_now(m, side, text);
	return span_of(text);
}

static void add_part(struct matching *m, struct span part)
{
	buffer_put_span(&m->identity, part);
	buffer_putc(&m->identity, '\0');
}

static struct digest identity_of(struct matching *m, enum side side,
				 uint32_t entry, enum likeness likeness)
{
	const struct tally *tally = m->tallies[side];
	const struct keying *by = &tally->query.by;
	const struct function *function = function_of(m, side, entry);
	const bool is_function =
		keying_has(by, KEY_FUNCTION) || keying_has(by, KEY_SYMBOL);

	m->identity.len = 0;
	for (enum key key = 0; key < KEY_COUNT; key++) {
		if (!keying_has(by, key) || key == KEY_MODULE ||
		    key == KEY_EVENT)
			continue;

		const char *text = tally_text(tally, &tally->entries.at[entry],
					      key, &m->scratch);

		text = text ? text : "";
		add_part(m, likeness == LIKE_WHOLLY
				    ? span_of(text)
				    : lasting_part(m, side, key, text));
	}
	if (is_function ? likeness < LIKE_BUT_FOR_MODULE
			: keying_has(by, KEY_MODULE))
		add_part(m, span_of(module_now(m, side, function->module)));
	if (is_function && likeness == LIKE_WHOLLY)
		add_part(m, profile_span(tally->prof, function->scope));
	return digest_bytes(m->identity.at, m->identity.len, 0);
}

struct alike {
	struct digest identity;
	// Not part of the key: how many entries have it, and one of them.
	uint32_t count[SIDE_COUNT], entry[SIDE_COUNT];
};

static void match_unique(struct matching *m, enum likeness likeness)
{
	AUTO_TABLE TABLE(struct alike) alikes = { 0 };

	for (enum side side = 0; side < SIDE_COUNT; side++)
		vec_each (entry, &m->order[side]) {
			const struct alike key = { .identity = identity_of(
							   m, side, *entry,
							   likeness) };
			struct alike *alike =
				table_entry_before(&alikes, &key, count);

			alike->count[side]++;
			alike->entry[side] = *entry;
		}
	vec_each (alike, &alikes) {
		const uint32_t old = alike->entry[SIDE_OLD];
		const uint32_t new = alike->entry[SIDE_NEW];

		if (alike->count[SIDE_OLD] != 1 ||
		    alike->count[SIDE_NEW] != 1 || m->partner[SIDE_OLD][old] ||
		    m->partner[SIDE_NEW][new] ||
		    (likeness == LIKE_BUT_FOR_MODULE &&
		     function_of(m, SIDE_OLD, old)->module &&
		     function_of(m, SIDE_NEW, new)->module))
			continue;
		m->partner[SIDE_OLD][old] = new + 1;
		m->partner[SIDE_NEW][new] = old + 1;
	}
}

void pairs_match(const struct tally *const tallies[SIDE_COUNT],
		 pair_vec *pairs_out)
{
	SCOPED(matching_clear) struct matching m = { .tallies = tallies };
	const struct tally_entry *olds = tallies[SIDE_OLD]->entries.at;
	const struct tally_entry *news = tallies[SIDE_NEW]->entries.at;

	for (enum side side = 0; side < SIDE_COUNT; side++) {
		tally_rank(tallies[side], false, &m.order[side]);
		m.partner[side] =
			xcalloc(tallies[side]->entries.len, sizeof(uint32_t));
	}
	find_renamed_modules(&m);
	for (enum likeness likeness = 0; likeness < LIKENESS_COUNT; likeness++)
		match_unique(&m, likeness);
	vec_each (new, &m.order[SIDE_NEW]) {
		const uint32_t old = m.partner[SIDE_NEW][*new];

		vec_push(pairs_out,
			 (struct pair){ { old ? &olds[old - 1] : NULL,
					  &news[*new] } });
	}
	vec_each (old, &m.order[SIDE_OLD])
		if (!m.partner[SIDE_OLD][*old])
			vec_push(pairs_out,
				 (struct pair){ { &olds[*old], NULL } });
}

static str_id without_id(struct profile *view, str_id name)
{
	return profile_intern(view, profile_thread_name(view, name));
}

static bool drop_ids(void *unused, struct profile *view, struct row *row)
{
	static const char *const labels[] = { LABEL_PROCESS, LABEL_HOLDER };
	struct context context = *row_context(view, row);

	(void)unused;
	context.thread = without_id(view, context.thread);
	for (size_t i = 0; i < ARRAY_LEN(labels); i++)
		context.labels = label_set_with(
			view, context.labels, labels[i],
			without_id(view, label_value(view, context.labels,
						     labels[i])));
	row->context = profile_context(view, &context);
	return true;
}

struct profile *pairs_drop_ids(const struct profile *base)
{
	return view_reshaped(base, drop_ids, NULL);
}
