// The entry point. It renders the view that the URL fragment names; controls only change the fragment.

import { markup } from "#draw/markup.js";
import { capitaliseText } from "#draw/sentences.js";
import { renderSelect } from "#page/controls.js";
import { featureNoun, layout, metadata } from "#page/data.js";
import { renderGeneList } from "#page/gene_list.js";
import { renderGeneView } from "#page/gene_view.js";
import { renderOverview } from "#page/overview.js";
import { clearPlots, drawPlots } from "#page/plots.js";
import { renderQualityView } from "#page/quality.js";
import { buildFragment, extendFragment, readState } from "#page/state.js";

/** @import { State, UrlParameters } from "#page/state.js" */

const TABS = [
  { view: "", name: "Overview", renderView: renderOverview },
  { view: "genes", name: `${capitaliseText(featureNoun)}s`, renderView: renderGeneList },
  { view: "quality", name: "Quality", renderView: renderQualityView },
];
const main = document.querySelector("main");
const searchBox = document.querySelector("input");
let renderQueue = Promise.resolve();

/**
 * @param {State} state
 * @param {(typeof TABS)[number] | null} currentTab
 */
function renderNavigation(state, currentTab) {
  const renderTab = (tab) =>
    markup`<a href="${buildFragment({ view: tab.view })}" aria-current="${tab === currentTab ? "page" : "false"}">${tab.name}</a>`;
  const options = layout.comparisons.map(({ name }, index) => ({ value: index > 0 ? name : "", name }));
  const select = options.length > 1 && renderSelect("contrast", "Comparison", options, state.contrast ?? "");
  return markup`${TABS.map(renderTab)}${select}`;
}

/** @param {boolean} isNavigation Whether to reset the scroll position, the focus and the search box. */
async function renderPage(isNavigation) {
  const [state, fragment] = [readState(), location.hash];
  const tab = state.gene ? null : (TABS.find(({ view }) => view === state.view) ?? TABS[0]);
  const focusedId = isNavigation ? "" : document.activeElement?.id;
  clearPlots();
  main.innerHTML = (await (tab?.renderView ?? renderGeneView)(state)).source;
  document.querySelector("nav").innerHTML = renderNavigation(state, tab).source;
  if (isNavigation) searchBox.value = state.q ?? "";
  const heading = main.querySelector("h2");
  document.title = `${heading.textContent} · isodelta report`;
  drawPlots();
  heading.tabIndex = -1;
  if (isNavigation) scrollTo(0, 0);
  (document.getElementById(focusedId) ?? heading).focus({ preventScroll: true });
  // The browser tests and the benchmark wait for this attribute.
  main.dataset.shown = fragment;
}

/**
 * Serialises rendering, so that a slow view cannot overwrite a later one.
 * @param {boolean} isNavigation
 */
function scheduleRender(isNavigation) {
  const startRender = () => renderPage(isNavigation);
  renderQueue = renderQueue.then(startRender, startRender);
}

/** @param {UrlParameters} parameters */
function updateParameters(parameters) {
  history.replaceState(null, "", extendFragment(parameters));
  scheduleRender(false);
}

/** @param {HTMLElement} button Its `data-copy` is the id of the element to copy, or empty for the URL. */
async function copyText(button) {
  // biome-ignore lint/performance/useDomNodeTextContent: `innerText` preserves line breaks
  const text = document.getElementById(button.dataset.copy)?.innerText ?? location.href;
  try {
    await navigator.clipboard.writeText(text);
    button.textContent = "Copied";
  } catch {
    prompt("Copy this:", text);
  }
}

addEventListener("hashchange", () => scheduleRender(true));
addEventListener("resize", () => renderQueue.then(drawPlots));
addEventListener("change", ({ target }) => {
  if (target instanceof HTMLSelectElement) updateParameters({ [target.dataset.parameter]: target.value, rows: "" });
});
addEventListener("click", ({ target }) => {
  if (!(target instanceof HTMLButtonElement)) return;
  if (target.dataset.parameters) updateParameters(JSON.parse(target.dataset.parameters));
  if (target.dataset.copy !== undefined) copyText(target);
});
searchBox.addEventListener("input", () => {
  if (readState().view !== "genes") history.pushState(null, "", buildFragment({ view: "genes" }));
  updateParameters({ q: searchBox.value, rows: "", gene: "" });
});
searchBox.addEventListener("keydown", ({ key }) => {
  const openFirstMatch = () => main.querySelector("tbody")?.querySelector("a")?.click();
  if (key === "Enter" && searchBox.value) renderQueue.then(openFirstMatch);
});
searchBox.placeholder = `Find a ${featureNoun}`;
searchBox.disabled = false;
document.querySelector("footer").textContent =
  `Made by isodelta ${metadata.text.version}. The tables beside this file hold every number, and run.json the command and inputs.`;
scheduleRender(true);
