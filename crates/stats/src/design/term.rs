//! Formula terms as bit sets over the variables.

/// A set of variables: bit i is set if variable i is in the term.
pub(super) type Term = u32;

pub(super) const INTERCEPT: Term = 0;

/// Returns the indices of the variables in `term`, ascending.
pub(super) fn iter_variables(term: Term) -> impl Iterator<Item = usize> + Clone {
    (0..Term::BITS as usize).filter(move |bit| term >> bit & 1 == 1)
}

/// Returns the term that contains every variable of `terms`.
pub(super) fn merge_terms(terms: impl IntoIterator<Item = Term>) -> Term {
    terms.into_iter().fold(INTERCEPT, |merged, term| merged | term)
}

/// Returns the intercept and then `terms` by ascending degree, which is the order of their columns.
pub(super) fn order_by_degree(terms: &[Term]) -> Vec<Term> {
    let select_degree = |degree: u32| terms.iter().copied().filter(move |term| term.count_ones() == degree);
    std::iter::once(INTERCEPT).chain((1..=Term::BITS).flat_map(select_degree)).collect()
}

/// Whether `term` omits the column for the baseline of `factor`, because an earlier term already spans it.
pub(super) fn omits_baseline(terms: &[Term], term: Term, factor: usize) -> bool {
    let other_variables = term & !(1 << factor);
    order_by_degree(terms).into_iter().take_while(|&other| other != term).any(|earlier| other_variables & !earlier == 0)
}
