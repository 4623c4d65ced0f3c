//! The operations that the Arrow kernel runs.

use super::layout::{ScopeId, SlotId};
use crate::schema::{FinerUnit, NodeId, Number, TypeId};
use crate::stack;

pub(crate) type Ops = Box<[Op]>;

/// Where a value goes.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Target {
    /// A skip of bytes has no slot, and a number of its own here, under which the kernel notes its lengths.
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
    /// A union of null, which has this tag, and a value that takes several operations.
    Nullable(u8, Box<Body>),
    Union(Box<[Ops]>),
    List(Box<List>),
    Rare(Box<Rare>),
}

/// Operations that each lane runs some number of times of its own.
#[derive(Debug)]
pub(crate) struct Body {
    pub(crate) ops: Ops,
    /// Decoding a row twice has the effect of decoding it once.
    pub(crate) is_repeatable: bool,
    /// A row is one plain number.
    pub(crate) is_packed: bool,
}

impl Body {
    pub(super) fn new(ops: Ops) -> Self {
        let is_packed = matches!(
            *ops,
            [Op::Float(_)
                | Op::Double(_)
                | Op::Int(_)
                | Op::IntAsLong(_)
                | Op::Long(_)
                | Op::SkipLong(_)
                | Op::SkipSmall(..)]
        );
        Self { is_repeatable: are_repeatable(&ops), is_packed, ops }
    }
}

/// False if they count values that have no bytes, or have a list. That takes rows, and any amount of time even to skip.
fn are_repeatable(ops: &[Op]) -> bool {
    ops.iter().all(|op| match op {
        Op::Nullable(_, body) => body.is_repeatable,
        Op::Union(branches) => stack::guarded(|| branches.iter().all(|branch| are_repeatable(branch))),
        Op::List(_) => false,
        Op::Rare(rare) => match &**rare {
            Rare::Default { ops, .. } => stack::guarded(|| are_repeatable(ops)),
            rare => !matches!(rare, Rare::Json { .. } | Rare::Skip { .. } | Rare::Empty(_)),
        },
        _ => true,
    })
}

/// How many calls of the interpreter can be inside each other.
pub(super) fn nesting(ops: &[Op]) -> usize {
    let inner = |op: &Op| match op {
        Op::Nullable(_, body) => nesting(&body.ops),
        Op::Union(branches) => branches.iter().map(|branch| nesting(branch)).max().unwrap_or(0),
        Op::List(list) => nesting(&list.item.ops),
        Op::Rare(rare) => {
            if let Rare::Default { ops, .. } = &**rare {
                nesting(ops)
            } else {
                0
            }
        }
        _ => 0,
    };
    1 + stack::guarded(|| ops.iter().map(inner).max().unwrap_or(0))
}

#[derive(Debug)]
pub(crate) struct List {
    /// Set for a union of null and the list.
    pub(crate) null_tag: Option<u8>,
    /// `None` skips the list.
    pub(crate) target: Option<ListTarget>,
    pub(crate) empty_weight: u64,
    pub(crate) item: Body,
}

#[derive(Debug)]
pub(crate) struct ListTarget {
    pub(crate) lengths: SlotId,
    pub(crate) validity: Option<SlotId>,
    /// That of the items.
    pub(crate) scope: ScopeId,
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
    /// One that becomes text, or gets `shift` more places. It is a `fixed` if it has a size.
    Decimal {
        size: Option<usize>,
        shift: u32,
        spans: SlotId,
    },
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
    /// With the number of its hint.
    WithLength(u16),
    Small(u8),
}
