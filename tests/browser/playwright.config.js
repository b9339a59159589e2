import { defineConfig } from "@playwright/test";
import { BROWSER_PATH } from "./executables.js";

export default defineConfig({
  outputDir: "../../target/browser-tests",
  reporter: "list",
  forbidOnly: Boolean(process.env.CI),
  // The timeouts only stop a hung test, so they allow for a debug binary on a loaded machine.
  timeout: 300_000,
  expect: { timeout: 30_000 },
  use: {
    viewport: { width: 1280, height: 800 },
    launchOptions: { executablePath: BROWSER_PATH, args: ["--disable-gpu", "--disable-quic"] },
  },
});
