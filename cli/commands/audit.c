// profkit audit: the findings as a report or a table, and an exit status.
#include <assert.h>
#include <math.h>

#include "base/embed.h"
#include "base/escape.h"
#include "cli/command.h"
#include "cli/say.h"
#include "cli/screen.h"
#include "cli/session_audit.h"
#include "load/folder.h"
#include "writers/audit/findings.h"
#include "writers/words.h"

EMBED(audit_manual, "writers/audit/codes.md");

enum {
	COLUMN_SEVERITY,
	COLUMN_CODE,
	COLUMN_VALUE,
	COLUMN_MESSAGE,
	COLUMN_FIX,
	COLUMN_FILE,
	COLUMN_VERDICT,
	COLUMN_SHARES,
	COLUMN_CALLERS,
	COLUMN_TOTALS,
};

static const struct column columns[] = {
	{ "severity", "error, warning, note, skipped or ok",
	  .id = COLUMN_SEVERITY, .is_text = true },
	{ "code", "the check; --explain describes it", .id = COLUMN_CODE,
	  .is_text = true },
	{ "value", "the one number behind the finding", .id = COLUMN_VALUE },
	{ "message", "what happened, and whether totals and shares survive it",
	  .id = COLUMN_MESSAGE, .is_text = true },
	{ "fix", "what to do", .id = COLUMN_FIX, .is_text = true },
	{ "file", "with --each, the file that was judged", .id = COLUMN_FILE,
	  .is_text = true },
	{ "verdict", "the verdict on the file, in words", .id = COLUMN_VERDICT,
	  .is_text = true },
	{ "shares",
	  "the verdict on shares: trusted, unchecked, misleading or wrong",
	  .id = COLUMN_SHARES, .is_text = true },
	{ "callers", "the same on callers' totals", .id = COLUMN_CALLERS,
	  .is_text = true },
	{ "totals", "the same on seconds", .id = COLUMN_TOTALS,
	  .is_text = true },
	{ 0 },
};

struct audited_file {
	// Null for the sum of all inputs.
	const char *path;
	struct audit *audit;
};

struct audit_row {
	const char *path;
	const struct audit *audit;
	const struct finding *finding;
};

struct audit_report {
	const struct options *opts;
	// Findings graver than this fail.
	enum severity tolerated;
	bool is_allowed[AUDIT_CODE_COUNT];
	struct folder_profiles found;
	VEC(struct audited_file) files;
	VEC(struct audit_row) lines;
};

static void report_clear(struct audit_report *report)
{
	vec_each (file, &report->files)
		audit_free(file->audit);
	folder_profiles_clear(&report->found);
	vec_clear(&report->files);
	vec_clear(&report->lines);
}

static struct error *code_of(const char *option, const char *name,
			     enum audit_code *code_out)
{
	SCOPED(buffer_clear) struct buffer known = { 0 };

	if (audit_code_named(name, code_out))
		return NULL;
	for (enum audit_code code = 0; code < AUDIT_CODE_COUNT; code++)
		buffer_printf(&known, " %s", audit_code_name(code));
	return error_add_line(
		error_new("%s: there is no code '%s'", option, name),
		"the codes are:%s", buffer_text(&known));
}

static struct error *read_policy(struct audit_report *report)
{
	static const char *const levels[] = { "never", "error", "warning",
					      "note" };
	const struct options *opts = report->opts;
	const int level =
		SPAN_INDEX(span_of(opts->audit.fail_on ?: "warning"), levels);

	if (level < 0)
		return error_new("--fail-on: '%s' is not error, warning, note "
				 "or never",
				 opts->audit.fail_on);
	report->tolerated = (enum severity)level;
	vec_each (list, &opts->audit.allowed) {
		for (struct span rest = span_of(*list); rest.len;) {
			const struct span word =
				span_trim(span_cut(&rest, ','));
			AUTO_FREE char *name = span_dup(word);
			enum audit_code code = 0;

			TRY(code_of("--allow", name, &code));
			report->is_allowed[code] = true;
		}
	}
	return NULL;
}

static struct error *judge(const struct options *opts,
			   const text_vec *arguments, struct audit **audit_out)
{
	SCOPED(session_clear) struct session session = { 0 };
	const struct query query = { .is_audited = true };

	TRY(session_load(opts, arguments, &query, &session));
	return findings_of(&session, audit_out);
}

static struct error *judge_each(struct audit_report *report)
{
	const struct options *opts = report->opts;
	AUTO_VEC text_vec arguments = { 0 };

	vec_each (path, &opts->arguments) {
		if (symbolizer_is_program(*path))
			vec_push(&arguments, *path);
		else
			folder_profiles_add(&report->found, *path);
	}
	vec_each (path, &report->found.paths)
		vec_push(&report->files,
			 (struct audited_file){ .path = *path });
	if (!report->files.len)
		return error_new("--each: no profiles were named, or found in "
				 "the folders");
	TRY(session_check_options(opts));
	vec_each (file, &report->files) {
		vec_push(&arguments, file->path);

		AUTO(error_free)
		struct error *err = judge(opts, &arguments, &file->audit);

		if (err)
			file->audit = audit_of_unreadable(err->message);
		arguments.len--;
	}
	return NULL;
}

// Applies --allow, lists the findings, and returns the exit status.
static int collect_rows(struct audit_report *report)
{
	int status = STATUS_DONE;

	vec_each (file, &report->files) {
		for (enum audit_code code = 0; code < AUDIT_CODE_COUNT; code++)
			if (report->is_allowed[code])
				audit_allow(file->audit, code);
		vec_each (finding, &file->audit->findings) {
			vec_push(&report->lines,
				 (struct audit_row){ file->path, file->audit,
						     finding });
			if (finding->severity < report->tolerated &&
			    !report->is_allowed[finding->code])
				status = STATUS_FINDINGS;
		}
	}
	return status;
}

static struct cell standing_cell(const struct audit *audit, enum harm part)
{
	static const char *const names[] = {
		[STANDING_TRUSTED] = "trusted",
		[STANDING_UNCHECKED] = "unchecked",
		[STANDING_MISLEADING] = "misleading",
		[STANDING_WRONG] = "wrong",
	};

	return cell_text(names[audit_ruling(audit, part).standing]);
}

static struct cell cell_of(const void *context, size_t row,
			   const struct column *column, struct buffer *scratch)
{
	const struct audit_row *line =
		&((const struct audit_report *)context)->lines.at[row];
	const struct finding *finding = line->finding;

	switch (column->id) {
	case COLUMN_SEVERITY:
		return cell_text(severity_names[finding->severity]);
	case COLUMN_CODE:
		return cell_text(audit_code_name(finding->code));
	case COLUMN_VALUE:
		return isfinite(finding->value)
			       ? cell_decimal(finding->value, finding->decimals)
			       : NO_CELL;
	case COLUMN_MESSAGE:
		return cell_text(finding_text(line->audit, finding,
					      PART_MESSAGE, scratch));
	case COLUMN_FIX:
		return cell_text(finding_text(line->audit, finding, PART_ADVICE,
					      scratch));
	case COLUMN_VERDICT:
		scratch->len = 0;
		verdict_put(scratch, line->audit, ' ');
		return cell_text(buffer_text(scratch));
	case COLUMN_SHARES:
		return standing_cell(line->audit, HARMS_SHARES);
	case COLUMN_CALLERS:
		return standing_cell(line->audit, HARMS_CALLERS);
	case COLUMN_TOTALS:
		return standing_cell(line->audit, HARMS_TOTALS);
	default:
		return cell_text(line->path);
	}
}

static void print_file(const struct audited_file *file, FILE *out)
{
	AUTO_FREE char *verdict = audit_verdict(file->audit);
	SCOPED(buffer_clear) struct buffer path = { 0 };
	SCOPED(buffer_clear) struct buffer text = { 0 };

	escape_for_terminal(&path, file->path);
	say_comment(out, "%s: %s", file->path, verdict);
	vec_each (finding, &file->audit->findings) {
		if (finding->severity > SEVERITY_NOTE)
			continue;
		fprintf(out, "%-7s %-17s %s\n",
			severity_names[finding->severity],
			audit_code_name(finding->code), buffer_text(&path));
		if (finding_is_alarm(finding))
			say_wrapped(out, "#   ", "#   ",
				    finding_text(file->audit, finding,
						 PART_HEADLINE, &text));
	}
	fputs("#\n", out);
}

// Among the rows if they take comments, and otherwise on standard error.
static void print_count_line(const struct audit_report *report,
			     const char *text, FILE *out)
{
	if (grid_takes_comments(report->opts))
		say_comment(out, "%s", text);
	else
		say_remark(report->opts, "%s", text);
}

static void print_counts(const struct audit_report *report, FILE *out)
{
	size_t counts[SEVERITY_COUNT][AUDIT_CODE_COUNT] = { 0 };
	size_t alarming = 0;

	vec_each (file, &report->files) {
		const struct finding *first = file->audit->findings.at;
		bool is_counted[SEVERITY_COUNT][AUDIT_CODE_COUNT] = { 0 };

		alarming += first && finding_is_alarm(first);
		vec_each (finding, &file->audit->findings) {
			bool *seen =
				&is_counted[finding->severity][finding->code];

			counts[finding->severity][finding->code] += !*seen;
			*seen = true;
		}
	}

	AUTO_FREE char *title = xasprintf(
		"Files: %zu, of which %zu with a warning or an error.",
		report->files.len, alarming);
	AUTO_FREE char *others =
		xasprintf("Passed over, as no profile that profkit reads: %s.",
			  COUNT(report->found.passed_over, "other file"));

	if (report->found.passed_over)
		print_count_line(report, others, out);
	print_count_line(report, title, out);
	for (enum severity severity = 0; severity <= SEVERITY_NOTE;
	     severity++) {
		for (enum audit_code code = 0; code < AUDIT_CODE_COUNT;
		     code++) {
			AUTO_FREE char *text = xasprintf(
				"%6zu %-7s %s", counts[severity][code],
				severity_names[severity],
				audit_code_name(code));

			if (counts[severity][code])
				print_count_line(report, text, out);
		}
	}
}

static void print_report(void *context, FILE *out)
{
	const struct audit_report *report = context;
	const struct options *opts = report->opts;
	const char *each_columns =
		grid_takes_comments(opts)
			? "severity,code,value,file,message,fix"
			: "severity,code,value,file,message,fix,verdict,shares,"
			  "callers,totals";
	const struct grid grid = { columns,
				   opts->audit.each
					   ? each_columns
					   : "severity,code,value,message,fix",
				   report->lines.len, cell_of,
				   .context = report };

	if (grid_takes_comments(opts) && !opts->audit.each)
		findings_print_verdict(report->files.at->audit, out);
	if (!grid_takes_comments(opts) || opts->table.grid.columns ||
	    opts->table.grid.sort || opts->table.grid.limit)
		grid_print(&grid, opts, out);
	else if (!opts->audit.each)
		findings_print_all(report->files.at->audit, out);
	else
		vec_each (file, &report->files)
			print_file(file, out);
	if (opts->audit.each)
		print_counts(report, out);
}

static struct error *explain(const char *name, FILE *out)
{
	enum audit_code code = 0;

	TRY(code_of("--explain", name, &code));

	AUTO_FREE char *heading = xasprintf("\n### %s\n", name);
	const char *start = strstr(audit_manual, heading);

	assert(start);

	const struct span rest = span_of(start + strlen("\n### "));
	const struct span entry =
		span_trim(span_first(rest, span_find(rest, "\n#")));

	fprintf(out, "%.*s\n", (int)entry.len, entry.at);
	return NULL;
}

static struct error *run_audit(struct invocation *call)
{
	const struct options *opts = call->opts;
	SCOPED(report_clear) struct audit_report report = { .opts = opts };

	if (opts->audit.explain)
		return explain(opts->audit.explain, call->out);
	TRY(read_policy(&report));
	if (opts->audit.each) {
		TRY(judge_each(&report));
	} else {
		vec_push(&report.files, (struct audited_file){ 0 });
		TRY(judge(opts, &opts->arguments, &report.files.at->audit));
	}
	call->status = collect_rows(&report);
	screen_show(opts, print_report, &report, call->out);
	return NULL;
}

static const struct example examples[] = {
	{ "see whether a profile can be trusted",
	  "profkit audit ./prog gmon.out" },
	{ "check its total against a run that took 8 s on one thread",
	  "profkit audit --wall 8 --threads 1 gmon.out" },
	{ "the same from what `time` printed",
	  "profkit audit --times time.txt gmon.out" },
	{ "in CI, on a machine that is often busy",
	  "profkit audit --allow blocked-time perf.data" },
	{ "judge every profile in and below a folder",
	  "profkit audit --each old/" },
	{ "read up on a finding", "profkit audit --explain inflated-total" },
	{ 0 },
};

const struct command audit_command = {
	.name = "audit",
	.arguments = "[PROGRAM] [PROFILE...]",
	.summary = "say how far a profile can be trusted",
	.description =
		"Checks a profile for the faults that make numbers wrong or "
		"misleading. It\n"
		"gives a verdict, then each finding with its fix. The exit "
		"status is 1 if\n"
		"there is a warning or an error.\n"
		"\n"
		"A gmon.out does not say how long its run took, so totals are "
		"checked only\n"
		"with --wall and --cpu, or --times. For several files these "
		"are the times of\n"
		"all their runs together; with --each, they are each file's.\n"
		"\n"
		"profkit-findings(7) lists every finding, and says when one is "
		"a "
		"warning.",
	.sets = READING_SETS | SET_BIT(SET_AUDIT) | SET_BIT(SET_TABLE),
	.columns = columns,
	.examples = examples,
	.run = run_audit,
};
