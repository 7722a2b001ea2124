// Names for code that was made at run time, from a perf map or a jitdump file.
#pragma once

#include "model/unwinder.h"
#include "symbolize/jit/records.h"
#include "symbolize/object/symtab.h"

// Gives each of a module's sampled addresses that the records cover a symbol of
// its own. Where code was replaced and the address does not say which ran, the
// last is the symbol and those before it are its aliases.
void jit_name_samples(const struct profile *prof, uint32_t module,
		      const jit_code_vec *codes, struct symtab *table_out);
// Lists the code that shares addresses with other code, if its times are known.
void jit_find_reuse(const jit_code_vec *codes, uint32_t module,
		    jit_load_vec *loads_out);
