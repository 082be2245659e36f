#include "known.h"

#include <fnmatch.h>
#include <stdio.h>

/* The first whose pattern fits is taken. */
static const struct xp_arch *const known[] = { &xp_x86_64, &xp_i386, &xp_arm64, &xp_arm };
static const struct xp_arch unknown = { .breakpoint_length = 4 };

const struct xp_arch *xp_arch_host(void)
{
#if defined(__x86_64__)
	return &xp_x86_64;
#elif defined(__aarch64__)
	return &xp_arm64;
#else
	return &unknown;
#endif
}

const struct xp_arch *xp_arch_of_uname(const char *machine)
{
	for (size_t i = 0; i < XP_ARRAY_SIZE(known); i++)
		if (!fnmatch(known[i]->uname_pattern, machine, FNM_EXTMATCH))
			return known[i];
	return &unknown;
}

const struct xp_arch *xp_arch_of_elf(uint16_t machine)
{
	for (size_t i = 0; i < XP_ARRAY_SIZE(known); i++)
		if (known[i]->elf_machine == machine)
			return known[i];
	return &unknown;
}

const struct xp_arch *xp_arch_of_cpuid(const char *id)
{
	return strncasecmp(id, "0x", 2) ? &xp_x86_64 : &xp_arm64;
}

struct xp_register_name xp_arch_register_name(const struct xp_arch *arch, unsigned int bit)
{
	struct xp_register_name name = { "" };

	bit &= 63;
	if (arch->name_register)
		arch->name_register(bit, &name);
	if (!*name.text)
		snprintf(name.text, sizeof(name.text), "reg%u", bit);
	return name;
}
