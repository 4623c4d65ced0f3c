//! A column's buffer, which is used again once the consumer has released the batch it went into.

use std::mem::MaybeUninit;
use std::ptr::NonNull;
use std::sync::Arc;

use arrow_buffer::Buffer;

use crate::error::Result;
use crate::memory::{Budget, Lease};

/// Aligned for the widest Arrow value.
type Word = MaybeUninit<u128>;
pub(super) const ALIGNMENT: usize = align_of::<Word>();

/// Enough for the batches that a scan and its consumer hold at once.
const MAX_LENT: usize = 6;

pub(super) struct ColumnBuffer {
    words: Vec<Word>,
    lease: Lease,
    lent: Vec<Arc<Vec<Word>>>,
    last_length: usize,
}

impl ColumnBuffer {
    pub(super) fn new(budget: &Budget) -> Self {
        Self { words: Vec::new(), lease: budget.lease(), lent: Vec::new(), last_length: 0 }
    }

    /// Makes room for `bytes` in all, keeping what was written. Returns the start, which may have moved.
    #[inline]
    pub(super) fn reserve(&mut self, bytes: usize) -> Result<*mut u8> {
        if bytes > size_of_val(&self.words[..]) {
            self.grow(bytes)?;
        }
        Ok(self.words.as_mut_ptr().cast())
    }

    #[cold]
    fn grow(&mut self, mut bytes: usize) -> Result<()> {
        if self.words.is_empty() {
            let released = self.lent.iter().rposition(|words| Arc::strong_count(words) == 1);
            match released.and_then(|index| Arc::into_inner(self.lent.remove(index))) {
                Some(words) if self.lease.resize(size_of_val(&words[..])).is_ok() => self.words = words,
                _ => bytes = bytes.max((self.last_length / 8 * 9).min(self.lease.budget().available() / 8)),
            }
        }
        let needed = bytes.div_ceil(size_of::<Word>());
        if needed > self.words.len() {
            self.lease.grow(&mut self.words, needed)?;
            // SAFETY: a `MaybeUninit` needs no initialising.
            unsafe { self.words.set_len(self.words.capacity()) };
        }
        Ok(())
    }

    /// Gives up the memory, and what was written.
    pub(super) fn release(&mut self) {
        self.words = Vec::new();
        self.lease.give_back();
    }

    /// The first `count` values.
    ///
    /// # Safety
    /// They were written.
    pub(super) unsafe fn values<T>(&self, count: usize) -> &[T] {
        const { assert!(align_of::<T>() <= ALIGNMENT) };
        assert!(count * size_of::<T>() <= size_of_val(&self.words[..]));
        // SAFETY: in bounds by the assertion, aligned by `Word`, and initialised by the caller's promise.
        unsafe { std::slice::from_raw_parts(self.words.as_ptr().cast(), count) }
    }

    /// Gives the first `length` bytes to Arrow, and starts empty.
    ///
    /// # Safety
    /// They were written.
    pub(super) unsafe fn lend(&mut self, length: usize) -> Buffer {
        assert!(length <= size_of_val(&self.words[..]));
        if length == 0 {
            return Buffer::from_vec(Vec::<u128>::new());
        }
        let words = Arc::new(std::mem::take(&mut self.words));
        self.lease.give_back();
        self.last_length = length;
        if self.lent.len() == MAX_LENT {
            self.lent.remove(0);
        }
        self.lent.push(words.clone());
        // SAFETY: `words` owns the bytes, and nothing writes them until every other reference is gone.
        unsafe { Buffer::from_custom_allocation(NonNull::from(&words[..]).cast(), length, words) }
    }
}
