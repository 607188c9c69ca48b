import { h } from "./dom.js";

export const BLUE = "#0b5cad";
export const RED = "#c8401c";
export const AMBER = "#b57400";
export const GREY = "#6b7785";

/** @type {Chart[]} */
const drawn = [];

/**
 * @param {string} description For those who cannot see it.
 * @param {string} type
 * @param {object[]} datasets
 * @param {object} scales
 * @param {object} [more] Further Chart.js configuration.
 * @returns {{element: HTMLElement, chart: Chart}}
 */
export function plot(description, type, datasets, scales, more = {}) {
  const canvas = h("canvas", { role: "img", "aria-label": description });
  const element = h("div", { class: "chart" }, canvas);
  const plugins = { legend: { labels: { boxWidth: 12 } } };
  const options = { animation: false, maintainAspectRatio: false, scales, plugins };
  const chart = new Chart(canvas, { type, data: { datasets }, options, ...more });
  drawn.push(chart);
  return { element, chart };
}

/** @param {string} text @param {object} [more] @returns {object} */
export function axis(text, more = {}) {
  return { type: "linear", beginAtZero: true, title: { display: true, text }, ...more };
}

/**
 * An axis of milliseconds.
 * @param {(iso: string) => string} label
 * @param {object} [more]
 * @returns {object}
 */
export function timeAxis(label, more = {}) {
  const callback = (/** @type {number} */ ms) => label(new Date(ms).toISOString());
  return { type: "linear", bounds: "data", grid: { display: false }, ticks: { maxTicksLimit: 7, callback }, ...more };
}

/**
 * Frees the charts that are no longer on the page.
 * @returns {void}
 */
export function dropHiddenCharts() {
  for (const chart of drawn.splice(0)) {
    if (chart.ctx.canvas.isConnected) drawn.push(chart);
    else chart.destroy();
  }
}
