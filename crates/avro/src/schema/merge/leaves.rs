//! Which types can share a column, and the one type that holds all their values.

use std::collections::HashSet;

use super::super::logical::digits_of_fixed;
use super::super::{Kind, Logical, Name, Number, Type};
use super::groups::newest_name;

/// Types of one class merge.
#[derive(PartialEq, Eq)]
pub(super) enum Class {
    Decimal,
    Time,
    Timestamp,
    LocalTimestamp,
    OtherLogical(Logical),
    Number,
    Bytes,
    Fixed(usize),
    Other(&'static str),
}

pub(super) fn class_of(type_: &Type) -> Class {
    match (type_.logical, &type_.kind) {
        (Some(Logical::Decimal { .. }), _) => Class::Decimal,
        (Some(Logical::Time(_)), _) => Class::Time,
        (Some(Logical::Timestamp(_)), _) => Class::Timestamp,
        (Some(Logical::LocalTimestamp(_)), _) => Class::LocalTimestamp,
        (Some(logical), _) if logical != Logical::Uuid => Class::OtherLogical(logical),
        (_, Kind::Bytes | Kind::String) => Class::Bytes,
        (_, &Kind::Fixed { size, .. }) => Class::Fixed(size),
        (_, kind) if Number::of(kind).is_some() => Class::Number,
        (_, kind) => Class::Other(kind.keyword()),
    }
}

/// The other names become aliases, so that the merged schema also serves as a reader schema.
pub(super) fn merged_name(types: &[&Type]) -> Name {
    let names = types.iter().filter_map(|type_| type_.name());
    let (full, aliases) = newest_name(names.map(|name| (&name.full, &name.aliases[..])));
    Name { full, aliases }
}

/// `types` are of one class, and hold no other types.
pub(super) fn merged_leaf(types: &[&Type]) -> Type {
    let first = types[0];
    let all = |is_so: fn(&Kind) -> bool| types.iter().all(|type_| is_so(&type_.kind));
    let find = |is_so: fn(&Kind) -> bool| types.iter().find(|type_| is_so(&type_.kind)).map(|&type_| type_.clone());
    let mut merged = match class_of(first) {
        Class::Decimal => decimal(types),
        Class::Time | Class::Timestamp | Class::LocalTimestamp => {
            let per_second = |type_: &Type| type_.logical.and_then(Logical::unit).map(|unit| unit.per_second());
            types
                .iter()
                .fold(first, |finest, next| if per_second(next) > per_second(finest) { next } else { finest })
                .clone()
        }
        _ if types.iter().all(|type_| type_.kind.keyword() == first.kind.keyword()) => {
            // Only a uuid can be missing from some, whose values then need not be one.
            types.iter().find(|type_| type_.logical.is_none()).copied().unwrap_or(first).clone()
        }
        Class::Bytes => Type::plain(Kind::Bytes),
        _ => (find(|kind| matches!(kind, Kind::Long)).filter(|_| all(|kind| matches!(kind, Kind::Int | Kind::Long))))
            .unwrap_or(Type::plain(Kind::Double)),
    };
    match &mut merged.kind {
        Kind::Fixed { name, .. } => *name = merged_name(types),
        Kind::Enum { name, symbols, .. } => (*name, *symbols) = (merged_name(types), all_symbols(types)),
        _ => {}
    }
    merged
}

fn all_symbols(types: &[&Type]) -> Vec<String> {
    let mut seen = HashSet::new();
    let lists = types.iter().map(|type_| if let Kind::Enum { symbols, .. } = &type_.kind { &symbols[..] } else { &[] });
    lists.flatten().filter(|&symbol| seen.insert(symbol)).cloned().collect()
}

/// The most digits on either side of the point. It stays a fixed if all are, of a size that holds them.
fn decimal(types: &[&Type]) -> Type {
    let (mut whole_digits, mut scale, mut size) = (0, 0, Some(0));
    for type_ in types {
        if let Some(Logical::Decimal { precision, scale: own }) = type_.logical {
            (whole_digits, scale) = (whole_digits.max(precision - own), scale.max(own));
        }
        size = if let Kind::Fixed { size: own, .. } = type_.kind { size.map(|size| own.max(size)) } else { None };
    }
    let precision = (whole_digits + scale).min(i32::MAX as u32);
    let mut merged = types[0].clone();
    merged.logical = Some(Logical::Decimal { precision, scale });
    merged.kind = match size {
        Some(largest) => {
            let enough = (largest.max(precision as usize * 2 / 5)..).find(|&size| digits_of_fixed(size) >= precision);
            Kind::Fixed { name: merged_name(types), size: enough.unwrap_or(largest) }
        }
        None => Kind::Bytes,
    };
    if merged.logical != types[0].logical {
        // Kafka Connect repeats both numbers in its parameters, and trusts those.
        merged.properties.retain(|(key, _)| !["precision", "scale", "connect.parameters"].contains(&key.as_str()));
        merged
            .properties
            .extend([("precision", precision), ("scale", scale)].map(|(key, n)| (key.into(), n.to_string())));
    }
    merged
}
