//! A direct implementation of steps 2 to 5 of `docs/pairs.md` for one gene and two groups of equal size, with dense
//! matrices, unaccelerated EM and the documented constants. It shares no code with the method.

use nalgebra::{DMatrix, DVector};

pub struct ReferenceInput {
    /// Classes by isoforms: 1 if the class contains the isoform.
    pub membership: DMatrix<f64>,
    /// f: classes by samples.
    pub counts: DMatrix<f64>,
    pub lengths: DVector<f64>,
    pub gamma: f64,
    /// φ₀.
    pub prior_dispersion: f64,
    /// s.
    pub variance_factors: DVector<f64>,
}

/// The quantities of one pair. Each variance is a sampling component followed by the coefficient of φ.
pub struct ReferenceStatistic {
    pub sum_of_squares: f64,
    pub estimate_variance: [f64; 2],
    pub mean_square: f64,
    pub residual_variance: [f64; 2],
}

pub struct ReferenceGene {
    /// θ.
    pub proportions: DVector<f64>,
    scales: DVector<f64>,
    eigenvalues: DVector<f64>,
    /// E: isoforms by coordinates.
    eigenvectors: DMatrix<f64>,
    /// Z′: coordinates by samples.
    transformed: DMatrix<f64>,
    /// 1/n and s.
    sample_variances: [DVector<f64>; 2],
    weights: DVector<f64>,
    prior_dispersion: f64,
}

/// Returns r, as classes by isoforms.
fn compute_responsibilities(input: &ReferenceInput, read_proportions: &DVector<f64>) -> DMatrix<f64> {
    let mut responsibilities =
        &input.membership * DMatrix::from_diagonal(&read_proportions.component_div(&input.lengths));
    for mut row in responsibilities.row_iter_mut() {
        row /= row.sum();
    }
    responsibilities
}

impl ReferenceGene {
    pub fn new(input: &ReferenceInput) -> Self {
        // Step 2: pooling.
        let totals = input.counts.row_sum_tr();
        let frequencies = &input.counts * DMatrix::from_diagonal(&totals.map(f64::recip));
        let pooling_weights = totals.map(|total| 1.0 / (1.0 / total + 0.01));
        let pooled = &frequencies * &pooling_weights / pooling_weights.sum();
        let mut read_proportions = DVector::repeat(input.lengths.len(), 1.0);
        for _ in 0..3000 {
            read_proportions = compute_responsibilities(input, &read_proportions).transpose() * &pooled;
        }
        let abundances = read_proportions.component_div(&input.lengths);

        // Step 3: scores.
        let responsibilities = compute_responsibilities(input, &read_proportions);
        let mean = responsibilities.transpose() * &pooled;
        let information = responsibilities.transpose() * DMatrix::from_diagonal(&pooled) * &responsibilities
            - &mean * mean.transpose();
        let scores = responsibilities.transpose() * &frequencies - &mean * DMatrix::repeat(1, totals.len(), 1.0);

        // Step 4: coordinates and the Box-Cox transform.
        let scales = read_proportions.map(|proportion| (proportion / 0.3).powf(-input.gamma / 2.0));
        let scale_matrix = DMatrix::from_diagonal(&scales);
        let eigen = (&scale_matrix * &information * &scale_matrix).symmetric_eigen();
        let identified: Vec<usize> = (0..scales.len()).filter(|&index| eigen.eigenvalues[index] > 1e-9).collect();
        let (eigenvalues, eigenvectors) =
            (eigen.eigenvalues.select_rows(&identified), eigen.eigenvectors.select_columns(&identified));
        let projection =
            DMatrix::from_diagonal(&eigenvalues.map(f64::recip)) * eigenvectors.transpose() * &scale_matrix;
        let depth = totals.map(f64::sqrt).mean().powi(2);
        let shrinkage = eigenvalues.map(|eigenvalue| 1.0 / (1.0 + 2.0 / (depth * eigenvalue)));
        let centring = DMatrix::identity(scales.len(), scales.len())
            - DMatrix::repeat(scales.len(), 1, 1.0) * read_proportions.transpose();
        let loadings = centring * &scale_matrix * &eigenvectors * DMatrix::from_diagonal(&shrinkage);
        let changes = &loadings * &projection * &scores;
        let power = (0.75 * input.gamma).max(0.01);
        let corrections = changes.map_with_location(|isoform, sample, change| {
            assert!(change > -1.0, "the reference omits the linear extension of h");
            let squares = loadings.row(isoform).transpose().map(|loading| loading * loading);
            let (sampling, biological) =
                (squares.component_div(&eigenvalues).sum(), input.prior_dispersion * squares.sum());
            let base = 1.0 + 2.0 * sampling / depth / biological + 0.5 * (sampling / depth).sqrt() + 0.02;
            let bias = 0.5 * (1.0 - power) * sampling / totals[sample] / base;
            base * ((1.0 + change / base).powf(power) - 1.0) / power + bias - change
        });

        let working_dispersion = input.prior_dispersion * eigenvalues.norm_squared() / eigenvalues.sum();
        Self {
            proportions: &abundances / abundances.sum(),
            transformed: projection * (scores + information * corrections),
            weights: (totals.map(f64::recip) + &input.variance_factors * working_dispersion).map(f64::recip),
            sample_variances: [totals.map(f64::recip), input.variance_factors.clone()],
            prior_dispersion: input.prior_dispersion,
            scales,
            eigenvalues,
            eigenvectors,
        }
    }

    /// Regresses the combination of the coordinates with these unit `loadings` on the group, by normal equations.
    fn regress_feature(&self, loadings: &DVector<f64>) -> ReferenceStatistic {
        let (sample_count, values) = (self.weights.len(), self.transformed.transpose() * loadings);
        let model =
            DMatrix::from_fn(sample_count, 2, |sample, column| f64::from(column == 0 || sample >= sample_count / 2));
        let weighted_model = model.transpose() * DMatrix::from_diagonal(&self.weights);
        let covariance = (&weighted_model * &model).try_inverse().unwrap();
        let estimator = &covariance * weighted_model;
        let hat_matrix = &model * &estimator;
        let residuals = &values - &hat_matrix * &values;
        let df = (sample_count - 2) as f64;
        let contrast = estimator.row(1).transpose() / covariance[(1, 1)].sqrt();
        let factors = [loadings.component_div(&self.eigenvalues).dot(loadings), 1.0];
        let sum_variances = |coefficients: DVector<f64>| {
            [0, 1].map(|component| factors[component] * coefficients.dot(&self.sample_variances[component]))
        };
        ReferenceStatistic {
            sum_of_squares: contrast.dot(&values).powi(2),
            estimate_variance: sum_variances(contrast.component_mul(&contrast)),
            mean_square: residuals.component_mul(&residuals).dot(&self.weights) / df,
            residual_variance: sum_variances(
                hat_matrix.diagonal().map(|leverage| (1.0 - leverage) / df).component_mul(&self.weights),
            ),
        }
    }

    /// Step 5: the statistic of the pair of isoforms `s` and `t`.
    pub fn test_pair(&self, [s, t]: [usize; 2]) -> ReferenceStatistic {
        let dimension = self.eigenvalues.len();
        let coordinates: Vec<_> = (0..dimension)
            .map(|index| self.regress_feature(&DVector::from_fn(dimension, |row, _| f64::from(row == index))))
            .collect();
        let (mut score, mut information) = (0.0, 2.0 / (self.weights.len() - 2) as f64);
        for &ReferenceStatistic { mean_square, residual_variance: [sampling, biological], .. } in &coordinates {
            let variance = sampling + self.prior_dispersion * biological;
            let biological_fraction = 1.0 - sampling / variance;
            score += biological_fraction * (mean_square / variance - 1.0);
            information += biological_fraction * biological_fraction;
        }
        let dispersion = self.prior_dispersion * (1.0 + score / information).max(0.1);
        let mut direction = DVector::zeros(self.proportions.len());
        (direction[s], direction[t]) = (1.0 / self.proportions[s], -1.0 / self.proportions[t]);
        let loadings = (self.eigenvectors.transpose() * direction.component_div(&self.scales)).map_with_location(
            |index, _, value| {
                let [sampling, biological] = coordinates[index].residual_variance;
                value / (sampling + dispersion * biological)
            },
        );
        self.regress_feature(&loadings.normalize())
    }
}

impl ReferenceStatistic {
    /// Averages the χ²₁ tail over the posterior of φ on a fine grid. The prior of log φ is the symmetric log-F with
    /// this `location`, `shape` and `variance` at the mode.
    pub fn compute_pvalue(&self, df: f64, location: f64, shape: f64, variance: f64) -> f64 {
        let (mut tail_sum, mut total) = (0.0, 0.0);
        for ln_dispersion in (-10_500..4000).map(|step| 0.001 * f64::from(step)) {
            let evaluate = |[sampling, biological]: [f64; 2]| sampling + ln_dispersion.exp() * biological;
            let y = (ln_dispersion - location) * (2.0 / shape / variance).sqrt();
            let prior = (y.exp() / (1.0 + y.exp()).powi(2)).powf(shape);
            let ratio = self.mean_square / evaluate(self.residual_variance);
            let posterior = prior * (ratio * (-ratio).exp()).powf(df / 2.0);
            tail_sum += posterior * libm::erfc((0.5 * self.sum_of_squares / evaluate(self.estimate_variance)).sqrt());
            total += posterior;
        }
        tail_sum / total
    }
}
