#include "cmd/script/sites.h"

#include "cmd/script/put.h"
#include "xperf/base/text.h"
#include "xperf/hist/flaws.h"

enum {
	KEY_WORDS = 3,
	/* Beyond this all is forgotten, so that memory has a bound whatever the input. */
	TEXT_LIMIT = 32 << 20,
	SITE_LIMIT = 1 << 20,
	ADDRESS_WIDTH = 16,
	SITE_FIELDS = XP_SHOW_SYM | XP_SHOW_SYMOFF | XP_SHOW_DSO | XP_SHOW_DSOFF | XP_SHOW_SRCLINE |
		      XP_SHOW_BRSTACKSYM,
};

/* A function at a site: the one that has the symbol, or one inlined there. */
struct description {
	const struct xp_site_request *request;
	const struct xp_object *object;
	const char *path;
	uint64_t address, offset, symbol_offset;
	const char *name, *file; /* NULL if unknown */
	uint32_t line;
	bool has_symbol, inlined;
};

void xp_sites_deinit(struct xp_sites *sites)
{
	xp_keyset_deinit(&sites->keys);
	xp_vec_deinit(&sites->all);
	xp_buf_deinit(&sites->texts);
}

void xp_sites_forget(struct xp_sites *sites)
{
	xp_keyset_clear(&sites->keys);
	sites->all.count = 0;
	xp_buf_resize(&sites->texts, 0);
}

void xp_sites_object_path(const struct xp_sites *sites, uint32_t index, struct xp_buf *out)
{
	const struct xp_object *object = &sites->objects->all.items[index];
	const struct xp_binary_identity *identity = &object->identity;

	if (index < XP_OBJECT_FIRST_MAPPED || identity->kind == XP_BINARY_ANONYMOUS)
		xp_put(out, object->name);
	else if (identity->kind == XP_BINARY_JIT)
		xp_buf_printf(out, "/tmp/perf-%d.map", (int)identity->pid);
	else
		xp_put(out, identity->path);
}

uint64_t xp_sites_shown_address(const struct xp_sites *sites, struct xp_frame frame,
				uint64_t address)
{
	const enum xp_binary_kind kind = sites->objects->all.items[frame.object].identity.kind;

	return kind == XP_BINARY_FILE || kind == XP_BINARY_VDSO ? frame.offset : address;
}

static void put_symbol(const struct description *site, bool with_offset, struct xp_buf *out)
{
	xp_escape_terminal(out, site->name ?: "[unknown]");
	if (!with_offset || !site->has_symbol)
		return;
	xp_put(out, "+0x");
	xp_put_hex(out, site->symbol_offset, 0, ' ');
}

static void put_object(const struct description *site, struct xp_buf *out)
{
	xp_put(out, "(");
	xp_escape_terminal(out, site->path);
	if (site->request->fields & XP_SHOW_DSOFF &&
	    site->request->frame.object >= XP_OBJECT_FIRST_MAPPED) {
		xp_put(out, "+0x");
		xp_put_hex(out, site->offset, 0, ' ');
	}
	xp_put(out, ")");
}

static void put_source_line(const struct description *site, struct xp_buf *out)
{
	if (site->request->frame.object < XP_OBJECT_FIRST_MAPPED)
		return;
	xp_put(out, "\n  ");
	xp_escape_terminal(out, site->file ?: site->object->name);
	if (site->file) {
		xp_put(out, ":");
		xp_put_unsigned(out, site->line, 0, ' ');
		return;
	}
	xp_put(out, "[");
	xp_put_hex(out, site->offset, 0, ' ');
	xp_put(out, "]");
}

static void put_text(const struct description *site, struct xp_buf *out)
{
	const uint32_t fields = site->request->fields;
	const enum xp_site_form form = site->request->form;

	if (form == XP_SITE_BRANCH) {
		if (fields & XP_SHOW_BRSTACKSYM)
			put_symbol(site, true, out);
		if (fields & XP_SHOW_DSO)
			put_object(site, out);
		return;
	}
	if (form == XP_SITE_LINK) {
		xp_put(out, "\t");
		xp_put_hex(out, site->address, ADDRESS_WIDTH, ' ');
	}
	if (fields & XP_SHOW_SYM) {
		xp_put(out, " ");
		put_symbol(site, fields & XP_SHOW_SYMOFF, out);
	}
	if (fields & (XP_SHOW_DSO | XP_SHOW_DSOFF) && !site->inlined) {
		xp_put(out, " ");
		put_object(site, out);
	}
	if (fields & XP_SHOW_SRCLINE)
		put_source_line(site, out);
	if (site->inlined)
		xp_put(out, " (inlined)");
	if (form == XP_SITE_LINK)
		xp_put(out, "\n");
}

/* The members of an object; for a link, that whole object. */
static void put_json(const struct description *site, struct xp_json *json)
{
	const uint32_t fields = site->request->fields;
	const bool is_link = site->request->form == XP_SITE_LINK;

	if (is_link)
		xp_json_begin_object(json, NULL);
	if (is_link || fields & (XP_SHOW_DSO | XP_SHOW_DSOFF))
		xp_json_hex(json, "offset", site->offset);
	if (fields & XP_SHOW_SYM)
		xp_json_string(json, "sym", site->name);
	if (fields & XP_SHOW_SYMOFF && site->has_symbol)
		xp_json_u64(json, "symoff", site->symbol_offset);
	if (fields & (XP_SHOW_DSO | XP_SHOW_DSOFF))
		xp_json_string(json, "dso", site->path);
	if (fields & XP_SHOW_SRCLINE)
		xp_json_string(json, "file", site->file);
	if (fields & XP_SHOW_SRCLINE && site->file)
		xp_json_u64(json, "line", site->line);
	if (site->inlined)
		xp_json_bool(json, "inlined", true);
	if (is_link)
		xp_json_end_object(json);
}

static void set_line(const struct xp_sites *sites, const struct xp_source_frame *frame,
		     struct description *site)
{
	site->line = frame->line;
	site->file = !frame->file || !frame->line  ? NULL
		     : sites->settings->full_paths ? frame->file
						   : xp_path_basename(frame->file);
}

static void put_functions(struct xp_sites *sites, struct description site, struct xp_binary *binary)
{
	const struct xp_site_request *request = site.request;
	struct xp_json json = xp_json_fragment(&sites->texts);
	struct xp_source_frames source = { 0 };
	size_t depth = 0;

	if (binary && request->fields & XP_SHOW_SRCLINE)
		source = xp_binary_source(binary, request->frame.offset);
	else if (binary && request->with_inlined)
		source = xp_binary_functions(binary, request->frame.offset);
	for (; request->with_inlined && depth + 1 < source.count; depth++) {
		struct description inlined = site;

		inlined.inlined = true;
		inlined.name = source.frames[depth].function ?: "??";
		set_line(sites, &source.frames[depth], &inlined);
		sites->settings->json ? put_json(&inlined, &json) : put_text(&inlined, &sites->texts);
	}
	if (source.count)
		set_line(sites, &source.frames[depth], &site);
	sites->settings->json ? put_json(&site, &json) : put_text(&site, &sites->texts);
}

static bool lists(const struct xp_strings *names, const char *name, bool as_paths)
{
	XP_VEC_FOREACH(listed, names)
		if (name && !strcmp(as_paths ? xp_path_basename(*listed) : *listed, name))
			return true;
	return false;
}

static bool is_chosen(const struct xp_filter_options *filters, const struct description *site)
{
	return (!filters->dsos.count || lists(&filters->dsos, site->object->name, true) ||
		lists(&filters->dsos, xp_path_basename(site->path), true)) &&
	       (!filters->hide_unnamed || site->name) &&
	       (!filters->symbol_part || (site->name && strstr(site->name, filters->symbol_part)));
}

static struct xp_site make_site(struct xp_sites *sites, const struct xp_site_request *request,
				uint64_t address)
{
	const struct xp_script_settings *settings = sites->settings;
	const struct xp_frame frame = request->frame;
	const bool is_cut = frame.object == XP_OBJECT_CUT;
	const bool wants_name = request->form == XP_SITE_BARE || settings->stop_symbols.count ||
				request->fields & (XP_SHOW_SYM | XP_SHOW_BRSTACKSYM);
	const struct xp_symbol *symbol =
		wants_name ? xp_objects_symbol(sites->objects, frame) : NULL;
	struct xp_binary *binary = xp_objects_binary(sites->objects, frame.object);
	const struct xp_object *object = &sites->objects->all.items[frame.object];
	XP_AUTO_BUF struct xp_buf path = { 0 };

	xp_sites_object_path(sites, is_cut ? XP_OBJECT_UNKNOWN_USER : frame.object, &path);
	const struct description site = {
		.request = request,
		.object = object,
		.path = xp_buf_text(&path),
		.address = address,
		.offset = frame.offset + request->after_call,
		.symbol_offset = symbol ? frame.offset + request->after_call - symbol->start : 0,
		.name = symbol	 ? xp_binary_symbol_name(binary, symbol)
			: is_cut ? object->name
				 : NULL,
		.has_symbol = symbol,
	};

	xp_put(&sites->texts, "");
	const size_t start = sites->texts.size;

	if (request->form != XP_SITE_BARE)
		put_functions(sites, site, binary);
	return (struct xp_site){
		.start = (uint32_t)start,
		.size = (uint32_t)(sites->texts.size - start),
		.named = symbol,
		.chosen = is_chosen(&settings->filters, &site),
		.listed = lists(&settings->filters.symbols, site.name, false),
		.starts_thread = symbol && xp_function_starts_thread(site.name),
		.in_libc = xp_skip_prefix(object->name, "libc."),
		.in_user_code = object->level == '.',
		.stops_chain = lists(&settings->stop_symbols, site.name, false),
	};
}

const struct xp_site *xp_sites_find(struct xp_sites *sites, const struct xp_site_request *request)
{
	const uint64_t address =
		request->form != XP_SITE_LINK
			? 0
			: xp_sites_shown_address(sites, request->frame, request->address) +
				  request->after_call;
	const uint32_t style = (request->fields & SITE_FIELDS) | request->form |
			       (uint32_t)request->with_inlined << 2 |
			       (uint32_t)request->after_call << 3;
	const uint64_t key[KEY_WORDS] = { request->frame.offset,
					  xp_pack32(request->frame.object, style), address };
	const uint32_t index = xp_keyset_find(&sites->keys, key, KEY_WORDS);

	if (XP_LIKELY(index != XP_NOT_FOUND))
		return &sites->all.items[index];
	if (sites->texts.size > TEXT_LIMIT || sites->all.count == SITE_LIMIT)
		xp_sites_forget(sites);
	const struct xp_site site = make_site(sites, request, address);

	xp_keyset_add(&sites->keys, key, KEY_WORDS);
	xp_vec_push(&sites->all, site);
	return &xp_vec_last(&sites->all);
}

const struct xp_site *xp_sites_put(struct xp_sites *sites, const struct xp_site_request *request,
				   struct xp_json *out)
{
	const struct xp_site *site = xp_sites_find(sites, request);

	if (sites->settings->json)
		xp_json_splice(out, sites->texts.data + site->start, site->size);
	else
		xp_put_bytes(out->buffer, sites->texts.data + site->start, site->size);
	return site;
}
