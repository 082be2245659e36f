/*
 * step_unwind STACK_BYTES MOST_FRAMES PROGRAM
 *
 * Runs the program to its first SIGSTOP, then one instruction at a time to its second. After each
 * it prints why unwinding ended and the stack, outermost first: "whole _start;...;main".
 */
#include <elf.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <sys/ptrace.h>
#include <sys/uio.h>
#include <sys/user.h>
#include <sys/utsname.h>
#include <sys/wait.h>
#include <unistd.h>

#include "xperf/base/io.h"
#include "xperf/unwind/unwind.h"

struct mapping {
	uint64_t start, end, offset;
	struct xp_binary *binary;
};

XP_VEC_TYPE(mappings, struct mapping);

static void check(bool ok, const char *what)
{
	if (!ok) {
		perror(what);
		exit(1);
	}
}

static void read_mappings(pid_t pid, struct xp_symbolizer *symbolizer, struct mappings *mappings)
{
	XP_AUTO_FREE char *path = xp_format("/proc/%d/maps", pid);
	XP_AUTO_BUF struct xp_buf text = { 0 };

	check(xp_succeeded(xp_read_file(path, 1 << 20, &text)), path);
	for (char *rest = text.data, *line; (line = strsep(&rest, "\n")) && line[0];) {
		struct xp_binary_identity identity = { .path = strchr(line, '/'),
						       .recorded_ns = UINT64_MAX };
		struct mapping mapping = { .start = strtoull(line, &line, 16) };

		mapping.end = strtoull(line + 1, &line, 16);
		mapping.offset = strtoull(line + strlen(" r-xp "), NULL, 16);
		if (strstr(line, "[vdso]"))
			identity = (struct xp_binary_identity){
				XP_BINARY_VDSO, "[vdso]",
				.build_id = xp_build_id_of_vdso(mapping.start <= UINT32_MAX),
				.start = mapping.start
			};
		mapping.binary = identity.path ? xp_symbolizer_binary(symbolizer, &identity) : NULL;
		if (line[3] == 'x')
			xp_vec_push(mappings, mapping);
	}
}

static bool locate(void *context, uint64_t address, struct xp_code_address *out)
{
	XP_VEC_FOREACH(mapping, (struct mappings *)context) {
		if (address >= mapping->start && address < mapping->end) {
			*out = (struct xp_code_address){ .binary = mapping->binary,
							 .offset = address - mapping->start +
								   mapping->offset };
			return true;
		}
	}
	return false;
}

static bool is_32_bit(pid_t pid)
{
	struct user_regs_struct r;
	struct iovec filled = { &r, sizeof(r) };

	check(!ptrace(PTRACE_GETREGSET, pid, NT_PRSTATUS, &filled), "ptrace");
	return filled.iov_len < sizeof(r);
}

/* In the order of the layout's unwind_mask. Returns the stack pointer. */
static uint64_t read_registers(pid_t pid, uint64_t out[XP_DWARF_REGISTERS])
{
	struct user_regs_struct r;

#ifdef __x86_64__
	/* This form is the same for a 32-bit process. */
	check(!ptrace(PTRACE_GETREGS, pid, NULL, &r), "ptrace");
	const uint64_t ordered[] = { r.rax, r.rbx, r.rcx, r.rdx, r.rsi, r.rdi, r.rbp, r.rsp, r.rip,
				     r.r8,  r.r9,  r.r10, r.r11, r.r12, r.r13, r.r14, r.r15 };

	memcpy(out, ordered, sizeof(ordered));
	return r.rsp;
#else
	check(!ptrace(PTRACE_GETREGSET, pid, NT_PRSTATUS, &(struct iovec){ &r, sizeof(r) }),
	      "ptrace");
	memcpy(out, &r, XP_DWARF_REGISTERS * sizeof(*out));
	return r.sp;
#endif
}

static void print_stack(const struct xp_unwound_frame *frames, struct xp_unwind_result result)
{
	static const char *const ends[] = { "whole",  "cut",	  "no-rule",
					    "broken", "too-deep", "other-stack" };

	printf("%s ", ends[result.end]);
	for (size_t i = result.count; i--;) {
		struct xp_binary *binary = frames[i].location.binary;
		const struct xp_symbol *symbol =
			binary ? xp_binary_symbol(binary, frames[i].location.offset) : NULL;

		printf("%s%s", symbol ? xp_binary_symbol_name(binary, symbol) : "?", i ? ";" : "");
	}
	putchar('\n');
}

static int next_stop(pid_t pid)
{
	int status;

	check(waitpid(pid, &status, 0) == pid && WIFSTOPPED(status), "waiting for a stop");
	return WSTOPSIG(status);
}

static pid_t run_to_first_stop(char **argv)
{
	const pid_t pid = fork();

	check(pid >= 0, "fork");
	if (!pid) {
		check(!ptrace(PTRACE_TRACEME, 0, NULL, NULL), "ptrace");
		execv(argv[0], argv);
		check(false, argv[0]);
	}
	while (next_stop(pid) != SIGSTOP)
		ptrace(PTRACE_CONT, pid, NULL, NULL);
	ptrace(PTRACE_SETOPTIONS, pid, NULL, PTRACE_O_EXITKILL);
	return pid;
}

int main(int argc, char **argv)
{
	XP_AUTO_VEC struct mappings mappings = { 0 };
	struct xp_symbolizer *symbolizer;
	struct utsname system;
	uint64_t registers[XP_DWARF_REGISTERS];

	check(argc == 4 && !uname(&system), "usage");
	check(xp_succeeded(xp_symbolizer_create(&(struct xp_symbolizer_options){ 0 }, &symbolizer)),
	      "symbolizer");

	const size_t stack_size = strtoul(argv[1], NULL, 0), capacity = strtoul(argv[2], NULL, 0);
	const pid_t pid = run_to_first_stop(argv + 3);
	const struct xp_arch *arch = xp_arch_of_uname(system.machine);
	const struct xp_register_layout *layout = (is_32_bit(pid) ? arch->compat : arch)->registers;
	XP_AUTO_FREE char *memory_path = xp_format("/proc/%d/mem", pid);
	XP_AUTO_CLOSE int memory = open(memory_path, O_RDONLY);
	XP_AUTO_FREE void *stack = xp_alloc(stack_size, 1);
	XP_AUTO_FREE struct xp_unwound_frame *frames =
		XP_NEW_ARRAY(struct xp_unwound_frame, capacity);
	struct xp_unwinder *unwinder = xp_unwinder_create(layout);

	read_mappings(pid, symbolizer, &mappings);
	for (int stop = SIGTRAP; stop != SIGSTOP; stop = next_stop(pid)) {
		const ssize_t got =
			pread(memory, stack, stack_size, read_registers(pid, registers));
		const struct xp_unwind_input input = {
			layout->unwind_mask, registers, stack, got, locate, &mappings
		};

		check(got > 0, memory_path);
		print_stack(frames, xp_unwind(unwinder, &input, frames, capacity));
		ptrace(PTRACE_SINGLESTEP, pid, NULL, (long)(stop == SIGTRAP ? 0 : stop));
	}
	xp_unwinder_destroy(unwinder);
	xp_symbolizer_destroy(symbolizer);
	return 0;
}
