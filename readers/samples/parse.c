#include "readers/samples/parse.h"

struct known_module {
	struct digest text;
	// Not part of the key.
	uint32_t module;
};

struct known_leaf {
	str_id name;
	// Not part of the key. Zero if leaves of that name differ.
	uint32_t function;
};

void parser_clear(struct parser *parser)
{
	error_free(parser->refusal);
	buffer_clear(&parser->scratch);
	table_clear(&parser->modules);
	table_clear(&parser->bare_callers);
	table_clear(&parser->leaves);
}

static bool refuse(struct parser *parser, enum limit limit)
{
	if (!parser->refusal)
		parser->refusal = limit_error(limit);
	return false;
}

str_id parse_name(struct parser *parser, struct span field)
{
	const struct span name = syntax_unescape(field, &parser->scratch);

	if (name.len > LIMIT_NAME_BYTES)
		return refuse(parser, LIMIT_NAME);
	return profile_intern(parser->prof, name);
}

uint32_t parse_event(struct parser *parser, struct span *field)
{
	struct profile *prof = parser->prof;
	const str_id name = parse_name(parser, span_cut(field, ','));
	const str_id unit = parse_name(parser, span_cut(field, ','));

	return profile_event(
		prof, span_of(name ? profile_text(prof, name) : EVENT_SAMPLES),
		span_of(unit ? profile_text(prof, unit) : UNIT_COUNT));
}

static bool parse_new_module(struct parser *parser, struct span field,
			     uint32_t *module_out)
{
	const int kind = SPAN_INDEX(span_cut(&field, ','), module_kind_names);
	struct module module = { .kind = (enum module_kind)MAX(kind, 0),
				 .beside = parser->beside };

	module.path = parse_name(parser, span_cut(&field, ','));
	module.build_id = parse_name(parser, span_cut(&field, ','));

	const struct span low = span_cut(&field, ',');
	const struct span high = span_cut(&field, ',');
	const struct span inode = span_cut(&field, ',');
	const char *build_id = profile_text(parser->prof, module.build_id);

	if (kind < 0 || build_id[strspn(build_id, "0123456789abcdef")] ||
	    (!is_none(low) && !span_to_hex(low, &module.low)) ||
	    (!is_none(high) && !span_to_hex(high, &module.high)) ||
	    (!is_none(inode) && !span_to_u64(inode, &module.inode)))
		return false;
	*module_out = profile_module(parser->prof, &module);
	return true;
}

bool parse_module(struct parser *parser, struct span field,
		  uint32_t *module_out)
{
	*module_out = 0;
	if (is_none(field))
		return true;

	const struct known_module wanted = { .text = digest_bytes(
						     field.at, field.len, 0) };
	struct known_module *known =
		table_entry_before(&parser->modules, &wanted, module);

	if (!known->module && !parse_new_module(parser, field, &known->module))
		return false;
	*module_out = known->module;
	return true;
}

size_t count_items(struct span field)
{
	size_t count = !is_none(field);

	for (size_t i = 0; i < field.len; i++)
		count += field.at[i] == ';';
	return count;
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
	const struct span place = fields[FIELD_LINE];
	const size_t colon = span_find_last(place, ':');

	if (!is_none(fields[FIELD_FUNCTION]) &&
	    !span_equal(fields[FIELD_FUNCTION], *name)) {
		*name = fields[FIELD_FUNCTION];
		lists->parts[PART_SYMBOL] = span_of("");
		lists->parts[PART_SCOPE] = span_of("");
	}
	if (!is_none(fields[FIELD_MODULE]))
		lists->parts[PART_MODULE] = fields[FIELD_MODULE];
	if (!is_none(fields[FIELD_REASON]))
		lists->parts[PART_REASON] = fields[FIELD_REASON];
	if (is_none(place))
		return;
	lists->line = 0;
	lists->parts[PART_FILE] =
		colon != SPAN_NOT_FOUND && to_u32(span_after(place, colon + 1),
						  span_to_u64, &lists->line)
			? span_first(place, colon)
			: place;
}

static uint32_t add_frame(struct parser *parser, const struct lists *lists,
			  struct span name, uint32_t outer)
{
	const struct span *parts = lists->parts;
	const struct function function = {
		parse_name(parser, name),
		parse_name(parser, parts[PART_MODULE]),
		parse_name(parser, parts[PART_SCOPE])
	};
	struct frame frame = { .symbol = parse_name(parser, parts[PART_SYMBOL]),
			       .file = parse_name(parser, parts[PART_FILE]),
			       .line = lists->line,
			       .outer = outer };

	if (!function.name)
		return outer;
	frame.function = profile_function(parser->prof, &function);
	frame.object = span_is(parts[PART_OBJECT], SAME_AS_FILE)
			       ? frame.file
			       : parse_name(parser, parts[PART_OBJECT]);
	if (!strcmp(profile_text(parser->prof, function.name), UNKNOWN_NAME)) {
		const int reason = SPAN_INDEX(parts[PART_REASON], reason_names);

		frame.reason =
			reason > 0 ? (enum reason)reason : REASON_NO_SYMBOL;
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

// Reads the items of one location, or with a null result steps over them.
static bool take_location(struct parser *parser, const struct span *fields,
			  struct lists *lists, size_t *left,
			  uint32_t *location_out)
{
	const struct span address = take_address(lists);
	struct location location = { 0 };
	bool is_more = true;

	while (is_more) {
		struct span name = span_cut(&lists->names, ';');

		if (!take_parts(lists))
			return false;
		if (!--*left)
			prefer_leaf_fields(fields, lists, &name);
		if (location_out)
			location.given =
				add_frame(parser, lists, name, location.given);
		is_more = *left && next_is_inlined(lists);
		if (is_more)
			span_cut(&lists->addresses, ';');
	}
	if (!parse_address(address, &location) ||
	    !parse_module(parser, lists->module, &location.module))
		return false;
	if (!location_out)
		return true;
	if (!location.given && location.kind == LOCATION_NAMED)
		location.given = profile_unknown_frame(
			parser->prof, location.module, REASON_NO_STACK);
	*location_out = profile_location(parser->prof, &location);
	return true;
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

void parser_settle_callers(struct parser *parser)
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

bool parse_stack(struct parser *parser, const struct span *fields,
		 bool with_callers, uint32_t *stack_out)
{
	struct lists lists = { 0 };
	size_t left = line_up(fields, &lists);
	const bool is_bare = !lists.frames.len && !lists.addresses.len;
	const size_t wanted = with_callers ? left : leaf_items(lists.addresses);

	if (left > LIMIT_STACK_DEPTH)
		return refuse(parser, LIMIT_DEPTH);
	*stack_out = 0;
	while (left) {
		const bool is_wanted = left <= wanted;
		uint32_t location = 0;

		if (!take_location(parser, fields, &lists, &left,
				   is_wanted ? &location : NULL))
			return false;
		if (!is_wanted)
			continue;
		if (is_bare)
			note_bare(parser, location, !left);
		*stack_out = profile_stack(parser->prof, *stack_out, location);
	}
	return *stack_out && !parser->refusal;
}
