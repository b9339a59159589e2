// Draws each figure at the width of its container, with a tooltip for the point under the pointer.

import { drawChart } from "#draw/chart.js";
import { markup } from "#draw/markup.js";

/** @import { Chart } from "#draw/chart.js" */
/** @import { Figure, HoverPoint } from "#draw/svg.js" */

const MAX_HOVER_DISTANCE = 14;
const MIN_PLOT_WIDTH = 280;

/** @type {((width: number) => Figure)[]} */
const drawCallbacks = [];

export function clearPlots() {
  drawCallbacks.length = 0;
}

/**
 * Returns an empty container, which `drawPlots` fills once its width is known.
 * @param {(width: number) => Figure} drawFigure
 */
export function registerPlot(drawFigure) {
  return markup`<div class="plot" data-index="${drawCallbacks.push(drawFigure) - 1}"></div>`;
}

/** @param {Chart[]} charts */
export function renderCharts(charts) {
  const renderFigure = (chart) =>
    markup`<figure><h4>${chart.title}</h4>${registerPlot((width) => drawChart(chart, width))}
      <figcaption>${chart.caption}</figcaption></figure>`;
  return markup`<div class="chart-grid">${charts.map(renderFigure)}</div>`;
}

/** @type {(container: HTMLElement, points: HoverPoint[], event: MouseEvent) => HoverPoint | null} */
function findHoveredPoint(container, points, { clientX, clientY }) {
  const { left, top } = container.getBoundingClientRect();
  const computeDistance = ({ x, y }) => Math.hypot(left + x - clientX, top + y - clientY);
  const nearest = points.reduce((a, b) => (computeDistance(b) <= computeDistance(a) ? b : a), points[0]);
  return nearest && computeDistance(nearest) <= MAX_HOVER_DISTANCE ? nearest : null;
}

/** @type {(container: HTMLElement, points: HoverPoint[], tooltip: HTMLElement) => void} */
function setPointerHandlers(container, points, tooltip) {
  container.onpointermove = (event) => {
    const point = findHoveredPoint(container, points, event);
    tooltip.hidden = !point;
    tooltip.textContent = point?.label ?? "";
    tooltip.style.left = `${Math.max(0, Math.min(event.clientX + 12, innerWidth - tooltip.offsetWidth - 20))}px`;
    tooltip.style.top = `${event.clientY - 32}px`;
    container.style.cursor = point?.onClick ? "pointer" : "";
  };
  container.onpointerleave = () => {
    tooltip.hidden = true;
  };
  container.onclick = (event) => findHoveredPoint(container, points, event)?.onClick?.();
}

/** Draws the plots that are new or whose width has changed. */
export function drawPlots() {
  const tooltip = document.getElementById("tooltip");
  tooltip.hidden = true;
  const containers = /** @type {HTMLElement[]} */ ([...document.querySelectorAll(".plot")]);
  // Reading all widths before any write avoids one reflow per plot.
  const widths = containers.map((container) => container.clientWidth);
  for (const [index, container] of containers.entries()) {
    if (container.dataset.width === String(widths[index])) continue;
    const { svg, points } = drawCallbacks[container.dataset.index](Math.max(widths[index], MIN_PLOT_WIDTH));
    container.dataset.width = String(widths[index]);
    container.innerHTML = svg.source;
    setPointerHandlers(container, points, tooltip);
  }
}
