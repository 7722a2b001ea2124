// Call frame information, from a section that is written out by hand.
#include <dwarf.h>

#include "symbolize/dwarf/cfi.h"
#include "tests/support/check.h"

enum {
	SECTION_ADDR = 0x2000,
	START = 0x1000,
	RBP = 6,
	RSP = 7,
	RIP = 16,
};

// clang-format off
static const uint8_t eh_frame[] = {
	// The common entry: code in bytes, data in words downwards.
	18, 0, 0, 0, 0, 0, 0, 0, 1, 'z', 'R', 0, 1, 0x78, RIP,
	1, DW_EH_PE_pcrel | DW_EH_PE_sdata4,
	DW_CFA_def_cfa, RSP, 8, DW_CFA_offset | RIP, 1,
	// A function of 0x200 bytes, which starts 0x101e before this field.
	34, 0, 0, 0, 26, 0, 0, 0, 0xe2, 0xef, 0xff, 0xff, 0, 2, 0, 0, 0,
	DW_CFA_advance_loc | 1, DW_CFA_def_cfa_offset, 16, DW_CFA_offset | RBP, 2,
	DW_CFA_advance_loc | 3, DW_CFA_def_cfa_register, RBP,
	DW_CFA_advance_loc2, 0, 1, DW_CFA_remember_state,
	DW_CFA_def_cfa, RSP, 8, DW_CFA_restore | RBP,
	DW_CFA_advance_loc | 1, DW_CFA_restore_state,
	// No such instruction exists.
	DW_CFA_advance_loc1, 0x20, 0x3f,
};
// clang-format on

static struct cfi *cfi_of_first(size_t len)
{
	return cfi_of_section(
		&(struct frame_section){ { (const char *)eh_frame, len },
					 SECTION_ADDR,
					 8,
					 false,
					 true });
}

static void rows_follow_the_instructions_up_to_their_address(void **state)
{
	static const struct {
		uint64_t offset, cfa_register, cfa_offset, saved_count;
	} cases[] = { { 0, RSP, 8, 0 },	     { 1, RSP, 16, 1 },
		      { 3, RSP, 16, 1 },     { 4, RBP, 16, 1 },
		      { 0x103, RBP, 16, 1 }, { 0x104, RSP, 8, 0 },
		      { 0x105, RBP, 16, 1 } };
	struct cfi *cfi = cfi_of_first(sizeof(eh_frame));
	struct cfi_row row;

	(void)state;
	for (size_t i = 0; i < ARRAY_LEN(cases); i++) {
		assert_true(cfi_row_at(cfi, START + cases[i].offset, &row));
		assert_int_equal(row.start, START);
		assert_int_equal(row.end, START + 0x200);
		assert_int_equal(row.rules.cfa.source, cases[i].cfa_register);
		assert_int_equal(row.rules.cfa.offset, cases[i].cfa_offset);
		assert_int_equal(row.rules.return_address.offset, -UINT64_C(8));
		assert_int_equal(row.rules.saved_count, cases[i].saved_count);
	}
	assert_int_equal(row.rules.saved[0].number, RBP);
	assert_int_equal(row.rules.saved[0].rule.offset, -UINT64_C(16));
	assert_false(cfi_row_at(cfi, START - 1, &row));
	assert_false(cfi_row_at(cfi, START + 0x125, &row));
	cfi_free(cfi);
}

static void an_entry_that_is_cut_gives_no_row(void **state)
{
	(void)state;
	for (size_t len = 0; len < sizeof(eh_frame); len++) {
		struct cfi *cfi = cfi_of_first(len);
		struct cfi_row row;

		assert_false(cfi_row_at(cfi, START, &row));
		cfi_free(cfi);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(
			rows_follow_the_instructions_up_to_their_address),
		cmocka_unit_test(an_entry_that_is_cut_gives_no_row),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
