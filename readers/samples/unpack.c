// The packed form. An entry that was lost, or that refers to one, is undefined,
// and so are the rows that need it: the stream's totals tell what is missing.
#include "readers/samples/unpack.h"

#include "readers/samples/blocks.h"

// A word, frame, location, stack or context.
struct entry {
	// How many frames it has, or 1; zero if it is undefined.
	uint32_t depth;
	// A word's or a context's index in the part, and else its index in the
	// profile. Where stacks are not wanted, a stack has its location's.
	uint32_t index;
	// For a stack, the number of its caller.
	uint32_t caller;
};

// One writer's blocks.
struct packed_part {
	uint64_t id;
	// By kind and number.
	VEC(struct entry) entries[BLOCK_ROWS];
	struct strings words;
	VEC(struct row_context) contexts;
};

struct unpacker {
	struct sample_stream *stream;
	struct block_reader blocks;
	struct packed_part part;
	bool is_in_part, has_blocks;
	// Parts that did not end, and blocks with entries that make no sense.
	uint64_t bad_blocks;
};

static void part_clear(struct packed_part *part)
{
	for (size_t kind = 0; kind < ARRAY_LEN(part->entries); kind++)
		vec_clear(&part->entries[kind]);
	strings_clear(&part->words);
	vec_clear(&part->contexts);
}

static void unpacker_clear(struct unpacker *u)
{
	block_reader_clear(&u->blocks);
	part_clear(&u->part);
}

static void begin_part(struct unpacker *u, uint64_t id)
{
	part_clear(&u->part);
	u->part.id = id;
	u->bad_blocks += u->is_in_part;
	u->is_in_part = true;
}

// One entry of a block, as it is read.
struct entry_input {
	const struct packed_part *part;
	const struct block *block;
	size_t at;
	// A number was too large, or that of an undefined entry.
	bool is_broken;
};

static uint64_t take_u64(const struct entry_input *in, size_t column)
{
	return block_value(in->block, in->at, column);
}

static uint32_t take_u32(struct entry_input *in, size_t column)
{
	in->is_broken |= take_u64(in, column) > UINT32_MAX;
	return (uint32_t)take_u64(in, column);
}

// The entry that a column refers to; all zeros for none.
static struct entry take_entry(struct entry_input *in, size_t column,
			       enum block_kind kind)
{
	const uint64_t number = take_u64(in, column);
	const struct entry entry = number < in->part->entries[kind].len
					   ? in->part->entries[kind].at[number]
					   : (struct entry){ 0 };

	in->is_broken |= number && !entry.depth;
	return entry;
}

static struct span take_word(struct entry_input *in, size_t column)
{
	return strings_get(&in->part->words,
			   take_entry(in, column, BLOCK_WORDS).index);
}

static bool is_too_deep(struct unpacker *u, uint32_t depth)
{
	if (depth > LIMIT_STACK_DEPTH)
		parser_refuse(&u->stream->parser, LIMIT_DEPTH);
	return depth > LIMIT_STACK_DEPTH;
}

static struct entry read_frame(struct unpacker *u, struct entry_input *in)
{
	const struct entry outer =
		take_entry(in, PACKED_FRAME_OUTER, BLOCK_FRAMES);
	const uint32_t line = take_u32(in, PACKED_FRAME_LINE);
	const struct span name = take_word(in, PACKED_FRAME_NAME);
	struct span parts[PART_COUNT];

	for (size_t i = 0; i < PART_COUNT; i++)
		parts[i] = take_word(in, PACKED_FRAME_PARTS + i);
	if (in->is_broken || is_too_deep(u, outer.depth + 1))
		return (struct entry){ 0 };
	return (struct entry){ .depth = outer.depth + 1,
			       .index = parse_frame(&u->stream->parser, name,
						    line, parts, outer.index) };
}

static bool is_possible(const struct location *at)
{
	if (at->kind <= LOCATION_POINT)
		return !at->width && !at->pick &&
		       (at->kind == LOCATION_POINT || !at->addr);
	return at->width && at->pick <= at->width &&
	       (at->pick || at->kind == LOCATION_RANGE);
}

static struct entry read_location(struct unpacker *u, struct entry_input *in)
{
	struct parser *parser = &u->stream->parser;
	const struct entry frame =
		take_entry(in, PACKED_LOCATION_FRAME, BLOCK_FRAMES);
	const struct span module = take_word(in, PACKED_LOCATION_MODULE);
	const uint64_t kind = take_u64(in, PACKED_LOCATION_KIND);
	struct location at = {
		.addr = take_u64(in, PACKED_LOCATION_ADDRESS),
		.kind = (enum location_kind)MIN(kind,
						(uint64_t)LOCATION_SHARED),
		.given = frame.index,
	};

	at.width = take_u32(in, PACKED_LOCATION_WIDTH);
	at.pick = take_u32(in, PACKED_LOCATION_PICK);
	if (in->is_broken || kind > LOCATION_SHARED || !is_possible(&at))
		return (struct entry){ 0 };
	// A module that makes no sense is unknown.
	u->bad_blocks += !parse_module(parser, module, &at.module);
	return (struct entry){ .depth = MAX(frame.depth, 1U),
			       .index = parser_add_location(parser, &at) };
}

static struct entry read_stack(struct unpacker *u, struct entry_input *in)
{
	struct profile *prof = u->stream->parser.prof;
	const struct entry caller =
		take_entry(in, PACKED_STACK_CALLER, BLOCK_STACKS);
	const struct entry leaf =
		take_entry(in, PACKED_STACK_LOCATION, BLOCK_LOCATIONS);

	if (in->is_broken || !leaf.depth ||
	    is_too_deep(u, caller.depth + leaf.depth))
		return (struct entry){ 0 };
	return (struct entry){
		.depth = caller.depth + leaf.depth,
		.index = prof->detail.stacks
				 ? profile_stack(prof, caller.index, leaf.index)
				 : leaf.index,
		.caller = take_u32(in, PACKED_STACK_CALLER),
	};
}

static struct entry read_context(struct unpacker *u, struct entry_input *in)
{
	const bool is_uncounted = take_u32(in, PACKED_CONTEXT_UNCOUNTED);
	struct span fields[FIELD_COUNT] = { 0 };
	struct row_context context;

	for (size_t i = 0; i < CONTEXT_FIELD_COUNT; i++)
		fields[context_fields[i]] =
			take_word(in, PACKED_CONTEXT_FIELDS + i);
	if (in->is_broken ||
	    !stream_read_context(u->stream, fields, is_uncounted, &context))
		return (struct entry){ 0 };
	vec_push(&u->part.contexts, context);
	return (struct entry){ .depth = 1,
			       .index = (uint32_t)u->part.contexts.len - 1 };
}

// Where stacks are not wanted, counted calls still keep their caller.
static uint32_t stack_of_row(struct unpacker *u, struct entry stack,
			     bool has_calls)
{
	struct profile *prof = u->stream->parser.prof;
	const struct entry *stacks = u->part.entries[BLOCK_STACKS].at;
	uint32_t caller = 0;

	if (prof->detail.stacks)
		return stack.index;
	if (has_calls && stack.caller)
		caller = profile_stack(prof, 0, stacks[stack.caller].index);
	return profile_stack(prof, caller, stack.index);
}

static bool read_row(struct unpacker *u, struct entry_input *in)
{
	const struct entry stack =
		take_entry(in, PACKED_ROW_STACK, BLOCK_STACKS);
	const struct entry context =
		take_entry(in, PACKED_ROW_CONTEXT, BLOCK_CONTEXTS);
	const uint64_t squares = take_u64(in, PACKED_ROW_SQUARES);
	struct row_context *contexts = u->part.contexts.at;
	struct row row = {
		.time_ns = take_u64(in, PACKED_ROW_HAS_TIME)
				   ? take_u64(in, PACKED_ROW_TIME)
				   : TIME_UNKNOWN,
		.cost = { .samples = take_u64(in, PACKED_ROW_SAMPLES),
			  .weight = take_u64(in, PACKED_ROW_WEIGHT),
			  .calls = take_u64(in, PACKED_ROW_CALLS),
			  .longest_ns = take_u64(in, PACKED_ROW_LONGEST) },
	};

	memcpy(&row.cost.squares, &squares, sizeof(squares));
	if (!stack.depth || !context.depth || !(row.cost.squares >= 0) ||
	    (contexts[context.index].context.uncounted && row.cost.samples))
		return false;
	row.stack = stack_of_row(u, stack, cost_is_of_calls(&row.cost));
	stream_add_row(u->stream, row, &contexts[context.index]);
	return true;
}

static bool read_line(struct unpacker *u, enum block_kind kind,
		      struct span line)
{
	const bool is_text = !memchr(line.at, '\0', line.len);

	if (kind == BLOCK_NOTES)
		return is_text &&
		       stream_read_note(u->stream, span_after(line, 1));
	vec_push(&u->part.entries[kind],
		 (struct entry){
			 .depth = is_text,
			 .index = strings_intern(&u->part.words, line) });
	return is_text;
}

static bool read_entry(struct unpacker *u, const struct block *block, size_t at)
{
	static struct entry (*const readers[BLOCK_ROWS])(
		struct unpacker *, struct entry_input *) = {
		[BLOCK_FRAMES] = read_frame,
		[BLOCK_LOCATIONS] = read_location,
		[BLOCK_STACKS] = read_stack,
		[BLOCK_CONTEXTS] = read_context,
	};
	struct entry_input in = { &u->part, block, .at = at };

	if (block->kind == BLOCK_ROWS)
		return read_row(u, &in);

	const struct entry entry = readers[block->kind](u, &in);

	vec_push(&u->part.entries[block->kind], entry);
	return entry.depth;
}

// Leaves room for the entries of lost blocks. False if this block's own are
// already there, or if no file this short could have lost so many.
static bool skip_lost_entries(struct unpacker *u, const struct block *block)
{
	if (block->earlier >=
	    MIN(source_offset(u->stream->src) * BLOCK_ENTRIES_PER_BYTE,
		(uint64_t)INT32_MAX))
		return false;
	if (block->kind == BLOCK_NOTES || block->kind == BLOCK_ROWS)
		return true;
	vec_extend(&u->part.entries[block->kind], block->earlier + 1);
	return u->part.entries[block->kind].len == block->earlier + 1;
}

static bool read_block(struct unpacker *u, const struct block *block)
{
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
	if (!skip_lost_entries(u, block))
		return false;
	for (size_t i = 0; i < block->count; i++)
		is_valid &= block_is_text(block->kind)
				    ? read_line(u, block->kind,
						span_cut(&lines, '\n'))
				    : read_entry(u, block, i);
	return is_valid;
}

struct error *unpack_blocks(struct sample_stream *stream,
			    struct stream_damage *damage)
{
	SCOPED(unpacker_clear)
	struct unpacker u = { .stream = stream, .blocks.src = stream->src };
	struct block block;

	stream->batch.are_distinct = true;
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
