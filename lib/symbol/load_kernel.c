/* Names for the kernel and its modules: from kallsyms, or else from their ELF files. */
#include "search.h"

#include <errno.h>
#include <time.h>

#include "xperf/base/io.h"
#include "xperf/base/text.h"
#include "xperf/symbol/kernel.h"

#define KERNEL_REMEDY \
	"give the recorded machine's /proc/kallsyms with --kallsyms, or its kernel with --vmlinux"

enum {
	LARGEST_PACKED_MODULE = 1 << 28
};

static void refuse(struct xp_binary *binary, enum xp_binary_status status, struct xp_error *error)
{
	xp_binary_refuse(binary, status, xp_error_remedy(error, KERNEL_REMEDY));
}

/* The error stays with the symbolizer. */
static const struct xp_error *read_shared_kallsyms(struct xp_symbolizer *symbolizer)
{
	pthread_mutex_lock(&symbolizer->kallsyms_lock);
	if (!symbolizer->kallsyms_read)
		symbolizer->kallsyms_error =
			xp_kallsyms_read(XP_PROC_KALLSYMS, symbolizer->kernel_named_by_copy,
					 &symbolizer->preloader.stopping, &symbolizer->kallsyms);
	symbolizer->kallsyms_read = true;
	pthread_mutex_unlock(&symbolizer->kallsyms_lock);
	return symbolizer->kallsyms_error;
}

/* NULL, with the reason noted in the binary, if it cannot be had. */
static const struct xp_kallsyms *shared_kallsyms(struct xp_binary *binary)
{
	struct xp_symbolizer *symbolizer = binary->symbolizer;
	const struct xp_error *error = read_shared_kallsyms(symbolizer);

	if (!error)
		return &symbolizer->kallsyms;
	if (error->code == EPERM)
		xp_binary_refuse(binary, XP_BINARY_RESTRICTED,
				 xp_kallsyms_hidden(XP_PROC_KALLSYMS));
	else
		refuse(binary, XP_BINARY_MISSING, xp_error_new("%s", error->message));
	return NULL;
}

bool xp_recorded_since_boot(const struct xp_binary_identity *recorded)
{
	return recorded->recorded_ns > xp_clock_ns(CLOCK_REALTIME) - xp_clock_ns(CLOCK_BOOTTIME);
}

static const char *reference_name(const struct xp_binary_identity *recorded)
{
	return recorded->reference ? recorded->reference : "_text";
}

/* From where a file has the reference symbol to where it was while recording. */
static bool find_shift(struct xp_binary *binary, uint64_t reference, const char *file)
{
	const struct xp_binary_identity *recorded = &binary->identity;

	if (!recorded->reference_address)
		refuse(binary, XP_BINARY_UNVERIFIED,
		       xp_error_new("the recording does not say where the kernel was loaded"));
	else if (!reference)
		refuse(binary, XP_BINARY_UNVERIFIED,
		       xp_error_new(
			       "%s lacks the symbol %s, which tells where the kernel was loaded",
			       file, reference_name(recorded)));
	else
		binary->shift = recorded->reference_address - reference;
	return recorded->reference_address && reference;
}

static void copy_shifted(struct xp_symbol_table *to, const struct xp_symbol_table *from,
			 uint64_t shift)
{
	XP_VEC_FOREACH(symbol, &from->symbols)
		xp_vec_push(&to->symbols,
			    { symbol->start + shift, symbol->size, symbol->linkage_name, NULL });
}

static uint64_t reference_in_kallsyms(const struct xp_kallsyms *kallsyms,
				      const struct xp_binary_identity *recorded)
{
	const char *name = reference_name(recorded);

	if (strcmp(name, "_stext") == 0)
		return kallsyms->stext;
	return strcmp(name, "_text") == 0 ? kallsyms->text : 0;
}

/* `unmoved`: it is of the recorded boot, unless the reference symbol shows otherwise. */
static bool use_kallsyms(struct xp_binary *binary, const struct xp_kallsyms *kallsyms, bool unmoved)
{
	const struct xp_binary_identity *recorded = &binary->identity;

	if (!kallsyms)
		return false;
	const uint64_t reference = reference_in_kallsyms(kallsyms, recorded);
	const bool comparable = reference && recorded->reference_address;

	if ((comparable || !unmoved) && !find_shift(binary, reference, "kallsyms"))
		return false;
	xp_binary_accept(binary);
	if (binary->shift) {
		copy_shifted(&binary->functions, &kallsyms->functions, binary->shift);
		copy_shifted(&binary->variables, &kallsyms->variables, binary->shift);
	} else {
		binary->kallsyms = kallsyms;
		binary->same_boot = unmoved;
	}
	return true;
}

const struct xp_symbol *xp_kernel_loaded_symbol(const struct xp_binary *kernel, uint64_t address)
{
	const struct xp_binary_identity *recorded = &kernel->identity;
	const struct xp_kallsyms *kallsyms = &kernel->symbolizer->kallsyms;

	if (read_shared_kallsyms(kernel->symbolizer))
		return NULL;
	/* If a copy gave the other names, check now that the kernel has not moved. */
	if (kernel->kallsyms != kallsyms &&
	    reference_in_kallsyms(kallsyms, recorded) != recorded->reference_address)
		return NULL;
	return xp_symbol_table_find(&kallsyms->loaded, address);
}

/* Two builds can share a release, so without a build-id the kernel must not have moved either. */
static bool seems_this_kernel(struct xp_binary *binary)
{
	const struct xp_binary_identity *recorded = &binary->identity;

	if (!xp_recorded_on_this_release(recorded) || !xp_recorded_since_boot(recorded))
		return false;
	const struct xp_kallsyms *kallsyms = shared_kallsyms(binary);

	return kallsyms &&
	       (!recorded->reference_address ||
		reference_in_kallsyms(kallsyms, recorded) == recorded->reference_address);
}

static bool try_running_kernel(struct xp_binary *binary)
{
	const struct xp_binary_identity *recorded = &binary->identity;
	const struct xp_build_id running = xp_build_id_of_kernel();
	const bool has_ids = recorded->build_id.size && running.size;

	if (has_ids ? xp_build_id_equal(&recorded->build_id, &running) : seems_this_kernel(binary))
		return use_kallsyms(binary, shared_kallsyms(binary),
				    xp_recorded_since_boot(recorded));
	if (has_ids)
		refuse(binary, XP_BINARY_CHANGED,
		       xp_error_new(
			       "the running kernel is not the recorded one: its build-id differs"));
	else
		refuse(binary, XP_BINARY_UNVERIFIED,
		       xp_error_new("nothing shows that the running kernel is the recorded one"));
	return false;
}

/* A copy is read in a fifth of the time that the kernel takes to print its symbols. */
static bool try_cached_kallsyms(struct xp_binary *binary)
{
	const struct xp_symbolizer *symbolizer = binary->symbolizer;
	const struct xp_binary_identity *recorded = &binary->identity;
	const struct xp_build_id running = xp_build_id_of_kernel();

	if (!symbolizer->perf_cache || !recorded->build_id.size || !recorded->reference_address)
		return false;
	XP_AUTO_FREE char *path =
		xp_format("%s/[kernel.kallsyms]/%s/kallsyms", symbolizer->perf_cache,
			  xp_build_id_format(&recorded->build_id).text);

	binary->cached_kallsyms = XP_NEW(struct xp_kallsyms);
	if (!xp_succeeded(xp_kallsyms_read(path, false, &symbolizer->preloader.stopping,
					   binary->cached_kallsyms)) ||
	    !use_kallsyms(binary, binary->cached_kallsyms, false))
		return false;
	binary->same_boot = xp_build_id_equal(&recorded->build_id, &running) &&
			    xp_recorded_since_boot(recorded);
	if (binary->same_boot)
		binary->symbolizer->kernel_named_by_copy = true;
	return true;
}

static uint64_t reference_in_image(const struct xp_image *image, const char *wanted)
{
	struct xp_symtab table;
	GElf_Sym symbol;
	const char *name;

	xp_symtab_init(&table, image, xp_image_section(image, ".symtab"));
	for (size_t i = 0; (name = xp_symtab_entry(&table, i, &symbol)); i++)
		if (strcmp(name, wanted) == 0)
			return symbol.st_value;
	return 0;
}

bool xp_kernel_shift_of_image(const struct xp_binary *binary, const struct xp_image *vmlinux,
			      uint64_t *shift)
{
	const uint64_t reference = reference_in_image(vmlinux, reference_name(&binary->identity));

	*shift = binary->identity.reference_address - reference;
	return reference && binary->identity.reference_address;
}

/* Takes over the image, which may be NULL. */
static void use_vmlinux(struct xp_binary *binary, struct xp_image *vmlinux)
{
	if (vmlinux &&
	    find_shift(binary, reference_in_image(vmlinux, reference_name(&binary->identity)),
		       vmlinux->path))
		xp_binary_adopt(binary, vmlinux);
	else
		xp_image_destroy(vmlinux);
}

static void use_given_vmlinux(struct xp_binary *binary, const char *path)
{
	const struct xp_build_id *recorded = &binary->identity.build_id;
	XP_AUTO_IMAGE struct xp_image *vmlinux = NULL;
	struct xp_error *error = xp_image_open(path, &vmlinux);

	if (error)
		refuse(binary, XP_BINARY_MISSING, error);
	else if (recorded->size && !xp_build_id_equal(recorded, &vmlinux->build_id))
		refuse(binary, XP_BINARY_CHANGED,
		       xp_error_new("%s is not the recorded kernel, whose build-id is %s", path,
				    xp_build_id_format(recorded).text));
	else
		use_vmlinux(binary, XP_TAKE(vmlinux));
}

struct xp_image *xp_find_vmlinux(const struct xp_binary *binary)
{
	static const char *const paths[] = {
		"%s/usr/lib/debug/boot/vmlinux-%s",
		"%s/usr/lib/debug/lib/modules/%s/vmlinux",
		"%s/lib/modules/%s/build/vmlinux",
		"%s/boot/vmlinux-%s",
	};
	const struct xp_binary_identity *recorded = &binary->identity;

	/* Without that its addresses are of no use, and it may be a large download. */
	if (!recorded->reference_address)
		return NULL;
	for (size_t i = 0; recorded->release && i < XP_ARRAY_SIZE(paths); i++) {
		struct xp_image *image =
			xp_open_build(&recorded->build_id, paths[i],
				      xp_symbolizer_root(binary->symbolizer), recorded->release);

		if (image)
			return image;
	}
	return xp_find_by_build_id(binary->symbolizer, XP_DEBUG_FILE, &recorded->build_id);
}

void xp_load_kernel(struct xp_binary *binary)
{
	const struct xp_symbolizer *symbolizer = binary->symbolizer;

	if (symbolizer->options.vmlinux)
		use_given_vmlinux(binary, symbolizer->options.vmlinux);
	else if (symbolizer->options.kallsyms)
		use_kallsyms(binary, shared_kallsyms(binary), true);
	else if (!try_cached_kallsyms(binary) && !try_running_kernel(binary))
		use_vmlinux(binary, xp_find_vmlinux(binary));
}

/* "[nf_nat]" and "/lib/modules/6.1/nf-nat.ko.xz" both give "nf_nat". */
static char *module_name(const char *path)
{
	const char *base = path[0] == '[' ? path + 1 : xp_path_basename(path);
	char *name = xp_strndup(base, strcspn(base, "]."));

	for (char *dash = name; (dash = strchr(dash, '-'));)
		*dash = '_';
	return name;
}

static bool use_module_symbols(struct xp_binary *binary, const char *name, uint64_t start)
{
	const struct xp_kallsyms *kallsyms = shared_kallsyms(binary);

	for (size_t i = 0; kallsyms && i < kallsyms->owners.count; i++) {
		const struct xp_symbol *symbol = &kallsyms->loaded.symbols.items[i];

		if (symbol->start >= start && strcmp(kallsyms->owners.items[i], name) == 0)
			xp_vec_push(&binary->functions.symbols,
				    { symbol->start - start, symbol->size, symbol->linkage_name,
				      NULL });
	}
	return binary->functions.symbols.count;
}

static bool try_running_module(struct xp_binary *binary, const char *name)
{
	const struct xp_binary_identity *recorded = &binary->identity;
	const struct xp_build_id running = xp_build_id_of_module(name);
	XP_AUTO_VEC struct xp_kernel_modules modules = { 0 };

	if (recorded->build_id.size
		    ? !xp_build_id_equal(&recorded->build_id, &running)
		    : !xp_recorded_on_this_release(recorded) || !xp_recorded_since_boot(recorded))
		return false;
	if (!shared_kallsyms(binary))
		return false;
	xp_kernel_modules_read(&modules);
	XP_VEC_FOREACH(module, &modules)
		if (strcmp(module->name, name) == 0 &&
		    (recorded->build_id.size || module->start == recorded->start))
			return use_module_symbols(binary, name, module->start);
	return false;
}

static struct xp_image *open_module_file(const struct xp_binary *binary)
{
	const struct xp_build_id *id = &binary->identity.build_id;
	XP_AUTO_FREE char *path =
		xp_format("%s%s", xp_symbolizer_root(binary->symbolizer), binary->identity.path);
	XP_AUTO_BUF struct xp_buf packed = { 0 };
	XP_AUTO_CLOSE int fd = -1;

	if (!id->size || xp_has_suffix(path, ".ko"))
		return xp_open_build(id, "%s", path);
	if (!xp_succeeded(xp_open_regular(path, &fd)
				  ?: xp_read_fd(fd, path, LARGEST_PACKED_MODULE, &packed)))
		return NULL;
	XP_AUTO_IMAGE struct xp_image *image =
		xp_image_unpack(path, xp_cursor_over(packed.data, packed.size));

	return image && xp_build_id_equal(&image->build_id, id) ? XP_TAKE(image) : NULL;
}

void xp_load_module(struct xp_binary *binary)
{
	const struct xp_binary_identity *recorded = &binary->identity;
	XP_AUTO_FREE char *name = module_name(recorded->path);

	if (binary->symbolizer->options.kallsyms ? use_module_symbols(binary, name, recorded->start)
						 : try_running_module(binary, name))
		return;
	struct xp_image *image = open_module_file(binary);

	if (!image)
		image = xp_find_by_build_id(binary->symbolizer, XP_DEBUG_FILE, &recorded->build_id);
	if (image)
		xp_binary_adopt(binary, image);
	else
		xp_binary_refuse(
			binary, XP_BINARY_MISSING,
			xp_error_remedy(
				xp_error_new("the recorded build of module %s is not here", name),
				"load it, or give the recorded machine's /proc/kallsyms with "
				"--kallsyms"));
}
