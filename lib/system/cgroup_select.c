#include <errno.h>
#include <regex.h>

#include "xperf/base/io.h"
#include "xperf/system/cgroups.h"

struct selection {
	struct xp_cgroups *cgroups;
	struct xp_notices *notices;
	struct xp_strings *names;
	struct xp_strpool directories; /* of those selected */
};

static void select_once(struct selection *selection, const char *name)
{
	XP_AUTO_FREE char *directory = xp_cgroups_directory(selection->cgroups, name);
	const size_t known = selection->directories.texts.count;

	if (xp_strpool_intern(&selection->directories, directory) == known)
		xp_vec_push(selection->names, xp_strdup(*name ? name : "/"));
}

static bool select_matches(struct selection *selection, const regex_t *regex)
{
	bool found = false;

	XP_VEC_FOREACH(cgroup, &selection->cgroups->tree) {
		if (regexec(regex, cgroup->path + 1, 0, NULL, 0))
			continue;
		select_once(selection, cgroup->path + 1);
		found = true;
	}
	return found;
}

static struct xp_error *select_pattern(struct selection *selection, const char *pattern)
{
	/* perf's syntax is the basic one, but people write (a|b)+ too. */
	static const int syntaxes[] = { 0, REG_EXTENDED };
	bool valid = false, found = false;
	char reason[128];

	XP_TRY(xp_cgroups_read(selection->cgroups, selection->notices));
	for (size_t i = 0; !found && i < XP_ARRAY_SIZE(syntaxes); i++) {
		regex_t regex;
		const int code = regcomp(&regex, pattern, syntaxes[i] | REG_NOSUB);

		if (code) {
			regerror(code, &regex, reason, sizeof(reason));
			continue;
		}
		valid = true;
		found = select_matches(selection, &regex);
		regfree(&regex);
	}
	if (found)
		return NULL;
	if (!valid)
		return xp_error_new("'%s' is neither a cgroup nor a regular expression: %s",
				    pattern, reason);
	return xp_error_remedy(
		xp_error_new("no cgroup in %s matches '%s'", selection->cgroups->mount, pattern),
		"it is read as a regular expression, on paths without their leading slash; 'xperf "
		"list cgroups' shows them");
}

static struct xp_error *select_item(struct selection *selection, const char *item)
{
	XP_AUTO_CLOSE int fd = -1;
	XP_AUTO_ERROR struct xp_error *error = xp_cgroups_open(selection->cgroups, item, &fd);

	if (!error)
		select_once(selection, item);
	else if (error->code == ENOENT && strpbrk(item, "{}[]()|*+?^$"))
		return select_pattern(selection, item);
	return XP_TAKE(error);
}

/* A comma between braces belongs to a repeat count, as in a{1,3}. */
static size_t item_length(const char *list)
{
	size_t length = 0;

	while (list[length] && list[length] != ',')
		length += list[length] == '{' ? 1 + strspn(list + length + 1, "0123456789,") : 1;
	return length;
}

struct xp_error *xp_cgroups_select(struct xp_cgroups *cgroups, const char *list,
				   struct xp_notices *notices, struct xp_strings *names)
{
	struct selection selection = { .cgroups = cgroups, .notices = notices, .names = names };
	struct xp_error *error;

	do {
		XP_AUTO_FREE char *item = xp_strndup(list, item_length(list));

		error = select_item(&selection, item);
		list += strlen(item);
	} while (!error && *list++);
	xp_strpool_deinit(&selection.directories);
	return error;
}
