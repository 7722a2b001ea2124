// Elements are only ever given text, never markup, so a name stays a name.

const SVG = "http://www.w3.org/2000/svg";
const HTML = "http://www.w3.org/1999/xhtml";

function make(namespace, tag, attributes, ...children) {
	const element = document.createElementNS(namespace, tag);
	for (const [name, value] of Object.entries(attributes))
		element.setAttribute(name, value);
	element.append(...children);
	return element;
}

const html = (...parts) => make(HTML, ...parts);
const svg = (...parts) => make(SVG, ...parts);

const countText = (count) => count.toLocaleString("en-US");

function percentText(share) {
	return share > 0 && share < 0.00005 ? "<0.01%" : `${(100 * share).toFixed(2)}%`;
}

function amountText(scale, weight) {
	if (!scale.isClock)
		return `${countText(weight)} ${weight === 1 ? scale.noun.replace(/^samples$/, "sample") : scale.noun}`;
	const ms = weight / 1e6;
	return ms >= 100 || !weight ? `${(ms / 1000).toFixed(2)} s` : `${+ms.toPrecision(3)} ms`;
}

// Whether a name holds the query, in any case, as text or as a pattern.
function matcher(query) {
	const text = query.toLowerCase();
	let pattern = null;
	try {
		pattern = new RegExp(query, "i");
	} catch {
		// "operator[" is no pattern, but is still text.
	}
	return (name) => name.toLowerCase().includes(text) || pattern?.test(name) === true;
}
