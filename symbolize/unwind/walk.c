#include "symbolize/unwind/walk.h"

static struct unwind_value apply(const struct unwind_walk *walk,
				 const struct cfi_rule *rule,
				 const struct registers *registers,
				 const uint64_t *cfa)
{
	const uint64_t sum = (cfa ? *cfa : 0) + rule->offset;
	struct unwind_value got = { 0, UNWIND_CUT_REGISTER };

	switch (rule->kind) {
	case RULE_AT_OFFSET:
		return stack_copy_read(&walk->stack, sum, WORD_SIZE);
	case RULE_IS_OFFSET:
		return (struct unwind_value){ sum, UNWIND_NONE };
	case RULE_REGISTER:
		got = registers_get(registers, rule->source);
		got.value += rule->offset;
		return got;
	case RULE_AT_EXPRESSION:
	case RULE_IS_EXPRESSION:
		got = expression_evaluate(rule->expression, registers,
					  &walk->stack, cfa);
		if (got.cut || rule->kind == RULE_IS_EXPRESSION)
			return got;
		return stack_copy_read(&walk->stack, got.value, WORD_SIZE);
	default:
		return got;
	}
}

static void restore_registers(const struct unwind_walk *walk,
			      const struct frame_rules *rules, uint64_t cfa,
			      struct walk_frame *frame)
{
	struct registers *registers = &frame->registers;
	const uint64_t sp = walk_sp(walk, frame);
	struct unwind_value values[UNWIND_REGISTERS];

	for (size_t i = 0; i < rules->saved_count; i++) {
		const struct saved_register *saved = &rules->saved[i];
		// In an epilogue, the CFI goes on naming the slots of registers
		// that have been popped.
		const bool is_popped = saved->rule.kind == RULE_AT_OFFSET &&
				       cfa + saved->rule.offset < sp;

		values[i] =
			is_popped ? registers_get(registers, saved->number)
				  : apply(walk, &saved->rule, registers, &cfa);
	}
	registers->known &= walk->cpu->preserved;
	registers_set(registers, walk->cpu->sp,
		      (struct unwind_value){ .value = cfa });
	for (size_t i = 0; i < rules->saved_count; i++) {
		const unsigned number = (unsigned)rules->saved[i].number;

		if (number != walk->cpu->sp || !values[i].cut)
			registers_set(registers, number, values[i]);
	}
}

enum unwind walk_by_rules(const struct unwind_walk *walk,
			  const struct frame_rules *rules,
			  struct walk_frame *frame)
{
	const bool is_signal = frame->site->kind == SITE_SIGNAL;
	const struct unwind_value cfa =
		apply(walk, &rules->cfa, &frame->registers, NULL);

	if (cfa.cut)
		return cfa.cut;
	// A caller's frame is higher up, but a leaf may have none of its own.
	if (!is_signal &&
	    cfa.value < walk_sp(walk, frame) + !frame->is_interrupted)
		return UNWIND_CUT_BAD_FRAME;

	const struct unwind_value next = apply(walk, &rules->return_address,
					       &frame->registers, &cfa.value);

	if (next.cut)
		return next.cut;

	const uint64_t pc = next.value & walk->cpu->address_mask;
	const uint64_t run_addr = pc - !is_signal;
	const struct mapping *mapping = frame->mapping;

	// Recursion leaves its return addresses on the stack.
	if (rules->return_address.kind == RULE_REGISTER &&
	    !frame->is_interrupted && run_addr == frame->run_addr)
		return UNWIND_CUT_BAD_FRAME;
	if (run_addr < mapping->start || run_addr >= mapping->end)
		mapping = address_space_find(walk->space, run_addr);
	if (!mapping)
		return UNWIND_CUT_BAD_FRAME;

	struct unwind_site *site = site_of_caller(
		walk->cache, walk->cpu, mapping, run_addr, frame->site);

	if (!is_signal && site->call.kind == CALL_NONE &&
	    site->kind != SITE_SIGNAL)
		return site_is_fake_return(site) ? UNWIND_WHOLE
						 : UNWIND_CUT_BAD_FRAME;
	restore_registers(walk, rules, cfa.value, frame);
	if (walk->cpu->call_push)
		registers_set(&frame->registers, walk->cpu->return_register,
			      (struct unwind_value){ .value = pc });
	// A handler returns to the very start of the signal's code.
	frame->run_addr = site->kind == SITE_SIGNAL ? pc : run_addr;
	frame->site = site;
	frame->mapping = mapping;
	frame->is_interrupted = is_signal;
	return UNWIND_NONE;
}

enum unwind walk_with_fp(const struct unwind_walk *walk, uint64_t fp,
			 struct walk_frame *frame)
{
	struct walk_frame trial = *frame;

	registers_set(&trial.registers, walk->cpu->fp,
		      (struct unwind_value){ .value = fp });

	const enum unwind end = walk_by_rules(walk, frame->site->rules, &trial);

	if (!end)
		*frame = trial;
	return end;
}

enum unwind walk_by_cfi(const struct unwind_walk *walk,
			struct walk_frame *frame)
{
	struct unwind_site *site = frame->site;

	if (site->kind == SITE_ROOT)
		return UNWIND_WHOLE;
	if (site->kind == SITE_NO_CFI)
		return UNWIND_CUT_NO_CFI;
	if (site->kind == SITE_NO_BINARY)
		return UNWIND_CUT_NO_BINARY;

	const enum unwind end = walk_by_rules(walk, site->rules, frame);

	if (end != UNWIND_CUT_REGISTER ||
	    !registers_get(&frame->registers, walk->cpu->fp).cut)
		return end;

	const struct frame_shape *shape = site_shape(site, walk->cpu);

	if (!shape->is_exact || !shape->has_fp)
		return end;
	return walk_with_fp(walk, walk_sp(walk, frame) + shape->below_fp,
			    frame);
}
