/* The running kernel's vdsos. That of 32-bit processes is mapped in none but them. */
#include <errno.h>
#include <spawn.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "image.h"
#include "xperf/base/io.h"

enum {
	LOAD_ADDRESS = 0x8048000,
	LARGEST_VDSO = 1 << 20,
};

static struct xp_image *own_vdso(void)
{
	const Elf64_Ehdr *header = (const Elf64_Ehdr *)getauxval(AT_SYSINFO_EHDR);

	if (!header)
		return NULL;
	/* The section headers come last. */
	const size_t size = header->e_shoff + (size_t)header->e_shnum * header->e_shentsize;

	return xp_image_from_memory("[vdso]", xp_memdup(header, size), size);
}

static bool write_program(int fd, const struct xp_arch *arch)
{
	const uint32_t headers = sizeof(Elf32_Ehdr) + sizeof(Elf32_Phdr);
	const uint32_t size = headers + arch->vdso_writer.size;
	const struct {
		Elf32_Ehdr file;
		Elf32_Phdr segment;
	} head = {
		{ .e_ident = { ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS32, ELFDATA2LSB,
			       EV_CURRENT },
		  .e_type = ET_EXEC,
		  .e_machine = arch->elf_machine,
		  .e_version = EV_CURRENT,
		  .e_entry = LOAD_ADDRESS + headers,
		  .e_phoff = sizeof(Elf32_Ehdr),
		  .e_ehsize = sizeof(Elf32_Ehdr),
		  .e_phentsize = sizeof(Elf32_Phdr),
		  .e_phnum = 1 },
		{ .p_type = PT_LOAD,
		  .p_vaddr = LOAD_ADDRESS,
		  .p_filesz = size,
		  .p_memsz = size,
		  .p_flags = PF_R | PF_X },
	};

	return xp_succeeded(xp_write_all(fd, "", &head, sizeof(head))) &&
	       xp_succeeded(xp_write_all(fd, "", arch->vdso_writer.code, arch->vdso_writer.size));
}

static bool run_program(int program, int output)
{
	XP_AUTO_FREE char *path = xp_format("/proc/self/fd/%d", program);
	posix_spawn_file_actions_t actions;
	pid_t child;

	posix_spawn_file_actions_init(&actions);
	posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
	const int failure = posix_spawn(&child, path, &actions, NULL, (char *[]){ path, NULL },
					(char *[]){ NULL });

	posix_spawn_file_actions_destroy(&actions);
	if (failure)
		return false;
	/* What it wrote shows whether it worked. */
	TEMP_FAILURE_RETRY(waitpid(child, NULL, 0));
	return true;
}

/* The recorded processes may be gone, so a program of a few instructions is run to fetch it. */
static struct xp_image *compat_vdso(void)
{
	const struct xp_arch *arch = xp_arch_host()->compat;
	XP_AUTO_CLOSE int program = memfd_create("xperf-vdso32", MFD_CLOEXEC);
	XP_AUTO_CLOSE int output = memfd_create("vdso32", MFD_CLOEXEC);
	XP_AUTO_BUF struct xp_buf bytes = { 0 };

	if (!arch || !write_program(program, arch) || !run_program(program, output) ||
	    lseek(output, 0, SEEK_SET) ||
	    !xp_succeeded(xp_read_fd(output, "", LARGEST_VDSO, &bytes)) || !bytes.size)
		return NULL;
	return xp_image_from_memory("[vdso]", xp_memdup(bytes.data, bytes.size), bytes.size);
}

struct xp_image *xp_image_of_vdso(bool compat)
{
	return compat ? compat_vdso() : own_vdso();
}
