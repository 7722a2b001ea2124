// The scripts and the styles that pictures and pages carry.
#pragma once

#include <stdio.h>

enum script {
	// A flame graph alone.
	SCRIPT_PICTURE,
	SCRIPT_PAGE,
};

// Each writes a whole element.
void script_put(FILE *out, enum script script);
void style_put(FILE *out, enum script script);
