//! Why records were not decoded.

use crate::error::Error;
use crate::options::ParsedOptions;

/// Why an output took none of the records it was offered.
pub(crate) enum Refusal {
    /// They would pass the batch's size. One record in an empty batch is never refused for this.
    Full,
    Failed(Error),
}

impl Refusal {
    pub(super) fn map(self, change: impl FnOnce(Error) -> Error) -> Self {
        match self {
            Self::Full => Self::Full,
            Self::Failed(error) => Self::Failed(change(error)),
        }
    }
}

impl From<Error> for Refusal {
    fn from(error: Error) -> Self {
        Self::Failed(error)
    }
}

pub(super) fn too_expansive(options: &ParsedOptions) -> Error {
    Error::limit("a record grows too much when decoded", "max_expansion_bytes", options.max_expansion_bytes)
}
