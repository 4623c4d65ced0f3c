//! Declares a table of options, and parses the forms that their values take.

use std::time::Duration;

use super::OptionInfo;
use crate::error::Error;

/// Defines a struct of parsed values and a list that describes them, from rows under headings.
macro_rules! options {
    ($values:ident, $list:ident; $(
        [$heading:expr] $($key:ident: $type:ty = $default:expr, $parse:expr, $value:literal, $help:literal;)*
    )*) => {
        /// Every option, parsed.
        #[derive(Clone, Debug)]
        pub(crate) struct $values {
            $($(pub(crate) $key: $type,)*)*
        }

        impl Default for $values {
            fn default() -> Self {
                Self { $($($key: $default,)*)* }
            }
        }

        impl $values {
            /// `None` if the table has no such key.
            fn set(&mut self, key: &str, value: &str) -> Option<$crate::Result<()>> {
                let (parsed, form) = match key {
                    $($(stringify!($key) => ($parse(value).map(|parsed| self.$key = parsed), $value),)*)*
                    _ => return None,
                };
                Some(parsed.ok_or_else(|| $crate::options::table::refusal(key, form, value)))
            }
        }

        const $list: &[$crate::OptionInfo] =
            &[$($($crate::OptionInfo { key: stringify!($key), form: $value, help: $help, heading: $heading },)*)*];
    };
}
pub(crate) use options;

pub(crate) fn refusal(key: &str, form: &'static str, value: &str) -> Error {
    Error::argument(format!("option {key}: expected {}, not {value:?}", describe(form)))
}

pub(crate) fn unknown(key: &str, known: &[OptionInfo]) -> Error {
    let keys = known.iter().map(|option| option.key).collect::<Vec<_>>().join(", ");
    Error::argument(format!("unknown option {key:?}; the options are {keys}"))
}

fn describe(form: &'static str) -> &'static str {
    match form {
        "N" => "a whole number above 0",
        "BYTES" => "a size such as 65536 or 64MiB",
        "SIZE" => "a size above 0, such as 65536 or 64MiB",
        "SECONDS" => "a number of seconds, such as 30 or 0.5",
        choices => choices,
    }
}

pub(crate) fn text(value: &str) -> Option<Option<String>> {
    Some(Some(value.to_owned()))
}

pub(crate) fn boolean(value: &str) -> Option<bool> {
    one_of([("true", true), ("false", false)])(value)
}

pub(crate) fn one_of<T, const N: usize>(choices: [(&'static str, T); N]) -> impl FnOnce(&str) -> Option<T> {
    move |value| choices.into_iter().find(|(name, _)| name.eq_ignore_ascii_case(value.trim())).map(|found| found.1)
}

pub(crate) fn count(value: &str) -> Option<usize> {
    value.trim().parse().ok().filter(|&count| count > 0)
}

pub(crate) fn size(value: &str) -> Option<u64> {
    parse_size::parse_size(value.trim()).ok()
}

pub(crate) fn positive_size(value: &str) -> Option<usize> {
    size(value).filter(|&size| size > 0).map(|size| usize::try_from(size).unwrap_or(usize::MAX))
}

pub(crate) fn seconds(text: &str) -> Option<Duration> {
    let duration = Duration::try_from_secs_f64(text.parse().ok()?).ok()?;
    Some(duration.min(Duration::from_secs(u32::MAX.into()))).filter(|duration| !duration.is_zero())
}
