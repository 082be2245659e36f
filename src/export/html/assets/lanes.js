// The lanes of the timeline. Each draws itself, sums up a range, and says what it holds at a place.

const ALL_HEIGHT = 44, TASK_HEIGHT = 16, FILE_HEIGHT = 28;

// What some threads did: the period of each state in each slice.
class StateLane {
	/**
	 * @param {number} layer
	 * @param {number} index The first is that of all threads.
	 */
	constructor(layer, index) {
		const { lanes, states } = timing.layers[layer], cells = unpack(lanes[index].cells);
		this.layer = about.layers[layer];
		/** @type {string} */
		this.name = lanes[index].name;
		this.height = index ? TASK_HEIGHT : ALL_HEIGHT;
		/** @type {string[]} */
		this.states = states;
		this.periods = new Float64Array(timing.slices * states.length);
		for (let i = 0, cell = 0; i < cells.length; i += 2)
			this.periods[cell += cells[i]] = cells[i + 1];
		/** @type {StateLane[]} Those that are drawn to one scale with it. */
		this.peers = [this];
		this.run = 1;
	}

	/**
	 * @param {Slices} range
	 * @returns {number[]} By state.
	 */
	periodsIn({ from, to }) {
		const count = this.states.length, periods = this.states.map(() => 0);
		for (let cell = from * count; cell < to * count; cell++)
			periods[cell % count] += this.periods[cell];
		return periods;
	}

	/**
	 * @param {Slices} range
	 * @returns {[string, string][]} Each state that occurs, with its share; none without waits.
	 */
	sharesIn(range) {
		const periods = this.periodsIn(range), total = sum(periods);
		return this.states.flatMap((state, i) => this.layer.waits && periods[i] ? [[state, formatShare(periods[i], total, 1)]] : []);
	}

	/**
	 * @param {Slices} range
	 * @returns {string}
	 */
	total(range) {
		return formatPeriod(sum(this.periodsIn(range)), this.layer.unit);
	}

	/**
	 * The states go by their colours, which the head of the page names, so that it takes one line.
	 * @param {Slices} range
	 * @returns {(HTMLElement | string)[]}
	 */
	summary(range) {
		return [this.total(range), ...this.sharesIn(range).map(([state, share]) => element("span", { className: "state" },
			" ", swatch(stateColour(state)), share, element("span", { className: "spoken" }, ` ${state}`)))];
	}

	/**
	 * @param {number} first
	 * @param {number} run
	 * @returns {Slices}
	 */
	static bar(first, run) {
		return { from: first, to: Math.min(first + run, timing.slices) };
	}

	/**
	 * @param {number} run
	 * @returns {number[][]}
	 */
	bars(run) {
		return Array.from({ length: Math.ceil(timing.slices / run) }, (_, i) => this.periodsIn(StateLane.bar(i * run, run)));
	}

	/**
	 * @param {number} position In slices.
	 * @returns {string}
	 */
	valueAt(position) {
		const bar = StateLane.bar(Math.floor(position / this.run) * this.run, this.run);
		const length = formatPeriod((bar.to - bar.from) * timing.width * 1e9, "ns");
		const shares = this.sharesIn(bar).map(([state, share]) => `${share} ${state}`);
		return [`${this.total(bar)} in a step of ${length}`, ...shares].join(", ");
	}

	/**
	 * Slices share a bar where they are too narrow to see, or hold too few samples to show a level.
	 * @param {CanvasRenderingContext2D} context
	 * @param {number} width
	 */
	draw(context, width) {
		const scale = width / timing.slices, sparse = Math.min(12 * timing.slices / this.layer.samples, timing.slices / 60);
		const run = this.run = Math.ceil(Math.max(3 / scale, sparse));
		const most = Math.max(...this.peers.map(lane => Math.max(...lane.bars(run).map(sum))));
		const colours = this.states.map(stateColour);
		this.bars(run).forEach((periods, i) => {
			const left = Math.round(i * run * scale), right = Math.round((i + 1) * run * scale);
			let y = this.height;
			periods.forEach((period, state) => {
				const height = period / most * this.height;
				context.fillStyle = colours[state];
				context.fillRect(left, y -= height, right - left, height);
			});
		});
	}
}

// A level as it was read, or a total as its rate.
class FileLane {
	/** @param {WatchedFile} file */
	constructor(file) {
		this.file = file;
		this.name = file.name;
		this.height = FILE_HEIGHT;
		this.points = file.points.map(([since, until, value, afterGap]) => ({
			from: (since - timing.start) / timing.width, to: (until - timing.start) / timing.width, value, afterGap,
		}));
	}

	/**
	 * @param {number} value
	 * @returns {string}
	 */
	withUnit(value) {
		const { unit, level } = this.file;
		return `${formatReal(value)}${unit && " "}${unit}${level ? "" : "/s"}`;
	}

	/**
	 * @param {Slices} range
	 * @returns {string[]}
	 */
	summary(range) {
		const isAll = range === ALL_SLICES, { missed } = this.file;
		const values = this.points.filter(({ from, to }) => isAll || (to >= range.from && from < range.to))
			.map(point => point.value);
		const span = values.length ? `${formatReal(Math.min(...values))} to ${this.withUnit(Math.max(...values))}` : "no readings";
		return missed && isAll ? [span, ` (${formatCount(missed)} missed)`] : [span];
	}

	/**
	 * @param {number} position In slices.
	 * @returns {string}
	 */
	valueAt(position) {
		const index = this.points.findIndex(point => point.to >= position);
		const next = this.points[index], last = this.points[index - 1];
		if (next && next.from <= position)
			return this.withUnit(next.value) + (next.afterGap && !this.file.level ? " on average; polls may be missing" : "");
		if (!last || next.afterGap)
			return "no reading";
		return this.withUnit((position - last.to < next.from - position ? last : next).value);
	}

	/** @returns {{ from: number, to: number, value: number }[][]} The runs of points without a gap. */
	stretches() {
		const stretches = [[]];
		for (const point of this.points) {
			if (point.afterGap)
				stretches.push([]);
			if (!point.afterGap || this.file.level)
				stretches.at(-1).push(point);
		}
		return stretches.filter(points => points.length);
	}

	/**
	 * @param {CanvasRenderingContext2D} context
	 * @param {number} width
	 */
	draw(context, width) {
		const values = this.points.map(point => point.value), scale = width / timing.slices;
		const high = Math.max(...values), low = Math.min(...values, this.file.level ? Infinity : 0);
		const trace = points => {
			context.beginPath();
			for (const { from, to, value } of points) {
				const y = FILE_HEIGHT - 2 - (value - low) / (high - low || 1) * (FILE_HEIGHT - 4);
				context.lineTo(from * scale, y);
				context.lineTo(to * scale + (points.length === 1 ? 1 : 0), y);
			}
			context.stroke();
		};
		context.strokeStyle = context.fillStyle = themeColour("lane");
		context.lineWidth = 1.5;
		for (const points of this.stretches()) {
			trace(points);
			context.lineTo(points.at(-1).to * scale, FILE_HEIGHT);
			context.lineTo(points[0].from * scale, FILE_HEIGHT);
			context.globalAlpha = 0.18;
			context.fill();
			context.globalAlpha = 1;
		}
		// Across missed polls, a total's mean rate is still known.
		context.setLineDash([2, 3]);
		this.points.filter(point => point.afterGap && !this.file.level).forEach(point => trace([point]));
	}
}

/**
 * @param {number} layer
 * @returns {(StateLane | FileLane)[]}
 */
function lanesOf(layer) {
	const [all, ...tasks] = timing.layers[layer].lanes.map((_, index) => new StateLane(layer, index));
	// With waits, a thread fills its lane whatever it does, and the colours tell.
	if (!about.layers[layer].waits)
		tasks.forEach(lane => lane.peers = tasks);
	return [all, ...tasks, ...files.map(file => new FileLane(file))];
}
