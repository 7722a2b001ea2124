#include "symbolize/dwarf/cfi.h"

#include <elf.h>

#include "symbolize/dwarf/debug_file.h"
#include "symbolize/dwarf/range_map.h"

// libdwarf refuses a function that saves a register past its table, and is
// slower the longer that is. Both lengths take in the vector registers.
enum {
	X86_64_TABLE_LENGTH = 33,
	OTHER_TABLE_LENGTH = 128
};

struct cfi {
	struct debug_file *file;
	struct frame_lists lists;
	// From an address to the index of its function's entry, or FDE.
	struct range_map functions;
};

static bool range_of(struct cfi *cfi, Dwarf_Fde fde, uint64_t *start_out,
		     uint64_t *end_out)
{
	Dwarf_Addr start = 0;
	Dwarf_Unsigned size = 0;
	const int status =
		dwarf_get_fde_range(fde, &start, &size, NULL, NULL, NULL, NULL,
				    NULL, &cfi->file->error);

	*start_out = start;
	*end_out = start + size;
	return debug_ok(cfi->file, status);
}

// The section itself is listed, so static programs need no .eh_frame_hdr.
static bool list_functions(struct cfi *cfi, enum cfi_section section)
{
	struct debug_file *file = cfi->file;
	struct frame_lists lists = { 0 };
	const int status = (section == CFI_EH_FRAME ? dwarf_get_fde_list_eh
						    : dwarf_get_fde_list)(
		file->dwarf, &lists.cies, &lists.cie_count, &lists.fdes,
		&lists.fde_count, &file->error);

	if (!debug_ok(file, status))
		return false;
	cfi->lists = lists;
	for (uint32_t i = 0; i < lists.fde_count; i++) {
		uint64_t start = 0, end = 0;

		if (range_of(cfi, lists.fdes[i], &start, &end))
			range_map_add(&cfi->functions, start, end, i);
	}
	range_map_seal(&cfi->functions);
	return true;
}

struct cfi *cfi_new(struct object *obj, enum cfi_section section)
{
	struct debug_file *file = debug_file_new(
		obj, section == CFI_EH_FRAME ? DEBUG_EH_FRAME : DEBUG_FRAME);

	if (!file)
		return NULL;

	struct cfi *cfi = xcalloc(1, sizeof(*cfi));

	cfi->file = file;
	dwarf_set_frame_rule_table_size(file->dwarf,
					object_info(obj)->machine == EM_X86_64
						? X86_64_TABLE_LENGTH
						: OTHER_TABLE_LENGTH);
	dwarf_set_frame_cfa_value(file->dwarf, DW_FRAME_CFA_COL3);
	dwarf_set_frame_same_value(file->dwarf, DW_FRAME_SAME_VAL);
	dwarf_set_frame_undefined_value(file->dwarf, DW_FRAME_UNDEFINED_VAL);
	dwarf_set_frame_rule_initial_value(file->dwarf, DW_FRAME_SAME_VAL);
	if (list_functions(cfi, section))
		return cfi;
	cfi_free(cfi);
	return NULL;
}

void cfi_free(struct cfi *cfi)
{
	if (!cfi)
		return;
	if (cfi->lists.cies)
		debug_free_frame_lists(cfi->file, &cfi->lists);
	range_map_clear(&cfi->functions);
	debug_file_free(cfi->file);
	free(cfi);
}

static struct cfi_rule register_rule(const Dwarf_Regtable_Entry3 *given)
{
	const uint8_t type = given->dw_value_type;

	if (type == DW_EXPR_EXPRESSION || type == DW_EXPR_VAL_EXPRESSION)
		return (struct cfi_rule){
			.kind = type == DW_EXPR_EXPRESSION ? RULE_AT_EXPRESSION
							   : RULE_IS_EXPRESSION,
			.expression = debug_rule_expression(given),
		};
	if (type == DW_EXPR_VAL_OFFSET || given->dw_offset_relevant)
		return (struct cfi_rule){
			.kind = type == DW_EXPR_VAL_OFFSET ? RULE_IS_OFFSET
							   : RULE_AT_OFFSET,
			.offset = debug_rule_offset(given),
		};
	if (given->dw_regnum < UNWIND_REGISTERS)
		return (struct cfi_rule){ .kind = RULE_REGISTER,
					  .source = given->dw_regnum };
	return (struct cfi_rule){ .kind = given->dw_regnum == DW_FRAME_SAME_VAL
						  ? RULE_UNCHANGED
						  : RULE_UNDEFINED };
}

static struct cfi_rule cfa_rule(const Dwarf_Regtable_Entry3 *given)
{
	if (given->dw_value_type == DW_EXPR_EXPRESSION)
		return (struct cfi_rule){
			.kind = RULE_IS_EXPRESSION,
			.expression = debug_rule_expression(given),
		};
	return (struct cfi_rule){
		.kind = given->dw_regnum < UNWIND_REGISTERS ? RULE_REGISTER
							    : RULE_UNDEFINED,
		.source = given->dw_regnum,
		.offset = debug_rule_offset(given),
	};
}

// Reads what the function shares with others, in their CIE.
static bool read_common(struct debug_file *file, Dwarf_Fde fde,
			bool *is_signal_frame_out,
			Dwarf_Half *return_register_out)
{
	Dwarf_Cie cie = NULL;
	Dwarf_Unsigned size = 0;
	char *augmentation = NULL;

	if (!debug_ok(file, dwarf_get_cie_of_fde(fde, &cie, &file->error)) ||
	    !debug_ok(file,
		      dwarf_get_cie_info_b(cie, &size, NULL, &augmentation,
					   NULL, NULL, return_register_out,
					   NULL, NULL, NULL, &file->error)))
		return false;
	*is_signal_frame_out = augmentation && strchr(augmentation, 'S');
	return *return_register_out < UNWIND_REGISTERS;
}

static void fill_rules(const Dwarf_Regtable3 *table, Dwarf_Half return_register,
		       struct frame_rules *rules_out)
{
	rules_out->cfa = cfa_rule(&table->rt3_cfa_rule);
	rules_out->return_address =
		register_rule(&table->rt3_rules[return_register]);
	if (rules_out->return_address.kind == RULE_UNCHANGED)
		rules_out->return_address =
			(struct cfi_rule){ .kind = RULE_REGISTER,
					   .source = return_register };
	rules_out->saved_count = 0;
	for (size_t i = 0; i < UNWIND_REGISTERS; i++) {
		const struct cfi_rule rule =
			register_rule(&table->rt3_rules[i]);

		if (rule.kind != RULE_UNCHANGED && i != return_register)
			rules_out->saved[rules_out->saved_count++] =
				(struct saved_register){ i, rule };
	}
}

bool cfi_function_at(struct cfi *cfi, uint64_t link_addr, uint64_t *start_out,
		     uint64_t *end_out)
{
	const uint32_t index =
		cfi ? range_map_find(&cfi->functions, link_addr) : RANGE_NONE;

	return index != RANGE_NONE &&
	       range_of(cfi, cfi->lists.fdes[index], start_out, end_out);
}

bool cfi_row_at(struct cfi *cfi, uint64_t link_addr, struct cfi_row *row_out)
{
	const uint32_t index =
		cfi ? range_map_find(&cfi->functions, link_addr) : RANGE_NONE;

	if (index == RANGE_NONE)
		return false;

	struct debug_file *file = cfi->file;
	Dwarf_Fde fde = cfi->lists.fdes[index];
	Dwarf_Regtable_Entry3 rules[UNWIND_REGISTERS] = { 0 };
	Dwarf_Regtable3 table = { .rt3_reg_table_size = UNWIND_REGISTERS,
				  .rt3_rules = rules };
	Dwarf_Addr row_start = 0;
	Dwarf_Half return_register = 0;

	if (!range_of(cfi, fde, &row_out->start, &row_out->end) ||
	    !read_common(file, fde, &row_out->is_signal_frame,
			 &return_register) ||
	    !debug_ok(file, dwarf_get_fde_info_for_all_regs3(fde, link_addr,
							     &table, &row_start,
							     &file->error)))
		return false;
	fill_rules(&table, return_register, &row_out->rules);
	return row_out->rules.cfa.kind != RULE_UNDEFINED;
}
