//! Text for people.

use std::borrow::Cow;
use std::fmt::Display;

use indicatif::{BinaryBytes, HumanCount};

/// Escapes what a terminal would obey: control characters, and those that change the direction of text.
pub(crate) fn printable(text: &str) -> Cow<'_, str> {
    let is_command = |sign: char| {
        sign.is_control()
            || matches!(sign, '\u{61c}' | '\u{200e}' | '\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
    };
    if !text.contains(is_command) {
        return text.into();
    }
    let escaped = |sign: char| if is_command(sign) { sign.escape_default().to_string() } else { sign.to_string() };
    text.chars().map(escaped).collect()
}

/// Such as "1 file" or "2,000 rows".
pub(crate) fn counted(count: impl TryInto<u64>, noun: &str) -> String {
    let count = count.try_into().unwrap_or(u64::MAX);
    format!("{} {noun}{}", HumanCount(count), if count == 1 { "" } else { "s" })
}

pub(crate) fn size(bytes: u64) -> String {
    if bytes < 1024 { counted(bytes, "byte") } else { format!("{} ({})", counted(bytes, "byte"), BinaryBytes(bytes)) }
}

/// The first `most`, and how many more there are.
pub(crate) fn some_of(items: &[impl Display], most: usize) -> String {
    let shown = Vec::from_iter(items.iter().take(most).map(ToString::to_string)).join(", ");
    if items.len() > most { format!("{shown} and {} more", HumanCount((items.len() - most) as u64)) } else { shown }
}
