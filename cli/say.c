#include "cli/say.h"

#include "cli/output.h"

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

const struct remarks *remarks_of(const struct options *opts)
{
	static const struct remarks to_standard_error = { .take = say_message };

	return opts->quiet ? NULL : &to_standard_error;
}
