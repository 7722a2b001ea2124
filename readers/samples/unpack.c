// The packed form. An entry that was lost, or that refers to one, is undefined,
// and so are the rows that need it: the stream's totals tell what is missing.
#include "readers/samples/unpack.h"

#include "readers/samples/blocks.h"

// A range of the part's `word_text`.
struct packed_word {
	size_t start;
	uint32_t len;
	bool is_defined;
};

// Frames, locations and stacks enter the profile only when they are needed, so
// each `index` is zero until then. A depth of zero is an undefined entry.
struct packed_frame {
	uint32_t columns[PACKED_FRAME_COLUMNS];
	uint32_t depth, index;
	bool is_added;
};

struct packed_location {
	struct location location;
	uint32_t frame, module_word;
	uint32_t depth, index;
};

struct packed_stack {
	uint32_t caller, location;
	uint32_t depth, index;
};

// A context enters with its first row.
struct packed_context {
	uint32_t columns[PACKED_CONTEXT_COLUMNS];
	bool is_defined;
	struct row_context context;
};

// One writer's blocks. Each table starts with an entry for "none".
struct packed_part {
	uint64_t id;
	struct buffer word_text;
	VEC(struct packed_word) words;
	VEC(struct packed_frame) frames;
	VEC(struct packed_location) locations;
	VEC(struct packed_stack) stacks;
	VEC(struct packed_context) contexts;
};

struct unpacker {
	struct sample_stream *stream;
	struct block_reader blocks;
	struct packed_part part;
	bool is_in_part, has_blocks;
	// Parts that did not end, and blocks with entries that make no sense.
	uint64_t bad_blocks;
	u32_vec inlined;
};

static void part_clear(struct packed_part *part)
{
	buffer_clear(&part->word_text);
	vec_clear(&part->words);
	vec_clear(&part->frames);
	vec_clear(&part->locations);
	vec_clear(&part->stacks);
	vec_clear(&part->contexts);
}

static void unpacker_clear(struct unpacker *u)
{
	block_reader_clear(&u->blocks);
	part_clear(&u->part);
	vec_clear(&u->inlined);
}

static void begin_part(struct unpacker *u, uint64_t id)
{
	struct packed_part *part = &u->part;

	part_clear(part);
	part->id = id;
	vec_push(&part->words, (struct packed_word){ .is_defined = true });
	vec_push(&part->frames, (struct packed_frame){ .is_added = true });
	vec_extend(&part->locations, 1);
	vec_extend(&part->stacks, 1);
	vec_extend(&part->contexts, 1);
	u->bad_blocks += u->is_in_part;
	u->is_in_part = true;
}

// How deep the entry of that number is, or zero if it is undefined.
#define DEPTH_OF(table, number) \
	((number) < (table).len ? (table).at[number].depth : 0)

static bool is_word(const struct packed_part *part, uint64_t number)
{
	return number < part->words.len && part->words.at[number].is_defined;
}

static struct span word_at(const struct packed_part *part, uint32_t number)
{
	const struct packed_word *word = &part->words.at[number];

	return span_first(
		span_after(buffer_span(&part->word_text), word->start),
		word->len);
}

static uint32_t checked_depth(struct unpacker *u, uint32_t depth)
{
	return depth <= LIMIT_STACK_DEPTH
		       ? depth
		       : parser_refuse(&u->stream->parser, LIMIT_DEPTH);
}

// Takes an entry's columns, of which those from `first_word` on are words.
static bool take_columns(const struct packed_part *part,
			 const struct block *block, size_t entry,
			 size_t first_word, size_t count, uint32_t *columns_out)
{
	for (size_t i = 0; i < count; i++) {
		const uint64_t value = block_value(block, entry, i);

		if (value > UINT32_MAX ||
		    (i >= first_word && !is_word(part, value)))
			return false;
		columns_out[i] = (uint32_t)value;
	}
	return true;
}

static bool define_frame(struct unpacker *u, const struct block *block,
			 size_t entry)
{
	struct packed_part *part = &u->part;
	struct packed_frame frame = { 0 };

	if (take_columns(part, block, entry, PACKED_FRAME_NAME,
			 PACKED_FRAME_COLUMNS, frame.columns)) {
		const uint32_t outer = frame.columns[PACKED_FRAME_OUTER];

		if (!outer || DEPTH_OF(part->frames, outer))
			frame.depth = checked_depth(
				u, 1 + part->frames.at[outer].depth);
	}
	vec_push(&part->frames, frame);
	return frame.depth;
}

static bool is_possible(const struct location *at)
{
	if (at->kind <= LOCATION_POINT)
		return !at->width && !at->pick &&
		       (at->kind == LOCATION_POINT || !at->addr);
	return at->width && at->pick <= at->width &&
	       (at->pick || at->kind == LOCATION_RANGE);
}

static bool define_location(struct unpacker *u, const struct block *block,
			    size_t entry)
{
	struct packed_part *part = &u->part;
	const uint64_t frame = block_value(block, entry, PACKED_LOCATION_FRAME);
	const uint64_t module =
		block_value(block, entry, PACKED_LOCATION_MODULE);
	const uint64_t kind = block_value(block, entry, PACKED_LOCATION_KIND);
	const uint64_t width = block_value(block, entry, PACKED_LOCATION_WIDTH);
	const uint64_t pick = block_value(block, entry, PACKED_LOCATION_PICK);
	struct packed_location at = {
		.location = { .addr = block_value(block, entry,
						  PACKED_LOCATION_ADDRESS),
			      .kind = (enum location_kind)MIN(
				      kind, (uint64_t)LOCATION_SHARED),
			      .width = (uint32_t)width,
			      .pick = (uint32_t)pick },
		.frame = (uint32_t)frame,
		.module_word = (uint32_t)module,
	};

	if (kind <= LOCATION_SHARED && (width | pick) <= UINT32_MAX &&
	    is_possible(&at.location) && is_word(part, module))
		at.depth = frame ? DEPTH_OF(part->frames, frame) : 1;
	vec_push(&part->locations, at);
	return at.depth;
}

static bool define_stack(struct unpacker *u, const struct block *block,
			 size_t entry)
{
	struct packed_part *part = &u->part;
	const uint64_t caller = block_value(block, entry, PACKED_STACK_CALLER);
	const uint64_t location =
		block_value(block, entry, PACKED_STACK_LOCATION);
	const uint32_t above = DEPTH_OF(part->stacks, caller);
	const uint32_t own = DEPTH_OF(part->locations, location);
	struct packed_stack stack = { 0 };

	if (own && (above || !caller))
		stack = (struct packed_stack){ .caller = (uint32_t)caller,
					       .location = (uint32_t)location,
					       .depth = checked_depth(
						       u, above + own) };
	vec_push(&part->stacks, stack);
	return stack.depth;
}

static bool define_context(struct unpacker *u, const struct block *block,
			   size_t entry)
{
	struct packed_context context = { 0 };

	context.is_defined =
		take_columns(&u->part, block, entry, PACKED_CONTEXT_FIELDS,
			     PACKED_CONTEXT_COLUMNS, context.columns);
	vec_push(&u->part.contexts, context);
	return context.is_defined;
}

static uint32_t add_frame(struct unpacker *u, uint32_t number)
{
	struct packed_frame *frames = u->part.frames.at;

	for (uint32_t i = number; !frames[i].is_added;
	     i = frames[i].columns[PACKED_FRAME_OUTER])
		vec_push(&u->inlined, i);
	while (u->inlined.len) {
		struct packed_frame *frame =
			&frames[u->inlined.at[--u->inlined.len]];
		const uint32_t *columns = frame->columns;
		struct span parts[PART_COUNT];

		for (size_t i = 0; i < PART_COUNT; i++)
			parts[i] = word_at(&u->part,
					   columns[PACKED_FRAME_PARTS + i]);
		frame->index = parse_frame(
			&u->stream->parser,
			word_at(&u->part, columns[PACKED_FRAME_NAME]),
			columns[PACKED_FRAME_LINE], parts,
			frames[columns[PACKED_FRAME_OUTER]].index);
		frame->is_added = true;
	}
	return frames[number].index;
}

// A module that makes no sense is unknown.
static uint32_t add_location(struct unpacker *u, uint32_t number)
{
	struct packed_location *at = &u->part.locations.at[number];

	if (!at->index) {
		u->bad_blocks += !parse_module(
			&u->stream->parser, word_at(&u->part, at->module_word),
			&at->location.module);
		at->location.given = add_frame(u, at->frame);
		at->index =
			parser_add_location(&u->stream->parser, &at->location);
	}
	return at->index;
}

// Adds whole stacks, from that number on. A caller comes before its callees.
static void add_stacks(struct unpacker *u, size_t first)
{
	struct packed_stack *stacks = u->part.stacks.at;

	for (size_t i = first; i < u->part.stacks.len; i++)
		if (stacks[i].depth)
			stacks[i].index = profile_stack(
				u->stream->parser.prof,
				stacks[stacks[i].caller].index,
				add_location(u, stacks[i].location));
}

// Where stacks are not wanted, counted calls still keep their caller.
static uint32_t stack_of_row(struct unpacker *u, uint32_t number,
			     bool has_calls)
{
	struct profile *prof = u->stream->parser.prof;
	struct packed_stack *stack = &u->part.stacks.at[number];

	if (has_calls && stack->caller && !prof->detail.stacks)
		return profile_stack(prof,
				     stack_of_row(u, stack->caller, false),
				     add_location(u, stack->location));
	if (!stack->index)
		stack->index = profile_stack(prof, 0,
					     add_location(u, stack->location));
	return stack->index;
}

// Null if it is undefined.
static struct row_context *context_of_row(struct unpacker *u, uint64_t number)
{
	if (number >= u->part.contexts.len)
		return NULL;

	struct packed_context *packed = &u->part.contexts.at[number];

	if (packed->is_defined && !packed->context.run) {
		struct span fields[FIELD_COUNT] = { 0 };

		for (size_t i = 0; i < CONTEXT_FIELD_COUNT; i++)
			fields[context_fields[i]] = word_at(
				&u->part,
				packed->columns[PACKED_CONTEXT_FIELDS + i]);
		packed->is_defined = stream_read_context(
			u->stream, fields,
			packed->columns[PACKED_CONTEXT_UNCOUNTED],
			&packed->context);
	}
	return packed->is_defined ? &packed->context : NULL;
}

static bool add_row(struct unpacker *u, const struct block *block, size_t entry)
{
	const uint64_t stack = block_value(block, entry, PACKED_ROW_STACK);
	const uint64_t squares = block_value(block, entry, PACKED_ROW_SQUARES);
	struct row_context *context = context_of_row(
		u, block_value(block, entry, PACKED_ROW_CONTEXT));
	struct row row = {
		.time_ns = block_value(block, entry, PACKED_ROW_HAS_TIME)
				   ? block_value(block, entry, PACKED_ROW_TIME)
				   : TIME_UNKNOWN,
		.cost = { .samples =
				  block_value(block, entry, PACKED_ROW_SAMPLES),
			  .weight =
				  block_value(block, entry, PACKED_ROW_WEIGHT),
			  .calls =
				  block_value(block, entry, PACKED_ROW_CALLS) },
	};

	memcpy(&row.cost.squares, &squares, sizeof(squares));
	if (!context || !DEPTH_OF(u->part.stacks, stack) ||
	    !(row.cost.squares >= 0) ||
	    (context->context.uncounted && row.cost.samples))
		return false;
	row.stack = stack_of_row(u, (uint32_t)stack, row.cost.calls);
	stream_add_row(u->stream, row, context);
	return true;
}

static bool read_line(struct unpacker *u, enum block_kind kind,
		      struct span line)
{
	const bool is_text = !memchr(line.at, '\0', line.len);

	if (kind == BLOCK_NOTES)
		return is_text &&
		       stream_read_note(u->stream, span_after(line, 1));
	vec_push(&u->part.words,
		 (struct packed_word){ u->part.word_text.len,
				       (uint32_t)line.len, is_text });
	buffer_append(&u->part.word_text, line.at, line.len);
	return is_text;
}

// Leaves room for the entries of lost blocks. False if this block's own are
// already there, or if no file this short could have lost so many.
static bool line_up(struct unpacker *u, const struct block *block)
{
	struct packed_part *part = &u->part;
	const size_t len = block->earlier + 1;

	if (block->earlier >=
	    MIN(source_offset(u->stream->src) * BLOCK_ENTRIES_PER_BYTE,
		(uint64_t)INT32_MAX))
		return false;
	switch (block->kind) {
	case BLOCK_WORDS:
		vec_extend(&part->words, len);
		return part->words.len == len;
	case BLOCK_FRAMES:
		vec_extend(&part->frames, len);
		return part->frames.len == len;
	case BLOCK_LOCATIONS:
		vec_extend(&part->locations, len);
		return part->locations.len == len;
	case BLOCK_STACKS:
		vec_extend(&part->stacks, len);
		return part->stacks.len == len;
	case BLOCK_CONTEXTS:
		vec_extend(&part->contexts, len);
		return part->contexts.len == len;
	default:
		return true;
	}
}

static bool read_block(struct unpacker *u, const struct block *block)
{
	static bool (*const read_entry[BLOCK_END])(
		struct unpacker *, const struct block *, size_t) = {
		[BLOCK_FRAMES] = define_frame,
		[BLOCK_LOCATIONS] = define_location,
		[BLOCK_STACKS] = define_stack,
		[BLOCK_CONTEXTS] = define_context,
		[BLOCK_ROWS] = add_row,
	};
	struct span lines = block->lines;
	bool is_valid = true;

	if (!u->is_in_part || block->part != u->part.id ||
	    (block->kind == BLOCK_NOTES && !block->earlier))
		begin_part(u, block->part);
	u->has_blocks = true;
	if (block->kind == BLOCK_END) {
		u->is_in_part = false;
		return true;
	}
	if (!line_up(u, block))
		return false;
	for (size_t i = 0; i < block->count; i++)
		is_valid &= block_is_text(block->kind)
				    ? read_line(u, block->kind,
						span_cut(&lines, '\n'))
				    : read_entry[block->kind](u, block, i);
	if (block->kind == BLOCK_STACKS &&
	    u->stream->parser.prof->detail.stacks)
		add_stacks(u, block->earlier + 1);
	return is_valid;
}

struct error *unpack_blocks(struct sample_stream *stream,
			    struct stream_damage *damage)
{
	SCOPED(unpacker_clear)
	struct unpacker u = { .stream = stream, .blocks.src = stream->src };
	struct block block;

	while (block_next(&u.blocks, &block)) {
		// A lost block is counted once, not for all that needs
		// it.
		if (!read_block(&u, &block) && !u.blocks.bad_blocks)
			u.bad_blocks++;
		TRY(TAKE(stream->parser.refusal));
	}
	if (!u.has_blocks && !stream->totals.len)
		return error_new("these are packed samples, but the file is so "
				 "cut or damaged that no block of it is whole");
	damage->is_cut |= u.is_in_part || u.blocks.ends_in_damage;
	damage->bad_blocks += MAX(u.bad_blocks, u.blocks.bad_blocks);
	return NULL;
}
