#include "symbolize/code/frame_shape.h"

enum {
	MOST_FUNCTION_SIZE = 1 << 20,
};

// Where the stack and frame pointers are, in bytes below the entry's sp.
struct stack_depths {
	int64_t sp, fp;
	bool is_reached, has_fp;
};

// One pass over a function, in order of address. Compilers keep the stack the
// same on every path to an instruction, so any one path tells its depth.
struct code_sweep {
	// For each byte, the depths of a path known to lead there.
	struct stack_depths *at;
	size_t size;
	struct stack_depths now;
	// At the latest jump within the function. They stand in for code that
	// only a table or a later jump leads to.
	struct stack_depths body;
	bool is_exact;
};

static void note_jump(struct code_sweep *sweep, uint64_t from, uint64_t to)
{
	if (to >= sweep->size)
		return;
	sweep->body = sweep->now;
	if (to > from && !sweep->at[to].is_reached)
		sweep->at[to] = sweep->now;
	// A loop that moves the stack, such as one that probes its pages.
	if (sweep->at[to].is_reached && sweep->at[to].sp != sweep->now.sp)
		sweep->is_exact = false;
}

static void follow(struct code_sweep *sweep, uint64_t offset,
		   struct instruction instruction)
{
	struct stack_depths *now = &sweep->now;

	switch (instruction.effect) {
	case EFFECT_MOVE_SP:
		now->sp -= instruction.amount;
		break;
	case EFFECT_LOSE_SP:
		sweep->is_exact = false;
		break;
	case EFFECT_SP_FROM_FP:
		now->sp = now->fp - instruction.amount;
		sweep->is_exact &= now->has_fp;
		break;
	case EFFECT_FP_FROM_SP:
		now->fp = now->sp - instruction.amount;
		now->has_fp = true;
		break;
	case EFFECT_BRANCH:
		note_jump(sweep, offset, offset + (uint64_t)instruction.amount);
		break;
	case EFFECT_JUMP:
		note_jump(sweep, offset, offset + (uint64_t)instruction.amount);
		*now = sweep->body;
		break;
	case EFFECT_INDIRECT_JUMP:
		// With its frame gone it is a tail call, and otherwise a
		// switch.
		if (now->sp)
			sweep->body = *now;
		*now = sweep->body;
		break;
	case EFFECT_RETURN:
		*now = sweep->body;
		break;
	default:
		break;
	}
}

struct frame_shape frame_shape_at(const struct processor *cpu,
				  struct span function, uint64_t offset)
{
	if (offset >= function.len || function.len > MOST_FUNCTION_SIZE)
		return (struct frame_shape){ 0 };

	AUTO_FREE struct stack_depths *at = xcalloc(function.len, sizeof(*at));
	struct code_sweep sweep = { .at = at,
				    .size = function.len,
				    .now.is_reached = true,
				    .body.is_reached = true,
				    .is_exact = true };
	struct stack_depths found = { 0 };

	for (size_t next = 0; next < function.len;) {
		const struct instruction instruction =
			cpu->decode(span_after(function, next));

		if (!instruction.size) {
			sweep.is_exact = false;
			break;
		}
		if (at[next].is_reached)
			sweep.now = at[next];
		at[next] = sweep.now;
		if (offset - next < instruction.size)
			found = sweep.now;
		follow(&sweep, next, instruction);
		next += instruction.size;
	}

	const bool has_fp = found.has_fp && found.sp >= found.fp;

	return (struct frame_shape){
		.below_entry = (uint64_t)MAX(found.sp, 0),
		.below_fp = has_fp ? (uint64_t)(found.sp - found.fp) : 0,
		.has_fp = has_fp,
		.is_exact = sweep.is_exact && found.is_reached && found.sp >= 0,
	};
}
