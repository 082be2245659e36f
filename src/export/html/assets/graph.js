// Draws boxes, and follows the pointer and the keys. The canvas is as high as what is in view.

/**
 * @typedef {{ box: AnyBox, x: number, width: number }} Placed
 * @typedef {object} Scene
 * @property {AnyBox} root
 * @property {AnyBox} top The box that has the whole width.
 * @property {string} place The graph scrolls to the top box when this changes.
 * @property {number} whole The period that shares are of.
 * @property {Colours} colours
 * @property {boolean[] | undefined} matches For each frame.
 */

const ROW_HEIGHT = 19, MIN_BOX_WIDTH = 0.7, MIN_LABEL_WIDTH = 28;

class Graph {
	/**
	 * @param {HTMLElement} frame
	 * @param {{ describe: (box: AnyBox, inPassing?: boolean) => void, zoom: (box: AnyBox) => void }} listener
	 */
	constructor(frame, listener) {
		this.frame = frame;
		this.listener = listener;
		this.canvas = frame.querySelector("canvas");
		/** @type {Scene} */
		this.scene = null;
		/** @type {AnyBox} The box that the keys move from. */
		this.cursor = null;
		/** @type {Placed[][]} From the root on, each from left to right. */
		this.rows = [];
		this.width = 0;
		frame.onscroll = frame.onfocus = frame.onblur = () => this.draw();
		frame.onkeydown = event => this.press(event);
		this.canvas.onpointermove = event => this.hover(event, this.boxAt(event));
		this.canvas.onpointerleave = event => this.hover(event, undefined);
		// The second click of a double click would fall on whatever the first has moved there.
		this.canvas.onclick = event => event.detail < 2 && this.zoom(this.boxAt(event));
	}

	/** @returns {boolean} */
	get inverted() {
		return this.scene.root instanceof InvertedBox;
	}

	/** @param {Scene} scene */
	show(scene) {
		const former = this.scene, { top } = scene, { frame } = this;
		const aboveRoot = frame.scrollHeight - frame.scrollTop;
		this.scene = scene;
		if (top !== former?.top)
			this.cursor = top;
		if (top !== former?.top || this.width !== this.canvas.clientWidth)
			this.layOut();
		if (scene.place !== former?.place)
			frame.scrollTop = this.inverted ? this.yOf(Math.max(top.depth - 3, 0))
				: this.yOf(top.depth - 4) - frame.clientHeight;
		else if (!this.inverted)
			frame.scrollTop = frame.scrollHeight - aboveRoot;
		this.draw();
		this.listener.describe(this.cursor);
	}

	/** @param {AnyBox | undefined} box */
	zoom(box) {
		if (box)
			this.listener.zoom(box);
	}

	/**
	 * @param {PointerEvent} event
	 * @param {AnyBox | undefined} box
	 */
	hover(event, box) {
		showTip(event, box ? `${formatShare(box.weight, this.scene.whole)} ${box.name}` : "");
		this.listener.describe(box ?? this.cursor, Boolean(box) && box !== this.cursor);
	}

	layOut() {
		const { root, top } = this.scene, width = this.width = this.canvas.clientWidth, scale = width / top.weight;
		this.rows = [root, ...top.path()].map(box => [{ box, x: 0, width }]);
		while (top.weight > 0) {
			const row = [];
			for (const placed of this.rows.at(-1)) {
				let { x } = placed;
				for (const child of placed.box.children) {
					if (child.weight * scale >= MIN_BOX_WIDTH)
						row.push({ box: child, x, width: child.weight * scale });
					x += child.weight * scale;
				}
			}
			if (!row.length)
				break;
			this.rows.push(row);
		}
		this.canvas.parentElement.style.height = `${this.rows.length * ROW_HEIGHT}px`;
		this.canvas.style.height = "0";
	}

	/**
	 * @param {number} depth
	 * @returns {number}
	 */
	yOf(depth) {
		return ROW_HEIGHT * (this.inverted ? depth : this.rows.length - 1 - depth);
	}

	/**
	 * @param {MouseEvent} event
	 * @returns {AnyBox | undefined}
	 */
	boxAt({ offsetX, offsetY }) {
		const row = Math.floor((offsetY + this.frame.scrollTop) / ROW_HEIGHT);
		return this.rows[this.inverted ? row : this.rows.length - 1 - row]
			?.find(({ x, width }) => offsetX >= x && offsetX < x + width)?.box;
	}

	draw() {
		const { clientHeight, scrollTop } = this.frame, context = freshContext(this.canvas, clientHeight);
		context.strokeStyle = themeColour("text");
		context.lineWidth = 2;
		this.rows.forEach((row, depth) => {
			const y = this.yOf(depth) - scrollTop;
			if (y > -ROW_HEIGHT && y < clientHeight)
				row.forEach(placed => this.drawBox(context, placed, y));
		});
	}

	/**
	 * @param {CanvasRenderingContext2D} context
	 * @param {Placed} placed
	 * @param {number} y
	 */
	drawBox(context, { box, x, width }, y) {
		const { colours, matches, top, whole } = this.scene;
		context.fillStyle = !matches ? colours.fill(box) : matches[box.frame] ? matchColour() : neutral();
		context.globalAlpha = box.depth < top.depth ? 0.45 : 1;
		context.fillRect(x, y, width > 3 ? width - 1 : width, ROW_HEIGHT - 1);
		context.globalAlpha = 1;
		if (box === this.cursor && this.frame.matches(":focus-visible"))
			context.strokeRect(x + 1, y + 1, Math.max(width - 3, 1), ROW_HEIGHT - 3);
		if (width < MIN_LABEL_WIDTH)
			return;
		let label = box.name.slice(0, width / 3);
		const room = width - 8, needed = context.measureText(label).width;
		const share = `  ${formatShare(box.weight, whole, 1)}`;
		if (needed > room || label !== box.name)
			label = `${label.slice(0, Math.max(label.length * Math.min(room / needed, 1) - 2, 1))}…`;
		else if (needed + context.measureText(share).width <= room)
			label += share;
		context.fillStyle = context.strokeStyle;
		context.fillText(label, x + 4, y + ROW_HEIGHT / 2, room);
	}

	/** @param {AnyBox | undefined} box */
	point(box) {
		if (!box)
			return;
		const y = this.yOf(box.depth), { scrollTop, clientHeight } = this.frame;
		this.cursor = box;
		this.frame.scrollTop = clamp(scrollTop, y + ROW_HEIGHT - clientHeight, y);
		this.draw();
		this.listener.describe(box);
	}

	/** @param {KeyboardEvent} event */
	press(event) {
		const { cursor } = this, boxesAt = depth => (this.rows[depth] ?? []).map(placed => placed.box);
		const row = boxesAt(cursor.depth);
		const outwards = () => this.point(boxesAt(cursor.depth + 1).filter(box => box.parent === cursor)
			.sort((a, b) => b.weight - a.weight)[0]);
		const inwards = () => this.point(cursor.parent);
		const action = {
			ArrowLeft: () => this.point(row[row.indexOf(cursor) - 1]),
			ArrowRight: () => this.point(row[row.indexOf(cursor) + 1]),
			ArrowUp: this.inverted ? inwards : outwards,
			ArrowDown: this.inverted ? outwards : inwards,
			Enter: () => this.zoom(cursor),
			Backspace: () => this.zoom(this.scene.top.parent),
			Escape: () => this.zoom(this.scene.root),
		}[event.key];
		if (action && !event.altKey) {
			event.preventDefault();
			action();
		}
	}
}
