//! Checks a compiled program against its layout. The kernel checks no write, so its soundness rests on this.

use std::collections::HashMap;

use super::layout::{Convert, Layout, ScopeId, SlotId, SlotKind};
use super::ops::{Extent, Op, Rare, Target};
use crate::decode::unchecked::MAX_SMALL;
use crate::schema::{Number, TimeUnit};
use crate::stack;

/// Whether each operation writes slots of its own width and scope, and the later steps read them at that width.
pub(super) fn fits(ops: &[Op], layout: &Layout) -> bool {
    let kind = |slot: SlotId| layout.slots.get(slot as usize).map(|slot| slot.kind);
    let conversions_fit = layout.conversions.iter().all(|conversion| {
        let width = conversion.kind.width().unwrap_or(size_of::<i32>());
        kind(conversion.spans) == Some(SlotKind::Spans) && kind(conversion.values) == Some(SlotKind::Converted(width))
    });
    let times_fit = layout.times.iter().all(|time| {
        kind(time.slot) == Some(if time.unit == TimeUnit::Millis { decoded::<i32>() } else { decoded::<i64>() })
    });
    let fixed_sizes = layout.conversions.iter().filter_map(|conversion| match conversion.kind {
        Convert::Fixed(size) => Some((conversion.spans, size)),
        _ => None,
    });
    conversions_fit && times_fit && Verifier { layout, fixed_sizes: fixed_sizes.collect() }.all_fit(ops, Some(0))
}

fn decoded<T>() -> SlotKind {
    SlotKind::Decoded(size_of::<T>())
}

/// A scope of `None` is the inside of a skipped list, which has no rows to write.
struct Verifier<'a> {
    layout: &'a Layout,
    /// By slot of spans: how many bytes the conversion copies from each, whatever its length.
    fixed_sizes: HashMap<SlotId, usize>,
}

impl Verifier<'_> {
    fn all_fit(&self, ops: &[Op], scope: Option<ScopeId>) -> bool {
        stack::guarded(|| ops.iter().all(|op| self.fits(op, scope)))
    }

    fn holds(&self, id: SlotId, kind: SlotKind, scope: Option<ScopeId>) -> bool {
        self.layout.slots.get(id as usize).is_some_and(|slot| slot.kind == kind && Some(slot.scope) == scope)
    }

    /// `length` is that of every span, if they all have the same.
    fn takes_spans(&self, id: SlotId, length: Option<usize>, scope: Option<ScopeId>) -> bool {
        self.holds(id, SlotKind::Spans, scope) && self.fixed_sizes.get(&id).is_none_or(|&size| length == Some(size))
    }

    fn fits(&self, op: &Op, scope: Option<ScopeId>) -> bool {
        let values = |target: &Target, kind| self.holds(target.values, kind, scope);
        let spans = |target: &Target, length| self.takes_spans(target.values, length, scope);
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
            Op::Bytes(to) => spans(to, None),
            Op::OptionalBytes(to) => spans(to, None) && validity(to),
            Op::Fixed(to, size) => spans(to, Some(*size as usize)),
            Op::OptionalFixed(to, size) => spans(to, Some(*size as usize)) && validity(to),
            Op::SkipLong(_) | Op::OptionalSkipLong(_) | Op::SkipBytes(_) | Op::OptionalSkipBytes(_) => true,
            &Op::SkipSmall(_, size) | &Op::OptionalSkipSmall(_, size) => usize::from(size) <= MAX_SMALL,
            Op::SkipAll(skipped) => skipped.iter().all(|value| match value.extent {
                Extent::Small(size) => usize::from(size) <= MAX_SMALL,
                Extent::Integer | Extent::WithLength => true,
            }),
            &Op::Present(slot) => self.holds(slot, decoded::<u8>(), scope),
            Op::Union(branches) => branches.iter().all(|branch| self.all_fit(branch, scope)),
            Op::List(list) => {
                list.target.is_none_or(|(lengths, _)| self.holds(lengths, decoded::<u32>(), scope))
                    && self.all_fit(&list.item, list.target.map(|(_, items)| items))
            }
            Op::Rare(op) => self.rare_fits(op, scope),
        }
    }

    fn rare_fits(&self, op: &Rare, scope: Option<ScopeId>) -> bool {
        match *op {
            Rare::ToFloat { to: Number::Float, values, .. } => self.holds(values, decoded::<f32>(), scope),
            Rare::ToFloat { values, .. } | Rare::ExactDouble(values) => self.holds(values, decoded::<f64>(), scope),
            Rare::FinerUnit(_, values) => self.holds(values, decoded::<i64>(), scope),
            Rare::WiderDecimal(_, spans) | Rare::Json { spans, .. } => self.takes_spans(spans, None, scope),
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
                if !matches!(slot.kind, SlotKind::Converted(_)) {
                    layout.slots[index].scope += 1;
                    assert!(!fits(&ops, &layout), "the scope of slot {index} of {reader}");
                    layout.slots[index] = slot;
                }
            }
        }
    }

    #[test]
    fn a_fixed_column_takes_only_values_of_its_size() {
        let [four, five] = [4, 5].map(|size| format!(r#"{{"type": "fixed", "name": "F", "size": {size}}}"#));
        let [four, five, bytes] = [&*four, &five, r#""bytes""#].map(|schema| compile(schema, schema));
        assert!(fits(&four.ops, &bytes.layout));
        assert!(!fits(&four.ops, &five.layout));
        assert!(!fits(&bytes.ops, &five.layout));
    }
}
