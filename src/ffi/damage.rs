//! Reports of bytes that `on_damage=skip` passed over.

use super::error::ErrorHandle;

/// A stretch of a file whose records were lost.
#[repr(C)]
pub struct Damage {
    pub start: u64,
    pub end: u64,
    /// What was wrong, and in which file. The caller frees it.
    pub cause: Box<ErrorHandle>,
}

pub(super) fn first(reports: Vec<rangeio_avro::Damage>) -> Option<Damage> {
    let rangeio_avro::Damage { range, cause, path, .. } = reports.into_iter().next()?;
    Some(Damage { start: range.start, end: range.end, cause: Box::new(ErrorHandle::new(cause.in_file(&path))) })
}
