//! The threads that requests run on, started on first use.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Mutex, mpsc};
use std::thread;

use tokio::task::AbortHandle;

use crate::error::{Error, ErrorKind, Result};
use crate::sync::lock;
use crate::system;

const MAX_THREADS: usize = 8;

/// The process's async runtime.
pub struct Runtime {
    process: u32,
    tokio: tokio::runtime::Runtime,
}

impl Runtime {
    /// A forked child inherits none of the threads, so it starts its own.
    pub fn shared() -> Result<&'static Self> {
        static SHARED: Mutex<Option<&Runtime>> = Mutex::new(None);
        let mut shared = lock(&SHARED);
        match shared.filter(|runtime| runtime.is_of_this_process()) {
            Some(runtime) => Ok(runtime),
            None => Ok(shared.insert(Box::leak(Box::new(Self::start()?)))),
        }
    }

    fn start() -> Result<Self> {
        let refused =
            |cause: Error| Error::new(ErrorKind::Limit, format!("cannot start a thread for requests: {cause}"));
        // Tokio panics if it gets no thread, so one is tried first.
        drop(thread::Builder::new().spawn(|| ()).map_err(|error| refused(Error::io(&error)))?.join());
        let wanted = thread::available_parallelism().map_or(1, usize::from).min(MAX_THREADS);
        let mut builder = tokio::runtime::Builder::new_multi_thread();
        builder.worker_threads(system::threads_that_fit(wanted).max(1));
        builder.thread_name("rangeio-io").on_thread_start(block_sigpipe).enable_all();
        let built = catch_unwind(AssertUnwindSafe(|| builder.build()));
        let tokio = built.map_err(|panic| refused(Error::panicked(&*panic)))?.map_err(|error| Error::io(&error))?;
        Ok(Self { process: std::process::id(), tokio })
    }

    /// False in a forked child.
    pub fn is_of_this_process(&self) -> bool {
        self.process == std::process::id()
    }

    /// Runs `task` until it ends or is aborted.
    pub fn spawn(&self, task: impl Future<Output = ()> + Send + 'static) -> AbortHandle {
        self.tokio.spawn(task).abort_handle()
    }

    /// Unlike `block_on`, this also works on a thread of the caller's own async runtime.
    pub fn wait<T: Send + 'static>(&self, task: impl Future<Output = T> + Send + 'static) -> Result<T> {
        let (sender, receiver) = mpsc::channel();
        self.spawn(async move { drop(sender.send(task.await)) });
        receiver.recv().map_err(|_| Error::internal("a request panicked"))
    }
}

/// A write to a closed connection would otherwise end a C program, which does not ignore the signal.
fn block_sigpipe() {
    let mut signals = std::mem::MaybeUninit::<libc::sigset_t>::uninit();
    // SAFETY: `sigemptyset` initialises the set before the other two calls read it.
    unsafe {
        libc::sigemptyset(signals.as_mut_ptr());
        libc::sigaddset(signals.as_mut_ptr(), libc::SIGPIPE);
        libc::pthread_sigmask(libc::SIG_BLOCK, signals.as_ptr(), std::ptr::null_mut());
    }
}
