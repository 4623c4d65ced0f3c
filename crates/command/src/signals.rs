//! Keeps a signal from leaving the output's draft behind.

use std::ffi::c_int;
use std::io::{self, Read};
use std::os::fd::IntoRawFd;
use std::sync::atomic::{AtomicI32, Ordering::Relaxed};
use std::thread;

/// Those that end a process on someone's request or at a limit. SIGABRT is how it ends when memory runs out.
const STOPPING: [c_int; 9] = [
    libc::SIGINT,
    libc::SIGTERM,
    libc::SIGHUP,
    libc::SIGQUIT,
    libc::SIGABRT,
    libc::SIGALRM,
    libc::SIGXCPU,
    libc::SIGUSR1,
    libc::SIGUSR2,
];
const ABORT_SECONDS: u32 = 5;
const STACK_BYTES: usize = 256 << 10;

/// The pipe to the thread that discards, which a handler may not do itself.
static PIPE: AtomicI32 = AtomicI32::new(-1);
static RECEIVED: AtomicI32 = AtomicI32::new(0);

extern "C" fn pass_on(signal: c_int) {
    RECEIVED.store(signal, Relaxed);
    // SAFETY: these calls are allowed in a handler, and the pipe is never closed.
    unsafe {
        // The same signal again ends the process at once.
        libc::signal(signal, libc::SIG_DFL);
        libc::write(PIPE.load(Relaxed), [0u8].as_ptr().cast(), 1);
        // An abort goes on when this returns.
        if signal == libc::SIGABRT {
            libc::sleep(ABORT_SECONDS);
        }
    }
}

/// Under `ulimit -f`, a write then fails as on a full disk.
pub(crate) fn fail_writes_past_the_size_limit() {
    // SAFETY: ignoring a signal has no preconditions.
    unsafe { libc::signal(libc::SIGXFSZ, libc::SIG_IGN) };
}

/// Where the system gives no thread, a signal leaves the draft for the next run to remove.
pub(crate) fn discard_when_stopped(discard: impl Fn() + Send + 'static) -> io::Result<()> {
    let (mut reader, writer) = io::pipe()?;
    let wait = move || {
        if reader.read_exact(&mut [0]).is_ok() {
            discard();
            // SAFETY: the call has no preconditions, and the handler has restored the signal's default.
            unsafe { libc::raise(RECEIVED.load(Relaxed)) };
        }
    };
    if thread::Builder::new().stack_size(STACK_BYTES).spawn(wait).is_err() {
        return Ok(());
    }
    PIPE.store(writer.into_raw_fd(), Relaxed);
    for signal in STOPPING {
        // SAFETY: the handler is safe at any moment. A signal that was ignored, as under nohup, stays so.
        unsafe {
            if libc::signal(signal, pass_on as *const () as libc::sighandler_t) == libc::SIG_IGN {
                libc::signal(signal, libc::SIG_IGN);
            }
        }
    }
    Ok(())
}

/// Once a signal has come, that is how the process ends, and not by the failure that discarding causes.
pub(crate) fn wait_if_stopped() {
    while RECEIVED.load(Relaxed) != 0 {
        thread::park();
    }
}
