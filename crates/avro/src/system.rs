//! Asks the system about memory: for room before it is taken, where a refusal would end the process, and for pages.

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
pub fn threads_that_fit(wanted: usize) -> usize {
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

/// Asks for huge pages behind a buffer of 4 MiB or more. Filling it then takes hundreds of times fewer page faults.
pub(crate) fn prefer_huge_pages<T>(buffer: &Vec<T>) {
    #[cfg(all(target_os = "linux", not(miri)))]
    if let bytes @ 0x40_0000.. = buffer.capacity() * size_of::<T>() {
        // SAFETY: the advice changes no contents, so it does no harm to whatever shares the first and last page.
        unsafe {
            // Advice for only a part of the allocator's mapping would split it, and it could no longer grow in place.
            let before = buffer.as_ptr().addr() % libc::sysconf(libc::_SC_PAGESIZE) as usize;
            let start = buffer.as_ptr().wrapping_byte_sub(before).cast_mut().cast();
            libc::madvise(start, before + bytes + size_of::<usize>(), libc::MADV_HUGEPAGE);
        }
    }
    let _ = buffer;
}
