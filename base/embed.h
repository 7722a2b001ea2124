// Takes a text file into the program.
#pragma once

// Defines `const char name[]` as the file's text. The path is from the
// project's root. Keep the call on one line: the Makefile reads it there. The
// symbol is global, since link-time optimization may part it from its users.
// NOLINTBEGIN(bugprone-macro-parentheses): `name` is a declarator
#define EMBED(name, path)                                                    \
	__asm__(".pushsection .rodata\n.globl " #name "\n.hidden " #name     \
		"\n" #name ":\n.incbin \"" path "\"\n.byte 0\n.popsection"); \
	extern __attribute__((visibility("hidden"))) const char name[]
// NOLINTEND(bugprone-macro-parentheses)
