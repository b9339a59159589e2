//! Parallel maps that check for cancellation before each item.

use isodelta_model::{Cancelled, Catalog, Context, GeneId};
use isodelta_stats::parallel::{map_indices, map_slice};

/// Applies `function` to each of `items`, without reporting progress.
pub(crate) fn map_items<'a, T: Sync, R: Send>(
    items: &'a [T],
    context: &Context,
    function: impl Fn(&'a T) -> R + Sync,
) -> Result<Vec<R>, Cancelled> {
    map_slice(items, |item| context.check_cancelled().map(|()| function(item))).into_iter().collect()
}

/// Like [`map_items`], but keeps only the `Some` results.
pub(crate) fn filter_map_items<'a, T: Sync, R: Send>(
    items: &'a [T],
    context: &Context,
    function: impl Fn(&'a T) -> Option<R> + Sync,
) -> Result<Vec<R>, Cancelled> {
    Ok(map_items(items, context, function)?.into_iter().flatten().collect())
}

/// Applies `function` to each gene of `catalog`, and reports one step of progress per gene.
pub(crate) fn map_genes<R: Send>(
    catalog: &Catalog,
    context: &Context,
    function: impl Fn(GeneId) -> R + Sync,
) -> Result<Vec<R>, Cancelled> {
    let process_gene = |gene: usize| context.advance_steps(1).map(|()| function(GeneId::new(gene)));
    map_indices(catalog.gene_count(), process_gene).into_iter().collect()
}
