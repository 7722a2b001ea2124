// Reads what data.c wrote.
import { html } from "./dom.js";

/** @param {string} base64 */
function bytesOf(base64) {
	const text = atob(base64);
	const bytes = new Uint8Array(text.length);
	for (let i = 0; i < text.length; i++)
		bytes[i] = text.charCodeAt(i);
	return bytes;
}

/**
 * See struct packed_column. Returns where the column ends.
 * @param {Uint8Array} bytes
 * @param {number} at
 * @param {Column} column
 */
function readColumn(bytes, at, column) {
	/** @param {number} bits How many of the first byte's lowest bits are no part of it. */
	const number = (bits) => {
		let value = (bytes[at] & 127) >> bits;
		for (let unit = 128 >> bits; bytes[at++] > 127; unit *= 128)
			value += (bytes[at] & 127) * unit;
		return value;
	};
	for (let i = 0; i < column.length; i++) {
		const repeats = bytes[at] & 1;
		column[i] = number(1);
		if (repeats)
			column.fill(column[i], i, (i += number(0)) + 1);
	}
	return at;
}

/**
 * @param {Element} holder
 * @returns {Promise<Tree<PictureData>>}
 */
async function readTree(holder) {
	/** @type {PictureData} */
	const data = JSON.parse(holder.querySelector(".data")?.textContent ?? "");
	const packed = new Blob([...holder.querySelectorAll(".columns")].map((piece) => bytesOf(piece.textContent)));
	const unpacked = new Response(packed.stream().pipeThrough(new DecompressionStream("deflate")));
	const bytes = new Uint8Array(await unpacked.arrayBuffer());
	/** @type {Columns} */
	const columns = {};
	let at = 0;
	for (const [name, length, isWide] of data.columns) {
		columns[name] = isWide ? new Float64Array(length) : new Uint32Array(length);
		at = readColumn(bytes, at, columns[name]);
	}
	return { data, columns };
}

/**
 * @param {Column} up How far before each node its parent is.
 */
export function parentsOf(up) {
	return up.map((distance, node) => node - distance);
}

/**
 * Runs the start of a picture or a page, and then says on the root element how it went.
 * @param {(...trees: Tree<any>[]) => void} start
 */
export async function startWith(start) {
	try {
		start(...await Promise.all([...document.querySelectorAll(".tree")].map(readTree)));
		document.documentElement.classList.add("ready");
	} catch (error) {
		document.querySelector("#top")?.after(html("p", { class: "verdict error" },
			`This page could not start: the file may be cut short, or the browser older than 2023. (${error})`));
		document.documentElement.classList.add("failed");
		throw error;
	}
}
