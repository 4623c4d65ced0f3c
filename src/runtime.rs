//! The threads that requests run on, started on first use.

use std::sync::{Mutex, mpsc};

use tokio::task::AbortHandle;

use crate::error::{Error, Result};
use crate::lock;

const MAX_THREADS: usize = 8;

pub(crate) struct Runtime {
    process: u32,
    tokio: tokio::runtime::Runtime,
}

impl Runtime {
    /// A forked child inherits none of the threads, so it starts its own.
    pub(crate) fn shared() -> Result<&'static Self> {
        static SHARED: Mutex<Option<&Runtime>> = Mutex::new(None);
        let mut shared = lock(&SHARED);
        match shared.filter(|runtime| runtime.is_of_this_process()) {
            Some(runtime) => Ok(runtime),
            None => Ok(shared.insert(Box::leak(Box::new(Self::start()?)))),
        }
    }

    fn start() -> Result<Self> {
        let tokio = tokio::runtime::Builder::new_multi_thread()
            .worker_threads(std::thread::available_parallelism().map_or(1, usize::from).min(MAX_THREADS))
            .thread_name("rangeio-io")
            .on_thread_start(block_sigpipe)
            .enable_all()
            .build()
            .map_err(|error| Error::io(&error))?;
        Ok(Self { process: std::process::id(), tokio })
    }

    pub(crate) fn is_of_this_process(&self) -> bool {
        self.process == std::process::id()
    }

    pub(crate) fn spawn(&self, task: impl Future<Output = ()> + Send + 'static) -> AbortHandle {
        self.tokio.spawn(task).abort_handle()
    }

    /// Unlike `block_on`, this also works on a thread of the caller's own async runtime.
    #[cfg(feature = "cloud")]
    pub(crate) fn wait<T: Send + 'static>(&self, task: impl Future<Output = T> + Send + 'static) -> Result<T> {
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
