// What an export tells of the machine that it was made on.
#include <sys/stat.h>

#include "model/labels.h"
#include "writers/export/export.h"

// Of enum export_content, what the profile has.
static unsigned profile_contents(const struct profile *prof)
{
	unsigned found = 0;

	vec_each (frame, &prof->frames)
		found |= strchr(profile_text(prof, frame->file), '/')
				 ? HOLDS_PATHS
				 : 0;
	vec_each (module, &prof->modules)
		found |= module->binary || strchr(profile_text(prof,
							       module->path),
						  '/')
				 ? HOLDS_PATHS
				 : 0;
	vec_each (context, &prof->contexts) {
		found |= context->thread ? HOLDS_THREADS : 0;
		found |= context->labels ? HOLDS_LABELS : 0;
		found |= label_value(prof, context->labels, LABEL_WAITS_ON)
				 ? HOLDS_WAITS
				 : 0;
		found |= label_value(prof, context->labels, LABEL_COMMAND)
				 ? HOLDS_COMMANDS
				 : 0;
	}
	return found;
}

static void remark_on_withheld(const struct export_job *job)
{
	const size_t count = job->excerpts->withheld.len;

	if (count)
		remarks_add(
			job->remarks,
			"the page leaves out the text of %s%s, since nothing "
			"shows it to be source code of the profiled program; "
			"if it is, name its folder with --source-path",
			profile_text(job->prof, job->excerpts->withheld.at[0]),
			count > 1 ? " and others" : "");
}

void export_remark_on_contents(const struct export_job *job,
			       const struct export_format *format,
			       const char *path)
{
	const unsigned holds = format->holds & profile_contents(job->prof);
	const size_t quoted = job->excerpts->shown.len;
	AUTO_FREE char *excerpts = xasprintf("excerpts of %zu source file%s",
					     quoted, quoted == 1 ? "" : "s");
	const char *const parts[] = {
		holds & HOLDS_THREADS ? "thread names" : NULL,
		holds & HOLDS_PATHS ? "file paths" : NULL,
		holds & HOLDS_WAITS
			? "the files and network addresses that were waited on"
			: NULL,
		holds & HOLDS_COMMANDS ? "command lines" : NULL,
		holds & HOLDS_LABELS ? "all labels" : NULL,
		job->roots ? "the values of --root" : NULL,
		quoted ? excerpts : NULL,
	};
	SCOPED(buffer_clear) struct buffer list = { 0 };
	struct stat status;

	for (size_t i = 0; i < ARRAY_LEN(parts); i++)
		if (parts[i])
			buffer_printf(&list, ", %s", parts[i]);
	if (!fstat(fileno(job->out), &status) && S_ISREG(status.st_mode))
		remarks_add(job->remarks, "%s holds function names%s",
			    path && strcmp(path, "-") != 0 ? path
							   : "the export",
			    list.len ? buffer_text(&list) : " and their costs");
	remark_on_withheld(job);
}
