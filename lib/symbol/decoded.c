#include "decoded.h"

#include <dwarf.h>

#include "debug_info.h"
#include "xperf/symbol/code.h"

enum {
	LARGEST_IN_MEMORY = 1 << 20 /* of the call-frame table of a vdso */
};

void xp_decoded_destroy(struct xp_decoded *decoded)
{
	if (!decoded)
		return;
	XP_VEC_FOREACH(function, &decoded->functions)
		xp_function_destroy(*function);
	xp_map_deinit(&decoded->functions);
	xp_symbol_table_deinit(&decoded->frames);
	xp_decoder_destroy(decoded->decoder);
	xp_error_destroy(decoded->problem);
	free(decoded);
}

/* Whether its entries give their code as compilers do: a distance and a size of 32 bits each. */
static bool has_usual_encoding(const Dwarf_CIE *cie)
{
	const char *letter = strchr(cie->augmentation, 'R');

	return letter && !strpbrk(letter, "PL") && cie->augmentation_data_size &&
	       cie->augmentation_data[cie->augmentation_data_size - 1] ==
		       (DW_EH_PE_pcrel | DW_EH_PE_sdata4);
}

static void read_frames(struct xp_decoded *decoded)
{
	const struct xp_image *image = decoded->image;
	struct xp_candidates frames = { 0 };
	struct xp_keyset usual = { 0 };
	Dwarf_CFI_Entry entry;
	GElf_Shdr header;

	decoded->frames_read = true;
	if (!gelf_getshdr(xp_image_section(image, ".eh_frame"), &header) ||
	    header.sh_size > (image->memory ? LARGEST_IN_MEMORY : (uint64_t)image->status.st_size))
		return;
	XP_AUTO_FREE uint8_t *bytes = xp_alloc(header.sh_size, 1);
	Elf_Data data = { .d_buf = bytes };

	data.d_size = xp_image_read(image, header.sh_addr, bytes, header.sh_size);
	for (Dwarf_Off at = 0, next;
	     !dwarf_next_cfi(image->header.e_ident, &data, true, at, &next, &entry); at = next) {
		if (dwarf_cfi_cie_p(&entry)) {
			if (has_usual_encoding(&entry.cie))
				xp_keyset_insert(&usual, at);
		} else if (entry.fde.end - entry.fde.start >= 8 &&
			   xp_keyset_find(&usual, &entry.fde.CIE_pointer, 1) != XP_NOT_FOUND) {
			const uint64_t here = header.sh_addr + (entry.fde.start - bytes);

			xp_vec_push(&frames,
				    { .start = here + (int32_t)xp_load_u32(entry.fde.start),
				      .size = xp_load_u32(entry.fde.start + 4),
				      .name = "" });
		}
	}
	xp_keyset_deinit(&usual);
	xp_symbol_table_build(&decoded->frames, &frames);
}

static bool extent_at(void *context, uint64_t address, struct xp_code_extent *out)
{
	struct xp_binary *binary = context;
	struct xp_decoded *decoded = binary->decoded;
	uint64_t offset;

	if (!xp_image_code_offset(decoded->image, address - decoded->shift, &offset))
		return false;
	if (binary->identity.kind == XP_BINARY_KERNEL)
		offset = address;
	const struct xp_symbol *symbol =
		xp_symbol_table_find(&binary->stubs, offset)
			?: xp_symbol_table_find(binary->kallsyms ? &binary->kallsyms->functions
								 : &binary->functions,
						offset);

	if (symbol) {
		*out = (struct xp_code_extent){ address - (offset - symbol->start), symbol->size,
						true, strstr(symbol->linkage_name, ".cold") };
		return true;
	}
	if (!decoded->frames_read)
		read_frames(decoded);
	symbol = xp_symbol_table_find(&decoded->frames, address - decoded->shift);
	if (symbol)
		*out = (struct xp_code_extent){ symbol->start + decoded->shift,
						.size = symbol->size };
	return symbol;
}

static size_t read_bytes(void *context, uint64_t address, void *out, size_t size)
{
	const struct xp_decoded *decoded = ((struct xp_binary *)context)->decoded;

	return xp_image_read(decoded->image, address - decoded->shift, out, size);
}

static struct xp_decoded *start_decoding(struct xp_binary *binary)
{
	struct xp_decoded *decoded = XP_NEW(struct xp_decoded);

	decoded->image = binary->identity.kind == XP_BINARY_MODULE ? NULL : binary->image;
	if (binary->identity.kind == XP_BINARY_KERNEL &&
	    !binary->symbolizer->options.for_recorder) {
		const struct xp_dwarf *dwarf = xp_binary_dwarf(binary);

		decoded->image = binary->image ?: dwarf->dwarf ? dwarf->image : NULL;
		decoded->shift = dwarf->kernel_shift;
	}
	if (decoded->image)
		decoded->problem = xp_decoder_create(decoded->image->arch, &decoded->decoder);
	return decoded;
}

/* Its jump tables take many reads. Opening the file once saves a tenth of mem-time's decoding. */
static struct xp_function *decode_function(struct xp_binary *binary, uint64_t address)
{
	const struct xp_code_source source = { binary, extent_at, read_bytes };
	const struct xp_decoded *decoded = binary->decoded;
	const bool resumed = binary->image && xp_image_resume_reading(binary->image);
	struct xp_function *function =
		xp_function_decode(decoded->image->arch, decoded->decoder, &source, address);

	if (resumed)
		xp_image_stop_reading(binary->image);
	return function;
}

static struct xp_function *function_at(struct xp_binary *binary, uint64_t address)
{
	struct xp_decoded *decoded = binary->decoded;
	struct xp_code_extent extent;

	if (!decoded->decoder || !extent_at(binary, address, &extent))
		return NULL;
	return *xp_map_get_or_add(&decoded->functions, extent.address,
				  decode_function(binary, address));
}

struct xp_code_place xp_binary_instruction(struct xp_binary *binary, uint64_t offset)
{
	const uint64_t address = xp_binary_address(binary, offset);

	xp_binary_load(binary);
	xp_binary_lock_open(binary);
	if (!binary->decoded)
		binary->decoded = start_decoding(binary);
	const struct xp_function *function = function_at(binary, address);

	pthread_mutex_unlock(&binary->lock);
	const uint32_t index = function ? xp_function_find(function, address) : XP_NOT_FOUND;

	return (struct xp_code_place){ index == XP_NOT_FOUND ? NULL : function, index };
}

struct xp_code_place xp_binary_sampled_instruction(struct xp_binary *binary, uint64_t offset,
						   enum xp_sample_position position)
{
	struct xp_code_place place = xp_binary_instruction(binary, offset);

	if (place.function && position == XP_SAMPLED_AFTER)
		place.index = xp_function_stalled(place.function, place.index);
	if (place.index == XP_NOT_FOUND)
		place.function = NULL;
	return place;
}

const struct xp_error *xp_binary_decoder_problem(struct xp_binary *binary)
{
	pthread_mutex_lock(&binary->lock);
	const struct xp_error *problem = binary->decoded ? binary->decoded->problem : NULL;

	pthread_mutex_unlock(&binary->lock);
	return problem;
}
