#![no_main]

use isodelta_stats::design::{Design, Formula, FormulaVariable, Variable};

libfuzzer_sys::fuzz_target!(|text: &str| {
    let Ok(formula) = Formula::parse(text) else { return };
    let build_variable = |(index, FormulaVariable { name, .. }): (usize, &FormulaVariable)| match index % 3 {
        2 => Variable::new_numeric(name, (0..24).map(|sample| f64::from(sample * sample % 7)).collect()),
        _ => {
            let labels: Vec<String> = (0..24).map(|sample| (sample / (index + 1) % 2).to_string()).collect();
            Variable::new_factor(name, &labels)
        }
    };
    let variables = formula.variables().iter().enumerate().map(build_variable).collect();
    if let Ok(design) = Design::new(&formula, variables, &[], false) {
        assert!(design.residual_df() > 0 && !design.comparisons().is_empty());
    }
});
