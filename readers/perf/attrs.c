#include "readers/perf/attrs.h"

#include <inttypes.h>

#include "base/buffer.h"

enum {
	// The default of the sysctl kernel.perf_event_max_stack.
	DEFAULT_MAX_STACK = 127
};

void attrs_clear(struct attrs *attrs)
{
	vec_clear(&attrs->list);
	table_clear(&attrs->ids);
	table_clear(&attrs->config_names);
	strings_clear(&attrs->names);
	vec_clear(&attrs->name_uses);
}

// The flags are a C bit-field, which a big-endian compiler fills from the top
// bit of each byte.
static uint64_t read_flags(struct cursor *in)
{
	uint64_t flags = 0;

	for (unsigned first = 0; first < 64; first += 8) {
		const uint64_t byte = cursor_u8(in);

		for (unsigned bit = 0; bit < 8; bit++)
			flags |= (byte >> (in->big_endian ? 7 - bit : bit) & 1)
				 << (first + bit);
	}
	return flags;
}

static uint64_t asked_period(const struct attr *attr)
{
	if (!(attr->flags & ATTR_FREQ))
		return attr->sample_period;
	return attr_is_clock(attr) && attr->sample_period
		       ? NS_PER_SECOND / attr->sample_period
		       : 0;
}

// An older attribute is shorter, and the cursor supplies its missing zeros.
void attrs_add(struct attrs *attrs, struct cursor in)
{
	enum {
		FLAGS_TO_BRANCH_TYPE = 24,
		CLOCK_TO_MAX_STACK = 12,
		LINUX_CLOCK_MONOTONIC = 1
	};
	struct attr attr = { .type = cursor_u32(&in) };

	cursor_skip(&in, sizeof(uint32_t));
	attr.config = cursor_u64(&in);
	attr.sample_period = cursor_u64(&in);
	attr.layout.sample_type = cursor_u64(&in);
	attr.layout.read_format = cursor_u64(&in);
	attr.flags = read_flags(&in);
	cursor_skip(&in, FLAGS_TO_BRANCH_TYPE);
	attr.layout.branch_sample_type = cursor_u64(&in);
	attr.layout.user_registers = cursor_u64(&in);

	const uint32_t copy_bytes = cursor_u32(&in);

	attrs->stack_copy_bytes = MAX(attrs->stack_copy_bytes, copy_bytes);
	attrs->overwrites |= (attr.flags & ATTR_WRITE_BACKWARD) != 0;
	attrs->has_monotonic_times |=
		cursor_u32(&in) == LINUX_CLOCK_MONOTONIC &&
		attr.flags & ATTR_USE_CLOCKID;
	cursor_skip(&in, CLOCK_TO_MAX_STACK);
	attr.max_stack = cursor_u16(&in);
	if (!attr.max_stack)
		attr.max_stack = DEFAULT_MAX_STACK;
	attr.period = asked_period(&attr);
	attrs->has_switch_records |= (attr.flags & ATTR_CONTEXT_SWITCH) != 0;
	attrs->has_clock |= attr_is_clock(&attr);
	attrs->may_multiplex |=
		attr.type != TYPE_SOFTWARE && attr.type != TYPE_TRACEPOINT;
	vec_push(&attrs->list, attr);
}

void attrs_add_ids(struct attrs *attrs, struct cursor in)
{
	while (cursor_left(&in) >= sizeof(uint64_t)) {
		const struct attr_id entry = { cursor_u64(&in),
					       (uint32_t)attrs->list.len - 1 };

		table_intern_before(&attrs->ids, &entry, attr);
	}
}

uint32_t attrs_find(const struct attrs *attrs, uint64_t id)
{
	// Records that the recorder made up have id 0.
	if (attrs->list.len == 1 || (!id && attrs->list.len))
		return 0;

	const uint32_t found = table_find_before(
		&attrs->ids, &(struct attr_id){ .id = id }, attr);

	return found == TABLE_NONE ? ATTR_NONE : attrs->ids.at[found].attr;
}

void attrs_name(struct attrs *attrs, uint32_t attr, struct span name)
{
	if (attr < attrs->list.len)
		attrs->list.at[attr].name = strings_intern(&attrs->names, name);
}

void attrs_name_config(struct attrs *attrs, uint64_t type, uint64_t config,
		       struct span name)
{
	const struct config_name entry = {
		type, config, strings_intern(&attrs->names, name)
	};

	table_intern_before(&attrs->config_names, &entry, name);
}

// What the file calls the event; empty if it does not say.
static struct span given_name(const struct attrs *attrs,
			      const struct attr *attr)
{
	const struct config_name key = { attr->type, attr->config, 0 };
	const uint32_t found =
		table_find_before(&attrs->config_names, &key, name);

	return strings_get(&attrs->names,
			   attr->name || found == TABLE_NONE
				   ? attr->name
				   : attrs->config_names.at[found].name);
}

// The name of an event that every kernel has, or null.
static const char *standard_name(const struct attr *attr)
{
	static const char *const hardware[] = {
		"cycles",
		"instructions",
		"cache-references",
		"cache-misses",
		"branches",
		"branch-misses",
		"bus-cycles",
		"stalled-cycles-frontend",
		"stalled-cycles-backend",
		"ref-cycles",
	};
	static const char *const software[] = {
		"cpu-clock",	    "task-clock",
		"page-faults",	    "context-switches",
		"cpu-migrations",   "minor-faults",
		"major-faults",	    "alignment-faults",
		"emulation-faults", "dummy",
		"bpf-output",	    "cgroup-switches",
	};
	// On a hybrid CPU the high half says which kind of core.
	const uint32_t counter = (uint32_t)attr->config;

	if (attr->type == TYPE_HARDWARE && counter < ARRAY_LEN(hardware))
		return hardware[counter];
	if (attr->type == TYPE_SOFTWARE && attr->config < ARRAY_LEN(software))
		return software[attr->config];
	return NULL;
}

static void make_up_name(const struct attr *attr, struct buffer *name_out)
{
	const uint64_t excluded =
		attr->flags & (ATTR_EXCLUDE_KERNEL | ATTR_EXCLUDE_USER);
	const char *standard = standard_name(attr);

	if (standard)
		buffer_puts(name_out, standard);
	else if (attr->type == TYPE_RAW)
		buffer_printf(name_out, "r%" PRIx64, attr->config);
	else if (attr->type == TYPE_TRACEPOINT)
		buffer_printf(name_out, "tracepoint-%" PRIu64, attr->config);
	else
		buffer_printf(name_out, "pmu%" PRIu32 "/config=%#" PRIx64 "/",
			      attr->type, attr->config);
	if (excluded == ATTR_EXCLUDE_KERNEL)
		buffer_puts(name_out, ":u");
	if (excluded == ATTR_EXCLUDE_USER)
		buffer_puts(name_out, ":k");
}

// "cpu-clock/period=250000/u" is "cpu-clock:u": how often an event was sampled
// does not change what it measures.
static void write_name(const struct attrs *attrs, const struct attr *attr,
		       struct buffer *name_out)
{
	const struct span given = given_name(attrs, attr);
	const char *standard = standard_name(attr);
	struct span rest = given;

	if (!given.len) {
		make_up_name(attr, name_out);
	} else if (standard && span_is(span_cut(&rest, '/'), standard)) {
		span_cut(&rest, '/');
		buffer_puts(name_out, standard);
		if (rest.len && rest.at[0] != ':')
			buffer_putc(name_out, ':');
		buffer_append(name_out, rest.at, rest.len);
	} else {
		buffer_append(name_out, given.at, given.len);
	}
}

// On a hybrid processor, the high half of a standard event's config is the
// number of the PMU of one kind of core.
static uint32_t core_pmu(const struct attr *attr)
{
	return attr->type == TYPE_HARDWARE || attr->type == TYPE_CACHE
		       ? (uint32_t)(attr->config >> 32)
		       : 0;
}

// Where the file does not say which core an event is of, "cycles:u" becomes
// "cpu_pmu4/cycles/u".
static void name_core(const struct attr *attr, struct buffer *name)
{
	if (!core_pmu(attr) || strchr(buffer_text(name), '/'))
		return;

	AUTO_FREE char *plain = buffer_take(name);
	struct span modifiers = span_of(plain);
	const struct span counter = span_cut(&modifiers, ':');

	buffer_printf(name, "cpu_pmu%" PRIu32 "/%.*s/%.*s", core_pmu(attr),
		      SPAN_ARG(counter), SPAN_ARG(modifiers));
}

void attrs_make_event(struct attrs *attrs, struct attr *attr,
		      struct profile *prof)
{
	SCOPED(buffer_clear) struct buffer name = { 0 };
	const bool counts_ns =
		attr_is_clock(attr) || attr->role == ROLE_OFF_CPU;

	write_name(attrs, attr, &name);
	name_core(attr, &name);

	const str_id id = strings_intern(&attrs->names, buffer_span(&name));

	vec_extend(&attrs->name_uses, (size_t)id + 1);
	if (attrs->name_uses.at[id]++)
		buffer_printf(&name, "#%" PRIu32, attrs->name_uses.at[id]);
	attr->event = profile_event(prof, buffer_span(&name),
				    span_of(counts_ns ? UNIT_NS : UNIT_COUNT));
	if (!counts_ns && attr->period == 1 &&
	    (attr->type == TYPE_SOFTWARE || attr->type == TYPE_TRACEPOINT))
		prof->events.at[attr->event].method = EVENT_EXACT;
}

static bool is_software(const struct attr *attr, uint64_t config)
{
	return attr->type == TYPE_SOFTWARE && attr->config == config;
}

static enum event_role role_of(const struct attrs *attrs,
			       const struct attr *attr)
{
	const struct span name = given_name(attrs, attr);

	if (span_starts(name, "offcpu-time"))
		return ROLE_OFF_CPU;
	if (is_software(attr, SOFTWARE_CONTEXT_SWITCHES) ||
	    span_starts(name, "sched:sched_switch"))
		return ROLE_SWITCH;
	if (!attrs->has_clock)
		return attr->type == TYPE_HARDWARE &&
				       (uint32_t)attr->config == HARDWARE_CYCLES
			       ? ROLE_RUNNING
			       : ROLE_NONE;
	if (!attr_is_clock(attr))
		return ROLE_NONE;
	// A second clock measures the same time again.
	for (const struct attr *before = attr; before > attrs->list.at;)
		if (attr_is_clock(--before))
			return ROLE_NONE;
	return ROLE_RUNNING;
}

void attrs_assign_roles(struct attrs *attrs)
{
	for (; attrs->with_roles < attrs->list.len; attrs->with_roles++) {
		struct attr *attr = &attrs->list.at[attrs->with_roles];

		attr->role = role_of(attrs, attr);
		if (attr->role == ROLE_RUNNING && attr_is_clock(attr))
			attrs->clock_period_ns = attr->period;
		attrs->has_off_cpu |= attr->role == ROLE_OFF_CPU;
	}
}

bool attrs_exclude_kernel(const struct attrs *attrs)
{
	bool excluded = false;

	vec_each (attr, &attrs->list) {
		if (attr->role == ROLE_RUNNING)
			return attr->flags & ATTR_EXCLUDE_KERNEL;
		if (!is_software(attr, SOFTWARE_DUMMY))
			excluded |= (attr->flags & ATTR_EXCLUDE_KERNEL) != 0;
	}
	return excluded;
}
