// What a search matches. It is plain text, as names are full of brackets, unless it is between slashes.

const LEVEL_PREFIX = /^\[.\] /, INLINED_SUFFIX = / \(inlined\)$/;

class Search {
	/** @param {string} typed */
	constructor(typed) {
		const text = typed.trim().toLowerCase(), source = /^\/(.+)\/$/.exec(typed.trim())?.[1];
		this.text = text;
		/** @type {RegExp | null} */
		this.pattern = null;
		this.isInvalid = false;
		try {
			this.pattern = source ? new RegExp(source, "i") : null;
		} catch {
			this.isInvalid = true;
		}
		// What the table puts around a name counts only if it was typed, or "k" would find all the kernel.
		this.level = LEVEL_PREFIX.exec(text)?.[0];
		this.inlined = INLINED_SUFFIX.test(text);
		this.name = text.replace(LEVEL_PREFIX, "").replace(INLINED_SUFFIX, "");
		const named = tree.frames.map((frame, i) => i > 0 && this.matchesSymbol(frame.level + frame.label));
		// Likewise, a part of an object's name counts only if no function has it.
		this.wholeObjects = named.includes(true);
		/** For each frame. */
		this.frames = tree.frames.map((frame, i) =>
			named[i] || frame.objects.some(object => this.matchesObject(object)));
	}

	/**
	 * @param {string} text
	 * @returns {boolean}
	 */
	matchesText(text) {
		return this.pattern ? this.pattern.test(text) : text.toLowerCase().includes(this.text);
	}

	/**
	 * @param {string} shown As in the table, such as "[.] name (inlined)".
	 * @returns {boolean}
	 */
	matchesSymbol(shown) {
		const name = shown.replace(LEVEL_PREFIX, "").replace(INLINED_SUFFIX, "");
		if (this.pattern)
			return this.pattern.test(name);
		const at = name.toLowerCase().indexOf(this.name);
		return (this.level ? at === 0 && shown.toLowerCase().startsWith(this.level) : at >= 0) &&
			(!this.inlined || INLINED_SUFFIX.test(shown));
	}

	/**
	 * @param {string} object
	 * @returns {boolean}
	 */
	matchesObject(object) {
		return this.wholeObjects ? object.toLowerCase() === this.text : this.matchesText(object);
	}

	/** @returns {string} Advice for a search that matches no frame. */
	hint() {
		if (this.isInvalid)
			return " (not a valid regular expression)";
		if (/^0x[0-9a-f]+$/.test(this.name))
			return " (the graph shows code without a name as its [object])";
		return !this.pattern && /[|^$\\]|\.[*+]/.test(this.text) ? " (write a regular expression between slashes)" : "";
	}
}
