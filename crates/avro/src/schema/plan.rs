//! The result of resolving a writer schema against a reader schema. Every output follows it.

use std::ops::Index;
use std::sync::{Arc, OnceLock};

use super::{FinerUnit, Kind, Schema, TypeId, WiderDecimal};
use crate::error::Error;

/// Who chose a reader schema.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum ChosenBy {
    /// The caller gave it, so a field that it lacks is not wanted.
    Caller,
    /// It was taken from the files. Nobody chose its names, and nobody chose to drop anything.
    Files,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct NodeId(pub(crate) u32);

#[derive(Debug)]
pub(crate) struct Plan {
    pub(crate) writer: Arc<Schema>,
    pub(crate) reader: Arc<Schema>,
    pub(crate) root: NodeId,
    /// The writer's bytes are already the reader's.
    pub(crate) verbatim: bool,
    pub(super) nodes: Vec<Node>,
    pub(super) reader_json: OnceLock<String>,
}

/// Reads one value of the writer's as one of the type `reader`.
#[derive(Debug)]
pub(crate) struct Node {
    pub(crate) step: Step,
    pub(crate) reader: TypeId,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Number {
    Int,
    Long,
    Float,
    Double,
}

impl Number {
    pub(super) fn of(kind: &Kind) -> Option<Self> {
        match kind {
            Kind::Int => Some(Self::Int),
            Kind::Long => Some(Self::Long),
            Kind::Float => Some(Self::Float),
            Kind::Double => Some(Self::Double),
            _ => None,
        }
    }
}

#[derive(Debug)]
pub(crate) enum Step {
    Null,
    Boolean,
    Number {
        from: Number,
        to: Number,
    },
    /// A long that merging made a double. Nobody asked to round it, so a value that would be rounded is an error.
    ExactDouble,
    FinerUnit(FinerUnit),
    WiderDecimal(WiderDecimal),
    Bytes,
    String,
    Fixed(usize),
    /// For each of the writer's symbols, the reader's index or, if it has none, the symbol.
    Enum(Vec<Result<u32, String>>),
    /// `empty_weight` is that of the writer's items.
    Array {
        items: NodeId,
        empty_weight: u64,
    },
    Map(NodeId),
    Record(RecordSteps),
    /// The writer has a union: a node for each of its branches.
    Union(Vec<NodeId>),
    /// The reader has a union: the value goes to this branch.
    Branch(usize, NodeId),
    /// A branch that the reader cannot take, which is an error only where the data has it.
    Mismatch(Error),
}

#[derive(Debug)]
pub(crate) struct RecordSteps {
    /// In the writer's order.
    pub(crate) fields: Vec<FieldStep>,
    /// In the reader's order.
    pub(crate) defaults: Vec<DefaultStep>,
    /// The fields that are read come in the reader's order.
    pub(crate) in_order: bool,
    /// The values of a record that takes no bytes, unless its block, array or record has counted them.
    pub(crate) empty_weight: u64,
}

#[derive(Debug)]
pub(crate) enum FieldStep {
    Read { index: usize, node: NodeId },
    Skip { name: String, writer: TypeId },
}

/// A field that only the reader has.
#[derive(Debug)]
pub(crate) struct DefaultStep {
    pub(crate) index: usize,
    pub(crate) encoded: Vec<u8>,
    /// Reads `encoded`.
    pub(crate) node: NodeId,
}

impl Plan {
    #[inline]
    pub(crate) fn reader_json(&self) -> &str {
        self.reader_json.get_or_init(|| self.reader.to_json())
    }

    /// The name of field `index` of the record that `node` yields.
    pub(crate) fn field_name(&self, node: NodeId, index: usize) -> &str {
        match &self.reader[self[node].reader].kind {
            Kind::Record(record) => &record.fields[index].name,
            _ => "",
        }
    }

    pub(crate) fn keeps_bytes(&self, node: &Node) -> bool {
        match &node.step {
            Step::Number { from, to } => from == to || *to == Number::Long,
            Step::Enum(indices) => indices.iter().zip(0..).all(|(index, same)| *index == Ok(same)),
            Step::Record(steps) => {
                let all_read = steps.fields.iter().all(|field| matches!(field, FieldStep::Read { .. }));
                all_read && steps.in_order && steps.defaults.is_empty()
            }
            Step::Union(branches) => branches
                .iter()
                .enumerate()
                .all(|(same, &branch)| matches!(self[branch].step, Step::Branch(index, _) if index == same)),
            Step::ExactDouble | Step::FinerUnit(_) | Step::WiderDecimal(_) | Step::Mismatch(_) => false,
            _ => true,
        }
    }
}

impl Index<NodeId> for Plan {
    type Output = Node;

    #[inline]
    fn index(&self, id: NodeId) -> &Node {
        &self.nodes[id.0 as usize]
    }
}
