//! A parsed result table.

use std::collections::HashMap;

use itertools::Itertools;

pub struct Table {
    /// Cells, keyed by the row's first cell and then by column name.
    pub rows: HashMap<String, HashMap<String, String>>,
}

impl Table {
    pub fn from_tsv(text: &str) -> Self {
        let mut lines = text.lines().map(|line| line.split('\t').map(str::to_owned).collect_vec());
        let header = lines.next().unwrap();
        Self { rows: lines.map(|cells| (cells[0].clone(), header.iter().cloned().zip_eq(cells).collect())).collect() }
    }

    pub fn iter_ids(&self) -> impl Iterator<Item = &str> {
        self.rows.keys().map(String::as_str)
    }

    pub fn get_text(&self, id: &str, column: &str) -> &str {
        &self.rows[id][column]
    }

    /// Returns NaN for `NA`, so that every comparison with it is false.
    pub fn get_number(&self, id: &str, column: &str) -> f64 {
        self.get_text(id, column).parse().unwrap_or(f64::NAN)
    }

    /// Returns the sorted identifiers whose `padj` is at most 0.05.
    pub fn list_significant(&self) -> Vec<&str> {
        self.iter_ids().filter(|id| self.get_number(id, "padj") <= 0.05).sorted().collect()
    }

    #[track_caller]
    pub fn assert_near(&self, id: &str, column: &str, expected: f64, tolerance: f64) {
        let actual = self.get_number(id, column);
        assert!((actual - expected).abs() <= tolerance, "{column} of {id} is {actual}, not {expected} ± {tolerance}");
    }
}
