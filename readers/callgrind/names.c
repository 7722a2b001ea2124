#include "readers/callgrind/names.h"

#include "base/limits.h"
#include "model/names.h"
#include "readers/named.h"

#define NO_NAME "???"

struct callgrind_alias {
	uint64_t number, part;
	// Not part of the key.
	str_id name;
};

struct callgrind_function {
	// The file is zero unless the name needs it.
	str_id object, name, file;
	// Not part of the key.
	struct callgrind_site home;
};

// A name in an object, without the mark of recursion.
struct callgrind_symbol {
	uint64_t hash;
	// Not part of the key: the first file that defines it, and whether
	// another defines it or a clone of it.
	str_id file;
	bool has_namesake;
};

void callgrind_names_clear(struct callgrind_names *names)
{
	table_clear(&names->aliases);
	table_clear(&names->functions);
	table_clear(&names->symbols);
}

void callgrind_names_restart(struct callgrind_names *names)
{
	table_clear(&names->aliases);
	*names = (struct callgrind_names){ names->prof, names->has_calls,
					   .symbols = names->symbols,
					   .has_namesakes =
						   names->has_namesakes };
}

// callgrind writes "f'2" for an f that was called, at some remove, from itself.
static struct span without_depth(struct span name)
{
	const size_t mark = span_find_last(name, '\'');

	return mark != SPAN_NOT_FOUND && span_to_u64(span_after(name, mark + 1),
						     &(uint64_t){ 0 })
		       ? span_first(name, mark)
		       : name;
}

static struct callgrind_symbol *symbol_of(struct callgrind_names *names,
					  str_id object, struct span name)
{
	const struct callgrind_symbol key = {
		.hash = hash_bytes(name.at, name.len, object)
	};

	return table_entry_before(&names->symbols, &key, file);
}

static struct span text_of(const struct profile *prof, str_id name)
{
	const struct span text = profile_span(prof, name);

	return span_first(text, span_is(text, NO_NAME) ? 0 : text.len);
}

// Cachegrind, which has no calls, lists a function under each file that has
// code of it.
static void note_definition(struct callgrind_names *names)
{
	const str_id object = names->current[CALLGRIND_OBJECT];
	const struct span name = without_depth(
		text_of(names->prof, names->current[CALLGRIND_FUNCTION]));

	if (!names->has_calls || !name.len ||
	    !text_of(names->prof, names->home_file).len)
		return;

	struct callgrind_symbol *symbol = symbol_of(names, object, name);

	symbol->file = symbol->file ?: names->home_file;
	if (symbol->file == names->home_file)
		return;
	symbol_of(names, object, clone_origin(name))->has_namesake = true;
	names->has_namesakes = true;
}

// "(12) main" makes 12 stand for the name, and "(12)" uses it.
static str_id name_of(struct callgrind_names *names, enum callgrind_part part,
		      struct span value, bool *is_known_out)
{
	struct callgrind_alias alias = { .part = part };
	struct span name = span_after(value, 1);

	*is_known_out = true;
	if (!span_starts(value, "(") ||
	    !span_to_u64(span_cut(&name, ')'), &alias.number))
		return profile_intern(names->prof, value);

	str_id *known =
		&table_entry_before(&names->aliases, &alias, name)->name;

	if (name.len)
		*known = profile_intern(names->prof, span_trim(name));
	*is_known_out = *known || part != CALLGRIND_FUNCTION;
	return *known;
}

struct error *callgrind_set_name(struct callgrind_names *names, struct span key,
				 struct span value, bool *is_read_out)
{
	static const char *const keys[] = { "ob", "fl", "fi", "fe", "fn" };
	static const enum callgrind_part parts[] = {
		CALLGRIND_OBJECT, CALLGRIND_FILE, CALLGRIND_FILE,
		CALLGRIND_FILE, CALLGRIND_FUNCTION
	};
	// A jump's target is of no use, but may define a number.
	const bool is_callee = span_starts(key, "c");
	const bool is_jump = span_starts(key, "j");
	const int found =
		SPAN_INDEX(span_after(key, is_callee || is_jump), keys);

	*is_read_out = false;
	if (value.len > LIMIT_NAME_BYTES)
		return limit_error(LIMIT_NAME);
	if (found < 0)
		return NULL;

	const enum callgrind_part part = parts[found];
	const str_id name = name_of(names, part, value, is_read_out);

	if (is_callee) {
		names->called[part] = name;
	} else if (!is_jump) {
		names->current[part] = name;
		if (part != CALLGRIND_FILE)
			names->caller.home = 0;
		if (part == CALLGRIND_FUNCTION) {
			names->home_file = names->current[CALLGRIND_FILE];
			note_definition(names);
		}
	}
	return NULL;
}

static struct error *make_home(struct profile *prof,
			       struct callgrind_function *function)
{
	const struct span name = text_of(prof, function->name);
	const struct span symbol = without_depth(name);
	enum reason reason = REASON_NONE;
	const uint32_t module =
		named_module(prof, text_of(prof, function->object), &reason);
	struct frame frame;

	TRY(named_frame(prof, module, symbol, function->file, REASON_NO_SYMBOL,
			&frame));
	frame.object = function->file;

	const uint32_t home = profile_locate_frame(prof, module, &frame);

	function->home =
		(struct callgrind_site){ home, home, frame.function,
					 .is_nested = symbol.len < name.len };
	return NULL;
}

static struct error *find_home(struct callgrind_names *names,
			       const str_id *parts, str_id file,
			       struct callgrind_site *site_out)
{
	const str_id object = parts[CALLGRIND_OBJECT],
		     name = parts[CALLGRIND_FUNCTION];
	const bool needs_file =
		names->has_namesakes &&
		symbol_of(
			names, object,
			clone_origin(without_depth(text_of(names->prof, name))))
			->has_namesake;
	const struct callgrind_function key = { object, name,
						.file = needs_file ? file : 0 };
	struct callgrind_function *known =
		table_entry_before(&names->functions, &key, home);

	if (!known->home.home)
		TRY(make_home(names->prof, known));
	*site_out = known->home;
	return NULL;
}

static void find_line(struct profile *prof, str_id file, uint32_t line,
		      struct callgrind_site *site)
{
	if (!prof->detail.lines || (site->file == file && site->line == line))
		return;

	const struct location home = prof->locations.at[site->home];
	struct frame frame = prof->frames.at[home.frame];

	frame.file = text_of(prof, file).len ? file : 0;
	frame.line = frame.file ? line : 0;
	site->location = profile_locate_frame(prof, home.module, &frame);
	site->file = file;
	site->line = line;
}

struct error *callgrind_find_caller(struct callgrind_names *names,
				    uint32_t line)
{
	if (!names->caller.home)
		TRY(find_home(names, names->current, names->home_file,
			      &names->caller));
	find_line(names->prof, names->current[CALLGRIND_FILE], line,
		  &names->caller);
	return NULL;
}

struct error *callgrind_take_callee(struct callgrind_names *names,
				    uint32_t line,
				    struct callgrind_site *site_out)
{
	str_id parts[CALLGRIND_PARTS];

	for (size_t i = 0; i < CALLGRIND_FUNCTION; i++) {
		parts[i] = names->called[i] ?: names->current[i];
		names->called[i] = 0;
	}
	parts[CALLGRIND_FUNCTION] = names->called[CALLGRIND_FUNCTION];
	TRY(find_home(names, parts, parts[CALLGRIND_FILE], site_out));
	find_line(names->prof, parts[CALLGRIND_FILE], line, site_out);
	return NULL;
}
