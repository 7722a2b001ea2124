// From a symbol to what people call its function.
#pragma once

#include "base/buffer.h"

// Ends the name of the code that a compiler made of an OpenMP region.
#define OPENMP_REGION "[OpenMP-region]"

// A C++, Rust or D name as people read it, for the caller to free; null if the
// name is not mangled.
char *demangle(const char *name);

// The function that a symbol is a clone or a part of: "f" for "f.isra.0",
// "f.part.0.cold" and the demangled "f [clone .cold]". Otherwise the symbol.
struct span clone_origin(struct span symbol);

// A JIT compiles a method several times, and marks each tier in its name. This
// is the part that all tiers share. Any other symbol is returned whole.
//
//   App.run_[j]                    App.run          Java: j, i, 0 and 1
//   JS:*run app.js:3:9             run app.js:3:9   V8: *, +, ^ and ~
//   JS:run-7-turbofan              run-7            V8's WebAssembly
//   App::Run()[OptimizedTier1]     App::Run()       .NET
struct span jit_method(struct span symbol);

// Replaces the buffer's contents with a symbol's qualified name, without return
// type, template arguments or parameters. The symbol may be mangled, cut short
// or no function's name at all; the result is empty only if the symbol is. It
// takes time linear in the symbol's length, and no recursion.
//
//   void std::sort<int*>(int*, int*)          std::sort
//   f(int)::{lambda(int)#1}::operator()(int)  f::{lambda#1}
//   <alloc::vec::Vec<T> as Drop>::drop        alloc::vec::Vec::drop
//   main.Map[go.shape.int]                    main.Map
//   __parlib_MOD_smooth                       parlib::smooth
//   forces._omp_fn.0                          forces[OpenMP-region]
//   opal_progress                             opal_progress[MPI-spin-wait]
void plain_name(struct span symbol, struct buffer *name_out);
