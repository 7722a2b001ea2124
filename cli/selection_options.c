#include "cli/selection_options.h"

#include "base/escape.h"
#include "model/labels.h"

static struct error *parse_states(const char *text, struct filter *filter)
{
	struct span rest = span_of(text);

	do {
		const struct span name = span_cut(&rest, ',');
		const int state = SPAN_INDEX(name, state_names);

		if (state < 0)
			return error_new("--state: there is no state '%.*s'; "
					 "use running, runnable or blocked",
					 SPAN_ARG(name));
		filter->states |= UINT32_C(1) << state;
	} while (rest.len);
	return NULL;
}

// Appends an option as it would be typed. A flag's value is empty.
static void put_option(struct buffer *words, const struct option_spec *spec,
		       const char *value)
{
	buffer_printf(words, "%s--%s", words->len ? " " : "", spec->name);
	if (!spec->value && !*value)
		return;
	buffer_putc(words, spec->value ? ' ' : '=');
	escape_word_for_shell(words, value);
}

// Null if no option of the set was given.
static char *words_of(const struct options *opts)
{
	struct buffer words = { 0 };

	for (const struct option_spec *spec = option_specs; spec->name;
	     spec++) {
		const void *member = (const char *)opts + spec->member_off;

		if (spec->set != SET_SELECT)
			continue;
		if (spec->kind == OPTION_LIST)
			vec_each (value, (const text_vec *)member)
				put_option(&words, spec, *value);
		else if (spec->kind == OPTION_FLAG && *(const bool *)member)
			put_option(&words, spec, "");
		else if (spec->kind == OPTION_TEXT && *(char *const *)member)
			put_option(&words, spec, *(char *const *)member);
	}
	return words.len ? buffer_take(&words) : NULL;
}

// `value` is the option's, of which `text` is the pattern.
static struct error *add_test(struct filter *filter, enum filter_kind kind,
			      struct span key, const char *option,
			      const char *value, struct span text)
{
	struct pattern *pattern = NULL;

	TRY(error_prefix(pattern_new(text, &pattern), "--%s", option));
	vec_push(&filter->tests,
		 (struct filter_test){
			 .kind = kind,
			 .key = key.len ? span_dup(key) : NULL,
			 .pattern = pattern,
			 .words = xasprintf("--%s '%s'", option, value) });
	return NULL;
}

static struct error *add_label_test(struct filter *filter, const char *value)
{
	struct span text = span_of(value);
	struct span key = span_cut(&text, '=');

	span_skip(&key, LABEL_KEY_PREFIX);
	if (!key.len || !strchr(value, '='))
		return error_new("--label needs KEY=RE, such as process=cc1, "
				 "not '%s'",
				 value);
	return add_test(filter, FILTER_KEY, key, "label", value, text);
}

static struct error *add_tests(const struct options *opts,
			       struct filter *filter)
{
	// The options of FILTER_KEY are named after their keys.
	const struct {
		const char *option;
		enum filter_kind kind;
		const text_vec *values;
	} lists[] = {
		{ "focus", FILTER_FOCUS, &opts->select.focus },
		{ "ignore", FILTER_IGNORE, &opts->select.ignore },
		{ "hide", FILTER_HIDE, &opts->select.hide },
		{ "module", FILTER_MODULE, &opts->select.module },
		{ "thread", FILTER_KEY, &opts->select.thread },
		{ LABEL_SYSCALL, FILTER_KEY, &opts->select.syscall },
		{ "run", FILTER_KEY, &opts->select.run },
	};

	for (size_t i = 0; i < ARRAY_LEN(lists); i++) {
		const char *key =
			lists[i].kind == FILTER_KEY ? lists[i].option : "";

		vec_each (value, lists[i].values)
			TRY(add_test(filter, lists[i].kind, span_of(key),
				     lists[i].option, *value, span_of(*value)));
	}
	vec_each (value, &opts->select.labels)
		TRY(add_label_test(filter, *value));
	return NULL;
}

// A minus sign counts back from the end.
static struct error *parse_time(const char *name, const char *text,
				uint64_t *ns_out, bool *is_back_out)
{
	*is_back_out = *text == '-';
	TRY(options_duration(name, text + *is_back_out, ns_out));
	if (*is_back_out && !*ns_out)
		return error_new("--%s %s: a time before the end must be above "
				 "zero",
				 name, text);
	return NULL;
}

static struct error *parse_times(const struct options *opts,
				 struct filter *filter)
{
	if (opts->select.from)
		TRY(parse_time("from", opts->select.from, &filter->from_ns,
			       &filter->from_is_back));
	if (!opts->select.until)
		return NULL;
	TRY(parse_time("until", opts->select.until, &filter->until_ns,
		       &filter->until_is_back));
	if (filter->until_is_back
		    ? filter->from_is_back &&
			      filter->from_ns <= filter->until_ns
		    : filter->until_ns <=
			      (filter->from_is_back ? 0 : filter->from_ns))
		return error_new(
			"--until %s leaves no time: it must be later than %s",
			opts->select.until,
			opts->select.from ? "--from" : "the start");
	return NULL;
}

struct error *selection_of(const struct options *opts,
			   struct selection *selection_out)
{
	struct filter *filter = &selection_out->filter;

	selection_out->words = words_of(opts);
	selection_out->critical_path = opts->select.critical_path;
	selection_out->collapse_recursion = opts->select.collapse_recursion;
	selection_out->only_mine = opts->select.mine.len;
	selection_out->mine =
		(struct mine_request){ opts->select.mine, opts->source_paths,
				       opts->source_maps };
	// No thread on the path is idle, though it may seem so there.
	filter->busy = opts->select.busy && !opts->select.critical_path;
	TRY(add_tests(opts, filter));
	vec_each (text, &opts->select.state)
		TRY(parse_states(*text, filter));
	return parse_times(opts, filter);
}
