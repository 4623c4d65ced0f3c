//! Parquet that DuckDB, pyarrow and polars read right.

mod encoders;
mod files;
mod row_groups;
mod stand_ins;
mod wide_decimals;
mod writer;

pub(super) use writer::write;
