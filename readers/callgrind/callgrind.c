// A line of costs belongs to the function, file and object last named, or after
// "calls=" to that call, with all that ran under it.
#include "readers/callgrind/callgrind.h"

#include "base/limits.h"
#include "readers/callgrind/names.h"
#include "readers/callgrind/yappi.h"
#include "readers/named.h"
#include "readers/text.h"

static const struct producer producer = { "callgrind", NAMES_PLACEHOLDERS };

#define NAMESAKES_REACH_BYTES (64 * MIB)

enum {
	// "instr", "bb" and "line".
	MOST_POSITIONS = 3,
	TRIAL_LINES = 200,
};

struct event_column {
	uint32_t event;
	// What a cost of 1 weighs.
	uint64_t scale;
	// The line just read; what is not yet in a row, of the location and of
	// its function's total; and the sum of the part.
	uint64_t cost, self, total, found;
};

struct callgrind_input {
	struct profile *prof;
	struct source *src;
	uint32_t run;
	struct callgrind_names names;
	VEC(struct event_column) columns;
	size_t positions, line_position;
	uint64_t last[MOST_POSITIONS], unread;

	// Where the pending costs lie: the location, and its function as a
	// whole.
	uint32_t location, function;
	// From "calls=" until its line of costs.
	bool in_call;
	uint64_t calls;
	uint32_t callee_line;
	// Valgrind starts with the command, and ends each part with its totals.
	bool has_command, awaits_totals;
	// What profkit says of its own exports.
	bool is_sampled, lacks_calls, lacks_inclusive;
	// Only for yappi, which has one event.
	bool omits_built_ins;
	struct yappi yappi;
};

static void input_clear(struct callgrind_input *in)
{
	callgrind_names_clear(&in->names);
	vec_clear(&in->columns);
	yappi_clear(&in->yappi);
}

static void move_to(struct callgrind_input *in, uint32_t location,
		    uint32_t function)
{
	if (location == in->location && function == in->function)
		return;
	vec_each (column, &in->columns) {
		named_add_exact(in->prof, in->run, column->event, in->location,
				column->self);
		column->self = 0;
		if (function == in->function)
			continue;
		named_add_calls(in->prof, in->run, column->event, 0,
				in->function, 0, column->total);
		column->total = 0;
	}
	in->location = location;
	in->function = function;
}

static bool parse_number(struct span word, uint64_t *value_out)
{
	return span_starts(word, "0x") ? span_to_hex(word, value_out)
				       : span_to_u64(word, value_out);
}

// Each is a number, or counts from that of the last line of costs.
static bool take_positions(const struct callgrind_input *in, struct span *rest,
			   uint64_t *positions_out)
{
	for (size_t i = 0; i < in->positions; i++) {
		const struct span word = span_word(rest);
		const int sign =
			span_starts(word, "+") - span_starts(word, "-");
		uint64_t number = 0;

		if (!span_is(word, "*") &&
		    !parse_number(span_after(word, sign != 0), &number))
			return false;
		positions_out[i] = sign < 0 ? in->last[i] - number
				   : sign || span_is(word, "*")
					   ? in->last[i] + number
					   : number;
	}
	return true;
}

static uint32_t line_in(const struct callgrind_input *in,
			const uint64_t *positions)
{
	return in->line_position < in->positions &&
			       positions[in->line_position] <= INT32_MAX
		       ? (uint32_t)positions[in->line_position]
		       : 0;
}

// Costs that are left off are zero, and so is cachegrind's ".".
static bool take_costs(struct callgrind_input *in, struct span rest)
{
	vec_each (column, &in->columns) {
		const struct span word = span_word(&rest);

		column->cost = 0;
		if (span_starts(word, "-"))
			in->prof->events.at[column->event].has_negatives = true;
		else if (word.len && !span_is(word, ".") &&
			 !parse_number(word, &column->cost))
			return false;
		column->cost = multiply_saturating(column->cost, column->scale);
	}
	return !span_trim(rest).len;
}

// A function's total is what its outermost calls spent, in it and in others.
static struct error *add_call(struct callgrind_input *in)
{
	const struct callgrind_site *from = &in->names.caller;
	struct callgrind_site to;

	TRY(callgrind_take_callee(&in->names, in->callee_line, &to));

	if (in->omits_built_ins)
		yappi_note(&in->yappi, in->function, to.home,
			   in->columns.at->cost);

	const bool adds_to_total =
		!from->is_nested && (to.is_nested || to.code != from->code);

	vec_each (column, &in->columns) {
		const uint64_t cost = in->lacks_inclusive ? 0 : column->cost;

		named_add_calls(in->prof, in->run, column->event, in->location,
				to.location, in->lacks_calls ? 0 : in->calls,
				from->is_nested && to.is_nested ? 0 : cost);
		if (adds_to_total)
			column->total = add_saturating(column->total, cost);
	}
	return NULL;
}

static struct error *add_costs(struct callgrind_input *in, struct span line,
			       bool *is_read_out)
{
	const bool is_call = in->in_call;
	uint64_t positions[MOST_POSITIONS] = { 0 };

	in->in_call = false;
	*is_read_out = in->columns.len &&
		       take_positions(in, &line, positions) &&
		       take_costs(in, line);
	if (!*is_read_out)
		return NULL;
	memcpy(in->last, positions, sizeof(positions));
	TRY(callgrind_find_caller(&in->names, line_in(in, positions)));

	const struct callgrind_site *at = &in->names.caller;

	move_to(in, at->location, at->home);
	if (is_call)
		return add_call(in);
	if (in->omits_built_ins)
		yappi_note(&in->yappi, in->function, 0, in->columns.at->cost);
	vec_each (column, &in->columns) {
		column->self = add_saturating(column->self, column->cost);
		column->found = add_saturating(column->found, column->cost);
		if (!at->is_nested && in->names.has_calls &&
		    !in->lacks_inclusive)
			column->total =
				add_saturating(column->total, column->cost);
	}
	return NULL;
}

static bool begin_call(struct callgrind_input *in, struct span rest)
{
	uint64_t target[MOST_POSITIONS] = { 0 };
	const bool is_read = parse_number(span_word(&rest), &in->calls);

	// Some writers leave the target out.
	take_positions(in, &rest, target);
	in->callee_line = line_in(in, target);
	in->in_call = true;
	return is_read;
}

// The format has no units, so other profilers put them into the name.
static uint64_t ns_of_event(struct span name)
{
	static const struct {
		const char *ending;
		uint64_t ns;
	} units[] = { { "_ns", 1 },	     { "(ns)", 1 },
		      { "(10ns)", 10 },	     { "(us)", 1000 },
		      { "(\u00b5s)", 1000 }, { "(ms)", NS_PER_MS } };

	for (size_t i = 0; i < ARRAY_LEN(units); i++)
		if (span_ends(name, units[i].ending))
			return units[i].ns;
	return span_is(name, UNIT_NS);
}

static struct error *read_events(struct callgrind_input *in, struct span rest)
{
	move_to(in, 0, 0);
	in->columns.len = 0;
	rest = span_cut(&rest, '\0');

	// Other writers may have sampled, or timed each call at a cost.
	const bool is_valgrinds = !in->is_sampled && span_starts(rest, "Ir");

	in->awaits_totals = is_valgrinds && in->has_command;
	// pprof counts no calls, and its first versions wrote the cost in their
	// place.
	in->lacks_calls |= in->positions > 1 && span_ends(rest, ")");
	for (struct span name; (name = span_word(&rest)).len;) {
		const uint64_t ns = ns_of_event(name);
		const uint32_t index = profile_event(
			in->prof, name, span_of(ns ? UNIT_NS : UNIT_COUNT));
		struct event *event = &in->prof->events.at[index];

		if (in->columns.len == LIMIT_EVENT_COUNT)
			return limit_error(LIMIT_EVENTS);
		if (ns)
			event->measure = MEASURE_ELAPSED_TIME;
		else if (is_valgrinds)
			event->method = EVENT_EXACT;
		event->is_default |= !in->columns.len && span_trim(rest).len;
		vec_push(&in->columns, { index, .scale = MAX(ns, 1U) });
	}
	return NULL;
}

static void read_positions(struct callgrind_input *in, struct span rest)
{
	in->positions = 0;
	in->line_position = MOST_POSITIONS;
	for (struct span name;
	     (name = span_word(&rest)).len && in->positions < MOST_POSITIONS;
	     in->positions++)
		if (span_is(name, "line"))
			in->line_position = in->positions;
}

static void check_totals(struct callgrind_input *in, struct span rest)
{
	if (!take_costs(in, rest))
		return;
	in->awaits_totals = false;
	vec_each (column, &in->columns) {
		const struct cost missing = { .weight = column->cost -
							MIN(column->cost,
							    column->found) };

		cost_add(&in->prof->events.at[column->event].missing, &missing);
		column->found = 0;
	}
}

static struct error *read_header(struct callgrind_input *in, struct span key,
				 struct span value)
{
	if (span_is(key, "events"))
		return read_events(in, value);
	if (span_is(key, "positions"))
		read_positions(in, value);
	// Cachegrind's summary comes last, and callgrind's first.
	if (span_is(key, "totals") ||
	    (span_is(key, "summary") && in->awaits_totals && in->location))
		check_totals(in, value);
	if (span_is(key, "creator")) {
		named_writer(in->prof, in->run, value);
		in->is_sampled = span_starts(value, "profkit");
		in->omits_built_ins = span_starts(value, "yappi");
	}
	in->has_command |= span_is(key, "cmd");
	in->lacks_calls |= span_starts(value, "Calls: not counted");
	in->lacks_inclusive |= span_starts(value, "Inclusive cost: estimated");
	return NULL;
}

// Takes "KEY=" or "KEY:" off a line, and returns that last character, or else
// 0.
static char take_key(struct span *line, struct span *key_out)
{
	size_t len = 0;

	while (len < line->len && line->at[len] >= 'a' && line->at[len] <= 'z')
		len++;
	if (!len || len == line->len ||
	    (line->at[len] != '=' && line->at[len] != ':'))
		return '\0';
	*key_out = span_first(*line, len);
	*line = span_trim(span_after(*line, len + 1));
	return key_out->at[len];
}

static struct error *add_line(struct callgrind_input *in, struct span line)
{
	struct span key = { 0 };
	const char mark = take_key(&line, &key);
	bool is_read = true;

	if (mark == ':')
		TRY(read_header(in, key, line));
	else if (!mark)
		TRY(add_costs(in, line, &is_read));
	else if (span_is(key, "calls"))
		is_read = begin_call(in, line);
	else if (!span_is(key, "jump") && !span_is(key, "jcnd"))
		TRY(callgrind_set_name(&in->names, key, line, &is_read));
	in->unread += !is_read;
	// What stands above the header is no damage.
	if (!is_read && in->columns.len)
		text_note_bad_lines(profile_facts(in->prof, in->run),
				    source_line_number(in->src), 1);
	return NULL;
}

static void cut_total(struct callgrind_input *in, struct span number)
{
	const uint64_t sum = in->columns.len ? in->columns.at->total : 0;
	uint64_t total = 0;

	if (sum && span_to_u64(number, &total))
		vec_each (column, &in->columns)
			column->total =
				share_of(column->total, MIN(total, sum), sum);
}

// A function needs its file if another has its name, and that one may come
// later.
static void find_namesakes(struct callgrind_names *names, struct span head)
{
	while (head.len) {
		struct span line = span_cut(&head, '\n'), key = { 0 };

		if (head.len && take_key(&line, &key) == '=')
			error_free(callgrind_set_name(names, key, line,
						      &(bool){ false }));
	}
	callgrind_names_restart(names);
}

static struct error *read_callgrind(struct reading *reading, struct source *src)
{
	struct profile *prof = reading->prof;
	SCOPED(input_clear)
	struct callgrind_input in = {
		prof,
		src,
		profile_add_run(prof, source_name(src), &producer),
		{ prof, .has_calls = span_has(source_peek(src, 0), "calls=") },
		.positions = 1,
	};
	struct span line;

	if (in.names.has_calls)
		find_namesakes(&in.names,
			       source_peek(src, NAMESAKES_REACH_BYTES));
	while (source_line(src, &line)) {
		line = span_trim(line);
		if (in.awaits_totals && !source_line_was_ended(src) &&
		    !span_starts(line, "totals:") &&
		    !span_starts(line, "summary:"))
			break;
		if (span_skip(&line, CALLGRIND_TOTAL))
			cut_total(&in, line);
		else if (line.len && *line.at != '#')
			TRY(text_error_here(src, add_line(&in, line)));
	}
	move_to(&in, 0, 0);
	TRY(text_check_understood(src, in.unread, "callgrind's format"));
	if (!in.columns.len)
		return error_new("its line 'events:' names no event");
	yappi_add_built_ins(&in.yappi, prof, in.run, in.columns.at->event);
	if (prof->events.at[in.columns.at->event].has_negatives)
		return error_add_line(
			error_new("its costs are partly negative, so this is "
				  "the difference of two profiles"),
			"Give the two themselves to `profkit diff OLD NEW`.");
	if (in.awaits_totals)
		fact_set(profile_facts(prof, in.run), FACT_TRUNCATED_AT,
			 source_offset(src));
	return NULL;
}

// Only the line "events:" is needed, so one other must be of the format too.
static bool is_callgrind(struct span head)
{
	static const char *const keys[] = { "fn",  "fl",	"ob",	  "cmd",
					    "pid", "positions", "summary" };
	bool has_events = false, has_other = false;
	struct span line, key;

	for (int i = 0; i < TRIAL_LINES && text_head_line(&head, &line); i++) {
		line = span_trim(line);
		if (!take_key(&line, &key))
			continue;
		has_events |= span_is(key, "events");
		has_other |= SPAN_INDEX(key, keys) >= 0;
	}
	return has_events && has_other;
}

const struct reader callgrind_reader = { .is_text = true,
					 .recognises = is_callgrind,
					 .read = read_callgrind,
					 .producer = &producer };
