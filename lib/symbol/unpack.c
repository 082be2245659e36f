/* ELF files that come compressed: kernel modules and MiniDebugInfo. */
#include "image.h"

#define ZLIB_CONST
#include <lzma.h>
#include <zlib.h>
#include <zstd.h>

#include "xperf/base/buf.h"

enum {
	STEP = 1 << 16,
	LARGEST = 1 << 28,
	GZIP_FRAMING = 16,
};

static bool unpack_xz(struct xp_cursor packed, struct xp_buf *out)
{
	lzma_stream stream = { .next_in = packed.at, .avail_in = packed.left };
	lzma_ret result = lzma_stream_decoder(&stream, LARGEST, 0);

	while (result == LZMA_OK && out->size < LARGEST) {
		stream.next_out = xp_buf_reserve(out, STEP);
		stream.avail_out = STEP;
		result = lzma_code(&stream, LZMA_FINISH);
		xp_buf_resize(out, stream.total_out);
	}
	lzma_end(&stream);
	return result == LZMA_STREAM_END;
}

static bool unpack_zstd(struct xp_cursor packed, struct xp_buf *out)
{
	ZSTD_DStream *stream = ZSTD_createDStream();
	ZSTD_inBuffer input = { .src = packed.at, .size = packed.left };
	size_t result = 1;

	while (stream && result && !ZSTD_isError(result) && out->size < LARGEST) {
		ZSTD_outBuffer output = { .dst = xp_buf_reserve(out, STEP), .size = STEP };

		result = ZSTD_decompressStream(stream, &output, &input);
		xp_buf_resize(out, out->size + output.pos);
		if (!output.pos && input.pos == input.size)
			break;
	}
	ZSTD_freeDStream(stream);
	return !result;
}

static bool unpack_gzip(struct xp_cursor packed, struct xp_buf *out)
{
	z_stream stream = { .next_in = packed.at, .avail_in = (uInt)XP_MIN(packed.left, LARGEST) };
	int result = inflateInit2(&stream, MAX_WBITS + GZIP_FRAMING);

	while (result == Z_OK && out->size < LARGEST) {
		stream.next_out = xp_buf_reserve(out, STEP);
		stream.avail_out = STEP;
		result = inflate(&stream, Z_NO_FLUSH);
		xp_buf_resize(out, stream.total_out);
	}
	inflateEnd(&stream);
	return result == Z_STREAM_END;
}

struct xp_image *xp_image_unpack(const char *name, struct xp_cursor packed)
{
	static const struct {
		uint8_t first_byte;
		bool (*unpack)(struct xp_cursor packed, struct xp_buf *out);
	} formats[] = { { 0xfd, unpack_xz }, { 0x28, unpack_zstd }, { 0x1f, unpack_gzip } };
	XP_AUTO_BUF struct xp_buf unpacked = { 0 };

	for (size_t i = 0; packed.left && i < XP_ARRAY_SIZE(formats); i++) {
		if (packed.at[0] == formats[i].first_byte && formats[i].unpack(packed, &unpacked)) {
			const size_t size = unpacked.size;

			return xp_image_from_memory(name, xp_buf_take(&unpacked), size);
		}
	}
	return NULL;
}
