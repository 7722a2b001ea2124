// A JIT compiles one method several times, and marks each tier in its name.
#pragma once

#include "base/span.h"

// The part of the symbol that all tiers of its method share. Any other symbol
// is returned whole.
//
//   App.run_[j]                    App.run          Java: j, i, 0 and 1
//   JS:*run app.js:3:9             run app.js:3:9   V8: *, +, ^ and ~
//   JS:run-7-turbofan              run-7            V8's WebAssembly
//   App::Run()[OptimizedTier1]     App::Run()       .NET
struct span jit_method(struct span symbol);
