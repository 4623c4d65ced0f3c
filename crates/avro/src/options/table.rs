//! Declares a table of options, and parses the forms that their values take.

use std::time::Duration;

use jiff::{Span, SpanRelativeTo};

use crate::error::Error;

const LONGEST: Duration = Duration::from_secs(u32::MAX as u64);

/// The description of one option, for the command line. It may change in any release.
#[doc(hidden)]
#[derive(Clone, Copy, Debug)]
pub struct OptionInfo {
    /// The key to pass to [`Options::set`].
    pub key: &'static str,
    /// The form of its value: `true|false`, `BYTES`, `N`, ...
    pub form: &'static str,
    /// What it does, and its default.
    pub help: &'static str,
    /// A heading to list it under.
    pub heading: &'static str,
}

/// From rows under headings, defines a struct of parsed values, a list that describes them, and a typed method for
/// each on `$options`. A row is `key(argument => how to spell it): parsed type = default, parser, form, help`.
#[doc(hidden)]
#[macro_export]
macro_rules! option_table {
    ($options:ident, $parsed:ident, $list:ident; $([$heading:expr] $(
        $(#[$more_help:meta])*
        $key:ident($argument:ty $(=> $spell:expr)?):
            $type:ty = $default:expr, $parse:expr, $form:literal, $help:literal;
    )*)*) => {
        /// Every option, parsed.
        #[derive(Clone, Debug)]
        pub(crate) struct $parsed {
            $($(pub(crate) $key: $type,)*)*
        }

        impl Default for $parsed {
            fn default() -> Self {
                Self { $($($key: $default,)*)* }
            }
        }

        impl $parsed {
            /// `None` if the table has no such key.
            fn set(&mut self, key: &str, value: &str) -> Option<$crate::Result<()>> {
                let (parsed, form) = match key {
                    $($(stringify!($key) => ($parse(value).map(|parsed| self.$key = parsed), $form),)*)*
                    _ => return None,
                };
                Some(parsed.ok_or_else(|| $crate::internal::table::refusal(key, form, value)))
            }
        }

        const $list: &[$crate::OptionInfo] =
            &[$($($crate::OptionInfo { key: stringify!($key), form: $form, help: $help, heading: $heading },)*)*];

        impl $options {
            /// [`Self::set`], for chaining.
            pub fn with(mut self, key: &str, value: &str) -> $crate::Result<Self> {
                self.set(key, value)?;
                Ok(self)
            }

            fn with_typed(mut self, key: &str, value: &str) -> Self {
                if let Err(error) = self.set(key, value) {
                    self.refused.insert(key.to_owned(), error);
                }
                self
            }
        }

        /// A typed method for each option. A value out of range is an error of the call that gets the options.
        /// Defaults without a unit are in bytes or seconds.
        impl $options {$($(
            #[doc = $help]
            #[doc = ""]
            $(#[$more_help])*
            #[must_use]
            pub fn $key(self, value: $argument) -> Self {
                $(let value = $spell(value);)?
                self.with_typed(stringify!($key), &value.to_string())
            }
        )*)*}
    };
}
pub(crate) use option_table as options;

/// Defines the enums of options that are one of a few words, with a parser and the spelling of each.
#[doc(hidden)]
#[macro_export]
macro_rules! option_choices {
    ($($(#[$about:meta])* $name:ident { $($(#[$meaning:meta])* $choice:ident = $word:literal,)* })*) => {$(
        $(#[$about])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        #[non_exhaustive]
        pub enum $name {
            $($(#[$meaning])* $choice,)*
        }

        impl $name {
            pub(crate) fn parse(word: &str) -> Option<Self> {
                $crate::internal::table::one_of([$(($word, Self::$choice)),*])(word)
            }
        }

        impl std::fmt::Display for $name {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.write_str(match self {
                    $(Self::$choice => $word,)*
                })
            }
        }
    )*};
}
pub(crate) use option_choices as choices;

/// The error for a value that does not have its option's form.
pub fn refusal(key: &str, form: &'static str, value: &str) -> Error {
    Error::argument(format!("option {key}: expected {}, not {value:?}", describe(form)))
}

/// The error for a key that is none of `known`.
pub fn unknown(key: &str, known: &[OptionInfo]) -> Error {
    let keys = known.iter().map(|option| option.key).collect::<Vec<_>>().join(", ");
    Error::argument(format!("unknown option {key:?}; the options are {keys}"))
}

fn describe(form: &'static str) -> &'static str {
    match form {
        "N" => "a whole number above 0",
        "BYTES" => "a size such as 65536 or 64MiB",
        "SIZE" => "a size above 0, such as 65536 or 64MiB",
        "SECONDS" => "a number of seconds, or a time with units such as 500ms, 90m or 1h",
        choices => choices,
    }
}

/// Any text.
pub fn text(value: &str) -> Option<Option<String>> {
    Some(Some(value.to_owned()))
}

/// `true` or `false`.
pub fn boolean(value: &str) -> Option<bool> {
    one_of([("true", true), ("false", false)])(value)
}

/// One of the named choices, in any case.
pub fn one_of<T, const N: usize>(choices: [(&'static str, T); N]) -> impl FnOnce(&str) -> Option<T> {
    move |value| choices.into_iter().find(|(name, _)| name.eq_ignore_ascii_case(value.trim())).map(|found| found.1)
}

/// A whole number above 0.
pub fn count(value: &str) -> Option<usize> {
    value.trim().parse().ok().filter(|&count| count > 0)
}

pub(crate) fn size(value: &str) -> Option<u64> {
    parse_size::parse_size(value.trim()).ok()
}

/// A size above 0, such as `64MiB`.
pub fn positive_size(value: &str) -> Option<usize> {
    size(value).filter(|&size| size > 0).map(|size| usize::try_from(size).unwrap_or(usize::MAX))
}

/// A time above 0.
pub fn seconds(text: &str) -> Option<Duration> {
    duration(text).filter(|duration| !duration.is_zero())
}

/// Seconds, unless it has units. A day is 24 hours.
pub(crate) fn duration(text: &str) -> Option<Duration> {
    let with_units = || {
        let span: Span = text.trim().parse().ok()?;
        span.to_duration(SpanRelativeTo::days_are_24_hours()).ok()?.try_into().ok()
    };
    let duration = text.trim().parse().map_or_else(|_| with_units(), |number| Duration::try_from_secs_f64(number).ok());
    Some(duration?.min(LONGEST))
}

/// A time as the number of seconds that an option takes.
pub fn in_seconds(time: Duration) -> f64 {
    time.min(LONGEST).as_secs_f64()
}
