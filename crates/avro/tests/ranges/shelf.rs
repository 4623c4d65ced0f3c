//! A caller's storage whose reads a test can shorten, fail, watch or hold up.

use std::io::{self, Read};
use std::ops::Range;
use std::sync::Arc;

use rangeio_avro::{FileInfo, Source, Storage, StorageFile};

use crate::support::{Container, options};

/// Sees a read's file and bytes, and says how many it may return.
type Hook = dyn Fn(usize, Range<u64>) -> io::Result<usize> + Send + Sync;

/// Its files are named by their index.
#[derive(Clone)]
pub struct Shelf {
    files: Arc<[Container]>,
    hook: Arc<Hook>,
}

impl Shelf {
    pub fn new(files: impl IntoIterator<Item = Container>) -> Self {
        Self { files: files.into_iter().collect(), hook: Arc::new(|_, _| Ok(usize::MAX)) }
    }

    pub fn on_read(self, hook: impl Fn(usize, Range<u64>) -> io::Result<usize> + Send + Sync + 'static) -> Self {
        Self { hook: Arc::new(hook), ..self }
    }

    pub fn source(&self, pairs: &[(&str, &str)]) -> Source {
        let files = self.files.iter().enumerate().map(|(index, file)| FileInfo::new(index.to_string(), file.size()));
        Source::from_storage(Arc::new(self.clone()), files.collect(), &options(pairs)).unwrap()
    }

    /// Each open file adds one.
    pub fn copies(&self) -> usize {
        Arc::strong_count(&self.files)
    }

    /// `source` as another process would have it.
    pub fn shipped(&self, source: &Source) -> Source {
        Source::from_descriptor_in(Arc::new(self.clone()), &source.descriptor().unwrap()).unwrap()
    }
}

impl Storage for Shelf {
    fn open(&self, name: &str) -> io::Result<Box<dyn StorageFile>> {
        Ok(Box::new(ShelfFile(self.clone(), name.parse().map_err(|_| io::ErrorKind::NotFound)?)))
    }
}

struct ShelfFile(Shelf, usize);

impl StorageFile for ShelfFile {
    fn size(&mut self) -> io::Result<u64> {
        Ok(self.0.files[self.1].size())
    }

    fn read_at(&mut self, buffer: &mut [u8], offset: u64) -> io::Result<usize> {
        let most = (self.0.hook)(self.1, offset..offset + buffer.len() as u64)?.min(buffer.len());
        (&self.0.files[self.1].bytes[offset as usize..]).read(&mut buffer[..most])
    }
}
