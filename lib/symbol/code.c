#include "xperf/symbol/code.h"

#include "debug_info.h"
#include "jit_code.h"
#include "xperf/base/io.h"

enum {
	LARGEST_FUNCTION = 1 << 24
};

uint64_t xp_binary_address(struct xp_binary *binary, uint64_t offset)
{
	uint64_t address;

	if (binary->dumped && binary->identity.kind == XP_BINARY_ANONYMOUS)
		return xp_dumped_address(binary, offset);
	if (binary->identity.kind != XP_BINARY_FILE && binary->identity.kind != XP_BINARY_VDSO)
		return offset;
	xp_binary_load(binary);
	return binary->image && xp_image_code_address(binary->image, offset, &address) ? address
										       : offset;
}

bool xp_binary_holds_code(struct xp_binary *binary, uint64_t offset)
{
	uint64_t address;

	xp_binary_load(binary);
	return binary->image && xp_image_code_address(binary->image, offset, &address);
}

/* A debug file keeps the headers of the code that it lacks. */
static bool is_left_out(const struct xp_image *image, uint64_t address)
{
	GElf_Shdr header;

	for (Elf_Scn *section = NULL; (section = elf_nextscn(image->elf, section));)
		if (gelf_getshdr(section, &header) && header.sh_flags & SHF_EXECINSTR &&
		    address - header.sh_addr < header.sh_size)
			return header.sh_type == SHT_NOBITS;
	return false;
}

static struct xp_error *copy_code(const struct xp_image *image, uint64_t address, uint64_t size,
				  struct xp_code *out)
{
	const Elf_Data *data = NULL;
	uint64_t offset;

	if (size && size <= LARGEST_FUNCTION && !is_left_out(image, address) &&
	    xp_image_code_offset(image, address, &offset) && offset <= INT64_MAX)
		data = elf_getdata_rawchunk(image->elf, (int64_t)offset, size, ELF_T_BYTE);
	if (!data || !data->d_buf)
		return xp_error_new("%s does not hold the function's code", image->path);
	xp_buf_append(&out->bytes, data->d_buf, data->d_size);
	out->arch = image->arch;
	return NULL;
}

static struct xp_error *copy_from_vmlinux(struct xp_binary *binary,
					  const struct xp_symbol *function, struct xp_code *out)
{
	pthread_mutex_lock(&binary->lock);
	const struct xp_dwarf *dwarf = xp_binary_dwarf(binary);
	const struct xp_image *image = binary->image ?: dwarf->dwarf ? dwarf->image : NULL;
	struct xp_error *error =
		image ? copy_code(image, function->start - dwarf->kernel_shift, function->size, out)
		      : xp_error_new("the recorded kernel's vmlinux is not here");

	pthread_mutex_unlock(&binary->lock);
	out->caveat = "kernel code is shown as in vmlinux, without what the kernel patches at boot";
	return xp_error_remedy(error, "install the kernel's debug package or give --vmlinux; or "
				      "run as root in the recorded boot, if it has /proc/kcore");
}

static struct xp_error *copy_from_kernel(struct xp_binary *binary, const struct xp_symbol *function,
					 struct xp_code *out)
{
	XP_AUTO_IMAGE struct xp_image *core = NULL;

	/* The running kernel has the code as it was patched. */
	if (binary->same_boot && !xp_binary_is_given(binary) &&
	    xp_succeeded(xp_image_open_unmapped("/proc/kcore", &core)) &&
	    xp_succeeded(copy_code(core, function->start, function->size, out)))
		return NULL;
	return copy_from_vmlinux(binary, function, out);
}

struct xp_error *xp_binary_check_unchanged(struct xp_binary *binary)
{
	xp_binary_load(binary);
	xp_binary_lock_open(binary);
	const struct xp_image *const images[] = { binary->image, binary->debug };
	struct xp_error *error = NULL;

	for (size_t i = 0; !error && i < XP_ARRAY_SIZE(images); i++)
		if (images[i] && xp_image_was_overwritten(images[i]))
			error = xp_error_new("%s was overwritten after it was read",
					     images[i]->path);
	pthread_mutex_unlock(&binary->lock);
	return error;
}

static struct xp_error *why_absent(const struct xp_error *problem)
{
	struct xp_error *error =
		xp_error_new("%s", problem ? problem->message : "the binary is not here");

	return problem && problem->remedy ? xp_error_remedy(error, "%s", problem->remedy) : error;
}

struct xp_error *xp_binary_code(struct xp_binary *binary, const struct xp_symbol *function,
				struct xp_code *out)
{
	const enum xp_binary_kind kind = binary->identity.kind;

	if (binary->dumped)
		return xp_dumped_code(binary, function, out);
	if (kind == XP_BINARY_JIT)
		return xp_error_remedy(
			xp_error_new("a recording keeps the names of generated code, not the code"),
			"have the runtime write a jitdump, as node does with --perf-prof, and keep "
			"that file");
	if (kind == XP_BINARY_ANONYMOUS)
		return xp_error_new("a recording keeps the names of generated code, not the code");
	if (kind == XP_BINARY_MODULE)
		return xp_error_new("a kernel module's code is complete only once it is loaded");
	const struct xp_error *problem = xp_binary_problem(binary);

	if (kind == XP_BINARY_KERNEL)
		return copy_from_kernel(binary, function, out);
	if (!binary->image)
		return why_absent(problem);
	const uint64_t address = xp_binary_address(binary, function->start);

	xp_binary_lock_open(binary);
	struct xp_error *error = binary->image->elf
					 ? copy_code(binary->image, address, function->size, out)
					 : why_absent(binary->lost);

	pthread_mutex_unlock(&binary->lock);
	return error;
}

uint64_t xp_binary_built_ns(struct xp_binary *binary)
{
	const uint64_t recorded = binary->identity.recorded_ns;

	xp_binary_load(binary);
	if (!binary->image || binary->image->memory)
		return recorded;
	pthread_mutex_lock(&binary->lock);
	const uint64_t written = xp_timespec_ns(binary->image->status.st_mtim);

	pthread_mutex_unlock(&binary->lock);
	/* A copy may be younger than the recording. */
	return recorded ? XP_MIN(recorded, written) : written;
}
