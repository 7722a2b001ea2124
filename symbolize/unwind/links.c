#include "symbolize/unwind/links.h"

#include "model/runtime.h"

enum {
	// A search gives up beyond so many functions,
	MOST_NODES = 512,
	// or so many of a module that a pointer may lead through.
	MOST_PASSERS = 128,
	// With more modules of the user's, they are hardly one program.
	MOST_MODULES = 8,
	// Every search has these nodes, and then a pointer's for each leg.
	START = 0,
	END,
	POINTER,
};

struct known_link {
	// What was called, or null for a pointer.
	struct code_function *called, *goal;
	// The caller's module, for a pointer.
	uint32_t module;
	enum leg leg;

	// Not part of the key.
	struct stack_link link;
};

// A function in one leg of a way.
struct node {
	struct code_function *function;
	enum leg leg;
	// Its edges are together.
	uint32_t first_edge, end_edge;
	// Where the last flood came from, from 1.
	uint32_t reached_from;
	bool leads_to_end, is_sure;
};

struct edge {
	uint32_t from, to;
	uint64_t site;
};

struct link_finder {
	struct code_map *map;
	TABLE(struct known_link) links;
	// The user's modules, once all of them are known; none if too many.
	VEC(struct code_module *) own;
	bool has_own;

	// The search in hand.
	uint32_t search;
	struct known_link asked;
	VEC(struct node) nodes;
	VEC(struct edge) edges;
	u32_vec queue;
	// Code that cannot be followed is taken to lead to the goal.
	bool is_loose;
	bool gave_up;
};

struct link_finder *link_finder_new(struct code_map *map)
{
	struct link_finder *finder = xcalloc(1, sizeof(*finder));

	finder->map = map;
	return finder;
}

void link_finder_free(struct link_finder *finder)
{
	if (!finder)
		return;
	vec_each (known, &finder->links) {
		vec_clear(&known->link.frames);
		vec_clear(&known->link.locations);
	}
	table_clear(&finder->links);
	vec_clear(&finder->own);
	vec_clear(&finder->nodes);
	vec_clear(&finder->edges);
	vec_clear(&finder->queue);
	free(finder);
}

static void find_own_modules(struct link_finder *finder)
{
	struct code_map *map = finder->map;

	finder->has_own = true;
	code_map_open(map);
	for (size_t i = 0; i < map->module_count; i++)
		if (map->modules[i].binary && !map->modules[i].is_installed)
			vec_push(&finder->own, &map->modules[i]);
	if (finder->own.len > MOST_MODULES)
		finder->own.len = 0;
}

// The modules that a pointer or a stub may lead to, likeliest first.
static size_t list_homes(struct link_finder *finder, struct code_module *near,
			 struct code_module *homes_out[MOST_MODULES + 2])
{
	size_t count = 0;

	if (!finder->has_own)
		find_own_modules(finder);
	homes_out[count++] = finder->asked.goal->module;
	if (near != homes_out[0])
		homes_out[count++] = near;
	vec_each (own, &finder->own)
		if (*own != homes_out[0] && *own != near)
			homes_out[count++] = *own;
	return count;
}

static void add_edge(struct link_finder *finder, uint32_t from, uint32_t to,
		     uint64_t site)
{
	vec_push(&finder->edges, { from, to, site });
}

static void go_to(struct link_finder *finder, uint32_t from,
		  struct code_function *to, enum leg leg, uint64_t site)
{
	if (!to) {
		add_edge(finder, from, POINTER + leg, site);
		return;
	}
	if (to->search != finder->search)
		memset(to->nodes, 0, sizeof(to->nodes));
	to->search = finder->search;
	if (!to->nodes[leg] && finder->nodes.len == MOST_NODES) {
		finder->gave_up = true;
		add_edge(finder, from, END, site);
		return;
	}
	if (!to->nodes[leg]) {
		to->nodes[leg] = (uint32_t)finder->nodes.len;
		vec_push(&finder->nodes, { to, .leg = leg });
	}
	add_edge(finder, from, to->nodes[leg], site);
}

static void expand_pointer(struct link_finder *finder, uint32_t at)
{
	const enum leg leg = at - POINTER;
	struct code_function *goal = finder->asked.goal;
	struct code_module *homes[MOST_MODULES + 2];
	const size_t count = list_homes(
		finder, &finder->map->modules[finder->asked.module], homes);

	if (code_is_pointed_to(goal))
		go_to(finder, at, goal, leg, 0);
	for (size_t i = 0; i < count; i++) {
		if (homes[i]->is_system)
			continue;

		const size_t most =
			homes[i]->is_large ? MOST_PASSERS / 8 : MOST_PASSERS;
		const code_function_vec *passers =
			code_passers(homes[i], leg, most);

		if (passers->len > most) {
			finder->gave_up = true;
			add_edge(finder, at, END, 0);
			return;
		}
		vec_each (passer, passers)
			go_to(finder, at, *passer, leg, 0);
	}
}

static bool is_installed(const struct code_function *function)
{
	return function->is_system || function->module->is_installed;
}

static void expand_stub(struct link_finder *finder, uint32_t at)
{
	const struct node node = finder->nodes.at[at];
	struct code_module *homes[MOST_MODULES + 2];
	const size_t count = list_homes(finder, node.function->module, homes);
	struct code_function *found = NULL;

	for (size_t i = 0; i < count && !found; i++)
		found = code_function_for(homes[i], node.function);
	// The loader picks among a system library's functions, as for memcpy.
	if (finder->is_loose && is_installed(finder->asked.goal) &&
	    (!found || is_installed(found)))
		add_edge(finder, at, END, 0);
	else if (found)
		go_to(finder, at, found, node.leg, 0);
}

static void expand_function(struct link_finder *finder, uint32_t at)
{
	const struct node node = finder->nodes.at[at];
	struct code_function *from = node.function, *goal = finder->asked.goal;
	const bool is_inner = from->is_system;

	if (node.leg != LEG_BEFORE_CALL &&
	    (from->origin == goal->origin ||
	     (finder->is_loose && !from->symbol)))
		add_edge(finder, at, END, 0);
	if (from->is_stub) {
		expand_stub(finder, at);
		return;
	}
	if (!code_may_pass_on(from, node.leg))
		return;
	vec_each (exit, code_exits(from)) {
		const enum leg leg = code_leg_after(from, exit, node.leg);

		if (leg == LEG_COUNT)
			continue;
		if (exit->target)
			go_to(finder, at,
			      code_function_at(from->module, exit->target), leg,
			      exit->site);
		else
			go_to(finder, at,
			      is_inner && goal->is_system ? goal : NULL, leg,
			      exit->site);
	}
}

// Visits the nodes that edges lead to from the start, in the order of their
// distance. It goes through none that is `avoided`, if that is given.
static bool flood(struct link_finder *finder,
		  bool (*avoided)(const struct node *, const void *),
		  const void *context)
{
	vec_each (node, &finder->nodes)
		node->reached_from = 0;
	finder->queue.len = 0;
	vec_push(&finder->queue, START);
	for (size_t i = 0; i < finder->queue.len; i++) {
		const uint32_t at = finder->queue.at[i];

		for (uint32_t edge = finder->nodes.at[at].first_edge;
		     edge < finder->nodes.at[at].end_edge; edge++) {
			const uint32_t next = finder->edges.at[edge].to;
			struct node *to = &finder->nodes.at[next];

			if (to->reached_from ||
			    (avoided && to->function && avoided(to, context)))
				continue;
			to->reached_from = at + 1;
			vec_push(&finder->queue, next);
		}
	}
	return finder->nodes.at[END].reached_from;
}

// Returns whether any way leads to the goal.
static bool explore(struct link_finder *finder, enum leg leg, bool is_loose)
{
	finder->search++;
	finder->is_loose = is_loose;
	finder->gave_up = false;
	finder->nodes.len = finder->edges.len = finder->queue.len = 0;
	while (finder->nodes.len < POINTER + LEG_COUNT)
		vec_push(&finder->nodes, { 0 });
	go_to(finder, START, finder->asked.called, leg, 0);
	finder->nodes.at[START].end_edge = 1;
	// The edges are the queue of nodes to expand.
	for (size_t i = 0; i < finder->edges.len; i++) {
		const uint32_t at = finder->edges.at[i].to;

		if (at == END || finder->nodes.at[at].first_edge)
			continue;
		finder->nodes.at[at].first_edge = (uint32_t)finder->edges.len;
		if (finder->nodes.at[at].function)
			expand_function(finder, at);
		else
			expand_pointer(finder, at);
		finder->nodes.at[at].end_edge = (uint32_t)finder->edges.len;
	}
	finder->nodes.at[END].leads_to_end = true;
	for (bool grew = true; grew;) {
		grew = false;
		for (size_t i = finder->edges.len; i-- > 0;) {
			const struct edge edge = finder->edges.at[i];
			struct node *from = &finder->nodes.at[edge.from];

			if (finder->nodes.at[edge.to].leads_to_end &&
			    !from->leads_to_end)
				grew = from->leads_to_end = true;
		}
	}
	return finder->nodes.at[START].leads_to_end;
}

static bool is_part_of(const struct node *node, const void *function)
{
	return node->function->origin ==
	       ((const struct code_function *)function)->origin;
}

static bool is_in_doubt(const struct node *node, const void *context)
{
	(void)context;
	return node->function && node->leads_to_end && !node->is_sure &&
	       !code_is_minor(node->function);
}

static void mark_sure(struct link_finder *finder,
		      const struct code_function *function)
{
	vec_each (node, &finder->nodes)
		node->is_sure |= node->function && is_part_of(node, function);
}

static struct lost_frame lost_frame_of(const struct link_finder *finder,
				       struct code_function *function)
{
	struct lost_frame lost = { function, 0 };

	vec_each (edge, &finder->edges) {
		const struct node *from = &finder->nodes.at[edge->from];
		const struct node *to = &finder->nodes.at[edge->to];

		if (!from->function || !is_part_of(from, function) ||
		    !to->leads_to_end ||
		    (to->function && is_part_of(to, function)))
			continue;
		if (lost.site && lost.site != edge->site)
			return (struct lost_frame){ function,
						    function->symbol->start };
		lost = (struct lost_frame){ from->function, edge->site };
	}
	return lost;
}

// A function that lies on every way also lies on the shortest.
static void put_back_sure(struct link_finder *finder, struct stack_link *link)
{
	AUTO_VEC u32_vec way = { 0 };

	flood(finder, NULL, NULL);
	for (uint32_t at = END; at != START;
	     at = finder->nodes.at[at].reached_from - 1)
		vec_push(&way, at);
	mark_sure(finder, finder->asked.goal);
	while (way.len) {
		const struct node *node = &finder->nodes.at[way.at[--way.len]];
		struct code_function *function = node->function;

		if (!function || !function->symbol || function->is_stub ||
		    node->is_sure || flood(finder, is_part_of, function))
			continue;
		mark_sure(finder, function);
		vec_push(&link->frames, lost_frame_of(finder, function));
	}
}

static enum unwind doubt_left(struct link_finder *finder, bool was_skipped)
{
	bool has_doubt = finder->gave_up && !(finder->asked.called &&
					      finder->asked.called->is_system);

	vec_each (node, &finder->nodes)
		has_doubt |= is_in_doubt(node, NULL);
	if (!has_doubt)
		return UNWIND_NONE;
	if (was_skipped)
		return UNWIND_SKIPPED_CALLER;
	return flood(finder, is_in_doubt, NULL) ? UNWIND_MAYBE_TAIL_CALLS
						: UNWIND_TAIL_CALLS;
}

static bool find_way(struct link_finder *finder, enum leg leg)
{
	// A pointer leads to the system's code at once, which hides other ways.
	const bool is_loose =
		!finder->asked.called && finder->asked.goal->is_system;

	return explore(finder, leg, is_loose) ||
	       (!is_loose && explore(finder, leg, true));
}

static void find_link(struct link_finder *finder, struct stack_link *link)
{
	struct code_function *called = finder->asked.called;
	struct code_function *goal = finder->asked.goal;

	link->was_skipped = finder->asked.leg == LEG_BEFORE_CALL;

	bool is_found = find_way(finder, finder->asked.leg);

	// The code itself may show that frame pointers gave the stack.
	if (!is_found && !link->was_skipped && called &&
	    !code_has_frame(goal, 0))
		is_found = link->was_skipped =
			explore(finder, LEG_BEFORE_CALL, false);
	if (is_found) {
		put_back_sure(finder, link);
		link->doubt = doubt_left(finder, link->was_skipped);
		return;
	}
	if (link->was_skipped)
		link->doubt = UNWIND_SKIPPED_CALLER;
	// It was called, and has not returned.
	if (called && called->symbol && !called->is_stub &&
	    (link->was_skipped || code_has_jumps(called)))
		vec_push(&link->frames, { called, called->symbol->start });
}

static bool is_root(const struct code_function *function)
{
	return function->symbol &&
	       runtime_has_role(span_of(function->symbol->name), ROLE_ROOT);
}

// Text that profkit wrote has frames that were put back, and so made no call.
static bool is_at_jump(struct code_site *site)
{
	struct code_function *function = code_holder(site);

	vec_each (exit, code_exits(function))
		if (exit->site == site->link_addr)
			return true;
	return function->symbol && function->symbol->start == site->link_addr;
}

struct stack_link *link_at(struct link_finder *finder, uint32_t number)
{
	return number ? &finder->links.at[number - 1].link : NULL;
}

static uint32_t known_link(struct link_finder *finder)
{
	const size_t before = finder->links.len;
	const uint32_t number =
		table_intern_before(&finder->links, &finder->asked, link) + 1;
	struct stack_link *link = link_at(finder, number);

	if (finder->links.len > before && !is_root(finder->asked.goal))
		find_link(finder, link);
	return link->frames.len || link->doubt || link->was_skipped ? number
								    : 0;
}

uint32_t link_between(struct link_finder *finder, uint32_t caller,
		      uint32_t callee, bool by_fp)
{
	struct code_site *from = code_call_at(finder->map, caller);
	const struct call call = from->call;

	if (!from->module)
		return 0;

	struct code_site *to = code_site_at(finder->map, callee);
	struct code_function *called = NULL;

	// Nearly always, the callee is the function that was called.
	if (!to->module ||
	    (to->module == from->module && to->kind == LOCATION_POINT &&
	     to->link_addr - call.target < from->plain_bytes))
		return 0;
	if (call.kind > CALL_INDIRECT)
		called = code_function_at(from->module, call.target);
	else if (call.kind == CALL_INDIRECT)
		called = code_holder(from)->is_system &&
					 code_holder(to)->is_system
				 ? code_holder(to)
				 : NULL;
	else if (from->kind == LOCATION_NAMED && is_at_jump(from))
		called = code_holder(from);
	else
		return 0;

	struct code_function *goal = code_holder(to);
	const bool is_goal = called && called->origin == goal->origin;

	if (is_goal &&
	    (!goal->symbol || goal->is_system || goal->module->is_large))
		return 0;
	finder->asked = (struct known_link){
		called, goal, from->module->index,
		.leg = by_fp && !is_goal && !code_site_has_frame(to)
			       ? LEG_BEFORE_CALL
			       : LEG_JUMPS_ONLY
	};
	return known_link(finder);
}

bool link_needs_unwinder(struct code_map *map, uint32_t caller, uint32_t callee)
{
	const struct code_site *from = code_call_at(map, caller);
	struct code_site *to = code_site_at(map, callee);
	uint64_t start = 0, end = 0;

	if (!from->module || to->module != from->module ||
	    from->call.kind != CALL_DIRECT)
		return false;

	struct code_function *function = code_holder(to);

	if (function->symbol)
		return function->symbol->start == from->call.target &&
		       !code_has_frame(function, 0);
	return cfi_function_at(binary_cfi(to->module->binary, CFI_EH_FRAME),
			       to->link_addr, &start, &end) &&
	       start == from->call.target && !code_site_has_frame(to);
}
