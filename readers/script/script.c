#include "readers/script/script.h"

#include "base/limits.h"
#include "readers/named.h"
#include "readers/script/event_name.h"
#include "readers/script/processes.h"
#include "readers/script/syntax.h"
#include "readers/script/timing.h"
#include "readers/text.h"

static const struct producer producer = {
	"perf-script", BY_PERF | HIDES_LOSSES | LISTS_SAMPLES | NAMES_UNEVENLY
};

// A line of a stack.
struct printed_frame {
	uint64_t address;
	uint32_t module, frame;
	bool is_inlined;
};

// The same few frames are printed over and over, and are taken apart once.
struct known_frame {
	struct digest text;
	// Not part of the key.
	struct printed_frame printed;
};

struct script_reader {
	struct profile *prof;
	struct source *src;
	enum script_style style;
	uint32_t run, first_row;
	struct timing timing;
	struct script_processes processes;
	TABLE(struct known_frame) known;
	// By event.
	u64_vec last_periods;
	uint64_t unread;
	bool has_samples, has_modules, after_blank;

	// The sample being read. Its frames are leaf first.
	bool in_sample, has_stack;
	// Its first line's number, if that line is a sample only by its
	// position.
	uint64_t doubtful_line;
	struct context context;
	struct row row;
	VEC(struct printed_frame) frames;
};

static void script_clear(struct script_reader *script)
{
	timing_clear(&script->timing);
	script_processes_clear(&script->processes);
	table_clear(&script->known);
	vec_clear(&script->last_periods);
	vec_clear(&script->frames);
}

static struct facts *run_facts(const struct script_reader *script)
{
	return profile_facts(script->prof, script->run);
}

static void note_bad_line(const struct script_reader *script)
{
	text_note_bad_lines(run_facts(script), source_line_number(script->src),
			    1);
}

// perf prints no module for an inlined call: it has that of the frame below.
static uint32_t inlined_frame(struct profile *prof, uint32_t inner,
			      uint32_t module, uint32_t outer)
{
	struct frame frame = prof->frames.at[inner];
	struct function function = prof->functions.at[frame.function];

	function.module = profile_module_name(prof, module);
	frame.function = profile_function(prof, &function);
	frame.outer = outer;
	return profile_frame(prof, &frame);
}

static uint32_t build_stack(const struct script_reader *script)
{
	struct profile *prof = script->prof;
	const struct printed_frame *frames = script->frames.at;
	uint32_t stack = 0;
	size_t i = script->frames.len;

	if (!prof->detail.stacks)
		for (i = 1;
		     i < script->frames.len && frames[i - 1].is_inlined &&
		     frames[i].address == frames[0].address;
		     i++)
			;
	while (i--) {
		const struct printed_frame *host = &frames[i];
		uint32_t frame = host->frame;

		for (; i && frames[i - 1].is_inlined &&
		       frames[i - 1].address == host->address;
		     i--)
			frame = inlined_frame(prof, frames[i - 1].frame,
					      host->module, frame);
		stack = profile_stack(
			prof, stack,
			profile_named_at(prof, host->module, frame,
					 script->has_stack ? host->address
							   : 0));
	}
	return stack;
}

static void end_sample(struct script_reader *script)
{
	struct profile *prof = script->prof;

	if (script->in_sample && script->doubtful_line && !script->frames.len) {
		script->unread++;
		if (script->has_samples)
			text_note_bad_lines(run_facts(script),
					    script->doubtful_line, 1);
	} else if (script->in_sample) {
		script->context.unwind =
			script->has_stack ? UNWIND_UNJUDGED : UNWIND_NONE;
		script->row.context = profile_context(prof, &script->context);
		script->row.stack = script->frames.len ? build_stack(script)
						       : profile_no_stack(prof);
		profile_add(prof, &script->row);
		fact_add(run_facts(script), FACT_SAMPLES, 1);
		script->has_samples = true;
	}
	script->in_sample = script->has_stack = false;
	script->frames.len = 0;
}

static struct error *name_frame(struct script_reader *script, struct span text,
				struct printed_frame *printed_out)
{
	const struct script_frame parsed = script_parse_frame(text);
	enum reason reason = REASON_NONE;
	const uint32_t module =
		named_module(script->prof, parsed.module, &reason);
	struct frame frame;

	if (!module && parsed.address >= KERNEL_START)
		reason = REASON_KERNEL_HIDDEN;
	else if (!parsed.module.len)
		reason = REASON_NO_SYMBOL;
	TRY(named_frame(script->prof, module, parsed.symbol, 0, reason,
			&frame));
	// A loadable module goes by its bare name, such as "[xfs]".
	if (parsed.address >= KERNEL_START && module && !frame.kind &&
	    span_starts(parsed.module, "[") &&
	    !span_is(parsed.module, "[vsyscall]"))
		frame.kind = FRAME_KERNEL;
	script->has_modules |= parsed.module.len > 0;
	*printed_out =
		(struct printed_frame){ parsed.address, module,
					profile_frame(script->prof, &frame),
					parsed.is_inlined };
	return NULL;
}

static struct error *add_frame(struct script_reader *script, struct span text)
{
	const struct known_frame key = { .text = digest_bytes(text.at, text.len,
							      0) };
	struct printed_frame *printed =
		&table_entry_before(&script->known, &key, printed)->printed;

	if (script->frames.len == LIMIT_STACK_DEPTH)
		return limit_error(LIMIT_DEPTH);
	if (!printed->frame)
		TRY(name_frame(script, text, printed));
	vec_push(&script->frames, *printed);
	return NULL;
}

static struct error *begin_sample(struct script_reader *script,
				  const struct script_line *line)
{
	struct profile *prof = script->prof;
	const bool is_clock =
		line->has_period && script_event_is_clock(line->event);
	const uint32_t event = profile_event(
		prof, line->event.len ? line->event : span_of(EVENT_SAMPLES),
		span_of(is_clock ? UNIT_NS : UNIT_COUNT));

	end_sample(script);
	if (line->event.len > LIMIT_NAME_BYTES ||
	    line->command.len > LIMIT_NAME_BYTES)
		return limit_error(LIMIT_NAME);
	script->in_sample = true;
	script->doubtful_line = script->style == STYLE_BARE
					? source_line_number(script->src)
					: 0;
	script->context = (struct context){
		.period = !line->has_period,
		.event = event,
		.run = profile_kept_run(prof, script->run),
		.thread = line->has_tid ? profile_thread(prof, line->command,
							 line->tid)
					: profile_intern(prof, line->command),
	};
	if (line->has_pid)
		script->context.labels =
			script_process_labels(&script->processes, prof, line);
	script->row = (struct row){
		.time_ns = line->has_time ? timing_add_time(&script->timing,
							    line->time_ns)
					  : TIME_UNKNOWN,
		.cost = { .samples = 1,
			  .weight = line->has_period ? line->period : 1 },
	};
	vec_extend(&script->last_periods, (size_t)event + 1);
	if (line->has_period && line->has_time &&
	    (is_clock || script_event_period_varies(line->event)) &&
	    !span_starts(line->event, "offcpu"))
		script->row.cost.weight =
			possible_period(line->period, script->row.time_ns,
					&script->last_periods.at[event],
					&script->timing.odd_periods);
	if (is_clock)
		script->context.period = script->row.cost.weight;
	if (line->has_tid)
		timing_add_thread(&script->timing, line->tid);
	if (is_clock)
		timing_add_tick(&script->timing, event, line->tid,
				line->time_ns, script->context.period);
	if (!line->has_period && script_event_period_varies(line->event))
		fact_set(run_facts(script), FACT_WEIGHTS_UNKNOWN, 1);
	if (script_event_excludes_kernel(line->event))
		fact_set(run_facts(script), FACT_KERNEL_EXCLUDED, 1);
	return line->frame.len ? add_frame(script, line->frame) : NULL;
}

static struct error *add_stack_line(struct script_reader *script,
				    struct span text)
{
	// With -F ip,sym only a blank line stands between two stacks.
	if (script->style == STYLE_BARE &&
	    (!script->in_sample || (script->after_blank && script->frames.len)))
		TRY(begin_sample(script, &(struct script_line){ 0 }));
	if (!script->in_sample) {
		script->unread++;
		note_bad_line(script);
		return NULL;
	}
	if (!script->has_stack)
		script->frames.len = 0;
	script->has_stack = true;
	return add_frame(script, text);
}

static void add_source(struct script_reader *script,
		       const struct script_line *line)
{
	if (!script->frames.len)
		return;

	struct printed_frame *last = &vec_last(&script->frames);
	struct frame frame = script->prof->frames.at[last->frame];

	frame.file = profile_intern(script->prof, line->file);
	frame.line = line->line;
	last->frame = profile_frame(script->prof, &frame);
	last->is_inlined |= line->is_inlined;
}

static void add_record(struct script_reader *script,
		       const struct script_line *line)
{
	struct span rest = line->frame;
	uint64_t lost = 0;

	end_sample(script);
	if (span_starts(line->event, "THROTTLE"))
		fact_add(run_facts(script), FACT_THROTTLES, 1);
	if (span_is(line->event, "LOST") && span_is(span_word(&rest), "lost") &&
	    span_to_u64(span_word(&rest), &lost))
		fact_add(run_facts(script), FACT_LOST, lost);
}

static void end_run(struct script_reader *script)
{
	end_sample(script);
	timing_to_facts(&script->timing, run_facts(script));
	timing_clear(&script->timing);
	script_processes_settle(&script->processes, script->prof,
				script->first_row);
	script_processes_clear(&script->processes);
}

static void begin_run(struct script_reader *script)
{
	script->run = profile_add_run(script->prof, source_name(script->src),
				      &producer);
	script->first_row = (uint32_t)script->prof->rows.len;
	script->has_samples = false;
	fact_set(run_facts(script), FACT_SAMPLES, 0);
}

// The lines of --header.
static void add_comment(struct script_reader *script, struct span text)
{
	static const char online[] = "# nrcpus online :";
	uint64_t cpus = 0;

	if (span_starts(text, "# captured on") &&
	    (script->has_samples || script->in_sample)) {
		end_run(script);
		begin_run(script);
	}
	if (span_starts(text, online) &&
	    span_to_u64(span_trim(span_after(text, strlen(online))), &cpus))
		fact_set(run_facts(script), FACT_CPUS, cpus);
}

// Whether the input stops in the middle of this line.
static bool is_cut(const struct script_reader *script,
		   const struct script_line *line)
{
	if (source_line_was_ended(script->src))
		return false;
	if (line->kind == LINE_FRAME || line->kind == LINE_SAMPLE)
		return script->has_modules && !span_ends(line->frame, ")");
	return line->kind == LINE_UNKNOWN;
}

static struct error *add_line(struct script_reader *script, struct span text)
{
	const struct script_line line = script_parse_line(text, script->style);

	if (is_cut(script, &line)) {
		fact_set(run_facts(script), FACT_TRUNCATED_AT,
			 source_offset(script->src));
	} else if (line.kind == LINE_SAMPLE) {
		TRY(begin_sample(script, &line));
	} else if (line.kind == LINE_FRAME) {
		TRY(add_stack_line(script, line.frame));
	} else if (line.kind == LINE_SOURCE) {
		add_source(script, &line);
	} else if (line.kind == LINE_RECORD) {
		add_record(script, &line);
	} else if (line.kind == LINE_UNKNOWN) {
		script->unread++;
		// After a blank line it may be a sample's damaged first line,
		// whose frames must not join the stack above.
		if (script->after_blank)
			end_sample(script);
		if (script->has_samples || script->in_sample)
			note_bad_line(script);
	} else if (line.kind == LINE_COMMENT) {
		add_comment(script, text);
	}
	script->after_blank = line.kind == LINE_BLANK;
	return NULL;
}

static struct error *read_script(struct reading *reading, struct source *src)
{
	SCOPED(script_clear)
	struct script_reader script = { .prof = reading->prof, .src = src };
	struct span text;

	script_find_style(source_peek(src, 0), &script.style);
	begin_run(&script);
	while (source_line(src, &text))
		TRY(text_error_here(src, add_line(&script, text)));
	end_run(&script);
	return text_check_understood(src, script.unread, "perf script's text");
}

static bool is_script(struct span head)
{
	enum script_style style;

	return script_find_style(head, &style) && style != STYLE_BARE;
}

static bool is_bare_script(struct span head)
{
	enum script_style style;

	return script_find_style(head, &style);
}

const struct reader script_reader = { .is_text = true,
				      .recognises = is_script,
				      .read = read_script,
				      .producer = &producer };
const struct reader bare_script_reader = { .is_text = true,
					   .recognises = is_bare_script,
					   .read = read_script,
					   .signs = "" };
