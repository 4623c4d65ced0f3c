//! Compresses blocks on several threads, and passes them on in order.

use std::collections::VecDeque;
use std::sync::mpsc::{self, Receiver, Sender, SyncSender};
use std::sync::{Arc, Mutex};
use std::thread::{self, JoinHandle};

use super::file::Files;
use crate::container::Compressor;
use crate::error::{Error, Result};
use crate::options::Codec;
use crate::sync::lock;
use crate::system;

const BLOCKS_PER_THREAD: usize = 4;
/// Past this, each thread still gets one block.
const MAX_WAITING_BYTES: usize = 64 << 20;
const MAX_THREADS: usize = 512;

/// The two buffers travel together, so that both are used again.
#[derive(Default)]
struct Block {
    data: Vec<u8>,
    payload: Vec<u8>,
}

type Job = (Block, SyncSender<Result<Block>>);

struct Waiting {
    records: u64,
    bytes: usize,
    done: Receiver<Result<Block>>,
}

pub(super) struct Packer<'a> {
    codec: Codec,
    own: Compressor,
    spare: Block,
    /// How many may still be started. One starts when a block has to wait, so a small file needs none.
    threads_left: usize,
    crew: Crew,
    waiting: VecDeque<Waiting>,
    pub(super) files: Files<'a>,
}

impl<'a> Packer<'a> {
    pub(super) fn new(codec: Codec, threads: Option<usize>, files: Files<'a>) -> Self {
        let threads = threads.unwrap_or_else(|| thread::available_parallelism().map_or(1, usize::from));
        let threads_left = if threads > 1 { system::threads_that_fit(threads.min(MAX_THREADS)) } else { 0 };
        let (own, spare, crew, waiting) = Default::default();
        Self { codec, own, spare, threads_left, crew, waiting, files }
    }

    /// Takes the block's `data`, and leaves a buffer in its place.
    pub(super) fn compress(&mut self, records: u64, data: &mut Vec<u8>, is_last: bool) -> Result<()> {
        if self.codec == Codec::Null {
            return self.files.block(records, data);
        }
        if self.threads_left > 0 && !is_last && self.waiting.len() >= self.crew.threads.len() {
            self.threads_left = if self.crew.grow(self.codec) { self.threads_left - 1 } else { 0 };
        }
        if self.crew.threads.is_empty() {
            self.own.compress(self.codec, data, &mut self.spare.payload)?;
            return self.files.block(records, &self.spare.payload);
        }
        let mut block = std::mem::take(&mut self.spare);
        std::mem::swap(&mut block.data, data);
        let (reply, done) = mpsc::sync_channel(1);
        self.waiting.push_back(Waiting { records, bytes: block.data.len(), done });
        self.crew.jobs.as_ref().and_then(|jobs| jobs.send((block, reply)).ok()).ok_or_else(lost)?;
        self.make_room()
    }

    /// Adds a block that is compressed already.
    pub(super) fn copy(&mut self, records: u64, payload: &[u8]) -> Result<()> {
        if self.waiting.is_empty() {
            return self.files.block(records, payload);
        }
        let (reply, done) = mpsc::sync_channel(1);
        reply.send(Ok(Block { data: Vec::new(), payload: payload.to_vec() })).map_err(|_| lost())?;
        self.waiting.push_back(Waiting { records, bytes: payload.len(), done });
        self.make_room()
    }

    fn make_room(&mut self) -> Result<()> {
        let threads = self.crew.threads.len();
        let is_full = |waiting: &VecDeque<Waiting>| {
            let bytes = || waiting.iter().map(|block| block.bytes).sum::<usize>();
            waiting.len() > threads * BLOCKS_PER_THREAD || (waiting.len() > threads && bytes() > MAX_WAITING_BYTES)
        };
        while is_full(&self.waiting) {
            self.pass_first()?;
        }
        Ok(())
    }

    fn pass_first(&mut self) -> Result<()> {
        let Some(Waiting { records, done, .. }) = self.waiting.pop_front() else { return Ok(()) };
        self.spare = done.recv().map_err(|_| lost())??;
        self.files.block(records, &self.spare.payload)
    }

    pub(super) fn end(&mut self) -> Result<()> {
        (0..self.waiting.len()).try_for_each(|_| self.pass_first())?;
        self.files.end()
    }
}

struct Crew {
    /// Dropping it ends the threads.
    jobs: Option<Sender<Job>>,
    queue: Arc<Mutex<Receiver<Job>>>,
    threads: Vec<JoinHandle<()>>,
}

impl Default for Crew {
    fn default() -> Self {
        let (jobs, queue) = mpsc::channel();
        Self { jobs: Some(jobs), queue: Arc::new(Mutex::new(queue)), threads: Vec::new() }
    }
}

impl Crew {
    /// False if the system gives no thread.
    fn grow(&mut self, codec: Codec) -> bool {
        let queue = self.queue.clone();
        let work = move || {
            let mut compressor = Compressor::default();
            for (mut block, reply) in std::iter::from_fn(|| lock(&queue).recv().ok()) {
                let compress = || compressor.compress(codec, &block.data, &mut block.payload);
                // A thread that ended here could leave later jobs without an answer.
                let outcome = std::panic::catch_unwind(std::panic::AssertUnwindSafe(compress));
                drop(reply.send(outcome.unwrap_or_else(|panic| Err(Error::panicked(&*panic))).map(|()| block)));
            }
        };
        let started = thread::Builder::new().name("rangeio-write".into()).spawn(work);
        started.map(|thread| self.threads.push(thread)).is_ok()
    }
}

impl Drop for Crew {
    fn drop(&mut self) {
        self.jobs = None;
        self.threads.drain(..).for_each(|thread| drop(thread.join()));
    }
}

fn lost() -> Error {
    Error::internal("a thread that compresses has ended")
}
