# Runs programs that speak TAP, side by side, and counts their results.
# shellcheck shell=bash

passed=0 failed=0 skipped=0
declare -A job_labels=() job_directories=()
# The extra job takes the time that the others spend waiting.
job_slots=$(($(nproc) + 1))
scratch=$(mktemp -d)
# A test that gives up root must still be able to leave a sanitizer's report.
chmod 711 "$scratch"

end_jobs() {
	local pid
	for pid in "${!job_labels[@]}"; do
		kill "$pid" 2>/dev/null || true
	done
	wait
	rm -rf "$scratch"
}
trap end_jobs EXIT

# start_job LABEL SECONDS COMMAND...
start_job() {
	local directory options
	while ((${#job_labels[@]} >= job_slots)); do
		finish_next_job
	done
	directory=$(mktemp -d -p "$scratch")
	chmod 1777 "$directory"
	# Reports go to files, so that they count whatever the test makes of the exit status.
	options=log_path=$directory/sanitizer:exitcode=99
	# Up to gcc 13, the leak check now and then crashes on the thread-local data of a library loaded late.
	ASAN_OPTIONS=$options:intercept_tls_get_addr=0 TSAN_OPTIONS=$options UBSAN_OPTIONS=$options:print_stacktrace=1 \
		timeout --kill-after=10 "$2" env --default-signal "${@:3}" \
		</dev/null &>"$directory/output" &
	job_labels[$!]=$1
	job_directories[$!]=$directory
}

# Prints the numbers of passed, failed, skipped and announced tests.
count_tap() {
	awk '/^1\.\.[0-9]+$/ { planned += substr($0, 4) }
		/^ok [0-9]+ .*# skip/ || /^(not )?ok [0-9]+ # SKIP/ { skipped++; next }
		/^ok [0-9]/ { passed++ }
		/^not ok [0-9]/ { failed++ }
		END { print passed + 0, failed + 0, skipped + 0, planned + 0 }' "$1"
}

# judge_job LABEL DIRECTORY STATUS
judge_job() {
	local output=$2/output good bad left_out planned reports problem=
	read -r good bad left_out planned < <(count_tap "$output")
	mapfile -t reports < <(grep -lsE 'ERROR: |runtime error: |WARNING: ThreadSanitizer' "$2"/sanitizer.*)
	if ((${#reports[@]})); then
		problem="a sanitizer made a report"
	elif (($3 == 124)); then
		problem="it ran out of time"
	elif ((planned == 0 || good + bad + left_out != planned)); then
		problem="it ended after $((good + bad + left_out)) of $planned tests, with status $3"
	elif (($3 != 0 && bad == 0)); then
		problem="it ended with status $3"
	fi
	[[ -z $problem ]] || bad=$((bad + 1))
	passed=$((passed + good)) failed=$((failed + bad)) skipped=$((skipped + left_out))

	if ((bad)); then
		{
			printf 'FAIL  %s%s\n' "$1" "${problem:+: $problem}"
			sed -E '/^(ok [0-9]|1\.\.[0-9]+$)/d; s/^/      /' "$output" "${reports[@]:0:3}"
		} | tee "$2/failure"
	else
		printf 'ok    %s (%d)\n' "$1" "$good"
		sed -nE 's/^(not )?ok [0-9]+ (.*# (skip|SKIP))/      \2/p' "$output"
	fi
}

finish_next_job() {
	local pid status=0
	# wait -n overlooks a job that ended while the shell was busy.
	until find_ended_job; do
		sleep 0.1
	done
	wait "$pid" || status=$?
	# timeout leads a process group, and what is left of it was left by the job.
	kill -KILL -- "-$pid" 2>/dev/null || true
	judge_job "${job_labels[$pid]}" "${job_directories[$pid]}" "$status"
	unset "job_labels[$pid]"
}

# Sets the caller's pid.
find_ended_job() {
	for pid in "${!job_labels[@]}"; do
		kill -0 "$pid" 2>/dev/null || return 0
	done
	return 1
}

# Prints the closing line, and succeeds if there were tests and none failed.
finish_jobs() {
	local failure
	while ((${#job_labels[@]})); do
		finish_next_job
	done
	# A long log is read, or kept, from its end.
	if ((failed)); then
		printf '\nThe failures, in short:\n'
		for failure in "$scratch"/*/failure; do
			# The start names the test, and the end has the assertion's message.
			awk -v last="$(wc -l <"$failure")" 'NR <= 5 || NR > last - 6' "$failure"
		done
	fi
	printf '%d passed, %d failed, %d skipped\n' "$passed" "$failed" "$skipped"
	((failed == 0 && passed + skipped > 0))
}
