//! One file held in memory.

use std::io::{self, Read};
use std::sync::Arc;

use super::{Storage, StorageFile};

#[derive(Clone)]
pub(crate) struct MemoryStorage(pub(crate) Arc<dyn AsRef<[u8]> + Send + Sync>);

impl Storage for MemoryStorage {
    fn open(&self, _name: &str) -> io::Result<Box<dyn StorageFile>> {
        Ok(Box::new(self.clone()))
    }
}

impl StorageFile for MemoryStorage {
    fn size(&mut self) -> io::Result<u64> {
        Ok((*self.0).as_ref().len() as u64)
    }

    fn read_at(&mut self, buffer: &mut [u8], offset: u64) -> io::Result<usize> {
        let offset = usize::try_from(offset).unwrap_or(usize::MAX);
        (*self.0).as_ref().get(offset..).unwrap_or_default().read(buffer)
    }
}
