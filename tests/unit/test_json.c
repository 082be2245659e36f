#include "support/unit.h"

#include "output/json.h"

static void write_some_of_each(struct xp_json *json)
{
	xp_json_begin_object(json, NULL);
	xp_json_string(json, "a\"b", "plain");
	xp_json_text(json, "cut", "x\ny and more", 3);
	xp_json_begin_array(json, "numbers");
	xp_json_u64(json, NULL, UINT64_MAX);
	xp_json_i64(json, NULL, INT64_MIN);
	xp_json_hex(json, NULL, 0);
	xp_json_string(json, NULL, NULL);
	xp_json_end_array(json);
	xp_json_bytes(json, "bytes", (const uint8_t[]){ 1, 0xfe }, 2);
	xp_json_end_object(json);
	xp_json_bool(json, NULL, true);
}

TEST(a_buffer_and_a_stream_get_the_same_lines)
{
	XP_AUTO_BUF struct xp_buf buffer = { 0 };
	XP_AUTO_FREE char *streamed = NULL;
	size_t size;
	FILE *stream = open_memstream(&streamed, &size);
	struct xp_json writers[] = { xp_json_to_buffer(&buffer), xp_json_to_stream(stream) };

	write_some_of_each(&writers[0]);
	write_some_of_each(&writers[1]);
	assert_int_equal(fclose(stream), 0);
	assert_string_equal(buffer.data,
			    "{\"a\\\"b\": \"plain\", \"cut\": \"x\\u000ay\", \"numbers\": "
			    "[18446744073709551615, -9223372036854775808, \"0x0\", null], "
			    "\"bytes\": \"01fe\"}\ntrue\n");
	assert_string_equal(streamed, buffer.data);
}

TEST(a_fragment_gets_its_commas_where_it_is_spliced)
{
	XP_AUTO_BUF struct xp_buf kept = { 0 };
	XP_AUTO_BUF struct xp_buf out = { 0 };
	struct xp_json fragment = xp_json_fragment(&kept), json = xp_json_to_buffer(&out);

	xp_json_u64(&fragment, NULL, 1);
	xp_json_u64(&fragment, NULL, 2);
	xp_json_begin_array(&json, NULL);
	xp_json_splice(&json, "", 0);
	xp_json_splice(&json, kept.data, kept.size);
	xp_json_splice(&json, kept.data, kept.size);
	xp_json_splice(&json, "", 0);
	xp_json_end_array(&json);
	assert_string_equal(out.data, "[1, 2, 1, 2]\n");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_buffer_and_a_stream_get_the_same_lines),
		cmocka_unit_test(a_fragment_gets_its_commas_where_it_is_spliced),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
