//! What a read has handed over and lost, and whether it is cancelled. It keeps no file or storage alive.

use std::sync::atomic::{AtomicBool, AtomicU64};
use std::sync::{Arc, Mutex};

use crate::source::damage::Damage;
use crate::sync::lock;

#[derive(Default)]
pub(crate) struct Tally {
    pub(crate) cancelled: Arc<AtomicBool>,
    pub(crate) records: AtomicU64,
    /// The stored size of the blocks that are finished or lost.
    pub(crate) bytes: AtomicU64,
    pub(super) damage: Mutex<Vec<Damage>>,
}

impl Tally {
    pub(crate) fn damage(&self, first: usize, count: usize) -> Vec<Damage> {
        lock(&self.damage).iter().skip(first).take(count).cloned().collect()
    }
}
