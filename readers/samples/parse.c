#include "readers/samples/parse.h"

#include "model/labels.h"

struct known_module {
	struct digest text;
	// Not part of the key.
	uint32_t module;
};

void parser_clear(struct parser *parser)
{
	error_free(parser->refusal);
	buffer_clear(&parser->scratch);
	table_clear(&parser->modules);
	for (size_t i = 0; i < LIST_COUNT; i++)
		buffer_clear(&parser->last_lists[i]);
	vec_clear(&parser->marks);
	table_clear(&parser->locations);
	table_clear(&parser->bare_callers);
	table_clear(&parser->leaves);
}

bool parser_refuse(struct parser *parser, enum limit limit)
{
	if (!parser->refusal)
		parser->refusal = limit_error(limit);
	return false;
}

str_id parse_name(struct parser *parser, struct span field)
{
	const struct span name = syntax_unescape(field, &parser->scratch);

	if (name.len > LIMIT_NAME_BYTES)
		return parser_refuse(parser, LIMIT_NAME);
	return profile_intern(parser->prof, name);
}

bool parse_number(struct span field, uint64_t *value)
{
	return is_none(field) || span_to_u64(field, value);
}

bool parse_state(struct span field, enum state *state)
{
	const int found = SPAN_INDEX(field, state_names);

	if (found >= 0)
		*state = (enum state)found;
	return found >= 0 || is_none(field);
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

bool parse_labels(struct parser *parser, const struct span *fields,
		  uint32_t *set_out)
{
	struct profile *prof = parser->prof;
	struct span pairs = fields[FIELD_LABELS];

	*set_out = 0;
	if (is_none(pairs))
		pairs.len = 0;
	for (size_t count = 1; pairs.len; count++) {
		struct span value = span_cut(&pairs, ',');
		const str_id key = parse_name(parser, span_cut(&value, '='));

		if (count > LIMIT_SAMPLE_LABELS)
			return parser_refuse(parser, LIMIT_LABELS);
		*set_out =
			label_set_with(prof, *set_out, profile_text(prof, key),
				       parse_name(parser, value));
	}
	if (!is_none(fields[FIELD_SYSCALL]))
		*set_out = label_set_with(
			prof, *set_out, LABEL_SYSCALL,
			parse_name(parser, fields[FIELD_SYSCALL]));
	return true;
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
