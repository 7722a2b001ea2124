// A function's source, with the share of each line.
/** @import { Selected } from "./selection.js" */
import { html } from "./dom.js";
import { lineFigures } from "./figures.js";
import { percentText } from "./text.js";

const MOST_INLINED = 5;

/**
 * @param {Listing} listing
 * @param {{self: Float64Array, total: Float64Array}} costs By frame.
 * @param {number} whole
 * @param {boolean} hasStacks Without them, a total adds only the code that was inlined at that line.
 */
function listingTable({ lines }, { self, total }, whole, hasStacks) {
	const columns = hasStacks || lines.some(([, , frame]) => frame && total[frame] > self[frame]) ? [self, total] : [self];
	const heat = columns[columns.length - 1];
	const hottest = lines.reduce((most, [, , frame]) => Math.max(most, frame && heat[frame]), 0);
	const body = html("tbody");
	/** @type {(shares: string[], number: string, text: string, style?: string) => HTMLElement} */
	const addRow = (shares, number, text, style) => body.appendChild(html("tr", { style },
		...shares.map((share) => html("td", {}, share)), html("td", { class: "number" }, number), html("td", { class: "text" }, text)));
	let previous = 0;
	for (const [number, text, frame] of lines) {
		const shares = columns.map((column) => (frame && column[frame] ? percentText(column[frame], whole) : ""));
		if (previous && number > previous + 1)
			addRow(columns.map(() => ""), "⋮", "");
		addRow(shares, `${number || ""}`, number ? text : "no line is known", frame && heat[frame] ? `--heat:${heat[frame] / hottest}` : undefined)
			.classList.toggle("hottest", frame > 0 && hottest > 0 && heat[frame] === hottest);
		previous = number;
	}
	const titles = [...["Self", hasStacks ? "Total" : "With inlined"].slice(0, columns.length), "Line", ""];
	return html("table", { class: "listing" }, html("thead", {}, html("tr", {}, ...titles.map((title) => html("th", {}, title)))), body);
}

/**
 * @param {PageData} data
 * @param {Selected} selected
 * @param {number} chosen
 */
export function sourceOf(data, selected, chosen) {
	const frames = 1 + data.listings.flatMap(({ lines }) => lines).reduce((most, [, , frame]) => Math.max(most, frame), 0);
	const costs = lineFigures(data, selected, chosen, frames);
	/** @param {Listing} listing */
	const selfOf = ({ lines }) => lines.reduce((sum, [, , frame]) => sum + (frame && costs.self[frame]), 0);
	const inlined = data.listings.filter((each) => each.func !== chosen && selfOf(each)).sort((a, b) => selfOf(b) - selfOf(a));
	const listings = [...data.listings.filter(({ func }) => func === chosen), ...inlined.slice(0, MOST_INLINED)];
	if (!listings.length)
		return [html("h3", {}, "Source"), html("p", { class: "hint" }, "The page holds source only for the functions that take most time.")];
	return listings.flatMap((listing) => [
		html("h3", {}, listing.file ? `Source: ${listing.file}` : "No source",
			listing.func === chosen ? "" : ` (${data.functions[listing.func].name}, inlined)`),
		html("p", { class: "hint" }, listing.remark ?? ""),
		listing.lines.length ? listingTable(listing, costs, selected.stacks.total[0], data.hasStacks) : "",
	]);
}
