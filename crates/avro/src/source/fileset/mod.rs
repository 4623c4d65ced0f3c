//! A source's files: matched once, and opened only as the versions that were matched.

mod identity;
mod listing;
mod opener;
mod partitions;

pub(super) use listing::{FileSet, Matched};
pub(super) use opener::{Opener, Place};
