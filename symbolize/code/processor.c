#include "symbolize/code/processor.h"

const struct processor *processor_of(uint16_t elf_machine)
{
	if (elf_machine == processor_x86_64.elf_machine)
		return &processor_x86_64;
	return elf_machine == processor_aarch64.elf_machine ? &processor_aarch64
							    : NULL;
}
