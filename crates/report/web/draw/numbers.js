// Number formatting.

/** @param {string} digits Gets a typographic minus sign, or no sign if it is zero. */
const formatMinus = (digits) => digits.replace(/^-(?=.*[1-9])/, "−").replace(/^-/, "");

/** @type {(value: number) => string} */
export const formatInteger = (value) => formatMinus(value.toFixed(0).replace(/\B(?=(\d{3})+$)/g, ","));

/** @type {(value: number, decimals: number) => string} */
export const formatFixed = (value, decimals) => formatMinus(value.toFixed(decimals));

/** @type {(value: number, decimals: number) => string} */
export const formatSigned = (value, decimals) =>
  (Number(value.toFixed(decimals)) > 0 ? "+" : "") + formatFixed(value, decimals);

/** @type {(fraction: number) => string} */
export const formatPercent = (fraction) => `${formatFixed(100 * fraction, fraction > 0 && fraction < 0.0095 ? 1 : 0)}%`;

/** @type {(count: number, noun: string) => string} */
export const formatCount = (count, noun) => `${formatInteger(count)} ${noun}${count === 1 ? "" : "s"}`;

/** @param {number} value Gets an SI suffix from 10,000, and an exponent if it is extreme. */
export function formatCompact(value, significantDigits = 3) {
  const magnitude = Math.abs(value);
  if (magnitude >= 1e15 || (magnitude > 0 && magnitude < 1e-4)) {
    return formatMinus(value.toExponential(0).replace("+", ""));
  }
  const power = magnitude < 1e4 ? 0 : Math.floor(Math.log10(magnitude) / 3);
  const rounded = Number((value / 1000 ** power).toPrecision(significantDigits));
  const digits = Math.abs(rounded) >= 1000 ? formatInteger(rounded) : formatMinus(String(rounded));
  return digits + ["", "k", "M", "G", "T"][power];
}

/** @param {number} score The p-value as −log10 p. */
export function formatPvalue(score) {
  const pvalue = 10 ** -score;
  return score <= 3 ? pvalue.toPrecision(2) : pvalue.toExponential(1).replace("-", "−");
}
