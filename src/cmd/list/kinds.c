#include "cmd/list/list.h"

const struct xp_list_kind xp_list_kinds[] = {
	{ "hardware", "hw", "Hardware events", xp_list_hardware, false },
	{ "cache", "hwcache", "Cache events", xp_list_cache, false },
	{ "software", "sw", "Software events", xp_list_software, false },
	{ "tool", NULL, "Times that xperf measures itself", xp_list_tool, false },
	{ "pmu", NULL, "PMUs and their events", xp_list_pmus, false },
	{ "vendor", NULL, "Vendor events", xp_list_vendor, false },
	{ "forms", NULL, "Other forms", xp_list_forms, false },
	{ "tracepoint", "tracepoints", "Tracepoints", xp_list_tracepoints, false },
	{ "files", "file", "Files to watch", xp_list_files, false },
	{ "metrics", "metric", "Metrics", xp_list_metrics, false },
	{ "metricgroups", "metricgroup", "Groups of metrics", xp_list_metric_groups, true },
	{ "cgroups", "cgroup", "Cgroups", xp_list_cgroups, true },
	{ 0 },
};
