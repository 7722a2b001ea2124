// A row's lists of names, addresses and frames, turned into a stack.
#include "model/text_frames.h"
#include "readers/samples/parse.h"

struct known_leaf {
	str_id name;
	// Not part of the key. Zero if leaves of that name differ.
	uint32_t function;
};

// A range of a field.
struct excerpt {
	uint32_t start, len;
};

// The lists as they stood after one of the last row's callers.
struct caller_mark {
	uint32_t stack, items;
	// Where the rest of each list starts.
	uint32_t starts[LIST_COUNT];
	struct excerpt module, parts[PART_COUNT];
};

struct known_location {
	struct digest text;
	// Not part of the key.
	uint32_t location;
};

size_t count_items(struct span field)
{
	return !is_none(field) + span_count(field, ';');
}

// The lists of a row, as far as they are still to be read, and what their last
// items said.
struct lists {
	struct span names, addresses, frames;
	struct span module, parts[PART_COUNT];
	uint32_t line;
};

static bool to_u32(struct span text, bool (*convert)(struct span, uint64_t *),
		   uint32_t *value_out)
{
	uint64_t value = 0;

	if (!convert(text, &value) || value > UINT32_MAX)
		return false;
	*value_out = (uint32_t)value;
	return true;
}

static bool take_parts(struct lists *lists)
{
	struct span item = span_cut(&lists->frames, ';');
	const struct span line = span_cut(&item, ',');

	for (size_t part = 0; part < PART_COUNT && item.len; part++) {
		const struct span text = span_cut(&item, ',');

		if (text.len)
			lists->parts[part] = text;
	}
	lists->line = 0;
	return is_none(line) || to_u32(line, span_to_u64, &lists->line);
}

// The leaf's own fields are the ones that people edit, so they have the say.
static void prefer_leaf_fields(const struct span *fields, struct lists *lists,
			       struct span *name)
{
	const struct span file_line = fields[FIELD_LINE];
	const size_t colon = span_find_last(file_line, ':');

	if (!is_none(fields[FIELD_FUNCTION]) &&
	    !span_equal(fields[FIELD_FUNCTION], *name)) {
		*name = fields[FIELD_FUNCTION];
		lists->parts[PART_SYMBOL] = span_of("");
		lists->parts[PART_SCOPE] = span_of("");
		lists->parts[PART_OTHER_NAMES] = span_of("");
		lists->parts[PART_KIND] = span_of("");
	}
	if (!is_none(fields[FIELD_MODULE]))
		lists->parts[PART_MODULE] = fields[FIELD_MODULE];
	if (!is_none(fields[FIELD_REASON]))
		lists->parts[PART_REASON] = fields[FIELD_REASON];
	if (is_none(file_line))
		return;
	lists->line = 0;
	lists->parts[PART_FILE] =
		colon != SPAN_NOT_FOUND &&
				to_u32(span_after(file_line, colon + 1),
				       span_to_u64, &lists->line)
			? span_first(file_line, colon)
			: file_line;
}

// Scripts, and versions before 3, give only names.
static enum frame_kind parse_kind(const struct profile *prof, struct span part,
				  const struct frame *frame)
{
	const int kind = SPAN_INDEX(part, frame_kind_names);
	const str_id module = prof->functions.at[frame->function].module;

	return kind >= 0
		       ? (enum frame_kind)kind
		       : frame_kind_by_name(
				 profile_span(prof, frame_symbol(prof, frame)),
				 profile_span(prof, module));
}

uint32_t parse_frame(struct parser *parser, struct span name, uint32_t line,
		     const struct span *parts, uint32_t outer)
{
	const struct function function = {
		parse_name(parser, name),
		parse_name(parser, parts[PART_MODULE]),
		.scope = parse_name(parser, parts[PART_SCOPE])
	};
	uint64_t marks = 0;

	span_to_u64(parts[PART_MARKS], &marks);

	struct frame frame = { .symbol = parse_name(parser, parts[PART_SYMBOL]),
			       .file = parse_name(parser, parts[PART_FILE]),
			       .line = line,
			       .outer = outer,
			       .other_names = parse_name(
				       parser, parts[PART_OTHER_NAMES]),
			       .skips_caller = marks & MARK_SKIPS_CALLER };

	if (!function.name)
		return outer;
	frame.function = profile_function(parser->prof, &function);
	if (marks & MARK_NEVER_JUMPS)
		parser->prof->functions.at[frame.function].jumps = JUMPS_NONE;
	frame.kind = parse_kind(parser->prof, parts[PART_KIND], &frame);
	frame.object = span_is(parts[PART_OBJECT], SAME_AS_FILE)
			       ? frame.file
			       : parse_name(parser, parts[PART_OBJECT]);
	if (!strcmp(profile_text(parser->prof, function.name), UNKNOWN_NAME)) {
		const int reason = SPAN_INDEX(parts[PART_REASON], reason_names);

		frame.reason =
			reason > 0 ? (enum reason)reason : REASON_NO_SYMBOL;
	} else if (name_marks_loss(profile_span(parser->prof, function.name))) {
		frame.reason = REASON_NO_STACK;
	}
	return profile_frame(parser->prof, &frame);
}

// An item less its module, which is kept in the lists.
static struct span take_address(struct lists *lists)
{
	const struct span item = span_cut(&lists->addresses, ';');
	const size_t at = span_find_last(item, '@');

	if (at == SPAN_NOT_FOUND)
		return item;
	lists->module = span_first(item, at);
	return span_after(item, at + 1);
}

static bool parse_address(struct span text, struct location *location)
{
	size_t len = 0;

	if (is_none(text))
		return true;
	while (len < text.len && text.at[len] != '+' && text.at[len] != '/')
		len++;
	location->kind = LOCATION_POINT;
	if (!span_to_hex(span_first(text, len), &location->addr))
		return false;
	if (len == text.len)
		return true;
	location->kind = text.at[len] == '/' ? LOCATION_SHARED : LOCATION_RANGE;
	text = span_after(text, len + 1);
	if (!to_u32(span_cut(&text, '.'), span_to_hex, &location->width) ||
	    !location->width)
		return false;
	if (!text.len)
		return location->kind == LOCATION_RANGE;
	return to_u32(text, span_to_hex, &location->pick) &&
	       location->pick++ < location->width;
}

static bool next_is_inlined(const struct lists *lists)
{
	return span_is(lists->addresses, INLINED) ||
	       span_starts(lists->addresses, INLINED ";");
}

// Lists that differ in length were edited. Then the names are believed, if
// there are any, and what no longer lines up with them is left out.
static size_t line_up(const struct span *fields, struct lists *lists)
{
	const size_t addresses = count_items(fields[FIELD_ADDRESSES]);
	size_t count = count_items(fields[FIELD_STACK]);

	if (count)
		lists->names = fields[FIELD_STACK];
	else
		count = MAX(addresses, (size_t)1);
	if (addresses == count)
		lists->addresses = fields[FIELD_ADDRESSES];
	if (count_items(fields[FIELD_FRAMES]) == count)
		lists->frames = fields[FIELD_FRAMES];
	return count;
}

uint32_t parser_add_location(struct parser *parser, struct location *location)
{
	if (!location->given && location->kind == LOCATION_NAMED)
		location->given = profile_unknown_frame(
			parser->prof, location->module, REASON_NO_STACK);
	return profile_location(parser->prof, location);
}

static void add_to_key(struct buffer *key, struct span text)
{
	buffer_put_span(key, text);
	buffer_putc(key, ' ');
}

// A location recurs in many stacks, and one search finds all that it says. The
// lists are at its last item, which is inlined into `outer`.
static bool find_location(struct parser *parser, const struct lists *lists,
			  struct span name, struct span address, uint32_t outer,
			  uint32_t *location_out)
{
	struct buffer *key = &parser->scratch;
	struct location location = { 0 };

	key->len = 0;
	add_to_key(key, name);
	add_to_key(key, address);
	add_to_key(key, lists->module);
	for (size_t part = 0; part < PART_COUNT; part++)
		add_to_key(key, lists->parts[part]);

	const struct known_location wanted = {
		.text = digest_bytes(key->at, key->len,
				     (uint64_t)outer << 32 | lists->line)
	};
	struct known_location *known =
		table_entry_before(&parser->locations, &wanted, location);

	if (!known->location) {
		if (!parse_address(address, &location) ||
		    !parse_module(parser, lists->module, &location.module))
			return false;
		location.given = parse_frame(parser, name, lists->line,
					     lists->parts, outer);
		known->location = parser_add_location(parser, &location);
	}
	*location_out = known->location;
	return true;
}

// Reads the items of one location, or with a null result steps over them.
static bool take_location(struct parser *parser, const struct span *fields,
			  struct lists *lists, size_t *left,
			  uint32_t *location_out)
{
	const struct span address = take_address(lists);
	struct location unwanted = { 0 };
	uint32_t outer = 0;
	struct span name;

	for (;; span_cut(&lists->addresses, ';')) {
		name = span_cut(&lists->names, ';');
		if (!take_parts(lists))
			return false;
		if (!--*left)
			prefer_leaf_fields(fields, lists, &name);
		if (!*left || !next_is_inlined(lists))
			break;
		if (location_out)
			outer = parse_frame(parser, name, lists->line,
					    lists->parts, outer);
	}
	if (location_out)
		return find_location(parser, lists, name, address, outer,
				     location_out);
	return parse_address(address, &unwanted) &&
	       parse_module(parser, lists->module, &unwanted.module);
}

// How many of the items are the last location's.
static size_t leaf_items(struct span addresses)
{
	size_t count = 1;

	for (; span_ends(addresses, ";" INLINED);
	     addresses.len -= strlen(";" INLINED))
		count++;
	return count;
}

static void note_bare(struct parser *parser, uint32_t location, bool is_leaf)
{
	const struct profile *prof = parser->prof;
	const uint32_t function =
		prof->frames.at[prof->locations.at[location].given].function;
	const struct known_leaf leaf = { prof->functions.at[function].name,
					 function };

	if (!is_leaf) {
		table_intern(&parser->bare_callers, &location);
		return;
	}

	struct known_leaf *known =
		table_entry_before(&parser->leaves, &leaf, function);

	if (known->function != function)
		known->function = 0;
}

void parser_find_callers_modules(struct parser *parser)
{
	struct profile *prof = parser->prof;

	vec_each (index, &parser->bare_callers) {
		struct location *caller = &prof->locations.at[*index];
		struct frame frame = prof->frames.at[caller->given];
		const struct known_leaf wanted = {
			.name = prof->functions.at[frame.function].name
		};
		const uint32_t leaf =
			table_find_before(&parser->leaves, &wanted, function);

		if (!caller->given || leaf == TABLE_NONE ||
		    !parser->leaves.at[leaf].function)
			continue;
		frame.function = parser->leaves.at[leaf].function;
		caller->frame = profile_frame(prof, &frame);
	}
}

static struct excerpt excerpt_of(struct span field, struct span part)
{
	return (struct excerpt){ part.len ? (uint32_t)(part.at - field.at) : 0,
				 (uint32_t)part.len };
}

static struct span excerpt_in(struct span field, struct excerpt part)
{
	return span_first(span_after(field, part.start), part.len);
}

static void mark_caller(struct parser *parser, const struct lists *whole,
			const struct lists *rest, uint32_t stack, size_t items)
{
	struct caller_mark mark = {
		.stack = stack,
		.items = (uint32_t)items,
		.starts = { (uint32_t)(whole->names.len - rest->names.len),
			    (uint32_t)(whole->addresses.len -
				       rest->addresses.len),
			    (uint32_t)(whole->frames.len - rest->frames.len) },
		.module = excerpt_of(whole->addresses, rest->module),
	};

	for (size_t i = 0; i < PART_COUNT; i++)
		mark.parts[i] = excerpt_of(whole->frames, rest->parts[i]);
	vec_push(&parser->marks, mark);
}

// Steps over the callers that the row shares with the one before. Returns the
// last one's mark, or zeros.
static struct caller_mark skip_shared_callers(struct parser *parser,
					      struct lists *lists)
{
	struct span *const each[LIST_COUNT] = { &lists->names,
						&lists->addresses,
						&lists->frames };
	struct caller_mark mark = { 0 };

	for (size_t i = 0; i < LIST_COUNT; i++) {
		struct buffer *last = &parser->last_lists[i];
		const size_t shared = span_common(buffer_span(last), *each[i]);

		// The next item's first byte tells whether it is inlined.
		while (parser->marks.len && (last->len || each[i]->len) &&
		       vec_last(&parser->marks).starts[i] >= shared)
			parser->marks.len--;
		last->len = shared;
		if (shared < each[i]->len)
			buffer_append(last, each[i]->at + shared,
				      each[i]->len - shared);
	}
	if (!parser->marks.len)
		return mark;
	mark = vec_last(&parser->marks);
	lists->module = excerpt_in(lists->addresses, mark.module);
	for (size_t i = 0; i < PART_COUNT; i++)
		lists->parts[i] = excerpt_in(lists->frames, mark.parts[i]);
	for (size_t i = 0; i < LIST_COUNT; i++)
		*each[i] = span_after(*each[i], mark.starts[i]);
	return mark;
}

bool parse_stack(struct parser *parser, const struct span *fields,
		 bool with_callers, uint32_t *stack_out)
{
	struct lists whole = { 0 };
	const size_t count = line_up(fields, &whole);
	const size_t leaf_count = leaf_items(whole.addresses);
	const bool is_bare = !whole.frames.len && !whole.addresses.len;
	struct lists lists = whole;

	if (count > LIMIT_STACK_DEPTH)
		return parser_refuse(parser, LIMIT_DEPTH);
	if (with_callers != parser->marks_have_stacks)
		parser->marks.len = 0;
	parser->marks_have_stacks = with_callers;

	const struct caller_mark shared = skip_shared_callers(parser, &lists);

	*stack_out = shared.stack;
	for (size_t left = count - shared.items; left;) {
		const bool is_wanted = with_callers || left <= leaf_count;
		uint32_t location = 0;

		if (!take_location(parser, fields, &lists, &left,
				   is_wanted ? &location : NULL))
			return false;
		if (is_wanted && is_bare)
			note_bare(parser, location, !left);
		if (is_wanted)
			*stack_out = profile_stack(parser->prof, *stack_out,
						   location);
		if (left)
			mark_caller(parser, &whole, &lists, *stack_out,
				    count - left);
	}
	return *stack_out && !parser->refusal;
}
