// The top of the page: the heading's figures, and the bar of where the time went.
/** @import { Choice } from "./choice.js" */
/** @import { Selected } from "./selection.js" */
import { byId, html } from "./dom.js";
import { chosenSteps, chosenThreads, secondsAt } from "./selection.js";
import { amountNode, countText, percentText } from "./text.js";

const NAMED_THREADS = 3;

/**
 * @param {PageData} data
 * @param {Set<number>} chosen
 */
function threadWords({ threads }, chosen) {
	const names = [...chosen].map((thread) => threads[thread].name);
	const { process } = threads[[...chosen][0]];
	if (process && chosen.size > 1 && threads.every((each, i) => (each.process === process) === chosen.has(i)))
		return `process ${process}`;
	if (chosen.size > NAMED_THREADS && threads.every(({ isIdle }, i) => !isIdle === chosen.has(i)))
		return `${countText(chosen.size)} busy threads`;
	return chosen.size > NAMED_THREADS
		? `${countText(chosen.size)} of ${countText(threads.length)} threads`
		: `thread${chosen.size > 1 ? "s" : ""} ${names.join(", ")}`;
}

/**
 * Each part of the choice in words, with the change that takes it back.
 * @param {PageData} data
 * @param {Choice} choice
 */
export function choiceWords(data, choice) {
	const threads = chosenThreads(data, choice), range = chosenSteps(data, choice);
	/** @type {[string, Partial<Choice>][]} */
	const parts = [];
	if (threads.size)
		parts.push([threadWords(data, threads), { threads: [] }]);
	if (range)
		parts.push([`${secondsAt(data, range.first)} s to ${secondsAt(data, range.end)} s`, { from: 0, until: 0 }]);
	if (choice.state === "running" || choice.state === "waiting")
		parts.push([`${choice.state} time`, { state: "" }]);
	if (choice.code === "own")
		parts.push(["own code", { code: "" }]);
	return parts;
}

/**
 * @param {PageData} data
 * @param {Choice} choice
 * @param {Selected} selected
 * @param {number} whole The weight of all rows.
 */
export function showHeading(data, choice, { stacks, sampleCount, isWhole }, whole) {
	const words = choiceWords(data, choice).map(([text]) => text).join(" · ");
	const weight = stacks.total[0];
	const counts = data.events[0].hasSamples && sampleCount !== weight ? ` in ${sampleCount} samples` : "";
	document.title = `${data.title}${words && `: ${words}`} - profkit`;
	byId("chosen").textContent = words;
	byId("chosen-total").replaceChildren(...(isWhole
		? []
		: ["Chosen: ", html("b", {}, amountNode(data.scale, weight)), `${counts}, ${percentText(weight, whole)} of the above. The verdict is on the whole.`]));
}

/**
 * A sample counts for the function that it counts for in the table.
 * @param {PageData} data
 * @param {Selected} selected
 */
export function showBar({ functions, legends, unseen, scale }, { stacks: { self, func }, isWhole }) {
	const weights = isWhole ? { ...unseen } : {};
	const byFunction = new Float64Array(functions.length);
	self.forEach((weight, node) => (byFunction[func[node]] += weight));
	functions.forEach(({ kind }, i) => (weights[kind] = (weights[kind] ?? 0) + byFunction[i]));
	const kinds = Object.keys(legends).filter((kind) => weights[kind]);
	const whole = kinds.reduce((sum, kind) => sum + weights[kind], 0);
	/** @param {string} kind */
	const percent = (kind) => (100 * weights[kind]) / whole;
	byId("bar").replaceChildren(...(!whole ? [] : [
		html("div", { class: "bar" },
			...kinds.map((kind) => html("span", { class: kind, style: `flex:${percent(kind)}`, title: legends[kind] }))),
		html("ul", { class: "legend" }, ...kinds.map((kind) => html("li", {},
			html("i", { class: kind }),
			html("b", {}, percent(kind) < 0.05 ? "<0.1%" : `${percent(kind).toFixed(1)}%`),
			` ${legends[kind]} `,
			html("small", {}, amountNode(kind in unseen ? { ...scale, isWrong: false } : scale, weights[kind]))))),
	]));
}
