//! The Arrow columns of a reader schema, and the buffers that the kernel writes them to.

use arrow_array::ArrayRef;
use arrow_schema::{FieldRef, SchemaRef};

use crate::decode::cursor::OVERREAD;
use crate::schema::{TimeUnit, TypeId};

/// An index into [`Layout::slots`].
pub(super) type SlotId = u32;
/// The batch's rows are scope 0. The items of each array or map column are a scope of their own.
pub(super) type ScopeId = u32;

/// A buffer with one entry for each row of its scope.
#[derive(Clone, Copy)]
pub(super) struct Slot {
    pub(super) scope: ScopeId,
    pub(super) content: Content,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Content {
    /// Values of this many bytes, which the kernel writes.
    Values(usize),
    /// Where each value is in the input. They last for one call of the kernel.
    Spans,
    /// Values of this many bytes, made from spans.
    Converted(usize),
}

pub(super) struct Column {
    pub(super) field: FieldRef,
    /// A byte per row.
    pub(super) validity: Option<SlotId>,
    pub(super) shape: Shape,
}

pub(super) enum Shape {
    Null,
    /// A byte per row.
    Boolean(SlotId),
    Number(SlotId),
    Enum(SlotId, ArrayRef),
    /// An index into [`Layout::conversions`].
    Converted(usize),
    List {
        lengths: SlotId,
        scope: ScopeId,
        items: Box<Column>,
    },
    Struct(Vec<Column>),
    /// A union of several types: the child for each of its branches, and none for null.
    Choice {
        children: Vec<Column>,
        by_branch: Vec<Option<usize>>,
    },
}

/// How the spans of one column become its values.
pub(super) struct Conversion {
    pub(super) kind: Convert,
    pub(super) spans: SlotId,
    /// The values or, if they vary in length, their offsets.
    pub(super) values: SlotId,
    pub(super) path: String,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Convert {
    Text,
    Binary,
    Fixed(usize),
    Decimal128(u8),
    Decimal256(u8),
    DecimalText(u32),
    BigDecimal,
    Duration,
    Json(TypeId),
}

impl Convert {
    /// `None` if values vary in length.
    pub(super) fn width(self) -> Option<usize> {
        match self {
            Self::Fixed(size) => Some(size),
            Self::Decimal128(_) | Self::Duration => Some(16),
            Self::Decimal256(_) => Some(32),
            _ => None,
        }
    }
}

/// A column of times of day, which Arrow wants inside one day.
pub(super) struct TimeColumn {
    pub(super) slot: SlotId,
    pub(super) unit: TimeUnit,
    pub(super) path: String,
}

pub(super) struct Layout {
    pub(super) schema: SchemaRef,
    pub(super) root: Column,
    /// The root's fields are the batch's columns.
    pub(super) is_record: bool,
    pub(super) slots: Vec<Slot>,
    pub(super) scopes: usize,
    pub(super) conversions: Vec<Conversion>,
    pub(super) times: Vec<TimeColumn>,
    pub(super) depth: usize,
}

impl Content {
    pub(super) fn width(self) -> usize {
        match self {
            Self::Values(width) | Self::Converted(width) => width,
            Self::Spans => size_of::<Span>(),
        }
    }
}

/// A value's bytes in the input. [`OVERREAD`](OVERREAD) bytes from `start` are always readable.
#[derive(Clone, Copy)]
pub(super) struct Span {
    pub(super) start: *const u8,
    pub(super) length: u32,
    /// 0 for no value. Otherwise 1 plus, in a JSON column, the plan's node.
    pub(super) mark: u32,
}

impl Span {
    pub(super) const ABSENT: Self = Self { start: [0; OVERREAD].as_ptr(), length: 0, mark: 0 };
}
