//! Conversion of flat keyword arguments to a nested options struct.

use std::str::FromStr;

use isodelta_formats::{format_list, quote_value};
use itertools::Itertools;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::option_fields::{find_field, list_fields};
use crate::{Error, Result};

/// The edit distance up to which an option is suggested for an unknown keyword.
const MAX_TYPO_DISTANCE: usize = 2;

/// Keyword arguments, each with its values as text.
#[derive(Debug)]
pub(super) struct Keywords(pub Vec<(String, Vec<String>)>);

/// Lists the JSON values that `values` may stand for: text or numbers, as one value or a list, whole or comma-separated.
fn list_encodings(values: &[String]) -> Vec<Value> {
    let split_values = values.iter().flat_map(|value| value.split(',')).map(str::to_lowercase).collect_vec();
    let parse_literal = |text: &String| match (serde_json::from_str(text), text.parse::<f64>()) {
        (Ok(literal @ (Value::Bool(_) | Value::Number(_))), _) => literal,
        (_, Ok(number)) if number.is_finite() => number.into(),
        _ => text.as_str().into(),
    };
    let to_lists = |values: &[String]| {
        [values.iter().map(String::as_str).collect::<Value>(), values.iter().map(parse_literal).collect()]
    };
    let scalars =
        values.iter().exactly_one().into_iter().flat_map(|value| [value.as_str().into(), parse_literal(value)]);
    scalars.chain(to_lists(values)).chain(to_lists(&split_values)).collect()
}

fn build_value_error(keyword: &str, values: &[String], reason: impl std::fmt::Display) -> Error {
    Error::Option(format!("{keyword} cannot be {}: {reason}", values.iter().map(quote_value).join(", ")))
}

/// Sets the field of `keyword` in `options` to the first encoding of `values` that `validate` accepts.
fn set_field(
    options: &mut Value,
    keyword: &str,
    values: &[String],
    validate: fn(&Value) -> serde_json::Result<()>,
) -> Result<()> {
    let (field, mut errors) = (if keyword == "design" { "formula" } else { keyword }, Vec::new());
    let is_list = find_field(options, field).is_some_and(|default| default.is_array());
    for encoding in list_encodings(values).into_iter().filter(|encoding| encoding.is_array() == is_list) {
        *find_field(options, field).expect("the keyword is a field") = encoding;
        match validate(options) {
            Ok(()) => return Ok(()),
            Err(error) => errors.push(error.to_string()),
        }
    }
    Err(build_value_error(keyword, values, errors.last().map_or("expected one value", String::as_str)))
}

impl Keywords {
    /// Removes `keyword`, and returns its values.
    pub fn take_values(&mut self, keyword: &str) -> Vec<String> {
        self.0.extract_if(.., |entry| entry.0 == keyword).flat_map(|entry| entry.1).collect()
    }

    /// Removes `keyword`, and parses its single value.
    pub fn take_value<T: FromStr<Err: std::fmt::Display>>(&mut self, keyword: &str) -> Result<Option<T>> {
        match &self.take_values(keyword)[..] {
            [] => Ok(None),
            values @ [value] => value.parse().map(Some).map_err(|error| build_value_error(keyword, values, error)),
            values => Err(build_value_error(keyword, values, "expected one value")),
        }
    }

    /// Replaces a list in `method` by its first entry, and moves the others to `more_methods`.
    pub fn split_methods(&mut self) {
        let values = self.take_values("method");
        let mut methods = values.iter().flat_map(|value| value.split(',')).map(str::to_owned);
        self.0.push(("method".to_owned(), methods.next().into_iter().collect()));
        self.0.push(("more_methods".to_owned(), methods.collect()));
    }

    /// Builds options from their defaults and the keywords. `frame_keywords` must be fields too, and keep their defaults.
    pub fn into_options<T: Default + Serialize + DeserializeOwned>(self, frame_keywords: &[&str]) -> Result<T> {
        let defaults = serde_json::to_value(T::default()).expect("default options have a JSON form");
        let options = self.apply_keywords(defaults, frame_keywords, |options| T::deserialize(options).map(drop))?;
        T::deserialize(&options).map_err(|error| Error::Option(error.to_string()))
    }

    fn apply_keywords(
        self,
        mut options: Value,
        frame_keywords: &[&str],
        validate: fn(&Value) -> serde_json::Result<()>,
    ) -> Result<Value> {
        let fields = list_fields(&options).into_iter().map(|field| if field == "formula" { "design" } else { field });
        let fields = fields.map(str::to_owned).collect_vec();
        let mut keywords = self.0.iter().map(|entry| entry.0.as_str()).chain(frame_keywords.iter().copied());
        // Every command takes a seed, including those that draw no random numbers.
        if let Some(unknown) =
            keywords.find(|&keyword| keyword != "seed" && !fields.iter().contains(&keyword.to_owned()))
        {
            let compute_distance = |field: &&String| strsim::damerau_levenshtein(unknown, field);
            let hint = match fields
                .iter()
                .min_by_key(compute_distance)
                .filter(|field| compute_distance(field) <= MAX_TYPO_DISTANCE)
            {
                Some(similar) => format!("Did you mean {}?", quote_value(similar)),
                None => format!("The options include {}", format_list(&fields)),
            };
            return Err(Error::Option(format!("{} is not an option of this command. {hint}", quote_value(unknown))));
        }
        for (keyword, values) in
            self.0.iter().filter(|(keyword, values)| !values.is_empty() && fields.contains(keyword))
        {
            set_field(&mut options, keyword, values, validate)?;
        }
        Ok(options)
    }
}
