#include "binary.h"

#include <errno.h>
#include <sys/stat.h>

#include "xperf/base/text.h"
#include "xperf/symbol/cache.h"

static const char *keep(struct xp_symbolizer *symbolizer, const char *text)
{
	return text && text[0] ? xp_strpool_copy(&symbolizer->strings, text) : NULL;
}

static struct xp_error *check_options(struct xp_symbolizer *symbolizer)
{
	const struct xp_symbolizer_options *options = &symbolizer->options;
	XP_AUTO_IMAGE struct xp_image *vmlinux = NULL;
	struct stat status;

	if (options->symfs && stat(options->symfs, &status))
		return xp_error_os(errno, "--symfs: cannot open %s", options->symfs);
	if (options->symfs && !S_ISDIR(status.st_mode))
		return xp_error_new("--symfs: %s is not a directory", options->symfs);
	if (options->vmlinux)
		XP_TRY(xp_error_remedy(
			xp_error_context(xp_image_open(options->vmlinux, &vmlinux), "--vmlinux"),
			"give the uncompressed kernel, as in its debug package; vmlinuz is not "
			"one"));
	if (!options->kallsyms)
		return NULL;
	symbolizer->kallsyms_read = true;
	return xp_error_context(xp_kallsyms_read(options->kallsyms, false,
						 &symbolizer->preloader.stopping,
						 &symbolizer->kallsyms),
				"--kallsyms");
}

struct xp_error *xp_symbolizer_create(const struct xp_symbolizer_options *options,
				      struct xp_symbolizer **out)
{
	struct xp_symbolizer *symbolizer = XP_NEW(struct xp_symbolizer);

	symbolizer->options = *options;
	symbolizer->options.symfs = keep(symbolizer, options->symfs);
	symbolizer->options.kallsyms = keep(symbolizer, options->kallsyms);
	symbolizer->options.vmlinux = keep(symbolizer, options->vmlinux);
	symbolizer->options.offline |= options->for_recorder;
	symbolizer->perf_cache = xp_cache_directory();
	pthread_mutex_init(&symbolizer->lock, NULL);
	pthread_mutex_init(&symbolizer->kallsyms_lock, NULL);
	xp_open_files_init(&symbolizer->open_files);
	xp_preloader_init(&symbolizer->preloader);
	pthread_mutex_init(&symbolizer->debuginfod.lock, NULL);
	symbolizer->debuginfod.stopping = &symbolizer->preloader.stopping;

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
	xp_map_deinit(&symbolizer->binaries);
	xp_open_files_deinit(&symbolizer->open_files);
	xp_debuginfod_deinit(&symbolizer->debuginfod);
	xp_strpool_deinit(&symbolizer->strings);
	xp_kallsyms_deinit(&symbolizer->kallsyms);
	xp_error_destroy(symbolizer->kallsyms_error);
	pthread_mutex_destroy(&symbolizer->kallsyms_lock);
	pthread_mutex_destroy(&symbolizer->lock);
	free(symbolizer->perf_cache);
	free(symbolizer);
}

void xp_symbolizer_heed_signals(struct xp_symbolizer *symbolizer,
				uint64_t (*signal_ns)(const void *context), const void *context)
{
	symbolizer->debuginfod.signal_ns = signal_ns;
	symbolizer->debuginfod.context = context;
}

static struct xp_binary_key key_of(const struct xp_binary_identity *identity)
{
	const enum xp_binary_kind kind = identity->kind;
	struct xp_binary_key key = { xp_hash_text(identity->path), kind,
				     .has_build_id = identity->build_id.size != 0,
				     .scope = identity->scope };

	if (kind == XP_BINARY_KERNEL)
		key.instance = identity->reference_address;
	else if (kind == XP_BINARY_MODULE)
		key.instance = identity->start;
	else if (kind == XP_BINARY_VDSO)
		key.instance = xp_is_compat_vdso(identity);
	else if (kind != XP_BINARY_FILE)
		key.instance = identity->pid;
	if (key.has_build_id) {
		memcpy(key.build, identity->build_id.bytes, identity->build_id.size);
		return key;
	}
	key.build[0] = identity->device;
	key.build[1] = identity->inode;
	key.build[2] = identity->inode_generation;
	key.start = kind == XP_BINARY_ANONYMOUS ? identity->start : 0;
	return key;
}

struct xp_binary *xp_symbolizer_binary(struct xp_symbolizer *symbolizer,
				       const struct xp_binary_identity *identity)
{
	struct xp_binary_identity kept = *identity;
	struct xp_binary *binary;

	pthread_mutex_lock(&symbolizer->lock);
	kept.path = identity->path ?: "";
	kept.reference = keep(symbolizer, identity->reference);
	kept.release = keep(symbolizer, identity->release);
	/* Of two paths with one hash, the later takes the next. */
	for (struct xp_binary_key key = key_of(&kept);; key.path_hash++) {
		binary = *xp_map_get_or_add(&symbolizer->binaries, key,
					    xp_binary_create(symbolizer, &kept));
		if (!strcmp(binary->path, kept.path))
			break;
	}
	xp_binary_hold(binary);
	pthread_mutex_unlock(&symbolizer->lock);
	if (identity->pid > 0)
		binary->latest_pid = identity->pid;
	return binary;
}

void xp_symbolizer_forget(struct xp_symbolizer *symbolizer)
{
	XP_AUTO_VEC XP_VEC(struct xp_binary *) unheld = { 0 };

	pthread_mutex_lock(&symbolizer->lock);
	XP_MAP_FOREACH_REVERSE(binary, &symbolizer->binaries) {
		const enum xp_binary_kind kind = (*binary)->identity.kind;

		/* These are few, and slow to load. */
		if ((*binary)->holders || kind == XP_BINARY_KERNEL || kind == XP_BINARY_MODULE ||
		    kind == XP_BINARY_VDSO)
			continue;
		xp_vec_push(&unheld, *binary);
		xp_map_remove(&symbolizer->binaries, binary);
	}
	pthread_mutex_unlock(&symbolizer->lock);
	XP_VEC_FOREACH(binary, &unheld)
		xp_binary_destroy(*binary);
}
