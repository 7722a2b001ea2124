// Each function has (outermost calls, calls, own seconds, seconds with callees,
// callers). A caller has (calls, outermost calls, own seconds, seconds with
// callees) of its calls to the function, or from `profile` only the calls.
#include "readers/cprofile/cprofile.h"

#include "base/limits.h"
#include "readers/cprofile/marshal.h"
#include "readers/interpreted.h"
#include "readers/named.h"

static const struct producer producer = { "cprofile", 0 };

enum {
	ENTRY_ITEMS = 5,
	CALLER_ITEMS = 4,
	// Fewer calls do not show what one costs.
	MANY_CALLS = 100,
	// What timing adds to the callee is about 70 ns on a desktop machine.
	MOST_CALL_NS = 200,
};

// A function, or a caller of the function before.
struct timed {
	uint32_t function;
	bool is_caller;
	uint64_t calls, self_ns, total_ns;
};

struct known_key {
	str_id file, name;
	uint32_t line;
};

struct cprofile_input {
	struct profile *prof;
	struct marshal marshal;
	// The two are in step.
	TABLE(struct known_key) keys;
	interpreted_vec functions;
	// By the ref of a shared key, its function, from 1.
	u32_vec of_ref;
	uint64_t name_bytes;
	VEC(struct timed) entries;
	// Totals can then only be estimated, like the callers' parts of them.
	bool lacks_callers_times;
};

static void input_clear(struct cprofile_input *in)
{
	marshal_clear(&in->marshal);
	table_clear(&in->keys);
	vec_clear(&in->functions);
	vec_clear(&in->of_ref);
	vec_clear(&in->entries);
}

static uint32_t find_function(struct cprofile_input *in,
			      const struct marshal_key *key)
{
	const uint32_t line =
		(uint32_t)MIN(round_to_u64(key->line), UINT32_MAX);

	// A reference repeats a long name in five bytes.
	in->name_bytes += key->file.len + key->name.len;
	if (in->name_bytes / LIMIT_EXPANSION > in->marshal.in.end_off)
		marshal_fail(&in->marshal, "shorter names");

	const struct known_key known = { profile_intern(in->prof, key->file),
					 profile_intern(in->prof, key->name),
					 line };
	const uint32_t index = table_intern(&in->keys, &known);
	// cProfile's file for a function in C is "~", and profile's is empty.
	const bool is_built_in = span_is(key->file, "~") || !key->file.len;

	if (index == in->functions.len)
		vec_push(&in->functions,
			 { key->name,
			   is_built_in ? span_of(BUILT_IN) : key->file, line,
			   .line = line });
	return index;
}

static uint32_t function_of(struct cprofile_input *in,
			    const struct marshal_key *key)
{
	vec_extend(&in->of_ref, key->ref + 1);
	if (!key->ref || !in->of_ref.at[key->ref])
		in->of_ref.at[key->ref] = 1 + find_function(in, key);
	return in->of_ref.at[key->ref] - 1;
}

static uint64_t read_ns(struct marshal *m)
{
	return round_to_u64(marshal_number(m) * (double)NS_PER_SECOND);
}

// All calls and the outermost, which yappi writes the other way round.
static uint64_t read_calls(struct marshal *m, bool has_two)
{
	const double first = marshal_number(m);
	const double second = has_two ? marshal_number(m) : 0;

	return round_to_u64(MAX(first, second));
}

static void read_caller(struct cprofile_input *in,
			const struct marshal_key *key)
{
	struct marshal *m = &in->marshal;
	const uint32_t items = marshal_open_tuple(m);
	struct timed caller = { function_of(in, key), true,
				.calls = read_calls(m, items == CALLER_ITEMS) };

	if (items == CALLER_ITEMS) {
		marshal_number(m);
		caller.total_ns = read_ns(m);
	} else if (items) {
		marshal_fail(m, "four figures for a caller");
	}
	in->lacks_callers_times |= !items;
	vec_push(&in->entries, caller);
}

static void read_entry(struct cprofile_input *in, const struct marshal_key *key)
{
	struct marshal *m = &in->marshal;
	struct timed entry = { .function = function_of(in, key) };
	struct marshal_key caller;

	if (marshal_open_tuple(m) != ENTRY_ITEMS)
		marshal_fail(m, "five figures for a function");
	entry.calls = read_calls(m, true);
	entry.self_ns = read_ns(m);
	entry.total_ns = read_ns(m);
	vec_push(&in->entries, entry);
	marshal_open_dict(m);
	while (marshal_next_key(m, &caller))
		read_caller(in, &caller);
}

// No call takes less than timing it adds, so the cheapest function shows that.
static uint64_t call_cost_ns(const struct cprofile_input *in)
{
	uint64_t least = MOST_CALL_NS;

	vec_each (entry, &in->entries)
		if (!entry->is_caller && entry->calls >= MANY_CALLS &&
		    entry->self_ns >= entry->calls)
			least = MIN(least, entry->self_ns / entry->calls);
	return least;
}

static void add_rows(const struct cprofile_input *in, uint32_t run)
{
	struct profile *prof = in->prof;
	const uint32_t event =
		profile_event(prof, span_of(EVENT_WALL), span_of(UNIT_NS));
	const struct timed *end = in->entries.at + in->entries.len;

	prof->events.at[event].method = EVENT_EXACT;
	for (const struct timed *at = in->entries.at; at < end;) {
		const struct timed *entry = at++;
		const uint32_t callee =
			in->functions.at[entry->function].location;
		uint64_t other_calls = entry->calls;

		for (; at < end && at->is_caller; at++) {
			// `profile` also counts the calls that were under way.
			const uint64_t calls = MIN(at->calls, other_calls);

			other_calls -= calls;
			named_add_calls(prof, run, event,
					in->functions.at[at->function].location,
					callee, calls, at->total_ns);
		}
		named_add_calls(prof, run, event, 0, callee, other_calls,
				in->lacks_callers_times ? 0 : entry->total_ns);
		named_add_exact(prof, run, event, callee, entry->self_ns);
	}
}

static struct error *read_cprofile(struct reading *reading, struct source *src)
{
	struct profile *prof = reading->prof;
	SCOPED(input_clear) struct cprofile_input in = { .prof = prof };
	struct span bytes;
	struct marshal_key key;

	TRY(source_whole(src, &bytes));
	in.marshal.in = cursor_over(bytes, 0, false);
	marshal_open_dict(&in.marshal);
	while (marshal_next_key(&in.marshal, &key))
		read_entry(&in, &key);
	if (cursor_left(&in.marshal.in))
		marshal_fail(&in.marshal, "ended");
	TRY(marshal_error(&in.marshal));
	TRY(interpreted_locate(prof, &in.functions));

	const uint32_t run = profile_add_run(prof, source_name(src), &producer);

	if (in.entries.len)
		add_rows(&in, run);
	fact_set(profile_facts(prof, run), FACT_CALL_NS, call_cost_ns(&in));
	fact_set(profile_facts(prof, run), FACT_THREADS, 1);
	source_skip(src, bytes.len);
	return NULL;
}

// A dictionary whose first key is a tuple of three, or an empty one. The high
// bit of a type marks a shared value.
static bool is_cprofile(struct span head)
{
	const struct span rest = span_after(head, 1);

	return (span_starts(head, "{") || span_starts(head, "\xfb")) &&
	       (span_is(rest, "0") ||
		(rest.len > 1 && rest.at[1] == 3 &&
		 ((*rest.at & 0x7f) == '(' || (*rest.at & 0x7f) == ')')));
}

const struct reader cprofile_reader = { .recognises = is_cprofile,
					.read = read_cprofile,
					.producer = &producer };
