// Decodes the first line of the views, which src/views/layout.rs writes.

/**
 * @typedef {object} Stratum Samples that are plotted together.
 * @property {string} name
 * @property {number | null} group The index of the comparison's group that has exactly these samples.
 * @property {number[]} samples
 *
 * @typedef {object} Effect
 * @property {string} name
 * @property {{baseline: number, treatment: number} | null} groupPair Group indices; null for an interaction.
 * @property {string} phrase Such as "in treated than in control".
 * @property {boolean} isSlope Whether the effect is per unit of a numeric variable.
 *
 * @typedef {{name: string, groups: string[], effects: Effect[], strata: Stratum[]}} Comparison
 *
 * @typedef {object} Layout
 * @property {boolean} isProteomics
 * @property {boolean} hasUsage
 * @property {string[]} methods
 * @property {string[]} samples
 * @property {Comparison[]} comparisons The tested term, then each contrast.
 */

/** @type {(json: any) => Effect} */
function decodeEffect({ name, opposed, setting, isSlope }) {
  const [baseline, treatment] = opposed ?? [];
  return { name, groupPair: opposed && { baseline, treatment }, phrase: setting, isSlope };
}

/**
 * Renames the keys that format 1 fixes.
 * @type {(json: any) => Layout}
 */
export function decodeLayout({ ofProteins, hasUsage, methods, samples, comparisons }) {
  const decodeComparison = ({ name, groups, effects, lanes }) => ({
    name,
    groups,
    effects: effects.map(decodeEffect),
    strata: lanes,
  });
  return { isProteomics: ofProteins, hasUsage, methods, samples, comparisons: comparisons.map(decodeComparison) };
}
