import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { test as base, expect } from "@playwright/test";
import { BROWSER_PATH } from "./executables.js";
import { Experiment, FORMULA, MARKUP } from "./experiment.js";
import { ReportPage } from "./report-page.js";

const DESKTOP = { width: 1280, height: 800 };
const PHONE = { width: 400, height: 800 };

const test = base.extend({
  // biome-ignore lint/correctness/noEmptyPattern: Playwright reads a fixture's dependencies from this pattern
  experiment: async ({}, use, { outputDir }) => {
    mkdirSync(outputDir, { recursive: true });
    const experiment = new Experiment(outputDir);
    experiment.writeExonSkippingInputs();
    await use(experiment);
  },
  report: async ({ page, experiment }, use) => {
    const report = new ReportPage(page, join(experiment.directory, "out/report.html"));
    await use(report);
    expect(report.errors).toEqual([]);
  },
});

test.skip(!BROWSER_PATH, "Chromium is not on PATH, and ISODELTA_BROWSER is not set");

test("overview summarises the results and links points to genes", async ({ page, experiment, report }) => {
  experiment.runCompare();
  await report.openView();
  const callCounts = ["genes", "transcripts", "expression"].map((name) => experiment.readSignificantIds(name).size);
  await expect(page.locator(".card strong")).toHaveText(callCounts.map(String));
  await expect(page.locator("main p").first()).toContainText("The baseline is A");
  await expect(page.locator("figure h4")).toHaveText(["Isoform usage (DTU)", "Expression", "Usage against expression"]);
  // SYM3 is the only upregulated gene, so it is the only orange triangle in the volcano plot.
  await report.clickAndWait(page.locator("figure:nth-child(2) svg > path[fill='#d55e00']:last-of-type"));
  await expect(report.heading).toHaveText("SYM3");
});

test("gene table sorts in both directions with untested genes last", async ({ page, experiment, report }) => {
  experiment.runCompare();
  await report.openView();
  await report.openTab("Genes");
  const namesByPvalue = experiment.readTable("genes").map((row) => row.gene_name);
  expect((await report.geneLinks.allTextContents()).slice(0, 4)).toEqual(namesByPvalue.slice(0, 4));
  await report.clickAndWait(page.locator("#sort-fold"));
  await expect(report.geneLinks.first()).toHaveText("SYM3");
  await report.clickAndWait(page.locator("#sort-fold"));
  expect((await report.geneLinks.allTextContents()).slice(38)).toEqual(["SYM3", "SYM2"]);
});

test("search matches symbols, transcripts and lists", async ({ page, experiment, report }) => {
  experiment.runCompare();
  await report.openView();
  for (const [query, expected] of Object.entries({ sym2: "SYM2", "G1.B": "SYM1", "nothing, SYM0": "SYM0" })) {
    await report.openTab("Overview");
    await report.searchGenes(query);
    await expect(report.geneLinks.first()).toHaveText(expected);
    const firstRow = await page.locator("tbody tr").first().textContent();
    expect(firstRow.includes("Not tested: too few reads"), query).toBe(expected === "SYM2");
  }
});

test("gene view describes the switch and is restored from its URL", async ({ page, experiment, report }) => {
  experiment.runCompare();
  await report.openView();
  await report.searchGenes("SYM0");
  await report.clickAndWait(report.geneLinks.first());
  await expect(report.main).toContainText("g0.b rises from");
  await expect(page.locator("#events li").first()).toContainText("Exon skipped more in B");
  const expected = await report.main.textContent();
  await report.loadUrl(page.url());
  expect(await report.main.textContent()).toBe(expected);
});

test("error log records a request that the report attempts", async ({ page, experiment, report }) => {
  experiment.runCompare();
  await report.openView();
  expect(report.errors).toEqual([]);
  await page.evaluate(() => fetch("data:,").catch(() => null));
  await expect.poll(() => report.errors).not.toEqual([]);
  // The request was deliberate, so it must not fail the fixture's final check.
  await page.close();
  report.errors = [];
});

test("keyboard reaches navigation, sorting, genes and search", async ({ page, experiment, report }) => {
  await page.setViewportSize(PHONE);
  experiment.runCompare();
  await report.openView();
  for (const { selector, expected } of [
    { selector: "a[href='#view=genes']", expected: ["Genes"] },
    { selector: "#sort-fold", expected: ["Genes", "Log2 fold change"] },
    { selector: "tbody th a", expected: ["SYM3"] },
  ]) {
    await report.tabToElement(selector);
    await report.pressEnter();
    await expect(page.locator("h2, :focus")).toHaveText(expected);
  }
  await report.tabToElement("#search");
  await page.keyboard.insertText("g1");
  await report.pressEnter();
  await expect(report.heading).toHaveText("SYM1");
});

test("special names are escaped in every view", async ({ page, experiment, report }) => {
  await page.setViewportSize(PHONE);
  experiment.insertSpecialNames();
  experiment.runCompare();
  for (const { fragment, name } of [
    { fragment: "", name: MARKUP },
    { fragment: "view=genes", name: FORMULA },
    { fragment: "view=quality", name: `${MARKUP}"` },
    { fragment: "gene=g0", name: "@<i>b" },
    { fragment: "gene=%3Cb%3Ex", name: "<b>x" },
  ]) {
    await report.assertViewRenders(fragment);
    await expect(report.main).toContainText(name);
    await expect(report.main.locator("img, b, u, script, i:not([class])"), fragment).toHaveCount(0);
  }
  await report.openTab("Genes");
  await report.searchGenes(FORMULA);
  await report.pressEnter();
  await expect(report.heading).toHaveText("SYM1");
});

test("multi-method report shows diagnostics, contrasts and agreement", async ({ page, experiment, report }) => {
  experiment.runCompare("--method", "pairs,bandits,empires", "--contrast", "A-vs-B");
  await report.assertViewRenders("view=quality");
  expect(await page.locator("figure h4").allTextContents()).toEqual(
    expect.arrayContaining(["PCA of isoform usage", "Precision and its prior", "Convergence", "Error distribution"]),
  );
  await report.assertViewRenders("contrast=A-vs-B&gene=g0");
  await expect(report.main).toContainText("g0.a rises from");
  await report.assertViewRenders("");
  const calledByAll = ["genes", "methods/bandits/genes", "methods/empires/genes"]
    .map((name) => experiment.readSignificantIds(name))
    .reduce((common, ids) => common.intersection(ids));
  await report.clickAndWait(page.locator("#agreement a[href$='=111']"));
  await expect(report.geneLinks).toHaveCount(calledByAll.size);
});

for (const { option, path, gene } of [
  { option: "--counts", path: "counts.csv", gene: "g3.a" },
  { option: "--peptides", path: "peptides.tsv", gene: "g3" },
]) {
  test(`report of expression ${option} renders every view`, async ({ page, experiment, report }) => {
    experiment.writeFile("peptides.tsv", experiment.readFile("counts.csv").replace("tx", "id"));
    experiment.runCommand("expression", "samples.tsv", option, path);
    for (const fragment of ["", "view=genes", "view=quality", `gene=${gene}`]) await report.assertViewRenders(fragment);
    await expect(page.locator(".test-result").first()).toContainText("-fold higher in B than in A");
  });
}

test("labels do not overlap with 200 samples and 60 isoforms", async ({ page, experiment, report }) => {
  experiment.writeLargeInputs();
  experiment.runCompare();
  for (const viewport of [DESKTOP, PHONE]) {
    await page.setViewportSize(viewport);
    for (const fragment of ["", "view=genes", "view=quality", "gene=g0"]) {
      await report.assertViewRenders(fragment);
      expect(await report.findOverlappingLabels(), `${fragment} at ${viewport.width} px`).toEqual([]);
    }
    await report.clickAndWait(page.locator("#isoforms"));
    const isoformLabels = (await page.locator("tspan").allTextContents()).filter((label) => label.includes("."));
    expect(new Set(isoformLabels.map((label) => label.trim())).size).toBe(60);
    expect(await report.findOverlappingLabels(), `all isoforms at ${viewport.width} px`).toEqual([]);
  }
});
