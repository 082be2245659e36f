/* The sort keys that say which recording a sample is from. */
#include "fields.h"

static uint64_t text_key(struct xp_hist *hist, const char *text)
{
	return text ? xp_strpool_intern(&hist->texts, text) : XP_NO_KEY;
}

XP_KEY_FUNCTION(file_key, text_key(hist, xp_profile_file(hist->profile, bucket)))
XP_KEY_FUNCTION(host_key, text_key(hist, xp_profile_host(hist->profile, bucket)))

const struct xp_field xp_origin_fields[] = {
	XP_KEY("file", "File", XP_FACET(FILE), file_key, xp_text_label),
	XP_KEY("host", "Host", XP_FACET(HOST), host_key, xp_text_label),
	{ 0 },
};
