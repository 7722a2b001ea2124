// Call frame information: where, at each address, the caller's registers are.
#pragma once

#include "model/unwinder.h"
#include "symbolize/dwarf/frame_entries.h"
#include "symbolize/object/object.h"

struct cfi;

// The CFA, or canonical frame address, is the caller's stack pointer.
enum rule_kind {
	RULE_UNCHANGED,
	RULE_UNDEFINED,
	// The value is saved at the CFA plus the offset, or is that sum itself.
	RULE_AT_OFFSET,
	RULE_IS_OFFSET,
	// It is the `source` register plus the offset.
	RULE_REGISTER,
	// It is saved at the expression's result, or is that result.
	RULE_AT_EXPRESSION,
	RULE_IS_EXPRESSION,
};

// It has no padding, so that rules can be compared as bytes.
struct cfi_rule {
	enum rule_kind kind;
	uint32_t source;
	// In two's complement.
	uint64_t offset;
	// Good for the life of the object.
	struct span expression;
};

// A register that a function has moved or saved.
struct saved_register {
	uint64_t number;
	struct cfi_rule rule;
};

// The way from a frame to its caller's. Other registers are unchanged.
struct frame_rules {
	struct cfi_rule cfa, return_address;
	size_t saved_count;
	struct saved_register saved[UNWIND_REGISTERS];
};

struct cfi_row {
	// The link addresses of the function, or of this piece of it.
	uint64_t start, end;
	// The "caller" was interrupted, so its address is no return address.
	bool is_signal_frame;
	struct frame_rules rules;
};

enum cfi_section {
	CFI_EH_FRAME,
	CFI_DEBUG_FRAME,
	CFI_SECTION_COUNT,
};

// Null if that section is missing. It borrows the object.
struct cfi *cfi_new(struct object *obj, enum cfi_section section);
// The same for bytes, which it borrows.
struct cfi *cfi_of_section(const struct frame_section *section);
void cfi_free(struct cfi *cfi);

// The link addresses of the function, or the piece of one, that holds an
// address. False if there is none, or `cfi` is null.
MUST_CHECK bool cfi_function_at(struct cfi *cfi, uint64_t link_addr,
				uint64_t *start_out, uint64_t *end_out);
// False if no sound row holds the address, or `cfi` is null.
MUST_CHECK bool cfi_row_at(struct cfi *cfi, uint64_t link_addr,
			   struct cfi_row *row_out);
