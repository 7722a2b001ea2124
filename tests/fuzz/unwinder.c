#include "tests/fuzz/unwinder.h"

#include <dlfcn.h>
#include <execinfo.h>

#include "base/limits.h"
#include "symbolize/code/frame_shape.h"
#include "symbolize/dwarf/cfi.h"
#include "symbolize/symbolizer.h"
#include "symbolize/unwind/state.h"
#include "tests/fuzz/laws.h"

enum {
	PROGRAM_ADDR = 0x10000000,
	PROGRAM_BYTES = 0x8000000,
	STACK_ADDR = 0x70000000,
};

// Opening the program takes far longer than an input, so it is done once.
static struct symbolizer *open_self(struct address_space *space)
{
	AUTO_FREE char *path = xcheck(realpath("/proc/self/exe", NULL));
	struct profile *prof = profile_new((struct detail){ .stacks = true });
	const struct module module = { MODULE_FILE, profile_string(prof, path),
				       .low = 0 };
	static const struct symbolizer_options options;
	struct symbolizer *sym = NULL;

	address_space_map(space,
			  &(struct mapping){ PROGRAM_ADDR,
					     PROGRAM_ADDR + PROGRAM_BYTES, 0,
					     profile_module(prof, &module) });
	law(!symbolizer_new(prof, &options, &sym), "the symbolizer starts");
	return sym;
}

static void read_as_cfi(const struct unwind_request *request, bool is_eh_frame)
{
	struct cfi *cfi = cfi_of_section(&(struct frame_section){
		request->stack, PROGRAM_ADDR, sizeof(uint64_t), false,
		is_eh_frame });
	struct cfi_row row;

	for (uint64_t addr = 1; addr; addr <<= 4)
		law(!cfi_row_at(cfi, addr, &row) ||
			    (row.start <= addr && addr < row.end),
		    "a row of CFI holds its address");
	cfi_free(cfi);
}

// A binary's CFI and code are input too, so the same bytes serve as both.
static void run_as_code(const struct unwind_request *request)
{
	const struct span code = request->stack;
	const struct stack_copy stack = { STACK_ADDR, code, NULL };
	struct registers registers = { .known = request->known };

	memcpy(registers.values, request->registers, sizeof(registers.values));
	expression_evaluate(code, &registers, &stack, NULL);
	read_as_cfi(request, true);
	read_as_cfi(request, false);
	if (!code.len)
		return;
	frame_shape_at(&processor_x86_64, code, request->pc % code.len);
	frame_shape_at(&processor_aarch64, code, request->pc % code.len);
}

// An input is the machine, the pc, which registers are known, their values, and
// the stack.
void unwinder_target(const struct target *target __attribute__((unused)),
		     struct span input)
{
	static struct address_space space;
	static struct symbolizer *sym;
	struct cursor in = cursor_over(input, 0, false);
	struct unwind_request request = { .space = &space };
	AUTO_VEC u64_vec addrs = { 0 };

	if (!sym)
		sym = open_self(&space);
	request.machine = cursor_u8(&in) % (MACHINE_AARCH64 + 1);
	request.pc = cursor_u64(&in);
	request.known = cursor_u32(&in) | 1U << X86_64_SP | 1U << AARCH64_SP;
	for (size_t i = 0; i < UNWIND_REGISTERS; i++)
		request.registers[i] = cursor_u64(&in);
	request.stack = cursor_bytes(&in, cursor_left(&in));

	const struct unwinder unwinder = symbolizer_unwinder(sym);

	law(unwinder.unwind(unwinder.context, &request, &addrs) < UNWIND_COUNT,
	    "a stack ends in a known way");
	law(addrs.len && addrs.at[0] == request.pc, "a stack starts at the pc");
	law(addrs.len <= LIMIT_STACK_DEPTH, "a stack is within the limit");
	run_as_code(&request);
}

static void put_word(struct buffer *input, uint64_t word)
{
	buffer_append(input, &word, sizeof(word));
}

void unwinder_seed(struct buffer *input)
{
	void *returns[8];
	const int depth = backtrace(returns, ARRAY_LEN(returns));
	uint64_t addrs[ARRAY_LEN(returns)] = { 0 };
	Dl_info info;

	for (int i = 0; i < depth && dladdr(returns[i], &info); i++)
		addrs[i] = PROGRAM_ADDR + (uintptr_t)returns[i] -
			   (uintptr_t)info.dli_fbase;
	buffer_putc(input, MACHINE_X86_64);
	put_word(input, addrs[0]);
	buffer_repeat(input, '\xff', sizeof(uint32_t));
	for (size_t i = 0; i < UNWIND_REGISTERS; i++)
		put_word(input, STACK_ADDR);
	// A chain of frame pointers, each with a return address above it.
	for (uint64_t i = 1; i < 32; i++) {
		put_word(input, STACK_ADDR + 16 * i);
		put_word(input, addrs[i % ARRAY_LEN(addrs)]);
	}
}
