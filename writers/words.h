// Numbers as a message says them.
#pragma once

#include "base/base.h"

struct words {
	char text[96];
};

struct words words_of_duration(double ns);
struct words words_of_share(double share);
struct words words_of_number(double value);
struct words words_of_count(uint64_t count, const char *noun);
struct words words_of_name(const char *name);

// Each is good until the end of the statement that it stands in.

// "87.3 s", "250 ms", "4 ns".
#define DURATION(ns) (words_of_duration((double)(ns)).text)
// From a share of 0 to 1: "75%", "2.5%", "under 0.1%".
#define PERCENT(share) (words_of_share(share).text)
// To three digits, or whole: "10.9", "1091".
#define NUMBER(value) (words_of_number(value).text)
// "1 sample", "2 samples".
#define COUNT(count, noun) (words_of_count((count), (noun)).text)
// A function's name or, if that is too long for a sentence, its plain name.
#define FUNCTION(prof, function) \
	(words_of_name(function_name((prof), (function))).text)
// For any name, which may be pages long.
#define NAME "%.80s"
#define NAME_BYTES 80U
