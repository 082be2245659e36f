#!/usr/bin/env bats
# From xperf stat --openmetrics through node_exporter into Prometheus, all on loopback.

load ../cli/common
load ../cli/record

# serve PROGRAM ARGUMENT...: sets ADDRESS. The kernel chooses the port, and the log names it.
serve() {
	in_background "$@" --web.listen-address=127.0.0.1:0 2>"$1.log"
	wait_until grep -qE 'Listening on.*127.0.0.1:[1-9]' "$1.log" || fail "$(<"$1.log")"
	ADDRESS=$(grep -m 1 -oP 'Listening on.*\K127.0.0.1:[1-9]\d*' "$1.log")
}

# query EXPRESSION: the value of each series.
query() {
	curl -sS --fail --noproxy '*' --data-urlencode "query=$1" "http://$ADDRESS/api/v1/query" |
		jq -r '.data.result[].value[1]'
}

holds() {
	[[ $(query "$1" 2>/dev/null || true) ]]
}

@test "Prometheus gives the rate of a watched file, a metric, and an awkward label" {
	PATH+=${XPERF_PROGRAMS:+:$XPERF_PROGRAMS}
	for program in prometheus prometheus-node-exporter curl; do require_command $program; done
	mkdir textfiles
	echo 21 >level
	cp level $'a "b\\'
	# The uptime gains a second each second, however busy the machine is.
	in_background "$XPERF" stat -I 100 -o /dev/null --openmetrics textfiles/xperf.prom -e task-clock:u \
		-F /proc/uptime,field=1,name=up,scale=1000 -f level,name=level -f './a*' -M 'twice=2*level' -- sleep 600
	serve prometheus-node-exporter --collector.disable-defaults --collector.textfile \
		--collector.textfile.directory=textfiles
	cat >prometheus.yml <<-END
		global: { scrape_interval: 500ms, scrape_timeout: 500ms }
		scrape_configs: [{ job_name: node, static_configs: [{ targets: ['$ADDRESS'] }] }]
	END
	serve prometheus --config.file=prometheus.yml --storage.tsdb.path=store
	wait_until holds 'count_over_time(xperf_file_total{file="up"}[1m]) >= 12'

	assert_equal "$(query 'max_over_time(node_textfile_scrape_error[1m])')" 0
	assert_between "$(query 'rate(xperf_file_total{file="up"}[1m]) / rate(xperf_file_seconds_total{file="up"}[1m])')" 950 1050
	holds 'rate(xperf_file_total{file="up"}[1m]) > 0'
	assert_equal "$(query 'last_over_time(xperf_metric{metric="twice"}[1m])')" 42
	assert_equal "$(query 'last_over_time(xperf_file_level{file=~".*a \"b\\\\"}[1m])')" 21
	holds 'last_over_time(xperf_event_total{event="task-clock:u"}[1m]) > 0'
	echo 25 1<>level
	wait_until holds 'xperf_metric{metric="twice"} == 50'
}
