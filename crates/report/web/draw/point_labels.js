// Positions labels beside the points of a scatter plot.

import { drawText } from "#draw/svg.js";
import { estimateTextWidth, truncateText } from "#draw/text_layout.js";

/** @import { Content } from "#draw/markup.js" */
/** @import { HoverPoint } from "#draw/svg.js" */

/** @typedef {{left: number, right: number, top: number, bottom: number}} Bounds */

const LABEL_SIZE = 11;
const MAX_LABEL_WIDTH = 110;

/**
 * Labels `targets` greedily, skipping one whose label would cover another label or more than one of `points`.
 * @type {(targets: HoverPoint[], points: HoverPoint[], bounds: Bounds) => Content}
 */
export function drawPointLabels(targets, points, bounds) {
  const occupiedBoxes = [];
  const countCoveredPoints = (box) =>
    points.filter(({ x, y }) => box.left - 3 < x && x < box.right + 3 && Math.abs(box.y - y) < 8).length;
  const isUnoccupied = (box) =>
    occupiedBoxes.every(({ left, right, y }) => box.right < left || right < box.left || Math.abs(box.y - y) >= 12);
  const isInBounds = (box) => box.left >= bounds.left && box.right <= bounds.right + 10 && box.y < bounds.bottom - 4;
  return targets.map(({ x, y, label }) => {
    const text = truncateText(label, MAX_LABEL_WIDTH, LABEL_SIZE);
    const width = estimateTextWidth(text, LABEL_SIZE);
    const candidates = [0, -9, 9]
      .flatMap((offset) => [x + 7, x - 7 - width].map((left) => ({ left, right: left + width, y: y + offset })))
      .filter((box) => isInBounds(box) && isUnoccupied(box));
    const findCandidate = (coveredCount) => candidates.find((box) => countCoveredPoints(box) === coveredCount);
    const box = findCandidate(0) ?? findCandidate(1);
    if (!box) return null;
    occupiedBoxes.push(box);
    const anchor = box.left > x ? "start" : "end";
    return drawText(anchor === "start" ? box.left : box.right, box.y + 4, text, { size: LABEL_SIZE, anchor });
  });
}
