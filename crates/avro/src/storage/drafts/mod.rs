//! Bytes out: a file or a folder that appears only once it is whole.

mod claim;
mod file;
mod folder;
mod local_file;
mod local_folder;

pub use file::Draft;
pub use folder::DraftFolder;
