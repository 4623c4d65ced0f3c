//! The Arrow columns of a reader schema, and the buffers that the kernel writes them to.

use arrow_array::ArrayRef;
use arrow_buffer::{IntervalMonthDayNano, i256};
use arrow_schema::{FieldRef, SchemaRef};

use crate::schema::{TimeUnit, TypeId};

/// The most that is read, and written, when a value is copied by one fixed move.
pub(crate) const MAX_MOVE: usize = 128;

/// An index into [`Layout::slots`].
pub(crate) type SlotId = u32;
/// The batch's rows are scope 0. The items of each array or map column are a scope of their own.
pub(crate) type ScopeId = u32;

/// A buffer with one entry for each row of its scope.
#[derive(Clone, Copy)]
pub(crate) struct Slot {
    pub(crate) scope: ScopeId,
    pub(crate) kind: SlotKind,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum SlotKind {
    /// Values of this many bytes, which the kernel writes.
    Decoded(usize),
    /// These three make up a span, which says where a value is in the input. They last for one call of the kernel.
    Starts,
    Lengths,
    /// 0, or what a rare operation has noted: 1 plus a JSON value's node, or plus the zeros to append to a decimal.
    Marks,
    /// Values of this many bytes, made from spans.
    Converted(usize),
}

pub(crate) struct Column {
    pub(crate) field: FieldRef,
    /// A byte per row.
    pub(crate) validity: Option<SlotId>,
    pub(crate) shape: Shape,
}

pub(crate) enum Shape {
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
pub(crate) struct Conversion {
    pub(crate) kind: Convert,
    /// The slot of their starts. See [`lengths_of`] and [`marks_of`].
    pub(crate) spans: SlotId,
    /// The values or, if they vary in length, their offsets.
    pub(crate) values: SlotId,
    pub(crate) path: String,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Convert {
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
    pub(crate) fn has_marks(self) -> bool {
        self.is_printed() || matches!(self, Self::Decimal128(_) | Self::Decimal256(_))
    }

    /// Such a column tells a value of no bytes from no value by its mark.
    pub(crate) fn is_printed(self) -> bool {
        matches!(self, Self::DecimalText(_) | Self::BigDecimal | Self::Json(_))
    }

    /// `None` if values vary in length.
    pub(crate) fn width(self) -> Option<usize> {
        match self {
            Self::Fixed(size) => Some(size),
            Self::Decimal128(_) => Some(size_of::<i128>()),
            Self::Decimal256(_) => Some(size_of::<i256>()),
            Self::Duration => Some(size_of::<IntervalMonthDayNano>()),
            _ => None,
        }
    }
}

/// A column of times of day, which Arrow wants inside one day.
pub(crate) struct TimeColumn {
    pub(crate) slot: SlotId,
    pub(crate) unit: TimeUnit,
    pub(crate) path: String,
}

pub(crate) struct Layout {
    pub(crate) schema: SchemaRef,
    pub(crate) root: Column,
    /// The root's fields are the batch's columns.
    pub(crate) is_record: bool,
    pub(crate) slots: Vec<Slot>,
    pub(crate) scopes: usize,
    /// For each scope after the first: the lengths of the lists that its rows are the items of.
    pub(crate) list_lengths: Vec<SlotId>,
    pub(crate) conversions: Vec<Conversion>,
    pub(crate) times: Vec<TimeColumn>,
    pub(crate) depth: usize,
}

impl SlotKind {
    pub(crate) fn width(self) -> usize {
        match self {
            Self::Decoded(width) | Self::Converted(width) => width,
            Self::Starts => size_of::<*const u8>(),
            Self::Lengths | Self::Marks => size_of::<u32>(),
        }
    }

    pub(crate) fn is_of_span(self) -> bool {
        matches!(self, Self::Starts | Self::Lengths | Self::Marks)
    }
}

#[inline(always)]
pub(crate) fn lengths_of(spans: SlotId) -> SlotId {
    spans + 1
}

/// Only if the conversion [has marks](Convert::has_marks).
pub(crate) fn marks_of(spans: SlotId) -> SlotId {
    spans + 2
}
