// Where the boxes of one view of a flame graph lie.
/** @import { Box, BoxTree, Matches } from "./boxes.js" */

/** A crowd is at most this part of the view, so that a few clicks lead to any box in it. */
const CROWD_SHARE = 0.1;

/**
 * A box, or a crowd: some of a box's children that are too narrow to see. They are drawn as one,
 * since a gap would pass for their caller's own time.
 * @typedef {object} Shape
 * @property {Box} box
 * @property {number} depth
 * @property {number} start As a share of the view, as is the width.
 * @property {number} width
 * @property {number} total
 * @property {[number, number]} [crowd] The first of the children, and one past the last.
 * @property {boolean} [hidesMatch]
 * @property {boolean} [isAbove] It is a caller of what the view shows.
 */

/**
 * @param {BoxTree} tree
 * @param {Box} box
 * @param {number[]} crowd Empty, or the range of the box's children that fills the view.
 */
export function boxesInView(tree, box, crowd) {
	const some = crowd.length ? tree.childrenOf(box).slice(crowd[0], crowd[1]) : [];
	return some.length ? some : [box];
}

/**
 * @param {BoxTree} tree
 * @param {Box} top
 * @param {number[]} range As `crowd` above.
 * @param {number} least The narrowest width worth drawing.
 * @param {Matches | null} matches
 */
export function layOut(tree, top, range, least, matches) {
	const inView = boxesInView(tree, top, range);
	const whole = inView.reduce((sum, box) => sum + box.total, 0);
	/** @type {Shape[]} */
	const shapes = [];

	/** @type {(box: Box, children: Box[], rank: number, start: number) => void} */
	const place = (box, children, rank, start) => {
		/** @type {Shape[]} */
		const crowds = [];
		for (const child of children) {
			const width = child.total / whole;
			let last = crowds.at(-1);
			if (width >= least) {
				shapes.push({ box: child, depth: child.depth, start, width, total: child.total });
			} else {
				if (!last || last.crowd?.[1] !== rank || last.width >= CROWD_SHARE)
					crowds.push((last = { box, depth: child.depth, start, width: 0, total: 0 }));
				last.crowd = [last.crowd?.[0] ?? rank, rank + 1];
				last.width += width;
				last.total += child.total;
				last.hidesMatch ||= matches?.isUnder(child);
			}
			start += width;
			rank++;
		}
		for (const crowd of crowds)
			if (crowd.width >= least || crowd.hidesMatch)
				shapes.push(crowd);
	};

	if (!whole)
		return shapes;
	for (let box = inView[0].parent; box; box = box.parent)
		shapes.push({ box, depth: box.depth, start: 0, width: 1, total: box.total, isAbove: true });
	place(top, inView, range[0] ?? 0, 0);
	// The loop also meets the shapes that it adds.
	for (const { box, start, crowd, isAbove } of shapes)
		if (!crowd && !isAbove) {
			const children = tree.childrenOf(box);
			// The box's own running time is the gap at its left if it waits, else at its right.
			const gap = box.waiting ? box.total - children.reduce((sum, child) => sum + child.total, 0) : 0;
			place(box, children, 0, start + gap / whole);
		}
	return shapes.sort((a, b) => a.depth - b.depth || a.start - b.start);
}

/**
 * The shape that an arrow key leads to, if any.
 * @param {Shape[]} shapes
 * @param {Shape} from
 * @param {string} key
 */
export function neighbour(shapes, from, key) {
	const middle = from.start + from.width / 2;
	const row = (/** @type {number} */ step) => shapes.filter(({ depth }) => depth === from.depth + step);
	switch (key) {
	case "ArrowLeft":
		return row(0).findLast(({ start }) => start < from.start);
	case "ArrowRight":
		return row(0).find(({ start }) => start > from.start);
	case "ArrowUp":
		return row(-1).findLast(({ start }) => start <= middle);
	case "ArrowDown":
		return from.crowd ? undefined : row(1).find(({ box, crowd }) => (crowd ? box : box.parent) === from.box);
	}
	return undefined;
}
