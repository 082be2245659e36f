# For the tests of stat, which have it write JSON to the file `counts`.
# shellcheck disable=SC2034  # the variables are for the test files

FAULTS=$WORKLOADS/fault_threads

count() {
	xperf stat -j -o counts "$@"
}

# key EVENT KEY [CONDITION]: of each line of the event, separated by blanks.
key() {
	jq -r --arg event "$1" --arg key "$2" "select(.event == \$event and (${3-true}))[\$key] | (numbers += 0)" counts |
		paste -sd ' '
}

# value EVENT [CONDITION]: as text, so that no digit is lost.
value() {
	key "$1" counter-value "${2-true}" | sed 's/\.000000\b//g'
}

# total EVENT [CONDITION]
total() {
	value "$@" | awk '{ for (i = 1; i <= NF; i++) sum += $i } END { printf "%.0f\n", sum }'
}

# Shell functions for a workload: `tell COMMAND` sends it to the channel and awaits the answer.
CONTROL=(--control "fifo:ctl,ack")
# shellcheck disable=SC2016  # the workload expands them
TELL='exec 8<ack; tell() { echo "$1" >ctl; read -r _ <&8; };'
