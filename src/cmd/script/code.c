#include "cmd/script/script.h"

enum {
	ADDRESS_WIDTH = 16,
	BRANCH_TYPE_EXTENDED = 15,
};

static void put_description(struct xp_script *script, struct xp_description description)
{
	if (script->options->json)
		xp_json_splice(&script->json, description.bytes, description.size);
	else
		xp_buf_append(&script->out, description.bytes, description.size);
}

static void put_function(struct xp_script *script, uint32_t style)
{
	uint64_t offset;
	const struct xp_description function =
		xp_visitor_function(&script->visitor, style, &offset);
	const uint32_t gap = xp_load_u32(function.bytes);
	const char *text = function.bytes + sizeof(gap);

	if (gap) {
		xp_buf_append(&script->out, text, gap);
		xp_put_hex(&script->out, offset, 0, ' ');
	}
	xp_buf_append(&script->out, text + gap, function.size - sizeof(gap) - gap);
}

static void put_own(struct xp_script *script, const struct xp_script_layout *layout)
{
	const uint64_t ip = script->visitor.current.sample.head.ip;

	if (!script->options->json) {
		xp_buf_puts(&script->out, " ");
		xp_put_hex(&script->out, ip, ADDRESS_WIDTH, ' ');
	} else if (layout->fields & XP_SHOW_IP) {
		xp_json_hex(&script->json, "ip", ip);
	}
	if (layout->own_style & XP_FORM_FUNCTION)
		put_function(script, layout->own_style);
	else
		put_description(script, xp_visitor_code(&script->visitor, layout->own_style));
}

static void put_chain(struct xp_script *script, const struct xp_script_layout *layout)
{
	const struct xp_described_chain *chain =
		xp_visitor_chain(&script->visitor, layout->link_style);

	if (script->options->json)
		xp_json_begin_array(&script->json, "callchain");
	else
		xp_buf_puts(&script->out, "\n");
	XP_VEC_FOREACH(frame, &chain->frames)
		put_description(script, *frame);
	if (!script->options->json)
		return;
	xp_json_end_array(&script->json);
	xp_json_bool(&script->json, "cut", chain->cut);
}

enum xp_wanted_code xp_script_wanted_code(const struct xp_script *script,
					  const struct xp_script_layout *layout)
{
	const uint32_t others = XP_SHOW_SYM | XP_SHOW_DSO | XP_SHOW_SRCLINE;

	if (!(layout->fields & (XP_SHOW_IP | (script->options->json ? others : 0))))
		return XP_WANTS_NO_CODE;
	return layout->with_chain && xp_event_has_chains(script->visitor.current.event)
		       ? XP_WANTS_CHAIN
		       : XP_WANTS_FRAME;
}

void xp_script_put_code(struct xp_script *script, const struct xp_script_layout *layout)
{
	const enum xp_wanted_code wanted = xp_script_wanted_code(script, layout);

	if (wanted == XP_WANTS_FRAME || (wanted && script->options->json))
		put_own(script, layout);
	if (wanted == XP_WANTS_CHAIN)
		put_chain(script, layout);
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
	const uint32_t style = xp_script_style(fields, XP_FORM_BRANCH);

	if (script->options->json) {
		xp_json_hex(&script->json, "ip", address);
	} else if (fields & XP_SHOW_BRSTACK) {
		xp_buf_puts(&script->out, "0x");
		xp_put_hex(&script->out, address, 0, ' ');
	}
	put_description(script, xp_visitor_code_at(&script->visitor, style, address));
}

static void put_branch_text(struct xp_script *script, uint32_t fields,
			    const struct xp_branch *branch)
{
	const uint64_t flags = branch->flags;
	struct xp_buf *out = &script->out;

	if (!(fields & XP_SHOW_BRSTACKSYM))
		xp_buf_puts(out, " ");
	put_branch_end(script, fields, branch->from);
	xp_buf_puts(out, "/");
	put_branch_end(script, fields, branch->to);
	xp_buf_puts(out, flags & 2 ? "/P" : flags & 1 ? "/M" : "/-");
	xp_buf_puts(out, flags & 4 ? "/X" : "/-");
	xp_buf_puts(out, flags & 8 ? "/A/" : "/-/");
	xp_put_unsigned(out, flags >> 4 & 0xffff, 0, ' ');
	xp_buf_puts(out, "/");
	xp_buf_puts(out, branch_type(flags));
	xp_buf_puts(out, " ");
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
	const struct xp_sample *sample = &script->visitor.current.sample;
	const bool json = script->options->json;

	if (json) {
		fields |= fields & XP_SHOW_BRSTACKSYM ? XP_SHOW_SYM | XP_SHOW_SYMOFF : 0;
		xp_json_begin_array(&script->json, "brstack");
	} else {
		/* Of several forms, the first of brstack, brstacksym and brstackoff counts. */
		fields &= XP_SHOW_DSO | XP_SHOW_DSOFF |
			  (fields & XP_SHOW_BRSTACK ? XP_SHOW_BRSTACK
						    : XP_SHOW_BRSTACKSYM | XP_SHOW_BRSTACKOFF);
	}
	for (size_t i = 0; i < sample->branch_count; i++)
		(json ? put_branch_json : put_branch_text)(script, fields, &sample->branches[i]);
	if (json)
		xp_json_end_array(&script->json);
}
