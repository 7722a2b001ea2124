#include "writers/group_remarks.h"

static const char *why_nothing(const struct profile *prof,
			       const struct group_rule *rule)
{
	if (rule->pattern)
		return "no function in the profile matches it";
	if (has_object_suffix(rule->what))
		return rule->matches
			       ? "none of its functions is in the profile, or "
				 "it was built with -flto, which hides them"
			       : "there is no such file";
	vec_each (module, &prof->modules)
		if (module->kind == MODULE_GMON && strstr(rule->what, ".so"))
			return "a gmon.out has no samples from shared "
			       "libraries; link with -static, or use 'profkit "
			       "record'";
	if (prof->sources.len)
		return "it is no module or source path of the profile, which "
		       "'flat --by module,file' lists";
	return "it is no module of the profile, which 'flat --by module' "
	       "lists; source paths need a build with -g";
}

// Without -g a source file's name is kept for its static functions alone.
static bool covers_only_statics(const struct profile *prof,
				const struct group_rule *rule)
{
	vec_each (frame, &prof->frames)
		if (rule->sources && rule->sources[frame->object] &&
		    !frame->file && !rule->matches)
			return true;
	return false;
}

static void remark_on_rule(const struct profile *prof,
			   const struct remarks *remarks,
			   const struct group_rule *rule,
			   const struct group_rule *twin)
{
	AUTO_FREE char *label =
		xasprintf("%s%s=%s", rule->group ? "--group " : "--mine",
			  profile_text(prof, rule->group), rule->what);

	if (rule->name_only && has_object_suffix(rule->what))
		remarks_add(remarks,
			    "%s: its function '%s' differs from the one that "
			    "ran, which was left out; was it rebuilt since?",
			    label, frame_name(prof, rule->name_only));
	else if (!rule->covers && !twin->covers)
		remarks_add(remarks, "%s matches nothing: %s", label,
			    why_nothing(prof, rule));
	else if (!rule->was_given && !twin->was_given)
		remarks_add(remarks,
			    "%s adds nothing: all of its code went to a WHAT "
			    "before it",
			    label);
	if (rule->contested)
		remarks_add(
			remarks,
			"%s got '%s' for coming first: another group's files "
			"hold it too, and without a binary built with -g "
			"nothing tells them apart",
			label, frame_name(prof, rule->contested));
	if (covers_only_statics(prof, rule))
		remarks_add(
			remarks,
			"%s has only the file's static functions, as it was "
			"built without -g; name its object file instead",
			label);
}

void groups_remark(const struct profile *prof, const struct remarks *remarks,
		   const struct groups *groups, const struct groups *other)
{
	for (size_t i = 0; i < groups->rules.len; i++)
		remark_on_rule(prof, remarks, &groups->rules.at[i],
			       &(other ? other : groups)->rules.at[i]);
}
