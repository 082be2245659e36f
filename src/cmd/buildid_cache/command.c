#include <errno.h>
#include <unistd.h>

#include "cli/input.h"
#include "output/escape.h"
#include "xperf/analysis/used_binaries.h"
#include "xperf/symbol/cache.h"

struct request {
	struct xp_strings added, updated, removed, purged;
	struct xp_input_options missing;
	bool list, purge_all;
	int verbosity;
	char *cache;
};

static void request_deinit(struct request *request)
{
	xp_strings_deinit(&request->added);
	xp_strings_deinit(&request->updated);
	xp_strings_deinit(&request->removed);
	xp_strings_deinit(&request->purged);
	free(request->cache);
}

static void tell(const struct request *request, const char *deed, const struct xp_build_id *id,
		 const char *path)
{
	if (request->verbosity)
		xp_print_escaped(stderr, "%s %s %s", deed, xp_build_id_format(id).text, path);
}

static struct xp_error *identify(const char *path, struct xp_build_id *id)
{
	if (access(path, R_OK))
		return xp_error_os(errno, "cannot read %s", path);
	*id = xp_build_id_of_file(path);
	if (!id->size)
		return xp_error_remedy(xp_error_new("%s is no ELF file with a build-id", path),
				       "link it with -Wl,--build-id");
	return NULL;
}

static struct xp_error *add(const struct request *request, const char *path, bool replace)
{
	XP_AUTO_FREE char *real = realpath(path, NULL);
	struct xp_binary_identity identity = { .kind = XP_BINARY_FILE, .path = real ?: path };
	struct xp_symbolizer *symbolizer;

	XP_TRY(identify(path, &identity.build_id));
	XP_TRY(xp_symbolizer_create(&(struct xp_symbolizer_options){ 0 }, &symbolizer));

	struct xp_error *error =
		xp_cache_add(request->cache, xp_symbolizer_binary(symbolizer, &identity), replace);

	xp_symbolizer_destroy(symbolizer);
	if (!error)
		tell(request, "added", &identity.build_id, identity.path);
	return error;
}

static struct xp_error *remove_build(const struct request *request, const char *path,
				     struct xp_notices *notices)
{
	struct xp_build_id id;

	XP_TRY(xp_error_remedy(identify(path, &id), "--purge removes every build of a path"));
	if (!xp_cache_has(request->cache, &id)) {
		xp_notice(notices, "this build of %s is not in the cache", path);
		return NULL;
	}
	XP_TRY(xp_cache_remove(request->cache, &id));
	tell(request, "removed", &id, path);
	return NULL;
}

/* With NULL for the path, everything. */
static struct xp_error *purge(const struct request *request, const char *path,
			      struct xp_notices *notices)
{
	XP_AUTO(xp_cache_entries_deinit)
	struct xp_cache_entries entries = xp_cache_list(request->cache);
	XP_AUTO_FREE char *real = path ? realpath(path, NULL) : NULL;
	bool any = false;

	XP_VEC_FOREACH(entry, &entries) {
		if (path && strcmp(entry->path, real ?: path) != 0)
			continue;
		XP_TRY(xp_cache_remove(request->cache, &entry->build_id));
		tell(request, "removed", &entry->build_id, entry->path);
		any = true;
	}
	if (path && !any)
		xp_notice(notices, "no build of %s is in the cache", path);
	return NULL;
}

static void list(const struct request *request)
{
	XP_AUTO(xp_cache_entries_deinit)
	struct xp_cache_entries entries = xp_cache_list(request->cache);

	XP_VEC_FOREACH(entry, &entries)
		xp_print_escaped(stdout, "%s %s", xp_build_id_format(&entry->build_id).text,
				 entry->path);
}

static struct xp_error *list_missing(const struct request *request, struct xp_notices *notices)
{
	XP_AUTO_INPUT struct xp_input input = { 0 };
	XP_AUTO_VEC struct xp_used_binaries binaries = { 0 };

	XP_TRY(xp_input_open(&input, &request->missing));
	XP_TRY(xp_find_used_binaries(input.stream, input.symbolizer, true, &binaries));
	XP_VEC_FOREACH(binary, &binaries) {
		const struct xp_binary_identity *identity = xp_binary_identity(*binary);

		if (identity->build_id.size && !xp_cache_has(request->cache, &identity->build_id))
			xp_print_escaped(stdout, "%s %s",
					 xp_build_id_format(&identity->build_id).text,
					 identity->path);
	}
	xp_recording_notices(input.recording, notices);
	return NULL;
}

static struct xp_error *serve(const struct request *request, struct xp_notices *notices)
{
	if (request->purge_all)
		XP_TRY(purge(request, NULL, notices));
	XP_VEC_FOREACH(path, &request->purged)
		XP_TRY(purge(request, *path, notices));
	XP_VEC_FOREACH(path, &request->removed)
		XP_TRY(remove_build(request, *path, notices));
	XP_VEC_FOREACH(path, &request->added)
		XP_TRY(add(request, *path, false));
	XP_VEC_FOREACH(path, &request->updated)
		XP_TRY(add(request, *path, true));
	if (request->list)
		list(request);
	return request->missing.path ? list_missing(request, notices) : NULL;
}

static struct xp_error *run(struct xp_invocation *invocation)
{
	XP_AUTO(request_deinit) struct request request = { .cache = xp_cache_directory() };
	const struct xp_option table[] = {
		XP_OPT_LIST('a', "add", &request.added, "FILES",
			    "copy these binaries and their debug files into the cache"),
		XP_OPT_LIST('u', "update", &request.updated, "FILES",
			    "likewise, and replace the copies that are there"),
		XP_OPT_LIST('r', "remove", &request.removed, "FILES", "remove these builds"),
		XP_OPT_LIST('p', "purge", &request.purged, "FILES",
			    "remove every build of these paths"),
		XP_OPT_FLAG('P', "purge-all", &request.purge_all, "remove everything"),
		XP_OPT_FLAG('l', "list", &request.list, "list the ids and paths in the cache"),
		XP_OPT_STRING('M', "missing", &request.missing.path, "FILE",
			      "list what this recording hit and the cache lacks"),
		XP_OPT_FLAG('f', "force", &request.missing.force,
			    "read a recording that another user owns"),
		XP_OPT_COUNT('v', "verbose", &request.verbosity, "say what is added and removed"),
		XP_OPT_REFUSED(0, "debuginfod", "set DEBUGINFOD_URLS"),
		XP_OPT_REFUSED('k', "kcore",
			       "'xperf --buildid-dir DIR record' keeps the kernel's symbols"),
		XP_OPT_REFUSED(0, "target-ns", "run it in that namespace, with nsenter"),
		XP_OPT_END,
	};

	XP_TRY(xp_options_parse(table, XP_OPERANDS_NONE, invocation));
	if (!request.added.count && !request.updated.count && !request.removed.count &&
	    !request.purged.count && !request.purge_all && !request.list && !request.missing.path)
		return xp_error_remedy(xp_error_new("nothing was asked of the cache"),
				       "give -l to list it, or -a FILE to add to it");
	if (!request.cache)
		return xp_error_remedy(xp_error_new("HOME is not set, so there is no ~/.debug"),
				       "name a cache with 'xperf --buildid-dir DIR'");
	return serve(&request, &invocation->notices);
}

const struct xp_command xp_command_buildid_cache = {
	.name = "buildid-cache",
	.summary = "Keep copies of binaries by their build-ids",
	.usage = "OPTION...",
	.failure_status = XP_EXIT_FAILURE,
	.run = run,
};
