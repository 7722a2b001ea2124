#include "writers/audit/verdict.h"

#include <ctype.h>

static const struct verdict_part {
	enum harm harm;
	const char *name;
} parts[] = {
	{ HARMS_SHARES, "shares" },
	{ HARMS_CALLERS, "callers" },
	{ HARMS_TOTALS, "totals" },
};

// Moves the sentence to the verdict, if it has any words.
static void end_sentence(struct buffer *out, struct buffer *sentence, char gap)
{
	if (!sentence->len)
		return;
	if (out->len)
		buffer_putc(out, gap);
	sentence->at[0] = (char)toupper(sentence->at[0]);
	buffer_printf(out, "%s.", buffer_text(sentence));
	sentence->len = 0;
}

// Returns the parts that it names.
static uint32_t put_trusted(struct buffer *out, const struct audit *audit)
{
	uint32_t trusted = 0;

	if (audit_trusts_calls(audit))
		buffer_puts(out, "call counts can be trusted");
	if (audit_trusts_modules(audit))
		buffer_puts(out, "shares by module can be trusted");
	for (size_t i = 0; i < ARRAY_LEN(parts); i++) {
		if (audit_ruling(audit, parts[i].harm).standing !=
		    STANDING_TRUSTED)
			continue;
		buffer_printf(out, "%s%s can be trusted", out->len ? "; " : "",
			      parts[i].name);
		trusted |= parts[i].harm;
	}
	return trusted | (audit_trusts_modules(audit) ? HARMS_SHARES : 0U);
}

// Those that begin with the same verb share it.
static void put_caveats(struct buffer *out, const struct audit *audit,
			uint32_t trusted)
{
	static const char *const verbs[] = { "omit", "include", "assume" };

	for (size_t i = 0; i < ARRAY_LEN(verbs); i++) {
		bool has_verb = false;

		vec_each (finding, &audit->findings) {
			vec_each (said, &finding->said) {
				if (!(statement_caveat_on(said->id) & trusted))
					continue;

				struct span rest =
					words_for(said->id, "caveat");

				if (!span_is(span_word(&rest), verbs[i]))
					continue;
				if (has_verb)
					buffer_puts(out, " and");
				else
					buffer_printf(out, "%s %s",
						      out->len ? ", and"
							       : "but they",
						      verbs[i]);
				buffer_printf(out, " %.*s",
					      SPAN_ARG(span_trim(rest)));
				has_verb = true;
			}
		}
	}
}

// Names the parts from `first` on that have this ruling, and returns them.
static uint32_t put_doubted(struct buffer *out, const struct audit *audit,
			    struct ruling ruling, size_t first, bool with_code)
{
	static const char *const words[] = {
		[STANDING_UNCHECKED] = "are unchecked",
		[STANDING_MISLEADING] = "may mislead",
		[STANDING_WRONG] = "cannot be trusted",
	};
	SCOPED(buffer_clear) struct buffer reason = { 0 };
	uint32_t named = 0;

	finding_put_reason(&reason, audit, ruling.reason);
	for (size_t i = first; i < ARRAY_LEN(parts); i++) {
		if (audit_ruling(audit, parts[i].harm).reason != ruling.reason)
			continue;
		buffer_printf(out, "%s%s", named ? " and " : "", parts[i].name);
		if (parts[i].harm == HARMS_SHARES &&
		    audit_trusts_modules(audit))
			buffer_puts(out, " by function");
		named |= parts[i].harm;
	}
	buffer_printf(out, " %s%s%s", words[ruling.standing],
		      reason.len ? ": " : "", buffer_text(&reason));
	if (with_code && ruling.reason->severity != SEVERITY_SKIPPED)
		buffer_printf(out, " (%s)",
			      audit_code_name(ruling.reason->code));
	return named;
}

static void put_verdict(struct buffer *out, const struct audit *audit, char gap,
			bool with_codes)
{
	SCOPED(buffer_clear) struct buffer sentence = { 0 };
	const uint32_t trusted = put_trusted(&sentence, audit);
	uint32_t named = 0;

	end_sentence(out, &sentence, gap);
	put_caveats(&sentence, audit, trusted);
	end_sentence(out, &sentence, gap);
	for (enum standing standing = STANDING_WRONG;
	     standing > STANDING_TRUSTED; standing--) {
		for (size_t i = 0; i < ARRAY_LEN(parts); i++) {
			const struct ruling ruling =
				audit_ruling(audit, parts[i].harm);

			if (ruling.standing != standing ||
			    named & parts[i].harm)
				continue;
			named |= put_doubted(&sentence, audit, ruling, i,
					     with_codes);
			end_sentence(out, &sentence, gap);
		}
	}
}

void verdict_put(struct buffer *out, const struct audit *audit, char gap)
{
	put_verdict(out, audit, gap, true);
}

void verdict_put_without_codes(struct buffer *out, const struct audit *audit)
{
	put_verdict(out, audit, ' ', false);
}

char *audit_verdict(const struct audit *audit)
{
	struct buffer out = { 0 };

	verdict_put(&out, audit, ' ');
	return buffer_take(&out);
}
