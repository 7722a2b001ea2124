// What `make static` links in. Any other build leaves it out.
#pragma once

// The features that need a library to be loaded, as a phrase.
const char *static_build_lacks(void) __attribute__((weak));
