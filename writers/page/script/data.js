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
 * Each number has seven bits to a byte, the lowest first. Returns where the column ends.
 * @param {Uint8Array} bytes
 * @param {number} at
 * @param {Column} column
 */
function readColumn(bytes, at, column) {
	for (let i = 0; i < column.length; i++) {
		let value = 0, unit = 1;
		for (; bytes[at] > 127; unit *= 128)
			value += (bytes[at++] - 128) * unit;
		column[i] = value + bytes[at++] * unit;
	}
	return at;
}

/** @returns {Promise<{data: PictureData, columns: Columns}>} */
async function readData() {
	/** @type {PictureData} */
	const data = JSON.parse(document.querySelector(".data")?.textContent ?? "");
	const packed = new Blob([...document.querySelectorAll(".columns")].map((piece) => bytesOf(piece.textContent)));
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
 * @param {(data: any, columns: Columns) => void} start
 */
export async function startWith(start) {
	try {
		const { data, columns } = await readData();
		start(data, columns);
		document.documentElement.classList.add("ready");
	} catch (error) {
		document.querySelector("#top")?.after(html("p", { class: "verdict error" },
			`This page could not start: the file may be cut short, or the browser older than 2023. (${error})`));
		document.documentElement.classList.add("failed");
		throw error;
	}
}
