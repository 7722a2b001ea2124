// Numbers and names in words.
import { html } from "./dom.js";

const COUNT_FORMAT = new Intl.NumberFormat("en-US", { maximumFractionDigits: 1 });

/** @param {number} count */
export function countText(count) {
	return COUNT_FORMAT.format(count);
}

/**
 * @param {number} part
 * @param {number} whole
 */
export function percentText(part, whole) {
	const share = part / whole;
	return !whole ? "-" : share > 0 && share < 0.00005 ? "<0.01%" : `${(100 * share).toFixed(2)}%`;
}

/**
 * To three digits or more, and to four from 1 on, as profkit's tables have it.
 * @param {number} value
 */
export function fineText(value) {
	const zeros = value > 0 ? -Math.floor(Math.log10(value)) : 0;
	return Number.isFinite(value) ? value.toFixed(Math.max(zeros + (zeros > 0 ? 2 : 3), 0)) : "-";
}

/** @param {number} ns */
function durationText(ns) {
	const ms = ns / 1e6;
	return ms >= 99.95 || !ns ? `${(ms / 1000).toFixed(2)} s` : `${+ms.toPrecision(3)} ms`;
}

/**
 * Of one call or wait, which may be far below a millisecond.
 * @param {number | undefined} ns
 */
export function lengthText(ns) {
	if (ns === undefined)
		return "-";
	return ns < 999.5 ? `${ns} ns` : ns < 999500 ? `${+(ns / 1e3).toPrecision(3)} µs` : durationText(ns);
}

/**
 * @param {Scale} scale
 * @param {number} weight
 */
export function amountText({ isClock, isShare, noun, isWrong, correction, condition }, weight) {
	if (isShare)
		return percentText(weight, 1e9);
	if (!isClock)
		return `${countText(weight)} ${weight === 1 && noun === "samples" ? "sample" : noun}`;
	if (!isWrong || !weight)
		return durationText(weight);
	return `${durationText(weight)} (${correction ? `really about ${durationText(weight * correction)}${condition}` : "wrong"})`;
}

/**
 * The same for a table or a heading: wrong seconds are struck out, beside the right ones.
 * @param {Scale} scale
 * @param {number} weight
 * @param {(ns: number) => string} format
 */
export function amountNode(scale, weight, format = durationText) {
	if (!scale.isClock)
		return amountText(scale, weight);
	if (!scale.isWrong || !weight)
		return format(weight);
	return html("span", {}, html("s", { class: "wrong" }, format(weight)), scale.correction ? ` ≈${format(weight * scale.correction)}` : "");
}

/**
 * @param {string} text
 * @param {number} length
 */
export function clipped(text, length) {
	return text.length > length ? `${text.slice(0, length - 1).replace(/[\ud800-\udbff]$/, "")}…` : text;
}

/**
 * A name that is too long for its line breaks between its parts, where it can.
 * @param {string} name
 */
export function breakable(name) {
	return html("span", {}, ...name.split(/(?<=:|[^_:]_)(?=[^:])/).flatMap((part) => [part, html("wbr")]));
}

/**
 * Text is sought in any case, without the blanks around it. Only between slashes is it a pattern.
 * @param {string} query
 * @returns {{test: (name: string) => boolean, problem: string}} The second says why it is no pattern after all.
 */
export function matcher(query) {
	const text = query.trim(), lower = text.toLowerCase();
	let problem = "";
	if (/^\/.+\/$/.test(text))
		try {
			const pattern = new RegExp(text.slice(1, -1), "i");
			return { test: (name) => pattern.test(name), problem };
		} catch (error) {
			problem = `That is no pattern: ${`${error}`.replace(/.*: /s, "").toLowerCase()}.`;
		}
	return { test: (name) => name.toLowerCase().includes(lower), problem };
}

/**
 * Which functions a query finds: by the names on show or, failing that, by their whole names.
 * @param {Func[]} functions
 * @param {string} query
 */
export function matchFunctions(functions, query) {
	const { test } = matcher(query);
	const found = functions.map(({ name }, i) => i > 0 && test(name));
	return found.includes(true) ? found : functions.map(({ whole }) => whole !== undefined && test(whole));
}
