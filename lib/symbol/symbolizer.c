#include "binary.h"

#include <errno.h>
#include <sys/stat.h>

#include "demangle.h"

static char *copy_option(const char *path)
{
	return path && path[0] ? xp_strdup(path) : NULL;
}

static char *find_perf_cache(void)
{
	const char *chosen = getenv("PERF_BUILDID_DIR"), *home = getenv("HOME");

	if (chosen && chosen[0])
		return xp_strdup(chosen);
	return home ? xp_format("%s/.debug", home) : NULL;
}

static struct xp_error *check_options(struct xp_symbolizer *symbolizer)
{
	XP_AUTO_IMAGE struct xp_image *vmlinux = NULL;
	struct stat status;

	if (symbolizer->symfs && stat(symbolizer->symfs, &status))
		return xp_error_os(errno, "--symfs: cannot open %s", symbolizer->symfs);
	if (symbolizer->symfs && !S_ISDIR(status.st_mode))
		return xp_error_new("--symfs: %s is not a directory", symbolizer->symfs);
	if (symbolizer->vmlinux)
		XP_TRY(xp_error_remedy(
			xp_error_context(xp_image_open(symbolizer->vmlinux, &vmlinux), "--vmlinux"),
			"give the uncompressed kernel, as in its debug package; vmlinuz is not "
			"one"));
	if (!symbolizer->kallsyms_path)
		return NULL;
	symbolizer->kallsyms_read = true;
	return xp_error_context(xp_kallsyms_read(symbolizer->kallsyms_path,
						 &symbolizer->preloader.stopping,
						 &symbolizer->kallsyms),
				"--kallsyms");
}

struct xp_error *xp_symbolizer_create(const struct xp_symbolizer_options *options,
				      struct xp_symbolizer **out)
{
	struct xp_symbolizer *symbolizer = XP_NEW(struct xp_symbolizer);

	symbolizer->symfs = copy_option(options->symfs);
	symbolizer->kallsyms_path = copy_option(options->kallsyms);
	symbolizer->vmlinux = copy_option(options->vmlinux);
	symbolizer->perf_cache = find_perf_cache();
	symbolizer->demangle = !options->no_demangle;
	symbolizer->for_recorder = options->for_recorder;
	symbolizer->copy_names = options->copy_names;
	symbolizer->offline = options->offline || options->for_recorder;
	pthread_mutex_init(&symbolizer->lock, NULL);
	pthread_mutex_init(&symbolizer->kallsyms_lock, NULL);
	xp_preloader_init(&symbolizer->preloader);
	xp_debuginfod_init(&symbolizer->debuginfod);

	struct xp_error *error = check_options(symbolizer);

	if (error)
		xp_symbolizer_destroy(symbolizer);
	else
		*out = symbolizer;
	return error;
}

void xp_symbolizer_destroy(struct xp_symbolizer *symbolizer)
{
	if (!symbolizer)
		return;
	xp_preloader_deinit(&symbolizer->preloader);
	XP_VEC_FOREACH(binary, &symbolizer->binaries)
		xp_binary_destroy(*binary);
	xp_vec_deinit(&symbolizer->binaries);
	xp_debuginfod_deinit(&symbolizer->debuginfod);
	xp_keyset_deinit(&symbolizer->identities);
	xp_strpool_deinit(&symbolizer->strings);
	xp_arena_deinit(&symbolizer->shown_names);
	xp_kallsyms_deinit(&symbolizer->kallsyms);
	xp_error_destroy(symbolizer->kallsyms_error);
	pthread_mutex_destroy(&symbolizer->kallsyms_lock);
	pthread_mutex_destroy(&symbolizer->lock);
	free(symbolizer->symfs);
	free(symbolizer->kallsyms_path);
	free(symbolizer->vmlinux);
	free(symbolizer->perf_cache);
	free(symbolizer);
}

enum {
	KEY_WORDS = 7
};

/* What tells binaries of one kind, path and build apart. */
static uint64_t placement(const struct xp_binary_identity *identity)
{
	switch (identity->kind) {
	case XP_BINARY_KERNEL:
		return identity->reference_address;
	case XP_BINARY_MODULE:
		return identity->start;
	case XP_BINARY_VDSO:
		return xp_is_compat_vdso(identity);
	case XP_BINARY_ANONYMOUS:
	case XP_BINARY_JIT:
		return identity->pid;
	default:
		return 0;
	}
}

static void make_key(const struct xp_binary_identity *identity, uint64_t key[KEY_WORDS])
{
	key[0] = (uintptr_t)identity->path;
	key[1] = xp_pack32(identity->kind, identity->build_id.size != 0);
	key[2] = placement(identity);
	if (identity->build_id.size) {
		memcpy(&key[3], identity->build_id.bytes, identity->build_id.size);
		return;
	}
	key[3] = identity->device;
	key[4] = identity->inode;
	key[5] = identity->inode_generation;
	key[6] = identity->kind == XP_BINARY_ANONYMOUS ? identity->start : 0;
}

static const char *keep(struct xp_symbolizer *symbolizer, const char *text)
{
	return text && text[0] ? xp_strpool_copy(&symbolizer->strings, text) : NULL;
}

struct xp_binary *xp_symbolizer_binary(struct xp_symbolizer *symbolizer,
				       const struct xp_binary_identity *identity)
{
	struct xp_binary_identity kept = *identity;
	uint64_t key[KEY_WORDS] = { 0 };

	pthread_mutex_lock(&symbolizer->lock);
	kept.path = xp_strpool_copy(&symbolizer->strings, identity->path ? identity->path : "");
	make_key(&kept, key);
	const uint32_t index = xp_keyset_intern(&symbolizer->identities, key, KEY_WORDS);

	if (index == symbolizer->binaries.count) {
		kept.reference = keep(symbolizer, identity->reference);
		kept.release = keep(symbolizer, identity->release);
		xp_vec_push(&symbolizer->binaries, xp_binary_create(symbolizer, &kept));
	}
	struct xp_binary *binary = symbolizer->binaries.items[index];

	pthread_mutex_unlock(&symbolizer->lock);
	if (identity->pid > 0)
		binary->latest_pid = identity->pid;
	return binary;
}

const char *xp_symbolizer_show(struct xp_symbolizer *symbolizer, const char *name)
{
	XP_AUTO_FREE char *plain = symbolizer->demangle ? xp_demangle(name) : NULL;

	if (!plain)
		return name;
	pthread_mutex_lock(&symbolizer->lock);
	const char *shown = xp_arena_strdup(&symbolizer->shown_names, plain);

	pthread_mutex_unlock(&symbolizer->lock);
	return shown;
}
