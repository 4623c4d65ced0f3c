//! A pipe, read once from front to back.

use std::io::{self, Read};
use std::sync::Mutex;

use super::{Storage, StorageFile, UNKNOWN_SIZE};

const MAX_READ: usize = 1 << 20;

pub(crate) struct StreamStorage(Mutex<Option<StreamFile>>);

impl StreamStorage {
    pub(crate) fn new(reader: impl Read + Send + 'static) -> Self {
        Self(Mutex::new(Some(StreamFile::new(reader))))
    }
}

impl Storage for StreamStorage {
    fn open(&self, _name: &str) -> io::Result<Box<dyn StorageFile>> {
        let unread = self.0.lock().ok().and_then(|mut file| file.take());
        Ok(Box::new(unread.ok_or_else(read_once)?))
    }
}

fn read_once() -> io::Error {
    io::Error::other("a stream can be read only once")
}

pub(super) struct StreamFile {
    reader: Box<dyn Read + Send>,
    /// The last read, kept because the one that ends the header runs on into the blocks.
    last: Vec<u8>,
    last_offset: u64,
}

impl StreamFile {
    pub(super) fn new(reader: impl Read + Send + 'static) -> Self {
        Self { reader: Box::new(reader), last: Vec::new(), last_offset: 0 }
    }
}

impl StorageFile for StreamFile {
    fn size(&mut self) -> io::Result<u64> {
        Ok(UNKNOWN_SIZE)
    }

    fn read_at(&mut self, buffer: &mut [u8], offset: u64) -> io::Result<usize> {
        while offset >= self.last_offset + self.last.len() as u64 {
            self.last_offset += self.last.len() as u64;
            self.last.resize(buffer.len().min(MAX_READ), 0);
            let read = self.reader.read(&mut self.last);
            self.last.truncate(*read.as_ref().unwrap_or(&0));
            if read? == 0 {
                return Ok(0);
            }
        }
        let within = offset.checked_sub(self.last_offset).ok_or_else(read_once)?;
        (&self.last[within as usize..]).read(buffer)
    }
}
