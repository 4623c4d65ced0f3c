//! An Avro container file that is still being written.

use std::fs::File;
use std::path::Path;

use rangeio_avro::{Error, Result, Writer, WriterOptions};

const BLOCK_BYTES: usize = 128 << 10;

pub(super) struct Draft {
    writer: Writer<'static>,
    file: File,
    name: String,
}

impl Draft {
    pub(super) fn create(path: &Path, options: WriterOptions) -> Result<Self> {
        let name = path.display().to_string();
        let failed = |error| Error::io(&error).in_file(&name);
        let file = File::create(path).map_err(failed)?;
        let writer = Writer::new(file.try_clone().map_err(failed)?, &options.block_bytes(BLOCK_BYTES))?;
        Ok(Self { writer, file, name })
    }

    /// `record` must be of the file's schema, and have this many values that take no bytes.
    pub(super) fn append(&mut self, record: &[u8], empty_items: u64) -> Result<()> {
        self.writer.write_checked(record, empty_items).map_err(|error| error.in_file(&self.name))
    }

    /// Returns once the whole file is on the disk.
    pub(super) fn finish(self) -> Result<()> {
        let finished = self.writer.finish().and_then(|_| self.file.sync_all().map_err(|error| Error::io(&error)));
        finished.map_err(|error| error.in_file(&self.name))
    }
}
