// The distribution's package that a file came from.
#pragma once

#include "symbolize/object/object.h"

// Its name, for the caller to free, by the file's own note or else by dpkg's
// lists, which are slow to read. Null if neither tells.
char *package_of(struct object *obj);
