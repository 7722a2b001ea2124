#include "readers/report/chains.h"

#include "model/names.h"
#include "readers/named.h"

// How far a printed share may be off.
#define ROUNDING 0.0051

enum {
	// Far more than perf records.
	DEEPEST_CHAIN = 2048
};

struct chain_node {
	// TABLE_NONE at the top.
	uint32_t parent;
	uint32_t depth, children;
	// Where the dashes of its branch start.
	size_t column;
	str_id name;
	bool is_inlined;
	// Negative where it has all of its parent's. After chains_settle it is
	// of the event, and `rest` is the part that no child has.
	double share, rest;
};

void chains_clear(struct chains *chains)
{
	vec_clear(&chains->owners);
	vec_clear(&chains->nodes);
	vec_clear(&chains->open);
	vec_clear(&chains->locations);
	*chains = (struct chains){ .prof = chains->prof };
}

struct span chain_symbol(struct span text, bool *is_inlined_out)
{
	text = span_trim(text);
	*is_inlined_out = span_drop_end(&text, " (inlined)");
	if ((span_starts(text, "0") && span_to_hex(text, &(uint64_t){ 0 })) ||
	    span_is(text, "(nil)"))
		text.len = 0;
	return text;
}

void chains_add_owner(struct chains *chains, struct chain_owner owner)
{
	owner.first = owner.end = (uint32_t)chains->nodes.len;
	vec_push(&chains->owners, owner);
	chains->open.len = 0;
	vec_extend(&chains->locations, (size_t)owner.name + 1);
	if (owner.name && !chains->locations.at[owner.name])
		chains->locations.at[owner.name] = owner.location;
}

static void add_node(struct chains *chains, struct chain_node node,
		     struct span text, bool is_branch)
{
	u32_vec *open = &chains->open;
	const uint32_t index = (uint32_t)chains->nodes.len;

	node.parent = open->len ? vec_last(open) : TABLE_NONE;
	node.depth = open->len ? chains->nodes.at[node.parent].depth + 1 : 0;
	node.name = profile_intern(
		chains->prof,
		clone_origin(chain_symbol(text, &node.is_inlined)));
	// "[...]" stands for the branches that were too small.
	if (node.depth == DEEPEST_CHAIN || span_is(span_trim(text), "[...]"))
		return;
	open->len -= !is_branch;
	vec_push(open, index);
	vec_push(&chains->nodes, node);
	vec_last(&chains->owners).end = index + 1;
}

// A branch starts with "--12.34%--", or the only one with "---". A name alone
// goes on from the one above it.
bool chains_add_line(struct chains *chains, struct span line)
{
	u32_vec *open = &chains->open;
	struct chain_node node = { .share = -1 };

	while (node.column < line.len &&
	       (is_blank(line.at[node.column]) || line.at[node.column] == '|'))
		node.column++;

	struct span rest = span_after(line, node.column);

	if (!rest.len || !chains->owners.len)
		return !rest.len;
	if (!span_starts(rest, "--")) {
		if (!open->len || !node.column)
			return false;
		node.column = chains->nodes.at[vec_last(open)].column;
		add_node(chains, node, rest, false);
		return true;
	}
	rest = span_after(rest, strlen("--"));
	if (span_starts(rest, "-")) {
		rest = span_after(rest, 1);
	} else if (span_to_decimal(span_cut(&rest, '%'), &node.share)) {
		rest = span_after(rest, strlen("--"));
	} else {
		// It has a count, which cannot be set against the shares.
		open->len = 0;
		return true;
	}
	while (open->len &&
	       chains->nodes.at[vec_last(open)].column >= node.column)
		open->len--;
	add_node(chains, node, rest, true);
	return true;
}

// False if a branch has more than what it is a part of.
static bool find_shares(struct chains *chains, const struct chain_owner *owner)
{
	struct chain_node *nodes = chains->nodes.at;
	bool fits = true;

	for (uint32_t i = owner->first; i < owner->end; i++) {
		const double above = nodes[i].parent == TABLE_NONE
					     ? owner->total
					     : nodes[nodes[i].parent].rest;

		nodes[i].rest = nodes[i].share < 0 ? above
				: chains->is_relative
					? above * nodes[i].share / 100
					: nodes[i].share;
		fits &= nodes[i].rest <= above + 2 * ROUNDING;
	}
	return fits;
}

static uint32_t physical_of(const struct chains *chains, uint32_t node)
{
	const struct chain_node *nodes = chains->nodes.at;

	while (nodes[node].is_inlined && nodes[node].parent != TABLE_NONE)
		node = nodes[node].parent;
	return node;
}

static bool is_only_self(const struct chain_owner *owner)
{
	return owner->total - owner->self < 2 * ROUNDING;
}

// The chains of a function that calls nothing have it at one end. Above zero
// where that is the far one.
static double vote_on_order(const struct chains *chains,
			    const struct chain_owner *owner)
{
	const struct chain_node *nodes = chains->nodes.at;
	bool has_first = chains->is_sorted_by_symbol, has_last = false;

	if (!owner->name || !is_only_self(owner) || owner->first == owner->end)
		return 0;
	for (uint32_t i = owner->first; i < owner->end; i++) {
		// A clone passes for inlined.
		const struct chain_node *node =
			&nodes[nodes[i].name == owner->name
				       ? i
				       : physical_of(chains, i)];

		has_first |= node->name == owner->name && !node->depth;
		has_last |= node->name == owner->name && node->depth &&
			    !nodes[i].children;
	}
	return has_last ? owner->self : has_first ? -owner->self : 0;
}

void chains_settle(struct chains *chains, bool has_children)
{
	struct chain_node *nodes = chains->nodes.at;
	bool fits = true;
	double votes = 0;

	// Before 2015, and with -g fractal, a share is of the branch above.
	vec_each (owner, &chains->owners)
		fits &= find_shares(chains, owner);
	chains->is_relative = !fits;
	vec_each (owner, &chains->owners)
		find_shares(chains, owner);
	vec_each (node, &chains->nodes) {
		node->share = node->rest;
		if (node->parent == TABLE_NONE)
			continue;
		nodes[node->parent].rest -= node->share;
		nodes[node->parent].children++;
	}
	vec_each (owner, &chains->owners)
		votes += vote_on_order(chains, owner);
	chains->starts_at_root = votes > 0 || (votes == 0 && has_children);
}

static struct error *push_name(struct chains *chains, str_id name,
			       uint32_t *stack)
{
	uint32_t location = 0;

	TRY(named_location(chains->prof, &chains->locations, name, &location));
	*stack = profile_stack(chains->prof, *stack, location);
	return NULL;
}

// In a chain from the root, what follows the owner was inlined into it, or is
// an interrupt that came while the sample was taken.
static uint32_t back_to_owner(const struct chains *chains,
			      const struct chain_owner *owner, uint32_t node)
{
	const struct chain_node *nodes = chains->nodes.at;

	for (uint32_t at = node; owner->name && nodes[at].depth;
	     at = nodes[at].parent)
		if (nodes[at].name == owner->name)
			return at;
	return physical_of(chains, node);
}

// Shares of the branch above are of its branches alone, so they do not tell how
// many samples end at an outer call of a recursive function. Only that call is
// sure.
static uint32_t sure_end(const struct chains *chains,
			 const struct chain_owner *owner, uint32_t node)
{
	const struct chain_node *nodes = chains->nodes.at;
	uint32_t end = node;
	bool has_other = false;

	if (!chains->is_relative || !chains->starts_at_root || !owner->name)
		return node;
	for (uint32_t at = node;
	     at != TABLE_NONE && nodes[end].name == owner->name;
	     at = nodes[at].parent) {
		has_other |= nodes[at].name != owner->name;
		if (has_other && nodes[at].name == owner->name)
			end = at;
	}
	return end;
}

// Leaves in `open` the callers on the way to a node, outermost first. False if
// that way is not a stack of the owner's own samples.
static bool find_callers(struct chains *chains, const struct chain_owner *owner,
			 uint32_t node)
{
	const struct chain_node *nodes = chains->nodes.at;
	u32_vec *path = &chains->open;

	if (chains->starts_at_root)
		node = back_to_owner(chains, owner, node);
	path->len = 0;
	vec_extend(path, nodes[node].depth + 1);
	for (uint32_t at = node; at != TABLE_NONE; at = nodes[at].parent)
		path->at[chains->starts_at_root
				 ? nodes[at].depth
				 : nodes[node].depth - nodes[at].depth] = at;
	if (chains->starts_at_root) {
		path->len--;
		// A chain that starts at the function shows its callees.
		return nodes[node].name == owner->name &&
		       (is_only_self(owner) ||
			nodes[*path->at].name != owner->name);
	}
	while (path->len > 1 && nodes[vec_last(path)].is_inlined)
		path->len--;

	const struct chain_node *inner = &nodes[vec_last(path)];

	path->len -= inner->name == owner->name && !chains->is_sorted_by_symbol;
	return is_only_self(owner);
}

struct error *chains_divide(struct chains *chains,
			    const struct chain_owner *owner,
			    chain_part_vec *parts_out)
{
	struct profile *prof = chains->prof;
	double left = owner->self;

	parts_out->len = 0;
	for (uint32_t i = owner->first; prof->detail.stacks && i < owner->end;
	     i++) {
		const struct chain_node *node = &chains->nodes.at[i];
		const uint32_t end = sure_end(chains, owner, i);
		uint32_t stack = 0;

		if (node->rest <= ROUNDING * (node->children + 1) ||
		    left <= 0 || !find_callers(chains, owner, end))
			continue;
		vec_each (caller, &chains->open)
			TRY(push_name(chains, chains->nodes.at[*caller].name,
				      &stack));
		vec_push(parts_out,
			 { profile_stack(prof, stack, owner->location),
			   end != i ||
				   (!chains->starts_at_root && node->children),
			   MIN(node->rest, left) });
		left -= node->rest;
	}
	if (!parts_out->len || left > ROUNDING * (double)(parts_out->len + 1))
		vec_push(parts_out, { profile_stack(prof, 0, owner->location),
				      true, MAX(left, ROUNDING) });
	return NULL;
}
