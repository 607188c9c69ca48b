// Builds elements. Text is only ever appended as text, so nothing from a charge can become markup.

/** @typedef {Node | string | false | null | undefined} Child */

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Record<string, string>} attributes
 * @param {...Child} children
 * @returns {HTMLElementTagNameMap[Tag]}
 */
export function h(tag, attributes, ...children) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  for (const child of children) if (child) element.append(child);
  return element;
}

/** @param {string} title @param {...Child} children @returns {HTMLElement} */
export function section(title, ...children) {
  return h("section", {}, h("h2", {}, title), ...children);
}

/**
 * @param {string} text
 * @param {() => void} action
 * @param {{key?: string, kind?: string}} look
 * @returns {HTMLButtonElement}
 */
export function button(text, action, { key, kind = "" } = {}) {
  const element = h("button", { type: "button", class: kind }, text, key && " ", key && h("kbd", {}, key));
  element.addEventListener("click", action);
  return element;
}

/** @param {() => void} submit @param {...Child} children @returns {HTMLFormElement} */
export function form(submit, ...children) {
  const element = h("form", {}, ...children);
  element.addEventListener("submit", (event) => {
    event.preventDefault();
    submit();
  });
  return element;
}

/** @param {string} text @returns {HTMLElement} */
export function empty(text) {
  return h("p", { class: "state" }, text);
}

/** @param {unknown} error @returns {HTMLElement} */
export function failure(error) {
  return h("p", { class: "state failure", role: "alert" }, error instanceof Error ? error.message : String(error));
}

/**
 * Shows that something is loading, and then what came, or why nothing did.
 * @param {HTMLElement} place
 * @param {() => Promise<Node[]>} load
 * @returns {Promise<void>}
 */
export async function fill(place, load) {
  const waiting = empty("Loading…");
  place.replaceChildren(waiting);
  const content = await load().catch((error) => [failure(error)]);
  if (waiting.parentNode === place) place.replaceChildren(...content);
}

/** @param {[string, string][]} pairs @returns {HTMLElement} */
export function figures(pairs) {
  return h(
    "dl",
    { class: "figures" },
    ...pairs.map(([name, value]) => h("div", {}, h("dt", {}, name), h("dd", {}, value))),
  );
}

/** @param {...Child} children @returns {void} */
export function notify(...children) {
  const notice = /** @type {HTMLElement} */ (document.getElementById("notice"));
  notice.replaceChildren(...h("div", {}, ...children).childNodes);
}
