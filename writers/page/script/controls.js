// The bar that stays in sight: running or waiting, own code or all, and what else is chosen.
/** @import { Chooser } from "./choice.js" */
import { button, byId, html, Switch } from "./dom.js";
import { choiceWords } from "./overview.js";
import { SELECTING } from "./selection.js";

/**
 * @param {PageData} data
 * @param {Chooser} chooser
 */
export function startControls(data, chooser) {
	const state = new Switch("Time", [["", "All time"], ["running", "Running"], ["waiting", "Waiting"]],
		(value) => chooser.choose({ state: value }));
	const code = new Switch("Code", [["", "All code"], ["own", "Own code"]],
		(value) => chooser.choose({ code: value, zoom: [], crowd: [] }));
	const chips = html("span", { class: "chips" });
	const element = byId("controls");
	code.buttons.get("own")?.setAttribute("title", "Time in the kernel, the system's libraries and their headers goes to the function that called them");
	if (data.contexts.some(({ wait }) => wait))
		element.append(state.element);
	if (data.functions.some(({ notMine }) => notMine) && data.functions.some(({ kind }) => kind === "own"))
		element.append(code.element);
	element.append(chips);

	chooser.watch([...SELECTING], () => {
		state.show(chooser.choice.state);
		code.show(chooser.choice.code === "own" ? "own" : "");
		const parts = choiceWords(data, { ...chooser.choice, state: "", code: "" });
		chips.replaceChildren(...parts.map(([words, undo]) =>
			button(`${words} ×`, () => chooser.choose(undo), { class: "chip", "aria-label": `Undo the choice of ${words}` })));
		element.hidden = !element.textContent;
	});
}
