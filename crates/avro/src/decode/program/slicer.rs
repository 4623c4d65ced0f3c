//! Compiles a plan into the slicer's operations, if its output is made of slices of its input.

use std::ops::Range;

use crate::decode::unchecked::{MAX_SMALL, OVERREAD, UNCHECKED_BYTES};
use crate::options::ParsedOptions;
use crate::schema::{FieldStep, Kind, NodeId, Number, Plan, Step, TypeId};
use crate::varint;

/// Deeper schemas, and so recursive ones, are the walker's. This bounds the stack too.
const MAX_DEPTH: usize = 24;
const MAX_OPS: usize = 100_000;
const MAX_CONSTANT_BYTES: usize = 4 << 10;

pub(crate) type Ops = Box<[Op]>;

/// An `Optional` operation is a union of null and one type. Its first member is null's tag.
#[derive(Debug)]
#[repr(u8)]
pub(crate) enum Op {
    Boolean,
    OptionalBoolean(u8),
    Int,
    OptionalInt(u8),
    Long,
    OptionalLong(u8),
    Text,
    OptionalText(u8),
    Bytes,
    OptionalBytes(u8),
    /// At most `MAX_SMALL` bytes, so that the padding covers it.
    Small(u8),
    OptionalSmall(u8, u8),
    Fixed(u64),
    /// An index below this count.
    Enum(u32),
    /// Notes the read pointer. It is never inside a union or list.
    Mark(usize),
    Union(Box<[Ops]>),
    /// An array or map, whose items take at least one byte.
    List(Ops),
    /// An array whose items each take this many bytes, and need no check.
    SmallItems(u8),
}

/// A part of the output record.
pub(crate) enum Fragment {
    /// The input between two marks.
    Slice(Range<usize>),
    /// Bytes that only the reader has, padded past their length.
    Constant(Vec<u8>, usize),
}

pub(crate) struct Program {
    pub(crate) ops: Ops,
    /// `None` if a record's bytes stay as they are.
    pub(crate) fragments: Option<Vec<Fragment>>,
    pub(crate) marks: usize,
    /// What constants add to each record.
    pub(crate) constant_bytes: usize,
    /// The most that the kernel can read past the end of a block before it notices.
    pub(crate) padding: usize,
}

impl Program {
    pub(crate) fn compile(plan: &Plan, options: &ParsedOptions) -> Option<Self> {
        if plan.writer[plan.writer.root].empty_weight > 0 {
            return None;
        }
        let mut compiler = Compiler { plan, depth_left: options.max_depth.min(MAX_DEPTH), size: 0, constant_bytes: 0 };
        let mut ops = Vec::new();
        let mut fragments = match plan.verbatim {
            true => compiler.check(plan.root, &mut ops).map(|()| None)?,
            false => Some(compiler.fragments(plan.root, &mut ops)?),
        };
        let marks = fragments.as_mut().map_or(0, |fragments| number_marks(&mut ops, fragments));
        let Compiler { size, constant_bytes, .. } = compiler;
        // Every loop checks its read pointer once per turn, so no operation runs twice between two checks.
        let padding = size * UNCHECKED_BYTES + OVERREAD;
        (constant_bytes <= MAX_CONSTANT_BYTES.min(options.max_expansion_bytes)).then(|| Self {
            ops: ops.into(),
            fragments,
            marks,
            constant_bytes,
            padding,
        })
    }
}

/// Slices arrive as ranges of operations. This joins neighbours, and puts a mark at each end that is left.
fn number_marks(ops: &mut Vec<Op>, fragments: &mut Vec<Fragment>) -> usize {
    fragments.dedup_by(|later, earlier| match (earlier, later) {
        (Fragment::Slice(earlier), Fragment::Slice(later)) if earlier.end == later.start => {
            earlier.end = later.end;
            true
        }
        _ => false,
    });
    let mut slices: Vec<&mut Range<usize>> = fragments
        .iter_mut()
        .filter_map(|fragment| if let Fragment::Slice(slice) = fragment { Some(slice) } else { None })
        .collect();
    let mut places: Vec<usize> = slices.iter().flat_map(|slice| [slice.start, slice.end]).collect();
    places.sort_unstable();
    places.dedup();
    let mark_at = |place: usize| places.partition_point(|&earlier| earlier < place);
    slices.iter_mut().for_each(|slice| **slice = mark_at(slice.start)..mark_at(slice.end));
    let numbered = std::mem::take(ops).into_iter().map(Some).chain([None]).enumerate();
    ops.extend(numbered.flat_map(|(place, op)| [places.binary_search(&place).ok().map(Op::Mark), op]).flatten());
    places.len()
}

/// Each method gives `None` for what the slicer cannot do.
struct Compiler<'a> {
    plan: &'a Plan,
    depth_left: usize,
    /// At least the number of operations.
    size: usize,
    constant_bytes: usize,
}

impl Compiler<'_> {
    fn count(&mut self) -> Option<()> {
        self.size += 1;
        (self.size <= MAX_OPS).then_some(())
    }

    fn nested<T>(&mut self, compile: impl FnOnce(&mut Self) -> Option<T>) -> Option<T> {
        self.depth_left = self.depth_left.checked_sub(1)?;
        let compiled = compile(self);
        self.depth_left += 1;
        compiled
    }

    fn constant(&mut self, bytes: &[u8]) -> Option<Fragment> {
        self.constant_bytes += bytes.len().max(1);
        (self.constant_bytes <= MAX_CONSTANT_BYTES)
            .then(|| Fragment::Constant([bytes, &[0; OVERREAD]].concat(), bytes.len()))
    }

    /// Reads a value that every record has, so its fields can be dropped, added and reordered.
    fn fragments(&mut self, node: NodeId, ops: &mut Vec<Op>) -> Option<Vec<Fragment>> {
        self.count()?;
        match &self.plan[node].step {
            Step::Record(steps) if steps.empty_weight > 0 => None,
            Step::Record(steps) => self.nested(|compiler| {
                let mut fields = Vec::new();
                for field in &steps.fields {
                    match *field {
                        FieldStep::Read { index, node } => fields.push((index, compiler.fragments(node, ops)?)),
                        FieldStep::Skip { writer, .. } => compiler.skip(writer, ops)?,
                    }
                }
                for default in &steps.defaults {
                    fields.push((default.index, vec![compiler.constant(&default.encoded)?]));
                }
                fields.sort_by_key(|field| field.0);
                Some(fields.into_iter().flat_map(|field| field.1).collect())
            }),
            &Step::Branch(index, inner) => {
                let mut tag = Vec::new();
                varint::write(index as i64, &mut tag);
                Some([self.constant(&tag)?].into_iter().chain(self.fragments(inner, ops)?).collect())
            }
            _ => {
                let start = ops.len();
                self.check(node, ops).map(|()| vec![Fragment::Slice(start..ops.len())])
            }
        }
    }

    /// Reads a value whose bytes stay as they are, with all of the walker's checks.
    fn check(&mut self, node: NodeId, ops: &mut Vec<Op>) -> Option<()> {
        self.count()?;
        let plan = self.plan;
        let op = match &plan[node].step {
            _ if !plan.keeps_bytes(&plan[node]) => return None,
            Step::Null => return Some(()),
            Step::Boolean => Op::Boolean,
            Step::Number { from: Number::Int, .. } => Op::Int,
            Step::Number { from: Number::Long, .. } => Op::Long,
            Step::Number { from: Number::Float, .. } => Op::Small(4),
            Step::Number { from: Number::Double, .. } => Op::Small(8),
            Step::Bytes => Op::Bytes,
            Step::String => Op::Text,
            &Step::Fixed(size) => fixed(size),
            Step::Enum(symbols) => Op::Enum(symbols.len().try_into().ok()?),
            &Step::Array { items, empty_weight: 0 } => self.list(None, |compiler, ops| compiler.check(items, ops))?,
            &Step::Map(values) => self.list(Some(Op::Text), |compiler, ops| compiler.check(values, ops))?,
            Step::Record(steps) if steps.empty_weight > 0 => return None,
            Step::Record(steps) => {
                return self.nested(|compiler| {
                    steps.fields.iter().try_for_each(|field| match *field {
                        FieldStep::Read { node, .. } => compiler.check(node, ops),
                        FieldStep::Skip { .. } => None,
                    })
                });
            }
            Step::Union(branches) => self.union(branches, |compiler, branch, ops| match plan[branch].step {
                Step::Branch(_, inner) => compiler.check(inner, ops),
                _ => None,
            })?,
            Step::ExactDouble | Step::FinerUnit(_) | Step::WiderDecimal(_) => return None,
            Step::Array { .. } | Step::Branch(..) | Step::Mismatch(_) => return None,
        };
        ops.push(op);
        Some(())
    }

    /// Steps over a value, checking only what decides where it ends.
    fn skip(&mut self, id: TypeId, ops: &mut Vec<Op>) -> Option<()> {
        self.count()?;
        let writer = &*self.plan.writer;
        let op = match &writer[id].kind {
            Kind::Null => return Some(()),
            Kind::Boolean => Op::Small(1),
            Kind::Int | Kind::Long | Kind::Enum { .. } => Op::Long,
            Kind::Float => Op::Small(4),
            Kind::Double => Op::Small(8),
            Kind::Bytes | Kind::String => Op::Bytes,
            &Kind::Fixed { size, .. } => fixed(size),
            &Kind::Array(items) if writer[items].empty_weight > 0 => return None,
            &Kind::Array(items) => self.list(None, |compiler, ops| compiler.skip(items, ops))?,
            &Kind::Map(values) => self.list(Some(Op::Bytes), |compiler, ops| compiler.skip(values, ops))?,
            Kind::Record(_) if writer[id].empty_weight > 0 => return None,
            Kind::Record(record) => {
                return self
                    .nested(|compiler| record.fields.iter().try_for_each(|field| compiler.skip(field.type_id, ops)));
            }
            Kind::Union(branches) => self.union(branches, Self::skip)?,
        };
        ops.push(op);
        Some(())
    }

    fn list(&mut self, key: Option<Op>, value: impl FnOnce(&mut Self, &mut Vec<Op>) -> Option<()>) -> Option<Op> {
        let mut item = Vec::from_iter(key);
        self.count()?;
        self.nested(|compiler| value(compiler, &mut item))?;
        Some(if let [Op::Small(size)] = item[..] { Op::SmallItems(size) } else { Op::List(item.into()) })
    }

    fn union<T: Copy>(
        &mut self,
        branches: &[T],
        compile: impl Fn(&mut Self, T, &mut Vec<Op>) -> Option<()>,
    ) -> Option<Op> {
        let own = |&branch: &T| {
            let mut ops = Vec::new();
            compile(self, branch, &mut ops).map(|()| Ops::from(ops))
        };
        let branches: Box<[Ops]> = branches.iter().map(own).collect::<Option<_>>()?;
        let fused = match &*branches {
            [null, value] if null.is_empty() => optional(value, 0),
            [value, null] if null.is_empty() => optional(value, 2),
            _ => None,
        };
        Some(fused.unwrap_or(Op::Union(branches)))
    }
}

fn fixed(size: usize) -> Op {
    if size <= MAX_SMALL { Op::Small(size as u8) } else { Op::Fixed(size as u64) }
}

fn optional(value: &[Op], null_tag: u8) -> Option<Op> {
    Some(match *value {
        [Op::Boolean] => Op::OptionalBoolean(null_tag),
        [Op::Int] => Op::OptionalInt(null_tag),
        [Op::Long] => Op::OptionalLong(null_tag),
        [Op::Text] => Op::OptionalText(null_tag),
        [Op::Bytes] => Op::OptionalBytes(null_tag),
        [Op::Small(size)] => Op::OptionalSmall(null_tag, size),
        _ => return None,
    })
}
