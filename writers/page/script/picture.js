// A flame graph whose tree profkit has made: an svg file, or that of a difference.
import { BoxTree } from "./boxes.js";
import { Chooser } from "./choice.js";
import { parentsOf } from "./data.js";
import { byId, svg } from "./dom.js";
import { Flame } from "./flame.js";
import { differencePainter, profilePainter } from "./painter.js";
import { Stacks } from "./stacks.js";

// As in flame.css.
const BAR_PX = 64;

/**
 * A file of its own fills the window, and its tools stay in sight.
 * @param {Flame} flame
 */
function fillWindow(flame) {
	const root = document.documentElement;
	const top = flame.element.y.baseVal.value;
	const holder = svg("foreignObject", { y: top, width: "100%", height: BAR_PX }, flame.bar);
	root.setAttribute("width", "100%");
	root.append(holder);
	flame.element.setAttribute("y", `${top + BAR_PX}`);
	flame.resized = (px) => root.setAttribute("height", `${top + BAR_PX + px}`);
	addEventListener("scroll", () => holder.setAttribute("y", `${Math.max(top, scrollY)}`));
}

/**
 * @param {PictureData | DifferenceData} data
 * @param {Columns} columns
 */
export function startPicture(data, { up, func, self, waiting, before }) {
	const chooser = new Chooser();
	const tree = new BoxTree(new Stacks(parentsOf(up), func, self, waiting), false);
	const painter = "verdicts" in data
		? differencePainter(data, before, self.map((both, node) => both - before[node]), tree)
		: profilePainter(data);
	const flame = new Flame(data.functions, chooser, painter, tree);
	if (document.documentElement instanceof SVGElement)
		fillWindow(flame);
	else
		byId("flame").before(flame.bar);
	// The names in the table of a difference.
	for (const name of document.querySelectorAll("button.name"))
		name.addEventListener("click", () => {
			chooser.choose({ search: name.textContent, zoom: [], crowd: [] });
			byId("stacks").scrollIntoView();
		});
	chooser.watch(["zoom", "crowd", "search"], () => flame.show());
	addEventListener("keydown", ({ key }) => key === "Escape" && flame.reset.click());
}
