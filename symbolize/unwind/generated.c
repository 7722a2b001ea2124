#include "symbolize/unwind/generated.h"

#include "symbolize/unwind/guess.h"

enum {
	SHAPE_BYTES = 7,
	CALL_BYTES = 5,
	// How far from its start a prologue or a stub is taken to reach.
	ENTRY_REACH = 256,
	// Below its frame pointer, a stub of V8 has a number less than this.
	V8_FRAME_TYPES = 256,
};

// The x86-64 instructions that come next, where a frame is not yet built or no
// longer there, and the bytes that the stack then has above the return address.
static const struct {
	const char *code;
	uint64_t depth;
} shapes[] = {
	// ret, endbr64, and "push %rbp; mov %rsp, %rbp" in both encodings.
	{ "\xc3", 0 },
	{ "\xc2", 0 },
	{ "\xf3\x0f\x1e\xfa", 0 },
	{ "\x55\x48\x89\xe5", 0 },
	{ "\x55\x48\x8b\xec", 0 },
	{ "\x48\x89\xe5", 8 },
	{ "\x48\x8b\xec", 8 },
	// After its epilogue, HotSpot compares %rsp with a word of the thread.
	{ "\x49\x3b\xa7", 0 },
	{ "\x49\x3b\x67", 0 },
	// Python 3.12's trampoline: sub $8, %rsp; call *%rcx; add $8, %rsp; ret
	{ "\x48\x83\xec\x08\xff\xd1", 0 },
	{ "\xff\xd1\x48\x83\xc4\x08\xc3", 8 },
	{ "\x48\x83\xc4\x08\xc3", 8 },
};

// Empty unless the program is still there to be read.
static struct span live_code(const struct unwind_walk *walk, uint64_t run_addr,
			     size_t size)
{
	const struct stack_reader *code = walk->request->code;

	return code ? code->read(code->context, run_addr, size) : span_of("");
}

static struct epilogue shape_at(const struct unwind_walk *walk, uint64_t pc)
{
	const struct span code = live_code(walk, pc, SHAPE_BYTES);

	for (size_t i = 0; i < ARRAY_LEN(shapes); i++)
		if (span_starts(code, shapes[i].code))
			return (struct epilogue){ EPILOGUE_FOUND,
						  shapes[i].depth };
	return (struct epilogue){ .kind = code.len ? EPILOGUE_UNKNOWN
						   : EPILOGUE_UNSOUGHT };
}

// Such code leaves its caller's registers alone.
static bool return_from(const struct unwind_walk *walk, uint64_t depth,
			struct walk_frame *frame)
{
	const struct frame_rules rules = {
		.cfa = { .kind = RULE_REGISTER,
			 .source = walk->cpu->sp,
			 .offset = depth + WORD_SIZE },
		.return_address = { .kind = RULE_AT_OFFSET,
				    .offset = -(uint64_t)WORD_SIZE },
	};

	return !walk_by_rules(walk, &rules, frame);
}

static bool has_just_called(const struct unwind_walk *walk,
			    const struct walk_frame *caller,
			    const struct walk_frame *callee)
{
	const uint64_t next = caller->run_addr + 1;
	struct cursor call = cursor_over(
		live_code(walk, next - CALL_BYTES, CALL_BYTES), 0, false);
	const bool is_call = cursor_u8(&call) == 0xe8;
	const uint64_t target = next + (uint64_t)(int32_t)cursor_u32(&call);

	return is_call && callee->run_addr - target < ENTRY_REACH;
}

// Most of V8's built-in code runs in the frame of the function that called it.
static bool is_in_functions_frame(const struct unwind_walk *walk,
				  const struct walk_frame *frame)
{
	const uint64_t fp =
		registers_get(&frame->registers, walk->cpu->fp).value;

	return stack_copy_read(&walk->stack, fp - WORD_SIZE, WORD_SIZE).value >=
	       V8_FRAME_TYPES;
}

static bool step_without_frame(const struct unwind_walk *walk,
			       struct walk_frame *frame)
{
	struct unwind_site *site = frame->site;
	struct walk_frame caller = *frame;

	if (!site->epilogue.kind)
		site->epilogue = shape_at(walk, frame->run_addr +
							!frame->is_interrupted);
	if (site->epilogue.kind == EPILOGUE_FOUND)
		return return_from(walk, site->epilogue.depth, frame);
	if (!frame->is_interrupted || !return_from(walk, 0, &caller) ||
	    caller.site->binary ||
	    !(site->language == LANGUAGE_NODE
		      ? is_in_functions_frame(walk, frame)
		      : has_just_called(walk, &caller, frame)))
		return false;
	*frame = caller;
	return true;
}

bool step_from_generated(const struct unwind_walk *walk,
			 struct walk_frame *frame)
{
	const struct unwind_site *site = frame->site;
	const bool is_certain = walk->request->generated_keeps_fp;
	// V8's built-in functions, and .NET's libraries.
	const bool is_prebuilt = site->language == LANGUAGE_NODE ||
				 site->language == LANGUAGE_DOTNET;

	if (site->kind != SITE_NO_CFI || (site->binary && !is_prebuilt))
		return false;
	if (walk->cpu == &processor_x86_64 && step_without_frame(walk, frame))
		return true;

	struct walk_frame caller = *frame;

	if ((!is_certain && !is_prebuilt) || step_by_fp(walk, &caller))
		return false;
	*frame = caller;
	frame->is_guessed |= !is_certain;
	return true;
}
