#include "tests/fuzz/names.h"

#include "base/utf8.h"
#include "model/names.h"
#include "model/short_names.h"
#include "tests/fuzz/laws.h"

#define WIDTH 30

const char names_seed[] =
	"bool a::operator< <b<int>, (1)<(2)>(b<int> const&) const [clone "
	".cold]\n"
	"f(int)::{lambda(auto:1)#1}::operator()<int>(int) const\n"
	"(anonymous namespace)::$_0::operator() 'lambda0'(int)\n"
	"<&mut a::B<T> as c::D>::e::<impl f::G for h::I>::{{closure}}\n"
	"_$LT$a..B$u20$as$u20$c$GT$::d::h0123456789abcdef\n"
	"_ZNSt6vectorIiSaIiEE9push_backERKi._omp_fn.0\n"
	"_RNvCs1234_7mycrate3foo\n"
	"main.(*T[go.shape.int]).M\n__m_MOD_p\n_QMmPp\nm_mp_p_\n";

static void check_short_names(struct short_names *names, enum shortening how)
{
	SCOPED(strings_clear) struct strings seen = { 0 };

	short_names_choose(names, how, WIDTH);
	for (str_id id = 1; id < strings_count(&names->whole); id++) {
		const struct span name = span_of(
			short_name(names, strings_get(&names->whole, id).at));

		law(text_width(name) <= WIDTH, "a short name fits");
		law(strings_intern(&seen, name) == id, "short names differ");
	}
}

void names_target(const struct target *target __attribute__((unused)),
		  struct span input)
{
	SCOPED(short_names_clear) struct short_names names = { 0 };
	SCOPED(buffer_clear) struct buffer name = { 0 };

	while (input.len) {
		const struct span line = span_cut(&input, '\n');
		AUTO_FREE char *symbol = xstrndup(line.at, line.len);

		plain_name(span_of(symbol), &name);
		law(name.len || !*symbol, "a symbol has a plain name");
		short_names_add(&names, symbol);
	}
	check_short_names(&names, SHORTEN_ALL);
	check_short_names(&names, SHORTEN_LONG);
}
