//! The output tables of `evaluate`.

use std::path::Path;

use isodelta_formats::Result;
use isodelta_formats::output::{Destination, Row, write_rows};
use isodelta_simulate::score::{
    Calls, Case, DEFAULT_FDR, Level, Ranking, Score, Validation, compute_null_rejection_rate, split_into_tertiles,
};
use itertools::{Itertools, iproduct, izip};

const KEY_COLUMNS: &[&str] = &["result", "level"];
const CALL_COLUMNS: &[&str] = &["planted", "called", "fdr", "tpr", "f1"];
const RANKING_COLUMNS: &[&str] = &["tested", "tpr_at_fdr5", "ap", "null_p01"];
const ROC_COLUMNS: &[&str] = &["auc", "pauc_0.1", "pauc_0.2"];
const VALIDATION_COLUMNS: &[&str] =
    &["genes", "validated", "top_100", "top_200", "validated_called", "called", "median_rank"];

fn push_key<'a>(row: &'a mut Row, result: &str, level: Level) -> &'a mut Row {
    row.push_text(result).push_text(level.as_label())
}

fn push_numbers(row: &mut Row, values: &[f64]) {
    for &value in values {
        row.push_rounded(Some(value));
    }
}

fn push_calls(row: &mut Row, calls: Calls) {
    push_numbers(row, &[calls.positives as f64, calls.call_count() as f64]);
    push_numbers(row, &[calls.compute_fdr(), calls.compute_tpr(), calls.compute_f1()]);
}

fn push_roc_areas(row: &mut Row, ranking: &Ranking) {
    for max_fpr in [1.0, 0.1, 0.2] {
        row.push_rounded(ranking.compute_roc_area(max_fpr));
    }
}

/// Appends `CALL_COLUMNS`, `RANKING_COLUMNS` and `ROC_COLUMNS`.
fn push_scores(row: &mut Row, cases: &[Case]) {
    push_calls(row, Calls::from_cases(cases, DEFAULT_FDR));
    let ranking = Ranking::new(cases);
    push_numbers(
        row,
        &[ranking.tested_count() as f64, ranking.compute_tpr_at_precision(0.95), ranking.compute_average_precision()],
    );
    push_roc_areas(row.push_rounded(compute_null_rejection_rate(cases, 0.01)), &ranking);
}

pub(super) fn write_score_tables(destination: Destination, scores: &[Score], thresholds: &[f64]) -> Result<()> {
    let score_columns = &[CALL_COLUMNS, RANKING_COLUMNS, ROC_COLUMNS].concat();
    destination.write_table(Path::new("scores.tsv"), |out| {
        write_rows(out, [KEY_COLUMNS, score_columns].concat(), scores, |score, row| {
            push_scores(push_key(row, &score.result, score.level), &score.cases);
        })
    })?;
    destination.write_table(Path::new("thresholds.tsv"), |out| {
        let header = [KEY_COLUMNS, &["threshold"], CALL_COLUMNS].concat();
        write_rows(out, header, &iproduct!(scores, thresholds).collect_vec(), |&(score, &threshold), row| {
            push_key(row, &score.result, score.level).push_exact(Some(threshold));
            push_calls(row, Calls::from_cases(&score.cases, threshold));
        })
    })?;
    let strata =
        scores.iter().flat_map(|score| izip!([score; 3], ["low", "middle", "high"], split_into_tertiles(&score.cases)));
    destination.write_table(Path::new("strata.tsv"), |out| {
        let header = [KEY_COLUMNS, &["stratum", "min_reads"], score_columns].concat();
        write_rows(out, header, &strata.collect_vec(), |(score, stratum, cases), row| {
            let min_reads = cases.iter().map(|case| case.reads).min_by(f64::total_cmp);
            push_scores(push_key(row, &score.result, score.level).push_text(stratum).push_rounded(min_reads), cases);
        })
    })
}

pub(super) fn write_validation_tables(destination: Destination, validations: &[Validation]) -> Result<()> {
    destination.write_table(Path::new("validated.tsv"), |out| {
        write_rows(out, [KEY_COLUMNS, VALIDATION_COLUMNS, ROC_COLUMNS].concat(), validations, |validation, row| {
            let Validation { result, level, ranks, cases } = validation;
            let calls = Calls::from_cases(cases, DEFAULT_FDR);
            let [top_100, top_200] = [100, 200].map(|max_rank| validation.count_in_top(max_rank));
            let counts = [cases.len(), ranks.len(), top_100, top_200, calls.true_positives, calls.call_count()];
            push_numbers(push_key(row, result, *level), &counts.map(|count| count as f64));
            push_roc_areas(row.push_rounded(Some(validation.compute_median_rank())), &Ranking::new(cases));
        })
    })?;
    let genes = validations
        .iter()
        .flat_map(|validation| izip!(std::iter::repeat(validation), &validation.ranks, &validation.cases));
    destination.write_table(Path::new("validated_ranks.tsv"), |out| {
        let header = [KEY_COLUMNS, &["gene_id", "rank", "pvalue", "padj"]].concat();
        write_rows(out, header, &genes.collect_vec(), |(validation, gene, case), row| {
            push_key(row, &validation.result, validation.level).push_text(&gene.id);
            row.push_exact(Some(gene.rank)).push_exact(case.pvalue).push_exact(case.padj);
        })
    })
}
