#include "cli/keyed.h"

void table_keys_clear(struct table_keys *keys)
{
	buffer_clear(&keys->names);
}

static void add_key(struct table_keys *keys, enum key key)
{
	if (keys->keys & KEY_BIT(key))
		return;
	keys->keys |= KEY_BIT(key);
	buffer_printf(&keys->names, "%s%s", keys->names.len ? "," : "",
		      key_names[key]);
}

static struct error *unknown_key(struct span name)
{
	SCOPED(table_keys_clear) struct table_keys all = { 0 };

	for (enum key key = 0; key < KEY_COUNT; key++)
		add_key(&all, key);
	return error_add_line(
		error_new("--by: there is no key '%.*s'", SPAN_ARG(name)),
		"Choose from %s", buffer_text(&all.names));
}

// A name may hold blanks, so it stands last, and its module before it.
static void put_name_last(struct table_keys *keys)
{
	const uint32_t names =
		keys->keys & (KEY_BIT(KEY_FUNCTION) | KEY_BIT(KEY_SYMBOL));
	SCOPED(table_keys_clear) struct table_keys given = *keys;

	*keys = (struct table_keys){ 0 };
	for (struct span left = buffer_span(&given.names); left.len;) {
		const enum key key =
			(enum key)SPAN_INDEX(span_cut(&left, ','), key_names);

		if (!(names & KEY_BIT(key)))
			add_key(keys, key);
	}
	if (names)
		add_key(keys, KEY_MODULE);
	for (enum key key = KEY_FUNCTION; key <= KEY_SYMBOL; key++)
		if (names & KEY_BIT(key))
			add_key(keys, key);
}

struct error *table_keys_choose(const struct options *opts,
				const struct column *columns,
				uint32_t first_key, struct table_keys *keys_out)
{
	const uint64_t named = grid_named_columns(columns, opts) >> first_key;

	for (struct span left = span_of(opts->by ? opts->by : ""); left.len;) {
		const struct span name = span_trim(span_cut(&left, ','));
		const int key = SPAN_INDEX(name, key_names);

		if (key < 0)
			return unknown_key(name);
		add_key(keys_out, (enum key)key);
	}
	if (opts->groups.len)
		add_key(keys_out, KEY_GROUP);
	if (!keys_out->keys && !opts->columns)
		add_key(keys_out, KEY_FUNCTION);
	for (enum key key = 0; key < KEY_COUNT; key++)
		if (named & KEY_BIT(key))
			add_key(keys_out, key);
	if (!keys_out->keys)
		add_key(keys_out, KEY_FUNCTION);
	if (keys_out->keys & KEY_BIT(KEY_GROUP) && !opts->groups.len)
		return error_new("there are no groups yet; define each with "
				 "--group NAME=WHAT");
	put_name_last(keys_out);
	return NULL;
}
