// Turns a gmon.out's records into rows.
#include "readers/gmon/gmon.h"

#include "base/file.h"

static const struct producer producer = { "gmon", BY_SIGNAL | BY_MCOUNT |
							  HAS_HISTOGRAM };

enum {
	GUESSES_PER_ARC = 8
};

// Thousands of files of one program name the same few arcs. Remembering each
// arc's stack saves interning its two locations and two stacks every time.
struct known_arc {
	uint64_t from, self;
	// Not part of the key. The calls are still to be added to a row.
	uint64_t calls;
	uint32_t stack;
};

// What all of a file's arcs have in common.
struct arc_origin {
	uint32_t module, context, window;
};

struct gmon_memo {
	struct arc_origin origin;
	TABLE(struct known_arc) arcs;
	// Those that have calls.
	u32_vec waiting;
	// The arc last met at each call site, or at another with that index.
	// A file lists its arcs by site, so this is read in order.
	uint32_t *guesses;
	size_t guess_mask;
};

void gmon_memo_free(struct gmon_memo *memo)
{
	if (!memo)
		return;
	table_clear(&memo->arcs);
	vec_clear(&memo->waiting);
	free(memo->guesses);
	free(memo);
}

static uint32_t add_module(struct profile *prof, const struct gmon_input *input)
{
	const struct gmon_file *file = &input->file;
	AUTO_FREE char *folder = path_folder(input->name);
	struct module module = {
		.kind = file->layout == GMON_LD_PROFILE ? MODULE_GMON_SHARED
							: MODULE_GMON,
		.low = file->histograms.len ? UINT64_MAX : 0,
		.recorded_ns = input->mtime_ns,
		.beside = profile_string(prof, folder),
	};
	const struct span name = span_of(path_base(input->name));

	vec_each (hist, &file->histograms) {
		module.low = MIN(module.low, hist->low);
		module.high = MAX(module.high, hist->high);
	}
	// The loader names its file SONAME.profile.
	if (file->layout == GMON_LD_PROFILE && span_ends(name, ".profile"))
		module.path = profile_intern(
			prof, span_first(name, span_find_last(name, '.')));
	return profile_module(prof, &module);
}

// Embedded writers count other things than seconds: a rate of 1 and the unit
// "cycles", say. Without a rate, only the ticks themselves are known.
static struct context tick_context(struct profile *prof,
				   const struct gmon_histogram *hist)
{
	const bool is_time =
		!hist || !hist->unit[0] || !strcmp(hist->unit, "seconds");
	const uint32_t rate_hz = hist ? hist->rate_hz : 0;

	if (!is_time)
		return (struct context){ .event = profile_event(
						 prof, span_of(hist->unit),
						 span_of(UNIT_COUNT)),
					 .period = 1 };
	if (!rate_hz || rate_hz > NS_PER_SECOND)
		return (struct context){ .event = profile_event(
						 prof, span_of(EVENT_CPU),
						 span_of(UNIT_COUNT)),
					 .period = 1 };
	return (struct context){
		.event = profile_event(prof, span_of(EVENT_CPU),
				       span_of(UNIT_NS)),
		.period = (NS_PER_SECOND + rate_hz / 2) / rate_hz
	};
}

// A run that is kept apart has no rows yet, and a thousand have millions: too
// many to search.
static void add_row(struct profile *prof, const struct row *row)
{
	if (row_context(prof, row)->run)
		profile_append(prof, row);
	else
		profile_add(prof, row);
}

static void add_bins(struct profile *prof, const struct gmon_histogram *hist,
		     uint32_t module, uint32_t run)
{
	struct facts *facts = profile_facts(prof, run);
	struct context ticks = tick_context(prof, hist);

	ticks.run = prof->detail.runs ? run : 0;

	const uint32_t context = profile_context(prof, &ticks);

	vec_each (bin, &hist->bins) {
		const uint64_t count = bin->count;
		const uint64_t start = gmon_bin_start(hist, bin->number);
		const uint64_t width =
			gmon_bin_start(hist, bin->number + 1) - start;
		const struct location location = {
			start, module, LOCATION_RANGE,
			.width = (uint32_t)MIN(MAX(width, 1U), UINT32_MAX)
		};
		const uint64_t record[] = { start, count };

		add_row(prof,
			&(struct row){
				.time_ns = TIME_UNKNOWN,
				.stack = profile_stack(
					prof, 0,
					profile_location(prof, &location)),
				.context = context,
				.cost = { .samples = count,
					  .weight = multiply_saturating(
						  count, ticks.period) },
			});
		fact_add(facts, FACT_SAMPLES, count);
		fact_set(facts, FACT_DIGEST,
			 hash_bytes(record, sizeof(record),
				    fact_get(facts, FACT_DIGEST)));
	}
}

// mcount rounds a call's return address down to its hash table's step: two
// words in glibc, 4 bytes in the BSDs. Other writers, gprof -s among them, are
// told by addresses off that step, and do not round.
static uint32_t call_window(const struct gmon_file *file, uint64_t low)
{
	const uint64_t step =
		file->layout == GMON_GNU ? 2 * file->word_size : 4;
	uint64_t offsets = 0;

	vec_each (arc, &file->arcs)
		offsets |= arc->from - low;
	return file->layout == GMON_LD_PROFILE || offsets % step
		       ? 1
		       : (uint32_t)step;
}

// An arc whose caller is in the profile.
struct placed_arc {
	uint64_t self;
	uint32_t caller;
};

// Each of these two takes at most TABLE_BATCH arcs. This one gives their
// callers' stacks.
static void place_arcs(struct profile *prof, const struct arc_origin *origin,
		       const struct gmon_arc *arcs, size_t count,
		       uint32_t *callers_out)
{
	struct location places[TABLE_BATCH];
	struct stack stacks[TABLE_BATCH];
	uint32_t found[TABLE_BATCH];

	// The call's last byte is one before its return address.
	for (size_t i = 0; i < count; i++)
		places[i] =
			arcs[i].from
				? (struct location){ arcs[i].from - 1,
						     origin->module,
						     LOCATION_RANGE,
						     .width = origin->window }
				: (struct location){ 0 };
	table_intern_many_before(&prof->locations, places, count, frame, found);
	for (size_t i = 0; i < count; i++)
		stacks[i] = (struct stack){ 0, found[i] };
	table_intern_many(&prof->stacks, stacks, count, callers_out);
}

// This one gives their own stacks.
static void find_arc_stacks(struct profile *prof,
			    const struct arc_origin *origin,
			    const struct placed_arc *arcs, size_t count,
			    uint32_t *stacks_out)
{
	struct stack stacks[TABLE_BATCH];
	uint32_t found[TABLE_BATCH];
	struct location callees[TABLE_BATCH];
	size_t distinct = 0;

	for (size_t i = 0; i < count; i++)
		if (!i || arcs[i].self != arcs[i - 1].self)
			callees[distinct++] =
				(struct location){ .addr = arcs[i].self,
						   .module = origin->module,
						   .kind = LOCATION_POINT };
	table_intern_many_before(&prof->locations, callees, distinct, frame,
				 found);
	for (size_t i = 0, callee = 0; i < count; i++) {
		callee += i && arcs[i].self != arcs[i - 1].self;
		stacks[i] = (struct stack){ arcs[i].caller, found[callee] };
	}
	table_intern_many(&prof->stacks, stacks, count, stacks_out);
}

static struct row arc_row(const struct arc_origin *origin, uint32_t stack,
			  uint64_t calls)
{
	return (struct row){
		TIME_UNKNOWN, stack, origin->context, { .calls = calls }
	};
}

// A file lists its arcs by caller. Their rows are made by callee, so that later
// passes read the symbols, the code and the profile's tables in order.
static void add_first_arcs(struct profile *prof, const struct gmon_file *file,
			   const struct gmon_memo *memo)
{
	const size_t total = file->arcs.len;
	AUTO_FREE uint32_t *callers = xcalloc(total, sizeof(*callers));
	AUTO_VEC keyed_index_vec by_callee = { 0 };

	table_reserve(&prof->locations, total + total / 2);
	table_reserve(&prof->stacks, 2 * total);
	// A bin that functions share becomes several rows.
	vec_reserve(&prof->rows, total + 4 * prof->rows.len);
	for (size_t first = 0; first < total; first += TABLE_BATCH)
		place_arcs(prof, &memo->origin, file->arcs.at + first,
			   MIN(total - first, TABLE_BATCH), callers + first);
	vec_reserve(&by_callee, total);
	for (size_t i = 0; i < total; i++)
		vec_push(&by_callee, { file->arcs.at[i].self, i });
	sort_keyed(&by_callee);
	for (size_t first = 0; first < total; first += TABLE_BATCH) {
		const struct keyed_index *batch = by_callee.at + first;
		const size_t count = MIN(total - first, TABLE_BATCH);
		struct placed_arc placed[TABLE_BATCH];
		uint32_t stacks[TABLE_BATCH];

		for (size_t i = 0; i < count; i++)
			placed[i] =
				(struct placed_arc){ batch[i].key,
						     callers[batch[i].index] };
		find_arc_stacks(prof, &memo->origin, placed, count, stacks);
		for (size_t i = 0; i < count; i++) {
			const struct row row =
				arc_row(&memo->origin, stacks[i],
					file->arcs.at[batch[i].index].count);

			profile_append(prof, &row);
		}
	}
}

// The arc's index in the memo.
static uint32_t learn_arc(struct profile *prof, struct gmon_memo *memo,
			  const struct gmon_arc *arc)
{
	const struct known_arc wanted = { .from = arc->from,
					  .self = arc->self };
	const uint32_t index = table_intern_before(&memo->arcs, &wanted, calls);
	struct known_arc *known = &memo->arcs.at[index];

	if (!known->stack) {
		struct placed_arc placed = { .self = arc->self };

		place_arcs(prof, &memo->origin, arc, 1, &placed.caller);
		find_arc_stacks(prof, &memo->origin, &placed, 1, &known->stack);
	}
	return index;
}

static void add_later_arcs(struct profile *prof, const struct gmon_file *file,
			   struct gmon_memo *memo)
{
	const int site_bits = __builtin_ctz(MAX(memo->origin.window, 4U));

	if (memo->guess_mask / GUESSES_PER_ARC < file->arcs.len) {
		while (memo->guess_mask / GUESSES_PER_ARC < file->arcs.len)
			memo->guess_mask = 2 * memo->guess_mask + 1;
		free(memo->guesses);
		memo->guesses = xcalloc(memo->guess_mask + 1, sizeof(uint32_t));
	}
	vec_each (arc, &file->arcs) {
		uint32_t *guess = &memo->guesses[arc->from >> site_bits &
						 memo->guess_mask];

		if (*guess >= memo->arcs.len ||
		    memo->arcs.at[*guess].from != arc->from ||
		    memo->arcs.at[*guess].self != arc->self)
			*guess = learn_arc(prof, memo, arc);

		struct known_arc *known = &memo->arcs.at[*guess];

		if (!known->calls && arc->count)
			vec_push(&memo->waiting, *guess);
		known->calls = add_saturating(known->calls, arc->count);
	}
}

void gmon_flush(struct reading *reading)
{
	struct gmon_memo *memo = reading->gmon_memo;

	if (!memo)
		return;
	vec_each (index, &memo->waiting) {
		struct known_arc *known = &memo->arcs.at[*index];
		const struct row row =
			arc_row(&memo->origin, known->stack, known->calls);

		add_row(reading->prof, &row);
		known->calls = 0;
	}
	memo->waiting.len = 0;
}

static void add_arcs(struct reading *reading, const struct gmon_file *file,
		     const struct arc_origin *origin)
{
	struct gmon_memo *memo = reading->gmon_memo;
	const bool is_same_program = origin->module == memo->origin.module &&
				     origin->window == memo->origin.window;

	if (!is_same_program || origin->context != memo->origin.context)
		gmon_flush(reading);
	memo->origin = *origin;
	if (is_same_program) {
		add_later_arcs(reading->prof, file, memo);
	} else {
		table_clear(&memo->arcs);
		add_first_arcs(reading->prof, file, memo);
	}
}

static void add_file(struct reading *reading, const struct gmon_input *input,
		     uint32_t run)
{
	struct profile *prof = reading->prof;
	const struct gmon_file *file = &input->file;
	const struct gmon_histogram *first =
		file->histograms.len ? file->histograms.at : NULL;
	const uint32_t module = add_module(prof, input);
	struct facts *facts = profile_facts(prof, run);
	const struct context calls = {
		.event = tick_context(prof, first).event,
		.run = prof->detail.runs_of_arcs ? run : 0,
		.arcs = true,
	};
	const struct arc_origin origin = {
		module, profile_context(prof, &calls),
		call_window(file, prof->modules.at[module].low)
	};

	fact_set(facts, FACT_SAMPLES, 0);
	fact_set(facts, FACT_DIGEST, 0);
	fact_set(facts, FACT_CALLS_DIGEST, input->calls_digest);
	if (!first)
		fact_set(facts, FACT_NO_HISTOGRAM, 1);
	if (file->layout == GMON_BSD || file->layout == GMON_OLD_BSD ||
	    (first && gmon_is_from_probe(first)))
		fact_set(facts, FACT_NOT_LINUX, 1);
	if (first && file->layout != GMON_OLD_BSD)
		fact_set(facts, FACT_RATE_MILLIHZ,
			 first->rate_hz * UINT64_C(1000));
	vec_each (hist, &file->histograms)
		add_bins(prof, hist, module, run);
	add_arcs(reading, file, &origin);
}

void gmon_add(struct reading *reading, const struct gmon_input *input)
{
	struct profile *prof = reading->prof;
	const uint32_t run = profile_add_run(prof, input->name, &producer);
	AUTO_FREE char *about = gmon_describe(&input->file);

	prof->runs.at[run].about = profile_string(prof, about);
	if (input->file.is_cut)
		fact_set(profile_facts(prof, run), FACT_TRUNCATED_AT,
			 input->size);
	if (!reading->gmon_memo)
		reading->gmon_memo = xcalloc(1, sizeof(*reading->gmon_memo));
	add_file(reading, input, run);
}

static struct error *read_gmon(struct reading *reading, struct source *src)
{
	SCOPED(gmon_input_clear) struct gmon_input input = { 0 };

	TRY(gmon_input_load(&input, src));
	gmon_add(reading, &input);
	gmon_flush(reading);
	return NULL;
}

const struct reader gmon_reader = { .recognises = gmon_has_magic,
				    .read = read_gmon,
				    .producer = &producer };
const struct reader gmon_old_bsd_reader = { .recognises = gmon_may_be_old_bsd,
					    .read = read_gmon,
					    .signs = "" };
