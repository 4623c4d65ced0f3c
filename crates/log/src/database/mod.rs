//! The SQLite file that holds an embedded log or seen ids, and how to connect to it.
//!
//! SQLite reaches the disk through `vfs` and `files`, which add what it lacks: locks that belong to the open file,
//! a checksum in each page, room for a full disk, and a watch on files that are replaced.

mod audit;
mod connect;
mod connection;
mod fault;
mod files;
mod format;
mod journal;
mod location;
mod open_file;
mod pages;
mod recovery;
mod replacement;
mod retry;
mod seal;
mod shared;
mod sidecars;
mod space;
mod version;
mod vfs;

pub(crate) use self::connection::{Connection, Durability};
pub(crate) use self::fault::{Fault, Step};
pub(crate) use self::location::Database;
pub(crate) use self::open_file::{Lock, copy_access, set_lock};
pub(crate) use self::sidecars::READERS;
