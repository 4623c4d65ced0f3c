//! Checks a compiled program against its layout. The kernel checks no write, so its soundness rests on this.

use super::layout::{Layout, ScopeId, SlotId, SlotKind, lengths_of, marks_of};
use super::ops::{Extent, Op, Rare, Target};
use crate::decode::unchecked::MAX_SMALL;
use crate::schema::{Number, TimeUnit};
use crate::stack;

/// Whether each operation writes slots of its own width and scope, and the later steps read them at that width.
pub(super) fn fits(ops: &[Op], layout: &Layout) -> bool {
    let kind = |slot: SlotId| layout.slots.get(slot as usize).map(|slot| slot.kind);
    let verifier = Verifier { layout };
    let conversions_fit = layout.conversions.iter().all(|conversion| {
        let scope = layout.slots.get(conversion.spans as usize).map(|slot| slot.scope);
        let width = conversion.kind.width().unwrap_or(size_of::<i32>());
        verifier.takes_spans(conversion.spans, conversion.kind.has_marks(), scope)
            && verifier.holds(conversion.values, SlotKind::Converted(width), scope)
    });
    let times_fit = layout.times.iter().all(|time| {
        kind(time.slot) == Some(if time.unit == TimeUnit::Millis { decoded::<i32>() } else { decoded::<i64>() })
    });
    conversions_fit && times_fit && verifier.all_fit(ops, Some(0))
}

fn decoded<T>() -> SlotKind {
    SlotKind::Decoded(size_of::<T>())
}

/// A scope of `None` is the inside of a skipped list, which has no rows to write.
struct Verifier<'a> {
    layout: &'a Layout,
}

impl Verifier<'_> {
    fn all_fit(&self, ops: &[Op], scope: Option<ScopeId>) -> bool {
        stack::guarded(|| ops.iter().all(|op| self.fits(op, scope)))
    }

    fn holds(&self, id: SlotId, kind: SlotKind, scope: Option<ScopeId>) -> bool {
        self.layout.slots.get(id as usize).is_some_and(|slot| slot.kind == kind && Some(slot.scope) == scope)
    }

    fn takes_spans(&self, id: SlotId, with_marks: bool, scope: Option<ScopeId>) -> bool {
        self.holds(id, SlotKind::Starts, scope)
            && self.holds(lengths_of(id), SlotKind::Lengths, scope)
            && (!with_marks || self.holds(marks_of(id), SlotKind::Marks, scope))
    }

    fn fits(&self, op: &Op, scope: Option<ScopeId>) -> bool {
        let values = |target: &Target, kind| self.holds(target.values, kind, scope);
        let spans = |target: &Target| self.takes_spans(target.values, false, scope);
        let validity = |target: &Target| self.holds(target.validity, decoded::<u8>(), scope);
        match op {
            Op::Boolean(to) => values(to, decoded::<u8>()),
            Op::OptionalBoolean(to) => values(to, decoded::<u8>()) && validity(to),
            Op::Int(to) | Op::Float(to) | Op::Enum(to, _) => values(to, decoded::<u32>()),
            Op::OptionalInt(to) | Op::OptionalFloat(to) | Op::OptionalEnum(to, _) => {
                values(to, decoded::<u32>()) && validity(to)
            }
            Op::IntAsLong(to) | Op::Long(to) | Op::Double(to) => values(to, decoded::<u64>()),
            Op::OptionalIntAsLong(to) | Op::OptionalLong(to) | Op::OptionalDouble(to) => {
                values(to, decoded::<u64>()) && validity(to)
            }
            Op::Bytes(to) | Op::Fixed(to, _) => spans(to),
            Op::OptionalBytes(to) | Op::OptionalFixed(to, _) => spans(to) && validity(to),
            Op::SkipLong(_) | Op::OptionalSkipLong(_) | Op::SkipBytes(_) | Op::OptionalSkipBytes(_) => true,
            &Op::SkipSmall(_, size) | &Op::OptionalSkipSmall(_, size) => usize::from(size) <= MAX_SMALL,
            Op::SkipAll(skipped) => skipped.iter().all(|value| match value.extent {
                Extent::Small(size) => usize::from(size) <= MAX_SMALL,
                Extent::Integer | Extent::WithLength(_) => true,
            }),
            &Op::Present(slot) => self.holds(slot, decoded::<u8>(), scope),
            Op::Union(branches) => branches.iter().all(|branch| self.all_fit(branch, scope)),
            Op::Nullable(_, body) => self.all_fit(&body.ops, scope),
            Op::List(list) => {
                list.target.as_ref().is_none_or(|to| {
                    self.holds(to.lengths, decoded::<u32>(), scope)
                        && to.validity.is_none_or(|slot| self.holds(slot, decoded::<u8>(), scope))
                        && (1..self.layout.scopes).contains(&(to.scope as usize))
                }) && self.all_fit(&list.item.ops, list.target.as_ref().map(|to| to.scope))
            }
            Op::Rare(op) => self.rare_fits(op, scope),
        }
    }

    fn rare_fits(&self, op: &Rare, scope: Option<ScopeId>) -> bool {
        match *op {
            Rare::ToFloat { to: Number::Float, values, .. } => self.holds(values, decoded::<f32>(), scope),
            Rare::ToFloat { values, .. } | Rare::ExactDouble(values) => self.holds(values, decoded::<f64>(), scope),
            Rare::FinerUnit(_, values) => self.holds(values, decoded::<i64>(), scope),
            Rare::Decimal { spans, .. } | Rare::Json { spans, .. } => self.takes_spans(spans, true, scope),
            Rare::Default { ref ops, .. } => self.all_fit(ops, scope),
            Rare::Skip { .. } | Rare::Empty(_) | Rare::Fail => true,
        }
    }
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use super::super::Program;
    use super::*;
    use crate::options::ParsedOptions;
    use crate::schema::{ChosenBy, Schema, resolve};

    fn compile(writer: &str, reader: &str) -> Program {
        let options = ParsedOptions::default();
        let [writer, reader] = [writer, reader].map(|text| Arc::new(Schema::parse(text, &options).unwrap()));
        Program::compile(&resolve(writer, reader, ChosenBy::Caller, &options).unwrap(), &options).unwrap()
    }

    #[test]
    fn a_slot_of_another_width_or_scope_is_found() {
        let unchanged = [
            r#""boolean""#,
            r#"["null", "int"]"#,
            r#"["long", "float", "string"]"#,
            r#"{"type": "int", "logicalType": "time-millis"}"#,
            r#"{"type": "map", "values": ["double", "null"]}"#,
            r#"["null", {"type": "array", "items": {"type": "bytes", "logicalType": "big-decimal"}}]"#,
            r#"{"type": "enum", "name": "E", "symbols": ["A"]}"#,
        ];
        let promoted = [(r#""int""#, r#""long""#), (r#""int""#, r#""float""#), (r#""float""#, r#""double""#)];
        for (writer, reader) in unchanged.map(|schema| (schema, schema)).into_iter().chain(promoted) {
            let Program { ops, mut layout, .. } = compile(writer, reader);
            for index in 0..layout.slots.len() {
                let slot = layout.slots[index];
                layout.slots[index].kind = SlotKind::Decoded(slot.kind.width() / 2);
                assert!(!fits(&ops, &layout), "the width of slot {index} of {reader}");
                layout.slots[index] = slot;
                layout.slots[index].scope += 1;
                assert!(!fits(&ops, &layout), "the scope of slot {index} of {reader}");
                layout.slots[index] = slot;
            }
        }
    }
}
