//! A reader schema as compact nodes, and what has been learnt about the structs that its records are read as.

use std::cell::{Cell, OnceCell};
use std::sync::Arc;

use crate::decode::Datum;
use crate::decode::refusal::too_expansive;
use crate::error::Error;
use crate::memory::Budget;
use crate::options::ParsedOptions;
use crate::schema::{Kind, Logical, Schema, Type, TypeId};

/// Data of up to this many levels is decoded without a look at the stack. A union is a level too.
pub(super) const SHALLOW_LEVELS: usize = 16;

/// A type, as far as serde can tell it from others.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Tag {
    Null,
    Boolean,
    Int,
    Long,
    Float,
    Double,
    String,
    Bytes,
    Fixed,
    Enum,
    Array,
    Map,
    Record,
    Union,
    Decimal,
    FixedDecimal,
    BigDecimal,
    Uuid,
    FixedUuid,
    Duration,
}

#[derive(Clone)]
pub(super) struct Node {
    pub(super) tag: Tag,
    /// Where the table has the details, in the list for the tag.
    index: u32,
    /// For a union of null and one other type.
    pub(super) optional: Option<Box<Optional>>,
}

#[derive(Clone)]
pub(super) struct Optional {
    pub(super) present: Node,
    /// The two branches' indices, as they are usually stored.
    pub(super) null_byte: u8,
    pub(super) present_byte: u8,
}

impl Node {
    pub(super) const NULL: &Self = &Self { tag: Tag::Null, index: 0, optional: None };

    #[inline(always)]
    pub(super) fn is_union(&self) -> bool {
        self.tag == Tag::Union
    }
}

#[derive(Clone)]
pub(super) struct Field {
    pub(super) node: Node,
    /// False only in a [`Binding`], for a field that the struct does not have.
    pub(super) is_wanted: bool,
    pub(super) name: Box<str>,
}

pub(super) struct Record {
    pub(super) fields: Box<[Field]>,
    /// A list with an entry for each struct that the record has been read as.
    pub(super) bindings: OnceCell<Box<Binding>>,
}

pub(super) struct Binding {
    /// These two identify the struct.
    pub(super) visitor: usize,
    pub(super) names: &'static [&'static str],
    /// The record's fields, if the struct can take them by position.
    pub(super) in_order: Option<Box<[Field]>>,
    pub(super) next: OnceCell<Box<Binding>>,
}

pub(crate) struct Table {
    pub(super) root: Node,
    pub(super) is_shallow: bool,
    pub(super) options: Arc<ParsedOptions>,
    sizes: Vec<usize>,
    symbols: Vec<Box<[String]>>,
    items: Vec<Node>,
    branches: Vec<Box<[Node]>>,
    records: Vec<Record>,
    budget: Budget,
    /// How many more items and fields the current record may have. Few bytes can stand for very many of them.
    allowance: Cell<i64>,
}

impl Table {
    pub(crate) fn new(schema: &Schema, options: &Arc<ParsedOptions>, budget: &Budget) -> Self {
        let nodes = nodes(schema);
        let node = |id: &TypeId| nodes[id.index()].clone();
        let (mut sizes, mut symbols, mut items, mut branches, mut records) = (vec![], vec![], vec![], vec![], vec![]);
        for type_ in schema.types() {
            match &type_.kind {
                Kind::Fixed { size, .. } => sizes.push(*size),
                Kind::Enum { symbols: own, .. } => symbols.push(own.as_slice().into()),
                Kind::Array(id) | Kind::Map(id) => items.push(node(id)),
                Kind::Union(ids) => branches.push(ids.iter().map(node).collect()),
                Kind::Record(record) => {
                    let fields = record.fields.iter();
                    let fields = fields.map(|field| (node(&field.type_id), field.name.as_str().into()));
                    let fields = fields.map(|(node, name)| Field { node, is_wanted: true, name }).collect();
                    records.push(Record { fields, bindings: OnceCell::new() });
                }
                _ => {}
            }
        }
        let (root, is_shallow, options) = (node(&schema.root), is_shallow(schema), options.clone());
        let (budget, allowance) = (budget.clone(), Cell::new(0));
        Self { root, is_shallow, options, sizes, symbols, items, branches, records, budget, allowance }
    }

    #[inline(always)]
    pub(super) fn size(&self, fixed: &Node) -> usize {
        self.sizes[fixed.index as usize]
    }

    #[inline(always)]
    pub(super) fn symbol(&self, enumeration: &Node, index: usize) -> &str {
        &self.symbols[enumeration.index as usize][index]
    }

    #[inline(always)]
    pub(super) fn item(&self, array_or_map: &Node) -> &Node {
        &self.items[array_or_map.index as usize]
    }

    #[inline(always)]
    pub(super) fn branch(&self, union: &Node, index: usize) -> &Node {
        &self.branches[union.index as usize][index]
    }

    #[inline(always)]
    pub(super) fn record(&self, record: &Node) -> &Record {
        &self.records[record.index as usize]
    }

    /// The sizes of the caller's types are not known, so a value counts for as much as in the output of values.
    #[inline(always)]
    pub(super) fn begin_record(&self) {
        self.allowance.set((self.options.max_expansion_bytes.min(self.budget.available()) / size_of::<Datum>()) as i64);
    }

    #[inline(always)]
    pub(super) fn spend(&self, values: u64) -> Result<(), Error> {
        self.allowance.set(self.allowance.get().saturating_sub_unsigned(values));
        if self.is_overdrawn() { Err(self.refusal()) } else { Ok(()) }
    }

    #[inline(always)]
    pub(super) fn is_overdrawn(&self) -> bool {
        self.allowance.get() < 0
    }

    #[cold]
    pub(super) fn refusal(&self) -> Error {
        match self.budget.available() < self.options.max_expansion_bytes {
            true => self.budget.exhausted(),
            false => too_expansive(&self.options),
        }
    }
}

/// A node for each of the schema's types. Each list of details is in the order of the types.
fn nodes(schema: &Schema) -> Vec<Node> {
    let [mut sizes, mut symbols, mut items, mut branches, mut records] = [0; 5];
    let next = |count: &mut u32| std::mem::replace(count, *count + 1);
    let numbered = schema.types().iter().map(|type_| {
        let index = match type_.kind {
            Kind::Fixed { .. } => next(&mut sizes),
            Kind::Enum { .. } => next(&mut symbols),
            Kind::Array(_) | Kind::Map(_) => next(&mut items),
            Kind::Union(_) => next(&mut branches),
            Kind::Record(_) => next(&mut records),
            _ => 0,
        };
        Node { tag: tag(type_), index, optional: None }
    });
    let mut nodes: Vec<Node> = numbered.collect();
    for (index, type_) in schema.types().iter().enumerate() {
        let Kind::Union(branches) = &type_.kind else { continue };
        let (null_byte, present_byte, other) = match branches[..] {
            [first, second] if schema[first].is_null() == schema[second].is_null() => continue,
            [null, other] if schema[null].is_null() => (0, 2, other),
            [other, _] => (2, 0, other),
            _ => continue,
        };
        nodes[index].optional =
            Some(Optional { present: nodes[other.index()].clone(), null_byte, present_byte }.into());
    }
    nodes
}

fn tag(type_: &Type) -> Tag {
    match (&type_.kind, type_.logical) {
        (Kind::Null, _) => Tag::Null,
        (Kind::Boolean, _) => Tag::Boolean,
        (Kind::Int, _) => Tag::Int,
        (Kind::Long, _) => Tag::Long,
        (Kind::Float, _) => Tag::Float,
        (Kind::Double, _) => Tag::Double,
        (Kind::String, Some(Logical::Uuid)) => Tag::Uuid,
        (Kind::String, _) => Tag::String,
        (Kind::Bytes, Some(Logical::Decimal { .. })) => Tag::Decimal,
        (Kind::Bytes, Some(Logical::BigDecimal)) => Tag::BigDecimal,
        (Kind::Bytes, _) => Tag::Bytes,
        (Kind::Fixed { .. }, Some(Logical::Decimal { .. })) => Tag::FixedDecimal,
        (Kind::Fixed { .. }, Some(Logical::Uuid)) => Tag::FixedUuid,
        (Kind::Fixed { .. }, Some(Logical::Duration)) => Tag::Duration,
        (Kind::Fixed { .. }, _) => Tag::Fixed,
        (Kind::Enum { .. }, _) => Tag::Enum,
        (Kind::Array(_), _) => Tag::Array,
        (Kind::Map(_), _) => Tag::Map,
        (Kind::Union(_), _) => Tag::Union,
        (Kind::Record(_), _) => Tag::Record,
    }
}

fn is_shallow(schema: &Schema) -> bool {
    let mut level = vec![schema.root];
    for _ in 0..SHALLOW_LEVELS {
        for id in std::mem::take(&mut level) {
            match &schema[id].kind {
                Kind::Array(item) | Kind::Map(item) => level.push(*item),
                Kind::Union(branches) => level.extend(branches),
                Kind::Record(record) => level.extend(record.fields.iter().map(|field| field.type_id)),
                _ => {}
            }
        }
        level.sort_unstable_by_key(|id| id.index());
        level.dedup();
    }
    level.is_empty()
}
