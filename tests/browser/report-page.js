// A page object for report.html. It reads only the DOM and the URL, never the report's script state.

import { pathToFileURL } from "node:url";
import { expect } from "@playwright/test";

const MAX_TAB_STOPS = 120;

export class ReportPage {
  // Console messages, uncaught exceptions, and requests for anything but the report itself.
  errors = [];

  constructor(page, path) {
    this.page = page;
    this.url = pathToFileURL(path).href;
    this.main = page.locator("main");
    this.heading = page.locator("h2");
    this.geneLinks = page.locator("tbody th a");
    this.searchBox = page.getByRole("searchbox");
    page.on("console", (message) => this.errors.push(`console: ${message.text()}`));
    page.on("pageerror", (error) => this.errors.push(`exception: ${error.message}`));
    page.on("request", (request) => {
      const isEmbeddedModule = request.url().startsWith("data:text/javascript");
      if (!isEmbeddedModule && request.url().split("#")[0] !== this.url) this.errors.push(`request: ${request.url()}`);
    });
  }

  // The report copies the URL fragment to `data-shown` once it has rendered that view.
  async waitForRender() {
    const isRendered = () => this.main.evaluate((main) => main.dataset.shown === location.hash);
    await expect.poll(isRendered, { message: "the view in the URL fragment is rendered" }).toBe(true);
  }

  async loadUrl(url) {
    // Navigating between fragments of one document would not reload it.
    await this.page.goto("about:blank");
    await this.page.goto(url);
    await this.waitForRender();
  }

  async openView(fragment = "") {
    await this.loadUrl(`${this.url}#${fragment}`);
  }

  async clickAndWait(locator) {
    await locator.click();
    await this.waitForRender();
  }

  async openTab(name) {
    await this.clickAndWait(this.page.getByRole("navigation").getByRole("link", { name }));
  }

  async searchGenes(query) {
    await this.searchBox.fill(query);
    await this.waitForRender();
  }

  async pressEnter() {
    await this.page.keyboard.press("Enter");
    await this.waitForRender();
  }

  async tabToElement(selector) {
    for (let count = 0; count < MAX_TAB_STOPS; count++) {
      await this.page.keyboard.press("Tab");
      if (await this.page.evaluate((target) => document.activeElement.matches(target), selector)) return;
    }
    throw new Error(`${selector} did not receive focus within ${MAX_TAB_STOPS} presses of Tab`);
  }

  // Opens a view, and asserts that it has no invalid numbers, horizontal overflow, empty figures or errors.
  async assertViewRenders(fragment) {
    await this.openView(fragment);
    expect(await this.main.innerHTML(), fragment).not.toMatch(/NaN|undefined|Infinity/);
    expect(await this.page.evaluate(() => document.documentElement.scrollWidth <= innerWidth), fragment).toBe(true);
    await expect(this.page.locator(".plot:empty"), fragment).toHaveCount(0);
    expect(this.errors, fragment).toEqual([]);
  }

  // Returns the pairs of SVG labels whose boxes overlap by more than 1 px horizontally and 3 px vertically.
  findOverlappingLabels() {
    return this.page.locator("svg text").evaluateAll((elements) => {
      const labels = elements.map((element) => ({ box: element.getBoundingClientRect(), text: element.textContent }));
      const isOverlapping = (a, b) =>
        a.left < b.right - 1 && b.left < a.right - 1 && a.top < b.bottom - 3 && b.top < a.bottom - 3;
      return labels.flatMap((label, index) =>
        labels
          .slice(0, index)
          .filter((other) => isOverlapping(label.box, other.box))
          .map((other) => [label.text, other.text]),
      );
    });
  }
}
