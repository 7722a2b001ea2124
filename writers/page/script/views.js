// The page of a difference holds a verdict and a table for each choice of code and of costs. One is shown.
/** @import { Chooser } from "./choice.js" */
import { byId, Switch } from "./dom.js";
import { keepInSight } from "./sight.js";

/**
 * Returns a function that tells whether own code is shown.
 * @param {Chooser} chooser
 */
export function startViews(chooser) {
	const views = /** @type {HTMLElement[]} */ ([...document.querySelectorAll(".view")]);
	const usual = views.filter(({ hidden }) => !hidden)[0].dataset;
	/** @param {"code" | "costs"} part */
	const chosen = (part) => (views.some(({ dataset }) => dataset[part] === chooser.choice[part]) ? chooser.choice[part] : usual[part] ?? "");
	const switches = /** @type {const} */ ([
		["code", new Switch("Code", [["all", "All code"], ["own", "Own code"]], (code) => chooser.choose({ code, zoom: [], crowd: [] }))],
		["costs", new Switch("Costs", [["self", "Self"], ["total", "With callees"]], (costs) => chooser.choose({ costs }))],
	]).filter(([part]) => views.some(({ dataset }) => dataset[part] !== usual[part]));
	const names = [...document.querySelectorAll("button.name")];

	byId("controls").append(...switches.map(([, { element }]) => element));
	byId("controls").hidden = !switches.length;
	keepInSight(chooser);
	for (const name of names)
		name.addEventListener("click", () => chooser.choose({ function: name.textContent === chooser.choice.function ? "" : name.textContent }));
	chooser.watch(["code", "costs", "function"], () => {
		for (const view of views)
			view.hidden = view.dataset.code !== chosen("code") || view.dataset.costs !== chosen("costs");
		for (const [part, each] of switches)
			each.show(chosen(part));
		for (const name of names)
			name.setAttribute("aria-expanded", `${name.textContent === chooser.choice.function}`);
	});
	return () => chosen("code") === "own";
}
