//! What our other crates share with this crate. It is no part of the API, and changes in any release.

#[cfg(feature = "fuzzing")]
pub use crate::container::snappy::compare_snappy;
#[cfg(any(debug_assertions, feature = "fuzzing"))]
pub use crate::decode::{Accepted, Comparison};
pub use crate::decode::{BaseType, CellKind, Cells, Chunks, Content, Datum};
pub use crate::fork::{after_fork_in_child, after_fork_in_parent, before_fork};
pub use crate::lanes::prefetch;
pub use crate::messages::{
    Checked, Framer, Part, Payload, RecordSchema, Registry, Store, are_confusable, fingerprint_of, read_schema,
};
#[cfg(feature = "runtime")]
pub use crate::runtime::Runtime;
pub use crate::schema::{OutlineEntry, PartitionKey, PartitionType};
pub use crate::source::HeldBlock;
pub use crate::storage::{
    Draft, DraftFolder, PartitionFolder, StagedFile, UNKNOWN_SIZE, first_within, leaves_out, partition_folders,
    would_match,
};
pub use crate::sync::lock;
pub use crate::system::threads_that_fit;
pub use crate::writer::Destination;

pub mod secrets {
    pub use crate::options::secrets::{Secret, resolve, secret};
}

pub mod stack {
    pub use crate::stack::{guarded, guarded_at, or_error, with_room};
}

pub mod table {
    pub use crate::options::table::{
        boolean, count, in_seconds, one_of, positive_size, refusal, seconds, text, unknown,
    };
    pub use crate::{option_choices as choices, option_table as options};
}

pub mod varint {
    pub use crate::varint::{Invalid, MAX_BYTES, read, write};
}
