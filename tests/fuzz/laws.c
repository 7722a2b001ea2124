#include "tests/fuzz/laws.h"

#include "analysis/tally.h"
#include "symbolize/symbolizer.h"
#include "writers/audit/wording.h"
#include "writers/samples/write.h"

void law_broken(const char *claim)
{
	fprintf(stderr, "It is not true that %s.\n", claim);
	abort();
}

struct profile *laws_read(const struct span *inputs, size_t count,
			  struct detail detail)
{
	AUTO(profile_free) struct profile *prof = profile_new(detail);
	SCOPED(reading_clear) struct reading reading = { .prof = prof };

	for (size_t i = 0; i < count; i++) {
		AUTO(source_free)
		struct source *src = source_from_memory("input", inputs[i]);
		AUTO(error_free) struct error *err = read_source(&reading, src);

		if (err) {
			law(span_starts(span_of(err->message), "input: "),
			    "a refusal names its file");
			return NULL;
		}
	}
	return TAKE(prof);
}

static void write_with(void (*write)(const struct profile *, FILE *),
		       const struct profile *prof, struct buffer *text_out)
{
	AUTO_FREE char *text = NULL;
	size_t len = 0;
	FILE *file = xcheck(open_memstream(&text, &len));

	write(prof, file);
	law(!fclose(file), "a stream is written");
	text_out->len = 0;
	buffer_append(text_out, text, len);
}

void laws_write(const struct profile *prof, struct buffer *text_out)
{
	write_with(samples_write, prof, text_out);
}

void laws_pack(const struct profile *prof, struct buffer *bytes_out)
{
	write_with(samples_pack, prof, bytes_out);
}

static bool same_cost(struct cost a, struct cost b)
{
	return a.samples == b.samples && a.weight == b.weight &&
	       a.calls == b.calls;
}

static void check_rows(const struct profile *prof)
{
	struct cost sum = { 0 };

	vec_each (row, &prof->rows) {
		const struct context *context = row_context(prof, row);

		law(row->stack && context->event,
		    "a row has a stack and an event");
		law(!row->cost.samples ||
			    !(context->uncounted || context->arcs),
		    "arcs and uncounted rows hold no samples");
		cost_add(&sum, &row->cost);
	}
	law(same_cost(sum, prof->total), "rows add up to the total");
}

// The profile is written so, read again, and must give the same text.
static void check_round_trip(const struct profile *prof,
			     void (*write)(const struct profile *,
					   struct buffer *))
{
	SCOPED(buffer_clear) struct buffer first = { 0 };
	SCOPED(buffer_clear) struct buffer second = { 0 };

	laws_write(prof, &first);
	write(prof, &second);

	const struct span text = buffer_span(&first),
			  stored = buffer_span(&second);
	AUTO(profile_free)
	struct profile *copy = laws_read(&stored, 1, prof->detail);

	law(copy != NULL, "what is written in the sample format can be read");
	laws_write(copy, &second);
	if (same_cost(copy->total, prof->total) &&
	    span_equal(text, buffer_span(&second)))
		return;
	fprintf(stderr, "Written first:\n%s\nWritten again:\n%s\n",
		buffer_text(&first), buffer_text(&second));
	law_broken("a profile survives the sample format unchanged");
}

static void check_sample_format(const struct profile *prof)
{
	check_round_trip(prof, laws_write);
	check_round_trip(prof, laws_pack);
}

// Paths in the input lead nowhere, since that folder holds no binary. Naming a
// program spares a gmon.out the search of every folder nearby.
static void symbolize(struct profile *prof)
{
	const struct symbolizer_options options = {
		.sysroot = "testdata/stack-text",
		.binaries = { (const char *[]){ "/bin/true" },
			      .len = prof->modules.len > 1 &&
				     module_is_gmon(&prof->modules.at[1]) },
	};
	AUTO(symbolizer_free) struct symbolizer *sym = NULL;
	const struct cost before = prof->total;

	law(!symbolizer_new(prof, &options, &sym), "the symbolizer starts");
	symbolizer_run(sym);
	law(same_cost(before, prof->total), "naming changes no total");
}

static void check_table(const struct profile *prof, uint32_t keys)
{
	const struct query query = { { .keys = keys | KEY_BIT(KEY_EVENT) },
				     .totals = true };
	AUTO(tally_free) struct tally *tally = tally_new(prof, &query);
	struct cost sum = { 0 };

	vec_each (entry, &tally->entries)
		cost_add(&sum, &entry->self);
	law(sum.samples == prof->total.samples &&
		    sum.weight == prof->total.weight,
	    "a table's rows add up to the total");
}

static void check_audit(const struct profile *prof)
{
	const struct audit_request request = { prof, .event = events_choose(
							     prof, NULL) };
	AUTO(audit_free) struct audit *audit = audit_new(&request);
	SCOPED(buffer_clear) struct buffer text = { 0 };

	vec_each (finding, &audit->findings)
		law(finding_text(audit, finding, PART_FIX, &text) ||
			    !finding_is_alarm(finding),
		    "every warning and error has a fix");
}

bool laws_check(struct span input)
{
	AUTO(profile_free)
	struct profile *prof = laws_read(&input, 1, FULL_DETAIL);
	AUTO(profile_free)
	struct profile *leaves = laws_read(&input, 1, (struct detail){ 0 });

	if (!prof)
		return false;
	law(leaves && same_cost(leaves->total, prof->total),
	    "less detail changes no total");
	check_rows(prof);
	check_rows(leaves);
	check_sample_format(prof);
	symbolize(prof);
	check_sample_format(prof);
	check_table(prof, KEY_BIT(KEY_FUNCTION));
	check_table(prof, (KEY_BIT(KEY_COUNT) - 1) & ~KEY_BIT(KEY_GROUP));
	check_audit(prof);
	return true;
}
