//! The report of bytes that `on_damage=skip` passed over.

use std::fmt;
use std::ops::Range;

use crate::error::Error;

/// A stretch of a file whose records were lost.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Damage {
    /// The file.
    pub path: String,
    /// From the damaged block's offset to where reading went on.
    pub range: Range<u64>,
    /// What was wrong.
    pub cause: Error,
}

impl fmt::Display for Damage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}; bytes {} to {} are lost", self.cause, self.range.start, self.range.end)
    }
}
