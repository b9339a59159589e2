// The view that lists the genes matching a filter or a search.

import { markup } from "#draw/markup.js";
import { formatCount, formatInteger } from "#draw/numbers.js";
import { capitaliseText, EVENT_NAMES, getExpressionTitle } from "#draw/sentences.js";
import { countCallPatterns, formatCallPattern, getCallPattern } from "#page/agreement.js";
import { renderButton, renderSelect } from "#page/controls.js";
import { featureNoun, genes, layout } from "#page/data.js";
import { renderGeneTable, sortGenes } from "#page/gene_table.js";
import { searchGenes } from "#page/search.js";

/** @import { GeneTests } from "#draw/rows.js" */
/** @import { Gene } from "#page/data.js" */
/** @import { State } from "#page/state.js" */

/** @typedef {{value: string, name: string, isMatch: (tests: GeneTests) => boolean}} Filter */

const INITIAL_ROW_COUNT = 50;
const ROW_COUNT_INCREMENT = 200;

/** @type {Filter[]} */
const USAGE_FILTERS = [
  { value: "usage", name: "Isoform usage changed", isMatch: ({ usage }) => usage.isCalled },
  {
    value: "both",
    name: "Isoform usage and expression changed",
    isMatch: ({ usage, expression }) => usage.isCalled && expression.isCalled,
  },
  {
    value: "usage-only",
    name: "Isoform usage changed, but not expression",
    isMatch: ({ usage, expression }) => usage.isCalled && !expression.isCalled,
  },
];

/** @param {GeneTests} tests */
const isTested = ({ usage, expression }) => !expression.untestedReason || (usage && !usage.untestedReason);
/** @param {GeneTests} tests */
const listCalledEvents = ({ usage }) => (usage?.isCalled && usage.estimate?.eventLabels) || [];

/** @type {(comparisonIndex: number) => Filter[]} */
function listFilters(comparisonIndex) {
  const calledLabels = new Set(genes.flatMap(({ tests }) => listCalledEvents(tests[comparisonIndex])));
  const eventLabels = Object.keys(EVENT_NAMES).filter((label) => calledLabels.has(label));
  const patterns = layout.methods.length > 1 ? countCallPatterns(comparisonIndex).map(({ pattern }) => pattern) : [];
  const createEventFilter = (label) => ({
    value: label,
    name: `Changed: ${EVENT_NAMES[label].toLowerCase()}`,
    isMatch: (tests) => listCalledEvents(tests).includes(label),
  });
  const createPatternFilter = (pattern) => ({
    value: pattern,
    name: `Called by ${formatCallPattern(pattern)}`,
    isMatch: (tests) => getCallPattern(tests) === pattern,
  });
  return [
    { value: "", name: `All ${featureNoun}s`, isMatch: () => true },
    { value: "tested", name: "Tested", isMatch: isTested },
    ...(layout.hasUsage ? USAGE_FILTERS : []),
    {
      value: "expression",
      name: `${getExpressionTitle(layout)} changed`,
      isMatch: (tests) => tests.expression.isCalled,
    },
    ...eventLabels.map(createEventFilter),
    ...patterns.sort().reverse().map(createPatternFilter),
    { value: "untested", name: "Not tested", isMatch: (tests) => !isTested(tests) },
  ];
}

/**
 * A search ignores `filter`, because the requested gene is often an untested one.
 * @type {(query: string, filter: Filter, state: State) => Promise<Gene[]>}
 */
async function selectGenes(query, filter, state) {
  const passesFilter = ({ tests }) => filter.isMatch(tests[state.comparisonIndex]);
  if (!query) return sortGenes(genes.filter(passesFilter), state);
  const { exactMatches, substringMatches } = await searchGenes(query);
  if (state.sort) return sortGenes([...exactMatches, ...substringMatches], state);
  return [...sortGenes(exactMatches, state), ...sortGenes(substringMatches, state)];
}

function renderNoMatchHint() {
  const hint = genes.some(({ name }) => name) ? "It may have another symbol there" : "It has no symbols";
  return markup`<p>No ${featureNoun} of the ${layout.hasUsage ? "annotation" : "input"} has this identifier or symbol.
    ${hint}: try an identifier like ${genes[0]?.id}.</p>`;
}

/** @param {State} state */
export async function renderGeneList(state) {
  const filters = listFilters(state.comparisonIndex);
  const filter = filters.find(({ value }) => value === state.show) ?? filters[0];
  const query = state.q?.trim();
  const matches = await selectGenes(query, filter, state);
  const visibleGenes = matches.slice(0, Math.max(INITIAL_ROW_COUNT, Number(state.rows) || 0));
  const isTruncated = visibleGenes.length < matches.length;
  const status = [
    formatCount(matches.length, featureNoun),
    query && ` for “${query}”`,
    isTruncated && `, of which the first ${formatInteger(visibleGenes.length)} are listed`,
  ];
  return markup`<h2>${capitaliseText(featureNoun)}s</h2>
    <div class="controls">${!query && renderSelect("show", "Show", filters, filter.value)}
      <span id="match-count" role="status">${status}</span></div>
    ${matches.length > 0 ? renderGeneTable(visibleGenes, state, { isSortable: true }) : query && renderNoMatchHint()}
    ${isTruncated && renderButton("more-rows", "List more", { rows: String(visibleGenes.length + ROW_COUNT_INCREMENT) })}`;
}
