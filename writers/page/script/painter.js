// The colours and the figures of a flame graph's boxes.
/** @import { Box, BoxTree, Matches } from "./boxes.js" */
import { amountText, percentText } from "./text.js";

/**
 * @typedef {object} Painter
 * @property {(box: Box) => {kind: string, part: number}} paint Its class, and the share at its right that stands out.
 * @property {(boxes: Box[], tree: BoxTree) => string} figures Of one box, or of a crowd.
 * @property {(matches: Matches) => string} matched
 * @property {boolean} [staysColoured] Grey has a meaning, so no box is dimmed, and a match is outlined.
 */

/**
 * By the kind of code, with the part that was waiting.
 * @param {PictureData} data
 * @returns {Painter}
 */
export function profilePainter({ functions, scale }) {
	/** @type {(weight: number, tree: BoxTree) => string} */
	const cost = (weight, { root }) => `${percentText(weight, root.total)}, ${amountText(scale, weight)}`;
	return {
		paint({ func, total, waiting }) {
			const { kind, isWait } = functions[func];
			return { kind, part: isWait ? 0 : waiting / total };
		},
		figures(boxes, tree) {
			const total = boxes.reduce((sum, box) => sum + box.total, 0);
			const waiting = boxes.reduce((sum, box) => sum + box.waiting, 0);
			return cost(total, tree) +
				(!waiting ? "" : waiting === total ? ", all waiting" : `, of which ${amountText(scale, waiting)} waiting`);
		},
		matched: (matches) => cost(matches.weightIn(matches.tree.root), matches.tree),
	};
}

/**
 * By the verdict on each call path. The part that stands out is as wide as the change.
 * @param {DifferenceData} data
 * @param {Column} before Each node's own weight on the old side, and on the new.
 * @param {Column} after
 * @param {BoxTree} whole
 * @returns {Painter}
 */
export function differencePainter({ scale, unit, verdicts }, before, after, whole) {
	const sides = [before, after].map((self) => whole.stacks.withCallees(self));
	/** @type {(amounts: number[]) => string} */
	const both = (amounts) => amounts.map((weight) => amountText(scale, weight * unit)).join(" → ");
	return {
		staysColoured: true,
		paint({ nodes: [node], total }) {
			const kind = verdicts[node]?.[0] ?? "same";
			return { kind, part: kind === "same" ? 0 : Math.abs(sides[1][node] - sides[0][node]) / total };
		},
		figures(boxes) {
			const verdict = boxes.length === 1 ? verdicts[boxes[0].nodes[0]]?.[1] ?? "not tested" : "";
			return both(sides.map((side) => boxes.reduce((sum, { nodes }) => sum + side[nodes[0]], 0))) +
				(verdict ? `: ${verdict}` : "");
		},
		matched: ({ above }) => both([before, after].map((self) => above.reduce((sum, is, node) => sum + is * self[node], 0))),
	};
}
