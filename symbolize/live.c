#include "symbolize/live.h"

#include "symbolize/code/calls.h"

const char *symbolizer_function_at(struct symbolizer *sym, uint32_t module,
				   uint64_t addr)
{
	struct binary *binary = symbolizer_binary(sym, module);
	uint64_t link_addr = 0;

	if (!binary || !symbolizer_link_addr(sym, module, addr, &link_addr))
		return NULL;

	const struct symbol *symbol =
		symtab_find(binary_symtab(binary), link_addr);

	return symbol ? symbol->name : NULL;
}

uint64_t symbolizer_function_offset(struct symbolizer *sym, uint32_t module,
				    uint64_t addr)
{
	struct binary *binary = symbolizer_binary(sym, module);
	uint64_t link_addr = 0, start = 0, end = 0;

	if (!binary || !symbolizer_link_addr(sym, module, addr, &link_addr))
		return 0;

	const struct symbol *symbol =
		symtab_find(binary_symtab(binary), link_addr);

	if (symbol)
		return link_addr - symbol->start;
	return cfi_function_at(binary_cfi(binary, CFI_EH_FRAME), link_addr,
			       &start, &end)
		       ? link_addr - start
		       : 0;
}

uint64_t symbolizer_callee_at(struct symbolizer *sym, uint32_t module,
			      uint64_t addr, bool *is_pointer_out)
{
	struct binary *binary = symbolizer_binary(sym, module);
	uint64_t link_addr = 0;

	if (!binary || !symbolizer_link_addr(sym, module, addr, &link_addr))
		return 0;

	const struct call call = call_before(binary->object, link_addr + 1);
	const uint64_t target =
		call.kind == CALL_STUB
			? stub_pointer(binary->object, call.target)
			: call.target;

	*is_pointer_out = call.kind != CALL_DIRECT;
	return target ? target - link_addr : 0;
}

static const struct symtab *variables_of(struct binary *binary)
{
	AUTO_VEC object_symbol_vec symbols = { 0 };

	if (binary->read_variables)
		return &binary->variables;
	binary->read_variables = true;
	object_variables(object_has_symbols(binary->object) ? binary->object
							    : binary->debug,
			 &symbols);
	vec_each (from, &symbols)
		vec_push(&binary->variables.symbols,
			 (struct symbol){ .start = from->link_addr,
					  .end = add_saturating(from->link_addr,
								from->size),
					  .name = from->name,
					  .binding = from->binding });
	symtab_seal(&binary->variables);
	return &binary->variables;
}

// A mapping begins at a whole page of the file, and lld begins the code within
// one, after the end of another segment.
static bool code_link_addr(const struct object *obj, uint64_t file_off,
			   uint64_t *link_addr_out)
{
	vec_each (segment, &object_info(obj)->segments)
		if (segment->executable &&
		    file_off < segment->file_off + segment->file_size) {
			*link_addr_out = segment->link_addr + file_off -
					 segment->file_off;
			return true;
		}
	return false;
}

const struct symbol *symbolizer_variable_at(struct symbolizer *sym,
					    uint32_t module, uint64_t addr,
					    uint64_t distance,
					    uint64_t *offset_out)
{
	struct binary *binary = symbolizer_binary(sym, module);
	uint64_t link_addr = 0;

	if (!binary || !code_link_addr(binary->object, addr, &link_addr))
		return NULL;

	const struct symbol *symbol =
		symtab_find(variables_of(binary), link_addr + distance);

	*offset_out = symbol ? link_addr + distance - symbol->start : 0;
	return symbol;
}

uint64_t symbolizer_variable_named(struct symbolizer *sym, uint32_t module,
				   uint64_t addr, const char *name)
{
	struct binary *binary = symbolizer_binary(sym, module);
	uint64_t link_addr = 0;

	if (!binary || !code_link_addr(binary->object, addr, &link_addr))
		return 0;
	vec_each (symbol, &variables_of(binary)->symbols) {
		struct span versioned = span_of(symbol->name);

		if (span_is(span_cut(&versioned, '@'), name))
			return symbol->start - link_addr;
	}
	return 0;
}
