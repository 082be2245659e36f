/* From a name to its function. Every alias counts here, so the tables by address will not do. */
#include "function_offset.h"

#include <errno.h>

#include "binary.h"
#include "demangle.h"
#include "xperf/base/text.h"
#include "xperf/symbol/go.h"

enum match {
	NO_MATCH,
	DEMANGLED,
	OLDER_VERSION,
	EXACT,
};

static enum match match_of(const char *symbol, const char *name)
{
	const char *rest = xp_skip_prefix(symbol, name);

	if (rest && (!rest[0] || xp_skip_prefix(rest, "@@")))
		return EXACT;
	if (rest && rest[0] == '@')
		return OLDER_VERSION;
	if (xp_is_spelling_of(symbol, name))
		return DEMANGLED;
	/* The cold part of a function has the same name, but nothing calls it. */
	XP_AUTO_FREE char *plain = strstr(symbol, ".cold") ? NULL : xp_demangle(symbol);

	return plain && strcmp(plain, name) == 0 ? DEMANGLED : NO_MATCH;
}

static struct xp_error *not_found(const struct xp_binary *binary, const char *name,
				  const struct xp_candidates *functions)
{
	struct xp_error *error = xp_error_new("%s has no function '%s'",
					      binary ? binary->identity.path : "the kernel", name);
	struct xp_suggestion suggestion = xp_suggestion_for(name);

	XP_VEC_FOREACH(function, functions)
		xp_suggestion_offer(&suggestion, function->name);
	if (suggestion.best)
		return xp_error_remedy(error, "did you mean '%s'?", suggestion.best);
	if (binary && binary->problem)
		return xp_error_remedy(error, "it is stripped: %s", binary->problem->remedy);
	return xp_error_remedy(error, "it may have been inlined, or be in a %s",
			       binary ? "library" : "module");
}

struct xp_error *xp_functions_named(const struct xp_binary *binary,
				    const struct xp_candidates *functions, const char *name,
				    struct xp_candidates *found)
{
	enum match best = DEMANGLED;

	XP_VEC_FOREACH(function, functions) {
		enum match match = match_of(function->name, name);

		if (match == EXACT && function->older_version && !strchr(name, '@'))
			match = OLDER_VERSION;
		if (match > best) {
			best = match;
			found->count = 0;
		}
		if (match == best)
			xp_vec_push(found, *function);
	}
	if (!found->count)
		return not_found(binary, name, functions);
	if (!found->items->indirect)
		return NULL;
	struct xp_error *error =
		xp_error_new("'%s' in %s only selects an implementation when it is loaded", name,
			     binary ? binary->identity.path : "the kernel");

	return xp_error_remedy(xp_error_code(error, ENOTSUP),
			       "probe the implementation that runs, as named in a profile");
}

static struct xp_error *find_function(struct xp_binary *binary, const char *name, uint64_t *offset)
{
	XP_AUTO_VEC struct xp_candidates functions = { 0 }, all = { 0 };
	const struct xp_candidate *rival = NULL;

	xp_binary_collect(binary, XP_FUNCTIONS, &functions);
	XP_TRY(xp_functions_named(binary, &functions, name, &all));
	const struct xp_candidate *found = all.items;

	XP_VEC_FOREACH(function, &all)
		if (function->start != found->start)
			rival = function;
	if (!found || !xp_image_code_offset(binary->image, found->start, offset))
		return xp_error_new("'%s' is not in the code of %s", name, binary->identity.path);
	if (!rival)
		return NULL;
	struct xp_error *error =
		xp_error_new("%s has several functions '%s'", binary->identity.path, name);

	if (strcmp(found->name, rival->name) != 0)
		return xp_error_remedy(error, "name one, such as %s or %s", found->name,
				       rival->name);
	return xp_error_remedy(error, "give the file offset of one, such as %#llx",
			       (unsigned long long)*offset);
}

struct xp_error *xp_function_offset(const char *path, const char *name, uint64_t *offset)
{
	XP_AUTO_IMAGE struct xp_image *image = NULL;
	struct xp_symbolizer *symbolizer;

	XP_TRY(xp_image_open(path, &image));
	XP_TRY(xp_symbolizer_create(&(struct xp_symbolizer_options){ 0 }, &symbolizer));
	struct xp_binary *binary =
		xp_symbolizer_binary(symbolizer, &(struct xp_binary_identity){ .path = path });

	xp_binary_adopt(binary, XP_TAKE(image));
	struct xp_error *error = find_function(binary, name, offset);

	xp_symbolizer_destroy(symbolizer);
	return error;
}
