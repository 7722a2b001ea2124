// Keeps what the reader works with where it is, and in sight.
/** @import { Chooser } from "./choice.js" */

/** Between an element and what would cover it. */
const CLEARANCE_PX = 8;

/**
 * Makes a change after which the element, or the nearest one around it that is left, is where it was.
 * @param {Element | null} used
 * @param {() => void} change
 */
function holdStill(used, change) {
	const parts = /** @type {HTMLElement[]} */ ([...document.body.children]);
	const around = [];
	for (let at = used; at; at = at.parentElement)
		if (at instanceof HTMLElement)
			around.push({ element: at, top: at.getBoundingClientRect().top });
	// What lies above must not shrink, since the window cannot scroll past the top to make up for that.
	const above = used?.closest("#details") ? 0 : parts.findIndex((part) => part.contains(used));
	const heights = parts.map((part, i) => (i < above ? `${part.getBoundingClientRect().height}px` : ""));
	const { style } = document.documentElement;
	style.minHeight = `${scrollY + innerHeight}px`;
	parts.forEach((part, i) => (part.style.minHeight = heights[i]));
	change();
	const anchor = around.find(({ element }) => element.getClientRects().length);
	const wanted = scrollY + (anchor ? anchor.element.getBoundingClientRect().top - anchor.top : 0);
	style.minHeight = `${wanted + innerHeight}px`;
	scrollTo(scrollX, wanted);
}

/** A browser takes an element for visible even where a bar or the panel covers it. */
function revealFocus() {
	const focused = document.activeElement;
	if (!focused || focused === document.body || focused.closest("#details, #controls"))
		return;
	const { top, bottom } = focused.getBoundingClientRect();
	const bars = [...document.querySelectorAll("#controls, .flame-bar")].filter((bar) =>
		getComputedStyle(bar).position === "sticky" && !bar.contains(focused) && bar.parentElement?.contains(focused) &&
		bar.compareDocumentPosition(focused) & Node.DOCUMENT_POSITION_FOLLOWING);
	const ceiling = bars.reduce((sum, bar) => sum + bar.getBoundingClientRect().height, 0);
	const floor = document.querySelector("#details:not([hidden])")?.getBoundingClientRect().top ?? innerHeight;
	if (top < ceiling)
		scrollBy(0, top - ceiling - CLEARANCE_PX);
	else if (bottom > floor)
		scrollBy(0, bottom - floor + CLEARANCE_PX);
}

/** @param {Chooser} chooser */
export function keepInSight(chooser) {
	/** @type {Element | null} */
	let used = null;
	for (const type of ["pointerdown", "keydown"])
		addEventListener(type, ({ target }) => (used = /** @type {Element} */ (target)), true);
	chooser.apply = (change) => holdStill(used, change);
	addEventListener("resize", () => {
		for (const part of /** @type {HTMLElement[]} */ ([document.documentElement, ...document.body.children]))
			part.style.minHeight = "";
	});
	addEventListener("keydown", ({ key, target }) => {
		if (key === "Tab" || (key.startsWith("Arrow") && target instanceof SVGElement))
			requestAnimationFrame(revealFocus);
	});
	// What else stays in sight lies below the controls.
	for (const controls of document.querySelectorAll("#controls"))
		new ResizeObserver(() => document.body.style.setProperty("--controls", `${controls.getBoundingClientRect().height}px`)).observe(controls);
}
