#include "readers/named.h"

#include "base/limits.h"
#include "model/names.h"
#include "model/runtime.h"
#include "model/text_frames.h"

struct error *named_frame(struct profile *prof, uint32_t module,
			  struct span symbol, str_id scope, enum reason reason,
			  struct frame *frame_out)
{
	if (symbol.len > LIMIT_NAME_BYTES)
		return limit_error(LIMIT_NAME);
	// A NUL ends an interned string, so it must end the name here too.
	symbol = span_cut(&symbol, '\0');

	const struct span origin = clone_origin(jit_method(symbol));

	if (!origin.len || span_is(origin, UNKNOWN_NAME)) {
		const uint32_t unknown =
			profile_unknown_frame(prof, module, reason);

		*frame_out = prof->frames.at[unknown];
		if (runtime_is_kernel_module(profile_span(
			    prof, profile_module_name(prof, module))))
			frame_out->kind = FRAME_KERNEL;
		return NULL;
	}

	const struct function function = { profile_intern(prof, origin),
					   profile_module_name(prof, module),
					   .scope = scope };

	*frame_out = (struct frame){
		.function = profile_function(prof, &function),
		.kind = frame_kind_by_name(symbol,
					   profile_span(prof, function.module)),
		.symbol = origin.len < symbol.len ? profile_intern(prof, symbol)
						  : 0,
		.reason =
			name_marks_loss(origin) ? REASON_NO_STACK : REASON_NONE,
	};
	return NULL;
}

struct error *named_location(struct profile *prof, u32_vec *known, str_id name,
			     uint32_t *location_out)
{
	struct frame frame;

	vec_extend(known, (size_t)name + 1);
	if (!known->at[name]) {
		TRY(named_frame(prof, 0, profile_span(prof, name), 0,
				REASON_NO_SYMBOL, &frame));
		known->at[name] = profile_locate_frame(prof, 0, &frame);
	}
	*location_out = known->at[name];
	return NULL;
}

bool is_windows_path(struct span path)
{
	const struct span rest = span_after(path, 1);

	return span_starts(rest, ":\\") || span_starts(rest, ":/") ||
	       span_starts(path, "\\\\");
}

uint32_t named_module(struct profile *prof, struct span path,
		      enum reason *reason_out)
{
	AUTO_FREE char *slashed = is_windows_path(path) ? span_dup(path) : NULL;

	for (char *c = slashed; c && (c = strchr(c, '\\'));)
		*c = '/';
	path = slashed ? span_of(slashed) : path;

	const struct span base = span_base(path);
	struct module module = { .kind = MODULE_NAMED };

	*reason_out = REASON_NO_SYMBOL;
	if (!path.len || span_is(path, UNKNOWN_NAME)) {
		*reason_out = REASON_NO_MAPPING;
		return 0;
	}
	if (span_starts(path, "[kernel") || span_starts(base, "vmlinux")) {
		module.kind = MODULE_KERNEL;
		*reason_out = REASON_KERNEL_HIDDEN;
	} else if ((span_starts(base, "perf-") && span_ends(base, ".map")) ||
		   span_starts(path, "//anon")) {
		module.kind = MODULE_JIT;
		*reason_out = REASON_JIT_CODE;
	} else if (span_drop_end(&path, " (deleted)")) {
		*reason_out = REASON_BINARY_MISSING;
	}
	module.path = profile_intern(prof, path);
	return profile_module(prof, &module);
}

void named_add_exact(struct profile *prof, uint32_t run, uint32_t event,
		     uint32_t location, uint64_t weight)
{
	const struct context context = { .event = event,
					 .run = profile_kept_run(prof, run),
					 .uncounted = true };

	if (weight)
		profile_add(prof,
			    &(struct row){ TIME_UNKNOWN,
					   profile_stack(prof, 0, location),
					   profile_context(prof, &context),
					   { .weight = weight } });
}

void named_add_calls(struct profile *prof, uint32_t run, uint32_t event,
		     uint32_t caller, uint32_t callee, uint64_t calls,
		     uint64_t inclusive)
{
	const struct context context = { .event = event,
					 .run = prof->detail.runs_of_arcs ? run
									  : 0,
					 .arcs = true };
	const struct cost cost = { .calls = calls,
				   .inclusive = (double)inclusive };

	if (!calls && !inclusive)
		return;

	const uint32_t above = caller ? profile_stack(prof, 0, caller) : 0;

	profile_add(prof,
		    &(struct row){ TIME_UNKNOWN,
				   profile_stack(prof, above, callee),
				   profile_context(prof, &context), cost });
}

void named_writer(struct profile *prof, uint32_t run, struct span writer)
{
	if (writer.len)
		prof->runs.at[run].about = profile_printf(
			prof, "written by %.*s", SPAN_ARG(writer));
}
