#include "symbolize/unwind/epilogue.h"

#include "base/table.h"
#include "symbolize/code/processor.h"

enum {
	MOST_INSTRUCTIONS = 2048,
};

struct code_path {
	uint64_t link_addr;
	// How far the stack pointer has risen.
	int64_t depth;

	// Not part of the key. A function that makes a call has a frame, to
	// align the stack. So a return from below this depth is that of the
	// next function, reached past a call that does not come back.
	int64_t least_depth;
	// The stack has grown, as it does at the start of the next function.
	bool has_grown;
};

typedef TABLE(struct code_path) path_table;

// hlt, int3 and ud2.
static bool is_trap(struct span code)
{
	return span_starts(code, "\xf4") || span_starts(code, "\xcc") ||
	       span_starts(code, "\x0f\x0b");
}

static void go_on(path_table *paths, struct code_path path, uint64_t distance)
{
	path.link_addr += distance;
	table_intern_before(paths, &path, least_depth);
}

// Adds the paths that lead on from an instruction; false if they are not known.
static bool follow(path_table *paths, struct code_path path,
		   struct instruction instruction)
{
	switch (instruction.effect) {
	case EFFECT_LOSE_SP:
	case EFFECT_SP_FROM_FP:
	case EFFECT_INDIRECT_JUMP:
	case EFFECT_RETURN:
		return false;
	case EFFECT_MOVE_SP:
		path.depth += instruction.amount;
		path.has_grown |= path.depth < 0;
		break;
	case EFFECT_CALL:
	case EFFECT_INDIRECT_CALL:
		path.least_depth =
			MAX(path.least_depth, path.depth + WORD_SIZE);
		break;
	case EFFECT_BRANCH:
	case EFFECT_JUMP:
		go_on(paths, path, (uint64_t)instruction.amount);
		break;
	default:
		break;
	}
	if (instruction.effect != EFFECT_JUMP)
		go_on(paths, path, instruction.size);
	return instruction.size;
}

// The table is also the queue, so the nearest return is found first.
struct epilogue epilogue_from(struct object *obj, uint64_t link_addr,
			      bool follows_call)
{
	AUTO_TABLE path_table paths = { 0 };
	bool may_return = false;

	go_on(&paths,
	      (struct code_path){ .least_depth = follows_call ? WORD_SIZE : 0 },
	      link_addr);
	for (size_t i = 0; i < paths.len; i++) {
		const struct code_path path = paths.at[i];
		const struct span code = object_code(obj, path.link_addr);
		const struct instruction instruction =
			processor_x86_64.decode(code);

		if (instruction.effect == EFFECT_RETURN &&
		    path.depth >= path.least_depth)
			return (struct epilogue){ EPILOGUE_FOUND,
						  (uint64_t)path.depth };
		if (!is_trap(code) && (i >= MOST_INSTRUCTIONS ||
				       !follow(&paths, path, instruction)))
			may_return |= !path.has_grown;
	}
	return (struct epilogue){ .kind = may_return ? EPILOGUE_UNKNOWN
						     : EPILOGUE_NONE };
}
