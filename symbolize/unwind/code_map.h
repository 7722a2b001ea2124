// The code behind each of a profile's locations. It is read only when asked
// for.
#pragma once

#include "symbolize/code/calls.h"
#include "symbolize/state.h"
#include "symbolize/unwind/code_functions.h"

// What is known of a location.
struct code_site {
	// Null unless the location's code is at hand.
	struct code_module *module;
	uint64_t link_addr;
	// It is a compiled function of the user's, whose code is not at hand.
	bool is_unread;

	// Ask the functions below.
	bool is_read, has_call, has_frame, knows_frame;
	struct code_function *function;
	struct call call;
	// The size of a direct call's target, if that needs no search.
	uint32_t plain_bytes;
	// That of its location.
	enum location_kind kind;
};

struct code_map {
	struct symbolizer *sym;
	// By location and by module, as the profile had them at the start.
	struct code_site *sites;
	struct code_module *modules;
	size_t site_count, module_count;
	// Of the locations read so far, some have a name and an address.
	bool has_named_addresses;
};

struct code_map code_map_of(struct symbolizer *sym);
void code_map_clear(struct code_map *map);
// Finds the module of every site now. From then on the map uses neither libbfd
// nor the profile's names, so it may work on another thread.
void code_map_open(struct code_map *map);

struct code_site *code_site_at(struct code_map *map, uint32_t location);
// The same, with the call that would return there.
struct code_site *code_call_at(struct code_map *map, uint32_t location);
// These two are for a site with a module.
struct code_function *code_holder(struct code_site *site);
bool code_site_has_frame(struct code_site *site);
