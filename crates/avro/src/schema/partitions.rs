//! Partition columns: fields that a reader schema gains, and that each file's folders give the value of.

use jiff::civil::{Date, date};
use serde::{Deserialize, Serialize};

use super::{Field, Kind, Logical, Name, Record, Schema, Type, TypeId, VALUE_COLUMN};
use crate::error::{Error, Result};
use crate::varint;

/// The name and type of a partition column.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct PartitionKey {
    /// What stands before the `=`.
    pub name: String,
    /// The narrowest that has all its values.
    #[serde(rename = "type")]
    pub type_: PartitionType,
}

/// The type of a partition column.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[allow(missing_docs)]
pub enum PartitionType {
    Long,
    Date,
    String,
}

impl PartitionType {
    /// Only a value that prints back the same is more than text, so `007` keeps its zeros.
    pub(crate) fn of(value: &str) -> Self {
        match value.parse::<i64>() {
            Ok(number) if number.to_string() == value => Self::Long,
            _ if days(value).is_some() => Self::Date,
            _ => Self::String,
        }
    }
}

fn days(text: &str) -> Option<i64> {
    let day = text.parse::<Date>().ok().filter(|day| day.year() > 0 && day.to_string() == text)?;
    Some(day.duration_since(date(1970, 1, 1)).as_hours() / 24)
}

impl Schema {
    /// A copy in which the root is the one field of a record. That changes no byte of the data.
    pub(crate) fn in_record(&self) -> Self {
        let (mut schema, name) = (self.clone(), Name { full: "Row".to_owned(), aliases: Vec::new() });
        let record = Record { name, fields: vec![field(VALUE_COLUMN, self.root, None)], projected: false };
        schema.root = schema.add(Type::plain(Kind::Record(record)));
        schema
    }

    /// A copy with more fields at the end of its root. Each has a name and a type that holds no other.
    pub(crate) fn with_fields(&self, added: impl Iterator<Item = (String, Type)>) -> Self {
        self.with_own_root(|schema, fields| {
            fields.extend(added.map(|(name, type_)| field(&name, schema.add(type_), None)))
        })
    }

    /// A copy whose root is a record with changed fields. Where the old root holds itself, it stays as it was.
    pub(crate) fn with_own_root(&self, change: impl FnOnce(&mut Self, &mut Vec<Field>)) -> Self {
        let Some(mut record) = self.root_record().cloned() else { return self.in_record().with_own_root(change) };
        let (mut schema, properties) = (self.clone(), self[self.root].properties.clone());
        change(&mut schema, &mut record.fields);
        schema.root = schema.add(Type { properties, ..Type::plain(Kind::Record(record)) });
        schema
    }

    /// A copy with an optional field for each key that is none of its fields' names.
    pub(crate) fn with_partition_fields(&self, keys: &[PartitionKey]) -> Self {
        self.with_own_root(|schema, fields| {
            let lacking: Vec<_> = keys.iter().filter(|key| fields.iter().all(|field| field.name != key.name)).collect();
            for PartitionKey { name, type_ } in lacking {
                let value = match type_ {
                    PartitionType::Long => Type::plain(Kind::Long),
                    PartitionType::String => Type::plain(Kind::String),
                    PartitionType::Date => {
                        let properties = vec![("logicalType".to_owned(), r#""date""#.to_owned())];
                        Type { logical: Some(Logical::Date), properties, ..Type::plain(Kind::Int) }
                    }
                };
                let branches = vec![schema.add(Type::plain(Kind::Null)), schema.add(value)];
                fields.push(field(name, schema.add(Type::plain(Kind::Union(branches))), Some("null")));
            }
        })
    }
}

fn field(name: &str, type_id: TypeId, default: Option<&str>) -> Field {
    let (aliases, properties) = Default::default();
    Field { name: name.to_owned(), type_id, aliases, default: default.map(str::to_owned), properties }
}

/// A folder's value as Avro binary of the type `id`, which the files or the caller may have chosen.
pub(super) fn encode_folder_value(schema: &Schema, id: TypeId, value: Option<&str>) -> Result<Vec<u8>> {
    let is_union = matches!(schema[id].kind, Kind::Union(_));
    let in_branch = |(index, &branch): (i64, &TypeId)| {
        let mut bytes = Vec::new();
        is_union.then(|| varint::write(index, &mut bytes));
        match value {
            Some(text) => put(&schema[branch], text, &mut bytes),
            None => schema[branch].is_null().then_some(()),
        }
        .map(|()| bytes)
    };
    (0..).zip(schema.branches(&id)).find_map(in_branch).ok_or_else(|| {
        let (value, type_) = (value.map_or("null".to_owned(), |text| format!("{text:?}")), schema.describe(id));
        Error::mismatch(format!("the file lacks this field, and its folder has {value}, which is no {type_}"))
    })
}

fn put(type_: &Type, text: &str, out: &mut Vec<u8>) -> Option<()> {
    let is_exact = |near: f64| !text.parse::<i128>().is_ok_and(|whole| whole != near as i128);
    match (&type_.kind, type_.logical) {
        (Kind::Int, Some(Logical::Date)) => varint::write(days(text)?, out),
        (Kind::Int, None) => varint::write(text.parse::<i32>().ok()?.into(), out),
        (Kind::Long, None) => varint::write(text.parse().ok()?, out),
        (Kind::Boolean, _) => out.push(text.to_lowercase().parse::<bool>().ok()?.into()),
        (Kind::Float, _) => out.extend(text.parse::<f32>().ok().filter(|&near| is_exact(near.into()))?.to_le_bytes()),
        (Kind::Double, _) => out.extend(text.parse::<f64>().ok().filter(|&near| is_exact(near))?.to_le_bytes()),
        (Kind::Enum { symbols, .. }, _) => varint::write(symbols.iter().position(|one| one == text)? as i64, out),
        (Kind::String, _) | (Kind::Bytes, None) => {
            varint::write(text.len() as i64, out);
            out.extend(text.bytes());
        }
        _ => return None,
    }
    Some(())
}
