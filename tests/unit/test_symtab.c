// Symbol tables, and the functions that their symbols stand for.
#include "model/names.h"
#include "tests/support/check.h"

#include "base/buffer.h"
#include "symbolize/find/search.h"
#include "symbolize/functions.h"

#define TEXT_END 0x1000
#define FUNCTION(name, addr, size, binding)                  \
	{                                                    \
		name, addr, size, TEXT_END, SYMBOL_FUNCTION, \
			BINDING_##binding, 0                 \
	}
#define LABEL(name, addr)                                                \
	{                                                                \
		name, addr, 0, TEXT_END, SYMBOL_LABEL, BINDING_GLOBAL, 0 \
	}
#define IN_FILE(name)                                        \
	{                                                    \
		name, 0, 0, 0, SYMBOL_FILE, BINDING_LOCAL, 0 \
	}

struct fixture {
	struct symtab table;
	struct namer namer;
};

static void fixture_init(struct fixture *f, struct object_symbol *symbols,
			 size_t count)
{
	symtab_add_all(&f->table,
		       &(object_symbol_vec){ symbols, count, count });
	symtab_seal(&f->table);
	f->namer = (struct namer){ .prof = profile_new(FULL_DETAIL),
				   .symtab = &f->table };
}

static void fixture_clear(struct fixture *f)
{
	profile_free(f->namer.prof);
	namer_clear(&f->namer);
	symtab_clear(&f->table);
}

#define GIVEN(...)                                        \
	struct object_symbol symbols[] = { __VA_ARGS__ }; \
	SCOPED(fixture_clear) struct fixture f = { 0 };   \
	fixture_init(&f, symbols, ARRAY_LEN(symbols))

static const char *symbol_at(const struct fixture *f, uint64_t addr)
{
	const struct symbol *symbol = symtab_find(&f->table, addr);

	return symbol ? symbol->name : "-";
}

// `wanted` is "NAME/SCOPE".
static void assert_function(struct fixture *f, uint64_t addr,
			    const char *wanted)
{
	const struct profile *prof = f->namer.prof;
	const uint32_t frame =
		namer_frame(&f->namer, symtab_find(&f->table, addr));
	const uint32_t function = prof->frames.at[frame].function;
	AUTO_FREE char *got = xasprintf(
		"%s/%s", function_name(prof, function),
		profile_text(prof, prof->functions.at[function].scope));

	assert_string_equal(got, wanted);
}

TEST(symbol_ends_where_its_size_says)
{
	GIVEN(FUNCTION("b", 0x20, 4, GLOBAL), FUNCTION("a", 0x10, 4, GLOBAL),
	      FUNCTION("huge", 0x30, UINT64_MAX, GLOBAL));

	assert_string_equal(symbol_at(&f, 0x0f), "-");
	assert_string_equal(symbol_at(&f, 0x13), "a");
	assert_string_equal(symbol_at(&f, 0x14), "-");
	assert_string_equal(symtab_from(&f.table, 0x14)->name, "b");
	assert_string_equal(symbol_at(&f, TEXT_END - 1), "huge");
	assert_string_equal(symbol_at(&f, TEXT_END), "-");
}

TEST(label_reaches_the_next_symbol_unless_it_is_in_a_function)
{
	GIVEN(LABEL("bare", 0x10), FUNCTION("sized", 0x20, 0x10, LOCAL),
	      LABEL("alias", 0x20), LABEL("inside", 0x28),
	      LABEL("etext", TEXT_END));

	assert_string_equal(symbol_at(&f, 0x1f), "bare");
	assert_string_equal(symbol_at(&f, 0x2f), "sized");
	assert_int_equal(f.table.symbols.len, 2);
}

// g++ 4 gives some functions two manglings.
TEST(of_two_manglings_the_one_that_demangles_is_used)
{
	GIVEN(FUNCTION("_Z1fIXE", 0x10, 0x10, GLOBAL),
	      FUNCTION("_Z5grindi", 0x10, 0x10, WEAK));
	assert_string_equal(symbol_at(&f, 0x10), "_Z1fIXE");
	assert_function(&f, 0x10, "grind(int)/");
}

TEST(most_public_alias_names_the_code)
{
	GIVEN(FUNCTION("__read", 0x10, 4, GLOBAL),
	      FUNCTION("r", 0x10, 4, LOCAL), FUNCTION("read", 0x10, 4, WEAK),
	      FUNCTION("cfree@GLIBC_2.2.5", 0x20, 4, GLOBAL),
	      FUNCTION("free@@GLIBC_2.2.5", 0x20, 4, GLOBAL));

	assert_function(&f, 0x10, "read/");
	assert_function(&f, 0x20, "free/");
}

TEST(clone_joins_the_static_of_its_file_or_else_the_global)
{
	GIVEN(IN_FILE("a.c"), FUNCTION("f", 0x10, 4, LOCAL),
	      FUNCTION("f.part.0", 0x20, 4, LOCAL), IN_FILE("b.c"),
	      FUNCTION("f.cold", 0x30, 4, LOCAL),
	      FUNCTION("g.isra.0", 0x40, 4, LOCAL), IN_FILE("a.c"),
	      FUNCTION("f", 0x50, 4, LOCAL), IN_FILE(""),
	      FUNCTION("hidden", 0x60, 4, LOCAL),
	      FUNCTION("f", 0x70, 4, GLOBAL),
	      FUNCTION("h.lto_priv.1.cold", 0x80, 4, LOCAL));

	assert_function(&f, 0x10, "f/a.c");
	assert_function(&f, 0x20, "f/a.c");
	assert_function(&f, 0x30, "f/");
	assert_function(&f, 0x40, "g/b.c");
	assert_function(&f, 0x50, "f/a.c#2");
	assert_function(&f, 0x60, "hidden/");
	assert_function(&f, 0x80, "h/lto_priv.1");
}

TEST(mangled_name_has_a_scope_only_with_internal_linkage)
{
	GIVEN(IN_FILE("a.cc"), FUNCTION("_Z1fi.isra.0", 0x10, 4, LOCAL),
	      FUNCTION("_ZL1gv.cold", 0x20, 4, LOCAL),
	      FUNCTION("_ZN2nsL1hEv", 0x30, 4, LOCAL),
	      FUNCTION("_ZN12_GLOBAL__N_11kEv", 0x40, 4, LOCAL),
	      FUNCTION("_ZN4core3fmt5write17h0123456789abcdefE", 0x50, 4,
		       LOCAL),
	      FUNCTION("_Z1fi@plt", 0x60, 4, GLOBAL),
	      FUNCTION("*ABS*+0x80@plt", 0x70, 4, GLOBAL),
	      FUNCTION("strlen", 0x80, 4, GLOBAL));

	assert_function(&f, 0x10, "f(int)/");
	assert_function(&f, 0x20, "g()/a.cc");
	assert_function(&f, 0x30, "ns::h()/a.cc");
	assert_function(&f, 0x40, "(anonymous namespace)::k()/a.cc");
	assert_function(&f, 0x50, "core::fmt::write/");
	assert_function(&f, 0x60, "f(int)@plt/");
	assert_function(&f, 0x70, "strlen@plt/");
}

TEST(inlined_copy_is_the_same_function_as_the_one_out_of_line)
{
	GIVEN(IN_FILE("a.c"), FUNCTION("f", 0x10, 4, LOCAL), IN_FILE("b.c"),
	      FUNCTION("f", 0x20, 4, LOCAL), FUNCTION("main", 0x30, 4, GLOBAL));

	const uint32_t frame = namer_frame(&f.namer, &f.table.symbols.at[1]);
	const uint32_t inlined =
		namer_inlined(&f.namer, "f", &f.table.symbols.at[2], "src/b.c");

	assert_int_equal(inlined, f.namer.prof->frames.at[frame].function);
}

TEST(name_that_would_demangle_to_gigabytes_stays_mangled)
{
	SCOPED(buffer_clear) struct buffer name = { 0 };

	// Each argument is a pair of the one before it.
	buffer_puts(&name, "_Z1f1PIiiE");
	for (const char *id = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXY"; *id;
	     id++) {
		buffer_printf(&name, "S_IS%c_S%c_E", *id, *id);

		AUTO_FREE char *plain = demangle(buffer_text(&name));

		if (*id == '0')
			assert_string_equal(
				plain,
				"f(P<int, int>, P<P<int, int>, P<int, int> >)");
		if (*id >= 'K')
			assert_null(plain);
	}
}

TEST(build_id_fits_as_perf_pads_or_cuts_it)
{
	const char *const twenty = "00112233445566778899aabbccddeeff00112233";
	AUTO_FREE char *longer = xasprintf("%s4455", twenty);

	assert_true(build_id_fits("abcd", "abcd"));
	assert_true(build_id_fits("abcd000000000000000000000000000000000000",
				  "abcd"));
	assert_true(build_id_fits(twenty, longer));
	assert_false(build_id_fits(twenty, "0011"));
	assert_false(build_id_fits("ab", "abcd"));
	assert_false(build_id_fits("", ""));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(symbol_ends_where_its_size_says),
		cmocka_unit_test(
			label_reaches_the_next_symbol_unless_it_is_in_a_function),
		cmocka_unit_test(
			of_two_manglings_the_one_that_demangles_is_used),
		cmocka_unit_test(most_public_alias_names_the_code),
		cmocka_unit_test(
			clone_joins_the_static_of_its_file_or_else_the_global),
		cmocka_unit_test(
			mangled_name_has_a_scope_only_with_internal_linkage),
		cmocka_unit_test(
			inlined_copy_is_the_same_function_as_the_one_out_of_line),
		cmocka_unit_test(
			name_that_would_demangle_to_gigabytes_stays_mangled),
		cmocka_unit_test(build_id_fits_as_perf_pads_or_cuts_it),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
