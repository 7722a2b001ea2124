// Cuts a name to the width of its box, and marks the cut.
import { html } from "./dom.js";
import { clipped } from "./text.js";

const ruler = /** @type {CanvasRenderingContext2D} */ (html("canvas").getContext("2d"));
// As in flame.css.
ruler.font = "12px system-ui, sans-serif";

const LEAST_PX_FOR_TWO_MARKS = 70;
/** The end of a scope, of the module in `postgres+0x1140`, or of the words in `[blocked in read on pipe]`. */
const PREFIX_END = /::|\/(?=\w)|\+(?=0x)|(?<=^\[blocked(?: in \w+)?) [io]n /g;

/**
 * Prefixes go first, since the last part of a name says most. Empty if too little of it fits.
 * @param {string} name
 * @param {number} px
 */
export function fitName(name, px) {
	/** @param {string} text */
	const fits = (text) => ruler.measureText(text).width <= px;
	let text = name;
	for (const scope of name.matchAll(PREFIX_END)) {
		if (fits(text) || /[(<]|.\[| on /.test(name.slice(0, scope.index)))
			break;
		text = `…${name.slice(scope.index + scope[0].length)}`;
	}
	if (fits(text))
		return text;
	// Two marks would leave too little of the name.
	if (px < LEAST_PX_FOR_TWO_MARKS)
		text = text.replace(/^…/, "");
	let length = Math.min(Math.ceil((text.length * px) / ruler.measureText(text).width), text.length - 1);
	while (length > 2 && !fits(clipped(text, length)))
		length--;
	return length > 2 ? clipped(text, length) : "";
}
