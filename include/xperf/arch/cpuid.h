/*
 * The ids by which vendor tables name CPU models: "GenuineIntel-6-8F-8" on x86 (family in decimal,
 * model and stepping in hexadecimal), and the MIDR register, "0x00000000410fd0c0", on arm64.
 */
#pragma once

#include "xperf/base/alloc.h"

/* To be freed; NULL if unknown. Only arm64 has an id for each CPU, which sysfs gives. */
XP_MUST_USE char *xp_cpuid_detect(const char *sysfs, int cpu);
/* The same, but $PERF_CPUID overrides it. */
XP_MUST_USE char *xp_cpuid(const char *sysfs, int cpu);

/* A recording spells an x86 id "GenuineIntel,6,143,8". Both results are to be freed. */
XP_ALLOCATES char *xp_cpuid_to_recorded(const char *id);
XP_ALLOCATES char *xp_cpuid_from_recorded(const char *recorded);

/* By the rules of mapfile.csv. A malformed pattern matches nothing. */
bool xp_cpuid_matches(const char *pattern, const char *id);
