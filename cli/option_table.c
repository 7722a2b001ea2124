#include "cli/options.h"

#define FLAG(member) NULL, OPTION_FLAG, offsetof(struct options, member)
#define VALUE(name, kind, member) \
	name, OPTION_##kind, offsetof(struct options, member)

const char *const option_set_titles[SET_COUNT] = {
	[SET_SELECT] = "Choosing samples (RE is a regular expression)",
	[SET_SYMBOLS] = "Symbols",
	[SET_SOURCES] = "Sources",
	[SET_RUN] = "The run (T is 8, 8.2s, 250ms, 1m31s or 1:31)",
	[SET_CLOCK] = "The clock",
	[SET_TABLE] = "The table",
	[SET_OUTPUT] = "Output",
};

const struct option_spec option_specs[] = {
	{ SET_INSPECT, "raw", 0, FLAG(raw), "dump the file's records instead" },

	{ SET_FLAT, "total", 0, FLAG(query.total),
	  "add each row's cost with its callees, and sort by it" },
	{ SET_FLAT, "across", 0, VALUE("KEY", TEXT, query.across),
	  "add the least, mean and most over a key's values; the key may be "
	  "run, process, thread or the like" },

	{ SET_ROOTS, "function", 0, VALUE("RE", LIST, query.functions),
	  "start from the functions that match" },

	{ SET_TREE, "min", 0, VALUE("P", TEXT, query.least_percent),
	  "gather branches under P% of the profile into [other]; 0 shows all" },
	{ SET_TREE, "flame", 0, FLAG(query.flame),
	  "draw it as a flame graph of text" },

	{ SET_INVERTED, "inverted", 0, FLAG(query.inverted),
	  "start from the sampled functions, and go on to their callers" },

	{ SET_ANNOTATE, "function", 0, VALUE("RE", LIST, query.functions),
	  "show the functions that match, however small" },
	{ SET_ANNOTATE, "total", 0, FLAG(query.total),
	  "with --function, add the callees' time to the lines that call "
	  "them" },
	{ SET_ANNOTATE, "asm", 0, FLAG(query.instructions),
	  "show instructions among the lines; with --function, all of them" },
	{ SET_ANNOTATE, "context", 0, VALUE("N", TEXT, query.context),
	  "the lines to show around one with samples; the default is 3, or 12 "
	  "instructions" },

	{ SET_AUDIT, "explain", 0, VALUE("CODE", TEXT, audit.explain),
	  "print the manual's entry for a finding" },
	{ SET_AUDIT, "allow", 0, VALUE("CODE", LIST, audit.allowed),
	  "report this finding, but do not fail on it" },
	{ SET_AUDIT, "fail-on", 0, VALUE("LEVEL", TEXT, audit.fail_on),
	  "exit with 1 from this severity up: error, warning (the default), "
	  "note or never" },
	{ SET_AUDIT, "each", 0, FLAG(audit.each),
	  "judge each file by itself, also those in and below a folder" },

	{ SET_SIDES, "old", 0, VALUE("FILE...", WORDS, diff.old_files),
	  "the old side's profiles, one for each repetition" },
	{ SET_SIDES, "new", 0, VALUE("FILE...", WORDS, diff.new_files),
	  "the new side's" },

	{ SET_COMPARE, "runs", 0, VALUE("N", WHOLE, diff.runs),
	  "how often to record each command; the default is 10" },
	{ SET_COMPARE, "prepare", 0, VALUE("COMMAND", TEXT, diff.prepare),
	  "run this before each run, untimed" },
	{ SET_COMPARE, "last", 0, FLAG(diff.last),
	  "run nothing, and use the last comparison's recordings" },
	{ SET_COMPARE, "keep", 0, VALUE("DIR", TEXT, diff.keep),
	  "keep the recordings in DIR, as old.N.samples and new.N.samples" },
	{ SET_COMPARE, "frequency", 'F',
	  VALUE("HZ", NUMBER, record.frequency_hz),
	  "samples a second; the default is 997" },
	{ SET_COMPARE, "method", 0, VALUE("METHOD", TEXT, record.method),
	  "how running code is sampled, as in record: auto, perf or timer" },
	{ SET_COMPARE, "arguments", 0, FLAG(record.whole_arguments),
	  "show and keep whole command lines, with any passwords in them" },

	{ SET_DIFF, "total", 0, FLAG(query.total),
	  "compare each row's cost with its callees" },
	{ SET_DIFF, "fail-on-regression", 0, FLAG(diff.fail_on_regression),
	  "exit with 1 if anything went up by more than noise" },
	{ SET_DIFF, "threshold", 0, VALUE("POINTS", TEXT, diff.threshold),
	  "the least rise that fails, in percent of the old total" },
	{ SET_DIFF, "judge", 0, VALUE("MEASURE", TEXT, diff.judge),
	  "rank and fail by cost (the default, except for two files of bare "
	  "counts) or "
	  "share" },
	{ SET_DIFF, "to", 0, VALUE("FORMAT", TEXT, to),
	  "draw the difference: svg for a flame graph, html for a page" },
	{ SET_DIFF, "old-binary", 0, VALUE("FILE", LIST, diff.old_binaries),
	  "a program or library of the old side" },
	{ SET_DIFF, "new-binary", 0, VALUE("FILE", LIST, diff.new_binaries),
	  "one of the new side" },

	{ SET_EXPORT, "to", 0, VALUE("FORMAT", TEXT, to),
	  "folded, pprof, speedscope, callgrind, dot, gprof, svg or html" },
	{ SET_EXPORT, "root", 0, VALUE("KEY", LIST, query.roots),
	  "start each stack with a key's value, such as its thread" },
	{ SET_EXPORT, "time-step", 0, VALUE("T", DURATION, query.time_step_ns),
	  "put speedscope's samples in time order, by steps of this; also the "
	  "step of the page's timeline" },

	{ SET_GPROF, "brief", 'b', FLAG(gprof.brief),
	  "leave out the meanings of the columns" },
	{ SET_GPROF, "flat-profile", 'p', VALUE(NULL, LIST, gprof.flat),
	  "print the flat profile; with =NAME, only those functions" },
	{ SET_GPROF, "no-flat-profile", 'P', VALUE(NULL, LIST, gprof.no_flat),
	  "leave it out; with =NAME, print it without those functions" },
	{ SET_GPROF, "graph", 'q', VALUE(NULL, LIST, gprof.graph),
	  "print the call graph; with =NAME, only those functions and what "
	  "they call" },
	{ SET_GPROF, "no-graph", 'Q', VALUE(NULL, LIST, gprof.no_graph),
	  "leave it out; with =NAME, print it without those entries" },
	{ SET_GPROF, "annotated-source", 'A',
	  VALUE(NULL, LIST, gprof.annotated),
	  "print the source with each function's calls; with =NAME, only those "
	  "functions'" },
	{ SET_GPROF, "line", 'l', FLAG(gprof.by_line),
	  "give the flat profile a row for each source line" },
	{ SET_GPROF, "display-unused-functions", 'z', FLAG(gprof.unused),
	  "also list the functions with no time and no counted call" },
	{ SET_GPROF, "directory-path", 'I', VALUE("DIR", LIST, gprof.folders),
	  "look for source files in these folders, joined by colons" },
	{ SET_GPROF, "output", 'o', VALUE("FILE", TEXT, output),
	  "write to FILE, whole or not at all" },
	{ SET_GPROF, "quiet", 0, FLAG(quiet),
	  "make no remarks on standard error" },
	{ SET_GPROF, "help", 'h', FLAG(help), "show this help" },

	{ SET_RECORD, "frequency", 'F',
	  VALUE("HZ", NUMBER, record.frequency_hz),
	  "samples a second; the default is 200" },
	{ SET_RECORD, "pid", 0, VALUE("PID", WHOLE, record.pid),
	  "watch a running process instead" },
	{ SET_RECORD, "duration", 0, VALUE("T", DURATION, record.duration_ns),
	  "stop recording after this long" },
	{ SET_RECORD, "method", 0, VALUE("HOW", TEXT, record.method),
	  "sample running code by perf events or by CPU timers: perf, timer "
	  "or, by default, auto" },
	{ SET_RECORD, "arguments", 0, FLAG(record.whole_arguments),
	  "keep whole command lines, with any passwords in them" },
	{ SET_RECORD, "calls", 0, VALUE(NULL, LIST, record.calls),
	  "count the calls in code built with -pg or -finstrument-functions; "
	  "--calls=RE also times each call of the matching functions, of "
	  "shared libraries too" },
	{ SET_RECORD, "jit", 0, FLAG(record.jit),
	  "name the functions of Python 3.12+, Node.js, Java and .NET "
	  "programs" },
	{ SET_RECORD, "gmon", 0, FLAG(record.gmon),
	  "run a -pg program, and store its gmon files with the run's times" },

	{ SET_KEYS, "by", 0, VALUE("KEYS", TEXT, query.by),
	  "what a row is, such as line or thread,state; the default is "
	  "function" },
	{ SET_KEYS, "group", 0, VALUE("NAME=WHAT", LIST, query.groups),
	  "count some code as one group; WHAT is object files, archives, "
	  "modules, source folders or re:PATTERN, joined by commas" },

	{ SET_STREAM, "time-step", 0, VALUE("T", DURATION, query.time_step_ns),
	  "round timestamps down to this; the default is 100ms" },

	{ SET_SELECT, "focus", 0, VALUE("RE", LIST, select.focus),
	  "keep stacks in which a function matches" },
	{ SET_SELECT, "ignore", 0, VALUE("RE", LIST, select.ignore),
	  "drop stacks in which a function matches" },
	{ SET_SELECT, "hide", 0, VALUE("RE", LIST, select.hide),
	  "take matching functions out of stacks; their callers get the time" },
	{ SET_SELECT, "thread", 0, VALUE("RE", LIST, select.thread),
	  "keep threads whose name:id matches" },
	{ SET_SELECT, "busy", 0, FLAG(select.busy),
	  "drop idle threads, which did next to nothing but wait for work" },
	{ SET_SELECT, "module", 0, VALUE("RE", LIST, select.module),
	  "keep samples in a matching executable or library" },
	{ SET_SELECT, "state", 0, VALUE("STATE", LIST, select.state),
	  "keep running, runnable or blocked time" },
	{ SET_SELECT, "syscall", 0, VALUE("RE", LIST, select.syscall),
	  "keep time spent waiting in a matching system call" },
	{ SET_SELECT, "run", 0, VALUE("RE", LIST, select.run),
	  "keep runs whose name matches" },
	{ SET_SELECT, "label", 0, VALUE("KEY=RE", LIST, select.labels),
	  "keep samples whose label matches, such as process=cc1" },
	{ SET_SELECT, "from", 0, VALUE("T", TEXT, select.from),
	  "keep samples from this long after the start; -2s is 2 s before the "
	  "end" },
	{ SET_SELECT, "until", 0, VALUE("T", TEXT, select.until),
	  "keep samples before that time" },
	{ SET_SELECT, "critical-path", 0, FLAG(select.critical_path),
	  "keep only what the run had to wait for; it follows the first thread "
	  "and whoever keeps it waiting" },
	{ SET_SELECT, "mine", 0, VALUE(NULL, LIST, select.mine),
	  "give each sample to your own innermost function; =WHAT says which "
	  "code is yours, as in --group" },
	{ SET_SELECT, "collapse-recursion", 0, FLAG(select.collapse_recursion),
	  "make one frame of a function that calls itself" },

	{ SET_PACKED, "packed", 0, FLAG(packed),
	  "write the samples packed: far smaller and faster, but not text" },

	{ SET_SYMBOLS, "binary", 0, VALUE("FILE", LIST, symbols.binaries),
	  "a program or library that was profiled" },
	{ SET_SYMBOLS, "symbol-path", 0,
	  VALUE("DIR", LIST, symbols.symbol_paths),
	  "look for binaries and debug files in and below DIR" },
	{ SET_SYMBOLS, "sysroot", 0, VALUE("DIR", TEXT, symbols.sysroot),
	  "a copy of the profiled machine's files" },
	{ SET_SYMBOLS, "kallsyms", 0, VALUE("FILE", TEXT, symbols.kallsyms),
	  "a copy of the profiled kernel's /proc/kallsyms" },
	{ SET_SYMBOLS, "debuginfod", 0, FLAG(symbols.debuginfod),
	  "fetch missing symbols from the servers in $DEBUGINFOD_URLS" },
	{ SET_SYMBOLS, "inline", 0, FLAG(query.inlines),
	  "show inlined functions as functions (needs -g)" },
	{ SET_SYMBOLS, "no-demangle", 0, FLAG(symbols.keep_mangled),
	  "keep names as the linker spells them" },
	{ SET_SYMBOLS, "force", 0, FLAG(symbols.force),
	  "use a binary that does not fit the profile" },

	{ SET_SOURCES, "source-path", 0, VALUE("DIR", LIST, source_paths),
	  "look for source files in and below DIR" },
	{ SET_SOURCES, "source-map", 0, VALUE("OLD=NEW", LIST, source_maps),
	  "rewrite the start of source paths" },

	{ SET_RUN, "wall", 0, VALUE("T", DURATION, times.wall_ns),
	  "how long the run took by the clock" },
	{ SET_RUN, "cpu", 0, VALUE("T", DURATION, times.cpu_ns),
	  "its CPU time: user plus system" },
	{ SET_RUN, "threads", 0, VALUE("N", WHOLE, times.threads),
	  "the most threads that were busy at once" },
	{ SET_RUN, "times", 0, VALUE("FILE", TEXT, times_path),
	  "take both times from what `time` printed" },

	{ SET_CLOCK, "event", 0, VALUE("NAME", LIST, query.events),
	  "the event to show; the default is wall, else the one with most "
	  "samples. Repeat it to set events side by side" },
	{ SET_CLOCK, "rate", 0, VALUE("HZ", NUMBER, query.rate_hz),
	  "the real ticks a second, where the file's rate is wrong or "
	  "missing" },

	{ SET_TABLE, "format", 0, VALUE("FORMAT", TEXT, table.format),
	  "text (the default), tsv, csv, json or markdown" },
	{ SET_TABLE, "columns", 0, VALUE("A,B", TEXT, table.grid.columns),
	  "the columns to show" },
	{ SET_TABLE, "sort", 0, VALUE("A,B", TEXT, table.grid.sort),
	  "sort by these columns: amounts from the greatest, text from A" },
	{ SET_TABLE, "limit", 'n', VALUE("N", WHOLE, table.grid.limit),
	  "show only the first N rows" },
	{ SET_TABLE, "all", 0, FLAG(table.grid.all),
	  "show every row, at a terminal through the pager" },
	{ SET_TABLE, "no-header", 'H', FLAG(table.grid.rows_only),
	  "print rows only" },
	{ SET_TABLE, "short", 0, FLAG(table.short_names),
	  "shorten long names, as at a terminal" },

	{ SET_OUTPUT, "output", 'o', VALUE("FILE", TEXT, output),
	  "write to FILE, whole or not at all" },
	{ SET_OUTPUT, "quiet", 'q', FLAG(quiet),
	  "make no remarks on standard error" },
	{ SET_OUTPUT, "help", 'h', FLAG(help), "show this help" },
	{ 0 },
};
