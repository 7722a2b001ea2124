#include <elf.h>
#include <errno.h>
#include <sys/mman.h>
#include <unistd.h>
#include <zlib.h>

#include "base/cursor.h"
#include "base/file.h"
#include "symbolize/object/bfd_file.h"

static void ignore_message(const char *format, va_list args)
{
	(void)format;
	(void)args;
}

static void start_bfd(void)
{
	static bool started;

	if (started)
		return;
	started = true;
	bfd_init();
	bfd_set_error_handler(ignore_message);
}

// libbfd reads from memory through these, so no descriptor stays open.
static void *image_open(bfd *file, void *bytes)
{
	(void)file;
	return bytes;
}

static file_ptr image_read(bfd *file, void *bytes, void *into, file_ptr len,
			   file_ptr file_off)
{
	const struct span part = span_first(
		span_after(*(const struct span *)bytes, (size_t)file_off),
		(size_t)len);

	(void)file;
	if (part.len)
		memcpy(into, part.at, part.len);
	return (file_ptr)part.len;
}

static int image_status(bfd *file, void *bytes, struct stat *status_out)
{
	(void)file;
	*status_out = (struct stat){
		.st_size = (off_t)((const struct span *)bytes)->len
	};
	return 0;
}

static bool is_archive(struct span head)
{
	return span_starts(head, "!<arch>\n") || span_starts(head, "!<thin>\n");
}

bool object_has_magic(struct span head)
{
	// Text may begin with "MZ" too, but holds no NUL.
	return span_starts(head, ELFMAG) ||
	       (span_starts(head, "MZ") &&
		memchr(head.at, 0, MIN(head.len, (size_t)64)));
}

static struct object *object_new(const char *path)
{
	struct object *obj = xcalloc(1, sizeof(*obj));

	start_bfd();
	obj->info.path = xstrdup(path);
	return obj;
}

void object_free(struct object *obj)
{
	if (!obj)
		return;
	if (obj->file)
		bfd_close(obj->file);
	if (obj->is_mapped)
		munmap((void *)obj->bytes.at, obj->bytes.len);
	vec_each (contents, &obj->contents)
		free(*contents);
	vec_clear(&obj->contents);
	vec_clear(&obj->info.segments);
	free(obj->stubs);
	strings_clear(&obj->stub_names);
	vec_clear(&obj->got);
	free(obj->info.path);
	free(obj->info.build_id);
	free(obj->info.debuglink);
	free(obj);
}

static struct error *map_file(struct object *obj, const char *path)
{
	struct stat status;
	SCOPED(file_close) int fd = file_open_regular(path, &status);

	if (fd < 0)
		return errno == EINVAL
			       ? error_new("%s: not a regular file", path)
			       : error_errno("%s", path);
	if (!status.st_size)
		return error_new("%s: the file is empty", path);

	const void *at = mmap(NULL, (size_t)status.st_size, PROT_READ,
			      MAP_PRIVATE, fd, 0);

	if (at == MAP_FAILED)
		return error_errno("%s", path);
	obj->bytes = (struct span){ at, (size_t)status.st_size };
	obj->is_mapped = true;
	obj->info.inode = status.st_ino;
	obj->info.mtime_ns = file_mtime_ns(&status);
	return NULL;
}

static struct error *open_image(struct object *obj, bfd_format format)
{
	obj->file = xcheck(bfd_openr_iovec(obj->info.path, NULL, image_open,
					   &obj->bytes, image_read, NULL,
					   image_status));
	obj->file->flags |= BFD_DECOMPRESS;
	if (!bfd_check_format(obj->file, format))
		return error_new("%s: the file is cut short, corrupt or of a "
				 "kind that libbfd does not know",
				 obj->info.path);
	return NULL;
}

static void read_debuglink(struct object *obj)
{
	struct object_section link;

	if (!object_section(obj, ".gnu_debuglink", &link))
		return;

	struct cursor in = cursor_over(link.bytes, 0, obj->info.big_endian);
	const size_t len = strnlen(link.bytes.at, link.bytes.len);

	cursor_skip(&in, (len + 4) & ~(size_t)3);
	obj->info.debuglink_crc = cursor_u32(&in);
	if (len && !cursor_failed(&in))
		obj->info.debuglink = xstrndup(link.bytes.at, len);
}

static void measure_text(struct object *obj)
{
	struct object_info *info = &obj->info;

	// A file without section headers still runs.
	info->has_code = !obj->file->sections;
	for (asection *s = obj->file->sections; s; s = s->next) {
		if (!section_is_code(s) || !s->size)
			continue;
		if (!obj->largest_code || s->size > obj->largest_code->size)
			obj->largest_code = s;
		if (!info->text_end || s->vma < info->text_start)
			info->text_start = s->vma;
		info->text_end =
			MAX(info->text_end, add_saturating(s->vma, s->size));
		info->has_code |= (s->flags & SEC_HAS_CONTENTS) != 0;
	}
}

static void describe_pe(struct object *obj)
{
	struct object_info *info = &obj->info;

	info->word_size = (unsigned)bfd_arch_bits_per_address(obj->file) / 8;
	if (bfd_get_arch(obj->file) == bfd_arch_i386)
		info->machine = info->word_size == 8 ? EM_X86_64 : EM_386;
	for (asection *s = obj->file->sections; s; s = s->next)
		if (s->flags & SEC_LOAD)
			vec_push(&info->segments,
				 (struct segment){ (uint64_t)s->filepos,
						   s->size, s->vma,
						   section_is_code(s) });
}

static void describe(struct object *obj)
{
	struct object_info *info = &obj->info;
	const struct bfd_build_id *id = obj->file->build_id;
	struct buffer hex = { 0 };

	if (id)
		buffer_put_hex_bytes(&hex, id->data, id->size);
	info->build_id = buffer_take(&hex);
	info->big_endian = bfd_big_endian(obj->file);
	info->is_pe = bfd_get_flavour(obj->file) == bfd_target_coff_flavour;
	info->is_dynamic = obj->file->flags & DYNAMIC;
	info->is_relocatable = !(obj->file->flags & (EXEC_P | DYNAMIC));
	info->entry = bfd_get_start_address(obj->file);
	measure_text(obj);
	read_debuglink(obj);
	if (info->is_pe) {
		describe_pe(obj);
	} else {
		info->word_size = bfd_get_arch_size(obj->file) == 64 ? 8 : 4;
		object_read_elf_headers(obj);
	}
}

static struct error *open_object(struct object *obj)
{
	if (!object_has_magic(obj->bytes))
		return error_new("%s: not an ELF or PE file", obj->info.path);
	TRY(open_image(obj, bfd_object));
	describe(obj);
	return NULL;
}

struct error *object_open(const char *path, struct object **object_out)
{
	return object_open_as(path, path, object_out);
}

struct error *object_open_as(const char *path, const char *name,
			     struct object **object_out)
{
	AUTO(object_free) struct object *obj = object_new(name);

	TRY(map_file(obj, path));
	TRY(open_object(obj));
	*object_out = TAKE(obj);
	return NULL;
}

struct error *object_open_bytes(const char *name, struct span bytes,
				struct object **object_out)
{
	AUTO(object_free) struct object *obj = object_new(name);

	obj->bytes = bytes;
	TRY(open_object(obj));
	*object_out = TAKE(obj);
	return NULL;
}

struct error *object_visit_members(const char *path,
				   void (*visit)(struct object *member,
						 void *context),
				   void *context)
{
	AUTO(object_free) struct object *whole = object_new(path);

	TRY(map_file(whole, path));
	if (!is_archive(whole->bytes)) {
		TRY(open_image(whole, bfd_object));
		describe(whole);
		visit(whole, context);
		return NULL;
	}
	// A thin archive's members are files, which libbfd must open itself.
	whole->file = bfd_openr(path, NULL);
	if (!whole->file || !bfd_check_format(whole->file, bfd_archive))
		return error_new("%s: the archive is cut short or corrupt",
				 path);
	for (bfd *file = bfd_openr_next_archived_file(whole->file, NULL); file;
	     file = bfd_openr_next_archived_file(whole->file, file)) {
		if (!bfd_check_format(file, bfd_object))
			continue;

		AUTO(object_free)
		struct object *member = object_new(bfd_get_filename(file));

		member->file = file;
		describe(member);
		visit(member, context);
		// The archive closes its members.
		member->file = NULL;
	}
	return NULL;
}

const struct object_info *object_info(const struct object *obj)
{
	return &obj->info;
}

uint32_t object_crc(const struct object *obj)
{
	return (uint32_t)crc32_z(0, (const Bytef *)obj->bytes.at,
				 obj->bytes.len);
}

bool object_link_addr(const struct object *obj, uint64_t file_off,
		      uint64_t *link_addr_out)
{
	const struct segment *found = NULL;

	vec_each (segment, &obj->info.segments)
		if (file_off - segment->file_off < segment->file_size &&
		    (!found || segment->executable > found->executable))
			found = segment;
	if (found)
		*link_addr_out = file_off - found->file_off + found->link_addr;
	return found;
}

uint64_t object_file_off(const struct object *obj, uint64_t link_addr)
{
	vec_each (segment, &obj->info.segments)
		if (link_addr - segment->link_addr < segment->file_size)
			return link_addr - segment->link_addr +
			       segment->file_off;
	return 0;
}

static asection *find_section(const struct object *obj, const char *name)
{
	asection *section = bfd_get_section_by_name(obj->file, name);

	if (!section && span_starts(span_of(name), ".debug_")) {
		AUTO_FREE char *old_name = xasprintf(".z%s", name + 1);

		section = bfd_get_section_by_name(obj->file, old_name);
	}
	return section && section->size && (section->flags & SEC_HAS_CONTENTS)
		       ? section
		       : NULL;
}

bool object_has_section(const struct object *obj, const char *name)
{
	return find_section(obj, name);
}

// Empty if they are not all in the file.
static struct span section_bytes(struct object *obj, asection *section)
{
	const struct span none = span_of("");

	if (!(section->flags & SEC_HAS_CONTENTS))
		return none;
	if (obj->bytes.len &&
	    section->compress_status == COMPRESS_SECTION_NONE) {
		const struct span rest =
			span_after(obj->bytes, (size_t)section->filepos);

		return section->size <= rest.len
			       ? span_first(rest, section->size)
			       : none;
	}
	vec_extend(&obj->contents, (size_t)section->index + 1);

	bfd_byte **contents = &obj->contents.at[section->index];

	if (!*contents &&
	    !bfd_get_full_section_contents(obj->file, section, contents)) {
		// So that the failure is not repeated.
		section->flags &= ~(flagword)SEC_HAS_CONTENTS;
		return none;
	}
	return (struct span){ (const char *)*contents, section->size };
}

bool object_section(struct object *obj, const char *name,
		    struct object_section *section_out)
{
	asection *section = find_section(obj, name);

	if (!section)
		return false;
	*section_out = (struct object_section){ section_bytes(obj, section),
						section->vma };
	return section_out->bytes.len;
}

static bool holds_code_at(const asection *section, uint64_t link_addr)
{
	return section_is_code(section) &&
	       link_addr - section->vma < section->size;
}

struct span object_code(struct object *obj, uint64_t link_addr)
{
	asection *section = obj->largest_code;

	if (!section || !holds_code_at(section, link_addr))
		for (section = obj->file->sections;
		     section && !holds_code_at(section, link_addr);)
			section = section->next;
	if (!section)
		return span_of("");
	return span_after(section_bytes(obj, section),
			  link_addr - section->vma);
}
