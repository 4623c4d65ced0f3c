//! The memory and the stack that the command has to work in.

use std::panic::resume_unwind;
use std::thread;

use arrow_schema::{DataType, Fields};

use crate::failure::Failure;

/// Generous for one level of the Arrow and Parquet writers, unoptimised builds included.
const STACK_PER_LEVEL: usize = 64 << 10;
const STACK_BASE: usize = 1 << 20;

/// The bytes that `ulimit -v` and `ulimit -d` allow.
pub(crate) fn memory_limit() -> usize {
    let limits = [libc::RLIMIT_AS, libc::RLIMIT_DATA].map(|resource| {
        let mut limit = libc::rlimit { rlim_cur: libc::RLIM_INFINITY, rlim_max: libc::RLIM_INFINITY };
        // SAFETY: the pointer is valid.
        unsafe { libc::getrlimit(resource, &mut limit) };
        usize::try_from(limit.rlim_cur).unwrap_or(usize::MAX)
    });
    limits[0].min(limits[1])
}

/// Runs a writer that recurses over `fields` with no guard of its own.
pub(crate) fn with_stack_for<T: Send>(
    fields: &Fields,
    write: impl FnOnce() -> Result<T, Failure> + Send,
) -> Result<T, Failure> {
    let (mut depth, mut level): (usize, Vec<_>) = (0, fields.iter().collect());
    while !level.is_empty() {
        let children = level.iter().flat_map(|field| match field.data_type() {
            DataType::Struct(fields) => &fields[..],
            DataType::List(item) | DataType::Map(item, _) => std::slice::from_ref(item),
            _ => &[],
        });
        (depth, level) = (depth + 1, children.collect());
    }
    let bytes = STACK_BASE + depth * STACK_PER_LEVEL;
    if stacker::remaining_stack().is_some_and(|free| free >= bytes) {
        return write();
    }
    // Unlike a new segment for this thread, a thread that cannot be had is an error.
    thread::scope(|scope| match thread::Builder::new().stack_size(bytes).spawn_scoped(scope, write) {
        Ok(writer) => writer.join().unwrap_or_else(|panic| resume_unwind(panic)),
        Err(error) => Err(Failure::Failed(format!("cannot get a stack for columns nested {depth} deep: {error}"))),
    })
}
