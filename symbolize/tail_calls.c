#include "symbolize/tail_calls.h"

#include "model/names.h"
#include "symbolize/code/calls.h"
#include "symbolize/state.h"

// What is known of a location's code. Either symbol may be null.
struct call_site {
	// The one that it lies in, and the one that it calls directly.
	const struct symbol *holder, *target;
	bool is_read;
};

static const struct call_site *site_at(struct symbolizer *sym,
				       struct call_site *sites, uint32_t index)
{
	const struct location *at = &sym->prof->locations.at[index];
	struct call_site *site = &sites[index];
	uint64_t addr = 0;

	if (site->is_read)
		return site;
	site->is_read = true;
	if (at->kind == LOCATION_NAMED ||
	    module_is_kernel(module_at(sym, at->module)))
		return site;

	struct binary *binary = symbolizer_binary(sym, at->module);

	if (!binary ||
	    !symbolizer_link_addr(sym, at->module, location_addr(at), &addr))
		return site;

	const struct symtab *symtab = binary_symtab(binary);
	const struct call call = call_before(binary->object, addr + 1);
	const struct symbol *target = symtab_find(symtab, call.target);

	site->holder = symtab_find(symtab, addr);
	if (call.kind == CALL_DIRECT && target && target->start == call.target)
		site->target = target;
	return site;
}

static bool is_same_function(const struct symbol *a, const struct symbol *b)
{
	return span_equal(clone_origin(span_of(a->name)),
			  clone_origin(span_of(b->name)));
}

void tail_calls_find(struct symbolizer *sym, struct profile *view,
		     tail_call_table *calls_out)
{
	const struct profile *prof = sym->prof;
	AUTO_FREE struct call_site *sites =
		xcalloc(prof->locations.len, sizeof(*sites));
	SCOPED(buffer_clear) struct buffer name = { 0 };

	for (uint32_t i = 1; i < prof->stacks.len; i++) {
		const struct stack *stack = &prof->stacks.at[i];

		if (!stack->caller)
			continue;

		const struct symbol *target =
			site_at(sym, sites,
				prof->stacks.at[stack->caller].location)
				->target;
		const struct symbol *holder =
			target ? site_at(sym, sites, stack->location)->holder
			       : NULL;

		if (!holder || holder == target ||
		    is_same_function(holder, target))
			continue;
		plain_name(clone_origin(span_of(target->name)), &name);

		const struct tail_call call = {
			stack_frame(prof, stack->caller)->function,
			outermost_function(prof, stack_location(prof, i)),
			profile_intern(view, buffer_span(&name))
		};

		table_intern(calls_out, &call);
	}
}
