// The hooks that must keep every register, and the stubs of wrapped functions.
#if defined(__x86_64__)
#include "record/calls/preload/layout.h"

.macro save registers:vararg
	.irp register, \registers
	push	\register
	.cfi_adjust_cfa_offset 8
	.endr
.endm

.macro restore registers:vararg
	.irp register, \registers
	pop	\register
	.cfi_adjust_cfa_offset -8
	.endr
.endm

// As arc_count. Only the first call from each place gets as far as the C code.
.macro counting_hook name, return_address
	.globl	\name
	.type	\name, @function
	.balign	64
\name:
	.cfi_startproc
	save	%rax, %rcx, %rdx, %rsi
	mov	local@gottpoff(%rip), %rax
	mov	epoch(%rip), %rcx
	test	%rcx, %rcx
	jz	3f
	cmp	%fs:LOCAL_EPOCH(%rax), %rcx
	jne	3f
	mov	%fs:LOCAL_INDEX(%rax), %rax
	mov	32(%rsp), %r11
	mov	\return_address, %rsi
	lea	(%rsi,%r11,8), %rcx
	imul	$HASH_FACTOR, %rcx
	shr	$HASH_SHIFT, %rcx
1:	and	INDEX_MASK(%rax), %rcx
	mov	INDEX_SLOTS(%rax,%rcx,8), %rdx
	inc	%rcx
	test	%rdx, %rdx
	jz	3f
	cmp	ARC_AT(%rdx), %r11
	jne	1b
	cmp	ARC_FROM(%rdx), %rsi
	jne	1b
	incq	ARC_CALLS(%rdx)
2:	.cfi_remember_state
	restore	%rsi, %rdx, %rcx, %rax
	ret
	.cfi_restore_state
3:	mov	\return_address, %rsi
	save	%rdi, %r8, %r9, %r10
	mov	64(%rsp), %rdi
	call	count_mcount
	restore	%r10, %r9, %r8, %rdi
	jmp	2b
	.cfi_endproc
	.size	\name, . - \name
.endm

	.text
	counting_hook mcount, 8(%rbp)
	counting_hook __fentry__, 40(%rsp)
	.globl	_mcount
	.type	_mcount, @function
	.set	_mcount, mcount

	.globl	entry_stubs, return_stubs, sites
	.hidden	entry_stubs, return_stubs, sites

	.balign	16
entry_stubs:
	.cfi_startproc
	// The frame's address is rsp + 8, and 8 more after the push.
	.cfi_escape 0x0f, 11, 0x77, 8, 0x80, 0, 0x3f, 0x1a, 0x30, 0x2e, 0x33, 0x24, 0x22
	.set	index, 0
	.rept	IMPORTS
	push	$index
	jmp	enter_library
	.balign	16
	.set	index, index + 1
	.endr
	.cfi_endproc

// No register is free: a linker may pass a slot's number to the loader in r11.
// So addresses are kept just below the stack, where signals leave them alone.
enter_library:
	.cfi_startproc
	.cfi_def_cfa_offset 16
	save	%rax, %rax, %rcx, %rdx, %rsi, %rdi, %r8, %r9, %r10, %r11
	mov	80(%rsp), %edi
	lea	88(%rsp), %rsi
	mov	(%rsi), %rdx
	call	library_enter
	mov	%rax, 80(%rsp)
	mov	%rdx, 72(%rsp)
	test	%rdx, %rdx
	restore	%r11, %r10, %r9, %r8, %rdi, %rsi, %rdx, %rcx, %rax
	jz	1f
	.cfi_remember_state
	add	$24, %rsp
	.cfi_def_cfa_offset 0
	jmp	*-24(%rsp)
	.cfi_restore_state
1:	add	$16, %rsp
	.cfi_def_cfa_offset 8
	jmp	*-8(%rsp)
	.cfi_endproc

// A stub has no frame. But libgcc tells frames apart by their addresses, so it
// is given one of its own, with a rule for the stack pointer.
	.balign	16
return_stubs:
	.cfi_startproc
	// rsp is the same, or 8 more after the push.
	.cfi_escape 0x16, 7, 11, 0x77, 0, 0x80, 0, 0x3f, 0x1a, 0x3a, 0x2a, 0x33, 0x24, 0x22
	// The return address is what the push refers to, as in stub_site.
	.cfi_escape 0x16, 16, 14, 0x80, 0, 0x09, 0xf0, 0x1a, 0x12, 0x23, 6, 0x94, 4, 0x22, 0x23, 10, 0x06
	.set	index, 0
	.rept	SITES
	call	*-16(%rsp)
	push	sites + 8 * index(%rip)
	jmp	leave_library
	.balign	16
	.set	index, index + 1
	.endr
	.cfi_endproc

leave_library:
	.cfi_startproc
	save	%rax, %rcx, %rdx, %rsi, %rdi, %r8, %r9, %r10, %r11
	lea	72(%rsp), %rdi
	call	library_leave
	restore	%r11, %r10, %r9, %r8, %rdi, %rsi, %rdx, %rcx, %rax
	ret
	.cfi_endproc

	.bss
	.balign	8
sites:	.zero	8 * SITES
#endif
	.section .note.GNU-stack, "", %progbits
