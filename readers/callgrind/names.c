#include "readers/callgrind/names.h"

#include "base/limits.h"
#include "readers/named.h"

#define NO_NAME "???"

struct callgrind_alias {
	uint64_t number, part;
	// Not part of the key.
	str_id name;
};

struct callgrind_function {
	str_id object, name;
	// Not part of the key.
	struct callgrind_site home;
};

void callgrind_names_clear(struct callgrind_names *names)
{
	table_clear(&names->aliases);
	table_clear(&names->functions);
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
	}
	return NULL;
}

static struct span text_of(const struct profile *prof, str_id name)
{
	const struct span text = profile_span(prof, name);

	return span_first(text, span_is(text, NO_NAME) ? 0 : text.len);
}

// Cachegrind lists a function under each file that has code of it, so the file
// does not tell functions apart.
static struct error *make_home(struct profile *prof, const str_id *parts,
			       struct callgrind_site *site_out)
{
	struct span name = text_of(prof, parts[CALLGRIND_FUNCTION]);
	const size_t mark = span_find_last(name, '\'');
	enum reason reason = REASON_NONE;
	const uint32_t module = named_module(
		prof, text_of(prof, parts[CALLGRIND_OBJECT]), &reason);
	const bool is_nested =
		mark != SPAN_NOT_FOUND &&
		span_to_u64(span_after(name, mark + 1), &(uint64_t){ 0 });
	struct frame frame;

	TRY(named_frame(prof, module, is_nested ? span_first(name, mark) : name,
			0, REASON_NO_SYMBOL, &frame));

	const uint32_t home = profile_locate_frame(prof, module, &frame);

	*site_out = (struct callgrind_site){ home, home, frame.function,
					     .is_nested = is_nested };
	return NULL;
}

static struct error *find_home(struct callgrind_names *names,
			       const str_id *parts,
			       struct callgrind_site *site_out)
{
	const struct callgrind_function key = {
		parts[CALLGRIND_OBJECT], .name = parts[CALLGRIND_FUNCTION]
	};
	struct callgrind_site *known =
		&table_entry_before(&names->functions, &key, home)->home;

	if (!known->home)
		TRY(make_home(names->prof, parts, known));
	*site_out = *known;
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
		TRY(find_home(names, names->current, &names->caller));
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
	TRY(find_home(names, parts, site_out));
	find_line(names->prof, parts[CALLGRIND_FILE], line, site_out);
	return NULL;
}
