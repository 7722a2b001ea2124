// The packed form: each word, frame, location, stack and context is stated when
// a row first needs it, and is referred to by its number from then on.
#include "model/arc_log.h"
#include "writers/samples/blocks.h"
#include "writers/samples/notes.h"
#include "writers/samples/write.h"

enum {
	// A cut or a flaw costs a block, so even a short stream has several.
	ROW_BLOCKS_AT_LEAST = 16,
	FEWEST_ROWS_PER_BLOCK = 64,
};

struct packer {
	const struct profile *prof;
	struct block_writer *blocks;
	struct speller speller;
	struct buffer text;
	// A word's id here is its number.
	struct strings words;
	// The number of each, by its index in the profile; zero until it has
	// one.
	uint32_t *frames, *locations, *stacks, *contexts;
	u32_vec inlined;
};

static void packer_clear(struct packer *p)
{
	speller_clear(&p->speller);
	buffer_clear(&p->text);
	strings_clear(&p->words);
	free(p->frames);
	free(p->locations);
	free(p->stacks);
	free(p->contexts);
	vec_clear(&p->inlined);
}

static uint32_t pack_word(struct packer *p, struct span word)
{
	const size_t known = strings_count(&p->words);
	const str_id id = is_none(word) ? 0 : strings_intern(&p->words, word);

	if (id >= known)
		block_add_line(p->blocks, BLOCK_WORDS, word);
	return id;
}

// The word that was just spelled into `text`.
static uint32_t pack_text(struct packer *p)
{
	const struct span word = buffer_span(&p->text);

	p->text.len = 0;
	return pack_word(p, word);
}

static void pack_one_frame(struct packer *p, uint32_t index)
{
	const struct frame *frame = &p->prof->frames.at[index];
	uint64_t values[PACKED_FRAME_COLUMNS] = {
		[PACKED_FRAME_OUTER] = p->frames[frame->outer],
		[PACKED_FRAME_LINE] = frame->line,
	};

	spell_new_stack(&p->speller);
	spell_frame(&p->speller, index);

	struct span parts = buffer_span(&p->speller.stack.frames);

	span_cut(&parts, ',');
	values[PACKED_FRAME_NAME] =
		pack_word(p, buffer_span(&p->speller.stack.names));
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

	spell_module(&p->speller, &p->text, at->module);
	values[PACKED_LOCATION_MODULE] = pack_text(p);
	if (at->kind != LOCATION_NAMED)
		values[PACKED_LOCATION_ADDRESS] = at->addr;
	if (at->kind > LOCATION_POINT) {
		values[PACKED_LOCATION_WIDTH] = at->width;
		values[PACKED_LOCATION_PICK] = at->pick;
	}
	return p->locations[index] = block_add_entry(p->blocks, BLOCK_LOCATIONS,
						     values, ARRAY_LEN(values));
}

static uint32_t pack_context(struct packer *p, uint32_t index)
{
	if (p->contexts[index])
		return p->contexts[index];

	const struct context *context = &p->prof->contexts.at[index];
	uint64_t values[PACKED_CONTEXT_COLUMNS] = { context->uncounted &&
						    !context->arcs };

	for (size_t i = 0; i < CONTEXT_FIELD_COUNT; i++) {
		spell_context_field(&p->speller, &p->text, context,
				    context_fields[i]);
		values[PACKED_CONTEXT_FIELDS + i] = pack_text(p);
	}
	return p->contexts[index] = block_add_entry(p->blocks, BLOCK_CONTEXTS,
						    values, ARRAY_LEN(values));
}

static void pack_row(struct packer *p, const struct row *row)
{
	const double squares = stated_squares(p->prof, row);
	const bool has_time = row->time_ns != TIME_UNKNOWN;
	uint64_t values[PACKED_ROW_COLUMNS] = {
		[PACKED_ROW_STACK] = p->stacks[row->stack],
		[PACKED_ROW_CONTEXT] = pack_context(p, row->context),
		[PACKED_ROW_HAS_TIME] = has_time,
		[PACKED_ROW_TIME] = has_time ? row->time_ns : 0,
		[PACKED_ROW_SAMPLES] = row->cost.samples,
		[PACKED_ROW_WEIGHT] = row->cost.weight,
		[PACKED_ROW_CALLS] = row->cost.calls,
	};

	memcpy(&values[PACKED_ROW_SQUARES], &squares, sizeof(squares));
	block_add_entry(p->blocks, BLOCK_ROWS, values, ARRAY_LEN(values));
}

// Lists of indexes, each of which is one more than the true one: zero ends it.
struct stack_links {
	uint32_t first_callee, next_callee, first_row;
	bool is_used;
};

// For the caller to free, as is *next_row_out.
static struct stack_links *link_stacks(const struct profile *prof,
				       uint32_t **next_row_out)
{
	struct stack_links *links = xcalloc(prof->stacks.len, sizeof(*links));

	*next_row_out = xcalloc(prof->rows.len, sizeof(uint32_t));
	for (uint32_t i = (uint32_t)prof->rows.len; i-- > 0;) {
		const struct row *row = &prof->rows.at[i];

		if (!row_is_written(prof, row))
			continue;
		links[row->stack].is_used = true;
		if (row_is_logged(prof, row))
			continue;
		(*next_row_out)[i] = links[row->stack].first_row;
		links[row->stack].first_row = i + 1;
	}
	for (uint32_t i = (uint32_t)prof->stacks.len; --i > 0;) {
		struct stack_links *caller = &links[prof->stacks.at[i].caller];

		if (!links[i].is_used)
			continue;
		caller->is_used = true;
		links[i].next_callee = caller->first_callee;
		caller->first_callee = i + 1;
	}
	return links;
}

// Level by level: callers' numbers then rise steadily, and a reader can look up
// many stacks at once.
static void pack_stacks_and_rows(struct packer *p)
{
	const struct profile *prof = p->prof;
	AUTO_FREE uint32_t *next_row = NULL;
	AUTO_FREE struct stack_links *links = link_stacks(prof, &next_row);
	AUTO_VEC u32_vec queue = { 0 };

	vec_push(&queue, 0);
	for (size_t done = 0; done < queue.len; done++)
		for (uint32_t link = links[queue.at[done]].first_callee; link;
		     link = links[link - 1].next_callee) {
			const uint32_t stack = link - 1;
			const uint64_t values[PACKED_STACK_COLUMNS] = {
				p->stacks[queue.at[done]],
				pack_location(p,
					      prof->stacks.at[stack].location)
			};

			p->stacks[stack] =
				block_add_entry(p->blocks, BLOCK_STACKS, values,
						ARRAY_LEN(values));
			for (uint32_t row = links[stack].first_row; row;
			     row = next_row[row - 1])
				pack_row(p, &prof->rows.at[row - 1]);
			if (links[stack].first_callee)
				vec_push(&queue, stack);
		}
}

static void pack_logged_arcs(struct packer *p, const struct arc_log *log)
{
	vec_each (arc, &log->arcs)
		pack_row(p, &(struct row){ TIME_UNKNOWN,
					   arc->stack,
					   arc->context,
					   { .calls = arc->calls } });
}

void samples_pack(const struct profile *prof, FILE *out)
{
	SCOPED(packer_clear)
	struct packer p = {
		.prof = prof,
		.speller.prof = prof,
		.frames = xcalloc(prof->frames.len, sizeof(uint32_t)),
		.locations = xcalloc(prof->locations.len, sizeof(uint32_t)),
		.stacks = xcalloc(prof->stacks.len, sizeof(uint32_t)),
		.contexts = xcalloc(prof->contexts.len, sizeof(uint32_t)),
	};
	const struct arc_log *log = prof->detail.arc_log;
	const size_t rows = prof->rows.len + (log ? log->arcs.len : 0);
	SCOPED(buffer_clear) struct buffer notes = { 0 };

	notes_spell(&p.speller, &notes);
	p.blocks = block_writer_new(
		out, hash_bytes(notes.at, notes.len, rows),
		MAX(rows / ROW_BLOCKS_AT_LEAST, (size_t)FEWEST_ROWS_PER_BLOCK));
	for (struct span left = buffer_span(&notes); left.len;)
		block_add_line(p.blocks, BLOCK_NOTES, span_cut(&left, '\n'));
	pack_stacks_and_rows(&p);
	if (log)
		pack_logged_arcs(&p, log);
	block_writer_finish(p.blocks);
}
