/* A PMU's terms and events, as sysfs describes them. */
#include <inttypes.h>
#include <sys/stat.h>

#include "xperf/base/io.h"
#include "xperf/base/text.h"
#include "xperf/event/attr.h"
#include "xperf/event/pmu.h"

/* Ranged attributes fill config, config1 and config2. */
enum {
	RANGED_BITS = 3 * 64
};

/* "config1:0-7,32-35". Bits are listed as CPUs are. */
static bool parse_format(const char *text, struct xp_pmu_term *term)
{
	const char *rest = xp_skip_prefix(text, "config");
	XP_AUTO_VEC struct xp_cpus bits = { 0 };

	if (!rest)
		return false;
	if (*rest > '0' && *rest < '0' + XP_ATTR_CONFIG_WORDS)
		term->word = (uint32_t)(*rest++ - '0');
	if (*rest != ':' || !xp_succeeded(xp_cpus_parse(rest + 1, &bits)) || !bits.count ||
	    xp_vec_last(&bits) >= 64)
		return false;
	XP_VEC_FOREACH(bit, &bits)
		term->mask |= UINT64_C(1) << *bit;
	term->max = UINT64_MAX >> (64 - bits.count);
	return true;
}

const struct xp_pmu_terms *xp_pmu_terms(struct xp_pmu *pmu)
{
	if (pmu->terms_read)
		return &pmu->terms;
	XP_AUTO_STRINGS struct xp_strings names = xp_directory_entries("%s/format", pmu->path);

	XP_VEC_FOREACH(name, &names) {
		XP_AUTO_FREE char *text = xp_read_attribute("%s/format/%s", pmu->path, *name);
		struct xp_pmu_term term = { 0 };

		if (text && parse_format(text, &term)) {
			term.name = XP_TAKE(*name);
			xp_vec_push(&pmu->terms, term);
		}
	}
	pmu->terms_read = true;
	return &pmu->terms;
}

const struct xp_pmu_term *xp_pmu_terms_find(const struct xp_pmu_terms *terms, const char *name)
{
	XP_VEC_FOREACH(term, terms)
		if (!strcmp(term->name, name))
			return term;
	return NULL;
}

void xp_pmu_terms_deinit(struct xp_pmu_terms *terms)
{
	XP_VEC_FOREACH(term, terms)
		free(term->name);
	xp_vec_deinit(terms);
}

char *xp_pmu_term_range(const struct xp_pmu_term *term)
{
	if (term->max < 10)
		return xp_format("%" PRIu64 " to %" PRIu64, term->min, term->max);
	return xp_format("%" PRIu64 " to %" PRIu64 " (%#" PRIx64 " to %#" PRIx64 ")", term->min,
			 term->max, term->min, term->max);
}

static bool is_property(const char *name)
{
	return xp_has_suffix(name, ".scale") || xp_has_suffix(name, ".unit") ||
	       xp_has_suffix(name, ".per-pkg") || xp_has_suffix(name, ".snapshot");
}

const struct xp_strings *xp_pmu_event_names(struct xp_pmu *pmu)
{
	if (pmu->names_read)
		return &pmu->event_names;
	XP_AUTO_STRINGS struct xp_strings names = xp_directory_entries("%s/events", pmu->path);

	XP_VEC_FOREACH(name, &names)
		if (!is_property(*name))
			xp_vec_push(&pmu->event_names, XP_TAKE(*name));
	pmu->names_read = true;
	return &pmu->event_names;
}

const char *xp_pmu_find_event(struct xp_pmu *pmu, const char *name)
{
	XP_VEC_FOREACH(known, xp_pmu_event_names(pmu))
		if (!strcasecmp(*known, name))
			return *known;
	return NULL;
}

static struct xp_error *read_number(const char *directory, const char *file, uint64_t *out)
{
	XP_AUTO_FREE char *text = xp_read_attribute("%s/%s", directory, file);

	if (text && xp_parse_u64(text, out))
		return NULL;
	return xp_error_new("%s/%s %s", directory, file,
			    text ? "does not hold a number" : "cannot be read");
}

static struct xp_error *read_ranged_attribute(const char *path, struct xp_pmu_term *term)
{
	uint64_t shift = 0;

	XP_TRY(read_number(path, "min", &term->min));
	XP_TRY(read_number(path, "max", &term->max));
	XP_TRY(read_number(path, "shift", &shift));
	if (shift >= RANGED_BITS)
		return xp_error_new("%s/shift is %" PRIu64 ", beyond the end of config2", path,
				    shift);
	if (RANGED_BITS - shift < 64)
		term->max = XP_MIN(term->max, UINT64_MAX >> (64 - (RANGED_BITS - shift)));
	term->ranged = true;
	term->shift = (uint32_t)shift;
	term->word = term->shift / 64;
	return NULL;
}

static struct xp_error *read_directory_event(const char *path, struct xp_pmu_event *event)
{
	XP_AUTO_STRINGS struct xp_strings names = xp_directory_entries("%s/attr", path);
	uint64_t id = 0;

	XP_TRY(read_number(path, "id", &id));
	event->encoding = xp_format("config=0x%" PRIx64, id);
	XP_VEC_FOREACH(name, &names) {
		XP_AUTO_FREE char *attribute = xp_format("%s/attr/%s", path, *name);
		struct xp_pmu_term *term = xp_vec_add(&event->attributes);

		term->name = XP_TAKE(*name);
		XP_TRY(read_ranged_attribute(attribute, term));
	}
	return NULL;
}

static bool read_flag(const char *path, const char *suffix)
{
	XP_AUTO_FREE char *text = xp_read_attribute("%s%s", path, suffix);

	return text && strcmp(text, "0") != 0;
}

struct xp_error *xp_pmu_read_event(const struct xp_pmu *pmu, const char *name,
				   struct xp_pmu_event *out)
{
	XP_AUTO_FREE char *path = xp_format("%s/events/%s", pmu->path, name);
	XP_AUTO_FREE char *scale = xp_read_attribute("%s.scale", path);
	struct stat status;

	*out = (struct xp_pmu_event){ .name = xp_strdup(name),
				      .unit = xp_read_attribute("%s.unit", path),
				      .scale = 1,
				      .per_pkg = read_flag(path, ".per-pkg"),
				      .snapshot = read_flag(path, ".snapshot") };
	if (scale && !xp_parse_double(scale, &out->scale))
		return xp_error_new("%s.scale does not hold a number", path);
	if (!stat(path, &status) && S_ISDIR(status.st_mode))
		return read_directory_event(path, out);
	out->encoding = xp_read_attribute("%s", path);
	if (out->encoding && *out->encoding)
		return NULL;
	return xp_error_new("%s %s", path, out->encoding ? "is empty" : "cannot be read");
}

void xp_pmu_event_deinit(struct xp_pmu_event *event)
{
	free(event->name);
	free(event->encoding);
	free(event->unit);
	xp_pmu_terms_deinit(&event->attributes);
	*event = (struct xp_pmu_event){ 0 };
}
