//! Matches a user's query against gene identifiers and symbols.

use std::collections::HashSet;

/// How a query matches a gene, from the most to the least specific.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum MatchKind {
    Id,
    Symbol,
    IdIgnoringCase,
    SymbolIgnoringCase,
    /// Only one of the query and the identifier has a version suffix.
    UnversionedId,
    /// The identifier of a protein group lists its members, separated by semicolons.
    GroupMember,
}

fn strip_version(id: &str) -> &str {
    match id.rsplit_once('.') {
        Some((unversioned, version)) if version.bytes().all(|byte| byte.is_ascii_digit()) => unversioned,
        _ => id,
    }
}

pub(crate) fn match_gene(query: &str, id: &str, symbol: &str) -> Option<MatchKind> {
    Some(match query {
        "" => return None,
        _ if query == id => MatchKind::Id,
        _ if query == symbol => MatchKind::Symbol,
        _ if query.eq_ignore_ascii_case(id) => MatchKind::IdIgnoringCase,
        _ if query.eq_ignore_ascii_case(symbol) => MatchKind::SymbolIgnoringCase,
        _ if query.eq_ignore_ascii_case(strip_version(id)) || strip_version(query).eq_ignore_ascii_case(id) => {
            MatchKind::UnversionedId
        }
        _ if id.split(';').any(|member| query.eq_ignore_ascii_case(member)) => MatchKind::GroupMember,
        _ => return None,
    })
}

/// A prefilter whose cost per gene does not depend on the number of queries.
pub(crate) struct QueryFilter {
    lowercase_keys: HashSet<String>,
}

impl QueryFilter {
    pub fn new(queries: &[&str]) -> Self {
        let keys = queries.iter().flat_map(|query| [query, strip_version(query)]);
        Self { lowercase_keys: keys.map(str::to_ascii_lowercase).collect() }
    }

    /// True for every gene for which [`match_gene`] matches a query, and possibly for others.
    pub fn is_candidate(&self, id: &str, symbol: &str) -> bool {
        let mut aliases = [id, strip_version(id), symbol].into_iter().chain(id.split(';'));
        aliases.any(|alias| self.lowercase_keys.contains(&alias.to_ascii_lowercase()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn query_matches_each_alias_and_passes_filter() {
        for (query, id, expected) in [
            ("G1.2", "G1.2", Some(MatchKind::Id)),
            ("Tp53", "G1.2", Some(MatchKind::Symbol)),
            ("TP53", "G1.2", Some(MatchKind::SymbolIgnoringCase)),
            ("g1", "G1.2", Some(MatchKind::UnversionedId)),
            ("G1.7", "G1", Some(MatchKind::UnversionedId)),
            ("p2", "P1;P2", Some(MatchKind::GroupMember)),
            ("G1.7", "G1.2", None),
            ("", "", None),
        ] {
            assert_eq!(match_gene(query, id, "Tp53"), expected, "{query} {id}");
            assert!(expected.is_none() || QueryFilter::new(&[query]).is_candidate(id, "Tp53"), "{query} {id}");
        }
    }
}
