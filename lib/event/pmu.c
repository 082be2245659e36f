/* Finding PMUs. pmu_events.c reads what each of them offers. */
#include "xperf/event/pmu.h"

#include <fnmatch.h>
#include <unistd.h>

#include "xperf/base/io.h"
#include "xperf/base/text.h"
#include "xperf/system/sysfs.h"

#define BUS "bus/event_source/devices"

/* Each of these holds PMUs, and the last two may also be one. */
static const char *const homes[] = { BUS, "devices/system/cpu", "devices/system/node" };

/* NULL unless the directory is a PMU. */
static struct xp_pmu *load(const char *path)
{
	int64_t type;

	if (!xp_read_attribute_i64(&type, "%s/type", path) &&
	    !xp_read_attribute_i64(&type, "%s/event_source/id", path))
		return NULL;
	if (type < 0 || type > UINT32_MAX)
		return NULL;
	struct xp_pmu *pmu = XP_NEW(struct xp_pmu);

	pmu->name = xp_strdup(xp_path_basename(path));
	pmu->path = xp_strdup(path);
	pmu->type = (uint32_t)type;
	pmu->alias = xp_read_attribute("%s/alias", path);
	pmu->uncore = xp_cpus_read(&pmu->cpus, "%s/cpumask", path);
	pmu->has_cpus = pmu->uncore || xp_cpus_read(&pmu->cpus, "%s/cpus", path);
	pmu->core = !pmu->uncore && (pmu->has_cpus || !strcmp(pmu->name, "cpu"));
	/* Arm's sampling PMUs name the CPUs that they serve, and follow threads all the same. */
	if (xp_skip_prefix(pmu->name, "arm_spe"))
		pmu->uncore = false;
	return pmu;
}

/* The PMU that is known by that name, else the one in that home, if any. */
static struct xp_pmu *find_at(struct xp_pmus *pmus, const char *home, const char *name)
{
	XP_VEC_FOREACH(known, &pmus->known)
		if (!strcmp((*known)->name, name))
			return *known;
	if (pmus->all_read)
		return NULL;
	const bool itself = strcmp(home, BUS) != 0 && !strcmp(xp_path_basename(home), name);
	XP_AUTO_FREE char *path = xp_format("%s/%s%s%s", xp_sysfs_root(), home, itself ? "" : "/",
					    itself ? "" : name);
	struct xp_pmu *pmu = load(path);

	if (pmu)
		xp_vec_push(&pmus->known, pmu);
	return pmu;
}

struct xp_pmu *xp_pmus_find(struct xp_pmus *pmus, const char *name)
{
	struct xp_pmu *pmu = NULL;

	for (size_t i = 0; !pmu && i < XP_ARRAY_SIZE(homes); i++)
		pmu = find_at(pmus, homes[i], name);
	return pmu;
}

static int rank(const struct xp_pmu *pmu)
{
	if (!pmu->core)
		return XP_CPU_LIMIT;
	return pmu->cpus.count ? pmu->cpus.items[0] : 0;
}

/* Core PMUs in the order of their CPUs, then the others by name. */
static int compare_pmus(const void *a, const void *b)
{
	const struct xp_pmu *left = *(struct xp_pmu *const *)a, *right = *(struct xp_pmu *const *)b;

	return XP_COMPARE(rank(left), rank(right)) ?: strverscmp(left->name, right->name);
}

const struct xp_pmu_list *xp_pmus_all(struct xp_pmus *pmus)
{
	if (pmus->all_read)
		return &pmus->known;
	for (size_t i = 0; i < XP_ARRAY_SIZE(homes); i++) {
		XP_AUTO_FREE char *home = xp_format("%s/%s", xp_sysfs_root(), homes[i]);
		XP_AUTO_STRINGS struct xp_strings names = { 0 };

		xp_error_destroy(xp_list_subdirectories(home, &names));
		if (i)
			find_at(pmus, homes[i], xp_path_basename(homes[i]));
		XP_VEC_FOREACH(name, &names)
			find_at(pmus, homes[i], *name);
	}
	xp_vec_sort(&pmus->known, compare_pmus);
	pmus->all_read = true;
	return &pmus->known;
}

/* A core type whose CPUs are all offline counts nothing. */
static void add_if_core(struct xp_pmus *pmus, const char *name)
{
	struct xp_pmu *pmu = xp_pmus_find(pmus, name);

	if (pmu && pmu->core && (!pmu->has_cpus || pmu->cpus.count))
		xp_vec_push(&pmus->cores, pmu);
}

const struct xp_pmu_list *xp_pmus_cores(struct xp_pmus *pmus)
{
	if (pmus->cores_read)
		return &pmus->cores;
	pmus->cores_read = true;
	add_if_core(pmus, "cpu");
	if (pmus->cores.count)
		return &pmus->cores;

	XP_AUTO_STRINGS struct xp_strings names = xp_directory_entries("%s/" BUS, xp_sysfs_root());

	XP_VEC_FOREACH(name, &names) {
		XP_AUTO_FREE char *cpus = xp_format("%s/" BUS "/%s/cpus", xp_sysfs_root(), *name);

		if (!access(cpus, F_OK))
			add_if_core(pmus, *name);
	}
	xp_vec_sort(&pmus->cores, compare_pmus);
	return &pmus->cores;
}

bool xp_has_core_pmu(void)
{
	XP_AUTO(xp_pmus_deinit) struct xp_pmus pmus = { 0 };

	return xp_pmus_cores(&pmus)->count;
}

void xp_pmus_deinit(struct xp_pmus *pmus)
{
	XP_VEC_FOREACH(item, &pmus->known) {
		struct xp_pmu *pmu = *item;

		free(pmu->name);
		free(pmu->alias);
		free(pmu->path);
		xp_vec_deinit(&pmu->cpus);
		xp_pmu_terms_deinit(&pmu->terms);
		xp_strings_deinit(&pmu->event_names);
		free(pmu);
	}
	xp_vec_deinit(&pmus->known);
	xp_vec_deinit(&pmus->cores);
	*pmus = (struct xp_pmus){ 0 };
}

static const char *without_uncore(const char *name)
{
	return xp_skip_prefix(name, "uncore_") ?: name;
}

/* What tells the boxes of one kind apart: a number, or an address in hexadecimal. */
static bool is_instance_suffix(const char *suffix)
{
	suffix += *suffix == '_';
	const size_t length = strlen(suffix);

	return strspn(suffix, "0123456789") == length ||
	       (length >= 3 && strspn(suffix, "0123456789abcdefABCDEF") == length);
}

static bool name_matches(const char *name, const char *pattern)
{
	if (strpbrk(pattern, "*?["))
		return !fnmatch(pattern, name, 0);
	for (;;) {
		const size_t length = strcspn(pattern, ",");

		if (strncmp(name, pattern, length) != 0)
			return false;
		name += length;
		if (!pattern[length])
			return is_instance_suffix(name);
		pattern += length + 1;
		name += strspn(name, "0123456789");
		name += *name == '_';
	}
}

bool xp_pmu_matches(const struct xp_pmu *pmu, const char *pattern)
{
	const char *const names[] = { pmu->name, pmu->alias };

	for (size_t i = 0; i < XP_ARRAY_SIZE(names) && names[i]; i++)
		if (name_matches(names[i], pattern) ||
		    name_matches(without_uncore(names[i]), without_uncore(pattern)))
			return true;
	return false;
}

char *xp_pmu_capability(const struct xp_pmu *pmu, const char *name)
{
	return xp_read_attribute("%s/caps/%s", pmu->path, name);
}
