//! The log in one SQLite file, which several processes can use at once.

mod backend;
mod chunk;
mod fetcher;
mod locks;
mod schemas;
mod sink;
mod subscription;
mod topic;

pub(crate) use self::backend::Embedded;
