// The packed form: each word, frame, location, stack and context is stated when
// a row first needs it, and is referred to by its number from then on.
#include "writers/samples/blocks.h"
#include "writers/samples/notes.h"
#include "writers/samples/write.h"

enum {
	// A cut or a damaged byte costs a block, so even a short stream has
	// several.
	ROW_BLOCKS_AT_LEAST = 16,
	FEWEST_ROWS_PER_BLOCK = 64,
};

struct packer {
	const struct profile *prof;
	struct block_writer *blocks;
	struct row_formatter formatter;
	// A word's id here is its number.
	struct strings words;
	// The number of each, by its index in the profile; zero until it has
	// one.
	uint32_t *frames, *locations, *stacks, *contexts;
	u32_vec inlined, callers;
};

static void packer_clear(struct packer *p)
{
	formatter_clear(&p->formatter);
	strings_clear(&p->words);
	free(p->frames);
	free(p->locations);
	free(p->stacks);
	free(p->contexts);
	vec_clear(&p->inlined);
	vec_clear(&p->callers);
}

static uint32_t pack_word(struct packer *p, struct span word)
{
	const size_t known = strings_count(&p->words);
	const str_id id = is_none(word) ? 0 : strings_intern(&p->words, word);

	if (id >= known)
		block_add_line(p->blocks, BLOCK_WORDS, word);
	return id;
}

static void pack_one_frame(struct packer *p, uint32_t index)
{
	const struct frame *frame = &p->prof->frames.at[index];
	uint64_t values[PACKED_FRAME_COLUMNS] = {
		[PACKED_FRAME_OUTER] = p->frames[frame->outer],
		[PACKED_FRAME_LINE] = frame->line,
	};

	formatter_start_stack(&p->formatter);
	formatter_add_frame(&p->formatter, index);

	struct span parts = buffer_span(&p->formatter.stack.frames);

	span_cut(&parts, ',');
	values[PACKED_FRAME_NAME] =
		pack_word(p, buffer_span(&p->formatter.stack.names));
	for (size_t part = 0; parts.len; part++)
		values[PACKED_FRAME_PARTS + part] =
			pack_word(p, span_cut(&parts, ','));
	p->frames[index] = block_add_entry(p->blocks, BLOCK_FRAMES, values,
					   ARRAY_LEN(values));
}

static uint32_t pack_frame(struct packer *p, uint32_t index)
{
	for (uint32_t i = index; i && !p->frames[i];
	     i = p->prof->frames.at[i].outer)
		vec_push(&p->inlined, i);
	while (p->inlined.len)
		pack_one_frame(p, p->inlined.at[--p->inlined.len]);
	return p->frames[index];
}

static uint32_t pack_location(struct packer *p, uint32_t index)
{
	if (p->locations[index])
		return p->locations[index];

	const struct location *at = &p->prof->locations.at[index];
	uint64_t values[PACKED_LOCATION_COLUMNS] = {
		[PACKED_LOCATION_FRAME] = pack_frame(p, at->frame),
		[PACKED_LOCATION_KIND] = at->kind,
	};

	values[PACKED_LOCATION_MODULE] =
		pack_word(p, formatted_module(&p->formatter, at->module));
	if (at->kind != LOCATION_NAMED)
		values[PACKED_LOCATION_ADDRESS] = at->addr;
	if (at->kind > LOCATION_POINT) {
		values[PACKED_LOCATION_WIDTH] = at->width;
		values[PACKED_LOCATION_PICK] = at->pick;
	}
	return p->locations[index] = block_add_entry(p->blocks, BLOCK_LOCATIONS,
						     values, ARRAY_LEN(values));
}

static uint32_t pack_stack(struct packer *p, uint32_t index)
{
	const struct stack *stacks = p->prof->stacks.at;

	for (uint32_t i = index; i && !p->stacks[i]; i = stacks[i].caller)
		vec_push(&p->callers, i);
	while (p->callers.len) {
		const uint32_t i = p->callers.at[--p->callers.len];
		const uint64_t values[PACKED_STACK_COLUMNS] = {
			p->stacks[stacks[i].caller],
			pack_location(p, stacks[i].location)
		};

		p->stacks[i] = block_add_entry(p->blocks, BLOCK_STACKS, values,
					       ARRAY_LEN(values));
	}
	return p->stacks[index];
}

static uint32_t pack_context(struct packer *p, uint32_t index)
{
	if (p->contexts[index])
		return p->contexts[index];

	const struct context *context = &p->prof->contexts.at[index];
	uint64_t values[PACKED_CONTEXT_COLUMNS] = { context->uncounted &&
						    !context->arcs };

	for (size_t i = 0; i < CONTEXT_FIELD_COUNT; i++)
		values[PACKED_CONTEXT_FIELDS + i] =
			pack_word(p, formatted_context(&p->formatter, index,
						       context_fields[i]));
	return p->contexts[index] = block_add_entry(p->blocks, BLOCK_CONTEXTS,
						    values, ARRAY_LEN(values));
}

static void pack_row(struct packer *p, const struct row *row)
{
	const double squares = stated_squares(p->prof, row);
	const bool has_time = row->time_ns != TIME_UNKNOWN;
	uint64_t values[PACKED_ROW_COLUMNS] = {
		[PACKED_ROW_STACK] = pack_stack(p, row->stack),
		[PACKED_ROW_CONTEXT] = pack_context(p, row->context),
		[PACKED_ROW_HAS_TIME] = has_time,
		[PACKED_ROW_TIME] = has_time ? row->time_ns : 0,
		[PACKED_ROW_SAMPLES] = row->cost.samples,
		[PACKED_ROW_WEIGHT] = row->cost.weight,
		[PACKED_ROW_CALLS] = row->cost.calls,
		[PACKED_ROW_LONGEST] = row->cost.longest_ns,
	};

	memcpy(&values[PACKED_ROW_SQUARES], &squares, sizeof(squares));
	block_add_entry(p->blocks, BLOCK_ROWS, values, ARRAY_LEN(values));
}

// Calls compress best as they were read, run by run, and samples by stack.
static void pack_rows(struct packer *p)
{
	const row_table *rows = &p->prof->rows;
	AUTO_VEC keyed_index_vec by_stack = { 0 };

	for (size_t i = 0; i < rows->len; i++)
		if (!row_context(p->prof, &rows->at[i])->arcs)
			vec_push(&by_stack, { rows->at[i].stack, i });
		else if (cost_is_of_calls(&rows->at[i].cost))
			pack_row(p, &rows->at[i]);
	sort_keyed(&by_stack);
	for (size_t i = 0; i < by_stack.len; i++) {
		const struct row *ahead =
			&rows->at[by_stack.at[MIN(i + 8, by_stack.len - 1)]
					  .index];

		prefetch(ahead);
		prefetch(&ahead->cost.squares);
		pack_row(p, &rows->at[by_stack.at[i].index]);
	}
}

void samples_pack(const struct profile *prof, FILE *out)
{
	SCOPED(packer_clear)
	struct packer p = {
		.prof = prof,
		.formatter.prof = prof,
		.frames = xcalloc(prof->frames.len, sizeof(uint32_t)),
		.locations = xcalloc(prof->locations.len, sizeof(uint32_t)),
		.stacks = xcalloc(prof->stacks.len, sizeof(uint32_t)),
		.contexts = xcalloc(prof->contexts.len, sizeof(uint32_t)),
	};
	const size_t rows = prof->rows.len;
	SCOPED(buffer_clear) struct buffer notes = { 0 };

	notes_put(&p.formatter, &notes);
	p.blocks = block_writer_new(
		out, hash_bytes(notes.at, notes.len, rows),
		MAX(rows / ROW_BLOCKS_AT_LEAST, (size_t)FEWEST_ROWS_PER_BLOCK));
	for (struct span left = buffer_span(&notes); left.len;)
		block_add_line(p.blocks, BLOCK_NOTES, span_cut(&left, '\n'));
	pack_rows(&p);
	block_writer_finish(p.blocks);
}
