//! `rangeio info`

mod command;
mod print;
mod schemas;
mod summary;

pub(crate) use command::Info;
