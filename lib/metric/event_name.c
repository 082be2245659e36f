#include "event_name.h"

#include "xperf/base/text.h"
#include "xperf/event/generic.h"

static bool take_modifiers(const char *letters, unsigned int *levels)
{
	if (letters[strspn(letters, "ukhIGHpPSDWebRX")])
		return false;
	*levels |= (strchr(letters, 'u') ? XP_LEVEL_USER : 0) |
		   (strchr(letters, 'k') ? XP_LEVEL_KERNEL : 0);
	return true;
}

static bool is_core_type(const char *pmu)
{
	return xp_skip_prefix(pmu, "cpu_") || xp_skip_prefix(pmu, "armv") ||
	       xp_skip_prefix(pmu, "apple_");
}

/* These say how an event is sampled, not what it counts. */
static bool is_sampling_term(const char *term)
{
	static const char *const terms[] = { "period=",	   "freq=", "call-graph=", "stack-size=",
					     "max-stack=", "time=", "cpu=" };

	for (size_t i = 0; i < XP_ARRAY_SIZE(terms); i++)
		if (xp_skip_prefix(term, terms[i]))
			return true;
	return !*term;
}

/* PMU/TERMS/ or EVENT/TERMS/, cut at the slashes. */
static char *join_terms(const char *head, char *terms, struct xp_event_name *name)
{
	struct xp_buf event = { 0 };

	if (is_core_type(head)) {
		xp_replace_string(&name->core, xp_strdup(head));
	} else if (strcmp(head, "cpu") != 0 && strcmp(head, "software") != 0) {
		xp_buf_puts(&event, head);
	}
	for (const char *term; (term = strsep(&terms, ","));) {
		const char *given = xp_skip_prefix(term, "name=");

		if (given) {
			xp_buf_deinit(&event);
			return xp_strdup(given);
		}
		if (!is_sampling_term(term))
			xp_buf_printf(&event, "%s%s", event.size ? "," : "", term);
	}
	return xp_buf_take(&event);
}

struct xp_event_name xp_event_name_split(const char *text)
{
	XP_AUTO_FREE char *copy = xp_strdup(text);
	struct xp_event_name name = { 0 };
	char *suffix = strstr(copy, " [");

	if (suffix) {
		char *end = suffix + 2 + strcspn(suffix + 2, "]");

		name.core = xp_strndup(suffix + 2, (size_t)(end - suffix - 2));
		if (*end && end[1] == ':')
			take_modifiers(end + 2, &name.levels);
		*suffix = '\0';
	}
	char *open = strchr(copy, '/'), *close = strrchr(copy, '/');

	if (open != close && take_modifiers(close + 1 + (close[1] == ':'), &name.levels)) {
		*open = *close = '\0';
		name.event = join_terms(copy, open + 1, &name);
	} else {
		name.event = xp_strdup(copy);
	}
	for (char *colon;
	     (colon = strrchr(name.event, ':')) && take_modifiers(colon + 1, &name.levels);)
		*colon = '\0';
	return name;
}

void xp_event_name_deinit(struct xp_event_name *name)
{
	free(name->event);
	free(name->core);
}

bool xp_event_names_equal(const struct xp_event_name *a, const struct xp_event_name *b)
{
	struct xp_generic_event first, second;

	return !strcasecmp(a->event, b->event) ||
	       (xp_generic_find(a->event, &first) && xp_generic_find(b->event, &second) &&
		first.type == second.type && first.config == second.config);
}
