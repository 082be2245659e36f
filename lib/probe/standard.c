/* The C library is shipped without DWARF, in which its arguments have other names anyway. */
#include "fetch.h"

static const char *const prototypes[][7] = {
	{ "malloc", "size" },
	{ "calloc", "nmemb", "size" },
	{ "realloc", "ptr", "size" },
	{ "free", "ptr" },
	{ "aligned_alloc", "alignment", "size" },
	{ "posix_memalign", "memptr", "alignment", "size" },
	{ "mmap", "addr", "length", "prot", "flags", "fd", "offset" },
	{ "munmap", "addr", "length" },
	{ "open", "pathname", "flags", "mode" },
	{ "fopen", "pathname", "mode" },
	{ "close", "fd" },
	{ "read", "fd", "buf", "count" },
	{ "write", "fd", "buf", "count" },
	{ "getenv", "name" },
	{ "getaddrinfo", "node", "service", "hints", "res" },
	{ "system", "command" },
	{ "dlopen", "filename", "flags" },
	{ "pthread_mutex_lock", "mutex" },
	{ "pthread_mutex_unlock", "mutex" },
};

const char *xp_standard_type(const char *name)
{
	static const char *const types[][2] = {
		{ "size", "u64" },   { "nmemb", "u64" }, { "alignment", "u64" },
		{ "length", "u64" }, { "count", "u64" }, { "offset", "s64" },
		{ "fd", "s32" },     { "flags", "x32" }, { "prot", "x32" },
	};

	for (size_t i = 0; name && i < XP_ARRAY_SIZE(types); i++)
		if (!strcmp(types[i][0], name))
			return types[i][1];
	return "x64";
}

void xp_standard_variables(struct xp_probed *probed, const struct xp_point *point,
			   const char *function, struct xp_variables *out)
{
	const struct xp_probed_facts *facts = xp_probed_facts(probed);

	if (!function || !facts->path || !point->at_entry)
		return;
	for (size_t i = 0; i < XP_ARRAY_SIZE(prototypes); i++) {
		const char *const *names = prototypes[i];

		if (strcmp(*names, function) != 0)
			continue;
		for (unsigned int j = 1; j < XP_ARRAY_SIZE(*prototypes) && names[j]; j++)
			xp_vec_push(
				out,
				{ names[j], .is_parameter = true, .piece_count = 1,
				  .pieces = { { 0, xp_argument_storage(facts->arch, j - 1) } } });
	}
}

struct xp_error *xp_probe_variables(struct xp_probed *probed, const struct xp_point *point,
				    const char *function, struct xp_variables *out)
{
	XP_AUTO_ERROR struct xp_error *error = xp_point_variables(probed, point, out);

	if (error)
		xp_standard_variables(probed, point, function, out);
	return out->count ? NULL : XP_TAKE(error);
}
