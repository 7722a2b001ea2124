// A frame's caller is the box next to it, on the side of the root, and its own
// weight is what its callees leave uncovered.
#include "readers/flame/flame.h"

#include <math.h>

#include "base/limits.h"
#include "readers/amounts.h"
#include "readers/flame/own.h"
#include "readers/named.h"

static const struct producer producer = {
	"flame-graph", NAMES_PLACEHOLDERS | NAMES_PROCESS_AS_FRAME | OMITS_SMALL
};

// What a position may be off by, where it is not exact: flamegraph.pl rounds to
// a tenth of a pixel, and inferno to 0.0001%.
#define PIXEL_ERROR 0.1
#define PERCENT_ERROR 0.0001

// By box.
struct flame_node {
	uint32_t stack;
	// It has no width, and lies where two callers meet; or its caller does.
	bool is_unplaced;
	// What its callees' counts leave of its own, and the first and the last
	// of them, from 1.
	double rest;
	uint32_t first, last;
};

struct flame {
	struct profile *prof;
	struct picture picture;
	VEC(struct flame_node) nodes;
	struct amounts amounts;
	// Callees are in the order of their names, and not of time.
	size_t sorted, unsorted;
	bool has_unplaced;
};

static void flame_clear(struct flame *flame)
{
	picture_clear(&flame->picture);
	vec_clear(&flame->nodes);
	amounts_clear(&flame->amounts);
}

static struct span name_of(const struct flame *flame, size_t box)
{
	return strings_get(&flame->picture.strings,
			   flame->picture.boxes.at[box].name);
}

static bool is_all(const struct flame *flame, size_t box)
{
	return span_is(name_of(flame, box), "all") ||
	       span_is(name_of(flame, box), "all samples") ||
	       !name_of(flame, box).len;
}

static int compare_boxes(const void *left, const void *right, void *context)
{
	const struct flame_box *a = left, *b = right;
	const int direction = *(const int *)context;

	if (a->y != b->y)
		return direction * COMPARE(a->y, b->y);
	return a->x != b->x ? COMPARE(a->x, b->x) : COMPARE(a->width, b->width);
}

// Puts the root's row first. It is at the bottom, but in an icicle at the top.
static void sort_boxes(struct flame *flame)
{
	struct picture *picture = &flame->picture;
	const struct flame_box *boxes = picture->boxes.at;
	const size_t last = picture->boxes.len - 1;
	double top = 0, bottom = 0;
	int direction = -1;

	vec_sort(&picture->boxes, compare_boxes, &direction);
	vec_each (box, &picture->boxes) {
		bottom += box->y == boxes[0].y ? box->count : 0;
		top += box->y == boxes[last].y ? box->count : 0;
	}
	direction = 1;
	if (top > bottom ||
	    (top == bottom && !is_all(flame, 0) && is_all(flame, last)))
		vec_sort(&picture->boxes, compare_boxes, &direction);
}

static struct error *add_box(struct flame *flame, size_t index, uint32_t above)
{
	struct profile *prof = flame->prof;
	struct frame frame;

	TRY(named_frame(prof, 0, name_of(flame, index), 0, REASON_NO_SYMBOL,
			&frame));
	flame->nodes.at[index].stack = profile_stack(
		prof, above, profile_locate_frame(prof, 0, &frame));
	return NULL;
}

// Moves *caller on through its row, which ends at `end`, to the box's caller.
static struct error *link_box(struct flame *flame, size_t index, size_t *caller,
			      size_t end)
{
	const struct flame_box *boxes = flame->picture.boxes.at;
	const struct flame_box *box = &boxes[index];
	const double middle = box->x + box->width / 2;
	const double slack = PERCENT_ERROR / 10;

	while (*caller + 1 < end &&
	       boxes[*caller].x + boxes[*caller].width < middle - slack)
		++*caller;

	struct flame_node *above = &flame->nodes.at[*caller];

	if (fabs(middle - boxes[*caller].x - boxes[*caller].width / 2) >
	    boxes[*caller].width / 2 + 2 * PIXEL_ERROR)
		return error_new("the frame '%.*s' stands on no other",
				 SPAN_ARG(name_of(flame, index)));
	if (above->is_unplaced || (box->width == 0 && *caller + 1 < end &&
				   boxes[*caller + 1].x <= middle + slack)) {
		flame->nodes.at[index].is_unplaced = flame->has_unplaced = true;
		return NULL;
	}
	if (above->last && strcmp(name_of(flame, above->last - 1).at,
				  name_of(flame, index).at) > 0)
		flame->unsorted++;
	else if (above->last)
		flame->sorted++;
	above->rest -= box->count;
	above->first = above->first ?: (uint32_t)index + 1;
	above->last = (uint32_t)index + 1;
	return add_box(flame, index, above->stack);
}

static struct error *link_boxes(struct flame *flame)
{
	const struct flame_box *boxes = flame->picture.boxes.at;
	const size_t count = flame->picture.boxes.len;
	size_t depth = 0, row = 0, caller = 0;

	vec_extend(&flame->nodes, count);
	for (size_t i = 0; i < count; i++) {
		if (boxes[i].y != boxes[row].y) {
			caller = row;
			row = i;
			if (++depth > LIMIT_STACK_DEPTH)
				return limit_error(LIMIT_DEPTH);
		}
		flame->nodes.at[i].rest = boxes[i].count;
		if (depth)
			TRY(link_box(flame, i, &caller, row));
		else if (!is_all(flame, i))
			TRY(add_box(flame, i, 0));
	}
	return NULL;
}

// A frame's own weight lies at one end of it. So the other gaps among its
// callees are of callees that were too narrow to draw.
static double undrawn_in(const struct flame *flame, size_t index, uint64_t unit)
{
	const struct flame_box *boxes = flame->picture.boxes.at;
	const struct flame_node *node = &flame->nodes.at[index];
	const struct flame_box *box = &boxes[index];

	if (!node->first || boxes->width <= 0)
		return 0;

	const struct flame_box *last = &boxes[node->last - 1];
	const double scale = boxes->count / boxes->width;
	const double gap = MAX(boxes[node->first - 1].x - box->x,
			       box->x + box->width - last->x - last->width);
	const double error = flame->picture.is_exact ? 0
			     : boxes->width <= 100   ? PERCENT_ERROR
						     : PIXEL_ERROR;
	const double undrawn = node->rest - scale * MAX(gap, 0);

	return undrawn > scale * error
		       ? MIN((double)unit * round(undrawn / (double)unit),
			     node->rest)
		       : 0;
}

static void add_rows(struct flame *flame)
{
	struct profile *prof = flame->prof;
	uint64_t unit = 0;
	double least = INFINITY;

	vec_each (box, &flame->picture.boxes) {
		unit = common_divisor(round_to_u64(box->count), unit);
		least = MIN(least, box->count);
	}

	// Where a single sample is drawn, all are.
	const bool lacks_frames =
		unit && (least > (double)unit || flame->has_unplaced) &&
		flame->unsorted <= flame->sorted / 4;

	for (size_t i = 0; i < flame->nodes.len; i++) {
		const struct flame_node *node = &flame->nodes.at[i];
		const double undrawn = !node->stack ? node->rest
				       : lacks_frames
					       ? undrawn_in(flame, i, unit)
					       : 0;

		if (node->is_unplaced)
			continue;
		if (node->rest > undrawn)
			amounts_add(&flame->amounts, node->stack, 0,
				    node->rest - undrawn, 0);
		if (undrawn <= 0)
			continue;

		const uint32_t nowhere = profile_no_stack(prof);

		amounts_add(&flame->amounts,
			    profile_stack(prof, node->stack,
					  prof->stacks.at[nowhere].location),
			    0, undrawn, 0);
	}
	amounts_finish(&flame->amounts);
}

static struct error *read_flame(struct reading *reading, struct source *src)
{
	struct profile *prof = reading->prof;
	SCOPED(flame_clear) struct flame flame = { .prof = prof };
	const struct picture *picture = &flame.picture;
	const uint32_t run = profile_add_run(prof, source_name(src), &producer);

	source_skip(src, span_find(source_peek(src, 0), "<"));
	TRY(picture_read(src, &flame.picture));
	if (picture->columns.len)
		return own_picture_add(picture, prof, run);
	if (!picture->boxes.len)
		return error_add_line(
			error_new("this is an SVG picture, but has no flame "
				  "graph's frames"),
			"Those have a title such as 'main (120 samples, "
			"40.00%%)', as flamegraph.pl and inferno write it.");
	if (picture->is_difference)
		prof->runs.at[run].about =
			profile_string(prof, "the widths of a difference");
	vec_each (box, &picture->boxes)
		reading_drop_sampler(reading,
				     strings_get(&picture->strings, box->name));
	sort_boxes(&flame);
	TRY(link_boxes(&flame));
	flame.amounts = amounts_of(
		prof, run,
		strings_get(&picture->strings, picture->boxes.at->unit));
	add_rows(&flame);
	return NULL;
}

// A tool's remarks may have been saved above it, but a web page is no picture.
static bool is_svg(struct span head)
{
	head = span_first(head, READER_HEAD_BYTES);

	const size_t start = span_find(head, "<");
	const struct span markup = span_after(head, start);

	return span_has(markup, "<svg") &&
	       (!start || is_blank(head.at[start - 1])) &&
	       (span_starts(markup, "<?xml") || span_starts(markup, "<svg") ||
		span_starts(markup, "<!DOCTYPE svg") ||
		span_starts(markup, "<!--"));
}

const struct reader flame_reader = { .is_text = true,
				     .recognises = is_svg,
				     .read = read_flame,
				     .producer = &producer };
