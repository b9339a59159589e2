// Synthetic input files, and runs of isodelta on them.

import { execFileSync } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { ISODELTA_PATH } from "./executables.js";

export const MARKUP = "</script><img src=x onerror=console.error(1)>&amp;'";
export const FORMULA = "=HYPERLINK(1)+'<b>";

const ISOFORMS = ["a", "b"];

const createRange = (length) => Array.from({ length }, (_, index) => index);

// A Park-Miller generator with the Box-Muller transform, because Math.random cannot be seeded.
function createNormalGenerator(seed) {
  let state = seed;
  const drawUniform = () => {
    state = (state * 48_271) % 2_147_483_647;
    return state / 2_147_483_647;
  };
  return () => Math.sqrt(-2 * Math.log(drawUniform())) * Math.cos(2 * Math.PI * drawUniform());
}

function formatGtfRecord({ feature, start, length, strand, attributes }) {
  const pairs = Object.entries(attributes).map(([key, value]) => `${key} "${value}";`);
  return `chr7\tx\t${feature}\t${start}\t${start + length - 1}\t.\t${strand}\t.\t${pairs.join(" ")}\n`;
}

// All path arguments are relative to `directory`.
export class Experiment {
  constructor(directory) {
    this.directory = directory;
  }

  readFile(path) {
    return readFileSync(join(this.directory, path), "utf8");
  }

  writeFile(path, text) {
    writeFileSync(join(this.directory, path), text);
  }

  // Returns the rows of `out/NAME.tsv` as objects keyed by column name.
  readTable(name) {
    const lines = this.readFile(`out/${name}.tsv`).trimEnd().split("\n");
    const [header, ...rows] = lines.map((line) => line.split("\t"));
    return rows.map((cells) => Object.fromEntries(header.map((column, index) => [column, cells[index]])));
  }

  readSignificantIds(name) {
    const rows = this.readTable(name).filter((row) => Number(row.padj) <= 0.05);
    return new Set(rows.map((row) => Object.values(row)[0]));
  }

  runCommand(...args) {
    execFileSync(ISODELTA_PATH, [...args, "--output", "out", "--quiet"], { cwd: this.directory });
  }

  runCompare(...options) {
    this.runCommand("compare", "samples.tsv", "--counts", "counts.csv", "--annotation", "genes.gtf", ...options);
  }

  // Writes genes g0, g1, … with isoforms a and b. Counts have sampling variance plus 10% biological variation.
  writeCounts(conditions, geneCount, getMean) {
    const drawNormal = createNormalGenerator(7);
    const drawCount = (mean) => mean && Math.round(mean * Math.exp(Math.sqrt(0.01 + 1 / mean) * drawNormal()));
    const samples = conditions.map((_, index) => `s${String(index + 1).padStart(2, "0")}`);
    const sheetRows = samples.map((sample, index) => `${sample},${conditions[index]}\n`);
    const countRows = createRange(geneCount).flatMap((gene) =>
      ISOFORMS.map((isoform) => {
        const counts = conditions.map((condition) => drawCount(getMean({ gene, isoform, condition })));
        return `g${gene}.${isoform},${counts}\n`;
      }),
    );
    this.writeFile("samples.tsv", `sample,condition\n${sheetRows.join("")}`);
    this.writeFile("counts.csv", `tx,${samples}\n${countRows.join("")}`);
  }

  // Writes 40 genes whose isoform a includes an exon that b skips. Odd genes are on the reverse strand.
  // In g0 and g1, the proportion of a falls from 0.5 to 0.2. g2 has no reads, and g3 increases fourfold.
  writeExonSkippingInputs() {
    const treatedMeans = [
      { a: 400, b: 1600 },
      { a: 400, b: 1600 },
      { a: 0, b: 0 },
      { a: 4000, b: 4000 },
    ];
    this.writeCounts([..."AAABBB"], 40, ({ gene, isoform, condition }) =>
      condition === "B" || gene === 2 ? (treatedMeans[gene]?.[isoform] ?? 1000) : 1000,
    );
    const formatTranscript = (gene, isoform) => {
      const attributes = {
        gene_id: `g${gene}`,
        transcript_id: `g${gene}.${isoform}`,
        gene_name: `SYM${gene}`,
        transcript_type: gene === 1 && isoform === "b" ? "nonsense_mediated_decay" : "protein_coding",
      };
      return (isoform === "a" ? [101, 1101, 2101] : [101, 2101]).flatMap((offset) =>
        ["exon", "CDS"].map((feature) =>
          formatGtfRecord({ feature, start: 10_000 * gene + offset, length: 90, strand: "+-"[gene % 2], attributes }),
        ),
      );
    };
    const records = createRange(40).flatMap((gene) => ISOFORMS.flatMap((isoform) => formatTranscript(gene, isoform)));
    this.writeFile("genes.gtf", records.join(""));
  }

  // Renames two samples, a group, two genes, an isoform and the chromosome to HTML or spreadsheet formulas.
  insertSpecialNames() {
    const replacements = [
      ["s01", `"${MARKUP}"""`],
      ["s02", FORMULA],
      [",B\n", `,${MARKUP}\n`],
      ['"SYM0"', `"${MARKUP}"`],
      ['"g1"', `"${FORMULA}"`],
      ["g0.b", "@<i>b"],
      ["chr7", "+<u>7"],
    ];
    for (const path of ["samples.tsv", "counts.csv", "genes.gtf"]) {
      const text = replacements.reduce((current, [from, to]) => current.replaceAll(from, to), this.readFile(path));
      this.writeFile(path, text);
    }
  }

  // Writes 200 samples, and annotates the first 60 transcripts as isoforms of g0.
  writeLargeInputs() {
    const conditions = createRange(200).map((sample) => "AB"[sample % 2]);
    this.writeCounts(conditions, 60, ({ gene, condition }) => (gene === 0 && condition === "B" ? 900 : 300));
    const records = createRange(120).flatMap((transcript) => {
      const row = Math.floor(transcript / 2);
      const attributes = { gene_id: `g${transcript < 60 ? 0 : row}`, transcript_id: `g${row}.${"ab"[transcript % 2]}` };
      // Even exons are constitutive. The bits of `transcript` select the odd exons, so every isoform is distinct.
      const exons = createRange(15).filter((exon) => exon % 2 === 0 || (transcript >> (exon >> 1)) & 1);
      return exons.map((exon) =>
        formatGtfRecord({ feature: "exon", start: 1 + 1000 * exon, length: 100, strand: "-", attributes }),
      );
    });
    this.writeFile("genes.gtf", records.join(""));
  }
}
