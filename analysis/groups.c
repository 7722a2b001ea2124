#include "analysis/groups.h"

#include <fnmatch.h>

#include "model/runtime.h"

#define PATTERN_PREFIX "re:"

void groups_clear(struct groups *groups)
{
	vec_each (rule, &groups->rules) {
		free(rule->what);
		pattern_free(rule->pattern);
		free(rule->matches);
		free(rule->sources);
		free(rule->module);
	}
	vec_clear(&groups->rules);
	free(TAKE(groups->group_of_frame));
}

// In a pattern, a comma that is escaped or in brackets does not end the WHAT.
static struct span cut_what(struct span *rest)
{
	size_t len = 0;

	if (!span_starts(*rest, PATTERN_PREFIX))
		return span_cut(rest, ',');
	for (int depth = 0;
	     len < rest->len && (depth > 0 || rest->at[len] != ','); len++) {
		const char c = rest->at[len];

		depth +=
			(strchr("([{", c) != NULL) - (strchr(")]}", c) != NULL);
		len += c == '\\';
	}

	const struct span what = span_first(*rest, len);

	*rest = span_after(*rest, len + 1);
	return what;
}

struct error *groups_add(struct groups *groups, str_id group, struct span whats)
{
	while (whats.len) {
		const struct span what = cut_what(&whats);
		struct group_rule rule = { .group = group };

		if (!what.len)
			continue;
		if (span_starts(what, PATTERN_PREFIX))
			TRY(pattern_new(
				span_after(what, strlen(PATTERN_PREFIX)),
				&rule.pattern));
		rule.what = span_dup(what);
		vec_push(&groups->rules, rule);
	}
	return NULL;
}

struct error *groups_parse(struct groups *groups, struct profile *prof,
			   const char *text)
{
	struct span rest = span_of(text);
	const struct span name = span_cut(&rest, '=');

	if (!name.len || !rest.len)
		return error_new("expected NAME=WHAT, such as lib=libfoo.a or "
				 "io=re:^read");
	return groups_add(groups, profile_intern(prof, name), rest);
}

// "libc" and "libc.so" both name libc.so.6; "kernel" names [kernel].
static bool names_module(const char *wanted, const char *module)
{
	const bool is_bracketed = *module == '[';
	const char *bare = module + (is_bracketed && *wanted != '[');

	if (!span_starts(span_of(bare), wanted))
		return *module && *wanted != '[' && !fnmatch(wanted, module, 0);

	const char *rest = bare + strlen(wanted);

	return !*rest || (is_bracketed && !strcmp(rest, "]")) ||
	       span_starts(span_of(rest), ".so") ||
	       (strstr(module, ".so") && strchr(".-", *rest) &&
		is_digit(rest[1]));
}

// A frame, as the rules see it.
struct grouped_frame {
	const struct profile *prof;
	uint32_t frame;
	const char *module;
	str_id file, unit;
	// It is a system header's, and that counts.
	bool is_from_header;
	// The strongest match that counts, or MATCH_NONE.
	origin_match_t best;
};

static bool has_best_match(const struct group_rule *rule,
			   const struct grouped_frame *subject)
{
	return rule->matches && subject->best &&
	       rule->matches[subject->frame] == subject->best;
}

static bool covers(const struct group_rule *rule,
		   const struct grouped_frame *subject)
{
	if (rule->pattern)
		return pattern_matches_frame(rule->pattern, subject->prof,
					     subject->frame);
	if (subject->is_from_header)
		return rule->sources && rule->sources[subject->file];
	if (rule->module && names_module(rule->module, subject->module))
		return true;
	// A folder's object files speak only for code that has no lines.
	if (rule->sources && subject->file)
		return rule->sources[subject->file];
	return has_best_match(rule, subject);
}

static struct grouped_frame subject_of(const struct groups *groups,
				       const struct profile *prof,
				       uint32_t frame)
{
	const struct frame *f = &prof->frames.at[frame];
	struct grouped_frame subject = {
		prof,
		frame,
		function_module(prof, f->function),
		f->file,
		.unit = groups->follows_lines && f->file ? 0 : f->object,
	};

	subject.is_from_header =
		groups->follows_lines && f->file &&
		!runtime_module(subject.module) &&
		runtime_is_system_source(profile_text(prof, f->file));
	vec_each (rule, &groups->rules)
		if (rule->matches)
			subject.best = MAX(subject.best, rule->matches[frame]);
	if (subject.best == MATCH_NAME_ONLY && !groups->accepts_other_builds)
		subject.best = MATCH_NONE;
	return subject;
}

static struct group_rule *rule_for(struct groups *groups,
				   const struct grouped_frame *subject)
{
	struct group_rule *first = NULL;

	vec_each (rule, &groups->rules) {
		if (rule->matches && !subject->best &&
		    rule->matches[subject->frame] == MATCH_NAME_ONLY)
			rule->name_only = subject->frame;
		if (!covers(rule, subject))
			continue;
		rule->covers = true;
		if (!first)
			first = rule;
		else if (rule->group != first->group &&
			 has_best_match(rule, subject) &&
			 has_best_match(first, subject))
			first->contested = subject->frame;
	}
	vec_each (rule, &groups->rules)
		if (rule->sources && rule->sources[subject->unit]) {
			rule->covers = true;
			first = first ? first : rule;
		}
	return first;
}

static void assign_location(struct groups *groups, const struct profile *prof,
			    const struct location *location, str_id other)
{
	for (uint32_t frame = location->frame;
	     frame && !groups->group_of_frame[frame];
	     frame = prof->frames.at[frame].outer) {
		const struct grouped_frame subject =
			subject_of(groups, prof, frame);
		struct group_rule *rule = rule_for(groups, &subject);

		groups->group_of_frame[frame] = rule ? rule->group : other;
		if (rule)
			rule->was_given = true;
	}
}

struct error *groups_assign(struct groups *groups, struct profile *prof)
{
	const str_id other = profile_string(prof, OTHER_GROUP);
	AUTO_FREE bool *seen = xcalloc(prof->stacks.len, sizeof(*seen));

	groups->group_of_frame = xcalloc(prof->frames.len, sizeof(str_id));
	vec_each (row, &prof->rows)
		for (uint32_t stack = row->stack; stack && !seen[stack];
		     stack = prof->stacks.at[stack].caller) {
			seen[stack] = true;
			assign_location(groups, prof,
					stack_location(prof, stack), other);
		}
	vec_each (rule, &groups->rules)
		if (rule->pattern)
			TRY(pattern_check(rule->pattern));
	return NULL;
}

bool has_object_suffix(const char *path)
{
	static const char *const suffixes[] = { ".o", ".a", ".obj", ".lib",
						".rlib" };
	const char *dot = strrchr(path, '.');

	return dot && SPAN_INDEX(span_of(dot), suffixes) >= 0;
}
