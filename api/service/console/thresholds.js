import { call } from "./api.js";
import { BLUE, GREY, RED, axis, plot } from "./charts.js";
import { empty, figures, h, section } from "./dom.js";
import { number, percent } from "./format.js";

/** @param {number[]} counts @param {number} [from] @returns {number} */
function total(counts, from = 0) {
  return counts.slice(from).reduce((sum, count) => sum + count, 0);
}

/** @param {number[]} others @param {number[]} frauds @returns {string} */
function describeGap(others, frauds) {
  const lowestFraud = frauds.findIndex((count) => count > 0);
  if (lowestFraud < 0) return "No charge is labelled fraud yet, so there is no gap to see.";
  const othersEnd = others.map((count) => count > 0).lastIndexOf(true) + 1;
  if (othersEnd <= lowestFraud)
    return `There is a gap: every other charge scores below ${othersEnd}, and every labelled fraud at least ${lowestFraud}.`;
  return `There is no gap: labelled fraud scores as low as ${lowestFraud}, and other charges as high as ${othersEnd - 1}.`;
}

/**
 * @param {Chart} chart
 * @param {number} score
 * @param {string} name
 * @param {boolean} movable
 * @returns {void}
 */
function drawThreshold(chart, score, name, movable) {
  const { ctx, chartArea } = chart;
  const x = chart.scales.x.getPixelForValue(score);
  ctx.save();
  ctx.strokeStyle = ctx.fillStyle = movable ? "#17202b" : GREY;
  ctx.lineWidth = movable ? 3 : 1;
  ctx.setLineDash(movable ? [] : [4, 4]);
  ctx.beginPath();
  ctx.moveTo(x, chartArea.top);
  ctx.lineTo(x, chartArea.bottom);
  ctx.stroke();
  ctx.fillText(name, x + 6, chartArea.top + (movable ? 12 : 28));
  ctx.restore();
}

/** @returns {Promise<View>} */
export async function thresholdsView() {
  /** @type {[Scores, Status]} */
  const [scores, status] = await Promise.all([call("/v1/scores"), call("/v1/status")]);
  const title = h("h1", {}, "Thresholds");
  if (scores.days.length === 0)
    return { content: [title, h("section", {}, empty("No charges have been scored yet."))] };
  const others = scores.charges.map((count, bin) => count - scores.frauds[bin]);
  const top = scores.charges.length - 1;
  const slider = h("input", {
    id: "threshold",
    type: "range",
    min: "0",
    max: String(top),
    value: String(Math.round(status.thresholds.review || 20)),
  });
  const outcome = h("div", { id: "outcome", "aria-live": "polite" });

  /**
   * @param {string} label
   * @param {number[]} counts
   * @param {string} backgroundColor
   * @returns {object}
   */
  const bars = (label, counts, backgroundColor) => ({
    label,
    backgroundColor,
    barPercentage: 1,
    data: counts.map((count, bin) => ({ x: bin + 0.5, y: count || null })),
  });
  const afterDraw = (/** @type {Chart} */ chart) => {
    for (const [name, score] of Object.entries(status.thresholds))
      if (score !== null) drawThreshold(chart, score, name, false);
    drawThreshold(chart, slider.valueAsNumber, slider.value, true);
  };
  const ticks = {
    callback: (/** @type {number} */ value) => (Number.isInteger(Math.log10(value)) ? number(value) : null),
  };
  const scales = {
    x: axis(`score (the last bar holds all above ${top})`, {
      min: 0,
      max: top + 1,
      offset: false,
      grid: { display: false },
      ticks: { stepSize: 10 },
    }),
    y: axis("charges", { type: "logarithmic", beginAtZero: false, min: 0.5, ticks }),
  };
  const datasets = [bars("Other charges", others, BLUE), bars("Labelled fraud", scores.frauds, RED)];
  const { element, chart } = plot("How many charges had each score", "bar", datasets, scales, {
    plugins: [{ id: "thresholds", afterDraw }],
  });
  element.classList.add("tall", "draggable");

  const describe = () => {
    const from = slider.valueAsNumber;
    const caught = total(scores.frauds, from);
    outcome.replaceChildren(
      figures([
        ["Threshold", slider.value],
        ["Alerts a day", number(total(scores.charges, from) / scores.days.length, 1)],
        ["Of all charges", percent(total(scores.charges, from), total(scores.charges))],
        [
          "Labelled fraud caught",
          `${number(caught)} of ${number(total(scores.frauds))} (${percent(caught, total(scores.frauds))})`,
        ],
      ]),
    );
  };
  const update = () => {
    describe();
    chart.draw();
  };
  const drag = (/** @type {PointerEvent} */ event) => {
    if (event.buttons !== 1) return;
    slider.value = String(Math.round(chart.scales.x.getValueForPixel(event.offsetX)));
    update();
  };
  slider.addEventListener("input", update);
  element.addEventListener("pointerdown", drag);
  element.addEventListener("pointermove", drag);
  describe();
  return {
    content: [
      title,
      section(
        `Scores on the last ${scores.days.length} days with charges`,
        h("p", {}, describeGap(others, scores.frauds)),
        element,
      ),
      section(
        "What a threshold would have done",
        outcome,
        h("label", {}, "Drag this, or the line above. It changes nothing in the service.", slider),
      ),
    ],
  };
}
