// Locates the browser and the isodelta binary.

import { existsSync } from "node:fs";
import { delimiter, join, resolve, sep } from "node:path";

const BROWSER_NAMES = ["chromium", "chromium-browser", "google-chrome"];
const REPOSITORY_ROOT = resolve(import.meta.dirname, "../..");

function findExecutable(name) {
  if (name.includes(sep)) return [resolve(REPOSITORY_ROOT, name)].find(existsSync);
  const directories = (process.env.PATH ?? "").split(delimiter);
  return directories.map((directory) => join(directory, name)).find(existsSync);
}

// Returns undefined if there is no browser, unless ISODELTA_BROWSER or CI is set, which make that an error.
function findBrowser() {
  const { ISODELTA_BROWSER, CI } = process.env;
  const names = ISODELTA_BROWSER ? [ISODELTA_BROWSER] : BROWSER_NAMES;
  const path = names.map(findExecutable).find(Boolean);
  if (!path && (ISODELTA_BROWSER || CI)) {
    throw new Error(`Cannot find ${names.join(" or ")}. Install Chromium, or set ISODELTA_BROWSER to its path`);
  }
  return path;
}

export const BROWSER_PATH = findBrowser();
export const ISODELTA_PATH = resolve(REPOSITORY_ROOT, process.env.ISODELTA_BINARY || "target/debug/isodelta");
