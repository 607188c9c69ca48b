// Signs in, picks the view for the address, and passes keys to it.

import { ApiError, call, isSignedIn, setKey } from "./api.js";
import { chargeView } from "./charge.js";
import { dropHiddenCharts } from "./charts.js";
import { button, empty, failure, form, h, notify } from "./dom.js";
import { findView } from "./find.js";
import { healthView } from "./health.js";
import { queueView } from "./queue.js";
import { thresholdsView } from "./thresholds.js";
import { show, undo } from "./verdicts.js";

/** @type {Map<string, (query: URLSearchParams) => Promise<View>>} */
const VIEWS = new Map([
  ["queue", queueView],
  ["find", findView],
  ["thresholds", thresholdsView],
  ["health", healthView],
  ["charge", chargeView],
]);
const REFRESH_MS = 10000;

const main = /** @type {HTMLElement} */ (document.querySelector("main"));
const nav = /** @type {HTMLElement} */ (document.querySelector("nav"));
/** @type {View} */
let current = { content: [] };

/** @param {View} view @returns {void} */
function present(view) {
  current = view;
  main.replaceChildren(...view.content);
}

/** @param {string} complaint @returns {void} */
function signIn(complaint) {
  setKey(null);
  notify();
  nav.hidden = true;
  const key = h("input", { id: "key", type: "password", required: "", autocomplete: "off" });
  const submit = async () => {
    setKey(key.value.trim());
    try {
      await call("/v1/status");
      render();
    } catch (error) {
      const status = error instanceof ApiError ? error.status : 0;
      signIn(
        status === 401
          ? "That key is not known."
          : status === 403
            ? "That is a scoring key, which may not read charges."
            : "The service cannot be reached.",
      );
    }
  };
  const fields = form(
    submit,
    h("label", { class: "wide" }, "Analyst key", key),
    h("button", { class: "primary" }, "Sign in"),
  );
  present({
    content: [
      h(
        "section",
        { class: "narrow" },
        h("h1", {}, "Sign in"),
        fields,
        complaint && h("p", { class: "failure", role: "alert" }, complaint),
      ),
    ],
  });
  key.focus();
}

/**
 * @param {boolean} [quietly] Whether the present view stays up meanwhile.
 * @returns {Promise<void>}
 */
async function render(quietly = false) {
  if (!isSignedIn()) return signIn("");
  const [asked, query] = location.hash.slice(2).split("?");
  const name = VIEWS.has(asked) ? asked : "queue";
  nav.hidden = false;
  nav
    .querySelectorAll("a")
    .forEach((link) =>
      link.hash === `#/${name}` ? link.setAttribute("aria-current", "page") : link.removeAttribute("aria-current"),
    );
  // Without keys, so that one pressed twice does not judge a charge that has not been seen.
  if (!quietly) present({ content: [empty("Loading…")] });
  const waiting = current;
  try {
    const view = await (VIEWS.get(name) || queueView)(new URLSearchParams(query));
    if (current === waiting) present(view);
  } catch (error) {
    if (error instanceof ApiError && error.status === 401) return signIn("The key is no longer valid.");
    if (current === waiting)
      present({
        content: [
          h(
            "section",
            {},
            failure(error),
            h(
              "p",
              { class: "state" },
              button("Try again", () => render()),
            ),
          ),
        ],
      });
  }
  dropHiddenCharts();
  if (!quietly) main.focus({ preventScroll: true });
}

/** @param {KeyboardEvent} event @returns {void} */
function onKey(event) {
  const target = /** @type {HTMLElement} */ (event.target);
  if (event.ctrlKey || event.metaKey || event.altKey || !isSignedIn()) return;
  if (target.matches("input, select")) {
    if (event.key === "Escape" || (event.key === "Enter" && !target.closest("form")))
      main.focus({ preventScroll: true });
    return;
  }
  if ((event.key === "Enter" && target.matches("a, button")) || (event.repeat && !"jk".includes(event.key))) return;
  const link = nav.querySelectorAll("a")[Number(event.key) - 1];
  const action = link ? () => show(link.hash) : { u: undo, ...current.keys }[event.key];
  if (!action) return;
  event.preventDefault();
  action();
}

document.addEventListener("keydown", onKey);
window.addEventListener("hashchange", () => render());
/** @type {HTMLElement} */ (document.getElementById("sign-out")).addEventListener("click", () => signIn(""));
setInterval(() => current.refreshes && render(true), REFRESH_MS);
render();
