// The index of a .dwp file, which packs many .dwo files together.
//
// libdwarf 2.1 misreads the strings of a DWARF 5 package, so each unit is cut
// out and shown to it as the .dwo file that it once was.
#pragma once

#include "symbolize/dwarf/debug_file.h"

// False if the package has no unit with that id.
MUST_CHECK bool package_find(struct object *package, Dwarf_Sig8 id,
			     struct unit_slices *slices_out);
