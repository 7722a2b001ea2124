// The files of script/ are modules, so that each can be checked by itself. A
// page can load no file, so here they are joined into one script.
#include "writers/page/script.h"

#include "base/embed.h"
#include "base/span.h"

EMBED(flame_style, "writers/page/flame.css");
EMBED(page_style, "writers/page/page.css");

EMBED(boxes_script, "writers/page/script/boxes.js");
EMBED(choice_script, "writers/page/script/choice.js");
EMBED(controls_script, "writers/page/script/controls.js");
EMBED(data_script, "writers/page/script/data.js");
EMBED(details_script, "writers/page/script/details.js");
EMBED(dom_script, "writers/page/script/dom.js");
EMBED(figures_script, "writers/page/script/figures.js");
EMBED(fit_script, "writers/page/script/fit.js");
EMBED(flame_script, "writers/page/script/flame.js");
EMBED(intervals_script, "writers/page/script/intervals.js");
EMBED(lanes_script, "writers/page/script/lanes.js");
EMBED(layout_script, "writers/page/script/layout.js");
EMBED(overview_script, "writers/page/script/overview.js");
EMBED(page_script, "writers/page/script/page.js");
EMBED(painter_script, "writers/page/script/painter.js");
EMBED(picture_script, "writers/page/script/picture.js");
EMBED(processes_script, "writers/page/script/processes.js");
EMBED(selection_script, "writers/page/script/selection.js");
EMBED(sentences_script, "writers/page/script/sentences.js");
EMBED(sight_script, "writers/page/script/sight.js");
EMBED(source_script, "writers/page/script/source.js");
EMBED(stacks_script, "writers/page/script/stacks.js");
EMBED(table_script, "writers/page/script/table.js");
EMBED(text_script, "writers/page/script/text.js");
EMBED(timeline_script, "writers/page/script/timeline.js");
EMBED(views_script, "writers/page/script/views.js");

static const char *const flame_modules[] = {
	dom_script,	text_script,  data_script,   choice_script,
	stacks_script,	boxes_script, layout_script, fit_script,
	painter_script, flame_script, sight_script,
};

static const char *const picture_modules[] = { views_script, picture_script };

static const char *const page_modules[] = {
	selection_script, intervals_script, figures_script,   overview_script,
	controls_script,  lanes_script,	    timeline_script,  table_script,
	source_script,	  details_script,   sentences_script, processes_script,
	page_script,
};

static void put_module(FILE *out, const char *text)
{
	for (struct span rest = span_of(text); rest.len;) {
		struct span line = span_cut(&rest, '\n');

		if (span_starts(line, "export "))
			line = span_after(line, strlen("export "));
		if (!span_starts(line, "import "))
			fprintf(out, "%.*s\n", (int)line.len, line.at);
	}
}

// The comments keep XML's parser, and not HTML's, from reading the code. In a
// block, a name that two modules declare is an error.
void script_put(FILE *out, enum script script)
{
	fputs("<script>//<![CDATA[\n\"use strict\";\n{\n", out);
	for (size_t i = 0; i < ARRAY_LEN(flame_modules); i++)
		put_module(out, flame_modules[i]);
	if (script == SCRIPT_PICTURE)
		for (size_t i = 0; i < ARRAY_LEN(picture_modules); i++)
			put_module(out, picture_modules[i]);
	else
		for (size_t i = 0; i < ARRAY_LEN(page_modules); i++)
			put_module(out, page_modules[i]);
	fprintf(out, "startWith(%s);\n}\n//]]></script>\n",
		script == SCRIPT_PICTURE ? "startPicture" : "startPage");
}

void style_put(FILE *out, enum script script)
{
	fprintf(out, "<style>\n%s%s</style>\n", flame_style,
		script == SCRIPT_PAGE ? page_style : "");
}
