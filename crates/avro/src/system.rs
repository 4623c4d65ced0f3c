//! Asks the system for room before taking it, where a refusal would end the process.

/// A thread's stack, its buffers, and the 64 MiB that glibc reserves for its allocations.
const THREAD_BYTES: usize = 128 << 20;

/// Whether `bytes` more can be mapped now. No page is touched.
pub(crate) fn has_room(bytes: usize) -> bool {
    let (access, flags) = (libc::PROT_READ | libc::PROT_WRITE, libc::MAP_PRIVATE | libc::MAP_ANON);
    // SAFETY: the mapping is new, and is removed unused.
    unsafe {
        let start = libc::mmap(std::ptr::null_mut(), bytes, access, flags, -1, 0);
        start != libc::MAP_FAILED && libc::munmap(start, bytes) == 0
    }
}

/// How many of `wanted` new threads leave room for the caller's under `ulimit -v` and `ulimit -d`.
///
/// The system would start more, and then refuse some small allocation, which aborts.
pub(crate) fn threads_that_fit(wanted: usize) -> usize {
    let is_limited = [libc::RLIMIT_AS, libc::RLIMIT_DATA].into_iter().any(|resource| {
        let mut limit = libc::rlimit { rlim_cur: 0, rlim_max: 0 };
        // SAFETY: the pointer is valid.
        unsafe { libc::getrlimit(resource, &mut limit) == 0 && limit.rlim_cur != libc::RLIM_INFINITY }
    });
    if !is_limited {
        return wanted;
    }
    (1..=wanted).rev().find(|threads| has_room(THREAD_BYTES.saturating_mul(threads + 1))).unwrap_or(0)
}
