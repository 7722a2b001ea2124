// Languages that a runtime interprets, or compiles as it goes: the modules of
// their runtimes, and the names that those give to a script's functions.
#pragma once

#include "model/profile.h"

// The function that stands for all of a runtime's, once those are folded away.
#define RUNTIME_NAME "[runtime]"

enum language {
	LANGUAGE_NONE,
	LANGUAGE_PYTHON,
	LANGUAGE_NODE,
	LANGUAGE_JAVA,
	LANGUAGE_DOTNET,
	LANGUAGE_COUNT,
};

// The language whose runtime this program or library is a part of.
enum language language_of_module(const char *path);

// The spans are parts of the symbol, or constants. A line of zero is unknown.
struct script_function {
	struct span name, file;
	uint64_t line;
	bool is_interpreted;
};

// Takes apart a name from the perf map of Python, V8 or .NET. The name is empty
// for any other symbol, such as that of a runtime's own stub.
//
//   py::Job.run:/src/job.py                   Job.run in /src/job.py
//   JS:*run /src/job.js:3:9                   run in /src/job.js
//   void [app] Job::Run(int32)[Optimized]     Job::Run
struct script_function script_function_of(struct span symbol);

// Whether it is a named function of such a language.
static inline bool frame_is_script(const struct frame *frame)
{
	return (frame->kind == FRAME_GENERATED ||
		frame->kind == FRAME_INTERPRETED) &&
	       !frame->reason;
}

bool profile_has_scripts(const struct profile *prof);
