#include "analysis/annotate_asm.h"

#include <inttypes.h>

#include "analysis/events.h"
#include "analysis/source_text.h"

#define NO_ADDRESS UINT64_MAX

// The cost of a row, at its instruction.
struct hit {
	uint64_t link_addr;
	// The function's index, then its binary's name.
	uint64_t code;
	uint32_t module;
	// The index of its event among the query's.
	uint32_t which;
	struct cost cost;
};

struct asm_work {
	const struct profile *prof;
	struct code_reader reader;
	uint32_t context;
	VEC(struct hit) hits;
	struct source_texts texts;
};

static void asm_work_clear(struct asm_work *work)
{
	vec_clear(&work->hits);
	source_texts_clear(&work->texts);
}

static uint32_t function_of(const struct profile *prof,
			    const struct listing *listing)
{
	return prof->frames.at[listing->frame].function;
}

static void gather_hits(struct asm_work *work, struct annotation *notes,
			uint32_t event, uint32_t which)
{
	const struct profile *prof = work->prof;
	AUTO_FREE bool *is_listed = xcalloc(prof->functions.len, sizeof(bool));

	vec_each (listing, &notes->listings)
		is_listed[function_of(prof, listing)] = true;
	vec_each (row, &prof->rows) {
		const struct location *leaf = stack_location(prof, row->stack);
		const struct frame *frame = &prof->frames.at[leaf->frame];
		struct hit hit = {
			.code = (uint64_t)frame->function << 32 |
				prof->modules.at[leaf->module].binary,
			.module = leaf->module,
			.which = which,
			.cost = row->cost,
		};

		if (!row_is_of(prof, row, event) ||
		    !is_listed[frame->function] ||
		    !(row->cost.samples || row->cost.weight))
			continue;
		if (!span_to_hex(profile_span(prof, frame->address),
				 &hit.link_addr))
			hit.link_addr = NO_ADDRESS;
		notes->has_bins |= leaf->width > 1;
		vec_push(&work->hits, hit);
	}
}

// "parse.c:12  while (*at == ' ')"
static void add_source_line(struct asm_work *work, struct listing *listing,
			    const struct asm_line *line, bool follows_gap)
{
	const struct profile *prof = work->prof;
	const struct source_file *source = profile_source(
		prof, strings_find(&prof->strings, span_of(line->file)));
	AUTO_FREE char *text = source_text_line(
		source && source->found
			? source_text_of(&work->texts, prof, source->found)
			: NULL,
		line->line);

	vec_push(&listing->lines,
		 (struct listing_line){
			 .number = line->line,
			 .file = line->file,
			 .follows_gap = follows_gap,
			 .text = xasprintf(
				 "%s:%" PRIu32 "%s%s", path_base(line->file),
				 line->line, text && *text ? "  " : "",
				 text ? text + strspn(text, " ") : "") });
}

// For each instruction, whether it is near one that has samples.
static bool *choose_instructions(const struct costs *costs, size_t count,
				 size_t context)
{
	bool *is_shown = xcalloc(count, sizeof(*is_shown));
	size_t next = 0;

	for (size_t i = 0; i < count; i++)
		if (has_samples(&costs[i]))
			for (next = MAX(next, subtract_saturating(i, context));
			     next < count && next <= i + context; next++)
				is_shown[next] = true;
	return is_shown;
}

static void add_code(struct asm_work *work, struct listing *listing,
		     struct disassembly *code, const struct costs *costs)
{
	AUTO_FREE bool *is_shown =
		choose_instructions(costs, code->lines.len, work->context);

	for (size_t i = 0; i < code->lines.len; i++) {
		struct asm_line *line = &code->lines.at[i];
		const bool goes_on = i && is_shown[i - 1];
		const bool follows_gap = !goes_on && (i || listing->lines.len);
		const bool is_headed =
			line->line &&
			!(goes_on && line[-1].line == line->line &&
			  line[-1].file == line->file);

		if (!is_shown[i])
			continue;
		if (is_headed)
			add_source_line(work, listing, line, follows_gap);
		vec_push(&listing->lines,
			 (struct listing_line){ .number = line->line,
						.file = line->file,
						.cost = costs[i],
						.text = TAKE(line->text),
						.follows_gap = follows_gap &&
							       !is_headed,
						.is_instruction = true,
						.is_target = line->is_target,
						.link_addr = line->link_addr });
	}
}

// Adds the symbol that holds a hit, and steps past all the hits in it.
static struct error *add_symbol(struct asm_work *work, struct listing *listing,
				size_t *next)
{
	const struct hit *hits = work->hits.at, *first = &hits[*next];
	SCOPED(disassembly_clear) struct disassembly code = { 0 };

	TRY(work->reader.read(work->reader.context, first->module,
			      first->link_addr, &code));

	AUTO_FREE struct costs *costs = xcalloc(code.lines.len, sizeof(*costs));

	for (; *next < work->hits.len && hits[*next].code == first->code &&
	       hits[*next].link_addr < code.end;
	     ++*next)
		cost_add(&costs[vec_count_up_to(&code.lines, link_addr,
						hits[*next].link_addr) -
				1]
				  .of[hits[*next].which],
			 &hits[*next].cost);
	add_code(work, listing, &code, costs);
	return NULL;
}

static struct error *list_function(struct asm_work *work,
				   struct listing *listing)
{
	const uint64_t first_code = (uint64_t)function_of(work->prof, listing)
				    << 32;
	const size_t end =
		vec_count_up_to(&work->hits, code, first_code | UINT32_MAX);
	struct listing_line without_address = { 0 };

	for (size_t next = vec_count_up_to(&work->hits, code, first_code - 1);
	     next < MIN(end, work->hits.len);) {
		const struct hit *hit = &work->hits.at[next];

		if (hit->link_addr != NO_ADDRESS) {
			TRY(add_symbol(work, listing, &next));
		} else {
			cost_add(&without_address.cost.of[hit->which],
				 &hit->cost);
			next++;
		}
	}
	if (!listing->lines.len)
		return error_new(
			"that takes addresses, and the binary that ran");
	if (has_samples(&without_address.cost))
		vec_push(&listing->lines, without_address);
	return NULL;
}

void annotate_instructions(struct annotation *notes, const struct profile *prof,
			   const struct query *query, struct code_reader reader,
			   uint32_t context)
{
	SCOPED(asm_work_clear)
	struct asm_work work = { .prof = prof,
				 .reader = reader,
				 .context = context };
	uint32_t function = 0;
	bool is_replaced = false;
	size_t kept = 0;

	for (uint32_t i = 0; i < query_event_count(query); i++)
		gather_hits(&work, notes, query->events[i], i);
	vec_sort_by(&work.hits, link_addr);
	vec_sort_by(&work.hits, code);
	vec_each (listing, &notes->listings) {
		if (function_of(prof, listing) == function) {
			if (is_replaced)
				listing_clear(listing);
			else
				notes->listings.at[kept++] = *listing;
			continue;
		}

		SCOPED(listing_clear)
		struct listing code = { .frame = listing->frame };
		AUTO(error_free)
		struct error *err = list_function(&work, &code);

		function = function_of(prof, listing);
		is_replaced = !err;
		if (err) {
			listing->no_code = xstrdup(err->message);
		} else {
			const __auto_type source_lines = listing->lines;

			listing->lines = code.lines;
			listing->cost = listing->function_cost;
			code.lines = source_lines;
			notes->has_instructions = true;
		}
		notes->listings.at[kept++] = *listing;
	}
	notes->listings.len = kept;
}
