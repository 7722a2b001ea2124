// Instructions as text: Zydis writes x86's and Capstone aarch64's. Each library
// is loaded only when it is needed, since linking them would slow every start.
//
// Capstone 4.0.2 alone will not do. Of the 362,573 instructions that objdump
// lists in Debian 12's x86-64 libc and libmvec, it refuses or mismeasures
// 2,547, most of them AVX-512, and Zydis 4.0.0 none. libopcodes would have to
// be linked statically, and Debian's static build knows only the host's
// processor. The unwinder has small decoders of its own, so that it needs
// neither library.
#pragma once

#include "base/buffer.h"
#include "base/error.h"

struct disassembler;

// Takes an EM_ value of <elf.h>. It fails for another processor, and where the
// library is not installed.
MUST_CHECK struct error *
disassembler_new(uint16_t machine, struct disassembler **disassembler_out);
void disassembler_free(struct disassembler *dis);
DEFINE_AUTO(struct disassembler, disassembler_free)

// Appends the text of the first instruction of some code, in AT&T syntax on
// x86, and returns its size. Bytes that are no known instruction are written as
// bytes, so the size is zero only if the code is empty.
size_t disassemble(struct disassembler *dis, struct span code,
		   uint64_t link_addr, struct buffer *text);
