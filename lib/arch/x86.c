#include "known.h"

#include <elf.h>
#include <stdio.h>
#include <unistd.h>
#ifdef __x86_64__
#include <cpuid.h>
#endif

#include "xperf/base/io.h"
#include "xperf/base/pattern.h"

/* ax bx cx dx si di bp sp ip flags cs ss ds es fs gs r8-r15 */
static const int8_t dwarf_numbers[] = { 0,  3,	2,  1,	4, 5, 6,  7,  16, -1, -1, -1,
					-1, -1, -1, -1, 8, 9, 10, 11, 12, 13, 14, 15 };

static const struct xp_register_layout registers = {
	.dwarf_numbers = dwarf_numbers,
	.count = XP_ARRAY_SIZE(dwarf_numbers),
	.unwind_mask = 0xff01ff,
	.general_mask = 0xff0fff,
	.vector_mask = UINT64_MAX << 32,
	.word_size = 8,
	.pc = 16,
	.sp = 7,
	.fp = 6,
	.link = XP_DWARF_REGISTERS,
	.record_ends_frame = true,
	.code_address_mask = UINT64_MAX,
};

static const int8_t dwarf_numbers_32[] = { 0, 3, 1, 2, 6, 7, 5, 4, 8 };

static const struct xp_register_layout registers_32 = {
	.dwarf_numbers = dwarf_numbers_32,
	.count = XP_ARRAY_SIZE(dwarf_numbers_32),
	.unwind_mask = 0x1ff,
	.general_mask = 0xffff,
	.word_size = 4,
	.pc = 8,
	.sp = 4,
	.fp = 5,
	.link = XP_DWARF_REGISTERS,
	.record_ends_frame = true,
	.code_address_mask = UINT32_MAX,
};

static const uint8_t vdso_writer_32[] = {
	0x83, 0xc4, 0x10,	/* add $16, %esp: to the auxiliary vector */
	0x58, 0x59,		/* 1: pop %eax; pop %ecx */
	0x85, 0xc0, 0x74, 0x17, /* test %eax, %eax; jz 2f */
	0x83, 0xf8, 0x21,	/* cmp $AT_SYSINFO_EHDR, %eax */
	0x75, 0xf5,		/* jne 1b */
	0x0f, 0xb7, 0x51, 0x30, /* movzwl e_shnum(%ecx), %edx */
	0x6b, 0xd2, 0x28,	/* imul $sizeof(Elf32_Shdr), %edx */
	0x03, 0x51, 0x20,	/* add e_shoff(%ecx), %edx */
	0x6a, 0x04, 0x58,	/* %eax = write */
	0x6a, 0x01, 0x5b,	/* %ebx = 1 */
	0xcd, 0x80,		/* int $0x80 */
	0x6a, 0x01, 0x58,	/* 2: %eax = exit */
	0x31, 0xdb, 0xcd, 0x80, /* xor %ebx, %ebx; int $0x80 */
};

static void name_register(unsigned int bit, struct xp_register_name *out)
{
	static const char *const names[] = { "AX", "BX",    "CX", "DX", "SI", "DI", "BP", "SP",
					     "IP", "FLAGS", "CS", "SS", "DS", "ES", "FS", "GS" };
	enum {
		FIRST_XMM = 32
	};

	if (bit < XP_ARRAY_SIZE(names))
		snprintf(out->text, sizeof(out->text), "%s", names[bit]);
	else if (bit < FIRST_XMM)
		snprintf(out->text, sizeof(out->text), "R%u", bit - 8);
	else
		snprintf(out->text, sizeof(out->text), "XMM%u", (bit - FIRST_XMM) / 2 & 15);
}

static void find_stubs(const struct xp_plt_section *section, bool is_64, struct xp_plt_stubs *out)
{
	const struct xp_cursor code = section->code;
	/* Stubs of 8 bytes hold the jump alone; not every linker states their size. */
	const bool jumps_only = code.left >= 8 && code.at[0] == 0xff && code.at[6] != 0x68 &&
				(code.at[1] == 0x25 || code.at[1] == 0xa3) &&
				(code.left == 8 || code.at[8] == 0xff);
	const uint64_t size = section->entry_size == 8 || jumps_only ? 8 : 16;

	for (size_t at = 0; at + 6 <= code.left; at++) {
		if (code.at[at] != 0xff)
			continue;
		const int32_t operand = xp_load_u32(code.at + at + 2);
		const uint64_t stub = section->address + at / size * size;
		const uint64_t next = section->address + at + 6;

		if (code.at[at + 1] == 0x25)
			xp_vec_push(out,
				    { stub, size, is_64 ? next + operand : (uint32_t)operand });
		else if (code.at[at + 1] == 0xa3 && !is_64) /* relative to %ebx */
			xp_vec_push(out, { stub, size, section->got + operand });
	}
}

static void find_stubs_64(const struct xp_plt_section *section, struct xp_plt_stubs *out)
{
	find_stubs(section, true, out);
}

static void find_stubs_32(const struct xp_plt_section *section, struct xp_plt_stubs *out)
{
	find_stubs(section, false, out);
}

/* mov (%esp), REGISTER; ret. The copies in the C library's start files have no call-frame table. */
static bool is_pc_thunk(const uint8_t *code)
{
	return (xp_load_u32(code) & 0xffffc7ff) == 0xc324048b;
}

static bool is_in_thunk_32(const uint8_t code[XP_THUNK_WINDOW])
{
	return is_pc_thunk(code) || is_pc_thunk(code + XP_THUNK_WINDOW / 2);
}

static size_t count_dashes(const char *text)
{
	bool in_brackets = false;
	size_t count = 0;

	for (; *text; text++) {
		if (*text == '[' || *text == ']')
			in_brackets = *text == '[';
		count += *text == '-' && !in_brackets;
	}
	return count;
}

static bool cpuid_matches(const char *pattern, const char *id)
{
	XP_AUTO_FREE char *subject = xp_strdup(id);
	regex_t regex;

	/* Only a pattern with a stepping is compared with the stepping. */
	if (count_dashes(pattern) != 3 && count_dashes(subject) == 3)
		*strrchr(subject, '-') = '\0';
	if (!xp_succeeded(xp_pattern_compile(pattern, REG_ICASE, &regex)))
		return false;
	const bool matches = !regexec(&regex, subject, 0, NULL, 0);

	regfree(&regex);
	return matches;
}

#ifdef __x86_64__
static char *detect_cpuid(const char *sysfs, int cpu)
{
	unsigned int signature, unused, vendor[3];

	(void)sysfs;
	(void)cpu;
	__cpuid(0, unused, vendor[0], vendor[2], vendor[1]);
	__cpuid(1, signature, unused, unused, unused);
	unsigned int family = signature >> 8 & 0xf, model = signature >> 4 & 0xf;

	if (family == 0xf)
		family += signature >> 20 & 0xff;
	if (family >= 6)
		model |= signature >> 12 & 0xf0;
	return xp_format("%.12s-%u-%X-%X", (const char *)vendor, family, model, signature & 0xf);
}

enum {
	LEAF_TSC = 0x15,
	MEASURE_US = 10000,
	TRIES = 5,
};

struct clock_pair {
	uint64_t ticks, ns;
};

/* The try that took least was not interrupted between its two clocks. */
static struct clock_pair read_both_clocks(void)
{
	struct clock_pair best = { 0 };
	uint64_t shortest = UINT64_MAX;

	for (int i = 0; i < TRIES; i++) {
		const uint64_t before = __builtin_ia32_rdtsc(), ns = xp_now_ns();
		const uint64_t took = __builtin_ia32_rdtsc() - before;

		if (took < shortest) {
			shortest = took;
			best = (struct clock_pair){ before + took / 2, ns };
		}
	}
	return best;
}

static double tsc_frequency(void)
{
	unsigned int denominator, numerator, crystal_hz, unused;

	if (__get_cpuid(LEAF_TSC, &denominator, &numerator, &crystal_hz, &unused) && denominator &&
	    numerator && crystal_hz)
		return (double)crystal_hz * numerator / denominator;

	const struct clock_pair start = read_both_clocks();

	usleep(MEASURE_US);
	const struct clock_pair end = read_both_clocks();

	return (double)(end.ticks - start.ticks) * 1e9 / (double)(end.ns - start.ns);
}
#endif

const struct xp_arch xp_x86_64 = {
	.uname_pattern = "x86_64",
	.elf_machine = EM_X86_64,
	.compat = &xp_i386,
	.registers = &registers,
	.instructions = &xp_x86_64_instructions,
	.name_register = name_register,
	/* A lazy stub is a jump of 6 bytes, a push of 5, and a second jump. */
	.plt = { find_stubs_64, R_X86_64_JUMP_SLOT, R_X86_64_GLOB_DAT, R_X86_64_IRELATIVE, 11 },
	.objdump = { "i386:x86-64", true, { "j", "call", "loop", "bnd ", "addr32 call" } },
	.breakpoint_length = 8,
	.cpuid.matches = cpuid_matches,
	.cpuid.tables = "x86",
#ifdef __x86_64__
	.cpuid.detect = detect_cpuid,
	.tsc_frequency = tsc_frequency,
#endif
};

const struct xp_arch xp_i386 = {
	.uname_pattern = "*86*",
	.elf_machine = EM_386,
	.is_32_bit = true,
	.registers = &registers_32,
	.is_in_thunk = is_in_thunk_32,
	.vdso_writer = { vdso_writer_32, sizeof(vdso_writer_32) },
	.name_register = name_register,
	.plt = { find_stubs_32, R_386_JMP_SLOT, R_386_GLOB_DAT, R_386_IRELATIVE, 11 },
	.objdump = { "i386", true, { "j", "call", "loop" } },
};
