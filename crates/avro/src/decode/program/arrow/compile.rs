//! Compiles a plan into the Arrow kernel's operations.

use std::cell::Cell;
use std::collections::HashSet;

use super::layout::{Column, Conversion, Convert, Layout, MAX_MOVE, Shape, SlotId, SlotKind, lengths_of};
use super::ops::{Body, List, ListTarget, Op, Ops, Rare, Target, nesting};
use super::skips::join;
use super::verify;
use crate::decode::unchecked::{MAX_SHORT, MAX_SMALL, NO_SYMBOL, UNCHECKED_BYTES};
use crate::error::{Error, Result};
use crate::options::ParsedOptions;
use crate::schema::{FieldStep, Kind, NodeId, Number, Plan, RecordSteps, Step, TypeId, WiderDecimal, too_large};
use crate::{stack, varint};

/// A skipped field with more operations than this is left to the walker, so that it does not unfold.
const MAX_SKIP_OPS: usize = 64;

#[derive(Default)]
pub(crate) struct Scope {
    pub(crate) slots: Vec<SlotId>,
    /// What a row adds to the batch, and what it takes while it is decoded.
    pub(crate) row_bytes: usize,
    pub(crate) row_memory: usize,
}

pub(crate) struct Program {
    pub(crate) layout: Layout,
    pub(crate) ops: Ops,
    pub(crate) scopes: Vec<Scope>,
    /// By slot: some rows are never written, so it is cleared first.
    pub(crate) has_holes: Vec<bool>,
    /// The most that the kernel can read past the end of a block before it notices.
    pub(crate) padding: usize,
    /// How deep the kernel recurses.
    pub(crate) nesting: usize,
}

impl Program {
    pub(crate) fn compile(plan: &Plan, options: &ParsedOptions) -> Result<Self> {
        let layout = Layout::new(&plan.reader, options)?;
        let has_holes = layout.slots.iter().map(|slot| slot.kind == SlotKind::Marks).collect();
        let mut compiler = Compiler {
            plan,
            options,
            layout: &layout,
            has_holes,
            marked: HashSet::new(),
            skipped_bytes: Cell::new(0),
            size: 0,
            depth: 0,
        };
        let ops = compiler.ops(plan.root, &layout.root)?;
        let Compiler { has_holes, size, skipped_bytes, .. } = compiler;
        if !verify::fits(&ops, &layout) {
            return Err(misfit());
        }
        let mut scopes: Vec<Scope> = (0..layout.scopes).map(|_| Scope::default()).collect();
        for (id, slot) in (0..).zip(&layout.slots) {
            let scope = &mut scopes[slot.scope as usize];
            scope.row_memory += slot.kind.width();
            scope.row_bytes += if slot.kind.is_of_span() { 0 } else { slot.kind.width() };
            scope.slots.extend((!matches!(slot.kind, SlotKind::Converted(_))).then_some(id));
        }
        // Every loop checks its read pointer once per turn, so no operation runs twice between two checks.
        // Nor is a column written twice.
        let padding = size * UNCHECKED_BYTES + (layout.conversions.len() + skipped_bytes.get()) * MAX_SHORT + MAX_MOVE;
        Ok(Self { nesting: nesting(&ops), layout, ops, scopes, has_holes, padding })
    }
}

struct Compiler<'a> {
    plan: &'a Plan,
    options: &'a ParsedOptions,
    layout: &'a Layout,
    has_holes: Vec<bool>,
    /// Each branch of a union marks all the others, which must take no time once it is done.
    marked: HashSet<*const Column>,
    /// How many operations skip bytes.
    skipped_bytes: Cell<usize>,
    /// At least the number of operations.
    size: usize,
    /// Counted as the walker counts it.
    depth: usize,
}

impl Compiler<'_> {
    fn ops(&mut self, node: NodeId, column: &Column) -> Result<Ops> {
        let mut ops = Vec::new();
        self.read(node, column, &mut ops)?;
        Ok(ops.into())
    }

    fn count(&mut self, ops: usize) -> Result<()> {
        self.size += ops;
        if self.size / 8 > self.options.max_schema_nodes { Err(too_large(self.options)) } else { Ok(()) }
    }

    fn read(&mut self, node: NodeId, column: &Column, ops: &mut Vec<Op>) -> Result<()> {
        self.count(1)?;
        stack::guarded(|| {
            match (&self.plan[node].step, &column.shape) {
                (Step::Mismatch(_), _) => ops.push(rare(Rare::Fail)),
                (Step::Union(branches), _) => ops.push(self.union(branches, column)?),
                (&Step::Branch(index, inner), Shape::Choice { children, by_branch }) => {
                    self.mark_holes(column);
                    if let Some(child) = by_branch[index] {
                        ops.extend(column.validity.map(Op::Present));
                        self.read(inner, &children[child], ops)?;
                    }
                }
                (&Step::Branch(_, inner), _) => self.read(inner, column, ops)?,
                (Step::Null, _) => self.mark_holes(column),
                _ => {
                    if !matches!(column.shape, Shape::List { .. }) {
                        ops.extend(column.validity.map(Op::Present));
                    }
                    match self.leaf(node, column, None)? {
                        Some(op) => ops.push(op),
                        None => self.compound(node, column, ops)?,
                    }
                }
            }
            Ok(())
        })
    }

    /// What reads the value, whichever of the reader's branches it goes to.
    fn inner(&self, node: NodeId) -> NodeId {
        if let Step::Branch(_, inner) = self.plan[node].step { inner } else { node }
    }

    fn is_null(&self, node: NodeId) -> bool {
        matches!(self.plan[self.inner(node)].step, Step::Null)
    }

    fn union(&mut self, branches: &[NodeId], column: &Column) -> Result<Op> {
        if let (&[first, second], Some(validity)) = (branches, column.validity) {
            for (null, value, null_tag) in [(first, second, 0), (second, first, 2)] {
                if self.is_null(null)
                    && let Some(op) = self.leaf(self.inner(value), column, Some((validity, null_tag)))?
                {
                    return Ok(op);
                }
            }
        }
        self.mark_holes(column);
        branches.iter().map(|&branch| self.ops(branch, column)).collect::<Result<_>>().map(union_of)
    }

    /// The one operation that reads `node`, if there is one.
    fn leaf(&mut self, node: NodeId, column: &Column, optional: Option<(SlotId, u8)>) -> Result<Option<Op>> {
        let values = match column.shape {
            Shape::Boolean(slot) | Shape::Number(slot) | Shape::Enum(slot, _) => slot,
            Shape::Converted(index) if !self.layout.conversions[index].kind.is_printed() => {
                self.layout.conversions[index].spans
            }
            _ => return Ok(None),
        };
        let (validity, null_tag) = optional.unwrap_or_default();
        let target = Target { values, validity, null_tag };
        let pick =
            |required: fn(Target) -> Op, nullable: fn(Target) -> Op| optional.map_or(required, |_| nullable)(target);
        Ok(Some(match self.plan[node].step {
            Step::Boolean => pick(Op::Boolean, Op::OptionalBoolean),
            Step::Number { to: Number::Int, .. } => pick(Op::Int, Op::OptionalInt),
            Step::Number { from: Number::Int, to: Number::Long } => pick(Op::IntAsLong, Op::OptionalIntAsLong),
            Step::Number { to: Number::Long, .. } => pick(Op::Long, Op::OptionalLong),
            Step::Number { from: Number::Float, to: Number::Float } => pick(Op::Float, Op::OptionalFloat),
            Step::Number { from: Number::Double, .. } => pick(Op::Double, Op::OptionalDouble),
            Step::Bytes | Step::String => pick(Op::Bytes, Op::OptionalBytes),
            Step::Fixed(size) => (if optional.is_some() { Op::OptionalFixed } else { Op::Fixed })(target, size as u32),
            // A column of decimals takes spans of any length.
            Step::WiderDecimal(WiderDecimal { shift: 0, from_size, .. }) => match from_size {
                Some(size) => (if optional.is_some() { Op::OptionalFixed } else { Op::Fixed })(target, size as u32),
                None => pick(Op::Bytes, Op::OptionalBytes),
            },
            Step::Enum(ref indices) => {
                self.count(indices.len() / 64)?;
                let table = indices.iter().map(|index| *index.as_ref().unwrap_or(&NO_SYMBOL)).collect();
                (if optional.is_some() { Op::OptionalEnum } else { Op::Enum })(target, table)
            }
            _ => return Ok(None),
        }))
    }

    fn compound(&mut self, node: NodeId, column: &Column, ops: &mut Vec<Op>) -> Result<()> {
        match (&self.plan[node].step, &column.shape) {
            (&Step::Number { from, to }, &Shape::Number(values)) => ops.push(rare(Rare::ToFloat { from, to, values })),
            (Step::ExactDouble, &Shape::Number(values)) => ops.push(rare(Rare::ExactDouble(values))),
            (&Step::FinerUnit(finer), &Shape::Number(values)) => ops.push(rare(Rare::FinerUnit(finer, values))),
            (step, &Shape::Converted(index)) => {
                let Conversion { kind, spans, .. } = self.layout.conversions[index];
                ops.push(rare(match *step {
                    _ if matches!(kind, Convert::Json(_)) => Rare::Json { node, spans, depth: self.depth },
                    Step::WiderDecimal(WiderDecimal { from_size, shift, .. }) => {
                        Rare::Decimal { size: from_size, shift, spans }
                    }
                    Step::Fixed(size) => Rare::Decimal { size: Some(size), shift: 0, spans },
                    Step::Bytes | Step::String => Rare::Decimal { size: None, shift: 0, spans },
                    _ => return Err(misfit()),
                }));
            }
            _ if self.depth >= self.options.max_depth => ops.push(rare(Rare::Fail)),
            _ => {
                self.depth += 1;
                self.container(node, column, ops)?;
                self.depth -= 1;
            }
        }
        Ok(())
    }

    fn container(&mut self, node: NodeId, column: &Column, ops: &mut Vec<Op>) -> Result<()> {
        let (lengths, scope, items) = match (&self.plan[node].step, &column.shape) {
            (Step::Record(steps), Shape::Struct(children)) => return self.fields(steps, children, ops),
            (_, Shape::List { lengths, scope, items }) => (*lengths, *scope, items),
            _ => return Err(misfit()),
        };
        let (empty_weight, item) = match (&self.plan[node].step, &items.shape) {
            (&Step::Array { items: node, empty_weight }, _) => (empty_weight, self.ops(node, items)?),
            (&Step::Map(node), Shape::Struct(entry)) => {
                let Shape::Converted(key) = entry[0].shape else { return Err(misfit()) };
                let mut item =
                    vec![Op::Bytes(Target { values: self.layout.conversions[key].spans, ..Target::default() })];
                self.count(1)?;
                self.read(node, &entry[1], &mut item)?;
                (0, item.into())
            }
            _ => return Err(misfit()),
        };
        ops.push(list(Some(ListTarget { lengths, validity: column.validity, scope }), empty_weight, item));
        Ok(())
    }

    fn fields(&mut self, steps: &RecordSteps, children: &[Column], ops: &mut Vec<Op>) -> Result<()> {
        ops.extend((steps.empty_weight > 0).then(|| rare(Rare::Empty(steps.empty_weight))));
        for field in &steps.fields {
            match *field {
                FieldStep::Read { index, node } => self.read(node, &children[index], ops)?,
                FieldStep::Skip { writer, .. } => {
                    let (mut own, mut allowed) = (Vec::new(), MAX_SKIP_OPS);
                    if self.skip(writer, self.depth, &mut allowed, &mut own).is_none() {
                        (own, allowed) = (vec![rare(Rare::Skip { writer, depth: self.depth })], MAX_SKIP_OPS - 1);
                    }
                    self.count(MAX_SKIP_OPS - allowed)?;
                    join(ops, own);
                }
            }
        }
        for default in &steps.defaults {
            if let (Step::Union(branches), Ok((index, _))) =
                (&self.plan[default.node].step, varint::read(&default.encoded))
                && branches.get(index as usize).is_some_and(|&branch| self.is_null(branch))
            {
                self.mark_holes(&children[default.index]);
                continue;
            }
            self.count(1 + default.encoded.len() / 256)?;
            // A default was checked against the limits on its own, when it was encoded.
            let depth = std::mem::take(&mut self.depth);
            let read = self.ops(default.node, &children[default.index])?;
            self.depth = depth;
            let encoded = [&default.encoded[..], &[0; MAX_MOVE]].concat();
            ops.push(rare(Rare::Default { encoded, length: default.encoded.len(), ops: read }));
        }
        Ok(())
    }

    /// `None` if that takes more than `allowed` operations, or is the walker's job for another reason.
    fn skip(&self, id: TypeId, depth: usize, allowed: &mut usize, ops: &mut Vec<Op>) -> Option<()> {
        *allowed = allowed.checked_sub(1)?;
        let writer = &*self.plan.writer;
        let mut own = |id: TypeId, depth: usize, mut ops: Vec<Op>| {
            stack::guarded(|| self.skip(id, depth, allowed, &mut ops)).map(|()| Ops::from(ops))
        };
        match &writer[id].kind {
            Kind::Null => {}
            Kind::Union(branches) => ops.push(
                match branches[..] {
                    [null, value] if writer[null].is_null() => self.skip_leaf(&writer[value].kind, Some(0)),
                    [value, null] if writer[null].is_null() => self.skip_leaf(&writer[value].kind, Some(2)),
                    _ => None,
                }
                .or_else(|| {
                    branches.iter().map(|&branch| own(branch, depth, Vec::new())).collect::<Option<_>>().map(union_of)
                })?,
            ),
            Kind::Array(_) | Kind::Map(_) | Kind::Record(_) if depth >= self.options.max_depth => return None,
            &Kind::Array(items) => ops.push(list(None, writer[items].empty_weight, own(items, depth + 1, Vec::new())?)),
            &Kind::Map(values) => {
                ops.push(list(None, 0, own(values, depth + 1, vec![self.skip_leaf(&Kind::String, None)?])?));
                *allowed = allowed.checked_sub(1)?;
            }
            Kind::Record(_) if writer[id].empty_weight > 0 => {}
            Kind::Record(record) => {
                for field in &record.fields {
                    join(ops, own(field.type_id, depth + 1, Vec::new())?);
                }
            }
            kind => ops.push(self.skip_leaf(kind, None)?),
        }
        Some(())
    }

    fn skip_leaf(&self, kind: &Kind, null_tag: Option<u8>) -> Option<Op> {
        let target = Target { null_tag: null_tag.unwrap_or(0), ..Target::default() };
        let size = match kind {
            Kind::Int | Kind::Long | Kind::Enum { .. } => {
                return Some(if null_tag.is_some() { Op::OptionalSkipLong(target) } else { Op::SkipLong(target) });
            }
            Kind::Bytes | Kind::String => {
                let number = self.layout.slots.len() + self.skipped_bytes.replace(self.skipped_bytes.get() + 1);
                let target = Target { values: number as u32, ..target };
                return Some(if null_tag.is_some() { Op::OptionalSkipBytes(target) } else { Op::SkipBytes(target) });
            }
            Kind::Boolean => 1,
            Kind::Float => 4,
            Kind::Double => 8,
            &Kind::Fixed { size: size @ ..=MAX_SMALL, .. } => size as u8,
            _ => return None,
        };
        Some(if null_tag.is_some() { Op::OptionalSkipSmall(target, size) } else { Op::SkipSmall(target, size) })
    }

    /// Notes that some rows leave `column` unwritten.
    fn mark_holes(&mut self, column: &Column) {
        let own = match &column.shape {
            Shape::Null => None,
            &Shape::Boolean(slot) | &Shape::Number(slot) | &Shape::Enum(slot, _) => Some(slot),
            &Shape::List { lengths, .. } => Some(lengths),
            &Shape::Converted(index) => Some(lengths_of(self.layout.conversions[index].spans)),
            _ if !self.marked.insert(column) => None,
            Shape::Struct(children) | Shape::Choice { children, .. } => {
                stack::guarded(|| children.iter().for_each(|child| self.mark_holes(child)));
                None
            }
        };
        own.into_iter().chain(column.validity).for_each(|slot| self.has_holes[slot as usize] = true);
    }
}

fn list(target: Option<ListTarget>, empty_weight: u64, item: Ops) -> Op {
    Op::List(Box::new(List { null_tag: None, target, empty_weight, item: Body::new(item) }))
}

/// Of two branches of which one has nothing to do, the other is read with no jump.
fn union_of(mut branches: Box<[Ops]>) -> Op {
    let (null_tag, value) = match &mut *branches {
        [null, value] if null.is_empty() => (0, std::mem::take(value)),
        [value, null] if null.is_empty() => (2, std::mem::take(value)),
        _ => return Op::Union(branches),
    };
    let mut ops = value.into_vec();
    if let [Op::List(list)] = &mut ops[..]
        && list.null_tag.is_none()
    {
        list.null_tag = Some(null_tag);
        return ops.remove(0);
    }
    Op::Nullable(null_tag, Box::new(Body::new(ops.into())))
}

fn rare(op: Rare) -> Op {
    Op::Rare(Box::new(op))
}

fn misfit() -> Error {
    Error::internal("a plan does not fit its columns")
}
