// Elements are only ever given text, never markup, so a name stays a name.

/** @typedef {Record<string, string | number | boolean | undefined>} Attributes */
/** @typedef {Node | string} Child */

/**
 * An attribute that is false or undefined is left out.
 * @param {string} namespace
 * @param {string} tag
 * @param {Attributes} attributes
 * @param {Child[]} children
 */
function createElement(namespace, tag, attributes, children) {
	const element = document.createElementNS(namespace, tag);
	for (const [name, value] of Object.entries(attributes))
		if (value !== undefined && value !== false)
			element.setAttribute(name, value === true ? "" : `${value}`);
	element.append(...children);
	return element;
}

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Attributes} attributes
 * @param {Child[]} children
 */
export function html(tag, attributes = {}, ...children) {
	return /** @type {HTMLElementTagNameMap[Tag]} */ (
		createElement("http://www.w3.org/1999/xhtml", tag, attributes, children));
}

/**
 * @template {keyof SVGElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Attributes} attributes
 * @param {Child[]} children
 */
export function svg(tag, attributes = {}, ...children) {
	return /** @type {SVGElementTagNameMap[Tag]} */ (
		createElement("http://www.w3.org/2000/svg", tag, attributes, children));
}

/**
 * @param {Child} label
 * @param {() => void} action
 * @param {Attributes} attributes
 */
export function button(label, action, attributes = {}) {
	const element = html("button", { type: "button", ...attributes }, label);
	element.onclick = action;
	return element;
}

/**
 * @param {string} label
 * @param {string} placeholder
 * @param {(text: string) => void} typed
 */
export function searchField(label, placeholder, typed) {
	const input = html("input", { type: "search", "aria-label": label, placeholder, spellcheck: "false" });
	input.oninput = () => typed(input.value);
	// Escape clears the field, in every browser, and does nothing else.
	input.onkeydown = (event) => {
		if (event.key !== "Escape")
			return;
		event.stopPropagation();
		typed((input.value = ""));
	};
	return input;
}

/**
 * A row of buttons of which one is pressed.
 * @template Value
 */
export class Switch {
	/**
	 * @param {string} label
	 * @param {[Value, string][]} options
	 * @param {(value: Value) => void} picked
	 */
	constructor(label, options, picked) {
		this.buttons = new Map(options.map(([value, text]) => [value, button(text, () => picked(value))]));
		this.element = html("span", { class: "switch", role: "group", "aria-label": label }, ...this.buttons.values());
	}

	/** @param {Value} current */
	show(current) {
		for (const [value, element] of this.buttons)
			element.setAttribute("aria-pressed", `${value === current}`);
	}
}

/**
 * One that profkit always writes.
 * @param {string} id
 */
export function byId(id) {
	return /** @type {HTMLElement} */ (document.getElementById(id));
}
