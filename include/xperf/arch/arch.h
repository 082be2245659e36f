/*
 * Everything that differs between CPU architectures, in one struct for each. Any host knows them
 * all, since recordings and binaries travel. No code outside lib/arch asks which one it is.
 */
#pragma once

#include "xperf/arch/registers.h"
#include "xperf/base/cursor.h"
#include "xperf/base/vec.h"

#define XP_THUNK_WINDOW 7

struct xp_register_name {
	char text[8];
};

struct xp_plt_section {
	struct xp_cursor code;
	uint64_t address;
	uint64_t entry_size; /* 0 if the linker did not state it */
	uint64_t got;	     /* the address of the global offset table */
};

struct xp_plt_stub {
	uint64_t address, size;
	uint64_t slot; /* of the global offset table, through which it jumps */
};

XP_VEC_TYPE(xp_plt_stubs, struct xp_plt_stub);

/* Unless noted, a pointer is NULL where xperf cannot do that for the architecture. */
struct xp_arch {
	const char *uname_pattern; /* an extended glob of what `uname -m` says */
	uint16_t elf_machine;	   /* EM_* */
	bool is_32_bit;
	const struct xp_arch *compat; /* that of the 32-bit programs which it also runs */

	const struct xp_register_layout *registers;
	const struct xp_instruction_set *instructions; /* see instruction.h */
	/* Writes perf's name for a bit of a sample's register mask, if it has one. */
	void (*name_register)(unsigned int bit, struct xp_register_name *out);

	uint64_t mode_bits; /* of a function symbol's value: no part of its address */
	struct {
		/* Appends whatever looks like a stub; the caller knows which slots are real. */
		void (*find_stubs)(const struct xp_plt_section *section, struct xp_plt_stubs *out);
		uint32_t jump_slot, glob_dat, irelative; /* types of relocation */
		uint8_t after_push; /* the offset at which a lazy stub has pushed a word, or 0 */
	} plt;
	/* Whether the middle one of these bytes starts an instruction of a helper that has no
	 * frame. */
	bool (*is_in_thunk)(const uint8_t code[XP_THUNK_WINDOW]);
	/* A signal trampoline of the vdso that lacks a call-frame table. */
	struct {
		const char *symbol;
		uint16_t saved_registers; /* their offset from sp; they lie in DWARF's order */
	} signal_return;

	/* A program that, given one argument and no environment, writes its vdso to stdout. */
	struct {
		const uint8_t *code;
		size_t size;
	} vdso_writer;

	struct {
		const char *machine;	 /* for -m */
		bool has_styles;	 /* for -M */
		const char *branches[6]; /* how their mnemonics start */
	} objdump;

	uint8_t breakpoint_length; /* what the kernel wants for an instruction */
	/* A system call whose function has another name on this architecture alone. */
	const char *renamed_syscall[2];

	struct {
		char *(*detect)(const char *sysfs, int cpu); /* see cpuid.h */
		bool (*matches)(const char *pattern, const char *id);
		const char *tables;	/* their directory in the kernel's pmu-events/arch */
		bool has_system_tables; /* which apply by the PMU's id, whatever the CPU */
	} cpuid;
	/* Of the host's time-stamp counter, in Hz. It may take a few milliseconds to measure. */
	double (*tsc_frequency)(void);
};

/* These never return NULL: an unknown architecture gets a struct that can do nothing. */
const struct xp_arch *xp_arch_host(void);
const struct xp_arch *xp_arch_of_uname(const char *machine);
const struct xp_arch *xp_arch_of_elf(uint16_t machine);
/* By the id's form. It always has `cpuid.matches` and `cpuid.tables`. */
const struct xp_arch *xp_arch_of_cpuid(const char *id);

/* "reg7" where the architecture has no name for the bit. */
struct xp_register_name xp_arch_register_name(const struct xp_arch *arch, unsigned int bit);
