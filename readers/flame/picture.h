// What an SVG holds that could be a flame graph. expat stays behind this.
#pragma once

#include "base/buffer.h"
#include "base/strings.h"
#include "readers/source.h"

// A rectangle whose tooltip is "NAME (COUNT UNIT, SHARE%)".
struct flame_box {
	// In the picture's strings.
	str_id name, unit;
	double count, x, y, width;
};

// All zeros is an empty one.
struct picture {
	struct strings strings;
	VEC(struct flame_box) boxes;
	// Their positions are counts, and not rounded to a tenth of a pixel.
	bool is_exact;
	// The tooltips also give a change.
	bool is_difference;
	// Of profkit's own: its JSON, its packed columns, and whether the
	// heading says that callers and callees have changed places.
	struct buffer data, columns;
	bool is_inverted;
	// Its columns hold runs of equal numbers, which version 0.1's do not.
	bool has_runs;
};

void picture_clear(struct picture *picture);
// Nothing outside the source is opened, and a declared entity is refused.
MUST_CHECK struct error *picture_read(struct source *src,
				      struct picture *picture);
