#include "cmd/script/script.h"
#include "xperf/hist/flaws.h"

enum {
	ADDRESS_WIDTH = 16,
	BRANCH_TYPE_EXTENDED = 15,
};

struct xp_frame xp_script_own_frame(struct xp_script *script)
{
	const struct xp_moment *moment = &script->moment;

	return xp_machine_frame(script->machine, moment->state, moment->sample.head.cpumode,
				moment->sample.head.ip, moment->time);
}

static void count_name(struct xp_script *script, uint32_t object, const struct xp_site *site)
{
	if (site->named)
		return;
	if (object >= script->unnamed.count)
		xp_vec_resize(&script->unnamed, object + 1);
	script->unnamed.items[object]++;
	script->flaws.unnamed++;
}

static struct xp_site_request own_request(struct xp_script *script, uint32_t fields)
{
	return (struct xp_site_request){ .form = XP_SITE_OWN,
					 .fields = fields,
					 .frame = xp_script_own_frame(script) };
}

void xp_script_expect_code(struct xp_script *script, const struct xp_script_layout *layout)
{
	if (!(layout->fields & XP_SHOW_IP) || layout->with_chain)
		return;
	const struct xp_site_request request = own_request(script, layout->fields);
	const struct xp_site *site = xp_sites_find(&script->sites, &request);

	__builtin_prefetch(script->sites.texts.data + site->start);
	__builtin_prefetch(script->sites.texts.data + site->start + site->size);
}

static void put_own(struct xp_script *script, uint32_t fields)
{
	const struct xp_site_request request = own_request(script, fields);
	struct xp_buf *out = &script->out;

	if (script->settings->json) {
		if (fields & XP_SHOW_IP)
			xp_json_hex(&script->json, "ip", script->moment.sample.head.ip);
	} else {
		xp_put(out, " ");
		xp_put_hex(out, script->moment.sample.head.ip, ADDRESS_WIDTH, ' ');
	}
	const struct xp_site *site = xp_sites_put(&script->sites, &request, &script->json);

	if (fields & XP_SHOW_SYM)
		count_name(script, request.frame.object, site);
}

static struct xp_site_request link_request(const struct xp_script *script, uint32_t fields,
					   enum xp_chain_source source,
					   const struct xp_chain_link *link)
{
	const enum xp_choice choice = script->settings->inline_frames;
	const bool in_user_code =
		script->machine->objects.all.items[link->frame.object].level == '.';
	const bool unwound = source == XP_CHAINS_STACK_COPIES || source == XP_CHAINS_UNWOUND;

	return (struct xp_site_request){
		.form = XP_SITE_LINK,
		.fields = fields,
		.with_inlined =
			choice == XP_UNCHOSEN ? unwound && in_user_code : choice == XP_CHOSEN_YES,
		.frame = link->frame,
		/* perf shows a stored return address as it is, and one that it unwinds less 1. */
		.after_call =
			link->is_return && !(source == XP_CHAINS_STACK_COPIES && in_user_code),
		.address = link->address - link->is_return,
	};
}

static void count_cut(struct xp_script *script, enum xp_chain_source source)
{
	const uint32_t object = xp_vec_last(&script->chain.links).frame.object;
	const struct xp_error *problem =
		source == XP_CHAINS_STACK_COPIES
			? xp_unwinding_problem(&script->machine->objects.all.items[object])
			: NULL;

	script->flaws.cut++;
	script->flaws.blind += problem != NULL;
	script->flaws.blind_problem = problem ?: script->flaws.blind_problem;
}

/* Returns whether it is known to lack outer frames that the user did not leave out. */
static bool put_links(struct xp_script *script, uint32_t fields)
{
	const struct xp_moment *moment = &script->moment;
	const enum xp_chain_source source = xp_event_chain_source(moment->event);
	struct xp_chain *chain = &script->chain;
	bool has_user_frame = false, rooted = false;

	xp_chain_resolve(chain, moment->event, &moment->sample, moment->state, moment->time);
	script->chain_source = XP_MAX(script->chain_source, source);
	XP_VEC_FOREACH(link, &chain->links) {
		const struct xp_site_request request = link_request(script, fields, source, link);
		const struct xp_site *site = xp_sites_put(&script->sites, &request, &script->json);
		const bool is_first = link == chain->links.items;

		if (is_first && fields & XP_SHOW_SYM && !script->settings->json)
			count_name(script, link->frame.object, site);
		if (site->stops_chain)
			return false;
		has_user_frame |= site->in_user_code;
		/* In a stripped C library, the function that starts a thread has no name. */
		rooted |=
			site->starts_thread || (site->in_libc && !site->named && !is_first &&
						!chain->cut && link == &xp_vec_last(&chain->links));
	}
	if (chain->links.count == chain->max_depth)
		return false;
	if (chain->cut)
		count_cut(script, source);
	script->flaws.broken += fields & XP_SHOW_SYM && !rooted && (chain->cut || has_user_frame);
	return chain->cut;
}

static void put_chain_text(struct xp_script *script, uint32_t fields)
{
	const struct xp_site_request mark = { .form = XP_SITE_LINK,
					      .fields = fields,
					      .frame.object = XP_OBJECT_CUT };

	xp_put(&script->out, "\n");
	if (put_links(script, fields))
		xp_sites_put(&script->sites, &mark, &script->json);
}

static void put_chain_json(struct xp_script *script, uint32_t fields)
{
	xp_json_begin_array(&script->json, "callchain");
	const bool cut = put_links(script, fields);

	xp_json_end_array(&script->json);
	xp_json_bool(&script->json, "cut", cut);
}

void xp_script_put_code(struct xp_script *script, const struct xp_script_layout *layout)
{
	const bool json = script->settings->json;
	const bool with_chain = layout->with_chain && xp_event_has_chains(script->moment.event);

	script->flaws.samples++;
	if (json || !with_chain)
		put_own(script, layout->fields);
	if (with_chain)
		(json ? put_chain_json : put_chain_text)(script, layout->fields);
}

static const char *branch_type(uint64_t flags)
{
	static const char *const types[16] = {
		"",	  "COND",      "UNCOND",   "IND",  "CALL", "IND_CALL", "RET",	"SYSCALL",
		"SYSRET", "COND_CALL", "COND_RET", "ERET", "IRQ",  "SERROR",   "NO_TX",
	};
	static const char *const extended[16] = { "FAULT_ALGN", "FAULT_DATA", "FAULT_INST",
						  "ARCH_1",	"ARCH_2",     "ARCH_3",
						  "ARCH_4",	"ARCH_5" };
	const size_t type = flags >> 20 & 0xf;

	return type == BRANCH_TYPE_EXTENDED ? extended[flags >> 26 & 0xf] ?: "" : types[type];
}

static void put_branch_end(struct xp_script *script, uint32_t fields, uint64_t address)
{
	const struct xp_moment *moment = &script->moment;
	struct xp_buf *out = &script->out;
	const struct xp_site_request request = {
		.form = XP_SITE_BRANCH,
		.fields = fields,
		.frame = xp_machine_frame(script->machine, moment->state,
					  xp_address_cpumode(address), address, moment->time),
	};

	if (script->settings->json) {
		xp_json_hex(&script->json, "ip", address);
	} else if (!(fields & XP_SHOW_BRSTACKSYM)) {
		xp_put(out, "0x");
		xp_put_hex(out,
			   fields & XP_SHOW_BRSTACK
				   ? address
				   : xp_sites_shown_address(&script->sites, request.frame, address),
			   0, ' ');
	}
	xp_sites_put(&script->sites, &request, &script->json);
}

static void put_branch_text(struct xp_script *script, uint32_t fields,
			    const struct xp_branch *branch)
{
	const uint64_t flags = branch->flags;
	struct xp_buf *out = &script->out;

	if (!(fields & XP_SHOW_BRSTACKSYM))
		xp_put(out, " ");
	put_branch_end(script, fields, branch->from);
	xp_put(out, "/");
	put_branch_end(script, fields, branch->to);
	xp_put(out, flags & 2 ? "/P" : flags & 1 ? "/M" : "/-");
	xp_put(out, flags & 4 ? "/X" : "/-");
	xp_put(out, flags & 8 ? "/A/" : "/-/");
	xp_put_unsigned(out, flags >> 4 & 0xffff, 0, ' ');
	xp_put(out, "/");
	xp_put(out, branch_type(flags));
	xp_put(out, " ");
}

static void put_branch_json(struct xp_script *script, uint32_t fields,
			    const struct xp_branch *branch)
{
	const uint64_t flags = branch->flags;
	struct xp_json *json = &script->json;

	/* The hardware leaves unused entries empty. */
	if (!branch->from && !branch->to)
		return;
	xp_json_begin_object(json, NULL);
	xp_json_begin_object(json, "from");
	put_branch_end(script, fields, branch->from);
	xp_json_end_object(json);
	xp_json_begin_object(json, "to");
	put_branch_end(script, fields, branch->to);
	xp_json_end_object(json);
	xp_json_raw(json, "mispredicted", flags & 2 ? "false" : flags & 1 ? "true" : "null");
	xp_json_bool(json, "in_transaction", flags & 4);
	xp_json_bool(json, "aborted", flags & 8);
	xp_json_u64(json, "cycles", flags >> 4 & 0xffff);
	xp_json_string(json, "type", *branch_type(flags) ? branch_type(flags) : NULL);
	xp_json_end_object(json);
}

void xp_script_put_branches(struct xp_script *script, uint32_t fields)
{
	const struct xp_sample *sample = &script->moment.sample;
	const bool json = script->settings->json;

	if (json) {
		fields |= fields & XP_SHOW_BRSTACKSYM ? XP_SHOW_SYM | XP_SHOW_SYMOFF : 0;
		xp_json_begin_array(&script->json, "brstack");
	} else {
		/* Of several forms, the first of brstack, brstacksym and brstackoff counts. */
		fields &= XP_SHOW_DSO | XP_SHOW_DSOFF |
			  (fields & XP_SHOW_BRSTACK ? XP_SHOW_BRSTACK : XP_SHOW_BRSTACKSYM);
	}
	for (size_t i = 0; i < sample->branch_count; i++)
		(json ? put_branch_json : put_branch_text)(script, fields, &sample->branches[i]);
	if (json)
		xp_json_end_array(&script->json);
}
