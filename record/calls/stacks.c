#include "record/calls/stacks.h"

#include "model/call_lengths.h"
#include "model/runtime.h"

enum {
	// A stub's call is its first instruction, and is this long.
	STUB_RETURN = 4
};

bool hooks_hold(const struct live_code *code, const struct address_space *space,
		uint64_t run_addr)
{
	const struct mapping *mapping = address_space_find(space, run_addr);

	if (!mapping)
		return false;
	if (code->prof->modules.at[mapping->module].path == code->preloaded)
		return true;

	const struct span name =
		span_of(code->symbols->function_at(
				code->symbols->context, mapping->module,
				mapping_module_addr(mapping, run_addr))
				?: "");

	return span_ends(name, "@plt") && runtime_has_role(name, ROLE_PROFILER);
}

uint32_t hooks_stack(struct profile *prof)
{
	const struct function function = {
		.name = profile_string(prof, CALL_HOOKS_NAME),
		.module = profile_string(prof, "[profkit]")
	};
	const uint32_t module = profile_module(
		prof, &(struct module){ .kind = MODULE_NAMED,
					.path = function.module });

	return profile_stack(
		prof, 0,
		profile_locate_function(prof, module, &function, FRAME_NATIVE));
}

static uint64_t true_return(struct task_id id, const struct mapping *library,
			    uint64_t word)
{
	uint32_t stub[STUB_BYTES / sizeof(uint32_t)];
	uint64_t site, found;

	return word >= library->start && word < library->end &&
			       word % STUB_BYTES == STUB_RETURN &&
			       proc_copy(id, word - STUB_RETURN, stub,
					 sizeof(stub)) &&
			       (site = stub_site(word - STUB_RETURN, stub)) &&
			       proc_copy(id, site, &found, sizeof(found))
		       ? found
		       : word;
}

void hooks_restore_returns(struct live_code *code, struct task_id id,
			   struct unwind_request *request)
{
	struct buffer *copy = &code->restored_stack;
	const struct mapping *library = NULL;

	vec_each (mapping, &request->space->mappings)
		if (code->prof->modules.at[mapping->module].path ==
		    code->preloaded)
			library = mapping;
	if (!library)
		return;
	copy->len = 0;
	buffer_put_span(copy, request->stack);
	for (size_t at = 0; at + sizeof(uint64_t) <= copy->len;
	     at += sizeof(uint64_t)) {
		uint64_t word;

		memcpy(&word, copy->at + at, sizeof(word));
		word = true_return(id, library, word);
		memcpy(copy->at + at, &word, sizeof(word));
	}
	request->stack = buffer_span(copy);
	if (request->machine == MACHINE_AARCH64)
		request->registers[AARCH64_LR] = true_return(
			id, library, request->registers[AARCH64_LR]);
}
