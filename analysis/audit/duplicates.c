// Samples that are counted more than once: copies, and forked children.
#include "analysis/audit/rules.h"

enum {
	// Among so few files, a match is reported however likely it was.
	FEW_RUNS = 4,
	// How many possible parents are tried for each run.
	MOST_CANDIDATES = 8,
};

enum repeat {
	REPEAT_SAME_FILE,
	REPEAT_COPY,
	REPEAT_FORK,
	REPEAT_COUNT,
};

// The runs that repeat another in one way, with the first as an example.
struct repeats {
	uint64_t runs, samples, pairs;
	const struct run *example, *original;
};

struct repeat_search {
	const struct survey *survey;
	bool program_forks;
	// Indexed by run.
	bool *is_repeat;
	struct repeats found[REPEAT_COUNT];
};

static const struct facts *facts_of(const struct repeat_search *search,
				    uint32_t run)
{
	return &search->survey->prof->runs.at[run].facts;
}

static uint64_t samples_of(const struct repeat_search *search, uint32_t run)
{
	return fact_get(facts_of(search, run), FACT_SAMPLES);
}

static void add_repeat(struct repeat_search *search, enum repeat how,
		       uint32_t run, uint32_t original, uint64_t pairs)
{
	const struct run *runs = search->survey->prof->runs.at;
	struct repeats *found = &search->found[how];

	search->is_repeat[run] = true;
	found->samples =
		add_saturating(found->samples, samples_of(search, run));
	found->pairs += pairs;
	if (!found->runs++) {
		found->example = &runs[run];
		found->original = &runs[original];
	}
}

// A hash of the run's path, without "./" or the "#2" of a name met again.
static uint64_t path_hash(const struct survey *survey, const struct run *run)
{
	struct span path = span_of(run_name(survey, run));
	const size_t mark = span_find_last(path, '#');
	uint64_t number = 0;

	if (mark != SPAN_NOT_FOUND &&
	    span_to_u64(span_after(path, mark + 1), &number))
		path = span_first(path, mark);
	while (span_starts(path, "./"))
		path = span_after(path, 2);
	return hash_bytes(path.at, path.len, 0);
}

// Whether it has samples enough for a match with another to mean something.
static bool is_comparable(const struct survey *survey, uint32_t run)
{
	const struct facts *facts = &survey->prof->runs.at[run].facts;

	return fact_known(facts, FACT_DIGEST) &&
	       (survey->uncounted ||
		fact_get(facts, FACT_SAMPLES) >= MEANINGFUL_SAMPLES);
}

struct equal_runs {
	uint64_t digest, calls_digest, path_hash;
	// Not part of the key.
	uint32_t first, count;
};

static void find_equal_runs(struct repeat_search *search, enum repeat how)
{
	const struct survey *survey = search->survey;
	AUTO_TABLE TABLE(struct equal_runs) seen = { 0 };

	vec_each (index, &survey->runs) {
		const struct run *run = &survey->prof->runs.at[*index];
		const struct equal_runs key = {
			fact_get(&run->facts, FACT_DIGEST),
			how == REPEAT_FORK
				? 0
				: fact_get(&run->facts, FACT_CALLS_DIGEST),
			how == REPEAT_SAME_FILE ? path_hash(survey, run) : 0,
			.first = *index,
		};

		if (search->is_repeat[*index] ||
		    !fact_known(&run->facts, FACT_DIGEST) ||
		    (how != REPEAT_SAME_FILE && !is_comparable(survey, *index)))
			continue;

		struct equal_runs *equal =
			table_entry_before(&seen, &key, first);

		if (equal->count)
			add_repeat(search, how, *index, equal->first,
				   equal->count);
		equal->count++;
	}
}

// A histogram bin of one run. A bin that functions share is whole again here.
struct run_bin {
	uint64_t addr, run;
	// Not part of the key.
	uint64_t samples;
};

// The run with the most samples in all, of those with this count in this bin.
struct bin_owner {
	uint64_t addr, samples;
	// Not part of the key.
	uint32_t run;
};

struct histograms {
	TABLE(struct run_bin) bins;
	TABLE(struct bin_owner) owners;
	// The bins again, in the order of their runs.
	VEC(struct run_bin) by_run;
};

static void histograms_clear(struct histograms *all)
{
	table_clear(&all->bins);
	table_clear(&all->owners);
	vec_clear(&all->by_run);
}

static void histograms_fill(struct histograms *all,
			    const struct repeat_search *search)
{
	const struct profile *prof = search->survey->prof;

	vec_each (row, &prof->rows) {
		const struct location *location =
			stack_location(prof, row->stack);
		const struct run_bin key = {
			.addr = location->addr,
			.run = row_context(prof, row)->run
		};

		if (row->cost.samples && survey_takes(search->survey, row) &&
		    module_is_gmon(&prof->modules.at[location->module]))
			table_entry_before(&all->bins, &key, samples)
				->samples += row->cost.samples;
	}
	vec_each (bin, &all->bins) {
		const struct bin_owner key = { bin->addr, bin->samples,
					       (uint32_t)bin->run };
		struct bin_owner *owner =
			table_entry_before(&all->owners, &key, run);

		if (samples_of(search, key.run) >
		    samples_of(search, owner->run))
			owner->run = key.run;
		vec_push(&all->by_run, *bin);
	}
	vec_sort_by(&all->by_run, run);
}

// Whether the other run has all of these bins' samples, and nearly all of them
// in bins that it never added to.
static bool is_contained(const struct histograms *all,
			 const struct run_bin *bins, size_t count,
			 uint32_t other)
{
	double samples = 0;
	double equal = 0;

	for (const struct run_bin *bin = bins; bin < bins + count; bin++) {
		const struct run_bin key = { .addr = bin->addr, .run = other };
		const uint32_t index =
			table_find_before(&all->bins, &key, samples);

		if (index == TABLE_NONE ||
		    all->bins.at[index].samples < bin->samples)
			return false;
		samples += (double)bin->samples;
		if (all->bins.at[index].samples == bin->samples)
			equal += (double)bin->samples;
	}
	return equal >= 0.8 * samples;
}

// A parent and its child make different calls; two runs of one job do not.
static bool may_be_parent(const struct repeat_search *search, uint32_t run,
			  uint32_t other)
{
	return samples_of(search, other) > samples_of(search, run) &&
	       fact_get(facts_of(search, run), FACT_CALLS_DIGEST) !=
		       fact_get(facts_of(search, other), FACT_CALLS_DIGEST);
}

static void find_container(struct repeat_search *search,
			   const struct histograms *all,
			   const struct run_bin *bins, size_t count)
{
	const uint32_t run = (uint32_t)bins->run;
	uint32_t last = 0;

	if (search->is_repeat[run] ||
	    samples_of(search, run) < MEANINGFUL_SAMPLES)
		return;
	for (size_t i = 0, tried = 0; i < count && tried < MOST_CANDIDATES;
	     i++) {
		const struct bin_owner key = { .addr = bins[i].addr,
					       .samples = bins[i].samples };
		const uint32_t other =
			all->owners
				.at[table_find_before(&all->owners, &key, run)]
				.run;

		if (other == last || !may_be_parent(search, run, other))
			continue;
		last = other;
		tried++;
		if (is_contained(all, bins, count, other)) {
			add_repeat(search, REPEAT_FORK, run, other, 1);
			return;
		}
	}
}

static void find_forks(struct repeat_search *search)
{
	SCOPED(histograms_clear) struct histograms all = { 0 };

	find_equal_runs(search, REPEAT_FORK);
	if (!search->survey->prof->detail.runs ||
	    survey_is_reshaped(search->survey))
		return;
	histograms_fill(&all, search);
	for (size_t start = 0, end = 0; start < all.by_run.len; start = end) {
		while (end < all.by_run.len &&
		       all.by_run.at[end].run == all.by_run.at[start].run)
			end++;
		find_container(search, &all, &all.by_run.at[start],
			       end - start);
	}
}

// The chance that two Poisson counts of this mean are equal.
static double chance_of_equal(double mean)
{
	double term = exp(-mean);
	double sum = 0;

	if (mean > 4)
		return 1 / sqrt(4 * M_PI * mean);
	for (int count = 1; count <= 20; count++) {
		sum += term * term;
		term *= mean / count;
	}
	return sum;
}

// How many pairs of honest runs would have one histogram. Ticks are regular, so
// a function's total may hardly vary: its fullest bin is taken to match always.
static double pairs_by_chance(const struct survey *survey)
{
	const struct profile *prof = survey->prof;
	const double runs = (double)survey->runs.len;
	AUTO_FREE uint64_t *fullest =
		xcalloc(prof->functions.len, sizeof(*fullest));
	double pairs = runs * (runs - 1) / 2;

	if (survey->runs.len <= FEW_RUNS || !survey_has(survey, BY_MCOUNT))
		return 0;
	for (size_t i = 1; i < prof->locations.len; i++) {
		const uint64_t samples = survey->by_location[i].samples;
		const struct location *location = &prof->locations.at[i];
		// A report's rows have no bins, and all count as one
		// function's.
		uint64_t *most =
			&fullest[location->kind == LOCATION_NAMED
					 ? 0
					 : prof->frames.at[location->frame]
						   .function];

		if (MIN(samples, *most))
			pairs *= chance_of_equal((double)MIN(samples, *most) /
						 runs);
		*most = MAX(*most, samples);
	}
	return pairs;
}

static void report_repeats(const struct survey *survey, enum statement_id id,
			   const struct repeats *repeats)
{
	report(survey, id,
	       FIGURES(.name = run_name(survey, repeats->example),
		       .other_name = run_name(survey, repeats->original),
		       .count = repeats->samples,
		       .other_count = repeats->runs > 1 ? repeats->runs : 0,
		       .number = survey_is_reshaped(survey)
					 ? 0
					 : (double)survey->total.samples));
}

static bool is_beyond_chance(const struct repeats *repeats, double by_chance)
{
	return repeats->runs &&
	       (by_chance < 0.01 ||
		(double)repeats->pairs >
			2 * by_chance + 4 * sqrt(by_chance) + 1);
}

static size_t comparable_runs(const struct survey *survey)
{
	size_t count = 0;

	vec_each (run, &survey->runs)
		count += is_comparable(survey, *run);
	return count;
}

static void compare_runs(const struct survey *survey)
{
	AUTO_FREE bool *is_repeat =
		xcalloc(survey->prof->runs.len, sizeof(bool));
	struct repeat_search search = { survey,
					survey_program_has(survey, TRAIT_FORKS),
					.is_repeat = is_repeat };
	const struct repeats *found = search.found;

	find_equal_runs(&search, REPEAT_SAME_FILE);
	find_equal_runs(&search, REPEAT_COPY);
	if (search.program_forks)
		find_forks(&search);

	const double by_chance =
		found[REPEAT_COPY].runs || found[REPEAT_FORK].runs
			? pairs_by_chance(survey)
			: 0;

	if (found[REPEAT_SAME_FILE].runs)
		report_repeats(survey, SAY_READ_TWICE,
			       &found[REPEAT_SAME_FILE]);
	// Children that did the same work look like copies of each other.
	if (found[REPEAT_FORK].runs) {
		struct repeats all = found[REPEAT_FORK];

		all.runs += found[REPEAT_COPY].runs;
		all.pairs += found[REPEAT_COPY].pairs;
		all.samples =
			add_saturating(all.samples, found[REPEAT_COPY].samples);
		if (is_beyond_chance(&all, by_chance))
			report_repeats(survey, SAY_FORKED, &all);
	} else if (is_beyond_chance(&found[REPEAT_COPY], by_chance)) {
		report_repeats(survey,
			       search.program_forks ? SAY_COPY_OR_FORK
						    : SAY_COPY,
			       &found[REPEAT_COPY]);
	}
	if (survey_alarmed(survey, AUDIT_DUPLICATE_SAMPLES))
		return;
	if (comparable_runs(survey) < 2)
		ADD(REPORT(survey, RUNS_TOO_SHORT), LOOK_FOR_COPIES);
	else
		REPORT(survey, NO_REPEATS, .count = survey->runs.len);
}

void check_duplicate_samples(const struct survey *survey)
{
	const struct cost *surplus =
		&survey->prof->events.at[survey->request->event].surplus;

	if (surplus->weight)
		REPORT(survey, SURPLUS, .count = surplus->samples,
		       .most = MIN(survey_share(survey, surplus->weight), 1));
	if (survey->runs.len > 1)
		compare_runs(survey);
}
