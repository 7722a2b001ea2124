// Draws a flame graph, and lets the mouse, a finger and the keyboard move in it.
/** @import { Box, BoxTree } from "./boxes.js" */
/** @import { Chooser } from "./choice.js" */
/** @import { Shape } from "./layout.js" */
/** @import { Painter } from "./painter.js" */
import { Matches, pathOf } from "./boxes.js";
import { button, html, searchField, svg } from "./dom.js";
import { fitName } from "./fit.js";
import { boxesInView, layOut, neighbour } from "./layout.js";
import { clipped, countText, matcher, matchFunctions, percentText } from "./text.js";

// As in first_view.c.
const ROW_PX = 20;
const LEAST_BOX_PX = 3;
const LEAST_NAMED_PX = 28;
// Rows are drawn in bands of this many, with one to spare on each side of the window.
const BAND_ROWS = 40;
const LONGEST_TOOLTIP = 400;

export class Flame {
	/**
	 * @param {Func[]} functions
	 * @param {Chooser} chooser
	 * @param {Painter} painter
	 * @param {BoxTree} tree
	 */
	constructor(functions, chooser, painter, tree) {
		this.functions = functions;
		this.chooser = chooser;
		this.painter = painter;
		this.tree = tree;
		this.top = tree.root;
		this.element = /** @type {SVGSVGElement} */ (document.querySelector("#flame"));
		this.group = /** @type {SVGGElement} */ (this.element.querySelector("g"));
		/** @type {Shape[]} */
		this.shapes = [];
		/** @type {Map<Element | null, Shape>} */
		this.drawn = new Map();
		/** @type {Shape | undefined} The one that has the keyboard, or would get it. */
		this.current = undefined;
		/** @type {Matches | null} */
		this.matches = null;
		this.band = 0;
		this.drawnPx = 0;
		this.rows = 0;
		/** @type {(px: number) => void} Told the graph's height whenever that is set. */
		this.resized = () => {};
		/** @type {(box: Box) => void} */
		this.open = (box) => chooser.choose({ zoom: pathOf(box), crowd: [] });

		this.input = searchField("Search the flame graph", "Search text or /pattern/", (search) => chooser.choose({ search }));
		this.reset = button("Zoom out", () => chooser.choose({ zoom: [], crowd: [] }));
		this.found = html("span", { class: "found", role: "status" });
		this.figures = html("div", { class: "figures" });
		this.tools = html("div", { class: "tools" }, this.input, this.reset, this.found);
		this.bar = html("div", { class: "flame-bar" }, this.tools, this.figures);
		this.listen();
	}

	listen() {
		/** @param {Event} event */
		const shapeAt = ({ target }) => this.drawn.get(/** @type {Element} */ (target).closest(".box"));
		this.group.onclick = (event) => this.enter(shapeAt(event));
		this.group.onpointerover = (event) => event.pointerType === "mouse" && this.tell(shapeAt(event));
		this.group.onpointerleave = () => this.tell();
		this.group.onkeydown = (event) => this.press(event, shapeAt(event));
		addEventListener("resize", () => this.show());
		// A scroll bar that comes or goes changes the width too.
		new ResizeObserver(() => this.drawnPx !== this.bounds().width && this.draw()).observe(document.documentElement);
		addEventListener("scroll", () => this.band !== this.bandInView() && this.draw());
	}

	/** @param {Shape | undefined} shape */
	enter(shape) {
		if (shape?.crowd)
			this.chooser.choose({ zoom: pathOf(shape.box), crowd: shape.crowd });
		else if (shape)
			this.open(shape.box);
	}

	/**
	 * @param {KeyboardEvent} event
	 * @param {Shape | undefined} shape
	 */
	press(event, shape) {
		if (!shape || event.altKey || event.ctrlKey || event.metaKey)
			return;
		if (event.key === "Enter" || event.key === " ") {
			this.enter(shape);
		} else if (event.key.startsWith("Arrow")) {
			this.current = neighbour(this.shapes, shape, event.key) ?? shape;
			this.focusCurrent(true, false);
			this.tell(this.current);
		} else {
			return;
		}
		event.preventDefault();
	}

	/**
	 * The graph is one stop for the Tab key.
	 * @param {boolean} takesFocus
	 * @param {boolean} preventScroll
	 */
	focusCurrent(takesFocus, preventScroll) {
		for (const [element, shape] of this.drawn)
			if (element instanceof SVGElement) {
				element.tabIndex = shape === this.current ? 0 : -1;
				if (takesFocus && shape === this.current)
					element.focus({ preventScroll });
			}
	}

	/** A nested svg element's own bounds are those of what is drawn in it. */
	bounds() {
		return { top: this.group.getScreenCTM()?.f ?? 0, width: Math.max(this.element.width.baseVal.value, 1) };
	}

	/** Shows the tree as the choice says. */
	show(tree = this.tree) {
		const { zoom, crowd, search } = this.chooser.choice;
		const top = tree.follow(zoom);
		const range = top.depth === zoom.length ? crowd : [];
		const isZoomed = zoom.length + crowd.length > 0;
		this.tree = tree;
		this.top = top;
		this.matches = search.trim() ? new Matches(tree, matchFunctions(this.functions, search)) : null;
		this.shapes = layOut(tree, top, range, LEAST_BOX_PX / this.bounds().width, this.matches);
		this.current = this.shapes.find(({ isAbove }) => !isAbove);
		// Zooming in leaves the height, so that the window does not jump.
		this.rows = Math.max((this.shapes.at(-1)?.depth ?? 0) + 1, isZoomed ? this.rows : 0);
		this.element.setAttribute("height", `${this.rows * ROW_PX}`);
		this.resized(this.rows * ROW_PX);
		this.input.value = search;
		this.reset.disabled = !isZoomed;
		this.found.textContent = this.matches ? this.matchText(this.matches, boxesInView(tree, top, range)) : "";
		this.draw();
		this.tell();
	}

	/**
	 * @param {Matches} matches
	 * @param {Box[]} inView
	 */
	matchText(matches, inView) {
		const { root } = this.tree;
		if (!matches.weightIn(root))
			return matcher(this.chooser.choice.search).problem || "No frame matches.";
		const all = `Matches hold ${this.painter.matched(matches)}`;
		if (inView[0] === root)
			return `${all}.`;
		const held = inView.reduce((sum, box) => sum + matches.weightIn(box), 0);
		const whole = inView.reduce((sum, box) => sum + box.total, 0);
		return `${all}; ${held ? `${percentText(held, whole)} of` : "none is in"} this view.`;
	}

	bandInView() {
		return Math.max(0, Math.floor(-this.bounds().top / ROW_PX / BAND_ROWS));
	}

	draw() {
		this.band = this.bandInView();
		const first = (this.band - 1) * BAND_ROWS;
		const last = first + 3 * BAND_ROWS + innerHeight / ROW_PX;
		this.drawnPx = this.bounds().width;
		const hadFocus = this.group.contains(document.activeElement);
		const fragment = document.createDocumentFragment();
		this.drawn.clear();
		for (const shape of this.shapes)
			if ((shape.depth >= first && shape.depth <= last) || shape === this.current)
				this.drawn.set(fragment.appendChild(this.elementOf(shape, this.drawnPx)), shape);
		this.group.replaceChildren(fragment);
		this.focusCurrent(hadFocus, true);
	}

	/** @param {Shape} shape */
	nameOf({ box, crowd }) {
		const count = crowd ? crowd[1] - crowd[0] : 0;
		return crowd ? `${countText(count)} narrow frame${count > 1 ? "s" : ""}` : this.functions[box.func].name;
	}

	/**
	 * What follows the name of a frame that was put back.
	 * @param {Shape} shape
	 */
	inference({ box: { nodes }, crowd }) {
		const { putBack } = this.tree.stacks;
		if (crowd || !putBack || !nodes.some((node) => putBack[node]))
			return "";
		return nodes.every((node) => putBack[node]) ? " (inferred)" : " (partly inferred)";
	}

	/** @param {Shape} shape */
	figuresOf({ box, crowd }) {
		return this.painter.figures(crowd ? this.tree.childrenOf(box).slice(...crowd) : [box], this.tree);
	}

	/**
	 * @param {Shape} shape
	 * @param {number} viewPx
	 */
	elementOf(shape, viewPx) {
		const { box, crowd } = shape;
		const func = this.functions[box.func];
		const isMatch = crowd ? shape.hidesMatch : this.matches?.functions[box.func];
		const { staysColoured } = this.painter;
		const isDim = !isMatch && !staysColoured && (shape.isAbove || this.matches !== null);
		const paint = crowd || (isMatch && !staysColoured) || isDim ? null : this.painter.paint(box);
		const classes = ["box", crowd && "crowd", isMatch && (staysColoured ? "chosen" : "match"), isDim && "dim", paint?.kind,
			!crowd && func.name === this.chooser.choice.function && "chosen", this.inference(shape) && "inferred"];
		const width = Math.max(shape.width * viewPx, LEAST_BOX_PX) - 1;
		const x = Math.min(shape.start * viewPx, viewPx - width), y = shape.depth * ROW_PX, height = ROW_PX - 1;
		const name = crowd ? this.nameOf(shape) : clipped(func.whole ?? func.name, LONGEST_TOOLTIP);
		const element = svg("g", { class: classes.filter(Boolean).join(" "), role: "button" },
			svg("title", {}, `${name}${this.inference(shape)}\n${this.figuresOf(shape)}`), svg("rect", { x, y, width, height }));
		if (paint?.part)
			element.append(svg("rect", { class: "part", x: x + width * (1 - paint.part), y, width: width * paint.part, height }));
		if (width >= LEAST_NAMED_PX)
			element.append(svg("text", { x: x + 4, y: y + 14 }, fitName(this.nameOf(shape), width - 6)));
		return element;
	}

	/** Gives the figures of a shape, or else of the box that fills the view. */
	tell(shape = this.shapes.find(({ box, crowd }) => box === this.top && !crowd)) {
		const isInlined = shape && !shape.crowd && this.functions[shape.box.func].isInlined;
		this.figures.replaceChildren(...(shape
			? [html("b", {}, this.nameOf(shape)), `${isInlined ? " (inlined)" : ""}${this.inference(shape)} `, html("span", {}, this.figuresOf(shape))]
			: ["There are no samples."]));
	}
}
