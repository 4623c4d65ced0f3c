//! Takes new ids to the disk in the background, so that a commit has few left to wait for.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};
use std::thread;

use crate::database::Database;
use crate::stop::Stop;
use crate::worker::Worker;
use rangeio_avro::Result;

const IDS_PER_ROUND: usize = 16_000;

/// Nothing depends on it: a commit syncs whatever is left, and meets any fault of the disk itself.
pub(super) struct Writeback {
    worker: Worker,
    /// Counted from the end of the last round. In that pause the writer can empty the journal, which keeps it short.
    ids: Arc<AtomicUsize>,
}

impl Writeback {
    pub(super) fn start(state: &Database, stop: &dyn Stop) -> Result<Self> {
        let (file, ids) = (state.connect(stop)?, Arc::new(AtomicUsize::new(0)));
        let waiting = ids.clone();
        let job = move |stop: &AtomicBool| {
            while !stop.is_set() {
                if waiting.load(SeqCst) < IDS_PER_ROUND {
                    thread::park();
                } else {
                    drop(file.checkpoint(stop));
                    waiting.store(0, SeqCst);
                }
            }
            Ok(())
        };
        Ok(Self { worker: Worker::start("rangeio-ids", job, drop)?, ids })
    }

    pub(super) fn note_written(&self, ids: usize) {
        if self.ids.fetch_add(ids, SeqCst) + ids >= IDS_PER_ROUND {
            self.worker.wake();
        }
    }
}
