// Searches genes by symbol, identifier or isoform.

import { decodeIsoformIds } from "#draw/rows.js";
import { genes, layout, loadAllRows } from "#page/data.js";

/** @import { Gene } from "#page/data.js" */

/** @param {string} id Is converted to lower case, without the version if it is from Ensembl. */
const normaliseId = (id) => id.toLowerCase().replace(/^(ens\w+)\.\d+$/, "$1");

/**
 * `query` can be a list of names. Isoforms are searched only if no gene matches, because that decodes all details.
 * @type {(query: string) => Promise<{exactMatches: Gene[], substringMatches: Gene[]}>}
 */
export async function searchGenes(query) {
  const text = normaliseId(query);
  const listItems = text.split(/[\s,;]+/).filter(Boolean);
  const terms = new Set([text, ...listItems.map(normaliseId)]);
  const [exactMatches, substringMatches] = [[], []];
  for (const gene of genes) {
    gene.searchKeys ??= [normaliseId(gene.id), gene.name.toLowerCase()];
    if (gene.searchKeys.some((key) => terms.has(key))) exactMatches.push(gene);
    else if (gene.searchKeys.some((key) => key.includes(text))) substringMatches.push(gene);
  }
  if (exactMatches.length + substringMatches.length > 0 || !layout.hasUsage) return { exactMatches, substringMatches };
  const detailRows = await loadAllRows("details");
  const hasMatchingIsoform = ({ index }) =>
    decodeIsoformIds(detailRows[index]).some((id) => terms.has(normaliseId(id)));
  return { exactMatches: genes.filter(hasMatchingIsoform), substringMatches: [] };
}
