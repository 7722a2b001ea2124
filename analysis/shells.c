#include "analysis/shells.h"

#include "model/view.h"

#define SHELL_NAME "[shell]"

static bool lacks_a_name(const struct profile *prof, uint32_t stack)
{
	while (stack && !stack_frame(prof, stack)->reason)
		stack = prof->stacks.at[stack].caller;
	return stack;
}

static bool set_row_aside(void *unused, struct profile *view, struct row *row)
{
	struct context context = *row_context(view, row);

	(void)unused;
	if (!context_is_shell(view, &context))
		return true;
	if (context.state == STATE_BLOCKED && !view->is_critical_path)
		return false;
	// Distributions strip it, which is no flaw of the user's profile.
	if (!lacks_a_name(view, row->stack))
		return true;

	const struct function shell = { .name = profile_string(view,
							       SHELL_NAME) };

	context.unwind = MIN(context.unwind, UNWIND_WHOLE);
	row->context = profile_context(view, &context);
	row->stack = profile_stack(
		view, 0,
		profile_locate_function(view, 0, &shell, FRAME_HIDDEN));
	return true;
}

struct profile *shells_set_aside(const struct profile *base)
{
	struct profile *view = view_reshaped(base, set_row_aside, NULL);

	view_keep_filtered(view, base);
	return view;
}
