//! The operations that the Arrow kernel runs.

use super::layout::{ScopeId, SlotId};
use crate::schema::{FinerUnit, NodeId, Number, TypeId, WiderDecimal};

pub(crate) type Ops = Box<[Op]>;

/// Where a value goes.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Target {
    pub(crate) values: SlotId,
    /// These two matter only to an `Optional` operation.
    pub(crate) validity: SlotId,
    pub(crate) null_tag: u8,
}

/// An `Optional` operation is a union of null and one type, read with no branch.
#[derive(Debug)]
#[repr(u8)]
pub(crate) enum Op {
    Boolean(Target),
    OptionalBoolean(Target),
    Int(Target),
    OptionalInt(Target),
    IntAsLong(Target),
    OptionalIntAsLong(Target),
    Long(Target),
    OptionalLong(Target),
    Float(Target),
    OptionalFloat(Target),
    Double(Target),
    OptionalDouble(Target),
    Bytes(Target),
    OptionalBytes(Target),
    Fixed(Target, u32),
    OptionalFixed(Target, u32),
    Enum(Target, Box<[u32]>),
    OptionalEnum(Target, Box<[u32]>),
    SkipLong(Target),
    OptionalSkipLong(Target),
    SkipBytes(Target),
    OptionalSkipBytes(Target),
    /// At most `MAX_SMALL` bytes, so that the padding covers it.
    SkipSmall(Target, u8),
    OptionalSkipSmall(Target, u8),
    SkipAll(Vec<Skipped>),
    /// Marks the row as not null.
    Present(SlotId),
    Union(Box<[Ops]>),
    List(Box<List>),
    Rare(Box<Rare>),
}

#[derive(Debug)]
pub(crate) struct List {
    /// The slot for each list's length, and the items' scope. `None` skips the list.
    pub(crate) target: Option<(SlotId, ScopeId)>,
    pub(crate) empty_weight: u64,
    pub(crate) item: Ops,
}

#[derive(Debug)]
pub(crate) enum Rare {
    ToFloat {
        from: Number,
        to: Number,
        values: SlotId,
    },
    ExactDouble(SlotId),
    FinerUnit(FinerUnit, SlotId),
    WiderDecimal(WiderDecimal, SlotId),
    /// Runs `ops` on `encoded`, which is padded past `length`.
    Default {
        encoded: Vec<u8>,
        length: usize,
        ops: Ops,
    },
    Json {
        node: NodeId,
        spans: SlotId,
        depth: usize,
    },
    Skip {
        writer: TypeId,
        depth: usize,
    },
    /// Counts the values of a record that takes no bytes.
    Empty(u64),
    Fail,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Skipped {
    pub(crate) extent: Extent,
    /// Set for a union of null and this value.
    pub(crate) null_tag: Option<u8>,
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Extent {
    Integer,
    WithLength,
    Small(u8),
}
