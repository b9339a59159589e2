//! Looks up the fields of serialised options by name.

use itertools::Itertools;
use serde::Serialize;
use serde_json::Value;

/// Finds the field `name` at any depth of serialised `options`. Names of nested structs are not fields.
pub(crate) fn find_field<'a>(options: &'a mut Value, name: &str) -> Option<&'a mut Value> {
    options.as_object_mut()?.iter_mut().find_map(|(key, value)| match value.is_object() {
        true => find_field(value, name),
        false => (key == name).then_some(value),
    })
}

/// Lists the names that [`find_field`] finds.
pub(crate) fn list_fields(options: &Value) -> Vec<&str> {
    let entries = options.as_object().into_iter().flatten();
    entries.flat_map(|(key, value)| if value.is_object() { list_fields(value) } else { vec![key.as_str()] }).collect()
}

/// Returns a note on those of the `ignored` fields that `options` sets to another value than the default.
pub(crate) fn describe_ignored_options<T: Default + Serialize>(
    options: &T,
    ignored: &[&str],
    context: &str,
) -> Option<String> {
    let [mut actual, mut defaults] =
        [options, &T::default()].map(|options| serde_json::to_value(options).unwrap_or_default());
    let given = ignored.iter().filter(|name| find_field(&mut actual, name) != find_field(&mut defaults, name));
    let names = given.map(|name| format!("--{}", name.replace('_', "-"))).collect_vec();
    (!names.is_empty())
        .then(|| format!("{} {} no effect {context}", names.join(", "), if names.len() == 1 { "has" } else { "have" }))
}
