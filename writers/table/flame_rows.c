#include "writers/table/flame_rows.h"

#include "base/utf8.h"
#include "model/anonymous.h"
#include "model/commands.h"
#include "model/names.h"
#include "model/own_code.h"
#include "model/short_names.h"
#include "writers/comments.h"

#define PIPE_WIDTH 120
// Its edge, and a letter.
#define LEAST_BOX_WIDTH 2

struct box {
	uint64_t depth;
	// In columns.
	size_t start, end;
	const struct caption *caption;
};

typedef VEC(struct box) box_vec;

// The roots fill the width between them. A line's boxes are in order.
static void place_boxes(const struct call_tree *tree, size_t width,
			box_vec *boxes_out)
{
	const double whole = (double)tree_cost(&tree->tree, 0, 0)->total.weight;
	// For each depth, where its next box begins.
	AUTO_VEC VEC(double) next = { 0 };

	vec_each (branch, &tree->branches) {
		vec_extend(&next, (size_t)branch->depth + 2);

		const double start = next.at[branch->depth];
		const double end =
			start +
			(double)width / MAX(whole, 1) *
				(double)tree_cost(&tree->tree, 0, branch->node)
					->total.weight;
		const struct box box = { branch->depth, round_to_u64(start),
					 MIN(round_to_u64(end), width),
					 call_tree_caption(tree,
							   branch->node) };

		next.at[branch->depth] = end;
		next.at[branch->depth + 1] = start;
		if (box.caption && box.end >= box.start + LEAST_BOX_WIDTH)
			vec_push(boxes_out, box);
	}
	vec_sort_by(boxes_out, depth);
}

static void put_box(struct buffer *line, const struct box *box)
{
	SCOPED(buffer_clear) struct buffer name = { 0 };
	const struct span text = { box->caption->text, box->caption->name_len };
	const size_t room = box->end - box->start - 1;

	if (box->caption->kind == FRAME_KEY)
		command_put_short(&name, text);
	else
		plain_name(text, &name);

	struct span shown = buffer_span(&name);
	const size_t scope = span_find_last(shown, ':');

	if (text_width(shown) > room && box->caption->kind != FRAME_KEY)
		shown = span_after(shown, scope + 1);

	const bool is_cut = text_width(shown) > room && room > 1;

	shown = text_head(shown, room - is_cut);
	buffer_printf(line, "|%.*s%s", (int)shown.len, shown.at,
		      is_cut ? CUT_MARK : "");
	buffer_repeat(line, '_', room - is_cut - text_width(shown));
}

void flame_rows_print(const struct call_tree *tree,
		      const struct grid_request *request, FILE *out)
{
	const struct profile *prof = tree->tally->prof;
	struct sheet *sheet = request->sheet;
	AUTO_VEC box_vec boxes = { 0 };
	SCOPED(buffer_clear) struct buffer line = { 0 };
	size_t column = 0;

	place_boxes(tree, request->line_width ?: PIPE_WIDTH, &boxes);
	vec_each (box, &boxes) {
		const struct box *last = &vec_last(&boxes);
		const uint32_t function = box->caption->function;

		if (box->depth >= grid_room(request)) {
			say_comment(out,
				    "and %zu more levels; --all shows them",
				    (size_t)(last->depth - box->depth) + 1);
			return;
		}
		buffer_repeat(&line, ' ',
			      subtract_saturating(box->start, column));

		const size_t start = line.len;

		put_box(&line, box);
		column = box->end;
		if (sheet)
			sheet_mark(sheet, sheet_position(sheet) + start,
				   sheet_position(sheet) + line.len,
				   tree->kinds[function] == CODE_OWN
					   ? TONE_OWN_BOX
					   : TONE_OTHER_BOX,
				   function_shown_name(prof, function));
		if (box != last && box[1].depth == box->depth)
			continue;
		fprintf(out, "%s\n", buffer_text(&line));
		line.len = column = 0;
	}
}
