//! Schemas: parsing, printing, projecting, merging, and resolving a pair into a plan. No I/O.

mod branches;
mod defaults;
mod fingerprint;
mod json;
mod json_forms;
mod logical;
mod merge;
mod outline;
mod parse;
mod partitions;
mod plan;
mod portable;
mod print;
mod project;
mod resolve;
mod types;
mod widen;

pub(crate) use defaults::encode as encode_default;
pub(crate) use json::{too_deep, too_large};
pub(crate) use json_forms::{DURATION_KEYS, JsonForm};
pub(crate) use logical::{Logical, TimeUnit};
pub(crate) use merge::Merger;
pub use outline::OutlineEntry;
pub use partitions::{PartitionKey, PartitionType};
pub(crate) use plan::{ChosenBy, DefaultStep, FieldStep, NodeId, Number, Plan, RecordSteps, Step};
pub(crate) use portable::check_field_name;
pub(crate) use project::Selection;
pub(crate) use resolve::{MERGE_ADVICE, resolve, resolve_in_partition};
pub(crate) use types::{Field, Kind, Name, Properties, Record, Schema, Type, TypeId, VALUE_COLUMN, unqualified};
pub(crate) use widen::{FinerUnit, WiderDecimal, check_digits, digits_in, exact_double, resize};

/// Text that a schema unfolds into counts against `max_schema_nodes`, at this many bytes for a type.
pub(crate) const TEXT_BYTES_PER_TYPE: usize = 256;

/// The attribute in which a type that was printed under another name keeps its own.
const OWN_NAME_KEY: &str = "rangeio.name";
