#include "cli/comparison_picture.h"

#include "analysis/reshape.h"
#include "cli/session_audit.h"
#include "load/mine.h"
#include "writers/page/difference.h"

static bool makes_page(const struct comparison *c)
{
	return c->opts->to && !strcmp(c->opts->to, "html");
}

// A page's sides are loaded with inlined code, which only its view of own code
// is to have.
void comparison_prepare_picture(struct comparison *c)
{
	bool differs = false, has_own = true;

	if (!makes_page(c) || c->opts->select.mine.len)
		return;
	for (enum side side = 0; side < SIDE_COUNT; side++) {
		struct session *session = &c->sessions[side];
		const uint32_t event = session->query.event;

		differs |= mine_own_share(session->prof, event) < 1;
		c->own_code[side] = reshape_own_code(session->prof);
		if (!c->opts->query.inlines)
			view_replace(&session->prof,
				     reshape_fold_inlined(session->prof));
		has_own &= mine_own_share(c->own_code[side], event) > 0;
	}
	for (enum side side = 0; side < SIDE_COUNT; side++)
		if (!differs || !has_own ||
		    c->plan.query.by.keys & KEY_BIT(KEY_GROUP) ||
		    !(c->plan.query.by.keys & FUNCTION_KEYS))
			profile_free(TAKE(c->own_code[side]));
}

// What `diff` would give with or without --mine and --total.
struct other_view {
	struct tally *tallies[SIDE_COUNT];
	struct diff *diff;
	struct diff_summary summary;
};

static void other_view_clear(struct other_view *view)
{
	diff_summary_clear(&view->summary);
	diff_free(view->diff);
	for (enum side side = 0; side < SIDE_COUNT; side++)
		tally_free(view->tallies[side]);
}

static void make_view(const struct comparison *c, bool is_own, bool is_other,
		      struct other_view *view_out)
{
	for (enum side side = 0; side < SIDE_COUNT; side++) {
		const struct session *session = &c->sessions[side];
		struct query query = session->query;

		query.totals ^= is_other;
		if ((is_own && !c->own_code[side]) ||
		    (is_other && !(query.by.keys & FRAME_KEYS)))
			return;
		view_out->tallies[side] = tally_new(
			is_own ? c->own_code[side] : session->prof, &query);
		if (query.totals &&
		    view_out->tallies[side]->totals != TOTALS_MEASURED)
			return;
	}
	view_out->diff = comparison_diff(c, view_out->tallies);
	diff_rank(view_out->diff, c->measure);
	view_out->summary = comparison_summary(c, view_out->diff, buffer_puts);
}

static void write_page(const struct comparison *c, struct difference_job job)
{
	struct other_view views[4] = { 0 };

	for (size_t i = 1; i < ARRAY_LEN(views); i++) {
		make_view(c, i / 2, i % 2, &views[i]);
		job.views[i / 2][i % 2] =
			(struct difference_view){ views[i].diff,
						  &views[i].summary };
	}
	difference_write_html(&job);
	for (size_t i = 1; i < ARRAY_LEN(views); i++)
		other_view_clear(&views[i]);
}

void comparison_draw(const struct comparison *c,
		     const struct diff_summary *summary, FILE *out)
{
	struct difference_job job = { .views[0][0] = { c->diff, summary },
				      .out = out };
	SCOPED(strings_clear) struct strings alarms = { 0 };
	SCOPED(buffer_clear) struct buffer text = { 0 };

	for (enum side side = 0; side < SIDE_COUNT; side++) {
		const struct session *session = &c->sessions[side];
		AUTO(audit_free)
		struct audit *audit = findings_alarms_of(session);

		job.names[side] = c->commands[side] ?: side_names[side];
		if (!c->diff->is_repeated && !c->commands[side])
			job.names[side] = session->profiles.at[0];
		vec_each (finding, &audit->findings) {
			AUTO_FREE char *line =
				xasprintf("%s%s", session->label,
					  finding_text(audit, finding,
						       PART_HEADLINE, &text));
			const str_id id =
				strings_intern(&alarms, span_of(line));

			if (finding_is_alarm(finding))
				vec_push(&job.alarms,
					 strings_get(&alarms, id).at);
		}
	}
	if (makes_page(c))
		write_page(c, job);
	else
		difference_write_svg(&job);
	vec_clear(&job.alarms);
}
