// What a person would call a function: the value of the key `name`.
#pragma once

#include "base/buffer.h"

// Ends the name of the code that a compiler made of an OpenMP region.
#define OPENMP_REGION "[OpenMP-region]"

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
