//! What a place must offer so that files can be written there unseen, and shown once all are whole.

use std::io::Write;

use crate::error::Result;

pub(super) trait Staging: Send + Sync {
    /// Begins a file, which nobody sees yet.
    fn create(&self, name: &str) -> Result<Box<dyn StagedFile>>;

    /// Gives every sealed file its name.
    fn reveal(&self) -> Result<()>;

    /// Removes all that has not been revealed, and makes later calls fail. Any thread may call it at any time.
    fn discard(&self);
}

/// A file that is being written.
pub trait StagedFile: Write + Send {
    /// Returns once all of it is safely stored.
    fn seal(&mut self) -> Result<()>;
}

/// Names are paths below the folder.
pub(super) trait StagingFolder: Staging {
    /// Whether [`Staging::reveal`] shows all files in one step.
    fn is_atomic(&self) -> bool;

    /// The files that readers of the folder see now, and the hidden names beside them.
    fn contents(&self) -> Result<[Vec<String>; 2]>;

    /// Writes small files that are seen at once.
    fn put(&self, names: &[String], contents: &'static [u8]) -> Result<()>;

    fn remove(&self, names: &[String]) -> Result<()>;
}
