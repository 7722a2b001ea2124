// Tells the aliases of one function from functions that were merged because
// their code is identical.
#pragma once

#include "base/buffer.h"
#include "symbolize/object/symtab.h"

// The symbol's name or, if that is mangled in a way that cannot be read, an
// alias that can: g++ 4 gave some functions two manglings.
const char *aliases_readable_name(const struct symtab *table,
				  const struct symbol *symbol);
// Appends the names of the other functions that have a symbol's code, as people
// read them, a line for each. In a JIT's table they are other methods that had
// its address.
void aliases_list_unrelated(const struct symtab *table,
			    const struct symbol *symbol, bool is_jit,
			    struct buffer *names_out);
