// The URL fragment holds the page's complete state, so that every view can be linked to.

import { layout } from "#page/data.js";

/** @import { Comparison } from "#draw/layout.js" */

/**
 * @typedef {"view" | "gene" | "contrast" | "q" | "show" | "sort" | "reverse" | "rows" | "isoforms" | "colour"} Key
 * @typedef {Partial<Record<Key, string>>} UrlParameters
 * @typedef {UrlParameters & {comparisonIndex: number, comparison: Comparison}} State
 */

/** @returns {UrlParameters} */
const parseFragment = () => Object.fromEntries(new URLSearchParams(location.hash.slice(1)));

/** @returns {State} */
export function readState() {
  const parameters = parseFragment();
  const matchIndex = layout.comparisons.findLastIndex(({ name }) => name === parameters.contrast);
  const comparisonIndex = Math.max(0, matchIndex);
  return { ...parameters, comparisonIndex, comparison: layout.comparisons[comparisonIndex] };
}

/** @param {UrlParameters} parameters `contrast` defaults to the current one. Empty values are omitted. */
export function buildFragment(parameters) {
  const entries = Object.entries({ contrast: parseFragment().contrast, ...parameters }).filter(([, value]) => value);
  return `#${new URLSearchParams(entries)}`;
}

/** @param {UrlParameters} overrides */
export const extendFragment = (overrides) => buildFragment({ ...parseFragment(), ...overrides });
