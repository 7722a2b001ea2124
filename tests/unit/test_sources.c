#include "tests/support/check.h"

#include <fcntl.h>
#include <ftw.h>
#include <stdio.h>
#include <unistd.h>

#include "base/file.h"
#include "symbolize/find/sources.h"

#define BUILT 1000000

struct lab {
	char folder[32];
	struct profile *prof;
	uint32_t module;
};

static void write_file(const char *path, time_t mtime)
{
	const struct timespec times[2] = { { mtime, 0 }, { mtime, 0 } };

	for (const char *slash = path; (slash = strchr(slash, '/')); slash++) {
		AUTO_FREE char *folder = xstrndup(path, (size_t)(slash - path));

		mkdir(folder, 0700);
	}

	SCOPED(file_close) int fd = creat(path, 0600);

	assert_int_equal(futimens(fd, times), 0);
}

static int enter_lab(void **state)
{
	struct lab *lab = xcalloc(1, sizeof(*lab));

	*lab = (struct lab){ "/tmp/sources-XXXXXX", profile_new(FULL_DETAIL),
			     0 };
	*state = lab;
	if (!mkdtemp(lab->folder) || chdir(lab->folder))
		return -1;
	write_file("bin/prog", BUILT);
	lab->module = profile_module(
		lab->prof, &(struct module){ .kind = MODULE_FILE,
					     .status = BINARY_PROVED,
					     .binary = profile_string(
						     lab->prof, "bin/prog") });
	return 0;
}

static int remove_entry(const char *path,
			const struct stat *status __attribute__((unused)),
			int kind __attribute__((unused)),
			struct FTW *place __attribute__((unused)))
{
	return remove(path);
}

static int leave_lab(void **state)
{
	AUTO_FREE struct lab *lab = *state;

	profile_free(lab->prof);
	return chdir("/") ||
	       nftw(lab->folder, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}

static void mention(struct lab *lab, const char *path)
{
	const struct frame frame = { .file = profile_string(lab->prof, path) };

	profile_named(lab->prof, lab->module, profile_frame(lab->prof, &frame));
}

static void find(struct lab *lab, const char *folder, const char *map)
{
	const text_vec folders = { &folder, folder != NULL, 0 };
	const text_vec maps = { &map, map != NULL, 0 };

	sources_find(lab->prof, &folders, &maps, 0);
}

static const struct source_file *source(struct lab *lab, const char *path)
{
	return profile_source(lab->prof, profile_string(lab->prof, path));
}

#define assert_source(lab, path, member, wanted) \
	assert_string_equal(                     \
		profile_text((lab)->prof, source(lab, path)->member), wanted)

static void the_longest_suffix_wins_and_a_tie_is_kept(void **state)
{
	struct lab *lab = *state;

	write_file("tree/aa/io.c", BUILT);
	write_file("tree/net/io.c", BUILT);
	write_file("tree/subnet/io.c", BUILT);
	write_file("tree/one/main.c", BUILT);
	write_file("tree/two/main.c", BUILT);
	mention(lab, "/gone/build/../net/./io.c");
	mention(lab, "C:\\src\\main.c");
	find(lab, "tree", NULL);
	assert_source(lab, "/gone/build/../net/./io.c", found, "tree/net/io.c");
	assert_source(lab, "/gone/build/../net/./io.c", rival, "");
	assert_source(lab, "C:\\src\\main.c", found, "tree/one/main.c");
	assert_source(lab, "C:\\src\\main.c", rival, "tree/two/main.c");
}

static void a_file_does_not_stand_in_for_its_namesake(void **state)
{
	struct lab *lab = *state;

	write_file("tree/a/util.c", BUILT);
	mention(lab, "/gone/a/util.c");
	mention(lab, "/gone/b/util.c");
	find(lab, "tree/a", NULL);
	assert_source(lab, "/gone/a/util.c", found, "tree/a/util.c");
	assert_int_equal(source(lab, "/gone/b/util.c")->status, SOURCE_MISSING);
	assert_source(lab, "/gone/b/util.c", tried,
		      "/gone/b/util.c, below tree/a, near the profile");
}

static void a_map_rewrites_whole_components_only(void **state)
{
	struct lab *lab = *state;

	write_file("new/x.c", BUILT);
	write_file("new/er/x.c", BUILT);
	mention(lab, "/old/x.c");
	mention(lab, "/older/x.c");
	mention(lab, "er/x.c");
	find(lab, NULL, "/old/=new");
	assert_source(lab, "/old/x.c", found, "new/x.c");
	assert_source(lab, "/older/x.c", tried, "/older/x.c, near the profile");
	assert_source(lab, "er/x.c", tried,
		      "er/x.c, bin/er/x.c, near the profile");
	find(lab, NULL, ".=new");
	assert_source(lab, "er/x.c", found, "new/er/x.c");
}

static void an_edited_file_is_marked_and_gives_way(void **state)
{
	struct lab *lab = *state;

	write_file("src/x.c", BUILT + 1);
	write_file("kept/x.c", BUILT - 1);
	mention(lab, "src/x.c");
	find(lab, NULL, NULL);
	assert_int_equal(source(lab, "src/x.c")->status, SOURCE_CHANGED);
	find(lab, "kept", NULL);
	assert_int_equal(source(lab, "src/x.c")->status, SOURCE_FOUND);
	assert_source(lab, "src/x.c", found, "kept/x.c");
}

static void a_fifo_is_no_source(void **state)
{
	struct lab *lab = *state;

	assert_int_equal(mkfifo("pipe.c", 0600), 0);
	mention(lab, "pipe.c");
	find(lab, ".", NULL);
	assert_int_equal(source(lab, "pipe.c")->status, SOURCE_MISSING);
}

static void write_source(const char *path, const char *text)
{
	write_file(path, BUILT);

	SCOPED(file_close) int fd = open(path, O_WRONLY | O_CLOEXEC);

	assert_int_equal(write(fd, text, strlen(text)), strlen(text));
}

static void mention_line(struct lab *lab, const char *path, const char *name,
			 uint32_t line)
{
	const struct function function = { .name = profile_string(lab->prof,
								  name) };
	const struct frame frame = { .function = profile_function(lab->prof,
								  &function),
				     .file = profile_string(lab->prof, path),
				     .line = line };

	profile_named(lab->prof, 0, profile_frame(lab->prof, &frame));
}

static void a_moved_project_is_found_from_the_profile(void **state)
{
	struct lab *lab = *state;

	write_file("mill/.git/HEAD", BUILT);
	write_source("mill/pkg/io.go", "func Read() {\n\tgo func() {}()\n}\n");
	write_source("mill/runs/io.go", "func Read() {\n\treturn\n}\n");
	write_source("mill/runs/main.c", "int main()\n{ other(); }\n");
	write_source("mill/runs/edited.f90", "subroutine smooth\n\nend\n");
	profile_add_run(lab->prof, "mill/runs/cpu.prof", &recorder_producer);
	mention_line(lab, "C:/ann/pkg/io.go", "mill/pkg.Read.func1.2", 2);
	mention_line(lab, "/ann/main.c", "main", 2);
	mention_line(lab, "/ann/main.c", "grind", 2);
	mention_line(lab, "/ann/edited.f90", "smooth_", 2);
	find(lab, NULL, NULL);
	assert_source(lab, "C:/ann/pkg/io.go", found, "mill/runs/../pkg/io.go");
	assert_int_equal(source(lab, "C:/ann/pkg/io.go")->status, SOURCE_FOUND);
	assert_int_equal(source(lab, "/ann/main.c")->status, SOURCE_MISSING);
	assert_int_equal(source(lab, "/ann/edited.f90")->status,
			 SOURCE_CHANGED);
}

#define IN_LAB(test) cmocka_unit_test_setup_teardown(test, enter_lab, leave_lab)

int main(void)
{
	const struct CMUnitTest tests[] = {
		IN_LAB(the_longest_suffix_wins_and_a_tie_is_kept),
		IN_LAB(a_file_does_not_stand_in_for_its_namesake),
		IN_LAB(a_map_rewrites_whole_components_only),
		IN_LAB(an_edited_file_is_marked_and_gives_way),
		IN_LAB(a_fifo_is_no_source),
		IN_LAB(a_moved_project_is_found_from_the_profile),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
