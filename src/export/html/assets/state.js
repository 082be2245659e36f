// The view's state, which is the address after its "#". Controls change it, and all is drawn from it.

/**
 * Each is a string from outside, and may name what the page lacks. What is absent has its default.
 * @typedef {object} State
 * @property {string} [event]
 * @property {string} [time] START,END in seconds.
 * @property {string} [function] With the next two, what is in focus.
 * @property {string} [object]
 * @property {string} [command]
 * @property {string} [zoom] A hash for each frame from the root on, with dots between them.
 * @property {string} [invert]
 * @property {string} [search]
 * @property {string} [colour]
 * @property {string} [widths]
 * @property {string} [sort] A column's index.
 * @property {string} [order]
 * @property {string} [rows]
 * @property {string} [theme]
 */

// Browsers refuse a page that rewrites its address too often.
const ADDRESS_DELAY_MS = 100;

class Address {
	/** @param {(state: State) => void} draw */
	constructor(draw) {
		this.draw = draw;
		/** @type {State} */
		this.state = {};
		/** @type {string | undefined} */
		this.gesture = undefined;
		this.timer = 0;
		// A browser may put back the former values of controls as it shows the page.
		for (const name of ["popstate", "hashchange", "pageshow"])
			addEventListener(name, () => this.read());
	}

	read() {
		clearTimeout(this.timer);
		this.timer = 0;
		this.gesture = undefined;
		this.state = Object.fromEntries(new URLSearchParams(location.hash.slice(1)));
		this.draw(this.state);
	}

	/** @returns {string} */
	text() {
		const members = Object.entries(this.state).filter(([, value]) => value);
		return `#${new URLSearchParams(members).toString().replaceAll("%2C", ",")}`;
	}

	flush() {
		if (!this.timer)
			return;
		clearTimeout(this.timer);
		this.timer = 0;
		history.replaceState(null, "", this.text());
	}

	/**
	 * @param {State} changes An empty string gives the default.
	 * @param {string} [gesture] Changes in a row by the same one, such as typing, are one step of Back.
	 */
	change(changes, gesture) {
		if (Object.entries(changes).every(([key, value]) => value === (this.state[key] ?? "")))
			return;
		const continues = gesture && gesture === this.gesture;
		if (!continues)
			this.flush();
		this.state = { ...this.state, ...changes };
		this.gesture = gesture;
		if (continues)
			this.timer ||= setTimeout(() => this.flush(), ADDRESS_DELAY_MS);
		else
			history.pushState(null, "", this.text());
		this.draw(this.state);
	}
}

/**
 * Where a slice starts, on the clock of --time. It is exact, as a double would not be.
 * @param {number} slice
 * @param {bigint} [offsetNs]
 * @returns {string}
 */
function timeOfSlice(slice, offsetNs = 0n) {
	const ns = BigInt(timing.startNs) + BigInt(slice) * BigInt(timing.widthNs) + offsetNs;
	return String(ns).padStart(10, "0").replace(/\d{9}$/, ".$&").replace(/\.?0*$/, "");
}

/** @type {(range: Slices | null) => string} */
const textOfRange = range => range ? `${timeOfSlice(range.from)},${timeOfSlice(range.to)}` : "";

/**
 * @param {string} [text]
 * @returns {Slices | null}
 */
function rangeOfText(text = "") {
	// As with --time, either end may be left out.
	const [from, to] = text.split(",").map((time, isEnd) => !time ? isEnd * timing.slices
		: clamp(Math.round((parseFloat(time) - timing.start) / timing.width), 0, timing.slices));
	return timing.width && from < to ? { from, to } : null;
}
