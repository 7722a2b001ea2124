#include "cli/say.h"

#include "cli/output.h"
#include "cli/screen.h"

void say_message(const char *text)
{
	output_make_way_for_message();
	say_line(stderr, "profkit: ", text);
}

void say_error(const struct error *err)
{
	say_message(err->message);
	while ((err = err->more))
		say_line(stderr, "  ", err->message);
}

static void say_taken(void *unused, const char *text)
{
	(void)unused;
	say_message(text);
}

const struct remarks *remarks_of(const struct options *opts)
{
	static const struct remarks to_standard_error = { .take = say_taken };

	if (opts->quiet)
		return NULL;
	return opts->screen ? &opts->screen->remarks : &to_standard_error;
}
