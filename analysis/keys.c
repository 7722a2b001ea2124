#include "analysis/keys.h"

const char *const key_names[KEY_COUNT] = {
	[KEY_FUNCTION] = "function", [KEY_SYMBOL] = "symbol",
	[KEY_LINE] = "line",	     [KEY_FILE] = "file",
	[KEY_MODULE] = "module",     [KEY_OBJECT] = "object",
	[KEY_GROUP] = "group",	     [KEY_REASON] = "reason",
	[KEY_THREAD] = "thread",     [KEY_STATE] = "state",
	[KEY_SYSCALL] = "syscall",   [KEY_EVENT] = "event",
	[KEY_RUN] = "run",	     [KEY_UNWIND] = "unwind",
};

// A table says that a stack is cut; the audit says why.
static enum unwind plain_unwind(enum unwind unwind)
{
	return unwind == UNWIND_UNJUDGED ? UNWIND_NONE
					 : MIN(unwind, UNWIND_CUT);
}

struct key_values key_values_of_frame(const struct profile *prof,
				      const struct keying *by, uint32_t frame)
{
	const struct frame *f = &prof->frames.at[frame];
	struct key_values values = { { 0 } };

	if (keying_has(by, KEY_FUNCTION) || keying_has(by, KEY_SYMBOL))
		values.value[KEY_FUNCTION] = f->function;
	if (keying_has(by, KEY_SYMBOL))
		values.value[KEY_SYMBOL] = frame_symbol(prof, f);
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

struct key_values key_values_of_context(const struct profile *prof,
					const struct keying *by,
					uint32_t context)
{
	const struct context *c = &prof->contexts.at[context];

	// Events are never summed, whether or not they are a key.
	return (struct key_values){ {
		c->event,
		keying_has(by, KEY_THREAD) ? c->thread : 0,
		keying_has(by, KEY_STATE) ? c->state : 0,
		keying_has(by, KEY_SYSCALL) ? c->syscall : 0,
		keying_has(by, KEY_RUN) ? c->run : 0,
		keying_has(by, KEY_UNWIND) ? plain_unwind(c->unwind) : 0,
	} };
}

static const char *or_empty(const char *text)
{
	return text ? text : "";
}

// For a line, only its file. Empty where it is unknown.
static const char *stored_text(const struct profile *prof,
			       const struct keying *by, enum key key,
			       uint32_t frame, uint32_t context)
{
	const struct frame *f = &prof->frames.at[frame];
	const struct context *c = &prof->contexts.at[context];

	switch (key) {
	case KEY_FUNCTION:
		return function_name(prof, f->function);
	case KEY_SYMBOL:
		return profile_text(prof, frame_symbol(prof, f));
	case KEY_LINE:
		return profile_text(prof, f->line ? f->file : 0);
	case KEY_FILE:
		return profile_text(prof, f->file);
	case KEY_MODULE:
		return profile_text(prof,
				    prof->functions.at[f->function].module);
	case KEY_OBJECT:
		return profile_text(prof, f->object);
	case KEY_GROUP:
		return profile_text(prof, by->group_of_frame
						  ? by->group_of_frame[frame]
						  : 0);
	case KEY_REASON:
		return or_empty(reason_names[f->reason]);
	case KEY_THREAD:
		return profile_text(prof, c->thread);
	case KEY_STATE:
		return or_empty(state_names[c->state]);
	case KEY_SYSCALL:
		return profile_text(prof, c->syscall);
	case KEY_EVENT:
		return profile_text(prof, prof->events.at[c->event].name);
	case KEY_RUN:
		return profile_text(prof, prof->runs.at[c->run].name);
	default:
		return or_empty(unwind_names[plain_unwind(c->unwind)]);
	}
}

const char *key_text(const struct profile *prof, const struct keying *by,
		     enum key key, uint32_t frame, uint32_t context,
		     struct buffer *scratch)
{
	const char *text = stored_text(prof, by, key, frame, context);

	if (!*text)
		return NULL;
	if (key != KEY_LINE)
		return text;
	scratch->len = 0;
	buffer_puts(scratch, text);
	buffer_putc(scratch, ':');
	buffer_put_u64(scratch, prof->frames.at[frame].line);
	return buffer_text(scratch);
}

static int compare_namesakes(const struct profile *prof,
			     const uint32_t frames[2])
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

int keys_compare(const struct profile *prof, const struct keying *by,
		 const uint32_t frames[2], const uint32_t contexts[2])
{
	for (enum key key = 0; key < KEY_COUNT; key++) {
		if (!keying_has(by, key))
			continue;

		const char *first =
			stored_text(prof, by, key, frames[0], contexts[0]);
		const char *second =
			stored_text(prof, by, key, frames[1], contexts[1]);
		int order = first == second ? 0 : strcmp(first, second);

		if (!order && key == KEY_LINE && *first)
			order = COMPARE(prof->frames.at[frames[0]].line,
					prof->frames.at[frames[1]].line);
		if (!order && key <= KEY_SYMBOL)
			order = compare_namesakes(prof, frames);
		if (order)
			return order;
	}
	return 0;
}
