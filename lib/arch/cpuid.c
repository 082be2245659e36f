#include "xperf/arch/cpuid.h"

#include <inttypes.h>

#include "xperf/arch/arch.h"
#include "xperf/base/text.h"

char *xp_cpuid_detect(const char *sysfs, int cpu)
{
	const struct xp_arch *host = xp_arch_host();

	return host->cpuid.detect ? host->cpuid.detect(sysfs, cpu) : NULL;
}

char *xp_cpuid(const char *sysfs, int cpu)
{
	const char *chosen = xp_getenv("PERF_CPUID", NULL);

	return chosen ? xp_strdup(chosen) : xp_cpuid_detect(sysfs, cpu);
}

char *xp_cpuid_to_recorded(const char *id)
{
	XP_AUTO_STRINGS struct xp_strings parts = { 0 };

	xp_strings_split(&parts, id, '-');
	if (parts.count != 4)
		return xp_strdup(id);
	return xp_format("%s,%s,%lu,%lu", parts.items[0], parts.items[1],
			 strtoul(parts.items[2], NULL, 16), strtoul(parts.items[3], NULL, 16));
}

char *xp_cpuid_from_recorded(const char *recorded)
{
	XP_AUTO_STRINGS struct xp_strings parts = { 0 };
	uint64_t model, stepping;

	xp_strings_split(&parts, recorded, ',');
	if (parts.count != 4 || !xp_parse_u64(parts.items[2], &model) ||
	    !xp_parse_u64(parts.items[3], &stepping))
		return xp_strdup(recorded);
	return xp_format("%s-%s-%" PRIX64 "-%" PRIX64, parts.items[0], parts.items[1], model,
			 stepping);
}

bool xp_cpuid_matches(const char *pattern, const char *id)
{
	return xp_arch_of_cpuid(id)->cpuid.matches(pattern, id);
}
