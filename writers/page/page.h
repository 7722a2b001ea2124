// The parts of the HTML page that html.c does not write itself.
#pragma once

#include "analysis/graph.h"
#include "writers/export/export.h"

// The verdict and the findings.
void page_put_findings(const struct export_job *job);
// The bar of where the whole run went.
void page_put_budget(const struct export_job *job,
		     const struct captions *captions);
// The table of functions and, if `with_arcs`, their callers and callees.
// report.js draws both from data.
void page_put_functions(const struct export_job *job, const struct graph *graph,
			bool with_arcs);
// The hottest functions' source.
void page_put_sources(const struct export_job *job,
		      const struct captions *captions);
