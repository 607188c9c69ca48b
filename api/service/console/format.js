import { h } from "./dom.js";

/** @param {number} value @param {number} [decimals] @returns {string} */
export function number(value, decimals = 0) {
  return value.toLocaleString("en-US", { minimumFractionDigits: decimals, maximumFractionDigits: decimals });
}

/** @param {number} part @param {number} whole @returns {string} */
export function percent(part, whole) {
  return whole > 0 ? `${number((100 * part) / whole, part < whole / 10 ? 2 : 0)}%` : "–";
}

/** @param {Charge} charge @returns {string} */
export function money(charge) {
  return `${number(charge.amount, 2)} ${charge.currency || ""}`.trim();
}

/**
 * The clock where the charge was made, which is the one that it was judged by.
 * @param {string} time
 * @returns {string}
 */
export function when(time) {
  return time.slice(0, 16).replace("T", " ");
}

/** @param {Charge} charge @returns {string} */
export function merchant(charge) {
  return charge.merchant_name || charge.merchant || "unnamed merchant";
}

/** @param {string} word @returns {HTMLElement | null} */
export function badge(word) {
  return word === "unknown" ? null : h("span", { class: `badge ${word}` }, word);
}

/** @param {string} id @returns {string} */
export function chargeLink(id) {
  return `#/charge?${new URLSearchParams({ id })}`;
}
