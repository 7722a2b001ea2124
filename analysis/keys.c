#include "analysis/keys.h"

#include <inttypes.h>

#include "model/anonymous.h"
#include "model/labels.h"
#include "model/names.h"

const struct key_info key_table[KEY_LABEL + 1] = {
	[KEY_FUNCTION] = { "function", .meaning = "the function, with its "
						  "compiler-made clones" },
	[KEY_SYMBOL] = { "symbol",
			 .meaning = "the symbol, which keeps clones apart" },
	[KEY_NAME] = { "name",
		       .meaning =
			       "the function without its types and parameters",
		       KEY_FROM_ANY, KEY_NEEDS_UNNAMED },
	[KEY_ADDRESS] = { "address",
			  .meaning = "the instruction, as objdump numbers it",
			  KEY_FROM_BINARY },
	[KEY_LINE] = { "line", .meaning = "file:number", KEY_FROM_DEBUG_INFO,
		       KEY_NEEDS_LINES },
	[KEY_FILE] = { "file", .meaning = "the source file of the line",
		       KEY_FROM_DEBUG_INFO, KEY_NEEDS_LINES },
	[KEY_MODULE] = { "module", .meaning = "the executable or library" },
	[KEY_OBJECT] = { "object",
			 .meaning = "the object or source file that the "
				    "function came from",
			 KEY_FROM_DEBUG_INFO, KEY_NEEDS_OBJECTS },
	[KEY_GROUP] = { "group",
			.meaning = "the group that the code was put in",
			KEY_FROM_ANY,
			KEY_NEEDS_LINES | KEY_NEEDS_OBJECTS |
				KEY_NEEDS_UNNAMED },
	[KEY_REASON] = { "reason", .meaning = "why the code has no name" },
	[KEY_THREAD] = { "thread", .meaning = "name:id", KEY_FROM_THREADS,
			 KEY_NEEDS_THREADS },
	[KEY_STATE] = { "state", .meaning = "running, runnable or blocked",
			KEY_FROM_RECORDING },
	[KEY_SYSCALL] = { LABEL_SYSCALL,
			  .meaning = "the system call that it waited in",
			  KEY_FROM_WAITS },
	[KEY_EVENT] = { "event", .meaning = "what was sampled" },
	[KEY_RUN] = { "run", .meaning = "the file, or the run in it" },
	[KEY_UNWIND] = { "unwind",
			 .meaning =
				 "how the stack was got: whole, guessed or cut",
			 KEY_FROM_STACKS, KEY_NEEDS_STACKS },
	[KEY_PROCESS] = { LABEL_PROCESS, .meaning = "name:id of the process",
			  KEY_FROM_THREADS, KEY_NEEDS_THREADS },
	[KEY_PROGRAM] = { "program", .meaning = "its name alone",
			  KEY_FROM_THREADS, KEY_NEEDS_THREADS },
	[KEY_COMMAND] = { LABEL_COMMAND,
			  .meaning = "its command line, in a recording",
			  KEY_FROM_RECORDING },
	[KEY_WAITS_ON] = { LABEL_WAITS_ON,
			   .meaning = "the lock, file, peer, thread, child or "
				      "timer",
			   KEY_FROM_WAITS },
	[KEY_HOLDER] = { LABEL_HOLDER,
			 .meaning = "the thread that kept it waiting",
			 KEY_FROM_HOLDERS },
	[KEY_HOLDER_FUNCTION] = { LABEL_HOLDER_FUNCTION,
				  .meaning =
					  "what that thread was in meanwhile",
				  KEY_FROM_HOLDERS },
	[KEY_TIME] = { "time",
		       .meaning = "the start of a time step, in seconds",
		       KEY_FROM_THREADS },
	[KEY_LABEL] = { LABEL_KEY_PREFIX "NAME",
			.meaning = "any other label that the input has",
			KEY_FROM_LABEL, KEY_NEEDS_THREADS },
};

enum key key_named(struct span name)
{
	enum key key = 0;

	while (key < KEY_LABEL && !span_is(name, key_table[key].name))
		key++;
	return key;
}

uint32_t keys_needs(uint32_t keys)
{
	uint32_t needs = 0;

	for (enum key key = 0; key < KEY_COUNT; key++)
		if (keys & KEY_BIT(key))
			needs |= key_info(key)->needs;
	return needs;
}

// A table says that a stack is cut; the audit says why.
static enum unwind plain_unwind(enum unwind unwind)
{
	if (unwind > UNWIND_WHOLE && unwind < UNWIND_CUT)
		return UNWIND_GUESSED;
	return unwind == UNWIND_UNJUDGED ? UNWIND_NONE
					 : MIN(unwind, UNWIND_CUT);
}

static const char *name_text(const struct profile *prof, uint32_t function,
			     struct buffer *scratch)
{
	plain_name(span_of(function_shown_name(prof, function)), scratch);
	return buffer_text(scratch);
}

static void digest_name(const struct profile *prof, uint32_t function,
			struct key_values *values)
{
	SCOPED(buffer_clear) struct buffer name = { 0 };

	name_text(prof, function, &name);

	const struct digest digest = digest_bytes(name.at, name.len, 0);

	values->value[KEY_NAME] = (uint32_t)digest.high;
	memcpy(values->more_of_name, &digest.low, sizeof(digest.low));
}

// All of a module's code without a name is one row of a table.
static uint32_t function_value(const struct profile *prof,
			       const struct keying *by,
			       const struct frame *frame)
{
	return frame->reason && !by->splits_unnamed
		       ? UINT32_MAX - prof->functions.at[frame->function].module
		       : frame->function;
}

struct key_values key_values_of_frame(const struct profile *prof,
				      const struct keying *by, uint32_t frame)
{
	const struct frame *f = &prof->frames.at[frame];
	struct key_values values = { .value = { 0 } };

	if (keying_has(by, KEY_FUNCTION) || keying_has(by, KEY_SYMBOL))
		values.value[KEY_FUNCTION] = function_value(prof, by, f);
	if (keying_has(by, KEY_SYMBOL))
		values.value[KEY_SYMBOL] = frame_symbol(prof, f);
	if (keying_has(by, KEY_NAME))
		digest_name(prof, f->function, &values);
	if (keying_has(by, KEY_ADDRESS))
		values.value[KEY_ADDRESS] = f->address;
	if (keying_has(by, KEY_LINE) && f->file)
		values.value[KEY_LINE] = f->line;
	if (keying_has(by, KEY_FILE) || values.value[KEY_LINE])
		values.value[KEY_FILE] = f->file;
	if (keying_has(by, KEY_MODULE))
		values.value[KEY_MODULE] =
			prof->functions.at[f->function].module;
	if (keying_has(by, KEY_OBJECT))
		values.value[KEY_OBJECT] = f->object;
	if (keying_has(by, KEY_GROUP) && by->group_of_frame)
		values.value[KEY_GROUP] = by->group_of_frame[frame];
	if (keying_has(by, KEY_REASON))
		values.value[KEY_REASON] = f->reason;
	return values;
}

// For a line, only its file. Empty where it is unknown.
static const char *frame_text(const struct profile *prof,
			      const struct keying *by, enum key key,
			      uint32_t frame, struct buffer *scratch)
{
	const struct frame *f = &prof->frames.at[frame];

	switch (key) {
	case KEY_FUNCTION:
		return function_name(prof, f->function);
	case KEY_SYMBOL:
		return profile_text(prof, frame_symbol(prof, f));
	case KEY_NAME:
		return name_text(prof, f->function, scratch);
	case KEY_ADDRESS:
		return profile_text(prof, f->address);
	case KEY_LINE:
		return profile_text(prof, f->line ? f->file : 0);
	case KEY_FILE:
		return profile_text(prof, f->file);
	case KEY_MODULE:
		return function_module(prof, f->function);
	case KEY_OBJECT:
		return profile_text(prof, f->object);
	case KEY_GROUP:
		return profile_text(prof, by->group_of_frame
						  ? by->group_of_frame[frame]
						  : 0);
	default:
		return reason_names[f->reason] ?: "";
	}
}

static struct span program_of(const struct profile *prof,
			      const struct context *context)
{
	const str_id given =
		label_value(prof, context->labels, key_table[KEY_PROGRAM].name);

	return given ? profile_span(prof, given)
		     : profile_thread_name(prof,
					   label_value(prof, context->labels,
						       LABEL_PROCESS));
}

// Empty where it is unknown, and for a time.
static struct span context_text(const struct profile *prof,
				const struct keying *by, enum key key,
				uint32_t context)
{
	const struct context *c = &prof->contexts.at[context];

	switch (key) {
	case KEY_THREAD:
		return profile_span(prof, c->thread);
	case KEY_STATE:
		return span_of(state_names[c->state] ?: "");
	case KEY_EVENT:
		return profile_span(prof, prof->events.at[c->event].name);
	case KEY_RUN:
		return profile_span(prof, prof->runs.at[c->run].name);
	case KEY_UNWIND:
		return span_of(unwind_names[plain_unwind(c->unwind)] ?: "");
	case KEY_PROGRAM:
		return program_of(prof, c);
	case KEY_TIME:
		return span_of("");
	default:
		return span_of(context_label(prof, c, keying_name(by, key)));
	}
}

struct digest key_digest_of_context(const struct profile *prof,
				    const struct keying *by, uint32_t context)
{
	const struct context *c = &prof->contexts.at[context];
	// Two events may have one name.
	struct digest parts[KEY_COUNT] = {
		{ keying_has(by, KEY_EVENT) ? c->event : 0,
		  keying_has(by, KEY_TIME) ? c->step : 0 }
	};
	size_t count = 1;

	for (enum key key = KEY_THREAD; key < KEY_COUNT; key++)
		if (keying_has(by, key)) {
			const struct span text =
				context_text(prof, by, key, context);

			parts[count++] = digest_bytes(text.at, text.len, 0);
		}
	return digest_bytes(parts, count * sizeof(*parts), 0);
}

static void put_seconds(struct buffer *out, uint64_t time_ns)
{
	buffer_printf(out, "%" PRIu64 ".%09" PRIu64, time_ns / NS_PER_SECOND,
		      time_ns % NS_PER_SECOND);
	for (int places = 9; places > 3 && out->at[out->len - 1] == '0';
	     places--)
		out->len--;
}

const char *key_text(const struct profile *prof, const struct keying *by,
		     enum key key, uint32_t frame, uint32_t context,
		     struct buffer *scratch)
{
	const uint64_t step = prof->contexts.at[context].step;

	scratch->len = 0;
	if (key < KEY_THREAD) {
		const char *text = frame_text(prof, by, key, frame, scratch);

		if (key != KEY_LINE || !*text)
			return *text ? text : NULL;
		buffer_puts(scratch, text);
		buffer_putc(scratch, ':');
		buffer_put_u64(scratch, prof->frames.at[frame].line);
	} else if (key == KEY_TIME && step) {
		put_seconds(scratch, step - 1);
	} else {
		const struct span text = context_text(prof, by, key, context);

		if (!text.len || !text.at[text.len])
			return text.len ? text.at : NULL;
		buffer_put_span(scratch, text);
	}
	return buffer_text(scratch);
}

static int compare_scopes(const struct profile *prof, const uint32_t frames[2])
{
	const struct function *a =
		&prof->functions.at[prof->frames.at[frames[0]].function];
	const struct function *b =
		&prof->functions.at[prof->frames.at[frames[1]].function];
	const int order = strcmp(profile_text(prof, a->module),
				 profile_text(prof, b->module));

	return order ? order
		     : strcmp(profile_text(prof, a->scope),
			      profile_text(prof, b->scope));
}

static int compare_frames(const struct profile *prof, const struct keying *by,
			  enum key key, const uint32_t frames[2])
{
	SCOPED(buffer_clear) struct buffer one = { 0 };
	SCOPED(buffer_clear) struct buffer other = { 0 };
	const char *first = frame_text(prof, by, key, frames[0], &one);
	const char *second = frame_text(prof, by, key, frames[1], &other);
	const int order = first == second ? 0 : strcmp(first, second);

	if (order)
		return order;
	if (key == KEY_LINE && *first)
		return COMPARE(prof->frames.at[frames[0]].line,
			       prof->frames.at[frames[1]].line);
	return key <= KEY_SYMBOL ? compare_scopes(prof, frames) : 0;
}

static int compare_contexts(const struct profile *prof, const struct keying *by,
			    enum key key, const uint32_t contexts[2])
{
	if (key == KEY_TIME)
		return COMPARE(prof->contexts.at[contexts[0]].step,
			       prof->contexts.at[contexts[1]].step);

	const struct span first = context_text(prof, by, key, contexts[0]);
	const struct span second = context_text(prof, by, key, contexts[1]);

	return memcmp(first.at, second.at, MIN(first.len, second.len))
		       ?: COMPARE(first.len, second.len);
}

int keys_compare(const struct profile *prof, const struct keying *by,
		 const uint32_t frames[2], const uint32_t contexts[2])
{
	int order = 0;

	for (enum key key = 0; key < KEY_COUNT && !order; key++)
		if (keying_has(by, key))
			order = key < KEY_THREAD
					? compare_frames(prof, by, key, frames)
					: compare_contexts(prof, by, key,
							   contexts);
	return order;
}
