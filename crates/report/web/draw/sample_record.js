// Decodes per-sample values and their intervals. src/sample_record.rs specifies the binary format.

/** @import { Layout } from "#draw/layout.js" */

/**
 * @typedef {object} Interval The 95% interval of a stratum's mean.
 * @property {number} mean NaN if the interval is centred on the model's estimate, or there are no values.
 * @property {number} halfWidth NaN with fewer than two values.
 *
 * @typedef {{values: number[], intervals: Interval[]}} SampleSeries One value per sample, one interval per stratum.
 * @typedef {{logExpression: SampleSeries, proportions: SampleSeries[]}} SampleRecord
 */

const LOG_EXPRESSION_STEPS = 100;
const PROPORTION_STEPS = 500;
const INTERVAL_SUBSTEPS = 2;

/** @type {SampleSeries} */
export const EMPTY_SERIES = { values: [], intervals: [] };

class VarintReader {
  offset = 0;

  /** @param {ArrayLike<number>} bytes */
  constructor(bytes) {
    this.bytes = bytes;
  }

  readUnsigned() {
    let value = 0;
    for (let factor = 1; ; factor *= 128) {
      const byte = this.bytes[this.offset++] ?? 0;
      value += factor * (byte % 128);
      if (byte < 128) return value;
    }
  }

  /** Returns NaN for a missing value. */
  readSigned() {
    const code = this.readUnsigned();
    if (code === 0) return NaN;
    return code % 2 === 1 ? (code - 1) / 2 : -code / 2;
  }
}

/** @type {(reader: VarintReader, layout: Layout, comparisonIndex: number, stepsPerUnit: number) => SampleSeries} */
function readSeries(reader, layout, comparisonIndex, stepsPerUnit) {
  let previous = 0;
  const values = layout.samples.map(() => {
    const steps = previous + reader.readSigned();
    if (Number.isFinite(steps)) previous = steps;
    return steps / stepsPerUnit;
  });
  const readInterval = () => {
    const header = reader.readUnsigned();
    const meanSubsteps = header % 2 === 1 ? INTERVAL_SUBSTEPS * previous + reader.readSigned() : NaN;
    const halfWidthSubsteps = header < 2 ? NaN : Math.floor(header / 2) - 1;
    const substepsPerUnit = INTERVAL_SUBSTEPS * stepsPerUnit;
    return { mean: meanSubsteps / substepsPerUnit, halfWidth: halfWidthSubsteps / substepsPerUnit };
  };
  const intervalsByComparison = layout.comparisons.map(({ strata }) => strata.map(readInterval));
  return { values, intervals: intervalsByComparison[comparisonIndex] };
}

/**
 * Decodes the record at `recordIndex` in `block`. Returns null if it is empty.
 * @type {(block: ArrayLike<number>, recordIndex: number, layout: Layout, comparisonIndex: number) => SampleRecord | null}
 */
export function decodeSampleRecord(block, recordIndex, layout, comparisonIndex) {
  const reader = new VarintReader(block);
  for (let index = 0; index < recordIndex; index++) {
    const byteLength = reader.readUnsigned();
    reader.offset += byteLength;
  }
  if (reader.readUnsigned() === 0) return null;
  const header = reader.readUnsigned();
  const readNextSeries = (stepsPerUnit) => readSeries(reader, layout, comparisonIndex, stepsPerUnit);
  return {
    logExpression: header % 2 === 1 ? readNextSeries(LOG_EXPRESSION_STEPS) : EMPTY_SERIES,
    proportions: Array.from({ length: Math.floor(header / 2) }, () => readNextSeries(PROPORTION_STEPS)),
  };
}
