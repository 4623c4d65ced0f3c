//! The memory allowance of one reader or scan, and buffers that draw on it.

use std::ops::{Deref, DerefMut};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use crate::error::{Error, ErrorKind, Result};
use crate::{system, varint};

/// Shared by all threads and buffers of one reader or scan.
#[derive(Clone, Debug)]
pub(crate) struct Budget(Arc<Allowance>);

#[derive(Debug)]
struct Allowance {
    limit: usize,
    used: AtomicUsize,
}

impl Budget {
    pub(crate) fn new(limit: usize) -> Self {
        Self(Arc::new(Allowance { limit, used: AtomicUsize::new(0) }))
    }

    pub(crate) fn lease(&self) -> Lease {
        Lease { budget: self.clone(), bytes: 0 }
    }

    pub(crate) fn limit(&self) -> usize {
        self.0.limit
    }

    #[inline]
    pub(crate) fn available(&self) -> usize {
        self.0.limit.saturating_sub(self.0.used.load(Relaxed))
    }

    pub(crate) fn exhausted(&self) -> Error {
        Error::limit("reading needs more memory", "max_memory_bytes", self.0.limit).out_of_memory()
    }
}

/// A share of a budget, given back on drop.
#[derive(Debug)]
pub(crate) struct Lease {
    budget: Budget,
    bytes: usize,
}

impl Lease {
    pub(crate) fn resize(&mut self, bytes: usize) -> Result<()> {
        let Allowance { limit, used } = &*self.budget.0;
        let with_new_size = |total: usize| (total - self.bytes).checked_add(bytes).filter(|sum| sum <= limit);
        used.fetch_update(Relaxed, Relaxed, with_new_size).map_err(|_| self.budget.exhausted())?;
        self.bytes = bytes;
        Ok(())
    }

    pub(crate) fn give_back(&mut self) {
        self.budget.0.used.fetch_sub(std::mem::take(&mut self.bytes), Relaxed);
    }

    pub(crate) fn budget(&self) -> &Budget {
        &self.budget
    }

    /// Grows `vec`, whose capacity this lease covers, to hold at least `needed` items.
    #[cold]
    pub(crate) fn grow<T>(&mut self, vec: &mut Vec<T>, needed: usize) -> Result<()> {
        // Spare capacity must not be what uses up a tight budget.
        let spare = (self.budget.available() / 8 / size_of::<T>()).min(vec.capacity());
        let capacity = needed.max(vec.capacity() + spare);
        self.resize(capacity.saturating_mul(size_of::<T>()))?;
        vec.try_reserve_exact(capacity - vec.len()).map_err(|_| {
            let cause = format!("the system is out of memory: {} bytes were refused", self.bytes);
            Error::new(ErrorKind::Limit, cause).out_of_memory()
        })?;
        system::prefer_huge_pages(vec);
        Ok(())
    }
}

impl Drop for Lease {
    fn drop(&mut self) {
        self.give_back();
    }
}

/// A byte vector that grows within a budget. Call [`Bytes::reserve`] before the `Vec`'s methods.
#[derive(Debug)]
pub(crate) struct Bytes {
    vec: Vec<u8>,
    lease: Lease,
}

impl Bytes {
    pub(crate) fn new(budget: &Budget) -> Self {
        Self { vec: Vec::new(), lease: budget.lease() }
    }

    pub(crate) fn budget(&self) -> &Budget {
        self.lease.budget()
    }

    #[inline]
    pub(crate) fn reserve(&mut self, additional: usize) -> Result<()> {
        if self.vec.capacity() - self.vec.len() < additional {
            let needed = self.vec.len().saturating_add(additional);
            self.lease.grow(&mut self.vec, needed)?;
        }
        Ok(())
    }

    #[inline]
    pub(crate) fn put(&mut self, bytes: &[u8]) -> Result<()> {
        self.reserve(bytes.len())?;
        self.vec.extend_from_slice(bytes);
        Ok(())
    }

    #[inline]
    pub(crate) fn put_long(&mut self, value: i64) -> Result<()> {
        self.reserve(varint::MAX_BYTES)?;
        varint::write(value, &mut self.vec);
        Ok(())
    }

    /// Appends zeroes until there are at least `len` bytes.
    pub(crate) fn extend_to(&mut self, len: usize) -> Result<()> {
        if len > self.vec.len() {
            self.reserve(len - self.vec.len())?;
            self.vec.resize(len, 0);
        }
        Ok(())
    }

    /// Hands the bytes over. They no longer count against the budget.
    pub(crate) fn take(&mut self) -> Vec<u8> {
        self.lease.give_back();
        std::mem::take(&mut self.vec)
    }
}

impl Deref for Bytes {
    type Target = Vec<u8>;

    fn deref(&self) -> &Vec<u8> {
        &self.vec
    }
}

impl DerefMut for Bytes {
    fn deref_mut(&mut self) -> &mut Vec<u8> {
        &mut self.vec
    }
}

impl std::io::Write for Bytes {
    #[inline]
    fn write(&mut self, bytes: &[u8]) -> std::io::Result<usize> {
        self.put(bytes).map_err(|_| std::io::ErrorKind::OutOfMemory)?;
        Ok(bytes.len())
    }

    fn flush(&mut self) -> std::io::Result<()> {
        Ok(())
    }
}
