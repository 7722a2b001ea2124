// The hook of -pg, and the stubs of wrapped functions.
#if defined(__aarch64__)
#include "record/calls/preload/layout.h"

// It is called as any function is. Only gcc passes the return address, but both
// compilers have made a frame record, in which that may be signed.
	.text
	.globl	mcount, _mcount
	.type	mcount, %function
	.type	_mcount, %function
mcount:
_mcount:
	.cfi_startproc
	mov	x0, x30
	.cfi_register x30, x0
	ldr	x30, [x29, 8]
	hint	7 // xpaclri
	mov	x1, x30
	mov	x30, x0
	.cfi_same_value x30
	b	count_mcount
	.cfi_endproc

// The registers of arguments and results, the static chain, and x16, which tells
// the loader the slot that it is to bind.
.macro save
	stp	x29, x30, [sp, -112]!
	.cfi_def_cfa_offset 112
	.cfi_offset x29, -112
	.cfi_offset x30, -104
	mov	x29, sp
	stp	x0, x1, [sp, 16]
	stp	x2, x3, [sp, 32]
	stp	x4, x5, [sp, 48]
	stp	x6, x7, [sp, 64]
	stp	x8, x16, [sp, 80]
	str	x18, [sp, 96]
.endm

.macro restore
	ldp	x0, x1, [sp, 16]
	ldp	x2, x3, [sp, 32]
	ldp	x4, x5, [sp, 48]
	ldp	x6, x7, [sp, 64]
	ldp	x8, x16, [sp, 80]
	ldr	x18, [sp, 96]
	ldp	x29, x30, [sp], 112
	.cfi_def_cfa_offset 0
	.cfi_restore x29
	.cfi_restore x30
.endm

	.globl	entry_stubs, return_stubs, sites
	.hidden	entry_stubs, return_stubs, sites

	.balign	16
entry_stubs:
	.cfi_startproc
	.set	index, 0
	.rept	IMPORTS
	mov	w17, index
	b	enter_library
	.balign	16
	.set	index, index + 1
	.endr
	.cfi_endproc

enter_library:
	.cfi_startproc
	save
	mov	w0, w17
	add	x1, sp, 112
	mov	x2, x30
	bl	library_enter
	mov	x17, x0
	mov	x9, x1
	restore
	cbnz	x9, 1f
	br	x17
1:	mov	x10, x30
	.cfi_register x30, x10
	// The stub's unwind rules go by this, even before it has made its call.
	add	x30, x9, 4
	br	x9
	.cfi_endproc

// A stub has no frame. But libgcc tells frames apart by their addresses, so it
// is given one of its own, with a rule for the stack pointer.
	.balign	16
return_stubs:
	.cfi_startproc
	.cfi_def_cfa_offset 8
	// sp is the same.
	.cfi_escape 0x16, 31, 2, 0x8f, 0
	// The return address is what the last word refers to, as in stub_site.
	.cfi_escape 0x16, 30, 7, 0x8e, 8, 0x12, 0x94, 4, 0x22, 0x06
	.set	index, 0
	.rept	SITES
	blr	x17
	ldr	w16, . + 8
	b	return_from_stub
	.word	sites + 8 * index - .
	.set	index, index + 1
	.endr
return_from_stub:
	add	x16, x16, 8
	ldr	x30, [x30, x16]
	.cfi_endproc

	.cfi_startproc
	save
	add	x0, sp, 112
	bl	library_leave
	restore
	ret
	.cfi_endproc

	.bss
	.balign	8
sites:	.zero	8 * SITES
#endif
	.section .note.GNU-stack, "", %progbits
