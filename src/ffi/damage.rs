//! Reports of bytes that `on_damage=skip` passed over.

use super::error::ErrorHandle;

/// A stretch of a file whose records were lost, or a skipped message, whose index or offset is `start`.
#[repr(C)]
pub struct Damage {
    pub start: u64,
    pub end: u64,
    /// What was wrong, and in which file. The caller frees it.
    pub cause: Box<ErrorHandle>,
}

impl From<rangeio_avro::Damage> for Damage {
    fn from(rangeio_avro::Damage { range, cause, .. }: rangeio_avro::Damage) -> Self {
        Self { start: range.start, end: range.end, cause: Box::new(ErrorHandle::new(cause)) }
    }
}

pub(super) fn first(reports: Vec<rangeio_avro::Damage>) -> Option<Damage> {
    reports.into_iter().next().map(Damage::from)
}
