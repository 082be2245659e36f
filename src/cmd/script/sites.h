/* The text of places in the code. Each is named and formatted once, and copied from then on. */
#pragma once

#include "cmd/script/settings.h"
#include "output/json.h"

enum xp_site_form {
	XP_SITE_BARE,	/* no text: for its traits alone */
	XP_SITE_OWN,	/* what follows a sample's address */
	XP_SITE_LINK,	/* the lines of a call chain's frame */
	XP_SITE_BRANCH, /* one end of a branch */
};

struct xp_site_request {
	enum xp_site_form form;
	uint32_t fields;
	bool with_inlined;
	struct xp_frame frame;
	/* Where the frame is the byte before a return address, and that address is to be shown. */
	bool after_call;
	uint64_t address; /* of the frame, in its process; only a link needs it */
};

struct xp_site {
	uint32_t start, size; /* of its text */
	bool named;
	bool chosen; /* by all filters on code but --symbols */
	bool listed; /* by --symbols */
	bool starts_thread, in_libc, in_user_code;
	bool stops_chain; /* --stop-bt names it */
};

/* Set the first two, and zero the rest. */
struct xp_sites {
	const struct xp_script_settings *settings;
	struct xp_objects *objects;
	struct xp_keyset keys;
	XP_VEC(struct xp_site) all;
	struct xp_buf texts;
};

void xp_sites_deinit(struct xp_sites *sites);
/* For when names may have changed. */
void xp_sites_forget(struct xp_sites *sites);
/* The answer lasts until the next question. */
const struct xp_site *xp_sites_find(struct xp_sites *sites, const struct xp_site_request *request);
/* Finds it and appends its text. */
const struct xp_site *xp_sites_put(struct xp_sites *sites, const struct xp_site_request *request,
				   struct xp_json *out);

/* Appends an object's path as perf gives it, unescaped. */
void xp_sites_object_path(const struct xp_sites *sites, uint32_t index, struct xp_buf *out);
/* The offset in a file; for the kernel and generated code, the address. */
uint64_t xp_sites_shown_address(const struct xp_sites *sites, struct xp_frame frame,
				uint64_t address);
