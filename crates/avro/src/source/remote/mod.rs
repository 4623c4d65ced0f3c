//! Files in object stores: what is fetched ahead, the headers that are kept, and a file that reads from both.

pub(super) mod header_cache;
mod read_ahead;
mod remote_file;

pub(super) use read_ahead::{Prefetched, ReadAhead, Wanted};
pub(super) use remote_file::RemoteFile;
