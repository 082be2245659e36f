#include "literals.h"

#include <unistd.h>

#include "xperf/arch/arch.h"
#include "xperf/base/text.h"
#include "xperf/system/sysfs.h"

void xp_literals_init(struct xp_literals *literals, const struct xp_metric_request *request,
		      struct xp_pmus *pmus)
{
	*literals = (struct xp_literals){ .request = request, .pmus = pmus };
}

void xp_literals_deinit(struct xp_literals *literals)
{
	xp_topology_deinit(&literals->topology);
}

static double slots_of(struct xp_pmus *pmus, const char *core)
{
	XP_VEC_FOREACH(pmu, xp_pmus_cores(pmus)) {
		XP_AUTO_FREE char *text = xp_pmu_capability(*pmu, "slots");
		uint64_t slots;

		if ((!core || !strcmp(core, (*pmu)->name)) && text && xp_parse_u64(text, &slots))
			return (double)slots;
	}
	return 0;
}

struct xp_error *xp_literal(struct xp_literals *literals, const char *core, const char *name,
			    double *out)
{
	const struct xp_topology *topology = &literals->topology;

	if (!strcasecmp(name, "system_tsc_freq")) {
		*out = xp_arch_host()->tsc_frequency ? xp_arch_host()->tsc_frequency() : 0;
		return *out > 0 ? NULL : xp_error_new("#%s is known on x86 only", name);
	}
	if (!topology->places.count)
		xp_topology_init(&literals->topology);

	XP_AUTO_VEC struct xp_cpus present = xp_cpus_present();
	XP_AUTO_FREE char *nfit = xp_format("%s/firmware/acpi/tables/NFIT", xp_sysfs_root());
	struct xp_suggestion nearest = xp_suggestion_for(name);
	const struct {
		const char *name;
		double value;
	} table[] = {
		{ "smt_on", topology->smt },
		{ "num_cpus", (double)present.count },
		{ "num_cpus_online", (double)topology->places.count },
		{ "num_cores", (double)topology->cores },
		{ "num_dies", (double)topology->dies },
		{ "num_packages", (double)topology->sockets },
		{ "has_pmem", !access(nfit, F_OK) },
		{ "slots", slots_of(literals->pmus, core) },
		{ "core_wide", literals->request->whole_cores || !topology->smt },
		{ "target_cpu", literals->request->by_cpu },
	};

	for (size_t i = 0; i < XP_ARRAY_SIZE(table); i++) {
		*out = table[i].value;
		if (!strcasecmp(name, table[i].name))
			return NULL;
		xp_suggestion_offer(&nearest, table[i].name);
	}
	struct xp_error *error = xp_error_new("unknown literal #%s", name);

	return nearest.best ? xp_error_remedy(error, "did you mean #%s?", nearest.best) : error;
}

struct xp_error *xp_recorded_literal(const struct xp_metric_host *host, const char *name,
				     double *out)
{
	const bool knows_smt = host->cores && host->cpus_online;
	const struct {
		const char *name;
		bool known;
		uint64_t value;
	} table[] = {
		{ "smt_on", knows_smt, host->cpus_online > host->cores },
		/* A row never holds all that the threads of a core did. */
		{ "core_wide", knows_smt, host->cpus_online <= host->cores },
		{ "num_cpus", host->cpus > 0, host->cpus },
		{ "num_cpus_online", host->cpus_online > 0, host->cpus_online },
		{ "num_cores", host->cores > 0, host->cores },
		{ "num_dies", host->dies > 0, host->dies },
		{ "num_packages", host->packages > 0, host->packages },
		{ "slots", host->slots > 0, host->slots },
	};

	for (size_t i = 0; i < XP_ARRAY_SIZE(table); i++) {
		*out = (double)table[i].value;
		if (table[i].known && !strcasecmp(name, table[i].name))
			return NULL;
	}
	return xp_error_remedy(xp_error_new("the recording does not hold #%s", name),
			       "put its value into the formula, or use 'xperf record -M'");
}
