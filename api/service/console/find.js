import { call } from "./api.js";
import { button, empty, fill, form, h, section } from "./dom.js";
import { chargeLink } from "./format.js";
import { chargeTable } from "./table.js";
import { show } from "./verdicts.js";

/** @returns {Promise<View>} */
export async function findView() {
  const id = h("input", { id: "charge-id", required: "", autocomplete: "off" });
  // It has no name and is never put in the address, so it stays out of the browser's history.
  const card = h("input", { id: "card", required: "", autocomplete: "off" });
  const results = h(
    "section",
    {},
    empty("Find a charge, then use “More like this one” to look for it on other cards."),
  );

  /** @param {string} value @param {string} cursor @returns {Promise<void>} */
  const list = (value, cursor) =>
    fill(results, async () => {
      /** @type {{charges: Summary[], cursor: string | null}} */
      const page = await call(`/v1/cards/charges${cursor && `?cursor=${cursor}`}`, { card: value });
      if (page.charges.length === 0) return [empty("This card has no stored charges.")];
      const older = page.cursor;
      return [chargeTable(page.charges), ...(older ? [button("Older", () => list(value, older))] : [])];
    });
  /**
   * @param {string} title
   * @param {HTMLInputElement} input
   * @param {() => void} submit
   * @returns {HTMLElement}
   */
  const search = (title, input, submit) =>
    form(submit, h("label", { class: "wide" }, title, input), h("button", { class: "primary" }, "Find"));
  const byCard = () => {
    list(card.value, "");
    card.value = "";
  };
  return {
    content: [
      h("h1", {}, "Find"),
      h(
        "div",
        { class: "columns" },
        section(
          "A charge",
          search("Charge id", id, () => show(chargeLink(id.value.trim()))),
        ),
        section("A card's charges", search("Card, as the issuer sends it", card, byCard)),
      ),
      results,
    ],
    keys: { "/": () => id.focus() },
  };
}
