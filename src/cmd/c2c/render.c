#include <inttypes.h>

#include "cmd/c2c/report.h"
#include "output/escape.h"
#include "view/files.h"

static const struct {
	enum xp_access_class class;
	const char *key, *title;
} summary[] = {
	{ XP_CLASS_ANY, "records", "Total records" },
	{ XP_CLASS_NO_ACCESS, "not_accesses", "Not memory accesses" },
	{ XP_CLASS_LOCKED, "locked", "Locked Load/Store Operations" },
	{ XP_CLASS_LOAD, "loads", "Load Operations" },
	{ XP_CLASS_LOAD_UNCACHED, "load_uncached", "Loads - uncacheable" },
	{ XP_CLASS_LOAD_IO, "load_io", "Loads - IO" },
	{ XP_CLASS_LOAD_MISS, "load_miss", "Loads - Miss" },
	{ XP_CLASS_LOAD_NO_ADDRESS, "load_no_address", "Loads - no address" },
	{ XP_CLASS_LOAD_BUFFER, "load_buffer", "Load Fill Buffer Hit" },
	{ XP_CLASS_LOAD_L1, "load_l1", "Load L1D hit" },
	{ XP_CLASS_LOAD_L2, "load_l2", "Load L2D hit" },
	{ XP_CLASS_LOAD_LLC, "load_llc", "Load LLC hit, without HITM" },
	{ XP_CLASS_LOCAL_HITM, "local_hitm", "Load Local HITM" },
	{ XP_CLASS_REMOTE_HITM, "remote_hitm", "Load Remote HITM" },
	{ XP_CLASS_LOAD_REMOTE_CACHE, "load_remote_cache", "Load Remote HIT" },
	{ XP_CLASS_LOAD_LOCAL_RAM, "load_local_ram", "Load Local DRAM" },
	{ XP_CLASS_LOAD_REMOTE_RAM, "load_remote_ram", "Load Remote DRAM" },
	{ XP_CLASS_LOCAL_PEER, "local_peer", "Load HIT Local Peer" },
	{ XP_CLASS_REMOTE_PEER, "remote_peer", "Load HIT Remote Peer" },
	{ XP_CLASS_BLOCKED_BY_DATA, "blocked_by_data", "Load access blocked by data" },
	{ XP_CLASS_BLOCKED_BY_ADDRESS, "blocked_by_address", "Load access blocked by address" },
	{ XP_CLASS_STORE, "stores", "Store Operations" },
	{ XP_CLASS_STORE_UNCACHED, "store_uncached", "Store - uncacheable" },
	{ XP_CLASS_STORE_NO_ADDRESS, "store_no_address", "Store - no address" },
	{ XP_CLASS_STORE_L1, "store_l1_hit", "Store L1D Hit" },
	{ XP_CLASS_STORE_L1_MISS, "store_l1_miss", "Store L1D Miss" },
	{ XP_CLASS_STORE_NO_LEVEL, "store_no_level", "Store No available memory level" },
};

#define LEAST_CHAIN_PERCENT 0.5

/* The others are the hardware's. */
#define TIMED_CLASSES                                                              \
	(XP_CLASS(ANY) | XP_CLASS(NO_ACCESS) | XP_CLASS(LOCKED) | XP_CLASS(LOAD) | \
	 XP_CLASS(LOAD_NO_ADDRESS) | XP_CLASS(STORE) | XP_CLASS(STORE_NO_ADDRESS))

static bool is_counted(const struct xp_c2c *c2c, enum xp_access_class class)
{
	return !c2c->timed || TIMED_CLASSES >> class & 1;
}

static void print_title(const char *title)
{
	printf("# ==== %s ====\n#\n", title);
}

static void print_summary(const struct xp_c2c *c2c)
{
	print_title("Trace Event Information");
	printf("# %-33s  %10s  %15s\n", "", "All", "On shared lines");
	for (size_t i = 0; i < XP_ARRAY_SIZE(summary); i++)
		if (is_counted(c2c, summary[i].class))
			printf("  %-33s: %10" PRIu64 "  %15" PRIu64 "\n", summary[i].title,
			       c2c->all.samples[summary[i].class],
			       c2c->on_lines.samples[summary[i].class]);
	printf("  %-33s: %10zu\n\n", "Total Shared Cache Lines", c2c->lines.count);
}

static void print_table(struct xp_c2c_report *report, const struct xp_c2c_line *line)
{
	XP_AUTO(xp_c2c_table_deinit) struct xp_c2c_table table = { 0 };

	xp_c2c_table_init(&table, report, line);
	xp_table_print(&table.table, NULL, true, stdout);
	puts("");
}

/* Those that pass the threshold and the limit of -g. */
static size_t shown_chains(const struct xp_c2c_report *report, const struct xp_c2c_line *line,
			   const struct xp_c2c_chains *chains)
{
	const struct xp_call_graph_options *graphs = &report->options->graphs;
	const double least = (graphs->has_threshold ? graphs->threshold : LEAST_CHAIN_PERCENT) /
			     100 * (double)line->contention;
	size_t count = 0;

	XP_VEC_FOREACH(chain, &chains->all)
		count += (double)chain->contention >= least;
	return graphs->print_limit ? XP_MIN(count, graphs->print_limit) : count;
}

static void print_chains(struct xp_c2c_report *report, const struct xp_c2c_line *line)
{
	XP_AUTO(xp_c2c_chains_deinit) struct xp_c2c_chains chains = { 0 };

	xp_c2c_chains_init(&chains, &report->c2c, line, &report->locations);

	const size_t count = shown_chains(report, line, &chains);

	puts("# Offset    Share  Call chain");
	for (const struct xp_c2c_chain *chain = chains.all.items; chain < chains.all.items + count;
	     chain++)
		xp_print_escaped(stdout, "    0x%02" PRIx32 "  %6.2f%%  %s", chain->offset,
				 100 * (double)chain->contention / (double)line->contention,
				 chain->text);
	if (count < chains.all.count)
		printf("# %zu lighter chains are left out\n", chains.all.count - count);
	puts("");
}

static void print_line(struct xp_c2c_report *report, size_t index)
{
	static const char *const verdicts[] = {
		[XP_SHARING_UNKNOWN] = "only one thread was sampled on it",
		[XP_SHARING_TRUE] = "looks like true sharing: threads use the same bytes",
		[XP_SHARING_FALSE] = "looks like false sharing: threads use different bytes",
		[XP_SHARING_BOTH] = "looks like true sharing at some offsets, and false at others",
	};
	const struct xp_c2c_line *line = &report->c2c.lines.items[index];

	xp_print_escaped(stdout, "# Line %zu at 0x%" PRIx64 " in %s: %s", index, line->address,
			 xp_c2c_data_name(report, &line->place.data), verdicts[line->sharing]);
	puts("#");
	print_table(report, line);
	if (report->c2c.options.with_chains && line->contention)
		print_chains(report, line);
}

void xp_c2c_text(struct xp_c2c_report *report)
{
	xp_files_text(&report->profile->recording->file_log, NULL, stdout);
	if (report->c2c.timed)
		puts("# From mem-time: lines that one thread wrote while another used them, by the "
		     "time\n"
		     "# spent at their accesses. There are no HITM counts: only PEBS and IBS "
		     "measure those.\n#");
	print_summary(&report->c2c);
	if (!report->shown_count)
		return;
	print_title("Shared Data Cache Line Table");
	print_table(report, NULL);
	print_title("Shared Cache Line Distribution");
	for (size_t i = 0; i < report->shown_count; i++)
		print_line(report, i);
}

static void write_counts(struct xp_json *json, const struct xp_c2c *c2c, const char *key,
			 const struct xp_access_counts *counts)
{
	xp_json_begin_object(json, key);
	for (size_t i = 0; i < XP_ARRAY_SIZE(summary); i++)
		if (is_counted(c2c, summary[i].class))
			xp_json_u64(json, summary[i].key, counts->samples[summary[i].class]);
	if (c2c->timed)
		xp_json_u64(json, "time_ns", xp_c2c_contention(c2c, counts));
	xp_json_end_object(json);
}

static void write_ids(struct xp_json *json, const char *key, const struct xp_id_set *ids)
{
	xp_json_begin_array(json, key);
	XP_VEC_FOREACH(id, ids)
		xp_json_u64(json, NULL, *id);
	xp_json_end_array(json);
}

static void write_sites(struct xp_json *json, struct xp_c2c_report *report,
			const struct xp_c2c_line *line)
{
	XP_AUTO(xp_c2c_table_deinit) struct xp_c2c_table table = { 0 };

	xp_c2c_table_init(&table, report, line);
	xp_json_begin_array(json, "accesses");
	XP_VEC_FOREACH(site, &table.sites) {
		XP_AUTO_VEC struct xp_id_set nodes = xp_c2c_nodes(&report->c2c, site);

		xp_json_begin_object(json, NULL);
		xp_table_row_json(&table.table, (size_t)(site - table.sites.items), json);
		write_ids(json, "pids", &site->pids);
		write_ids(json, "tids", &site->tids);
		write_ids(json, "cpus", &site->cpus);
		write_ids(json, "nodes", &nodes);
		xp_json_end_object(json);
	}
	xp_json_end_array(json);
}

static void write_chains(struct xp_json *json, struct xp_c2c_report *report,
			 const struct xp_c2c_line *line)
{
	XP_AUTO(xp_c2c_chains_deinit) struct xp_c2c_chains chains = { 0 };

	xp_c2c_chains_init(&chains, &report->c2c, line, &report->locations);
	xp_json_begin_array(json, "chains");
	for (size_t i = 0, count = shown_chains(report, line, &chains); i < count; i++) {
		xp_json_begin_object(json, NULL);
		xp_json_u64(json, "offset", chains.all.items[i].offset);
		xp_json_u64(json, report->c2c.timed ? "time_ns" : "records",
			    chains.all.items[i].contention);
		xp_json_string(json, "chain", chains.all.items[i].text);
		xp_json_end_object(json);
	}
	xp_json_end_array(json);
}

void xp_c2c_json(struct xp_c2c_report *report)
{
	const struct xp_c2c *c2c = &report->c2c;
	struct xp_json json = xp_json_to_stream(stdout);
	XP_AUTO(xp_c2c_table_deinit) struct xp_c2c_table table = { 0 };

	xp_c2c_table_init(&table, report, NULL);
	xp_json_begin_object(&json, NULL);
	xp_json_bool(&json, "complete", !c2c->profile->recording->incomplete);
	xp_json_u64(&json, "lost", xp_losses_total(&c2c->profile->machine->losses));
	xp_json_string(&json, "method", c2c->timed ? "mem-time" : "hardware");
	write_counts(&json, c2c, "summary", &c2c->all);
	write_counts(&json, c2c, "on_shared_lines", &c2c->on_lines);
	xp_json_u64(&json, "shared_lines", c2c->lines.count);
	xp_json_begin_array(&json, "lines");
	for (size_t i = 0; i < report->shown_count; i++) {
		xp_json_begin_object(&json, NULL);
		xp_table_row_json(&table.table, i, &json);
		write_sites(&json, report, &c2c->lines.items[i]);
		if (c2c->options.with_chains)
			write_chains(&json, report, &c2c->lines.items[i]);
		xp_json_end_object(&json);
	}
	xp_json_end_array(&json);
	xp_files_json(&c2c->profile->recording->file_log, NULL, &json);
	xp_json_end_object(&json);
}
