// Line programs are run here rather than by libdwarf. In DWARF 5, version
// 20210528 starts each sequence in file 0 instead of file 1, and afterwards
// nothing tells its wrong zeros from the true ones that clang writes.
#include "symbolize/dwarf/line_table.h"

#include "base/leb128.h"
#include "symbolize/dwarf/range_map.h"
#include "symbolize/dwarf/source_path.h"

// A source file, or a folder.
struct file_name {
	const char *name;
	uint64_t folder;
	// Joined on first use.
	char *path;
};

typedef VEC(struct file_name) file_name_vec;

struct line_row {
	uint64_t link_addr;
	struct source_position position;
};

// A run of rows in order of address.
struct line_sequence {
	size_t first, count;
};

struct line_table {
	const char *work_folder;
	file_name_vec folders, files;
	VEC(struct line_row) rows;
	VEC(struct line_sequence) sequences;
	struct range_map sequence_map;
};

struct line_header {
	const struct debug_file *file;
	size_t offset_size;
	uint16_t version;
	uint8_t instruction_size, line_range, opcode_base;
	int8_t line_base;
	// For each standard opcode from 1, how many operands it has.
	struct span operand_counts;
};

// One field of a DWARF 5 name: a string, a number, or something to step over.
// Every form takes at least a byte, and an unknown one fails the cursor.
static struct file_name read_field(struct cursor *in, uint64_t form,
				   const struct line_header *header)
{
	const struct debug_file *file = header->file;
	struct file_name field = { 0 };

	switch (form) {
	case DW_FORM_string:
		field.name = debug_string(in);
		break;
	case DW_FORM_line_strp:
		field.name =
			debug_string_at(file, ".debug_line_str",
					cursor_word(in, header->offset_size));
		break;
	case DW_FORM_strp:
	case DW_FORM_strp_sup:
	case DW_FORM_GNU_strp_alt:
		field.name = debug_string_at(
			form == DW_FORM_strp ? file : file->shared,
			".debug_str", cursor_word(in, header->offset_size));
		break;
	case DW_FORM_udata:
		field.folder = cursor_uleb128(in);
		break;
	case DW_FORM_data1:
		field.folder = cursor_u8(in);
		break;
	case DW_FORM_data2:
		field.folder = cursor_u16(in);
		break;
	case DW_FORM_data4:
		field.folder = cursor_u32(in);
		break;
	case DW_FORM_data8:
		field.folder = cursor_u64(in);
		break;
	case DW_FORM_data16:
		cursor_skip(in, 16);
		break;
	case DW_FORM_block:
		cursor_skip(in, cursor_uleb128(in));
		break;
	default:
		cursor_skip(in, UINT64_MAX);
	}
	return field;
}

static void read_names_v5(struct cursor *in, const struct line_header *header,
			  file_name_vec *names_out)
{
	const uint8_t field_count = cursor_u8(in);
	uint64_t meanings[UINT8_MAX], forms[UINT8_MAX];

	for (size_t i = 0; i < field_count; i++) {
		meanings[i] = cursor_uleb128(in);
		forms[i] = cursor_uleb128(in);
	}
	for (uint64_t left = cursor_uleb128(in); left && field_count; left--) {
		struct file_name name = { 0 };

		for (size_t i = 0; i < field_count; i++) {
			const struct file_name field =
				read_field(in, forms[i], header);

			if (meanings[i] == DW_LNCT_path)
				name.name = field.name;
			else if (meanings[i] == DW_LNCT_directory_index)
				name.folder = field.folder;
		}
		if (cursor_failed(in))
			return;
		vec_push(names_out, name);
	}
}

// Before DWARF 5 both lists count from 1, and end at an empty name.
static void read_names_v2(struct cursor *in, bool are_files,
			  file_name_vec *names_out)
{
	vec_extend(names_out, 1);
	for (;;) {
		struct file_name name = { .name = debug_string(in) };

		if (!name.name || !*name.name)
			return;
		if (are_files) {
			name.folder = cursor_uleb128(in);
			cursor_uleb128(in); // its time
			cursor_uleb128(in); // its size
		}
		vec_push(names_out, name);
	}
}

// Narrows the cursor to the table's program.
static bool read_header(struct line_table *table, struct cursor *program,
			struct line_header *header)
{
	uint64_t length = cursor_u32(program);

	header->offset_size = length == UINT32_MAX ? 8 : 4;
	if (header->offset_size == 8)
		length = cursor_u64(program);
	*program = cursor_sub(program, length);
	header->version = cursor_u16(program);
	if (header->version < 2 || header->version > 5)
		return false;
	if (header->version == 5)
		cursor_skip(program,
			    2); // the sizes of an address and a segment

	struct cursor in =
		cursor_sub(program, cursor_word(program, header->offset_size));

	header->instruction_size = cursor_u8(&in);
	if (header->version >= 4)
		cursor_skip(&in, 1); // operations in a VLIW instruction
	cursor_skip(&in, 1); // whether rows start as statements
	header->line_base = (int8_t)cursor_u8(&in);
	header->line_range = cursor_u8(&in);
	header->opcode_base = cursor_u8(&in);
	header->operand_counts =
		cursor_bytes(&in, (uint64_t)header->opcode_base - 1);
	if (header->version == 5) {
		read_names_v5(&in, header, &table->folders);
		read_names_v5(&in, header, &table->files);
	} else {
		read_names_v2(&in, false, &table->folders);
		read_names_v2(&in, true, &table->files);
	}
	return !cursor_failed(&in) && header->line_range;
}

// The registers of the machine that a line program runs on.
struct line_state {
	struct line_row row;
	// Where the rows of the open sequence begin.
	size_t first;
};

static struct line_state start_sequence(const struct line_table *table)
{
	return (struct line_state){ { 0, { 1, 1 } }, table->rows.len };
}

// Of the rows for one address the last holds, and only changes are kept.
SPECIALIZED void add_row(struct line_table *table,
			 const struct line_state *state)
{
	const struct line_row *row = &state->row;

	if (table->rows.len > state->first) {
		struct line_row *last = &vec_last(&table->rows);

		if (last->link_addr == row->link_addr)
			last->position = row->position;
		if (last->position.line == row->position.line &&
		    last->position.file == row->position.file)
			return;
	}
	vec_push(&table->rows, *row);
}

static void end_sequence(struct line_table *table, struct line_state *state)
{
	const struct line_sequence sequence = {
		state->first, table->rows.len - state->first
	};

	if (sequence.count) {
		range_map_add(&table->sequence_map,
			      table->rows.at[sequence.first].link_addr,
			      state->row.link_addr,
			      (uint32_t)table->sequences.len);
		vec_push(&table->sequences, sequence);
	}
	*state = start_sequence(table);
}

static void run_extended(struct line_table *table, struct cursor in,
			 struct line_state *state)
{
	const uint8_t opcode = cursor_u8(&in);

	if (opcode == DW_LNE_end_sequence)
		end_sequence(table, state);
	else if (opcode == DW_LNE_set_address)
		state->row.link_addr = cursor_uint(
			&in, MIN(MAX(cursor_left(&in), 1), sizeof(uint64_t)));
}

// How far a special opcode moves the address.
static uint64_t special_advance(const struct line_header *header,
				uint8_t opcode)
{
	const unsigned special = (unsigned)(opcode - header->opcode_base);

	return (uint64_t)(special / header->line_range) *
	       header->instruction_size;
}

// With a cursor of its own, which can then stay in the CPU's registers.
static void run_program(struct line_table *table, struct cursor program,
			const struct line_header *header)
{
	struct cursor *in = &program;
	struct line_state state = start_sequence(table);
	struct line_row *row = &state.row;

	while (cursor_left(in)) {
		const uint8_t opcode = cursor_u8(in);

		if (opcode >= header->opcode_base) {
			row->link_addr += special_advance(header, opcode);
			row->position.line +=
				(uint32_t)(header->line_base +
					   (opcode - header->opcode_base) %
						   header->line_range);
			add_row(table, &state);
			continue;
		}
		switch (opcode) {
		case 0:
			run_extended(table, cursor_sub(in, cursor_uleb128(in)),
				     &state);
			break;
		case DW_LNS_copy:
			add_row(table, &state);
			break;
		case DW_LNS_advance_pc:
			row->link_addr +=
				cursor_uleb128(in) * header->instruction_size;
			break;
		case DW_LNS_const_add_pc:
			row->link_addr += special_advance(header, UINT8_MAX);
			break;
		case DW_LNS_fixed_advance_pc:
			row->link_addr += cursor_u16(in);
			break;
		case DW_LNS_advance_line:
			row->position.line += (uint32_t)cursor_sleb128(in);
			break;
		case DW_LNS_set_file:
			row->position.file = (uint32_t)cursor_uleb128(in);
			break;
		case DW_LNS_set_column:
			cursor_uleb128(in);
			break;
		default:
			for (uint8_t left = (uint8_t)header->operand_counts
						    .at[opcode - 1];
			     left; left--)
				cursor_uleb128(in);
		}
	}
}

struct line_table *line_table_new(const struct debug_file *file,
				  uint64_t offset, const char *work_folder)
{
	struct line_table *table = xcalloc(1, sizeof(*table));
	struct cursor in = debug_cursor(file, ".debug_line", offset);
	struct line_header header = { .file = file };

	table->work_folder = work_folder;
	if (read_header(table, &in, &header))
		run_program(table, in, &header);
	range_map_seal(&table->sequence_map);
	return table;
}

void line_table_free(struct line_table *table)
{
	if (!table)
		return;
	vec_each (file, &table->files)
		free(file->path);
	vec_clear(&table->folders);
	vec_clear(&table->files);
	vec_clear(&table->rows);
	vec_clear(&table->sequences);
	range_map_clear(&table->sequence_map);
	free(table);
}

bool line_table_find(const struct line_table *table, uint64_t link_addr,
		     struct source_position *position_out)
{
	const uint32_t found = range_map_find(&table->sequence_map, link_addr);

	if (found == RANGE_NONE)
		return false;

	const struct line_sequence *sequence = &table->sequences.at[found];
	const struct {
		const struct line_row *at;
		size_t len;
	} rows = { table->rows.at + sequence->first, sequence->count };
	const size_t count = vec_count_up_to(&rows, link_addr, link_addr);

	if (count)
		*position_out = rows.at[count - 1].position;
	return count;
}

const char *line_table_path(struct line_table *table, uint32_t file)
{
	if (file >= table->files.len || !table->files.at[file].name)
		return NULL;

	struct file_name *name = &table->files.at[file];

	if (name->path)
		return name->path;

	const char *folder = name->folder < table->folders.len
				     ? table->folders.at[name->folder].name
				     : NULL;
	// DWARF 5 repeats the working folder as folder 0, even a relative one.
	const bool is_work_folder = folder && table->work_folder &&
				    !name->folder &&
				    strcmp(folder, table->work_folder) == 0;

	name->path = source_path_join(
		table->work_folder, is_work_folder ? NULL : folder, name->name);
	return name->path;
}
