# Loaded after cli/common by the tests that hold this build to the release.

RELEASED=${XPERF_RELEASE-}/build/xperf

setup() {
	[[ ${XPERF_RELEASE-} ]] || skip "no release: scripts/test --release builds it from the history"
	common_setup
	export XPERF WORKLOADS CORPUS
}

released() {
	"$RELEASED" "$@"
}

# same [--measured] [--] [VALUE...] <COMMANDS: see compare.py.
same() {
	python3 -B "$BATS_TEST_DIRNAME/compare.py" "$@"
}

require_tracepoint() {
	require_whole_cpus
	released stat -o /dev/null -e "$1" true 2>/dev/null || skip "cannot open $1"
}

# What any recording can be asked.
basic_commands() {
	cat <<-'END'
		xperf report -i $EACH --json
		xperf report -i $EACH -t , -n --show-total-period -g none -s pid,tid,dso,symoff
		xperf report -i $EACH --folded
		xperf script -i $EACH --json --show-all-events --show-files
		xperf evlist -i $EACH -v
		xperf buildid-list -i $EACH
	END
}

further_commands() {
	cat <<-'END'
		xperf report -i $EACH --json --no-children -H -s comm,dso,sym
		xperf report -i $EACH --json --group -g none -s time,comm --time 10%-90%
		xperf report -i $EACH --json -g caller --max-stack 4 --percent-limit 1 -s sym,srcline
		xperf report -i $EACH -t , -g none --show-cpu-utilization -U --percentage relative -s dso
		xperf report -i - --stats <$EACH
		xperf diff --json $EACH $EACH
		xperf script -i $EACH --ns
		xperf buildid-list -i $EACH -H
	END
	# Samples may gain labels, so it is pprof's reading that must agree.
	local pprof='go tool pprof -symbolize=none -nodefraction=0 -edgefraction=0 -nodecount=0'
	! command -v go >/dev/null ||
		echo "xperf report -i \$EACH --pprof - >profile.gz && $pprof -tree -addresses profile.gz && $pprof -tags -tagshow='^comm\$' profile.gz"
}
