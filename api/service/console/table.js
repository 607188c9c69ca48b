import { h } from "./dom.js";
import { badge, chargeLink, merchant, money, number, when } from "./format.js";

/**
 * Charges by card, the cards in order of their first charge.
 * @param {Summary[]} charges
 * @returns {Summary[][]}
 */
export function byCard(charges) {
  /** @type {Map<number | undefined, Summary[]>} */
  const groups = new Map();
  for (const summary of charges) groups.set(summary.group, [...(groups.get(summary.group) || []), summary]);
  return [...groups.values()];
}

/** @param {Summary} summary @param {string} card @returns {HTMLElement} */
function row(summary, card) {
  const { charge, similarity } = summary;
  return h(
    "tr",
    {},
    h("td", { class: "soft whole" }, card),
    h("td", { class: "number" }, h("strong", {}, number(summary.score, 1))),
    h("td", { class: "whole" }, badge(summary.decision), " ", badge(summary.label)),
    h("td", { class: "whole" }, when(charge.time)),
    h("td", { class: "number" }, money(charge)),
    h("td", {}, h("a", { href: chargeLink(charge.id) }, merchant(charge))),
    h(
      "td",
      { class: "soft" },
      similarity !== undefined && `${number(similarity, 2)} alike; `,
      summary.reasons.join("; "),
    ),
  );
}

/** @param {Summary[]} charges @returns {HTMLTableElement} */
export function chargeTable(charges) {
  const titles = [
    charges.some((summary) => summary.group !== undefined) ? "Card" : "",
    "Score",
    "Decision",
    "Time",
    "Amount",
    "Merchant",
    "Why",
  ];
  const head = titles.map((title) =>
    h("th", { scope: "col", class: ["Score", "Amount"].includes(title) ? "number" : "" }, title),
  );
  const groups = byCard(charges).map((group) => {
    const card = group[0].group === undefined ? "" : `${group.length} on a card`;
    return h("tbody", {}, ...group.map((summary, index) => row(summary, index === 0 ? card : "")));
  });
  return h("table", {}, h("thead", {}, h("tr", {}, ...head)), ...groups);
}
