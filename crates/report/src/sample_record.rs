//! Encodes a gene's per-sample values with their intervals, for `web/draw/sample_record.js`.
//!
//! The views file has no intervals, so they are added here, both for the page and for stored views. Delta-encoded
//! LEB128 integers take less space than the gzipped JSON of the values alone. The format is never stored.
//!
//! ```text
//! record   = byte length, [2 × isoform count + has expression, [series of log expression], series per isoform]
//! series   = signed delta from the previous value per sample, interval per stratum of each comparison
//! interval = 2 × (half-width + 1, or 0 if missing) + has mean, [signed delta of the mean from the last value]
//! signed   = zigzag code + 1, or 0 if missing
//! ```

use isodelta_splicing::MeanInterval;

use crate::views::layout::Layout;
use crate::views::rows::{FixedPoint, SampleValues, Thousandths};

/// The record of a gene without per-sample values.
pub(crate) const EMPTY_RECORD: &[u8] = &[0];
/// Intervals have this many times the resolution of the values.
const INTERVAL_SUBSTEPS: i64 = 2;

/// Returns the modelled proportion by group, given the indices of an isoform and of a comparison.
pub(crate) type ProportionLookup<'a> = dyn Fn(usize, usize) -> &'a [Thousandths] + 'a;

fn write_unsigned(bytes: &mut Vec<u8>, mut value: u64) {
    while value >= 0x80 {
        bytes.push(value as u8 | 0x80);
        value >>= 7;
    }
    bytes.push(value as u8);
}

fn write_signed(bytes: &mut Vec<u8>, value: Option<i64>) {
    write_unsigned(bytes, value.map_or(0, |value| ((value << 1) ^ (value >> 63)).cast_unsigned() + 1));
}

/// `get_estimate` takes the indices of a comparison and of a group.
fn write_series<const STEPS_PER_UNIT: u32>(
    bytes: &mut Vec<u8>,
    layout: &Layout,
    values: &[FixedPoint<STEPS_PER_UNIT>],
    get_estimate: &dyn Fn(usize, usize) -> Option<f64>,
) {
    // Stored views can be corrupt, so an index beyond `values` is a missing value.
    let get_steps = |sample: usize| values.get(sample)?.steps().map(i64::from);
    let mut previous = 0;
    for steps in (0..layout.samples.len()).map(get_steps) {
        write_signed(bytes, steps.map(|steps| steps - previous));
        previous = steps.unwrap_or(previous);
    }
    let to_substeps = |steps: f64| steps.is_finite().then(|| (steps * INTERVAL_SUBSTEPS as f64).round() as i64);
    let mut stratum_steps = Vec::new();
    for (comparison_index, comparison) in layout.comparisons.iter().enumerate() {
        for stratum in &comparison.strata {
            stratum_steps.clear();
            stratum_steps.extend(stratum.samples.iter().filter_map(|&sample| Some(get_steps(sample)? as f64)));
            let estimate = stratum.group.and_then(|group| get_estimate(comparison_index, group));
            let interval =
                MeanInterval::from_values(&stratum_steps, estimate.map(|value| value * f64::from(STEPS_PER_UNIT)));
            // The detail row already has the estimate.
            let mean = to_substeps(interval.centre).filter(|_| estimate.is_none());
            let half_width_code = to_substeps(interval.half_width).map_or(0, |substeps| substeps.cast_unsigned() + 1);
            write_unsigned(bytes, 2 * half_width_code + u64::from(mean.is_some()));
            if let Some(mean) = mean {
                write_signed(bytes, Some(mean - INTERVAL_SUBSTEPS * previous));
            }
        }
    }
}

pub(crate) fn encode_sample_record<'a>(
    layout: &Layout,
    values: Option<&SampleValues>,
    get_proportions: &ProportionLookup<'a>,
) -> Vec<u8> {
    let Some(SampleValues { log_expression, proportions }) = values else { return EMPTY_RECORD.to_vec() };
    let mut body = Vec::with_capacity(2 * (1 + proportions.len()) * (layout.samples.len() + 4));
    write_unsigned(&mut body, 2 * proportions.len() as u64 + u64::from(!log_expression.is_empty()));
    if !log_expression.is_empty() {
        write_series(&mut body, layout, log_expression, &|_, _| None);
    }
    for (isoform, row) in proportions.iter().enumerate() {
        write_series(&mut body, layout, row, &|comparison, group| {
            get_proportions(isoform, comparison).get(group)?.to_f64()
        });
    }
    let mut record = Vec::with_capacity(body.len() + 4);
    write_unsigned(&mut record, body.len() as u64);
    record.extend(body);
    record
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::scripts::tests::evaluate_module;

    #[test]
    fn javascript_decodes_values_and_intervals() {
        let strata =
            json!([{"name": "A", "group": 0, "samples": [0, 1]}, {"name": "B", "group": 1, "samples": [2, 3]}]);
        let layout_json = json!({
            "version": 1, "ofProteins": false, "hasUsage": true, "methods": [], "samples": ["a", "b", "c", "d"],
            "comparisons": [{"name": "", "groups": [], "effects": [], "lanes": strata}],
        });
        let layout: Layout = serde_json::from_value(layout_json.clone()).unwrap();
        let values = SampleValues {
            log_expression: [9.0, 7.0, f64::NAN, -0.5].map(FixedPoint::new).to_vec(),
            proportions: vec![[0.5, 0.5, 0.0, 1.0].map(FixedPoint::new).to_vec()],
        };
        let estimates = [0.51, f64::NAN].map(FixedPoint::new);
        let record = encode_sample_record(&layout, Some(&values), &|_, _| &estimates);
        let decoded = evaluate_module(&format!(
            r##"import {{ decodeLayout }} from "#draw/layout.js";
            import {{ decodeSampleRecord }} from "#draw/sample_record.js";
            export default [0, 1, 2].map((index) => decodeSampleRecord({:?}, index, decodeLayout({layout_json}), 0));"##,
            [&record, EMPTY_RECORD, &record].concat(),
        ));
        // The half-widths are 12.706 times standard errors of 1, 0.01 and 0.5.
        let expected = json!({
            "logExpression": {
                "values": [9, 7, null, -0.5],
                "intervals": [{"mean": 8, "halfWidth": 12.705}, {"mean": -0.5, "halfWidth": null}],
            },
            "proportions": [{
                "values": [0.5, 0.5, 0, 1],
                "intervals": [{"mean": null, "halfWidth": 0.127}, {"mean": 0.5, "halfWidth": 6.353}],
            }],
        });
        assert_eq!(decoded, json!([expected, null, expected]));
    }
}
