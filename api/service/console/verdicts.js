// Giving and taking back verdicts, and the order in which the queue is worked through.

import { call } from "./api.js";
import { button, notify } from "./dom.js";
import { chargeLink, merchant, money } from "./format.js";

/** The page of the queue that was last shown. */
export const worklist = { ids: /** @type {string[]} */ ([]), link: "#/queue" };

/** @type {{id: string, was: Verdict}[]} */
const given = [];
let busy = false;

/** @param {string} id @param {Verdict} label @param {string} note @returns {Promise<boolean>} */
async function send(id, label, note) {
  if (busy) return false;
  busy = true;
  return call("/v1/labels", { id, label, note })
    .then(() => true)
    .catch((error) => {
      notify(`Not saved: ${error.message}`);
      return false;
    })
    .finally(() => {
      busy = false;
    });
}

/**
 * Shows a view afresh, even if it is the present one.
 * @param {string} link
 * @returns {void}
 */
export function show(link) {
  if (location.hash === link) window.dispatchEvent(new HashChangeEvent("hashchange"));
  else location.hash = link;
}

/** @returns {Promise<void>} */
export async function undo() {
  const last = given[given.length - 1];
  if (!last || !(await send(last.id, last.was, "undone"))) return;
  given.pop();
  notify("Verdict undone.");
  show(chargeLink(last.id));
}

/**
 * @param {Summary} summary
 * @param {Verdict} label
 * @param {string} note
 * @returns {Promise<boolean>}
 */
export async function giveVerdict(summary, label, note) {
  if (!(await send(summary.charge.id, label, note))) return false;
  given.push({ id: summary.charge.id, was: summary.label });
  notify(
    `${money(summary.charge)} at ${merchant(summary.charge)} is marked ${label}.`,
    button("Undo", undo, { key: "u" }),
  );
  return true;
}

/** @param {string} id @param {number} step @returns {void} */
export function moveOn(id, step) {
  const at = worklist.ids.indexOf(id);
  const next = worklist.ids[at + step];
  if (at < 0) show(chargeLink(id));
  else show(next ? chargeLink(next) : worklist.link);
}
