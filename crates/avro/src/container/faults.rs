//! The errors that every codec has.

use std::fmt::Display;

use crate::error::Error;

pub(super) fn corrupt(codec: &str, cause: impl Display) -> Error {
    Error::damaged(format!("the block's {codec} data is corrupt: {cause}"))
}

pub(super) fn too_large(limit: usize) -> Error {
    Error::limit("the block inflates to too many bytes", "max_block_bytes", limit)
}
