#include "xperf/symbol/identify.h"

#include "binary.h"

struct xp_build_id xp_binary_build_id(struct xp_binary *binary)
{
	const struct xp_binary_identity *recorded = &binary->identity;
	const struct xp_build_id none = { 0 };

	if (recorded->build_id.size || recorded->kind >= XP_BINARY_ANONYMOUS)
		return recorded->build_id;
	xp_binary_load(binary);
	if (binary->image)
		return binary->image->build_id;
	/* Without a file, names come only from the kernel that is running, or from --kallsyms. */
	if (recorded->kind != XP_BINARY_KERNEL || binary->status != XP_BINARY_NAMED ||
	    xp_binary_is_given(binary))
		return none;
	return xp_build_id_of_kernel();
}

bool xp_build_id_parse(const char *text, struct xp_build_id *out)
{
	const size_t digits = strspn(text, "0123456789abcdefABCDEF");

	if (text[digits] || !digits || digits % 2 || digits / 2 > XP_BUILD_ID_MAX)
		return false;
	*out = (struct xp_build_id){ .size = (uint8_t)(digits / 2) };
	for (size_t i = 0; i < out->size; i++)
		out->bytes[i] =
			(uint8_t)strtoul((char[]){ text[2 * i], text[2 * i + 1], 0 }, NULL, 16);
	return true;
}
