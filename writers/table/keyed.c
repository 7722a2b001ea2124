#include "writers/table/keyed.h"

void table_keys_clear(struct table_keys *keys)
{
	buffer_clear(&keys->names);
	vec_clear(&keys->columns);
	for (size_t i = 0; i < MOST_LABEL_KEYS; i++)
		free(TAKE(keys->labels[i]));
}

static const char *name_of(const struct table_keys *keys, enum key key)
{
	return key < KEY_LABEL ? key_table[key].name
			       : keys->labels[key - KEY_LABEL];
}

static void add_key(struct table_keys *keys, enum key key)
{
	if (keys->keys & KEY_BIT(key))
		return;
	keys->keys |= KEY_BIT(key);
	buffer_printf(&keys->names, "%s%s", keys->names.len ? "," : "",
		      name_of(keys, key));
}

// Negative if the name is no key's.
static int find_key(const struct table_keys *keys, struct span name)
{
	for (enum key key = 0; key < KEY_COUNT && name_of(keys, key); key++)
		if (span_is(name, name_of(keys, key)))
			return (int)key;
	return -1;
}

// Makes a key of each label:NAME in a list of columns, which may be null.
static struct error *define_labels(struct table_keys *keys, const char *list)
{
	for (struct span left = span_of(list ? list : ""); left.len;) {
		const struct span name = span_trim(span_cut(&left, ','));
		size_t free_slot = 0;

		if (!span_starts(name, LABEL_KEY_PREFIX) ||
		    find_key(keys, name) >= 0)
			continue;
		while (free_slot < MOST_LABEL_KEYS && keys->labels[free_slot])
			free_slot++;
		if (free_slot == MOST_LABEL_KEYS)
			return error_new(
				"a table can have at most %d labels as keys",
				MOST_LABEL_KEYS);
		keys->labels[free_slot] =
			xasprintf("%.*s", (int)name.len, name.at);
	}
	return NULL;
}

static void list_columns(struct table_keys *keys, const struct column *columns,
			 uint32_t first_key)
{
	for (size_t i = 0; i < first_key + KEY_LABEL; i++)
		vec_push(&keys->columns, columns[i]);
	for (size_t i = 0; i < MOST_LABEL_KEYS && keys->labels[i]; i++)
		vec_push(&keys->columns,
			 (struct column){ .name = keys->labels[i],
					  .is_text = true });
	vec_push(&keys->columns, (struct column){ 0 });
}

static struct error *unknown_key(struct span name)
{
	SCOPED(table_keys_clear) struct table_keys all = { 0 };

	for (enum key key = 0; key < KEY_LABEL; key++)
		add_key(&all, key);
	return error_add_line(
		error_new("--by: there is no key '%.*s'", SPAN_ARG(name)),
		"Choose from %s," LABEL_KEY_PREFIX "NAME",
		buffer_text(&all.names));
}

// A name may hold blanks, so it stands last, and its module before it.
static void put_name_last(struct table_keys *keys)
{
	const uint32_t names = keys->keys & FUNCTION_KEYS;
	SCOPED(buffer_clear) struct buffer given = keys->names;

	keys->names = (struct buffer){ 0 };
	keys->keys = 0;
	for (struct span left = buffer_span(&given); left.len;) {
		const enum key key =
			(enum key)find_key(keys, span_cut(&left, ','));

		if (!(names & KEY_BIT(key)))
			add_key(keys, key);
	}
	if (names)
		add_key(keys, KEY_MODULE);
	for (enum key key = KEY_FUNCTION; key <= KEY_NAME; key++)
		if (names & KEY_BIT(key))
			add_key(keys, key);
}

static struct error *choose_across(struct table_keys *keys, const char *name)
{
	const int key = find_key(keys, span_of(name));

	if (key < KEY_THREAD || key == KEY_EVENT)
		return error_new(
			"--across needs a key that divides the run, such as "
			"run, process, thread, time or " LABEL_KEY_PREFIX
			"NAME, not '%s'",
			name);
	if (keys->keys & KEY_BIT(key))
		return error_new("--across %s: the rows are split by that key "
				 "already, so each has one value of it",
				 name);
	keys->across = (enum key)key;
	return NULL;
}

struct error *table_keys_choose(const struct table_request *request,
				const struct column *columns,
				uint32_t first_key, struct table_keys *keys_out)
{
	TRY(define_labels(keys_out, request->by));
	TRY(define_labels(keys_out, request->across));
	TRY(define_labels(keys_out, request->grid.columns));
	TRY(define_labels(keys_out, request->grid.sort));
	list_columns(keys_out, columns, first_key);

	const uint64_t named =
		grid_named_columns(keys_out->columns.at, &request->grid) >>
		first_key;

	for (struct span left = span_of(request->by ? request->by : "");
	     left.len;) {
		const struct span name = span_trim(span_cut(&left, ','));
		const int key = find_key(keys_out, name);

		if (key < 0)
			return unknown_key(name);
		add_key(keys_out, (enum key)key);
	}
	if (request->has_groups)
		add_key(keys_out, KEY_GROUP);
	if (!keys_out->keys && !request->grid.columns)
		add_key(keys_out, KEY_FUNCTION);
	for (enum key key = 0; key < KEY_COUNT; key++)
		if (named & KEY_BIT(key))
			add_key(keys_out, key);
	// An address means little without its function and module.
	if (!keys_out->keys || (keys_out->keys & KEY_BIT(KEY_ADDRESS) &&
				!(keys_out->keys & FUNCTION_KEYS)))
		add_key(keys_out, KEY_FUNCTION);
	if (keys_out->keys & KEY_BIT(KEY_GROUP) && !request->has_groups)
		return error_new("there are no groups yet; define each with "
				 "--group NAME=WHAT");
	put_name_last(keys_out);
	return request->across ? choose_across(keys_out, request->across)
			       : NULL;
}

struct keying table_keys_keying(const struct table_keys *keys)
{
	struct keying by = { .keys = keys->keys };

	for (size_t i = 0; i < MOST_LABEL_KEYS && keys->labels[i]; i++)
		by.labels[i] = keys->labels[i] + strlen(LABEL_KEY_PREFIX);
	return by;
}
