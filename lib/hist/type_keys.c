/* The sort keys `type` and `typeoff`, and the account of how many accesses have a type. */
#include "xperf/hist/data_types.h"

#include "fields.h"
#include "fold.h"
#include "xperf/profile/access.h"
#include "xperf/profile/at_hand.h"

#define TYPE_FACETS (XP_FACETS_FRAME | XP_FACET(ACCESS))
#define NOTICED_SHARE 5.0 /* percent */

struct access_key {
	uint64_t offset;
	uint32_t object, access;
};

struct typed_frame {
	struct xp_data_access access;
	bool counts; /* it is known to be an access */
	bool inexact;
	uint64_t type, typeoff; /* its keys */
};

struct xp_hist_types {
	XP_MAP(struct access_key, struct typed_frame) frames;
	XP_MAP(uint64_t, const struct xp_data_type *) by_digest;
	XP_MAP(uint32_t, uint64_t) unknown_samples; /* by object */
	uint64_t inexact_samples;		    /* that are not known to be near their access */
};

void xp_hist_types_destroy(struct xp_hist_types *types)
{
	if (!types)
		return;
	xp_map_deinit(&types->frames);
	xp_map_deinit(&types->by_digest);
	xp_map_deinit(&types->unknown_samples);
	free(types);
}

struct xp_data_access xp_exact_data_access(struct xp_objects *objects, struct xp_frame frame,
					   unsigned int operations,
					   const struct xp_data_location *location)
{
	struct xp_binary *binary = xp_objects_at_hand(objects, frame, XP_NEED_SOURCE);
	struct xp_data_access access = { .kind = XP_ACCESS_UNKNOWN };

	if (binary)
		access = xp_binary_data_access(binary, xp_binary_instruction(binary, frame.offset),
					       operations);
	if (!location || !location->symbol)
		return access;
	struct xp_data_access global =
		xp_binary_variable_access(xp_objects_binary(objects, location->object),
					  location->symbol->start + location->offset, access.width);

	global.operation = access.operation;
	/* A structure may have been put in a buffer. */
	if (global.kind != XP_ACCESS_TYPED ||
	    (access.kind == XP_ACCESS_TYPED && access.type->member_count &&
	     !global.type->member_count))
		return access;
	return global;
}

static struct xp_data_access look_up(struct xp_objects *objects, struct xp_frame frame,
				     uint64_t facet, bool *inexact)
{
	const enum xp_access_position position = xp_access_position(facet);
	struct xp_binary *binary = xp_objects_at_hand(objects, frame, XP_NEED_SOURCE);

	if (position == XP_POSITION_NO_ACCESS)
		return (struct xp_data_access){ .kind = XP_ACCESS_NONE };
	*inexact = position == XP_POSITION_UNKNOWN;
	if (*inexact || !binary)
		return (struct xp_data_access){ .kind = XP_ACCESS_UNKNOWN };
	struct xp_code_place place = xp_binary_instruction(binary, frame.offset);

	if (place.function && position == XP_POSITION_AFTER) {
		*inexact = !place.function->arch->instructions->timer_lands_after;
		place.index = xp_function_stalled(place.function, place.index);
		if (place.index == XP_NOT_FOUND)
			return (struct xp_data_access){ .kind = *inexact ? XP_ACCESS_UNKNOWN
									 : XP_ACCESS_NONE };
	}
	struct xp_data_access access =
		xp_binary_data_access(binary, place, xp_access_operations(facet));

	if (access.kind == XP_ACCESS_NONE && xp_access_operations(facet))
		access.kind = XP_ACCESS_UNKNOWN;
	return access;
}

/* Types of one name are told apart by the key's high half. */
static uint64_t key_of(struct xp_hist *hist, const struct xp_data_access *access, uint32_t type,
		       void (*write)(const struct xp_data_access *, struct xp_buf *))
{
	XP_AUTO_BUF struct xp_buf label = { 0 };

	write(access, &label);
	return xp_pack32(type, xp_strpool_intern(&hist->texts, xp_buf_text(&label)));
}

static struct typed_frame type_frame(struct xp_hist *hist, struct xp_frame frame, uint64_t facet)
{
	struct typed_frame typed = { 0 };

	typed.access = look_up(&hist->machine->objects, frame, facet, &typed.inexact);
	const struct xp_data_type *type = typed.access.type;
	uint32_t number = 0;

	if (type) {
		const struct xp_data_type **first =
			xp_map_get_or_add(&hist->types->by_digest, type->digest, type);

		typed.access.type = *first;
		number = type->member_count ? (uint32_t)(first - hist->types->by_digest.items) + 1
					    : 0;
	}
	typed.counts = typed.access.operation || xp_access_operations(facet);
	typed.type = key_of(hist, &typed.access, number, xp_access_type_label);
	typed.typeoff = key_of(hist, &typed.access, number, xp_access_label);
	return typed;
}

static const struct typed_frame *typed_frame_of(struct xp_hist *hist,
						const struct xp_bucket *bucket)
{
	const uint64_t facet = bucket->extra[XP_FACET_ACCESS];
	const struct access_key key = { bucket->sampled.offset, bucket->sampled.object,
					(uint32_t)facet };

	if (!hist->types)
		hist->types = XP_NEW(struct xp_hist_types);
	return xp_map_get_or_add(&hist->types->frames, key,
				 type_frame(hist, bucket->sampled, facet));
}

struct xp_data_access xp_hist_data_access(struct xp_hist *hist, const struct xp_bucket *bucket)
{
	return typed_frame_of(hist, bucket)->access;
}

void xp_count_types(struct xp_hist *hist, const struct xp_bucket *bucket)
{
	const struct typed_frame *typed = typed_frame_of(hist, bucket);
	const uint64_t samples = bucket->sums.samples;

	if (typed->inexact)
		hist->types->inexact_samples += samples;
	else if (typed->access.kind == XP_ACCESS_UNKNOWN)
		*xp_map_get(&hist->types->unknown_samples, bucket->sampled.object) += samples;
	if (!typed->counts)
		return;
	hist->flaws.accesses += samples;
	if (typed->access.kind == XP_ACCESS_TYPED)
		hist->flaws.typed += samples;
	else if (typed->access.kind != XP_ACCESS_UNKNOWN)
		hist->flaws.stack_operations += samples;
}

static void explain_object(struct xp_objects *objects, uint32_t index, double share,
			   struct xp_notices *notices)
{
	struct xp_binary *binary = xp_objects_binary(objects, index);
	const struct xp_object *object = &objects->all.items[index];

	if (object->lacks_details)
		return;

	const struct xp_error *problem = binary ? xp_binary_decoder_problem(binary) : NULL;

	if (problem)
		xp_notice(notices, "%s%s%s", problem->message, problem->remedy ? "; " : "",
			  problem->remedy ?: "");
	else if (binary && object->identity.kind == XP_BINARY_KERNEL &&
		 !xp_binary_has_types(binary))
		xp_notice(notices,
			  "%.1f%% of the samples have no data type, as the kernel's vmlinux is not "
			  "here; install its debug package, or give --vmlinux",
			  share);
	else if (binary && object->identity.kind == XP_BINARY_FILE && !xp_binary_has_types(binary))
		xp_notice(notices,
			  "%.1f%% of the samples have no data type, as no debug information was "
			  "found "
			  "for %s; build it with -g, or install its debug package",
			  share, object->name);
}

void xp_explain_types(const struct xp_hist *hist, struct xp_notices *notices)
{
	const struct xp_hist_types *types = hist->types;

	if (!types || !hist->flaws.samples)
		return;
	const double percent = 100.0 / (double)hist->flaws.samples;

	XP_VEC_FOREACH(samples, &types->unknown_samples)
		if ((double)*samples * percent >= NOTICED_SHARE)
			explain_object(&hist->machine->objects,
				       xp_map_key(&types->unknown_samples, samples),
				       (double)*samples * percent, notices);
	if (types->inexact_samples)
		xp_notice(notices,
			  "%.1f%% of the samples have no data type, as their event does not tell "
			  "which "
			  "instruction caused them; record with 'xperf mem record', or a precise "
			  "event",
			  (double)types->inexact_samples * percent);
}

XP_KEY_FUNCTION(type_key, typed_frame_of(hist, bucket)->type)
XP_KEY_FUNCTION(typeoff_key, typed_frame_of(hist, bucket)->typeoff)

const struct xp_field xp_type_fields[] = {
	XP_KEY("type", "Data Type", TYPE_FACETS, type_key, xp_text_label),
	XP_KEY("typeoff", "Data Type Offset", TYPE_FACETS, typeoff_key, xp_text_label),
	{ 0 },
};
