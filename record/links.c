#include "record/links.h"

#include "model/labels.h"
#include "model/scripts.h"

void wait_links_clear(struct wait_links *links)
{
	vec_clear(&links->holder_stacks);
	vec_clear(&links->wait_labels);
}

// Null if the labels lack the key.
static uint32_t *entry_for(const u32_vec *entries, const struct profile *prof,
			   uint32_t labels, const char *key)
{
	const str_id value = label_value(prof, labels, key);
	uint64_t number = 0;

	return span_to_u64(profile_span(prof, value), &number) &&
			       number < entries->len
		       ? &entries->at[number]
		       : NULL;
}

str_id link_holder_stack(struct wait_links *links, struct profile *prof,
			 uint32_t stack)
{
	vec_extend(&links->holder_stacks, (size_t)stack + 1);
	links->holder_stacks.at[stack] = stack;
	return profile_printf(prof, "%u", stack);
}

str_id link_new_wait(struct wait_links *links, struct profile *prof)
{
	vec_push(&links->wait_labels, 0);
	return profile_printf(prof, "%zu", links->wait_labels.len - 1);
}

void link_wait_labels(struct wait_links *links, const struct profile *prof,
		      uint32_t labels)
{
	*entry_for(&links->wait_labels, prof, labels, LABEL_WAIT_NUMBER) =
		labels;
}

uint32_t linked_holder_stack(const struct wait_links *links,
			     const struct profile *prof, uint32_t labels)
{
	const uint32_t *stack = entry_for(&links->holder_stacks, prof, labels,
					  LABEL_HOLDER_STACK);

	return stack ? *stack : 0;
}

uint32_t linked_wait_labels(const struct wait_links *links,
			    const struct profile *prof, uint32_t labels)
{
	const uint32_t *linked =
		entry_for(&links->wait_labels, prof, labels, LABEL_WAIT_NUMBER);

	return linked ? *linked : 0;
}

static str_id copy_string(const struct profile *from, struct profile *to,
			  str_id id)
{
	return profile_intern(to, profile_span(from, id));
}

// The copy has the key of the module that the journal tells of.
static uint32_t copy_module(const struct profile *from, struct profile *to,
			    const struct module *module)
{
	return profile_module(
		to,
		&(struct module){ .kind = module->kind,
				  .path = copy_string(from, to, module->path),
				  .low = module->low,
				  .high = module->high,
				  .inode = module->inode,
				  .build_id = copy_string(
					  from, to, module_build_id(module)) });
}

static uint32_t copy_script_frame(const struct profile *from,
				  struct profile *to, const struct frame *frame)
{
	const struct function *function = &from->functions.at[frame->function];
	const struct function copy = {
		.name = copy_string(from, to, function->name),
		.module = copy_string(from, to, function->module),
		.scope = copy_string(from, to, function->scope)
	};

	return profile_frame(
		to,
		&(struct frame){ .function = profile_function(to, &copy),
				 .kind = frame->kind,
				 .file = copy_string(from, to, frame->file) });
}

static uint32_t copy_stack(const struct profile *from, struct profile *to,
			   uint32_t stack)
{
	AUTO_VEC u32_vec locations = { 0 };

	for (; stack; stack = from->stacks.at[stack].caller) {
		const struct location *at = stack_location(from, stack);
		const struct module *module = &from->modules.at[at->module];

		if (at->kind == LOCATION_POINT)
			vec_push(&locations,
				 profile_point(to,
					       copy_module(from, to, module),
					       at->addr));
		else if (frame_is_script(stack_frame(from, stack)))
			vec_push(&locations,
				 profile_named(
					 to, copy_module(from, to, module),
					 copy_script_frame(
						 from, to,
						 stack_frame(from, stack))));
	}
	while (locations.len)
		stack = profile_stack(to, stack, locations.at[--locations.len]);
	return stack;
}

static uint32_t copy_labels(const struct profile *from, struct profile *to,
			    uint32_t set)
{
	uint32_t copy = 0;

	label_each (label, from, set)
		copy = label_set_with(to, copy, profile_text(from, label->key),
				      copy_string(from, to, label->value));
	return copy;
}

void wait_links_move(struct wait_links *links, const struct profile *from,
		     struct profile *to)
{
	vec_each (stack, &links->holder_stacks)
		*stack = copy_stack(from, to, *stack);
	vec_each (labels, &links->wait_labels)
		*labels = copy_labels(from, to, *labels);
}
