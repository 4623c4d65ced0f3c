//! `rangeio convert`

mod command;
mod partitions;

pub(crate) use command::Convert;
