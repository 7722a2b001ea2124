#include "model/scripts.h"

#include <fnmatch.h>

#include "model/names.h"

enum language language_of_module(const char *path)
{
	static const char *const patterns[LANGUAGE_COUNT] = {
		[LANGUAGE_PYTHON] = "?(lib)python*([0-9.])?([dmt])?(.so*)",
		[LANGUAGE_NODE] = "@(node|nodejs|libnode.so*)",
		[LANGUAGE_JAVA] = "@(java|javac|javadoc|jshell|lib@(jvm|jli|"
				  "java|nio|net).so)",
		[LANGUAGE_DOTNET] = "@(dotnet|lib@(coreclr|clrjit|hostfxr|"
				    "hostpolicy|System.Native).so|@(System|"
				    "Microsoft).*.dll)",
	};

	for (enum language i = LANGUAGE_NONE + 1; i < LANGUAGE_COUNT; i++)
		if (!fnmatch(patterns[i], path_base(path), FNM_EXTMATCH))
			return i;
	return LANGUAGE_NONE;
}

// Takes ":NUMBER" off the end, and returns the number; zero if there is none.
static uint64_t take_last_number(struct span *text)
{
	const size_t colon = span_find_last(*text, ':');
	uint64_t number = 0;

	if (colon == SPAN_NOT_FOUND ||
	    !span_to_u64(span_after(*text, colon + 1), &number))
		return 0;
	text->len = colon;
	return number;
}

// "NAME FILE:LINE:COLUMN". Either may be empty, or hold blanks.
static struct script_function of_v8(struct span text)
{
	struct script_function function = { .name = text };
	const uint64_t last = take_last_number(&text);
	size_t blank = MIN(span_find(text, " /"), span_find(text, " file:"));

	// WebAssembly has no place.
	if (!last)
		return function;
	function.line = take_last_number(&text) ?: last;
	if (span_starts(text, "/") || span_starts(text, "file:"))
		blank = SPAN_NOT_FOUND;
	else if (blank == SPAN_NOT_FOUND)
		blank = span_find_last(text, ' ');
	function.name = blank == SPAN_NOT_FOUND ? span_of("(anonymous)")
						: span_first(text, blank);
	function.file = span_after(text, blank + 1);
	span_skip(&function.file, "file://");
	return function;
}

// "RESULT [ASSEMBLY] CLASS::METHOD(PARAMETERS)"
static struct span of_dotnet(struct span text)
{
	const size_t scope = span_find(text, "::");
	const size_t assembly = span_find(span_first(text, scope), " [");

	if (scope == SPAN_NOT_FOUND || assembly == SPAN_NOT_FOUND)
		return span_of("");
	text = span_after(text, assembly);
	span_word(&text);
	return span_trim(span_cut(&text, '('));
}

struct script_function script_function_of(struct span symbol)
{
	const struct span method = jit_method(symbol);
	struct script_function function = { .is_interpreted = true };

	if (span_starts(symbol, "py::")) {
		function.file = span_after(symbol, strlen("py::"));
		function.name = span_cut(&function.file, ':');
	} else if (method.at > symbol.at) {
		function = of_v8(method);
		function.is_interpreted =
			memchr(symbol.at, '~', (size_t)(method.at - symbol.at));
	} else {
		function =
			(struct script_function){ .name = of_dotnet(method) };
	}
	return function;
}

bool profile_has_scripts(const struct profile *prof)
{
	vec_each (at, &prof->locations)
		if (frame_is_script(&prof->frames.at[at->frame]))
			return true;
	return false;
}
