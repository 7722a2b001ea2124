#include "symbolize/find/gmon_fit.h"

#include <inttypes.h>
#include <stdio.h>

#include "symbolize/code/calls.h"
#include "symbolize/object/symtab.h"

enum {
	// mcount rounds its range outward to this.
	RANGE_STEP = 4,
};

void gmon_evidence_init(struct gmon_evidence *evidence,
			const struct profile *prof, uint32_t module)
{
	const struct module *m = &prof->modules.at[module];

	*evidence =
		(struct gmon_evidence){ .low = m->low,
					.high = m->high,
					.from_ld_profile =
						m->kind == MODULE_GMON_SHARED };
	// A shared library that was built with -pg counts its calls here too,
	// at run-time addresses that say nothing of the program.
	vec_each (location, &prof->locations)
		if (location->module == module &&
		    location->kind == LOCATION_POINT &&
		    (!m->high ||
		     (location->addr >= m->low && location->addr < m->high)))
			vec_push(&evidence->entries, location->addr);
	vec_each (location, &prof->locations)
		if (!evidence->entries.len && location->module == module)
			vec_push(&evidence->bins,
				 (struct sampled_bin){
					 location->addr,
					 add_saturating(location->addr,
							location->width) });
}

void gmon_evidence_clear(struct gmon_evidence *evidence)
{
	vec_clear(&evidence->entries);
	vec_clear(&evidence->bins);
}

static uint64_t round_down(uint64_t addr, uint64_t step)
{
	return addr - addr % step;
}

static uint64_t round_up(uint64_t addr, uint64_t step)
{
	return round_down(addr + step - 1, step);
}

// From the first executable segment to the last.
static struct segment code_extent(const struct object_info *info)
{
	struct segment all = { 0 };

	vec_each (segment, &info->segments) {
		if (!segment->executable)
			continue;
		if (!all.executable)
			all = *segment;
		all.file_size =
			segment->link_addr + segment->file_size - all.link_addr;
	}
	return all;
}

// The start of the image or, in older C libraries, of the code. MinGW starts
// somewhere after its own start-up code.
static bool is_usual_start(const struct object_info *info, uint64_t low)
{
	if (info->is_pe)
		return low >= info->text_start && low < info->text_end;
	return (info->segments.len && low == info->segments.at[0].link_addr) ||
	       low == round_down(info->entry, RANGE_STEP) ||
	       low == round_down(info->text_start, RANGE_STEP);
}

static bool ends_at(const struct gmon_evidence *evidence,
		    const struct object_info *info, uint64_t etext,
		    uint64_t *bias_out)
{
	const uint64_t bias = evidence->high - round_up(etext, RANGE_STEP);
	const bool may_move =
		info->is_pe || (info->is_dynamic && bias < evidence->high);

	// Windows' profiles hold run-time addresses, as a PIE's did before
	// glibc 2.27.
	if (bias &&
	    !(may_move &&
	      bias % (info->is_pe ? LARGEST_PAGE : SMALLEST_PAGE) == 0 &&
	      is_usual_start(info, evidence->low - bias)))
		return false;
	*bias_out = bias;
	return true;
}

static bool fits_ld_profile(const struct gmon_evidence *evidence,
			    const struct object_info *info)
{
	const struct segment code = code_extent(info);

	for (uint64_t page = SMALLEST_PAGE; page <= LARGEST_PAGE; page *= 4)
		if (evidence->low == round_down(code.link_addr, page) &&
		    evidence->high ==
			    round_up(code.link_addr + code.file_size, page))
			return true;
	return false;
}

// GNU ld and lld put `etext` after the last section of code, and gold after its
// segment, so a stripped ELF file can be judged too.
static bool range_fits(const struct gmon_evidence *evidence, struct object *obj,
		       bool was_named, uint64_t *bias_out)
{
	const struct object_info *info = object_info(obj);
	const struct segment code = code_extent(info);
	AUTO_VEC object_symbol_vec symbols = { 0 };

	if (evidence->from_ld_profile)
		return fits_ld_profile(evidence, info);
	if (ends_at(evidence, info, info->text_end, bias_out) ||
	    ends_at(evidence, info, code.link_addr + code.file_size, bias_out))
		return true;
	if (was_named || info->is_pe)
		object_symbols(obj, SYMBOLS_FULL, &symbols);
	vec_each (symbol, &symbols)
		if (!strcmp(symbol->name + strspn(symbol->name, "_"),
			    "etext") &&
		    ends_at(evidence, info, symbol->link_addr, bias_out))
			return true;
	return false;
}

// A range that the program chose itself, with monstartup, or none at all.
static bool range_proves_nothing(const struct gmon_evidence *evidence,
				 const struct object_info *info)
{
	return !evidence->high ||
	       (!evidence->from_ld_profile &&
		!is_usual_start(info, evidence->low) &&
		evidence->low >= info->text_start &&
		evidence->high <= round_up(info->text_end, RANGE_STEP));
}

bool gmon_is_written_by(struct object *obj)
{
	static const char *const sections[] = { ".rodata", ".rdata", ".data" };
	AUTO_VEC object_symbol_vec symbols = { 0 };
	struct object_section data;

	object_symbols(obj, SYMBOLS_DYNAMIC, &symbols);
	vec_each (symbol, &symbols)
		if (symbol->kind == SYMBOL_IMPORT &&
		    !strcmp(symbol->name, "_mcleanup"))
			return true;
	if (object_has_section(obj, ".interp"))
		return false;
	// Where the writer is linked in, so is the name of its file. Older
	// MinGW has it in a variable.
	for (size_t i = 0; i < ARRAY_LEN(sections); i++)
		if (object_section(obj, sections[i], &data) &&
		    span_has(data.bytes, "gmon.out"))
			return true;
	return false;
}

bool gmon_is_firmware(struct object *obj)
{
	return !object_info(obj)->is_pe && !object_info(obj)->is_dynamic &&
	       object_info(obj)->has_code &&
	       !object_has_section(obj, ".interp") &&
	       !object_has_section(obj, ".note.ABI-tag") &&
	       !gmon_is_written_by(obj);
}

// A probe's range is that of its samples, or any that the user gave, such as
// all of the flash. A few samples may be in a boot loader, or in a ROM.
static bool fits_probe(const struct gmon_evidence *evidence, struct object *obj)
{
	size_t in_code = 0;

	vec_each (bin, &evidence->bins)
		in_code += object_code(obj, bin->start).len ||
			   object_code(obj, bin->end - 1).len;
	return in_code && 10 * in_code >= 9 * evidence->bins.len &&
	       gmon_is_firmware(obj);
}

struct entry_counts {
	size_t after_call, after_no_call;
};

// gprof -s moves each entry to its function's start.
static size_t count_starts(const u64_vec *addrs, struct object *obj)
{
	AUTO_VEC object_symbol_vec symbols = { 0 };
	SCOPED(symtab_clear) struct symtab table = { 0 };
	size_t count = 0;

	object_symbols(obj, SYMBOLS_FULL, &symbols);
	symtab_add_all(&table, &symbols);
	symtab_seal(&table);
	vec_each (addr, addrs) {
		const struct symbol *symbol = symtab_find(&table, *addr);

		count += symbol && symbol->start == *addr;
	}
	return count;
}

static struct entry_counts count_entries(const struct gmon_evidence *evidence,
					 struct object *obj, uint64_t bias)
{
	AUTO_VEC u64_vec others = { 0 };
	struct entry_counts counts = { 0 };

	if (evidence->from_ld_profile)
		return counts;
	vec_each (entry, &evidence->entries) {
		const struct call call = call_before(obj, *entry - bias);

		counts.after_call += call_was_found(call);
		if (call.kind == CALL_NONE)
			vec_push(&others, *entry - bias);
	}
	if (others.len)
		counts.after_no_call = others.len - count_starts(&others, obj);
	return counts;
}

struct gmon_fit gmon_fit(const struct gmon_evidence *evidence,
			 struct object *obj, bool was_named)
{
	const struct object_info *info = object_info(obj);
	struct gmon_fit fit = { .status = BINARY_FITS };

	if (!evidence->high || !range_fits(evidence, obj, was_named, &fit.bias))
		fit.status =
			was_named && (range_proves_nothing(evidence, info) ||
				      fits_probe(evidence, obj))
				? BINARY_UNVERIFIED
				: BINARY_MISMATCH;
	if (fit.status == BINARY_MISMATCH) {
		snprintf(fit.why, sizeof(fit.why),
			 "its code ends at 0x%" PRIx64
			 ", but the profile covers 0x%" PRIx64 " to 0x%" PRIx64,
			 info->text_end, evidence->low, evidence->high);
		return fit;
	}

	// An edit that alignment absorbs leaves the range as it was, but moves
	// some calls to mcount. If no entry at all follows one, the profile may
	// be another writer's, and only the range speaks.
	const struct entry_counts counts =
		count_entries(evidence, obj, fit.bias);

	fit.has_all_calls = !counts.after_no_call;
	if (counts.after_no_call &&
	    (counts.after_call || fit.status == BINARY_UNVERIFIED)) {
		fit.status = BINARY_MISMATCH;
		snprintf(fit.why, sizeof(fit.why),
			 "it has no call to mcount at %zu of the %zu places "
			 "where the profile counted calls",
			 counts.after_no_call, evidence->entries.len);
	}
	return fit;
}
