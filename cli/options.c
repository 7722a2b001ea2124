// getopt_long would take any unique prefix of a name, so that a new option
// could break a script. Names are matched whole here, but for gprof's own.
#include "cli/options.h"

#include "base/duration.h"
#include "cli/gprof_flags.h"

static void *member_of(struct options *opts, const struct option_spec *spec)
{
	return (char *)opts + spec->member_off;
}

void options_clear(struct options *opts)
{
	vec_clear(&opts->arguments);
	vec_clear(&opts->given);
	for (const struct option_spec *spec = option_specs; spec->name; spec++)
		if (spec->kind == OPTION_LIST || spec->kind == OPTION_WORDS)
			vec_clear((text_vec *)member_of(opts, spec));
}

// The audit asks for USER+SYS, which may be typed as it stands.
static bool parse_sum(struct span text, uint64_t *ns_out)
{
	uint64_t part_ns = 0;

	if (span_ends(text, "+"))
		return false;
	*ns_out = 0;
	do {
		if (!duration_parse(span_cut(&text, '+'), &part_ns))
			return false;
		*ns_out = MIN(*ns_out + part_ns, (uint64_t)INT64_MAX);
	} while (text.len);
	return true;
}

struct error *options_duration(const char *name, const char *text,
			       uint64_t *ns_out)
{
	if (parse_sum(span_of(text), ns_out))
		return NULL;
	return error_new("--%s: '%s' is not a time; write it as 8, 8.2s, "
			 "250ms, 1m31s or 1:31",
			 name, text);
}

static struct error *store(struct options *opts, const struct option_spec *spec,
			   const char *value)
{
	void *member = member_of(opts, spec);
	bool is_positive = false;

	switch (spec->kind) {
	case OPTION_FLAG:
		*(bool *)member = true;
		return NULL;
	case OPTION_TEXT:
		*(const char **)member = value;
		return NULL;
	case OPTION_LIST:
	case OPTION_WORDS:
		vec_push((text_vec *)member, value);
		return NULL;
	case OPTION_DURATION:
		TRY(options_duration(spec->name, value, member));
		is_positive = *(uint64_t *)member;
		break;
	case OPTION_WHOLE:
		is_positive = span_to_u64(span_of(value), member) &&
			      *(uint64_t *)member;
		break;
	case OPTION_NUMBER:
		is_positive = span_to_decimal(span_of(value), member) &&
			      *(double *)member > 0;
		break;
	}
	if (is_positive)
		return NULL;
	return error_new("--%s needs a %s above zero, not '%s'", spec->name,
			 spec->kind == OPTION_WHOLE ? "whole number" : "number",
			 value);
}

struct option_parser {
	char **words, **end;
	uint32_t sets;
	const char *command;
	struct options *opts;
	bool runs_command;
};

// By its letter if that is not zero, else by its name.
static const struct option_spec *find_spec(uint32_t sets, char letter,
					   struct span name)
{
	for (const struct option_spec *spec = option_specs; spec->name; spec++)
		if (sets & SET_BIT(spec->set) &&
		    (letter ? spec->letter == letter
			    : span_is(name, spec->name)))
			return spec;
	return NULL;
}

static struct error *unknown_option(const struct option_parser *parser,
				    const char *dashes, struct span name)
{
	struct error *err = error_new("%s has no option %s%.*s",
				      parser->command, dashes, SPAN_ARG(name));
	const char *advice = gprof_flag_advice(dashes, name);
	const char *nearest = NULL;

	if (advice &&
	    parser->sets & (SET_BIT(SET_GPROF) | SET_BIT(SET_INSPECT)))
		return error_add_line(err, "That is gprof's. %s", advice);
	for (const struct option_spec *spec = option_specs;
	     spec->name && name.len > 2; spec++)
		if (parser->sets & SET_BIT(spec->set) &&
		    (!strncmp(spec->name, name.at, name.len) ||
		     span_starts(name, spec->name)) &&
		    (!nearest || strlen(spec->name) < strlen(nearest)))
			nearest = spec->name;
	if (nearest)
		return error_add_line(err, "Did you mean --%s?", nearest);
	return error_add_line(err, "'profkit %s --help' lists its options.",
			      parser->command);
}

static bool is_option(const char *word)
{
	return word[0] == '-' && word[1];
}

static void take_words(struct option_parser *parser,
		       const struct option_spec *spec)
{
	while (parser->words < parser->end && !is_option(*parser->words))
		vec_push((text_vec *)member_of(parser->opts, spec),
			 *parser->words++);
}

// `attached` is the value in the option's own word, or null.
static struct error *take_option(struct option_parser *parser,
				 const struct option_spec *spec,
				 const char *attached)
{
	if (spec->kind == OPTION_FLAG && attached)
		return error_new("--%s takes no value", spec->name);
	if (spec->value && !attached) {
		if (parser->words == parser->end ||
		    (spec->kind == OPTION_WORDS && is_option(*parser->words)))
			return error_new("--%s needs a value: --%s %s",
					 spec->name, spec->name, spec->value);
		attached = *parser->words++;
	}
	// The word would be run as the command.
	if (spec->kind != OPTION_FLAG && !attached && parser->runs_command &&
	    parser->end - parser->words > 1 && !is_option(parser->words[0]) &&
	    !strcmp(parser->words[1], "--"))
		return error_new(
			"--%s takes its value after an equals sign: --%s=%s",
			spec->name, spec->name, parser->words[0]);
	vec_push(&parser->opts->given, (struct given_option){ spec, attached });
	TRY(store(parser->opts, spec, attached ?: ""));
	if (spec->kind == OPTION_WORDS)
		take_words(parser, spec);
	return NULL;
}

static struct error *take_long(struct option_parser *parser, const char *word)
{
	const char *equals = strchrnul(word, '=');
	struct span name = { word, (size_t)(equals - word) };

	if (parser->sets & SET_BIT(SET_GPROF) &&
	    !find_spec(parser->sets, 0, name))
		name = gprof_flag_in_full(name);

	const struct option_spec *spec = find_spec(parser->sets, 0, name);

	if (!spec)
		return unknown_option(parser, "--", name);
	return take_option(parser, spec, *equals ? equals + 1 : NULL);
}

static struct error *take_letters(struct option_parser *parser,
				  const char *letters)
{
	for (; *letters; letters++) {
		const struct span name = { letters, 1 };
		const struct option_spec *spec =
			find_spec(parser->sets, *letters, name);

		if (!spec)
			return unknown_option(parser, "-", name);
		parser->opts->short_help |= *letters == 'h';
		if (spec->kind != OPTION_FLAG)
			return take_option(parser, spec,
					   letters[1] ? letters + 1 : NULL);
		TRY(take_option(parser, spec, NULL));
	}
	return NULL;
}

struct error *options_parse(int argc, char **argv, uint32_t sets,
			    bool stop_at_argument, struct options *opts_out)
{
	struct option_parser parser = {
		argv + 1, argv + argc, sets, argv[0], opts_out, stop_at_argument
	};
	bool options_ended = false;

	while (parser.words < parser.end) {
		const char *word = *parser.words++;

		if (options_ended || !is_option(word)) {
			vec_push(&opts_out->arguments, word);
			options_ended |= stop_at_argument;
		} else if (word[1] != '-') {
			TRY(take_letters(&parser, word + 1));
		} else if (word[2]) {
			TRY(take_long(&parser, word + 2));
		} else {
			options_ended = true;
		}
	}
	return NULL;
}
