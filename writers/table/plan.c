#include "writers/table/plan.h"

#include "analysis/events.h"

static void add_column(column_vec *columns, struct column column)
{
	vec_push(columns, column);
	vec_push(columns, (struct column){ 0 });
	columns->len--;
}

static struct column column_of_key(enum key key)
{
	return (struct column){
		key_info(key)->name,
		key_info(key)->meaning,
		SHOWS_KEY,
		key,
		.is_text = key != KEY_TIME,
		.names_functions = KEY_BIT(key) & (FUNCTION_KEYS |
						   KEY_BIT(KEY_HOLDER_FUNCTION))
	};
}

column_vec columns_listed(const struct column *columns)
{
	column_vec listed = { 0 };

	for (; columns && columns->name; columns++) {
		if (columns->shows != SHOWS_KEY)
			add_column(&listed, *columns);
		else
			for (enum key key = 0; key <= KEY_LABEL; key++)
				if (!listed.len ||
				    grid_find_column(
					    listed.at,
					    span_of(key_info(key)->name)) < 0)
					add_column(&listed, column_of_key(key));
	}
	return listed;
}

bool column_answers_to(const struct column *column, struct span name)
{
	struct span suffix = name;
	const struct span stem = span_cut(&suffix, ':');

	if (column->shows == SHOWS_KEY && column->id == KEY_LABEL)
		return suffix.len && span_starts(name, LABEL_KEY_PREFIX);
	return span_is(suffix.len && column->shows >= SHOWS_SAMPLES ? stem
								    : name,
		       column->name);
}

void table_plan_clear(struct table_plan *plan)
{
	vec_clear(&plan->columns);
	buffer_clear(&plan->key_list);
	vec_clear(&plan->levels);
	strings_clear(&plan->names);
}

static const char *keep_name(struct table_plan *plan, struct span name)
{
	return strings_get(&plan->names, strings_intern(&plan->names, name)).at;
}

static struct error *add_label(struct table_plan *plan, struct span name)
{
	struct column column = column_of_key(KEY_LABEL);
	const char **labels = plan->query.by.labels;

	while (column.id < KEY_COUNT && labels[column.id - KEY_LABEL])
		column.id++;
	if (column.id == KEY_COUNT)
		return error_new("a table can have at most %d labels as keys",
				 MOST_LABEL_KEYS);
	column.name = keep_name(plan, name);
	labels[column.id - KEY_LABEL] = column.name + strlen(LABEL_KEY_PREFIX);
	add_column(&plan->columns, column);
	return NULL;
}

// An event that was asked for as "cycles" may be called "cycles:u" here, and
// the other way round.
static struct error *add_suffixed(struct table_plan *plan, struct column column,
				  struct span name)
{
	const struct span suffix = span_after(name, strlen(column.name) + 1);

	column.name = keep_name(plan, name);
	for (int exactly = 1; exactly >= 0; exactly--)
		for (column.which = 0; plan->suffixes[column.which];
		     column.which++) {
			const struct span typed =
				span_of(plan->suffixes[column.which]);

			if (exactly ? span_equal(suffix, typed)
				    : span_equal(event_counter(suffix),
						 typed) ||
					      span_equal(
						      suffix,
						      event_counter(typed))) {
				add_column(&plan->columns, column);
				return NULL;
			}
		}
	return error_new("the column %.*s needs --event %.*s", SPAN_ARG(name),
			 SPAN_ARG(suffix));
}

// Adds it if it is a new label or has a new suffix. The result is null if there
// is no such column, and is good until the next call.
static struct error *find_column(struct table_plan *plan, struct span name,
				 const struct column **column_out)
{
	const size_t count = plan->columns.len;
	int found = grid_find_column(plan->columns.at, name);

	for (size_t i = 0; found < 0 && i < count; i++) {
		const struct column column = plan->columns.at[i];

		if (span_starts(name, LABEL_KEY_PREFIX) &&
		    column.shows == SHOWS_KEY)
			TRY(add_label(plan, name));
		else if (column_answers_to(&column, name))
			TRY(add_suffixed(plan, column, name));
		found = plan->columns.len > count ? (int)count : -1;
	}
	*column_out = found < 0 ? NULL : &plan->columns.at[found];
	return NULL;
}

// KEY_COUNT if there is no such key.
static struct error *find_key(struct table_plan *plan, struct span name,
			      enum key *key_out)
{
	const struct column *column = NULL;

	TRY(find_column(plan, name, &column));
	*key_out = column && column->shows == SHOWS_KEY ? column->id
		   : key_named(name) < KEY_LABEL	? key_named(name)
							: KEY_COUNT;
	return NULL;
}

// Adds what a list of columns needs to the query, but their keys to `keys`.
static struct error *plan_columns(struct table_plan *plan, const char *list,
				  uint32_t *keys)
{
	for (struct span left = span_of(list ?: ""); left.len;) {
		const struct column *column = NULL;

		TRY(find_column(plan, span_trim(span_cut(&left, ',')),
				&column));
		if (!column)
			continue;
		if (column_is_ratio(column) && !plan->suffixes[1])
			return error_new(
				"the column %s needs two events, as in "
				"--event instructions --event cycles",
				column->name);
		if (column->shows == SHOWS_KEY)
			*keys |= KEY_BIT(column->id);
		plan->query.totals |= column->is_total;
		plan->query.total_bounds |=
			column->is_total && (column->shows == SHOWS_LOW ||
					     column->shows == SHOWS_HIGH);
	}
	return NULL;
}

static void list_key(struct table_plan *plan, enum key key)
{
	struct keying *by = &plan->query.by;

	if (keying_has(by, key))
		return;
	by->keys |= KEY_BIT(key);
	buffer_printf(&plan->key_list, "%s%s%s", plan->key_list.len ? "," : "",
		      key < KEY_LABEL ? "" : LABEL_KEY_PREFIX,
		      keying_name(by, key));
}

static struct error *unknown_key(struct span name)
{
	SCOPED(table_plan_clear) struct table_plan all = { 0 };

	for (enum key key = 0; key < KEY_LABEL; key++)
		list_key(&all, key);
	return error_add_line(
		error_new("--by: there is no key '%.*s'", SPAN_ARG(name)),
		"Choose from %s,%s", buffer_text(&all.key_list),
		key_table[KEY_LABEL].name);
}

// A name may hold blanks, so it stands last, and its module before it.
static struct error *plan_keys(struct table_plan *plan,
			       const struct table_request *request,
			       uint32_t named)
{
	uint32_t keys = request->has_groups ? KEY_BIT(KEY_GROUP) : 0;

	for (struct span left = span_of(request->by ?: ""); left.len;) {
		const struct span name = span_trim(span_cut(&left, ','));
		enum key key = 0;

		TRY(find_key(plan, name, &key));
		if (key == KEY_COUNT)
			return unknown_key(name);
		if (!(keys & KEY_BIT(key)) || key == KEY_GROUP)
			vec_push(&plan->levels, key);
		keys |= KEY_BIT(key);
		if (!(KEY_BIT(key) & FUNCTION_KEYS))
			list_key(plan, key);
	}
	if (!keys && (!request->grid.columns || !named))
		keys = KEY_BIT(KEY_FUNCTION);
	keys |= named;
	// An address means little without its function and module.
	if (keys & KEY_BIT(KEY_ADDRESS) && !(keys & FUNCTION_KEYS))
		keys |= KEY_BIT(KEY_FUNCTION);
	if (keys & KEY_BIT(KEY_GROUP) && !request->has_groups)
		return error_new("there are no groups yet; define each with "
				 "--group NAME=WHAT");
	if (request->has_groups)
		list_key(plan, KEY_GROUP);
	for (enum key key = KEY_NAME + 1; key < KEY_COUNT; key++)
		if (keys & KEY_BIT(key))
			list_key(plan, key);
	if (keys & FUNCTION_KEYS)
		list_key(plan, KEY_MODULE);
	for (enum key key = KEY_FUNCTION; key <= KEY_NAME; key++)
		if (keys & KEY_BIT(key))
			list_key(plan, key);
	return NULL;
}

static struct error *plan_across(struct table_plan *plan, const char *name)
{
	TRY(find_key(plan, span_of(name), &plan->across));
	if (plan->across < KEY_THREAD || plan->across == KEY_EVENT ||
	    plan->across == KEY_COUNT)
		return error_new(
			"--across needs a key that divides the run, such as "
			"run, process, thread, time or " LABEL_KEY_PREFIX
			"NAME, not '%s'",
			name);
	if (keying_has(&plan->query.by, plan->across))
		return error_new("--across %s: the rows are split by that key "
				 "already, so each has one value of it",
				 name);
	return NULL;
}

// Commas part columns, so an event's name has semicolons there.
static void name_events(struct table_plan *plan, const text_vec *events)
{
	for (size_t i = 0; i < MIN(events->len, (size_t)MOST_EVENTS); i++) {
		AUTO_FREE char *name = xstrdup(events->at[i]);

		for (char *c = name; (c = strchr(c, ','));)
			*c = ';';
		plan->suffixes[i] = keep_name(plan, span_of(name));
	}
}

struct error *table_plan_of(const struct table_request *request,
			    const struct column *columns,
			    struct table_plan *plan_out)
{
	SCOPED(buffer_clear) struct buffer usual = { 0 };
	uint32_t named = 0;
	bool has_keys = false;

	plan_out->columns = columns_listed(columns);
	// The one that stands for all labels is last, and is no column itself.
	vec_each (column, &plan_out->columns)
		if (column->shows == SHOWS_KEY && column->id == KEY_LABEL) {
			has_keys = true;
			column->name = NULL;
		}
	plan_out->columns.len -= has_keys;
	name_events(plan_out, &request->events);
	if (plan_out->suffixes[1]) {
		table_put_events(&usual, plan_out, "");
		table_put_events(&usual, plan_out, "total_");
		TRY(plan_columns(plan_out, buffer_text(&usual), &named));
	}
	plan_out->query.totals = request->by_total;
	TRY(plan_columns(plan_out, request->grid.columns, &named));
	TRY(plan_columns(plan_out, request->grid.sort, &named));
	plan_out->query.total_bounds |=
		plan_out->suffixes[1] && plan_out->query.totals;
	if (has_keys)
		TRY(plan_keys(plan_out, request, named));
	if (keying_has(&plan_out->query.by, KEY_EVENT) && plan_out->suffixes[1])
		return error_new("several events go side by side, so `event` "
				 "cannot be a key too; without --event it "
				 "lists them all");
	return request->across ? plan_across(plan_out, request->across) : NULL;
}

bool table_names_column(const struct table_request *request, const char *name)
{
	const char *lists[] = { request->grid.columns, request->grid.sort };

	for (size_t i = 0; i < ARRAY_LEN(lists); i++)
		for (struct span left = span_of(lists[i] ?: ""); left.len;)
			if (span_is(span_trim(span_cut(&left, ',')), name))
				return true;
	return false;
}

void table_put_events(struct buffer *out, const struct table_plan *plan,
		      const char *prefix)
{
	for (const char *const *suffix = plan->suffixes; *suffix; suffix++)
		buffer_printf(out, "%spercent:%s,", prefix, *suffix);
	buffer_printf(out, "%sratio,%sratio_low,%sratio_high,", prefix, prefix,
		      prefix);
}
