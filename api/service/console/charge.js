import { call, chargePath } from "./api.js";
import { AMBER, BLUE, RED, axis, plot, timeAxis } from "./charts.js";
import { button, empty, figures, fill, h, section } from "./dom.js";
import { badge, chargeLink, merchant, money, number, when } from "./format.js";
import { chargeTable } from "./table.js";
import { giveVerdict, moveOn, show, worklist } from "./verdicts.js";

/** @param {Citation} citation @returns {citation is Summary} */
function isKept(citation) {
  return !("erased" in citation);
}

/** @param {Charge} charge @returns {Map<string, string>} */
function fieldsOf(charge) {
  const { online, lat, lon } = charge;
  const fields = Object.entries({
    Amount: money(charge),
    "Time of day": charge.time.slice(11, 16),
    Merchant: (charge.merchant || charge.merchant_name) && merchant(charge),
    Category: charge.category,
    Channel: online === undefined ? "" : online ? "online" : "in person",
    Country: charge.country,
    City: charge.city,
    Place: lat === undefined || lon === undefined ? "" : `${lat.toFixed(1)}, ${lon.toFixed(1)}`,
    Kind: charge.kind,
    ...charge.attributes,
  });
  return new Map(fields.map(([name, value]) => [name, value || ""]));
}

/**
 * Amounts and hours are marked only when they are not close.
 * @param {string} field
 * @param {Charge} one
 * @param {Charge} other
 * @returns {boolean}
 */
function differs(field, one, other) {
  if (field === "Amount")
    return one.currency !== other.currency || Math.abs(one.amount - other.amount) > 0.25 * Math.abs(one.amount);
  if (field !== "Time of day") return fieldsOf(one).get(field) !== fieldsOf(other).get(field);
  const apart = Math.abs(Number(one.time.slice(11, 13)) - Number(other.time.slice(11, 13)));
  return Math.min(apart, 24 - apart) > 2;
}

/** @param {Charge} charge @param {Citation[]} citations @returns {HTMLElement} */
function comparison(charge, citations) {
  const precedents = citations.filter(isKept);
  if (precedents.length === 0)
    return empty(citations.length > 0 ? "Its precedents have been erased." : "This card had no past to compare with.");
  const all = [charge, ...precedents.map((precedent) => precedent.charge)].map(fieldsOf);
  const names = [...new Set(all.flatMap((fields) => [...fields.keys()]))].filter((name) =>
    all.some((fields) => fields.get(name)),
  );
  const head = precedents.map((precedent) =>
    h(
      "th",
      { scope: "col" },
      h("a", { href: chargeLink(precedent.charge.id) }, precedent.charge.time.slice(0, 10)),
      ` · ${number(precedent.similarity || 0, 2)} alike`,
    ),
  );
  const rows = names.map((name) => {
    const cells = precedents.map((precedent, index) => {
      const value = all[index + 1].get(name) || "–";
      return h("td", {}, differs(name, charge, precedent.charge) ? h("mark", {}, value) : value);
    });
    return h(
      "tr",
      {},
      h("th", { scope: "row" }, name),
      h("td", {}, h("strong", {}, all[0].get(name) || "–")),
      ...cells,
    );
  });
  return h(
    "table",
    {},
    h("thead", {}, h("tr", {}, h("td", {}), h("th", { scope: "col" }, "This charge"), ...head)),
    h("tbody", {}, ...rows),
  );
}

/** @param {string} id @param {Summary[]} timeline @returns {HTMLElement} */
function timelineChart(id, timeline) {
  /** @param {(summary: Summary) => number} value @param {Summary[]} charges @returns {object[]} */
  const points = (value, charges) =>
    charges.map((summary) => ({ x: Date.parse(summary.charge.time), y: value(summary) }));
  const own = timeline.filter((summary) => summary.charge.id === id);
  const datasets = [
    {
      label: "This charge",
      data: points((s) => s.charge.amount, own),
      backgroundColor: RED,
      pointRadius: 7,
      clip: false,
    },
    { label: "Amount", data: points((s) => s.charge.amount, timeline), backgroundColor: BLUE },
    {
      label: "Score",
      data: points((s) => s.score, timeline),
      borderColor: AMBER,
      backgroundColor: AMBER,
      pointStyle: "crossRot",
      yAxisID: "score",
    },
  ];
  const scales = {
    x: timeAxis((iso) => iso.slice(0, 10)),
    y: axis("amount"),
    score: axis("score", { position: "right", grid: { display: false } }),
  };
  return plot("The card's amounts and scores over time", "scatter", datasets, scales).element;
}

/** @param {Stored} stored @returns {HTMLElement} */
function followUps(stored) {
  const all = [...stored.labels, ...stored.outcomes].sort((a, b) => Date.parse(a.time) - Date.parse(b.time));
  if (all.length === 0) return h("p", { class: "soft" }, "No labels or outcomes yet.");
  const items = all.map(({ time, label, outcome, amount, by, note }) => {
    const what = label === "unknown" ? "label withdrawn" : label || outcome;
    return h(
      "li",
      {},
      `${when(time)} UTC: ${what}`,
      amount !== undefined && ` at ${number(amount, 2)}`,
      by && `, by ${by}`,
      note && h("span", { class: "soft" }, ` – ${note}`),
    );
  });
  return h("ul", { id: "history" }, ...items);
}

/** @param {Stored} stored @returns {HTMLElement} */
function why(stored) {
  const { shadow, similarity } = stored;
  const against = stored.baseline === "cohort" ? "Similarity to other cards" : "Similarity to its past";
  return section(
    "Why",
    figures([
      ["Score", number(stored.score, 1)],
      [against, typeof similarity === "number" ? number(similarity, 2) : "–"],
    ]),
    h("ul", {}, ...stored.reasons.map((reason) => h("li", {}, reason))),
    h(
      "p",
      { class: "soft" },
      `Scored by model ${stored.model}; decided by ${stored.rule ? `the rule "${stored.rule}"` : "its thresholds"}.`,
      shadow && ` The shadow model ${shadow.model} gave ${number(shadow.score, 1)}: ${shadow.decision}.`,
    ),
  );
}

/** @param {URLSearchParams} query @returns {Promise<View>} */
export async function chargeView(query) {
  const id = query.get("id") || "";
  /** @type {[Stored, Context]} */
  const [stored, context] = await Promise.all([call(chargePath(id)), call(`${chargePath(id)}/context`)]);
  const note = h("input", { id: "note", maxlength: "500", autocomplete: "off" });
  /** @param {Verdict} label @returns {Promise<void>} */
  const judge = async (label) => {
    if (await giveVerdict(stored, label, note.value)) moveOn(id, 1);
  };
  const lookalikes = h("div", { id: "lookalikes" });
  const findMore = async () => {
    await fill(lookalikes, async () => {
      /** @type {{charges: Summary[]}} */
      const { charges } = await call(`${chargePath(id)}/similar`);
      return [charges.length > 0 ? chargeTable(charges) : empty("No other card has a charge to compare.")];
    });
    lookalikes.scrollIntoView({ block: "nearest" });
  };
  const frauds = context.similar_frauds.filter(isKept);
  const erased = context.similar_frauds.length - frauds.length;
  const keys = {
    f: () => judge("fraud"),
    g: () => judge("genuine"),
    n: () => note.focus(),
    m: findMore,
    j: () => moveOn(id, 1),
    k: () => moveOn(id, -1),
    Escape: () => show(worklist.link),
  };
  const verdict = h(
    "div",
    { class: "row" },
    h("label", { class: "wide" }, h("span", {}, "Note ", h("kbd", {}, "n")), note),
    button("Fraud", keys.f, { key: "f", kind: "fraud" }),
    button("Genuine", keys.g, { key: "g", kind: "genuine" }),
    button("Skip", keys.j, { key: "j" }),
  );
  return {
    content: [
      h(
        "h1",
        {},
        `${money(stored.charge)} at ${merchant(stored.charge)} `,
        badge(stored.decision),
        " ",
        badge(stored.label),
      ),
      h("p", { class: "soft" }, `${when(stored.charge.time)} · ${id}`),
      h("div", { class: "columns" }, why(stored), section("Verdict", verdict, h("p", {}), followUps(stored))),
      section("Beside its precedents", comparison(stored.charge, context.precedents)),
      section("This card", timelineChart(id, context.timeline)),
      section(
        "Similar known frauds",
        frauds.length > 0 && chargeTable(frauds),
        frauds.length + erased === 0 && h("p", { class: "soft" }, "It resembled none when it was scored."),
        erased > 0 && h("p", { class: "soft" }, `${erased} erased.`),
      ),
      section("Other cards", button("More like this one", findMore, { key: "m" }), lookalikes),
    ],
    keys,
  };
}
