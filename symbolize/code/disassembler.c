#include "symbolize/code/disassembler.h"

#include <Zydis/Zydis.h>
#include <capstone/capstone.h>
#include <dlfcn.h>
#include <elf.h>

#include "symbolize/code/processor.h"

#if CS_API_MAJOR < 6
#define CS_ARCH_AARCH64 CS_ARCH_ARM64
#endif

#define LOADED(dis, function) \
	((__typeof__(&(function)))dlsym((dis)->library, #function))

struct disassembler {
	void *library;
	uint16_t machine;

	ZydisDecoder decoder;
	ZydisFormatter formatter;
	__typeof__(&ZydisDecoderDecodeFull) decode_x86;
	__typeof__(&ZydisFormatterFormatInstruction) format_x86;
	__typeof__(&ZydisMnemonicGetString) mnemonic_x86;

	csh capstone;
	cs_insn *scratch;
	__typeof__(&cs_disasm_iter) decode_aarch64;
};

static void start_zydis(struct disassembler *dis)
{
	// As near to objdump's spelling as it goes.
	static const struct {
		ZydisFormatterProperty property;
		ZyanISize value;
	} style[] = {
		{ ZYDIS_FORMATTER_PROP_HEX_UPPERCASE, ZYAN_FALSE },
		{ ZYDIS_FORMATTER_PROP_FORCE_RELATIVE_RIPREL, ZYAN_TRUE },
		{ ZYDIS_FORMATTER_PROP_ADDR_PADDING_ABSOLUTE,
		  ZYDIS_PADDING_DISABLED },
		{ ZYDIS_FORMATTER_PROP_ADDR_PADDING_RELATIVE,
		  ZYDIS_PADDING_DISABLED },
		{ ZYDIS_FORMATTER_PROP_DISP_PADDING, ZYDIS_PADDING_DISABLED },
		{ ZYDIS_FORMATTER_PROP_IMM_PADDING, ZYDIS_PADDING_DISABLED },
	};
	const bool is_64_bit = dis->machine == EM_X86_64;
	__auto_type init_decoder = LOADED(dis, ZydisDecoderInit);
	__auto_type init_formatter = LOADED(dis, ZydisFormatterInit);
	__auto_type set_property = LOADED(dis, ZydisFormatterSetProperty);

	init_decoder(&dis->decoder,
		     is_64_bit ? ZYDIS_MACHINE_MODE_LONG_64
			       : ZYDIS_MACHINE_MODE_LEGACY_32,
		     is_64_bit ? ZYDIS_STACK_WIDTH_64 : ZYDIS_STACK_WIDTH_32);
	init_formatter(&dis->formatter, ZYDIS_FORMATTER_STYLE_ATT);
	for (size_t i = 0; i < ARRAY_LEN(style); i++)
		set_property(&dis->formatter, style[i].property,
			     (ZyanUPointer)style[i].value);
	dis->decode_x86 = LOADED(dis, ZydisDecoderDecodeFull);
	dis->mnemonic_x86 = LOADED(dis, ZydisMnemonicGetString);
	dis->format_x86 = LOADED(dis, ZydisFormatterFormatInstruction);
}

static struct error *start_capstone(struct disassembler *dis)
{
	if (LOADED(dis, cs_open)(CS_ARCH_AARCH64, CS_MODE_ARM, &dis->capstone))
		return error_new("Capstone was built without aarch64");
	dis->scratch = xcheck(LOADED(dis, cs_malloc)(dis->capstone));
	dis->decode_aarch64 = LOADED(dis, cs_disasm_iter);
	return NULL;
}

struct error *disassembler_new(uint16_t machine,
			       struct disassembler **disassembler_out)
{
	const bool is_x86 = machine == EM_X86_64 || machine == EM_386;
	AUTO(disassembler_free) struct disassembler *dis = NULL;

	if (!is_x86 && machine != EM_AARCH64)
		return error_new("only x86 and aarch64 can be disassembled");
	dis = xcalloc(1, sizeof(*dis));
	dis->machine = machine;

	// Only the version whose headers were used will do.
	AUTO_FREE char *name =
		is_x86 ? xasprintf("libZydis.so.%u.%u",
				   (unsigned)ZYDIS_VERSION_MAJOR(ZYDIS_VERSION),
				   (unsigned)ZYDIS_VERSION_MINOR(ZYDIS_VERSION))
		       : xasprintf("libcapstone.so.%d", CS_API_MAJOR);

	dis->library = dlopen(name, RTLD_NOW);
	if (!dis->library)
		return error_new("disassembling needs the library %s: %s",
				 is_x86 ? "Zydis" : "Capstone", dlerror());
	if (is_x86)
		start_zydis(dis);
	else
		TRY(start_capstone(dis));
	*disassembler_out = TAKE(dis);
	return NULL;
}

void disassembler_free(struct disassembler *dis)
{
	if (dis && dis->scratch) {
		LOADED(dis, cs_free)(dis->scratch, 1);
		LOADED(dis, cs_close)(&dis->capstone);
	}
	if (dis && dis->library)
		dlclose(dis->library);
	free(dis);
}

// Zydis has Intel's other names for some conditions: jnbe for ja.
static void put_mnemonic(struct span mnemonic, struct buffer *text)
{
	static const char *const stems[] = { "j", "set", "cmov" };
	static const char *const theirs[] = { "z",   "nz", "nb",
					      "nbe", "nl", "nle" };
	static const char *const usual[] = { "e", "ne", "ae", "a", "ge", "g" };

	for (size_t i = 0; i < ARRAY_LEN(stems); i++) {
		const int condition = SPAN_INDEX(
			span_after(mnemonic, strlen(stems[i])), theirs);

		if (span_starts(mnemonic, stems[i]) && condition >= 0) {
			buffer_printf(text, "%s%s", stems[i], usual[condition]);
			return;
		}
	}
	buffer_put_span(text, mnemonic);
}

// Whether the size of its operand in memory shows only in a suffix.
static bool needs_suffix(const ZydisDecodedInstruction *instruction,
			 const ZydisDecodedOperand *operands)
{
	if (instruction->mnemonic == ZYDIS_MNEMONIC_MOVZX ||
	    instruction->mnemonic == ZYDIS_MNEMONIC_MOVSX)
		return true;
	for (size_t i = 0; i < instruction->operand_count_visible; i++)
		if (operands[i].type == ZYDIS_OPERAND_TYPE_REGISTER)
			return false;
	return true;
}

// Brings Zydis's text to the spelling that people know from objdump and perf.
static void put_as_objdump(const struct disassembler *dis,
			   const ZydisDecodedInstruction *instruction,
			   const ZydisDecodedOperand *operands,
			   struct span words, struct buffer *text)
{
	const char *mnemonic = dis->mnemonic_x86(instruction->mnemonic);
	const size_t prefixes = span_find(words, mnemonic);
	const bool is_indirect =
		(instruction->mnemonic == ZYDIS_MNEMONIC_CALL ||
		 instruction->mnemonic == ZYDIS_MNEMONIC_JMP) &&
		operands[0].type != ZYDIS_OPERAND_TYPE_IMMEDIATE;

	buffer_append(text, words.at, MIN(prefixes, words.len));
	if (prefixes == SPAN_NOT_FOUND)
		return;
	words = span_after(words, prefixes + strlen(mnemonic));
	put_mnemonic(span_of(mnemonic), text);

	const struct span suffix = span_cut(&words, ' ');

	if (!is_indirect && needs_suffix(instruction, operands))
		buffer_put_span(text, suffix);
	if (words.len && instruction->mnemonic != ZYDIS_MNEMONIC_NOP)
		buffer_printf(text, " %s%.*s",
			      is_indirect && words.at[0] != '*' ? "*" : "",
			      (int)words.len, words.at);
}

static size_t put_x86(struct disassembler *dis, struct span code,
		      uint64_t link_addr, struct buffer *text)
{
	ZydisDecodedInstruction instruction;
	ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
	char words[256];

	if (ZYAN_FAILED(dis->decode_x86(&dis->decoder, code.at, code.len,
					&instruction, operands)) ||
	    ZYAN_FAILED(dis->format_x86(&dis->formatter, &instruction, operands,
					instruction.operand_count_visible,
					words, sizeof(words), link_addr,
					NULL))) {
		buffer_printf(text, ".byte 0x%02x", (uint8_t)code.at[0]);
		return 1;
	}
	put_as_objdump(dis, &instruction, operands, span_of(words), text);
	return instruction.length;
}

static size_t put_aarch64(struct disassembler *dis, struct span code,
			  uint64_t link_addr, struct buffer *text)
{
	const uint8_t *bytes = (const uint8_t *)code.at;
	size_t left = code.len;

	if (dis->decode_aarch64(dis->capstone, &bytes, &left, &link_addr,
				dis->scratch)) {
		buffer_printf(text, "%s%s%s", dis->scratch->mnemonic,
			      *dis->scratch->op_str ? " " : "",
			      dis->scratch->op_str);
		return dis->scratch->size;
	}
	code = span_first(code, processor_aarch64.alignment);
	for (size_t i = 0; i < code.len; i++)
		buffer_printf(text, "%s0x%02x", i ? ", " : ".byte ",
			      (uint8_t)code.at[i]);
	return code.len;
}

size_t disassemble(struct disassembler *dis, struct span code,
		   uint64_t link_addr, struct buffer *text)
{
	if (!code.len)
		return 0;
	return dis->machine == EM_AARCH64
		       ? put_aarch64(dis, code, link_addr, text)
		       : put_x86(dis, code, link_addr, text);
}
