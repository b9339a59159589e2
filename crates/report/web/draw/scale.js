// Maps data values to pixels, and selects tick values.

import { formatCompact } from "#draw/numbers.js";

/**
 * @typedef {object} Axis
 * @property {string} [label]
 * @property {boolean} [isLog]
 * @property {boolean} [isPercent] Labels 0 to 1 as 0% to 100%.
 * @property {boolean} [isInteger] Restricts ticks to integers.
 * @property {boolean} [includesZero]
 * @property {{min: number, max: number}} [range] Fixed limits. Without them, the axis fits the data.
 *
 * @typedef {{position: number, label: string}} Tick
 * @typedef {{toPixel: (value: number) => number, ticks: Tick[]}} Scale
 */

// These use `reduce`, because spreading a large array into `Math.min` overflows the stack.
/** @type {(values: number[]) => number} */
export const findMin = (values) => values.reduce((a, b) => Math.min(a, b), Infinity);
/** @type {(values: number[]) => number} */
export const findMax = (values) => values.reduce((a, b) => Math.max(a, b), -Infinity);

/** @type {(min: number, max: number, tickCount: number, minStep: number) => number[]} */
function selectLinearTicks(min, max, tickCount, minStep) {
  const rawStep = Math.max((max - min) / tickCount, minStep);
  const unit = 10 ** Math.floor(Math.log10(rawStep));
  const step = unit * [1, 2, 5, 10].find((factor) => factor * unit >= 0.999 * rawStep);
  const first = Math.ceil(min / step - 1e-9);
  return Array.from({ length: Math.floor(max / step + 1e-9) - first + 1 }, (_, index) => (first + index) * step);
}

/** @type {(log10Min: number, log10Max: number, tickCount: number) => number[]} */
function selectLogTicks(log10Min, log10Max, tickCount) {
  const decades = log10Max - log10Min;
  if (decades < 0.9) return selectLinearTicks(10 ** log10Min, 10 ** log10Max, Math.max(3, 0.7 * tickCount), 0);
  const factors = 3 * decades <= tickCount + 1 ? [1, 2, 5] : 2 * decades <= tickCount + 1 ? [1, 3] : [1];
  const exponents = selectLinearTicks(Math.floor(log10Min), log10Max, tickCount + 2, 1);
  const ticks = exponents.flatMap((exponent) => factors.map((factor) => factor * 10 ** exponent));
  return ticks.filter((tick) => Math.log10(tick) >= log10Min - 1e-9 && Math.log10(tick) <= log10Max + 1e-9);
}

/**
 * @param {Axis} axis
 * @param {number[]} values
 * @param {{start: number, end: number, tickSpacing: number}} pixels
 * @returns {Scale}
 */
export function createScale(axis, values, { start, end, tickSpacing }) {
  const transformValue = axis.isLog ? Math.log10 : (value) => value;
  const domain = axis.range ? [axis.range.min, axis.range.max] : axis.includesZero ? [0, ...values] : values;
  const finiteValues = domain.map(transformValue).filter(Number.isFinite);
  const [dataMin, dataMax] = finiteValues.length > 0 ? [findMin(finiteValues), findMax(finiteValues)] : [0, 1];
  const isConstant = dataMax - dataMin <= 1e-9 * Math.abs(dataMax);
  const padding = isConstant ? 0.5 + 1e-6 * Math.abs(dataMax) : axis.range ? 0 : 0.05 * (dataMax - dataMin);
  const min = dataMin === 0 && !axis.isLog && !isConstant ? 0 : dataMin - padding;
  const max = dataMax + padding;
  const toPixel = (value) => start + ((transformValue(value) - min) / (max - min)) * (end - start);
  const formatTick = (value) => (axis.isPercent ? `${formatCompact(100 * value, 6)}%` : formatCompact(value, 6));
  const tickCount = Math.max(2, Math.abs(end - start) / tickSpacing);
  const tickValues = axis.isLog
    ? selectLogTicks(min, max, tickCount)
    : selectLinearTicks(min, max, tickCount, axis.isInteger ? 1 : 0);
  return { toPixel, ticks: tickValues.map((value) => ({ position: toPixel(value), label: formatTick(value) })) };
}
