# Loaded after cli/common by the tests that put xperf in perf's place.

# Makes $AS_PERF, a link through which xperf speaks perf's dialect.
link_as_perf() {
	AS_PERF=$BATS_TEST_TMPDIR/as-perf/perf
	mkdir -p "${AS_PERF%/*}"
	ln -sf "$XPERF" "$AS_PERF"
}

# From here on, `perf` is xperf.
stand_in_for_perf() {
	link_as_perf
	PATH=${AS_PERF%/*}:$PATH
	hash -r
}
