#include "cli/gprof_flags.h"

#define AS_GPROF "'profkit gprof' takes it, and prints gprof's report."

static const struct gprof_flag {
	// Its letters, and its long names with blanks between them.
	const char *letters, *names;
	const char *advice;
} flags[] = {
	{ "b", "brief", AS_GPROF },
	{ "pP", "flat-profile no-flat-profile",
	  AS_GPROF " The same table is 'profkit flat'." },
	{ "qQ", "graph no-graph",
	  AS_GPROF " The call graph is also 'profkit graph'." },
	{ "l", "line",
	  AS_GPROF " The same table is 'profkit flat --by line'." },
	{ "z", "display-unused-functions", AS_GPROF },
	{ "A", "annotated-source",
	  AS_GPROF " For time by line, run 'profkit annotate'." },
	{ "I", "directory-path", "Use --source-path DIR." },
	{ "a", "no-static",
	  "Static functions keep their own time here. To give a function's "
	  "time to its callers, use --hide RE." },
	{ "c", "static-call-graph",
	  "Only calls that happened are shown. 'profkit annotate --asm "
	  "--function RE' shows those in a function's code." },
	{ "BCZ", "exec-counts no-exec-counts",
	  "Counts of calls are in 'profkit flat --sort calls'." },
	{ "d", "debug", "'gmon-inspect --raw' shows the file's records." },
	{ "i", "file-info",
	  "'gmon-inspect' says what a file holds, and --raw lists its "
	  "records." },
	{ "D", "ignore-non-functions",
	  "Leave it out: symbols of data never get time here." },
	{ "eEk", "",
	  "Use --ignore RE to drop a function with its calls, or 'profkit "
	  "gprof -QNAME' to leave out its entry." },
	{ "fF", "",
	  "Use 'profkit gprof -qNAME', or 'profkit graph --function RE'." },
	{ "nN", "time no-time",
	  "Use --focus RE to keep the time of some functions, or --ignore RE "
	  "to drop it." },
	{ "Jxy", "no-annotated-source all-lines separate-files",
	  "Use 'profkit annotate', with --function RE, --context N and -o "
	  "FILE." },
	{ "L", "print-path", "'profkit flat --by line' gives whole paths." },
	{ "", "inline-file-names",
	  "'profkit flat --by function,file' gives each function's file." },
	{ "m", "min-count", "Use 'profkit flat --sort calls -n N'." },
	{ "t", "table-length", "Use 'profkit annotate --sort samples -n N'." },
	{ "O", "file-format",
	  "Leave it out: a file's format is told by its content." },
	{ "rR", "function-ordering file-ordering",
	  "No link order is suggested here. 'profkit flat --by symbol' and "
	  "'--by object' list the hottest first." },
	{ "s", "sum",
	  "Name all the files, and they are summed. 'profkit cat FILE... -o "
	  "sum.samples' saves the sum." },
	{ "S", "external-symbol-table",
	  "Use --binary FILE or --symbol-path DIR, or --kallsyms FILE for a "
	  "kernel." },
	{ "Tw", "traditional width",
	  "There is one layout. 'profkit flat --columns A,B' chooses "
	  "another." },
	{ "v", "version", "Use 'profkit --version'." },
	{ "", "demangle",
	  "Leave it out: names are demangled unless --no-demangle is given." },
};

static bool has_word(const char *words, struct span word)
{
	for (struct span rest = span_of(words); rest.len;)
		if (span_equal(span_word(&rest), word))
			return true;
	return false;
}

const char *gprof_flag_advice(const char *dashes, struct span flag)
{
	for (size_t i = 0; i < ARRAY_LEN(flags); i++)
		if (dashes[1] ? has_word(flags[i].names, flag)
			      : strchr(flags[i].letters, flag.at[0]) != NULL)
			return flags[i].advice;
	return NULL;
}

struct span gprof_flag_in_full(struct span prefix)
{
	struct span found = prefix;
	size_t count = 0;

	for (size_t i = 0; i < ARRAY_LEN(flags); i++) {
		for (struct span rest = span_of(flags[i].names); rest.len;) {
			const struct span name = span_word(&rest);

			if (span_common(name, prefix) == prefix.len) {
				found = name;
				count++;
			}
		}
	}
	return count == 1 ? found : prefix;
}
