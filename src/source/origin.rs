//! Where a record comes from, in terms that are the same each time its file is read.

use std::collections::HashMap;

use super::Reader;
use super::reader::Mode;
use crate::error::{Error, Result};
use crate::storage::{Address, UNKNOWN_SIZE};

/// The SHA-256 of each staged block's stored bytes and sync marker, by the block's offset.
pub(super) type BlockDigests = HashMap<u64, [u8; 32]>;

impl Reader {
    /// Makes [`Reader::block_digest`] work.
    pub(crate) fn track_origins(&mut self) -> Result<()> {
        let source = self.control().source();
        if let Some(pipe) = source.files()?.iter().find(|file| file.size == UNKNOWN_SIZE) {
            let cause = "a pipe cannot be imported, since ids are made from a file's location; save it to a file";
            return Err(Error::argument(cause).in_file(&pipe.path));
        }
        if !matches!(self.mode, Mode::Undecided) || !self.claimer.feed.keep_digests() {
            return Err(Error::argument("an import needs a reader that has not been read from"));
        }
        Ok(())
    }

    /// Of the block that the current record is in.
    pub(crate) fn block_digest(&self, offset: u64) -> Result<[u8; 32]> {
        self.claimer.feed.digest(offset).ok_or_else(|| Error::internal("a block without a digest"))
    }

    /// One name for a file, however its path was spelled.
    pub(crate) fn canonical_location(&self, path: &str) -> Result<Vec<u8>> {
        match (self.control().source().context.directory(), Address::parse(path)) {
            (Some(_), Some(address)) => Ok(address.canonical().into_bytes()),
            (Some(directory), None) => {
                let real = directory.join(path).canonicalize().map_err(|error| Error::io(&error).in_file(path))?;
                Ok(real.into_os_string().into_encoded_bytes())
            }
            (None, _) => Ok(path.into()),
        }
    }
}
