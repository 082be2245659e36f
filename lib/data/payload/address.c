/* The kernel's %pI4, %pI6, %pIS, %pM and %pU. What the field lacks is taken as zeros. */
#include <arpa/inet.h>

#include "format.h"
#include "xperf/base/digits.h"

enum {
	/* In struct sockaddr_in and sockaddr_in6. */
	PORT_OFFSET = 2,
	IPV4_OFFSET = 4,
	IPV6_OFFSET = 8,
};

bool xp_is_address_extension(const char *extension)
{
	return *extension &&
	       (strchr("MmU", *extension) ||
		(strchr("Ii", *extension) && extension[1] && strchr("46S", extension[1])));
}

static void print_ipv4(const char *extension, const uint8_t *bytes, struct xp_buf *out)
{
	const bool reversed = strpbrk(extension, "hl");

	for (int i = 0; i < 4; i++)
		xp_buf_printf(out, *extension == 'i' ? "%s%03u" : "%s%u", i ? "." : "",
			      bytes[reversed ? 3 - i : i]);
}

static void print_ipv6(const char *extension, const uint8_t *bytes, struct xp_buf *out)
{
	char text[INET6_ADDRSTRLEN];

	if (strchr(extension, 'c') && inet_ntop(AF_INET6, bytes, text, sizeof(text))) {
		xp_buf_puts(out, text);
		return;
	}
	for (int i = 0; i < 16; i += 2)
		xp_buf_printf(out, "%s%02x%02x", i && *extension == 'I' ? ":" : "", bytes[i],
			      bytes[i + 1]);
}

static void print_socket(const char *extension, const uint8_t *bytes, struct xp_buf *out)
{
	const bool has_port = strchr(extension, 'p');
	const int family = bytes[0] | bytes[1] << 8;

	if (family == AF_INET) {
		print_ipv4(extension, bytes + IPV4_OFFSET, out);
	} else if (family == AF_INET6) {
		xp_buf_puts(out, has_port ? "[" : "");
		print_ipv6(extension, bytes + IPV6_OFFSET, out);
		xp_buf_puts(out, has_port ? "]" : "");
	} else {
		xp_buf_puts(out, "(einval)");
		return;
	}
	if (has_port)
		xp_buf_printf(out, ":%d", bytes[PORT_OFFSET] << 8 | bytes[PORT_OFFSET + 1]);
}

static void print_mac(const char *extension, const uint8_t *bytes, struct xp_buf *out)
{
	const char *separator = *extension == 'm' ? "" : extension[1] == 'F' ? "-" : ":";

	for (int i = 0; i < 6; i++)
		xp_buf_printf(out, "%s%02x", i ? separator : "",
			      bytes[extension[1] == 'R' ? 5 - i : i]);
}

static void print_uuid(const char *extension, const uint8_t *bytes, struct xp_buf *out)
{
	static const uint8_t little_endian[] = { 3, 2, 1, 0, 5, 4, 7, 6 };

	for (size_t i = 0; i < 16; i++)
		xp_buf_printf(out, strpbrk(extension, "BL") ? "%s%02X" : "%s%02x",
			      i >= 4 && i <= 10 && i % 2 == 0 ? "-" : "",
			      bytes[i < 8 && strpbrk(extension, "lL") ? little_endian[i] : i]);
}

void xp_print_address(const char *extension, struct xp_bytes bytes, struct xp_buf *out)
{
	uint8_t padded[IPV6_OFFSET + 16] = { 0 };

	if (bytes.size)
		memcpy(padded, bytes.bytes, XP_MIN(bytes.size, sizeof(padded)));
	if (*extension == 'U')
		print_uuid(extension, padded, out);
	else if (*extension == 'M' || *extension == 'm')
		print_mac(extension, padded, out);
	else if (extension[1] == '4')
		print_ipv4(extension, padded, out);
	else if (extension[1] == '6')
		print_ipv6(extension, padded, out);
	else
		print_socket(extension, padded, out);
}
