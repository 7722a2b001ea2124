#include "symbolize/aliases.h"

#include <ctype.h>

#include "model/names.h"
#include "model/runtime.h"

enum {
	// Thousands of empty functions may share one address.
	MOST_LISTED = 8,
	MOST_EXAMINED = 64,
};

static bool demangles(const char *name)
{
	AUTO_FREE char *plain = demangle(name);

	return plain;
}

const char *aliases_readable_name(const struct symtab *table,
				  const struct symbol *symbol)
{
	size_t count = 0;
	const struct symbol_alias *aliases =
		symtab_aliases(table, symbol, &count);

	if (!count || !span_starts(span_of(symbol->name), "_Z") ||
	    demangles(symbol->name))
		return symbol->name;
	for (size_t i = 0; i < MIN(count, MOST_EXAMINED); i++)
		if (demangles(aliases[i].name))
			return aliases[i].name;
	return symbol->name;
}

// Without a version or the suffix of a clone, and demangled; for the caller to
// free. Null for a name that only libraries and compilers make, as an alias.
static char *source_name(const char *symbol)
{
	const struct span origin =
		clone_origin((struct span){ symbol, strcspn(symbol, "@") });
	AUTO_FREE char *bare = span_dup(origin);
	char *plain = demangle(bare);

	if (plain)
		return plain;
	return bare[0] == '_' || runtime_has_role(origin, ROLE_LIBC_NAME)
		       ? NULL
		       : TAKE(bare);
}

static char *method_name(const char *symbol)
{
	const struct span method = jit_method(span_of(symbol));

	return span_dup(method);
}

// Less the marks that the variants of a C or Fortran function end in.
static struct span stem(const char *name)
{
	struct span rest = span_of(name);

	if (span_ends(rest, "64"))
		rest.len -= 2;
	while (span_ends(rest, "_"))
		rest.len--;
	return rest;
}

// Aliases mostly differ in a prefix or in case: MPI_Send, PMPI_Send, mpi_send_.
// The variants of a constructor are the same once demangled.
static bool are_aliases(const char *a, const char *b)
{
	const struct span first = stem(a), second = stem(b);
	const size_t len = MIN(first.len, second.len);
	const struct span longer = first.len > len ? first : second;
	const size_t prefix = longer.len - len;

	if (strchr(a, '(') || strchr(b, '('))
		return !strcmp(a, b);
	return !strncasecmp(first.at + first.len - len,
			    second.at + second.len - len, len) &&
	       (!prefix || longer.at[prefix - 1] == '_' ||
		(prefix == 1 && tolower((unsigned char)longer.at[0]) == 'p'));
}

void aliases_list_unrelated(const struct symtab *table,
			    const struct symbol *symbol, bool is_jit,
			    struct buffer *names_out)
{
	size_t count = 0;
	const struct symbol_alias *aliases =
		symtab_aliases(table, symbol, &count);
	char *(*const name_of)(const char *) =
		is_jit ? method_name : source_name;
	char *names[1 + MOST_LISTED] = { count ? name_of(symbol->name) : NULL };
	size_t found = names[0] != NULL;

	for (size_t i = 0;
	     found && found < ARRAY_LEN(names) && i < MIN(count, MOST_EXAMINED);
	     i++) {
		AUTO_FREE char *name = name_of(aliases[i].name);
		bool is_new = name;

		for (size_t j = 0; j < found && is_new; j++)
			is_new = is_jit ? strcmp(name, names[j]) != 0
					: !are_aliases(name, names[j]);
		if (!is_new)
			continue;
		buffer_printf(names_out, "%s%s", found > 1 ? "\n" : "", name);
		names[found++] = TAKE(name);
	}
	while (found)
		free(names[--found]);
}
