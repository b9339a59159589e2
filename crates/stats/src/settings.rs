//! Declaration and validation of tuning values.

use std::ops::RangeInclusive;

/// A setting outside its valid range.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[error("setting `{path}` is {value}, but must be between {} and {}", range.start(), range.end())]
pub struct InvalidSetting {
    /// The field names from the outermost struct, joined by `.`.
    pub path: String,
    /// The rejected value.
    pub value: f64,
    /// The valid range.
    pub range: RangeInclusive<f64>,
}

/// A struct of settings that can check its values.
pub trait Validate {
    /// Returns an error for the first field that is out of range.
    fn validate(&self) -> Result<(), InvalidSetting>;
}

/// A numeric field of a settings struct.
pub trait NumericSetting {
    /// Returns an error that names `field` if the value is NaN or outside `range`.
    fn check_range(&self, field: &str, range: RangeInclusive<f64>) -> Result<(), InvalidSetting>;
}

impl NumericSetting for f64 {
    fn check_range(&self, field: &str, range: RangeInclusive<f64>) -> Result<(), InvalidSetting> {
        if range.contains(self) { Ok(()) } else { Err(InvalidSetting { path: field.to_owned(), value: *self, range }) }
    }
}

impl NumericSetting for usize {
    fn check_range(&self, field: &str, range: RangeInclusive<f64>) -> Result<(), InvalidSetting> {
        (*self as f64).check_range(field, range)
    }
}

impl<const N: usize> NumericSetting for [f64; N] {
    fn check_range(&self, field: &str, range: RangeInclusive<f64>) -> Result<(), InvalidSetting> {
        self.iter().try_for_each(|value| value.check_range(field, range.clone()))
    }
}

/// Validates a nested struct, and prefixes the path of an error with `field`.
pub fn validate_nested(field: &str, nested: &dyn Validate) -> Result<(), InvalidSetting> {
    nested.validate().map_err(|error| InvalidSetting { path: format!("{field}.{}", error.path), ..error })
}

/// Declares a serialisable settings struct with its `Default` and [`Validate`] implementations, so that a value's
/// documentation, default and range stay together.
///
/// A numeric field is written `name: Type = default => min..=max;`. A field without a range must implement
/// [`Validate`]. Deserialisation rejects unknown fields and gives missing ones their default.
#[macro_export]
macro_rules! define_settings {
    (@check $value:expr, $field:expr) => { $crate::settings::validate_nested($field, $value) };
    (@check $value:expr, $field:expr, $range:expr) => {
        $crate::settings::NumericSetting::check_range($value, $field, $range)
    };
    (
        $(#[$attribute:meta])*
        pub struct $name:ident {
            $($(#[$field_attribute:meta])* $field:ident: $type:ty = $default:expr $(=> $range:expr)?;)*
        }
    ) => {
        $(#[$attribute])*
        #[derive(Clone, Copy, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
        #[serde(default, deny_unknown_fields)]
        pub struct $name {
            $($(#[$field_attribute])* pub $field: $type,)*
        }

        impl Default for $name {
            fn default() -> Self {
                Self { $($field: $default,)* }
            }
        }

        impl $crate::settings::Validate for $name {
            fn validate(&self) -> Result<(), $crate::settings::InvalidSetting> {
                $($crate::define_settings!(@check &self.$field, stringify!($field) $(, $range)?)?;)*
                Ok(())
            }
        }
    };
}
