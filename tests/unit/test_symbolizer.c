// Modules of every kind but gmon's, which the command-line tests cover. The
// mapped file is this test program itself.
#include "tests/support/check.h"

#include <link.h>
#include <stdio.h>
#include <unistd.h>

#include "base/file.h"
#include "readers/reader.h"
#include "symbolize/find/binary.h"
#include "tests/support/bytes.h"

#define KERNEL_BASE UINT64_C(0xffffffff81000000)

struct symbolizer_fixture {
	struct profile *prof;
	struct symbolizer_options options;
	char *scratch;
};

static void fixture_clear(struct symbolizer_fixture *f)
{
	if (f->scratch)
		unlink(f->scratch);
	free(f->scratch);
	profile_free(f->prof);
}

#define FIXTURE               \
	SCOPED(fixture_clear) \
	struct symbolizer_fixture f = { .prof = profile_new(FULL_DETAIL) }

static const char *write_scratch(struct symbolizer_fixture *f,
				 const char *suffix, struct span bytes)
{
	f->scratch = xasprintf("%s/profkit-XXXXXX%s", P_tmpdir, suffix);

	SCOPED(file_close) int fd = mkstemps(f->scratch, (int)strlen(suffix));

	assert_int_equal(write(fd, bytes.at, bytes.len), bytes.len);
	return f->scratch;
}

static uint32_t add_module(struct symbolizer_fixture *f, const char *path,
			   struct module module)
{
	module.path = profile_string(f->prof, path);
	return profile_module(f->prof, &module);
}

static void symbolize(struct symbolizer_fixture *f)
{
	AUTO(symbolizer_free) struct symbolizer *sym = NULL;

	assert_ok(symbolizer_new(f->prof, &f->options, &sym));
	symbolizer_run(sym);
}

// The name at an address, or the reason for none.
static const char *name_at(struct symbolizer_fixture *f, uint32_t module,
			   uint64_t addr)
{
	const uint32_t location = profile_point(f->prof, module, addr);

	f->prof->modules.at[module].status = BINARY_NOT_SOUGHT;
	symbolize(f);

	const struct frame *frame =
		&f->prof->frames.at[f->prof->locations.at[location].frame];

	return frame->reason ? reason_names[frame->reason]
			     : function_name(f->prof, frame->function);
}

static int find_offset(struct dl_phdr_info *info, size_t size, void *addr)
{
	uint64_t *wanted = addr;

	(void)size;
	for (size_t i = 0; i < info->dlpi_phnum; i++) {
		const ElfW(Phdr) *header = &info->dlpi_phdr[i];
		const uint64_t off =
			*wanted - info->dlpi_addr - header->p_vaddr;

		if (header->p_type == PT_LOAD && off < header->p_filesz) {
			*wanted = off + header->p_offset;
			return 1;
		}
	}
	return 0;
}

static uint64_t landmark(void)
{
	uint64_t addr = (uintptr_t)landmark;

	assert_true(dl_iterate_phdr(find_offset, &addr));
	return addr;
}

static struct object *open_self(void)
{
	AUTO_FREE char *path = realpath("/proc/self/exe", NULL);
	struct object *self = NULL;

	assert_ok(object_open(path, &self));
	return self;
}

TEST(build_id_proves_or_refuses_a_file_unless_it_is_forced)
{
	FIXTURE;
	AUTO(object_free) struct object *self = open_self();
	const struct object_info *info = object_info(self);
	const uint32_t same =
		add_module(&f, info->path,
			   (struct module){ MODULE_FILE,
					    .build_id = profile_string(
						    f.prof, info->build_id) });
	const uint32_t other = add_module(
		&f, info->path,
		(struct module){ MODULE_FILE,
				 .build_id = profile_string(f.prof, "abcd") });

	assert_string_equal(name_at(&f, same, landmark()), "landmark");
	assert_int_equal(f.prof->modules.at[same].status, BINARY_PROVED);
	assert_string_equal(name_at(&f, same, 1), "no-symbol");
	assert_string_equal(name_at(&f, other, landmark()), "binary-mismatch");
	f.options.force = true;
	assert_string_equal(name_at(&f, other, landmark()), "landmark");
	assert_int_equal(f.prof->modules.at[other].status, BINARY_FORCED);
}

TEST(without_a_build_id_inode_and_time_must_be_unchanged)
{
	FIXTURE;
	AUTO(object_free) struct object *self = open_self();
	const struct object_info *info = object_info(self);
	const uint32_t same =
		add_module(&f, info->path,
			   (struct module){ MODULE_FILE, .inode = info->inode,
					    .recorded_ns = info->mtime_ns });
	const uint32_t replaced = add_module(
		&f, info->path,
		(struct module){ MODULE_FILE, .inode = info->inode + 1 });

	assert_string_equal(name_at(&f, same, landmark()), "landmark");
	assert_int_equal(f.prof->modules.at[same].status, BINARY_UNVERIFIED);
	assert_string_equal(name_at(&f, replaced, landmark()),
			    "binary-mismatch");
	f.prof->modules.at[same].recorded_ns--;
	assert_string_equal(name_at(&f, same, landmark()), "binary-mismatch");
	assert_int_equal(f.prof->modules.at[same].status, BINARY_CHANGED);
}

TEST(path_that_is_no_regular_file_is_a_missing_binary)
{
	FIXTURE;
	const char *const paths[] = { "/dev/null", "/", "", "/no/such/file" };

	for (size_t i = 0; i < ARRAY_LEN(paths); i++) {
		const uint32_t module = add_module(
			&f, paths[i], (struct module){ .kind = MODULE_FILE });

		assert_string_equal(name_at(&f, module, 1), "binary-missing");
	}
}

TEST(given_names_cost_no_search_and_yield_only_when_asked)
{
	FIXTURE;
	AUTO(object_free) struct object *self = open_self();
	const uint32_t module =
		add_module(&f, object_info(self)->path,
			   (struct module){ .kind = MODULE_FILE });
	const struct function given = { .name = profile_string(f.prof,
							       "given") };
	const struct frame frame = { .function =
					     profile_function(f.prof, &given) };
	const struct location location = { landmark(), module, LOCATION_POINT,
					   .given = profile_frame(f.prof,
								  &frame) };
	const uint32_t stack =
		profile_stack(f.prof, 0, profile_location(f.prof, &location));

	symbolize(&f);
	assert_int_equal(stack_frame(f.prof, stack)->function, frame.function);
	assert_int_equal(f.prof->modules.at[module].status, BINARY_NOT_SOUGHT);
	f.options.again = true;
	symbolize(&f);
	assert_string_equal(
		function_name(f.prof, stack_frame(f.prof, stack)->function),
		"landmark");
}

static uint32_t add_kernel(struct symbolizer_fixture *f, uint64_t text)
{
	return add_module(f, "[kernel.kallsyms]_text",
			  (struct module){ MODULE_KERNEL, .low = text });
}

TEST(kallsyms_follows_kaslr_and_modules_that_moved)
{
	FIXTURE;
	const uint64_t text = KERNEL_BASE + 0x2000000;
	const uint32_t kernel = add_kernel(&f, text);
	const uint32_t driver =
		add_module(&f, "/lib/modules/my-net.ko.xz",
			   (struct module){ MODULE_KERNEL_MODULE,
					    .low = 0xffffffffc0900000 });

	f.options.kallsyms =
		write_scratch(&f, "",
			      span_of("ffffffff81000000 T _text\r\n"
				      "ffffffff81000000 T startup\r\n"
				      "ffffffff81000100 t idle.isra.0\r\n"
				      "ffffffff81000200 T _etext\r\n"
				      "ffffffffc0001000 t other\t[disk]\r\n"
				      "ffffffffc0002000 t open\t[my_net]\r\n"
				      "ffffffffc0002040 t send\t[my_net]"));
	assert_string_equal(name_at(&f, kernel, text + 0xff), "startup");
	assert_string_equal(name_at(&f, kernel, text + 0x100), "idle");
	assert_string_equal(name_at(&f, kernel, text + 0x200), "no-symbol");
	assert_string_equal(name_at(&f, driver, 0x44), "send");
	assert_string_equal(name_at(&f, add_kernel(&f, text + 0x40), text),
			    "binary-mismatch");
}

TEST(vmlinux_is_shifted_to_where_its_reference_symbol_ran)
{
	FIXTURE;
	AUTO(object_free) struct object *self = open_self();
	const char *path = object_info(self)->path;
	uint64_t addr = 0;

	assert_true(object_link_addr(self, landmark(), &addr));
	addr += KERNEL_BASE;

	const uint32_t kernel = add_module(
		&f, "[kernel.kallsyms]landmark",
		(struct module){
			MODULE_KERNEL, .low = addr,
			.build_id = profile_string(
				f.prof, object_info(self)->build_id) });

	f.options.binaries = (text_vec){ &path, 1, 1 };
	assert_string_equal(name_at(&f, kernel, addr + 1), "landmark");
	assert_int_equal(f.prof->modules.at[kernel].status, BINARY_PROVED);
}

TEST(own_vdso_serves_only_a_profile_with_its_build_id)
{
	FIXTURE;
	AUTO_FREE char *id = symbolizer_build_id("[vdso]");
	const uint32_t own = add_module(
		&f, "[vdso]",
		(struct module){ MODULE_VDSO,
				 .build_id = profile_string(f.prof, id) });
	const uint32_t other = add_module(
		&f, "[vdso]",
		(struct module){ MODULE_VDSO, .build_id = profile_string(
						      f.prof, "abcdef") });

	// Offset 0 is the ELF header, which has no symbol.
	assert_string_equal(name_at(&f, own, 0),
			    *id ? "no-symbol" : "binary-missing");
	assert_string_equal(name_at(&f, other, 0), "binary-missing");
}

TEST(hidden_kernel_addresses_are_said_to_be_so)
{
	FIXTURE;

	assert_string_equal(name_at(&f, add_kernel(&f, 0), KERNEL_BASE),
			    "kernel-hidden");
	f.options.kallsyms =
		write_scratch(&f, "", span_of("0000000000000000 T _text\n"));
	assert_string_equal(
		name_at(&f, add_kernel(&f, KERNEL_BASE), KERNEL_BASE),
		"kernel-hidden");
}

TEST(kallsyms_that_perf_saved_names_the_kernel_of_its_boot_alone)
{
	FIXTURE;

	profile_add_run(f.prof, "testdata/kcore",
			producer_named(span_of("perf.data")));
	assert_string_equal(
		name_at(&f, add_kernel(&f, KERNEL_BASE), KERNEL_BASE + 0x110),
		"copy_page");
	assert_string_equal(name_at(&f, add_kernel(&f, KERNEL_BASE + 0x200000),
				    KERNEL_BASE + 0x200110),
			    "binary-missing");
}

TEST(running_kernel_never_names_another_machines_samples)
{
	FIXTURE;
	const uint32_t kernel = add_kernel(&f, KERNEL_BASE);

	assert_string_equal(name_at(&f, kernel, KERNEL_BASE + 0x10000),
			    "binary-missing");
	f.prof->modules.at[kernel].late_build_id =
		profile_string(f.prof, "abcdef");
	assert_string_equal(name_at(&f, kernel, KERNEL_BASE + 0x10000),
			    "binary-missing");
}

TEST(last_code_made_at_an_address_names_it)
{
	FIXTURE;
	const char *path = write_scratch(&f, ".map",
					 span_of("1000 100 JS:old a.js:1\n"
						 "not a line\n"
						 "0x1040 0x10 JS:*new @b \r\n"
						 "2000 10"));
	const uint32_t jit =
		add_module(&f, path, (struct module){ .kind = MODULE_JIT });

	assert_string_equal(name_at(&f, jit, 0x1000), "old a.js:1");
	assert_string_equal(name_at(&f, jit, 0x104f), "new @b");
	assert_string_equal(name_at(&f, jit, 0x1050), "old a.js:1");
	assert_string_equal(name_at(&f, jit, 0x1100), "jit-code");
	assert_string_equal(name_at(&f, jit, 0x2000), "jit-code");
}

// A load at 0x1000 and then a move to 0x2000.
static void build_jitdump(struct bytes *out)
{
	const uint64_t header[] = { 0x4a695444, 1, 40, 62, 0, 7, 0, 0, 0, 0 };
	const uint64_t load[] = { 0, 0, 0x1000, 0x1000, 8, 5 };
	const uint64_t move[] = { 0, 0, 0x2000, 0x1000, 0x2000, 8, 5 };

	for (size_t i = 0; i < ARRAY_LEN(header); i++)
		bytes_uint(out, 4, header[i]);
	bytes_uint(out, 4, 0);
	bytes_uint(out, 4, 8 + sizeof(load) + 16);
	for (size_t i = 0; i < ARRAY_LEN(load); i++)
		bytes_uint(out, 8, load[i]);
	bytes_text(out, 16, "mover");
	bytes_uint(out, 4, 1);
	bytes_uint(out, 4, 8 + sizeof(move));
	for (size_t i = 0; i < ARRAY_LEN(move); i++)
		bytes_uint(out, 8, move[i]);
}

TEST(jitdump_cut_anywhere_keeps_its_whole_records)
{
	SCOPED(bytes_clear) struct bytes dump = { .big_endian = true };

	build_jitdump(&dump);
	for (size_t len = 0; len <= dump.buf.len; len++) {
		FIXTURE;
		const char *path = write_scratch(
			&f, ".dump", span_first(buffer_span(&dump.buf), len));
		const uint32_t jit = add_module(
			&f, path, (struct module){ .kind = MODULE_JIT });

		assert_string_equal(name_at(&f, jit, 0x1007),
				    len >= 112 ? "mover" : "jit-code");
		assert_string_equal(name_at(&f, jit, 0x2007),
				    len == dump.buf.len ? "mover" : "jit-code");
	}
}

// Frames are "MODULE:FUNCTION", from the root, with ";" between. They are given
// names in `kind` of module.
static void add_stack(struct symbolizer_fixture *f, enum module_kind kind,
		      const char *frames)
{
	struct profile *prof = f->prof;
	const struct context context = { .unwind = UNWIND_UNJUDGED };
	struct row row = { .context = profile_context(prof, &context) };

	for (struct span rest = span_of(frames); rest.len;) {
		struct span name = span_cut(&rest, ';');
		const str_id path = profile_intern(prof, span_cut(&name, ':'));
		const struct function function = {
			.name = profile_intern(prof, name), .module = path
		};
		const struct frame frame = {
			.function = profile_function(prof, &function),
			.reason = span_is(name, UNKNOWN_NAME) ? REASON_NO_SYMBOL
							      : REASON_NONE
		};
		const uint32_t module = profile_module(
			prof, &(struct module){ .kind = kind, .path = path });

		row.stack = profile_stack(
			prof, row.stack,
			profile_named(prof, module,
				      profile_frame(prof, &frame)));
	}
	profile_add(prof, &row);
}

static enum unwind unwind_of(const struct symbolizer_fixture *f, size_t row)
{
	return row_context(f->prof, &f->prof->rows.at[row])->unwind;
}

TEST(stack_is_cut_only_if_it_surely_reaches_no_root)
{
	FIXTURE;
	const struct {
		const char *frames;
		enum unwind wanted;
	} cases[] = {
		{ "a:junk;a:main;a:f", UNWIND_WHOLE },
		{ "libc.so.6:[unknown];a:worker", UNWIND_WHOLE },
		{ "[kernel]:secondary;[kernel]:idle", UNWIND_WHOLE },
		{ "ld-linux.so.2:_dl_relocate_object", UNWIND_WHOLE },
		{ "a:runtime.goexit.abi0;a:f", UNWIND_WHOLE },
		{ "a:[unknown];a:f", UNWIND_NONE },
		{ "a:f;a:g", UNWIND_CUT_NO_ROOT },
		{ "libc.so.6:read;[kernel]:sys_read", UNWIND_CUT_NO_ROOT },
	};

	for (size_t i = 0; i < ARRAY_LEN(cases); i++)
		add_stack(&f, MODULE_FILE, cases[i].frames);
	symbolize(&f);
	for (size_t i = 0; i < ARRAY_LEN(cases); i++)
		assert_int_equal(unwind_of(&f, i), cases[i].wanted);
}

TEST(text_is_judged_only_if_some_stack_has_a_known_root)
{
	FIXTURE;

	add_stack(&f, MODULE_NAMED, "a:<module>;a:f");
	symbolize(&f);
	assert_int_equal(unwind_of(&f, 0), UNWIND_NONE);
	add_stack(&f, MODULE_NAMED, "a:<module>;a:main");
	add_stack(&f, MODULE_NAMED, "a:<module>;a:g");
	add_stack(&f, MODULE_NAMED, "a:g");
	symbolize(&f);
	assert_int_equal(unwind_of(&f, 2), UNWIND_WHOLE);
	assert_int_equal(unwind_of(&f, 3), UNWIND_CUT_NO_ROOT);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(
			build_id_proves_or_refuses_a_file_unless_it_is_forced),
		cmocka_unit_test(
			without_a_build_id_inode_and_time_must_be_unchanged),
		cmocka_unit_test(
			path_that_is_no_regular_file_is_a_missing_binary),
		cmocka_unit_test(
			given_names_cost_no_search_and_yield_only_when_asked),
		cmocka_unit_test(kallsyms_follows_kaslr_and_modules_that_moved),
		cmocka_unit_test(
			vmlinux_is_shifted_to_where_its_reference_symbol_ran),
		cmocka_unit_test(
			own_vdso_serves_only_a_profile_with_its_build_id),
		cmocka_unit_test(hidden_kernel_addresses_are_said_to_be_so),
		cmocka_unit_test(
			kallsyms_that_perf_saved_names_the_kernel_of_its_boot_alone),
		cmocka_unit_test(
			running_kernel_never_names_another_machines_samples),
		cmocka_unit_test(last_code_made_at_an_address_names_it),
		cmocka_unit_test(jitdump_cut_anywhere_keeps_its_whole_records),
		cmocka_unit_test(
			stack_is_cut_only_if_it_surely_reaches_no_root),
		cmocka_unit_test(
			text_is_judged_only_if_some_stack_has_a_known_root),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
