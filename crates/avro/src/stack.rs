//! Keeps recursion over deep schemas and data off a small caller's stack.

use std::cell::Cell;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};

use crate::error::{Error, ErrorKind, Result};
use crate::system;

/// An optimised build leaves some of a 128 KiB thread in use, so that shallow data needs no segment there.
const HEADROOM: usize = if cfg!(debug_assertions) { 128 << 10 } else { 64 << 10 };
const LEVELS_PER_CHECK: usize = 4;
const SEGMENT: usize = 2 << 20;
/// Generous for one level of serde_json or arrow-rs, unoptimised builds included.
const FOREIGN_FRAME: usize = 8 << 10;
const FOREIGN_BASE: usize = 64 << 10;

/// Runs one step of our own recursion, on a fresh stack if this one is nearly full.
#[inline(never)]
pub fn guarded<T>(step: impl FnOnce() -> T) -> T {
    with_free(HEADROOM, SEGMENT, step)
}

/// [`guarded`] for hot recursion: it looks at the stack only every few levels.
#[inline(always)]
pub fn guarded_at<T>(depth: usize, step: impl FnOnce() -> T) -> T {
    if depth.is_multiple_of(LEVELS_PER_CHECK) { guarded(step) } else { step() }
}

/// Runs another crate's code, which recurses `levels` deep with no guard of its own.
pub fn with_room<T>(levels: usize, work: impl FnOnce() -> T) -> T {
    let needed = levels.saturating_mul(FOREIGN_FRAME).saturating_add(FOREIGN_BASE);
    with_free(needed, needed.saturating_add(2 * HEADROOM), work)
}

/// Runs work that uses the guards above. If the system refuses a stack, they unwind to here, and that is an error.
pub fn or_error<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
    catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|payload| match payload.downcast::<Error>() {
        Ok(refusal) => Err(*refusal),
        Err(panic) => resume_unwind(panic),
    })
}

thread_local! {
    /// Where the stack that `stacker` measures begins: the thread's, or nowhere while one of our segments is in use.
    static TOP: Cell<usize> = Cell::new(thread_stack_top().unwrap_or(usize::MAX));
}

fn with_free<T>(needed: usize, segment: usize, work: impl FnOnce() -> T) -> T {
    struct Restore(usize);
    impl Drop for Restore {
        fn drop(&mut self) {
            TOP.set(self.0);
        }
    }
    if cfg!(miri) {
        // Miri has no stack to measure or to switch.
        return work();
    }
    // A fiber's stack can lie above its thread's, where `stacker` would see boundless room.
    let is_measured = (&raw const needed).addr() < TOP.get();
    if is_measured && stacker::remaining_stack().is_some_and(|free| free >= needed) {
        return work();
    }
    // `stacker` would panic. The spare room is for what the step allocates.
    if !system::has_room(segment.saturating_add(SEGMENT)) {
        let cause = format!("the system is out of memory: a stack of {segment} bytes for deep nesting was refused");
        resume_unwind(Box::new(Error::new(ErrorKind::Limit, cause)));
    }
    let _restore = Restore(TOP.replace(usize::MAX));
    stacker::grow(segment, work)
}

#[cfg(target_os = "linux")]
fn thread_stack_top() -> Option<usize> {
    let (mut attributes, mut bottom, mut size) = (std::mem::MaybeUninit::uninit(), std::ptr::null_mut(), 0);
    // SAFETY: the attributes are used only once the first call has filled them, and are then destroyed.
    unsafe {
        (libc::pthread_getattr_np(libc::pthread_self(), attributes.as_mut_ptr()) == 0).then_some(())?;
        let is_known = libc::pthread_attr_getstack(attributes.as_ptr(), &mut bottom, &mut size) == 0;
        libc::pthread_attr_destroy(attributes.as_mut_ptr());
        is_known.then(|| bottom.addr() + size)
    }
}

#[cfg(target_os = "macos")]
fn thread_stack_top() -> Option<usize> {
    // SAFETY: the call has no preconditions.
    Some(unsafe { libc::pthread_get_stackaddr_np(libc::pthread_self()) }.addr())
}
