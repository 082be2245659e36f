// Lanes over time, on which a range of slices is chosen.

const AXIS_HEIGHT = 18, TICK_SPACING = 100, KEY_STEPS = 20, DRAG_THRESHOLD = 4;

class Timeline {
	/**
	 * @param {HTMLElement} frame
	 * @param {(range: Slices | null, gesture?: string) => void} choose Null is all the time.
	 */
	constructor(frame, choose) {
		this.frame = frame;
		this.choose = choose;
		/** @type {Slices | null} */
		this.range = null;
		/** @type {{ lane: StateLane | FileLane, row: HTMLElement, canvas: HTMLCanvasElement, summary: HTMLElement }[]} */
		this.rows = [];
		/** @type {{ start: PointerEvent, former: Slices | null, moved?: boolean } | null} */
		this.drag = null;
		this.selection = element("div", { className: "selection" });
		this.track = element("div", { className: "track" }, this.selection);
		this.axis = element("canvas");
		this.setLayer = remembering(layer => this.addLanes(layer));
		/** @type {(...causes: unknown[]) => void} */
		this.drawFor = remembering(() => this.draw());
		frame.onkeydown = event => this.press(event);
		frame.onpointerdown = event => this.beginDrag(event);
		frame.onpointermove = event => this.move(event);
		frame.onpointerup = frame.onpointercancel = event => this.endDrag(event);
		// A finger leaves as it is lifted, and its value is to stay until the page scrolls.
		frame.onpointerleave = event => event.pointerType !== "touch" && showTip(event, "");
	}

	/**
	 * @param {number} layer
	 * @param {Slices | null} range
	 */
	show(layer, range) {
		this.range = range;
		this.setLayer(layer);
		for (const { lane, summary } of this.rows)
			summary.replaceChildren(...lane.summary(range ?? ALL_SLICES));
		this.drawFor(layer, isDark(), this.track.clientWidth, devicePixelRatio);
		this.selection.hidden = !range;
		if (range) {
			this.selection.style.left = `${100 * range.from / timing.slices}%`;
			this.selection.style.width = `${100 * (range.to - range.from) / timing.slices}%`;
		}
	}

	/** @param {number} layer */
	addLanes(layer) {
		this.rows = lanesOf(layer).map(lane => {
			const canvas = element("canvas"), summary = element("span", { className: "lane-summary muted" });
			const name = element("span", { className: "lane-name" }, lane.name);
			return { lane, canvas, summary, row: element("div", { className: "lane" }, name, summary, canvas) };
		});
		this.frame.replaceChildren(...this.rows.map(({ row }) => row),
			element("div", { className: "lane axis" }, this.axis), this.track);
	}

	draw() {
		for (const { lane, canvas } of this.rows)
			lane.draw(freshContext(canvas, lane.height), canvas.clientWidth);
		this.drawAxis();
	}

	// The times are those of `xperf script` and --time.
	drawAxis() {
		const context = freshContext(this.axis, AXIS_HEIGHT), width = this.axis.clientWidth;
		const scale = width / (timing.slices * timing.width), power = Math.floor(Math.log10(TICK_SPACING / scale));
		const step = 10 ** power * [1, 2, 5, 10].find(factor => 10 ** power * factor * scale >= TICK_SPACING);
		context.fillStyle = themeColour("muted");
		for (let tick = 0; tick <= width / TICK_SPACING; tick++) {
			const time = (Math.ceil(timing.start / step) + tick) * step, x = (time - timing.start) * scale;
			const label = `${time.toFixed(clamp(-power, 0, 9))} s`;
			context.fillRect(x, 0, 1, 6);
			if (x + 4 + context.measureText(label).width <= width)
				context.fillText(label, x + 4, 11);
		}
	}

	/**
	 * @param {PointerEvent} event
	 * @returns {number} In slices, with a fraction.
	 */
	positionOf({ clientX }) {
		const { left, width } = this.track.getBoundingClientRect();
		return clamp((clientX - left) / width * timing.slices, 0, timing.slices - 1e-6);
	}

	/** @param {PointerEvent} event */
	showValue(event) {
		const position = this.positionOf(event), { left, right } = this.track.getBoundingClientRect();
		const under = this.rows.find(({ row }) => event.clientY < row.getBoundingClientRect().bottom);
		showTip(event, under && event.clientX >= left && event.clientX <= right
			? `${timeOfSlice(Math.floor(position))} s · ${under.lane.name}: ${under.lane.valueAt(position)}` : "");
	}

	/** @param {PointerEvent} event */
	beginDrag(event) {
		if (event.button)
			return;
		this.frame.setPointerCapture(event.pointerId);
		this.drag = { start: event, former: this.range };
		this.showValue(event);
	}

	/** @param {PointerEvent} event */
	move(event) {
		const { drag } = this;
		this.showValue(event);
		if (!drag)
			return;
		const across = Math.abs(event.clientX - drag.start.clientX), down = Math.abs(event.clientY - drag.start.clientY);
		if (!(drag.moved ||= across > DRAG_THRESHOLD && across > down))
			return;
		const ends = [drag.start, event].map(end => Math.floor(this.positionOf(end)));
		this.choose({ from: Math.min(...ends), to: Math.max(...ends) + 1 }, `drag ${drag.start.timeStamp}`);
	}

	/**
	 * A click clears the range. A tap asks for a value, and a cancelled drag has become a scroll.
	 * @param {PointerEvent} event
	 */
	endDrag(event) {
		const { drag } = this;
		this.drag = null;
		if (!drag)
			return;
		if (event.type === "pointercancel") {
			showTip(event, "");
			this.choose(drag.former, `drag ${drag.start.timeStamp}`);
		} else if (!drag.moved && event.pointerType !== "touch") {
			this.choose(null);
		}
	}

	/** @param {KeyboardEvent} event */
	press(event) {
		const step = Math.ceil(timing.slices / KEY_STEPS) * { ArrowLeft: -1, ArrowRight: 1 }[event.key];
		if (event.key === "Escape")
			this.choose(null);
		if (!step || event.altKey)
			return;
		event.preventDefault();
		if (!this.range) {
			this.choose({ from: 0, to: Math.abs(step) }, "range keys");
			return;
		}
		const { from, to } = this.range, shift = clamp(step, -from, timing.slices - to);
		this.choose(event.shiftKey ? { from, to: clamp(to + step, from + 1, timing.slices) }
			: { from: from + shift, to: to + shift }, "range keys");
	}
}
