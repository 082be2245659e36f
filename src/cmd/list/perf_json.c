/* perf's form of `list --json`. Some clients read it line by line. */
#include "cmd/list/list.h"
#include "output/escape.h"
#include "xperf/base/text.h"

static const char *detail(const struct xp_list_entry *entry, const char *key)
{
	for (size_t i = 0; i < XP_ARRAY_SIZE(entry->details); i++)
		if (entry->details[i].value && !strcmp(entry->details[i].key, key))
			return entry->details[i].value;
	return NULL;
}

static void put(struct xp_buf *members, const char *key, const char *value)
{
	if (!value || !*value)
		return;
	xp_buf_printf(members, "%s\t\"%s\": ", members->size ? ",\n" : "", key);
	xp_escape_json(members, value);
}

static void put_scale(struct xp_buf *members, const struct xp_list_entry *entry)
{
	XP_AUTO_FREE char *text = entry->unit && *entry->unit
					  ? xp_format("%.10g%s", entry->scale ?: 1, entry->unit)
					  : NULL;

	put(members, "ScaleUnit", text);
}

static void put_event(struct xp_buf *members, const struct xp_list_kind *kind,
		      const struct xp_list_entry *entry)
{
	const char *terms = detail(entry, "encoding");
	XP_AUTO_FREE char *encoding =
		terms ? xp_format("%s/%s/", entry->pmu ?: "cpu", terms) : NULL;

	put(members, "Unit", entry->pmu);
	put(members, "Topic", entry->topic);
	put(members, "EventName", entry->name);
	put(members, "EventAlias", entry->alias);
	put_scale(members, entry);
	put(members, "EventType", kind->perf_type);
	put(members, "Deprecated", detail(entry, "status") ? "1" : NULL);
	put(members, "BriefDescription", entry->description);
	put(members, "Encoding", encoding);
}

static void put_metric(struct xp_buf *members, const struct xp_list_entry *entry)
{
	put(members, "MetricGroup", detail(entry, "groups"));
	put(members, "MetricName", entry->name);
	put(members, "MetricExpr", detail(entry, "formula"));
	put(members, "MetricThreshold", detail(entry, "threshold"));
	put_scale(members, entry);
	put(members, "BriefDescription", entry->description);
	put(members, "PublicDescription", detail(entry, "details"));
}

bool xp_list_emit_perf_json(const struct xp_list_context *listing,
			    const struct xp_list_entry *entry)
{
	const struct xp_list_kind *kind = listing->kind;
	XP_AUTO_BUF struct xp_buf members = { 0 };

	if (kind->list == xp_list_metrics)
		put_metric(&members, entry);
	else if (kind->list == xp_list_metric_groups)
		put(&members, "MetricGroup", entry->name);
	/* "cpu//" stands for a PMU's terms, and cannot be counted. */
	else if (kind->perf_type && !xp_has_suffix(entry->name, "//"))
		put_event(&members, kind, entry);
	if (members.size)
		fprintf(listing->stream, "%s\n{\n%s\n}", listing->shown ? "," : "", members.data);
	return members.size;
}
