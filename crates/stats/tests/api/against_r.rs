//! Model matrices and fits, compared with those of R 4.2 on this data frame:
//!
//! ```r
//! d <- data.frame(a = rep(c("x", "y", "z"), 8), b = rep(c("p", "q"), each = 12),
//!                 c = rep(rep(c("u", "v"), each = 3), 4), n = round(sin(1:24) * 5, 2))
//! ```

use isodelta_stats::design::{Design, DesignError, Formula, ModelColumn, Variable};
use isodelta_stats::regression::{Regression, Variance};
use isodelta_stats::vector::dot;

fn build_variable(name: &str) -> Variable {
    let build_factor =
        |get_label: fn(usize) -> &'static str| Variable::new_factor(name, &(0..24).map(get_label).collect::<Vec<_>>());
    match name {
        "a" => build_factor(|i| ["x", "y", "z"][i % 3]),
        "b" => build_factor(|i| ["p", "q"][i / 12]),
        "c" => build_factor(|i| ["u", "v"][i / 3 % 2]),
        "site" => build_factor(|i| ["k", "l", "m", "o"][i / 6]),
        "constant" => build_factor(|_| "same"),
        "id" => Variable::new_factor(name, &(0..24).map(|i| i.to_string()).collect::<Vec<_>>()),
        _ => Variable::new_numeric(name, (1..=24).map(|i| (f64::from(i).sin() * 500.0).round() / 100.0).collect()),
    }
}

fn build_design(text: &str) -> Result<Design, DesignError> {
    let formula = Formula::parse(text)?;
    let variables = formula.variables().iter().map(|variable| build_variable(&variable.name)).collect();
    Design::new(&formula, variables, &[], false)
}

fn get_sample_variance(sample: usize) -> Option<Variance> {
    Some(Variance { sampling: 1.0 / (sample + 1) as f64, biological: 1.0 })
}

#[track_caller]
fn assert_close(actual: f64, expected: f64) {
    assert!((actual - expected).abs() < 1e-9, "{actual}, expected {expected}");
}

/// The data file has each formula followed by the columns of `model.matrix(formula, d)`.
#[test]
fn model_matrices_match_r() {
    let cases: Vec<&str> = include_str!("../data/model_matrices.txt").trim().split("\n\n").collect();
    assert_eq!(cases.len(), 13);
    for case in cases {
        let (formula, columns) = case.split_once('\n').unwrap();
        let parse_column = |line: &str| {
            let (name, values) = line.split_once('\t').unwrap();
            ModelColumn {
                name: name.to_owned(),
                values: values.split(' ').map(|value| value.parse().unwrap()).collect(),
            }
        };
        let actual: Vec<_> = build_design(formula).unwrap().iter_model_columns().collect();
        assert_eq!(actual, columns.lines().map(parse_column).collect::<Vec<_>>(), "{formula}");
    }
}

/// The reference is `lm(cos(i * i) ~ b + c + n + a, d, weights = 1 / (1 / i + 0.1))`, with `i <- 1:24`.
#[test]
fn weighted_fit_matches_r() {
    let design = build_design("~ b + c + n + a").unwrap();
    let regression = Regression::new(&design, (0..24).map(get_sample_variance), 0.1);
    let values: Vec<f64> = (1..=24).map(|i| f64::from(i * i).cos()).collect();
    let residuals = regression.compute_residuals(&values);
    assert_close(dot(&residuals, &residuals), 45.632_778_787_9);
    assert_eq!(regression.residual_df(), 18);
    let comparison = &design.comparisons()[0];
    assert_close(
        regression.build_joint_estimator(comparison).unwrap().compute_sum_of_squares(&values),
        1.067_257_854_76,
    );
    let expected = [(0.098_540_532_581_5, 0.361_384_909_53), (-0.127_764_220_539_7, 0.358_536_380_02)];
    for (effect, (estimate, standard_error)) in comparison.effects.iter().zip(expected) {
        let estimator = regression.build_effect_estimator(effect).unwrap();
        assert_close(dot(&estimator.weights, &values), estimate);
        assert_close(
            (estimator.variance.compute_total(0.1) * dot(&residuals, &residuals) / 18.0).sqrt(),
            standard_error,
        );
    }
}

#[test]
fn interaction_effect_is_difference_of_differences() {
    let design = build_design("~ b * c").unwrap();
    let comparison = &design.comparisons()[0];
    assert_eq!(comparison.effects[0].name, "q-vs-p:v-vs-u");
    let values: Vec<f64> = (0..24).map(|i| [[1.0, 2.0], [4.0, 12.0]][i / 12][i / 3 % 2]).collect();
    let regression = Regression::new(&design, (0..24).map(get_sample_variance), 0.1);
    assert_close(dot(&regression.build_effect_estimator(&comparison.effects[0]).unwrap().weights, &values), 7.0);
    for (group, mean) in comparison.groups.iter().zip([1.0, 4.0, 2.0, 12.0]) {
        assert_close(dot(&regression.build_group_mean_estimator(group).unwrap().weights, &values), mean);
    }
}

#[test]
fn joint_estimator_compares_remaining_groups_if_baseline_is_excluded() {
    let design = build_design("~ b + a").unwrap();
    let regression = Regression::new_unweighted(&design, |sample| sample % 3 > 0);
    let comparison = &design.comparisons()[0];
    assert!(regression.build_effect_estimator(&comparison.effects[0]).is_none());
    assert!(regression.build_group_mean_estimator(&comparison.groups[0]).is_none());
    assert_eq!(regression.build_joint_estimator(comparison).unwrap().weights.len(), 1);
    assert_eq!(regression.residual_df(), 13);
}

#[test]
fn design_errors_name_the_cause() {
    let deeply_nested = format!("~ {}a", "(".repeat(500));
    for (formula, expected) in [
        ("~ site + c + b", "confounded: `site` and `b` are"),
        ("~ id", "no replicates: fitting `id`"),
        ("~ id + a", "confounded: `id` and `a` are"),
        ("~ constant", "`constant` is `same` in every sample"),
        ("~ a + (1 | b)", "random effects"),
        ("~ a +", "expected a column name"),
        ("~ (a + b)^x", "the exponent `x`"),
        ("~ 1", "no term"),
        ("~ log(n)", "log() is unknown"),
        (&deeply_nested, "nest more than"),
    ] {
        let message = build_design(formula).unwrap_err().to_string();
        assert!(message.contains(expected), "{message}");
    }
}
