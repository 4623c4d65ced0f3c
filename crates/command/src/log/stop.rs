//! Lets a command wind down on the first SIGINT or SIGTERM. A second one ends it at once.

use std::ffi::c_int;
use std::mem::MaybeUninit;
use std::ptr::null_mut;
use std::sync::mpsc::{Sender, channel};
use std::thread;

use crate::failure::Failure;

type Action = Box<dyn FnOnce(Signal) + Send>;

pub(super) struct Stop(Sender<Action>);

pub(super) struct Signal(c_int);

impl Signal {
    /// Ends the process as the signal would have.
    pub(super) fn obey(self) {
        // SAFETY: the set is valid, and the signal has no handler.
        unsafe {
            libc::pthread_sigmask(libc::SIG_UNBLOCK, &set_of(&[self.0]), null_mut());
            libc::raise(self.0);
        }
    }
}

impl Stop {
    /// Call it before any thread starts: they inherit the mask that leaves the signals to the one started here.
    pub(super) fn watch() -> Result<Self, Failure> {
        let signals = set_of(&[libc::SIGINT, libc::SIGTERM].into_iter().filter(is_heeded).collect::<Vec<_>>());
        // SAFETY: the set is valid.
        unsafe { libc::pthread_sigmask(libc::SIG_BLOCK, &signals, null_mut()) };
        let (sender, actions) = channel::<Action>();
        let watcher = thread::Builder::new().spawn(move || {
            let mut number = 0;
            // SAFETY: both pointers are valid.
            while unsafe { libc::sigwait(&signals, &mut number) } == 0 {
                let started =
                    actions.try_recv().map(|action| thread::Builder::new().spawn(move || action(Signal(number))));
                if !matches!(started, Ok(Ok(_))) {
                    Signal(number).obey();
                }
            }
        });
        watcher.map(|_| Self(sender)).map_err(|error| Failure::Failed(format!("cannot start a thread: {error}")))
    }

    /// Until this is called, a signal ends the process.
    pub(super) fn with(self, action: impl FnOnce(Signal) + Send + 'static) {
        drop(self.0.send(Box::new(action)));
    }
}

/// A shell's background job is started with SIGINT ignored.
fn is_heeded(signal: &c_int) -> bool {
    let mut action = MaybeUninit::<libc::sigaction>::zeroed();
    // SAFETY: this only reads the action, into a struct for which zeros are valid.
    unsafe {
        libc::sigaction(*signal, std::ptr::null(), action.as_mut_ptr());
        action.assume_init().sa_sigaction != libc::SIG_IGN
    }
}

fn set_of(signals: &[c_int]) -> libc::sigset_t {
    let mut set = MaybeUninit::zeroed();
    // SAFETY: `sigemptyset` initialises the set.
    unsafe {
        libc::sigemptyset(set.as_mut_ptr());
        for &signal in signals {
            libc::sigaddset(set.as_mut_ptr(), signal);
        }
        set.assume_init()
    }
}
