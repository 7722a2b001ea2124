#include "symbolize/dwarf/cfi.h"

#include <dwarf.h>

#include "base/leb128.h"
#include "symbolize/dwarf/range_map.h"

enum {
	// Compilers remember one row at a time.
	MOST_REMEMBERED = 8,
	// The commonest instructions have an operand in their low bits.
	OPERAND_BITS = 0x3f,
	// aarch64's marks for a return address that is signed. The unwinder
	// strips every signature.
	NEGATE_RA_STATE_WITH_PC = 0x2c,
	NEGATE_RA_STATE = 0x2d,
};

struct cfi {
	struct frame_section section;
	// From an address to the offset of its function's entry.
	struct range_map functions;
};

// The section itself is listed, so static programs need no .eh_frame_hdr.
struct cfi *cfi_of_section(const struct frame_section *section)
{
	struct cfi *cfi = xcalloc(1, sizeof(*cfi));
	struct frame_entry entry = { 0 };

	cfi->section = *section;
	for (uint64_t next = 0; next < MIN(section->bytes.len, RANGE_NONE);) {
		const uint32_t offset = (uint32_t)next;

		if (frame_entry_read(section, &next, &entry))
			range_map_add(&cfi->functions, entry.start, entry.end,
				      offset);
	}
	range_map_seal(&cfi->functions);
	return cfi;
}

struct cfi *cfi_new(struct object *obj, enum cfi_section section)
{
	const struct object_info *info = object_info(obj);
	const bool is_eh_frame = section == CFI_EH_FRAME;
	struct object_section found;

	if (!object_section(obj, is_eh_frame ? ".eh_frame" : ".debug_frame",
			    &found))
		return NULL;
	return cfi_of_section(&(struct frame_section){
		found.bytes, found.link_addr, info->word_size, info->big_endian,
		is_eh_frame });
}

void cfi_free(struct cfi *cfi)
{
	if (!cfi)
		return;
	range_map_clear(&cfi->functions);
	free(cfi);
}

static bool find_entry(const struct cfi *cfi, uint64_t link_addr,
		       struct frame_entry *entry_out)
{
	uint64_t offset =
		cfi ? range_map_find(&cfi->functions, link_addr) : RANGE_NONE;

	*entry_out = (struct frame_entry){ 0 };
	return offset != RANGE_NONE &&
	       frame_entry_read(&cfi->section, &offset, entry_out);
}

bool cfi_function_at(struct cfi *cfi, uint64_t link_addr, uint64_t *start_out,
		     uint64_t *end_out)
{
	struct frame_entry entry;

	if (!find_entry(cfi, link_addr, &entry))
		return false;
	*start_out = entry.start;
	*end_out = entry.end;
	return true;
}

struct rule_set {
	// While the CFA has an expression, its register and offset are kept.
	struct span cfa_expression;
	uint64_t cfa_register, cfa_offset;
	// The last stands for all registers that unwinding has no use for.
	struct cfi_rule of[UNWIND_REGISTERS + 1];
};

// Runs a function's instructions, each of which changes the rules from an
// address on.
struct cfi_machine {
	const struct frame_section *section;
	const struct frame_common *common;
	uint64_t link_addr;
	struct rule_set now, initial;
	size_t depth;
	struct rule_set *remembered;
};

static size_t slot_of(uint64_t number)
{
	return (size_t)MIN(number, (uint64_t)UNWIND_REGISTERS);
}

static struct span read_expression(struct cursor *in)
{
	return cursor_bytes(in, cursor_uleb128(in));
}

static struct cfi_rule register_rule(uint64_t number, uint64_t offset)
{
	if (number >= UNWIND_REGISTERS)
		return (struct cfi_rule){ .kind = RULE_UNDEFINED };
	return (struct cfi_rule){
		RULE_REGISTER, (uint32_t)number, offset, { 0 }
	};
}

static struct cfi_rule offset_rule(const struct cfi_machine *m,
				   enum rule_kind kind, uint64_t factored)
{
	return (struct cfi_rule){ .kind = kind,
				  .offset = factored * m->common->data_factor };
}

// False for an instruction that sets no register's rule.
static bool set_rule(struct cfi_machine *m, uint8_t opcode, uint64_t number,
		     struct cursor *in)
{
	struct cfi_rule *rule = &m->now.of[slot_of(number)];

	switch (opcode) {
	case DW_CFA_offset_extended:
		*rule = offset_rule(m, RULE_AT_OFFSET, cursor_uleb128(in));
		return true;
	case DW_CFA_offset_extended_sf:
		*rule = offset_rule(m, RULE_AT_OFFSET, cursor_sleb128(in));
		return true;
	case DW_CFA_GNU_negative_offset_extended:
		*rule = offset_rule(m, RULE_AT_OFFSET, -cursor_uleb128(in));
		return true;
	case DW_CFA_val_offset:
		*rule = offset_rule(m, RULE_IS_OFFSET, cursor_uleb128(in));
		return true;
	case DW_CFA_val_offset_sf:
		*rule = offset_rule(m, RULE_IS_OFFSET, cursor_sleb128(in));
		return true;
	case DW_CFA_restore_extended:
		*rule = m->initial.of[slot_of(number)];
		return true;
	case DW_CFA_undefined:
		*rule = (struct cfi_rule){ .kind = RULE_UNDEFINED };
		return true;
	case DW_CFA_same_value:
		*rule = (struct cfi_rule){ .kind = RULE_UNCHANGED };
		return true;
	case DW_CFA_register:
		*rule = register_rule(cursor_uleb128(in), 0);
		return true;
	case DW_CFA_expression:
	case DW_CFA_val_expression:
		*rule = (struct cfi_rule){ .kind = opcode == DW_CFA_expression
							   ? RULE_AT_EXPRESSION
							   : RULE_IS_EXPRESSION,
					   .expression = read_expression(in) };
		return true;
	default:
		return false;
	}
}

// False for an instruction that is not about the CFA.
static bool set_cfa(struct cfi_machine *m, uint8_t opcode, struct cursor *in)
{
	struct rule_set *now = &m->now;

	if (opcode == DW_CFA_def_cfa || opcode == DW_CFA_def_cfa_sf ||
	    opcode == DW_CFA_def_cfa_register) {
		now->cfa_register = cursor_uleb128(in);
		now->cfa_expression.len = 0;
	}
	if (opcode == DW_CFA_def_cfa || opcode == DW_CFA_def_cfa_offset)
		now->cfa_offset = cursor_uleb128(in);
	else if (opcode == DW_CFA_def_cfa_sf ||
		 opcode == DW_CFA_def_cfa_offset_sf)
		now->cfa_offset = cursor_sleb128(in) * m->common->data_factor;
	else if (opcode == DW_CFA_def_cfa_expression)
		now->cfa_expression = read_expression(in);
	else
		return opcode == DW_CFA_def_cfa_register;
	return true;
}

// False for an instruction that is unknown, or cannot be followed.
static bool step(struct cfi_machine *m, struct cursor *in)
{
	const uint8_t byte = cursor_u8(in), operand = byte & OPERAND_BITS;
	const uint8_t opcode = byte > OPERAND_BITS ? byte - operand : byte;

	switch (opcode) {
	case DW_CFA_advance_loc:
		m->link_addr += operand * m->common->code_factor;
		return true;
	case DW_CFA_advance_loc1:
	case DW_CFA_advance_loc2:
	case DW_CFA_advance_loc4:
		m->link_addr +=
			cursor_uint(in, 1U << (opcode - DW_CFA_advance_loc1)) *
			m->common->code_factor;
		return true;
	case DW_CFA_set_loc:
		m->link_addr = frame_address_read(m->section, in,
						  m->common->address_encoding);
		return true;
	case DW_CFA_offset:
		return set_rule(m, DW_CFA_offset_extended, operand, in);
	case DW_CFA_restore:
		return set_rule(m, DW_CFA_restore_extended, operand, in);
	case DW_CFA_remember_state:
		if (m->depth == MOST_REMEMBERED)
			return false;
		m->remembered[m->depth++] = m->now;
		return true;
	case DW_CFA_restore_state:
		if (!m->depth)
			return false;
		m->now = m->remembered[--m->depth];
		return true;
	case DW_CFA_GNU_args_size:
		cursor_uleb128(in);
		return true;
	case DW_CFA_nop:
	case NEGATE_RA_STATE_WITH_PC:
	case NEGATE_RA_STATE:
		return true;
	default:
		return set_cfa(m, opcode, in) ||
		       set_rule(m, opcode, cursor_uleb128(in), in);
	}
}

static bool run_until(struct cfi_machine *m, struct cursor in,
		      uint64_t link_addr)
{
	while (cursor_left(&in) && m->link_addr <= link_addr)
		if (!step(m, &in))
			return false;
	return !cursor_failed(&in);
}

static void fill_rules(const struct rule_set *set, uint64_t return_register,
		       struct frame_rules *rules_out)
{
	rules_out->cfa =
		set->cfa_expression.len
			? (struct cfi_rule){ .kind = RULE_IS_EXPRESSION,
					     .expression = set->cfa_expression }
			: register_rule(set->cfa_register, set->cfa_offset);
	rules_out->return_address = set->of[return_register];
	if (rules_out->return_address.kind == RULE_UNCHANGED)
		rules_out->return_address = register_rule(return_register, 0);
	rules_out->saved_count = 0;
	for (size_t i = 0; i < UNWIND_REGISTERS; i++)
		if (set->of[i].kind != RULE_UNCHANGED && i != return_register)
			rules_out->saved[rules_out->saved_count++] =
				(struct saved_register){ i, set->of[i] };
}

bool cfi_row_at(struct cfi *cfi, uint64_t link_addr, struct cfi_row *row_out)
{
	struct frame_entry entry;

	if (!find_entry(cfi, link_addr, &entry) ||
	    entry.common.return_register >= UNWIND_REGISTERS)
		return false;

	struct rule_set remembered[MOST_REMEMBERED];
	struct cfi_machine m = { &cfi->section, &entry.common, entry.start,
				 .now.cfa_register = UNWIND_REGISTERS,
				 .remembered = remembered };

	if (!run_until(&m, entry.common.instructions, link_addr))
		return false;
	m.initial = m.now;
	if (!run_until(&m, entry.instructions, link_addr))
		return false;
	row_out->start = entry.start;
	row_out->end = entry.end;
	row_out->is_signal_frame = entry.common.is_signal_frame;
	fill_rules(&m.now, entry.common.return_register, &row_out->rules);
	return row_out->rules.cfa.kind != RULE_UNDEFINED;
}
