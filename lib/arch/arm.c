#include "known.h"

#include <elf.h>
#include <stdio.h>

#include "xperf/base/io.h"
#include "xperf/base/text.h"

/* x0-x29 lr sp pc */
static const int8_t dwarf_numbers[] = { 0,  1,	2,  3,	4,  5,	6,  7,	8,  9,	10,
					11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21,
					22, 23, 24, 25, 26, 27, 28, 29, 30, 31, 32 };

static const struct xp_register_layout registers = {
	.dwarf_numbers = dwarf_numbers,
	.count = XP_ARRAY_SIZE(dwarf_numbers),
	.unwind_mask = (UINT64_C(1) << 33) - 1,
	.general_mask = (UINT64_C(1) << 33) - 1,
	.word_size = 8,
	.pc = 32,
	.sp = 31,
	.fp = 29,
	.link = 30,
	.code_address_mask = (UINT64_C(1) << 48) - 1,
};

static void name_register(unsigned int bit, struct xp_register_name *out)
{
	static const char *const special[] = { "lr", "sp", "pc" };

	if (bit < registers.link)
		snprintf(out->text, sizeof(out->text), "x%u", bit);
	else if (bit <= registers.pc)
		snprintf(out->text, sizeof(out->text), "%s", special[bit - registers.link]);
}

/* [bti c]; adrp x16, page; ldr x17, [x16, offset]; add; [autia1716]; br x17 */
static void find_stubs(const struct xp_plt_section *section, struct xp_plt_stubs *out)
{
	static const uint32_t bti_c = 0xd503245f, br_x17 = 0xd61f0220;
	const struct xp_cursor code = section->code;

	for (size_t at = 0; at + 16 <= code.left; at += 4) {
		const uint32_t adrp = xp_load_u32(code.at + at),
			       ldr = xp_load_u32(code.at + at + 4);

		if ((adrp & 0x9f00001f) != 0x90000010 || (ldr & 0xffc003ff) != 0xf9400211)
			continue;
		const uint64_t pages = (adrp >> 5 & 0x7ffff) << 2 | (adrp >> 29 & 3);
		const uint64_t distance = ((pages ^ 1 << 20) - (1 << 20)) << 12;
		const uint64_t page = ((section->address + at) & ~UINT64_C(0xfff)) + distance;
		const size_t start = at && xp_load_u32(code.at + at - 4) == bti_c ? at - 4 : at;
		const size_t end = at + (xp_load_u32(code.at + at + 12) == br_x17 ? 16 : 20);

		xp_vec_push(out, { section->address + start, end - start,
				   page + (ldr >> 10 & 0xfff) * 8 });
	}
}

static char *read_midr(const char *sysfs, int cpu)
{
	return xp_read_attribute("%s/devices/system/cpu/cpu%d/regs/identification/midr_el1", sysfs,
				 cpu);
}

/* The same part, in the pattern's variant and revision or a later one. */
static bool midr_matches(const char *pattern, const char *id)
{
	const uint64_t version = 0x00f0000f;
	uint64_t wanted, actual;

	return xp_parse_u64(pattern, &wanted) && xp_parse_u64(id, &actual) &&
	       !((wanted ^ actual) & ~version) && (actual & version) >= (wanted & version);
}

const struct xp_arch xp_arm64 = {
	.uname_pattern = "@(aarch64|arm64)",
	.elf_machine = EM_AARCH64,
	.registers = &registers,
	.instructions = &xp_arm64_instructions,
	.name_register = name_register,
	.plt = { find_stubs, R_AARCH64_JUMP_SLOT, R_AARCH64_GLOB_DAT, R_AARCH64_IRELATIVE, 0 },
	/* The offset is that of x0 in the kernel's struct rt_sigframe. */
	.signal_return = { "__kernel_rt_sigreturn", 312 },
	.objdump = { "aarch64", false, { "b ", "bl ", "b.", "cb", "tb" } },
	.breakpoint_length = 4,
	.renamed_syscall = { "fadvise64", "fadvise64_64" },
	.cpuid = { read_midr, midr_matches, "arm64", true },
};

const struct xp_arch xp_arm = {
	.uname_pattern = "arm*",
	.elf_machine = EM_ARM,
	.is_32_bit = true,
	.mode_bits = 1, /* Thumb */
};
