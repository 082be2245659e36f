#!/usr/bin/env bats
# The page of report --html and diff --html, in a browser. One file, so that one runs at a time.

load ../cli/common
load ../cli/report
load ../cli/mem

setup_file() {
	mkfifo "$BATS_FILE_TMPDIR/session"
	python3 -B "$BATS_TEST_DIRNAME/drivers.py" >"$BATS_FILE_TMPDIR/session" 3>&- &
	export CHROMIUM_KEEPER=$! CHROMIUM_SESSION
	read -r CHROMIUM_SESSION <"$BATS_FILE_TMPDIR/session"
}

teardown_file() {
	kill "$CHROMIUM_KEEPER"
	wait "$CHROMIUM_KEEPER"
}

# browse [BROWSER...] <PYTHON: runs it with page.html open as `page`, by default in Chromium.
browse() {
	XPERF=$XPERF BATS_TEST_DESCRIPTION=$BATS_TEST_DESCRIPTION PYTHONPATH=$BATS_TEST_DIRNAME python3 -B -c 'import itertools, math, shutil, sys
from page import *
code = compile(sys.stdin.read(), "the test", "exec")
for browser in sys.argv[1:]:
    print("in", browser)
    with opened("page.html", browser) as page:
        exec(code)' "${@:-chromium}" 3>&-
}

# Chromium, and Firefox too if one runs here: Ubuntu's package only says how to get it.
browse_both() {
	local browsers=(chromium)
	if firefox-esr --version || firefox --version; then
		browsers+=(firefox)
	else
		echo "# no Firefox, so only Chromium runs this test" >&3
	fi
	browse "${browsers[@]}"
}

@test "zoom, search, inversion, ranges, sorting and keys work, on names that look like markup" {
	recording <<-EOF
		event name="</script><!--" fields=+callchain
		comm name="<b>\x22app'"
		$(functions main parse emit '</script><img src=x onerror=\x22f()\x22>' 'odd\x1b\xff&amp;')
		$(stack 50 3 1 0) time=1000000000
		$(stack 10 1 0) time=1100000000
		$(stack 30 3 2 0) time=1800000000
		$(stack 10 4 2 0) time=2000000000
	EOF
	xperf report --no-children --html page.html
	browse_both <<-'EOF'
		markup, odd = '</script><img src=x onerror="f()">', r"odd\x1b\xff&amp;"
		contains(page.text("#summary"), "</script><!-- · 100 samples")
		equal(page.boxes(1), {"<b>\"app'": 100})
		equal(page.boxes(3), {"emit": 40, "parse": 60})
		page.click_box("emit")
		equal(page.boxes(4), {markup: 75, odd: 25})
		page.choose("Reset zoom")
		page.drag_range(0.01, 0.3, 0.5)
		equal(page.boxes(3), {"parse": 100})
		contains(page.text("#range"), ": 10 samples")
		page.choose("Whole run")
		page.type("timeline", RIGHT + SHIFT + RIGHT + RIGHT)
		equal((page.boxes(3), page.boxes(4)), ({"parse": 100}, {markup: 83}))
		page.type("timeline", ESCAPE)
		page.type("graph", UP * 3 + LEFT + ENTER)
		equal(page.boxes(3), {"emit": 100})
		contains(page.text("#detail"), "40.00% · 40 samples")
		page.type("graph", ESCAPE + "i")
		equal(page.boxes(1), {markup: 80, odd: 10, "parse": 10})
		page.click_box(markup)
		equal(page.boxes(2), {"emit": 38, "parse": 63})
		page.choose("Invert")
		equal(page.text("#focus-name").split(" in ")[0], markup)
		page.choose("Whole graph")
		equal(page.column(0), ["80.00%", "10.00%", "10.00%"])
		page.choose("Symbol")
		equal(page.column(-1), ["[k] " + name for name in (markup, odd, "parse")])
		page.choose("Overhead")
		page.choose("Overhead")
		equal(page.column(0), ["10.00%", "10.00%", "80.00%"])
		light = page.colour("main")
		page.choose("Theme")
		assert page.colour("main") != light
		page.type("search", '"f(')
		equal((page.text("#matched"), page.column(-1)), ("80.00% matched", ["[k] " + markup]))
		page.type("search", BACKSPACE * 3 + "/^parse|script/")
		equal(page.text("#matched"), "90.00% matched")
		assert page.colour("parse") != page.colour("emit") == page.colour("main")
		page.check_kept()
		page.open("page.html", "#function=<img src=x>&search=<img src=y>&event=<img>&zoom=9.x&time=a,&sort=length&rows=-1")
		equal(page.text("#empty"), "The graph has no box for <img src=x>.")
		equal(page.value("document.images.length"), 0)
	EOF
}

@test "a metric colours boxes, events switch, and a loss is in the quality line" {
	recording <<-EOF
		event name=cycles fields=+callchain
		event name=instructions fields=+callchain
		$(functions main fast slow)
		$(stack 30 1 0) period=10
		$(stack 30 2 0) period=30
		$(stack 30 1 0) period=40 event=1
		$(stack 30 2 0) period=10 event=1
		lost count=30
	EOF
	xperf report -M 'ipc=instructions/cycles' --html page.html
	browse <<-'EOF'
		contains(page.text("#quality"), "20.00% lost")
		equal(page.boxes(3), {"fast": 25, "slow": 75})
		page.choose("instructions")
		equal(page.boxes(3), {"fast": 80, "slow": 20})
		page.choose("ipc", "colour")
		assert page.colour("fast")[1] < page.colour("main")[1] < page.colour("slow")[1]
		page.click_box("main")
		contains(page.text("#detail"), "ipc 1.25")
	EOF
}

@test "a watched file has a lane, and a range under it holds the code of that phase" {
	require_perf_events
	echo 40 >temp
	xperf record -g -e cpu-clock:u -f 'temp,name=<i>temp,unit=C' --file-interval 5 \
		"$WORKLOADS/two_phases" 10000 200 temp
	xperf report --html page.html
	browse <<-'EOF'
		contains(page.text("#timeline"), "<i>temp40 to ")
		page.drag_range(*page.value("""[0, -1].map(end => files[0].points.filter(point => point[2] > 40).at(end))
		    .map(point => (point[0] - timing.start) / timing.width / timing.slices)"""))
		assert page.search("/^compute$/") > 80, page.text("#matched")
	EOF
}

@test "a breakdown is a stacked bar whose parts sort, with percentages that need no pointer" {
	{
		memory_event
		functions copy scan
		access 0 'load hit L1' weight=30
		access 0 'load hit L3' weight=10
		access 1 'load hit L3' weight=100
	} | recording
	xperf mem report --html page.html
	browse <<-'EOF'
		bars = "[...document.querySelectorAll('.stacked span')].map(part => part.style.width)"
		equal(page.value(bars), ["0%", "100%", "75%", "25%"])
		equal(page.value("all('.shares').map(each => each.innerText.replaceAll('\\xa0', ' '))"),
		      ["L3 100.0%", "L1 75.0%, L3 25.0%"])
		with page.step():
		    page.choose("L1")
		equal(page.column(-1), ["[k] copy", "[k] scan"])
		equal(page.boxes(2), {"copy": 29, "scan": 71})
	EOF
}

# sampled FUNCTION... COUNT...: main calls each of the three functions.
sampled() {
	recording <<-EOF
		event name=cycles fields=+callchain
		$(functions main "${@:1:3}")
		$(stack "$4" 1 0)
		$(stack "$5" 2 0)
		$(stack "$6" 3 0)
	EOF
}

@test "a comparison is red where it costs more, blue where less, and grey within noise" {
	sampled parse emit gone 1000 1000 2000
	mv perf.data perf.data.old
	sampled parse.isra.0 emit new 2000 1010 990
	xperf diff --html page.html
	browse <<-'EOF'
		equal(page.boxes(2), {"emit": 25, "new": 25, "parse": 50})
		red, _, blue = page.colour("parse")
		assert red > blue + 60 and max(page.colour("emit")) - min(page.colour("emit")) < 15
		page.choose("old")
		red, _, blue = page.colour("gone")
		assert blue > red + 60
		page.click_box("parse")
		contains(page.text("#detail"), "(+100.00%) · more")
		contains(page.column(-1), "[k] gone")
		page.choose("Invert")
		equal(page.colour("all in focus"), page.colour("parse"))
	EOF
}

@test "a million samples with very many stacks fit, add up, and say what was merged" {
	python3 - <<-'EOF' | recording
		import random
		random.seed(1)
		base = 0xffffffff00001000
		print("event name=cycles fields=+callchain")
		for i in range(12000):
		    print(f"ksymbol name={'long_name_' * 20}{i} address={base + 256 * i} size=256")
		for i in range(100000):
		    chain = [str(base + 16 + 256 * int(12000 ** random.random() - 1)) for _ in range(4)]
		    print(f"sample kernel=1 ip={chain[0]} callchain=kernel,{','.join(chain)} repeat=10",
		          f"period={random.randrange(1, 1 << 30)}")
	EOF
	xperf report --html page.html
	assert_between "$(stat -c %s page.html)" 1000000 10000000
	browse <<-'EOF'
		contains(page.text("#notes"), "are drawn as [merged]")
		contains(page.text("#notes"), "rows; --stdio has all")
		for _ in range(2):
		    page.choose("Invert")
		    contains(page.text("#detail"), "100.00% · 1,000,000 samples")
		    equal(page.value("graph.scene.root.weight"), page.value("about.layers[0].period"))
		page.search("_name_117")
		page.press(ENTER)
		contains(page.top(), "_name_117")
	EOF
}

# Two events over two seconds. `parse` has no samples of its own, and two callers.
program() {
	recording <<-EOF
		event name=cycles fields=+callchain
		event name=instructions fields=+callchain
		comm name=app
		comm name=tool pid=2
		$(functions main load check parse scan 'operator()' operator+ emit)
		$(stack 300 4 3 1 0) time=5001000000000
		$(stack 100 5 3 2 0) time=5001500000000
		$(stack 200 7 0) time=5002500000000
		$(stack 150 6 0) time=5003000000000
		$(stack 250 4 0) time=5002000000000 pid=2
		$(stack 600 4 3 1 0) time=5001000000000 event=1
		$(stack 100 5 3 2 0) time=5001500000000 event=1
		$(stack 50 7 0) time=5002500000000 event=1
	EOF
}

@test "the whole view is in the address, and Back undoes one step" {
	program
	xperf report -M 'ipc=instructions/cycles' --html page.html
	browse_both <<-'EOF'
		start = page.view()
		with page.step():
		    page.drag_range(0.001, 0.2, 0.4)
		page.click_box("load")
		with page.step():
		    page.search("scan")
		page.choose("Invert")
		page.choose("ipc", "colour")
		with page.step():
		    page.choose("instructions")
		equal(page.value("$('#colour').value"), "ipc")
		view, address = page.view(), page.value("location.hash")
		for _ in range(6):
		    page.back()
		equal(page.view(), start)
		page.open(shutil.copy("page.html", "sent.html"), address)
		equal(page.view(), view)
	EOF
}

@test "a comparison opens with its total, and keeps its direction after Back" {
	sampled parse emit scan 1000 1000 1000
	mv perf.data perf.data.old
	sampled parse emit scan 1980 1980 1980
	xperf diff --html page.html
	xperf diff | sed -n 's/^# Total/Total/p' >total
	browse_both <<-'EOF'
		equal(page.text("#total"), open("total").read().strip())
		contains(page.text("#total"), "+98.00%, more")
		with page.step():
		    page.choose("old")
		page.check_kept()
		contains(page.text("#detail"), "3,000 samples · 0.003 ms → 0.00594 ms (+98.00%)")
	EOF
}

@test "a comparison of times is named for its formula, and is per second" {
	require_perf_events
	echo 40 >temp
	xperf record -g -e cpu-clock:u -f temp,name=temp --file-interval 5 "$WORKLOADS/two_phases" 10000 200 temp
	xperf diff --when 'temp > 40' --html page.html perf.data
	xperf diff --when 'temp > 40' --json perf.data | jq '[.. | .total? | objects][0].change' >change
	browse <<-'EOF'
		equal(page.text("#title"), "perf.data: while 'temp > 40' held, against the rest")
		equal(page.texts("#side option"), ["new, while it held", "old, otherwise"])
		change = float(open("change").read())
		contains(page.text("#total"), f"{change:+.2f}% per second")
		equal(float(re.search(r"per second \((.*)%\)", page.text("#detail"))[1]), change)
		contains(page.text("#row-count"), "over the chosen times")
		page.check_kept()
	EOF
}

@test "a frame of a comparison lists all its objects" {
	cp "$WORKLOADS/two_phases" first
	cp first second
	for copy in first second; do
		recording <<-EOF
			event name=cycles
			mmap path=$PWD/$copy start=0x100000 size=0x100000
			sample ip=$((0x100000 + $(offset_of _start))) repeat=10
		EOF
		mv perf.data $copy.data
	done
	xperf diff --html page.html first.data second.data
	browse <<-'EOF'
		with page.step():
		    page.click_box("_start")
		contains(page.text("#detail"), "_start second, first")
	EOF
}

# offset_of FUNCTION: in the file `first`.
offset_of() {
	objdump -dF --disassemble="$1" first | sed -n "s/.* <$1> (File Offset: \(.*\)):/\1/p"
}

# waited FROM_MS TO_MS [WORD...]: in schedule(), under main().
waited() {
	echo "sample event=1 kernel=1 ip=$(at 2) callchain=kernel,$(at 2),$(at 0)" \
		"time=$(($2 * 1000000)) period=$((($2 - $1) * 1000000)) ${*:3}"
}

# From 1 s on, one thread runs for 200 ms, is preempted for 200 and sleeps for 600. Another runs throughout.
waiting_program() {
	local ms
	recording <<-EOF
		event name=cpu-clock fields=+callchain
		event name=offcpu-time config=10 fields=+callchain
		comm name=app
		comm name=worker tid=2
		$(functions main work schedule)
		$(for ms in {1000..1195..5}; do echo "$(stack 1 1 0) period=5000000 time=${ms}000000"; done)
		$(for ms in {1000..1995..5}; do echo "$(stack 1 1 0) period=5000000 time=${ms}000000 tid=2"; done)
		$(waited 1200 1400 preempted=1)
		$(waited 1400 2000)
	EOF
}

@test "a wait counts once, and the timeline's times give the same samples with --time" {
	waiting_program
	xperf report --wall -n --html page.html
	browse_both <<-'EOF'
		equal(report("--wall")["samples"], 242)
		contains(page.text("#summary"), "242 samples")
		contains(page.text("#detail"), "242 samples")
		equal(sum(map(int, page.column(2))), 242)
		for ends in (0.1, 0.3), (0.3, 0.72):
		    page.drag_range(*ends)
		    event = report("--wall", *page.text("#range code").split())
		    contains(page.text("#range"), f": {event['samples']} samples")
		    equal(page.value("graph.scene.root.weight"), event["period"])
		page.check_kept()
	EOF
}

@test "a wall page has the states' shares, and a lane for each thread in the states' colours" {
	waiting_program
	xperf report --wall --html page.html
	browse <<-'EOF'
		equal(page.texts("#states > span"), ["60.0% running", "30.0% sleeping", "10.0% preempted"])
		equal(page.texts(".lane-name"), ["all threads", "worker, tid 2", "app, tid 1"])
		equal(page.texts(".lane-summary")[2], "1 s 20.0% running 60.0% sleeping 20.0% preempted")
		for _ in "light", "dark":
		    for colours in ([page.lane_column(2, at)[-2] for at in (0.1, 0.3, 0.7)],
		                    [page.colour(name) for name in ("[sleeping]", "[preempted]")]):
		        assert all(math.dist(*pair) > 70 for pair in itertools.combinations(colours, 2)), colours
		    page.choose("Theme")
		contains(page.lane_value(2, 0.7), "100.0% sleeping")
		assert page.lane_column(0, 0.7)[-2] != page.lane_column(0, 0.7)[-30]
		equal(page.search("[sleeping]"), 30)
		page.check_kept()
	EOF
}

@test "with many busy threads, lanes are of processes, and the rest share one" {
	recording <<-EOF
		event name=cycles
		$(functions work)
		$(for pid in {1..15}; do
			echo "comm name=job pid=${pid}00"
			for tid in 0 1; do echo "sample kernel=1 ip=$(at 0) pid=${pid}00 tid=${pid}0$tid repeat=$pid"; done
		done)
	EOF
	xperf report --html page.html
	browse <<-'EOF'
		equal(page.texts(".lane-name"),
		      ["all threads", *(f"job, pid {pid}00" for pid in range(15, 3, -1)), "3 other processes"])
		equal(page.texts(".lane-summary")[-1], "0.000012 ms")
	EOF
}

@test "search takes a name as the table shows it" {
	cat >inlined.c <<-'EOF'
		static inline __attribute__((always_inline)) void inner(void) { __asm__("nop"); }
		void outer(void) { inner(); }
	EOF
	cc -O1 -g -shared -o first inlined.c
	cp first libx.so.6
	recording <<-EOF
		event name=cycles fields=+callchain
		mmap path=$PWD/libx.so.6 start=0x100000 size=0x100000
		$(functions main 'operator()' operator+ outer)
		$(stack 10 1 0)
		$(stack 20 2 0)
		$(stack 30 3 0)
		sample ip=$((0x100000 + $(offset_of outer))) callchain=user,$((0x100000 + $(offset_of outer))) repeat=40
	EOF
	xperf report --html page.html
	browse_both <<-'EOF'
		contains(page.column(-1), "[.] inner (inlined)")
		for text, share in {"operator()": 10, "[sleeping]": 0, "libx.so.6": 40, "outer": 70, "[.] outer": 40,
		                    "[k] outer": 30, "/^operator/": 30, "inner (inlined)": 40, "[.] inner (inlined)": 40}.items():
		    equal((text, page.search(text)), (text, share))
		    equal(bool(page.column(-1)), bool(share))
		equal(page.column(-1), ["[.] inner (inlined)"])
		page.check_kept()
		page.search("outer|main")
		contains(page.text("#matched"), "between slashes")
	EOF
}

@test "filters apply as in text, are named, and leave one base for shares" {
	program
	xperf report -S parse --html page.html
	xperf report -c tool --html command.html
	xperf report -c tool --percentage relative --html relative.html
	xperf report --time 5001,5002.2 --html time.html
	browse <<-'EOF'
		contains(page.text("#filters"), "--symbols parse")
		equal(page.boxes(5), {"operator()": 25, "scan": 75})
		contains(page.text("#detail"), "40.00% · 400 samples")
		equal(page.column(0), ["40.00%"])
		page.check_kept()
		for path, share in ("relative.html", 100), ("command.html", 25):
		    page.open(path)
		    contains(page.text("#filters"), "--comms tool")
		    equal(page.search("scan"), share)
		    page.click_box("scan")
		    contains(page.text("#detail"), f"{share}.00% · 250 samples")
		    equal(page.column(0), [f"{share}.00%"])
		page.drag_range(0.4, 0.8)
		equal(page.search("scan"), 55.56)
		page.check_kept()
		page.open("time.html")
		contains(page.text("#filters"), "--time 5001,5002.2")
		assert "whole run" not in page.value("document.body.innerText").lower()
	EOF
}

@test "a row opens its function's callers and callees, and Invert keeps the function" {
	program
	xperf report --html page.html
	browse_both <<-'EOF'
		with page.step():
		    page.choose("[k] parse")
		contains(page.text("#focus"), "40.00%")
		equal(page.texts("#callers li"), ["30.00%load", "10.00%check"])
		equal(page.texts("#callees li"), ["30.00%scan", "10.00%operator()"])
		equal((page.boxes(1), page.boxes(2)), ({"parse": 100}, {"operator()": 25, "scan": 75}))
		page.choose("load", "callers")
		equal(page.boxes(1), {"load": 100})
		page.choose("Whole graph")
		page.click_box("parse")
		with page.step():
		    page.choose("Invert")
		equal((page.boxes(1), page.boxes(2)), ({"parse": 100}, {"check": 25, "load": 75}))
	EOF
}

# A stack of 120 functions, with a sliver at its end and another beside it.
deep_program() {
	local callers
	mapfile -t callers < <(seq 121 -1 2)
	recording <<-EOF
		event name=cycles fields=+callchain
		$(functions needle "needle_$(printf 'very_long<name>::%.0s' {1..40})end" level_{1..120})
		$(stack 9000 "${callers[@]}")
		$(stack 2 0 "${callers[@]}")
		$(stack 1 1 2)
	EOF
	xperf report --html page.html
}

@test "Enter leads to each match, and a long name is shown whole" {
	deep_program
	browse <<-'EOF'
		page.search("needle")
		with page.step():
		    page.press(ENTER)
		equal(page.boxes(122), {"needle": 100})
		assert 0 <= page.locate("needle")[1] < page.area("#graph")["height"]
		contains(page.text("#matched"), "box 1 of 2")
		page.choose("Next match")
		assert page.top().endswith("::end")
		for selector in "#detail", "#detail div + div", "td.main":
		    assert page.value("""all(arguments[0]).every(each =>
		        each.scrollHeight <= each.clientHeight && each.scrollWidth <= each.clientWidth)""", selector), selector
		assert page.value("$('.scroll').scrollWidth <= $('.scroll').clientWidth")
	EOF
}

@test "a change of theme keeps the scroll, keys work in a menu, and the table's header stays" {
	deep_program
	xperf report -M 'twice=2*cycles' --html page.html
	browse <<-'EOF'
		page.value("(graph.frame.scrollTop = 300, $('.scroll').scrollTop = 900, $('#colour').focus(), scrollTo(0, 200))")
		scrolls = "[graph.frame.scrollTop, $('.scroll').scrollTop, scrollY]"
		with page.step():
		    page.press("t")
		    equal(page.value(scrolls), [300, 900, 200])
		    equal(page.area("thead")["y"], page.area(".scroll")["y"])
		page.value("$('#colour').focus()")
		page.press("i")
		equal(page.value("[$('#invert').ariaPressed, $('#colour').value]"), ["true", "kind of code"])
	EOF
}

@test "a range without the zoomed function says so, and a double click zooms once" {
	deep_program
	mv page.html deep.html
	program
	xperf report --html page.html
	browse <<-'EOF'
		page.click_box("load")
		with page.step():
		    page.drag_range(0.6, 0.9)
		equal((page.top(), page.text("#empty")), ("load", "load has no samples in this range."))
		page.choose("Reset zoom")
		page.choose("Whole run")
		equal((page.top(), page.text("#empty")), ("all", ""))
		page.open("deep.html")
		with page.step():
		    page.gesture(page.on_box("level_15"), "Down", "Up", "Down", "Up")
		equal(page.top(), "level_15")
	EOF
}

@test "a file's lane has a value under the pointer, and a gap where polls failed" {
	require_perf_events
	echo 10 >level
	# shellcheck disable=SC2016  # for the inner shell
	xperf record -e cpu-clock:u -f level,name=level,unit=C --file-interval 10 \
		bash -c 'for value in 10 none 90; do echo $value 1<>level; for ((i = 0; i < 100000; i++)); do :; done; sleep .2; done'
	xperf report --html page.html
	browse <<-'EOF'
		def middle(start, end):
		    return page.value("((arguments[0] + arguments[1]) / 2 - timing.start) / timing.width / timing.slices", start, end)
		low, high = ([point[0] for point in page.value("files[0].points") if point[2] == value] for value in (10, 90))
		for _ in range(2):
		    gap = middle(low[-1], high[0])
		    contains(page.lane_value(-1, gap), "level: no reading")
		    equal({colour[3] for colour in page.lane_column(-1, gap)}, {0})
		    pair = page.value("files[0].points.findLastIndex(point => !point[3] && point[2] === 90)")
		    read = middle(*page.value("files[0].points.slice(arguments[0] - 1).slice(0, 2).map(point => point[0])", pair))
		    contains(page.lane_value(-1, read), "level: 90 C")
		    assert any(colour[3] for colour in page.lane_column(-1, read))
		    page.check_kept()
	EOF
}

@test "on a phone, names stand beside numbers, nothing is cut off, and scrolling keeps the range" {
	require_perf_events
	local data
	data=$(printf 'a-long-name-%.0s' {1..18})
	echo 40 >temp
	xperf record -g -e cpu-clock:u -o "$data" -f temp -F /proc/stat,key=ctxt,name=context_switches_of_the_machine \
		--file-interval 5 "$WORKLOADS/two_phases" 10000 200 temp
	xperf report -i "$data" --html page.html
	browse <<-'EOF'
		page.become_phone()
		assert page.area("header")["height"] < 90
		number, name = page.area("td.leading"), page.area("td.main")
		assert name["right"] <= 390 and name["width"] > 150 and abs(name["y"] - number["y"]) < 8
		equal(page.value("document.documentElement.scrollWidth"), 390)
		contains(page.texts(".lane-summary")[-1], "/s")
		assert page.area(".lane-summary", -1)["right"] <= page.area("#timeline")["right"]
		with page.step():
		    page.gesture(page.on_lane(0, 0.2), "Down", page.on_lane(0, 0.4), page.on_lane(0, 0.7), "Up", pointer="touch")
		chosen, (x, y) = page.text("#range code"), page.on_lane(-1, 0.5)
		page.gesture((x, y), "Down", "Up", pointer="touch")
		contains(page.text("#tip"), "context_switches")
		page.gesture((x, y), "Down", (x + 2, y - 40), (x + 9, y - 120), "Up", pointer="touch")
		page.wait_until("scrollY > 0")
		equal(page.text("#range code"), chosen)
	EOF
}

@test "every label has a contrast of 4.5 to 1, in both themes" {
	program
	xperf report -M 'ipc=instructions/cycles' --html page.html
	browse <<-'EOF'
		def drawn(colours):
		    return page.value("""arguments[0].map(colour => {
		        const canvas = new OffscreenCanvas(1, 1), context = canvas.getContext("2d");
		        context.fillStyle = colour;
		        context.fillRect(0, 0, 1, 1);
		        return pixels(canvas, 0, 0, 1, 1);
		    })""", colours)
		for _ in "dark", "light":
		    with page.step():
		        page.choose("Theme")
		    text, = drawn([page.value("getComputedStyle(document.body).color")])
		    fills = [page.colour(name) for name in ("all", "app", "main", "parse", "scan")]
		    # Every fill comes from shade(), so this covers inlined frames, metrics and changes too.
		    fills += drawn(page.value("""Array.from({ length: 72 }, (_, i) => 5 * i).flatMap(hue =>
		        [60, 68, 75, 85].map(lightness => shade(hue, 90, lightness)))"""))
		    worst = min(contrast(text, fill) for fill in fills)
		    assert worst >= 4.5, worst
		    card, *inks = drawn(page.value("['card', 'muted', 'link', 'accent', 'warn', 'more', 'less'].map(themeColour)"))
		    assert all(contrast(card, ink) >= 4.5 for ink in inks)
	EOF
}

@test "sorted by a metric, uncertain rows come last in either order" {
	recording <<-EOF
		event name=cycles
		event name=instructions
		$(functions fast slow lucky unlucky)
		$(for row in '0 300 600' '1 300 150' '2 1 9' '3 9 1'; do
			read -r index cycles instructions <<<"$row"
			echo "sample kernel=1 ip=$(at "$index") repeat=$cycles"
			echo "sample kernel=1 ip=$(at "$index") repeat=$instructions event=1"
		done)
	EOF
	xperf report -M 'ipc=instructions/cycles' --html page.html
	browse <<-'EOF'
		for order in "fast slow lucky unlucky", "slow fast unlucky lucky":
		    with page.step():
		        page.choose("ipc", "table")
		    equal(page.column(-1), ["[k] " + name for name in order.split()])
	EOF
}

@test "an address from another page zooms to the same function or to none, and can be edited" {
	sampled parse emit load 10 20 30
	xperf report --html page.html
	sampled load parse emit 10 20 30
	xperf report --html reordered.html
	sampled scan emit load 10 20 30
	xperf report --html lacking.html
	program
	xperf report --html timed.html
	browse <<-'EOF'
		page.click_box("parse")
		view = page.value("location.hash")
		for path, top in ("reordered.html", "parse"), ("lacking.html", "main"):
		    page.open(path, view)
		    equal(page.top(), top)
		page.open("timed.html", "#time=5002,&invert=0")
		contains(page.text("#range"), f": {report('--time', '5002,')['samples']:,} samples")
		equal(page.value("graph.inverted"), False)
		page.open("timed.html", "#function=[app]&object=app")
		equal(page.text("#focus-name"), "all code without a name in app")
	EOF
}
