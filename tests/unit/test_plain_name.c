// The key `name`: what a person would call a function.
#include "model/names.h"
#include "tests/support/check.h"

static void assert_names(const char *const (*cases)[2], size_t count)
{
	SCOPED(buffer_clear) struct buffer name = { 0 };

	for (size_t i = 0; i < count; i++) {
		plain_name(span_of(cases[i][0]), &name);
		assert_string_equal(buffer_text(&name),
				    cases[i][1] ?: cases[i][0]);
	}
}

// Pairs of a symbol and its name, which is null if it is the same.
#define ASSERT_NAMES(...)                                              \
	do {                                                           \
		static const char *const cases[][2] = { __VA_ARGS__ }; \
		assert_names(cases, ARRAY_LEN(cases));                 \
	} while (0)

TEST(cxx_loses_types_and_parameters)
{
	ASSERT_NAMES({ "void std::sort<it<int*, v<int> > >(int*, int*)",
		       "std::sort" },
		     { "a::B<int>::~B()", "a::B::~B" },
		     { "unsigned long const& std::max<unsigned long>(int)",
		       "std::max" },
		     { "std::vector<int> make<int>(int) const &", "make" },
		     { "(anonymous namespace)::f[abi:cxx11](int)", "f" },
		     { "int a::(anonymous namespace)::f<1>()", "a::f" },
		     { "std::enable_if<(3)<(4), void>::type f<3>()", "f" },
		     { "std::enable_if<((3)>(4)), void>::type f<3>()", "f" },
		     { "decltype (({parm#1}.begin)()) std::begin<v>(v&)",
		       "std::begin" },
		     { "f<&(operator<(A, A)), &operator>>(int)", "f" },
		     { "non-virtual thunk to A<int>::f()",
		       "non-virtual thunk to A::f" },
		     { "f(int) [clone .isra.0] [clone .cold]", "f" },
		     { "A<int>::f(int)@plt", "A::f@plt" },
		     { "std::vector<std::pair<int, in", "std::vector" },
		     { "_ZNSt6vectorIiSaIiEE9push_backERKi",
		       "std::vector::push_back" },
		     { "__ZN1a1fEv", "a::f" }, { "_ZN1a1fEv.part.0", "a::f" });
}

TEST(a_return_type_may_stand_around_the_name)
{
	ASSERT_NAMES(
		{ "void (*a::find<int>(char))(long)", "a::find" },
		{ "int (&pick<2>(int (&)(int)))(int)", "pick" },
		{ "std::vector<int> (*(*f<int>())(int))(char)", "f" },
		{ "char* (* const*f<int>())(int)", "f" },
		{ "int (a::B<int>::*f<int>())(int) const", "f" },
		{ "int (&A<3>::row<1>() const) [3]", "A::row" },
		{ "void (*A::operator()<int>(int))()", "A::operator()" },
		{ "void (*f<int>())(int)::{lambda()#1}::operator()() const",
		  "f::{lambda#1}" },
		{ "_Z3getIiEPFvT_Ev", "get" }, { "_Z3getIiERFvT_Ev", "get" },
		{ "main.(*T).run", NULL }, { "stub (*fast)", NULL });
}

TEST(operators_keep_their_symbols)
{
	ASSERT_NAMES(
		{ "bool geo::operator< <P>(P, P)", "geo::operator<" },
		{ "bool std::operator<<T>(T, T)", "std::operator<" },
		{ "S& operator<< <char>(S&, char)", "operator<<" },
		{ "L<int>::operator()(int) const", "L::operator()" },
		{ "P<int>::operator->() const", "P::operator->" },
		{ "V::operator[](unsigned long)", "V::operator[]" },
		{ "V::operator>=(V)", "V::operator>=" },
		{ "operator new[](unsigned long)", "operator new[]" },
		{ "operator delete(void*)", "operator delete" },
		{ "A::operator unsigned int() const",
		  "A::operator unsigned int" },
		{ "A::operator std::vector<int>()", "A::operator std::vector" },
		{ "operator_count(int)", "operator_count" });
}

TEST(lambdas_keep_their_scope)
{
	ASSERT_NAMES(
		{ "a::f(int) const::{lambda(v<int>&)#2}::operator()(v<int>&) "
		  "const",
		  "a::f::{lambda#2}" },
		{ "auto f()::{lambda(auto:1)#1}::operator()<int>(int) const",
		  "f::{lambda#1}" },
		{ "main::{lambda()#1} std::for_each<int>(int)",
		  "std::for_each" },
		{ "f()::'lambda0'(int)::operator()(int) const",
		  "f::{lambda#0}" },
		{ "main::$_3::operator()(int) const", "main::{lambda#3}" },
		{ "f::<lambda(int)>::operator()", "f::{lambda}" });
}

TEST(rust_methods_are_named_for_their_type)
{
	ASSERT_NAMES(
		{ "<alloc::vec::Vec<T,A> as core::ops::Drop>::drop",
		  "alloc::vec::Vec::drop" },
		{ "<&mut T as core::fmt::Debug>::fmt",
		  "core::fmt::Debug::fmt" },
		{ "<a::Grid<fn() -> u8>>::step::<u8>::{closure#0}",
		  "a::Grid::step::{closure#0}" },
		{ "mill`<a::Row<T> as core::ops::Drop>::drop",
		  "mill`a::Row::drop" },
		{ "core::slice::<impl [T]>::sort", "core::slice::sort" },
		{ "a::de::<impl serde::De for a::Row>::read", "a::Row::read" },
		{ "a::main::{{closure}}::h0123456789abcdef",
		  "a::main::{{closure}}" },
		{ "_$LT$a..B$LT$T$GT$$u20$as$u20$c..D$GT$::e::"
		  "h0123456789abcdef",
		  "a::B::e" },
		{ "_ZN4core3ptr13drop_in_place17h0123456789abcdefE",
		  "core::ptr::drop_in_place" });
}

TEST(go_fortran_and_openmp)
{
	ASSERT_NAMES({ "runtime.memmove.abi0", "runtime.memmove" },
		     { "main.(*Tree[go.shape.[]int]).Add", "main.(*Tree).Add" },
		     { "main.Map[...].func1", "main.Map.func1" },
		     { "net/http.(*conn).serve" }, { "main.init.0" },
		     { "__parlib_MOD_smooth", "parlib::smooth" },
		     { "parlib_mp_smooth_", "parlib::smooth" },
		     { "_QMparlibFsmoothPinner", "parlib::smooth::inner" },
		     { "inner.3", "inner" }, { "dgemm_" },
		     { "forces._omp_fn.0", "forces[OpenMP-region]" },
		     { "__m_MOD_p._omp_fn.1", "m::p[OpenMP-region]" },
		     { "a::f(int) [clone ._omp_fn.2]", "a::f[OpenMP-region]" },
		     { "_Z1fi.omp_outlined_debug__", "f[OpenMP-region]" },
		     { "gomp_barrier_wait_end",
		       "gomp_barrier_wait_end[OpenMP-spin-wait]" },
		     { "[MPI-spin-wait]" },
		     { ".omp_outlined..3", "[OpenMP-region]" });
}

TEST(other_text_stays_as_it_is)
{
	ASSERT_NAMES({ "parse_row" }, { "[unknown]" }, { "name with blanks" },
		     { "<module> (run.py:3)" }, { "-[View draw:in:]" },
		     { "fib /app/a.js:1:13" }, { "java.lang.String.<init>" },
		     { "Ljava/io/File;::<init>" }, { "(" }, { "" },
		     { "java/util/Map.get_[j]", "java/util/Map.get" },
		     { "int a.B.hash(int[])", "a.B.hash" });
}

TEST(nesting_needs_no_stack)
{
	SCOPED(buffer_clear) struct buffer symbol = { 0 };
	SCOPED(buffer_clear) struct buffer name = { 0 };

	buffer_putc(&symbol, 'f');
	buffer_repeat(&symbol, '<', 2000000);
	buffer_repeat(&symbol, '>', 2000000);
	buffer_puts(&symbol, "::g()");
	plain_name(buffer_span(&symbol), &name);
	assert_string_equal(buffer_text(&name), "f::g");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(cxx_loses_types_and_parameters),
		cmocka_unit_test(a_return_type_may_stand_around_the_name),
		cmocka_unit_test(operators_keep_their_symbols),
		cmocka_unit_test(lambdas_keep_their_scope),
		cmocka_unit_test(rust_methods_are_named_for_their_type),
		cmocka_unit_test(go_fortran_and_openmp),
		cmocka_unit_test(other_text_stays_as_it_is),
		cmocka_unit_test(nesting_needs_no_stack),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
