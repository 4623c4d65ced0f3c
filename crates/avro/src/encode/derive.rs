//! The Avro schema that holds the values of an Arrow schema.

use std::collections::{BTreeSet, HashSet};

use arrow_schema::{DataType, Field, Fields, TimeUnit};
use serde_json::json;

use super::scalar::ELAPSED;
use crate::error::{Error, ErrorKind, Result};
use crate::options::ParsedOptions;
use crate::schema::{check_field_name, too_deep};
use crate::stack;

const ROOT_NAME: &str = "Row";

/// As JSON text.
pub(crate) fn derive_schema(fields: &Fields, limits: &ParsedOptions) -> Result<String> {
    Deriver { limits, depth: 0 }.record(fields, ROOT_NAME)
}

/// The kind of Avro type that values of `data_type` have, if nothing else is asked for.
pub(super) fn own_keyword(data_type: &DataType) -> &'static str {
    use DataType::*;
    match data_type {
        Null => "null",
        Boolean => "boolean",
        Int8 | Int16 | Int32 | UInt8 | UInt16 | Date32 | Date64 | Time32(_) => "int",
        Int64 | UInt32 | UInt64 | Time64(_) | Timestamp(..) | Duration(_) => "long",
        Float16 | Float32 => "float",
        Float64 => "double",
        Utf8 | LargeUtf8 | Utf8View => "string",
        Binary | LargeBinary | BinaryView | Decimal32(..) | Decimal64(..) | Decimal128(..) | Decimal256(..) => "bytes",
        FixedSizeBinary(_) | Interval(_) => "fixed",
        List(_) | LargeList(_) | ListView(_) | LargeListView(_) | FixedSizeList(..) => "array",
        Map(entry, _) if entry_parts(entry).is_some_and(|[key, _]| own_keyword(key.data_type()) == "string") => "map",
        Map(..) => "array",
        Struct(_) => "record",
        Union(..) => "union",
        Dictionary(_, values) => own_keyword(values),
        RunEndEncoded(_, values) => own_keyword(values.data_type()),
    }
}

fn entry_parts(entry: &Field) -> Option<[&Field; 2]> {
    let DataType::Struct(parts) = entry.data_type() else { return None };
    Some([parts.first()?, parts.get(1)?])
}

struct Deriver<'a> {
    limits: &'a ParsedOptions,
    depth: usize,
}

/// Each named type is called by the path of its column, so no two have one name.
impl Deriver<'_> {
    fn record(&mut self, fields: &Fields, name: &str) -> Result<String> {
        let (mut seen, mut printed) = (HashSet::new(), Vec::new());
        for field in fields {
            let own = field.name();
            check_field_name(own)?;
            if !seen.insert(own) {
                return Err(refusal("two columns have this name".into()).in_field(own));
            }
            let type_ = self.field(field, &format!("{name}.{own}")).map_err(|error| error.in_field(own))?;
            let default = if type_.starts_with(r#"["null""#) { r#","default":null"# } else { "" };
            printed.push(format!(r#"{{"name":{},"type":{type_}{default}{}}}"#, json!(own), attributes(field)));
        }
        Ok(format!(r#"{{"type":"record",{},"fields":[{}]}}"#, naming(name), printed.join(",")))
    }

    fn field(&mut self, field: &Field, name: &str) -> Result<String> {
        if self.depth == self.limits.max_schema_depth {
            return Err(too_deep(self.limits));
        }
        self.depth += 1;
        let mut branches = Vec::new();
        let added = stack::guarded(|| self.add_branches(field, field.data_type(), name, &mut branches));
        self.depth -= 1;
        let is_nullable = added?;
        let texts: Vec<&str> = branches.iter().map(|(_, text)| text.as_str()).collect();
        Ok(match (is_nullable, &texts[..]) {
            (_, []) => r#""null""#.to_owned(),
            (false, [only]) => (*only).to_owned(),
            (false, _) => format!("[{}]", texts.join(",")),
            (true, _) => format!(r#"["null",{}]"#, texts.join(",")),
        })
    }

    /// Adds each type other than null that a value may have, with its kind. Returns whether it may be null.
    fn add_branches(
        &mut self,
        field: &Field,
        data_type: &DataType,
        name: &str,
        branches: &mut Vec<(String, String)>,
    ) -> Result<bool> {
        let inner_is_nullable = match data_type {
            DataType::Null => true,
            // Batches may each have their own dictionary, so it makes no enum.
            DataType::Dictionary(_, values) => self.add_branches(field, values, name, branches)?,
            DataType::RunEndEncoded(_, values) => self.add_branches(values, values.data_type(), name, branches)?,
            DataType::Union(children, _) => children.iter().try_fold(false, |is_nullable, (id, child)| {
                let add = || self.add_branches(child, child.data_type(), &format!("{name}.branch{id}"), branches);
                Result::<bool>::Ok(stack::guarded(add)? | is_nullable)
            })?,
            _ => {
                // A record is found again by its fields' names.
                let names = if let DataType::Struct(fields) = data_type { &fields[..] } else { &[] };
                let names = names.iter().map(|field| format!(" {}", field.name())).collect::<BTreeSet<_>>();
                let kind = own_keyword(data_type).to_owned() + &String::from_iter(names);
                let text = self.single(field, data_type, name)?;
                match branches.iter().find(|(other, _)| *other == kind) {
                    None => branches.push((kind, text)),
                    Some((_, other)) if *other == text => {}
                    Some(_) => return Err(refusal(format!("two members of the union would be Avro's {kind}"))),
                }
                false
            }
        };
        Ok(inner_is_nullable || field.is_nullable())
    }

    fn single(&mut self, field: &Field, data_type: &DataType, name: &str) -> Result<String> {
        use DataType::*;
        let kind = own_keyword(data_type);
        let logical = |logical: &str| format!(r#"{{"type":"{kind}","logicalType":"{logical}"}}"#);
        let fixed = |size: i32, more: &str| format!(r#"{{"type":"fixed",{},"size":{size}{more}}}"#, naming(name));
        Ok(match data_type {
            Date32 | Date64 => logical("date"),
            Time32(_) => logical("time-millis"),
            Time64(_) => logical("time-micros"),
            Timestamp(unit, zone) => {
                let unit = ["millis", "millis", "micros", "nanos"][fineness(*unit)];
                logical(&format!("{}timestamp-{unit}", if zone.is_some() { "" } else { "local-" }))
            }
            Duration(unit) => logical(ELAPSED[fineness(*unit)].0),
            &(Decimal32(digits, places)
            | Decimal64(digits, places)
            | Decimal128(digits, places)
            | Decimal256(digits, places)) => {
                let (digits, places) = (i32::from(digits), i32::from(places));
                let (precision, scale) = (digits.max(places) - places.min(0), places.max(0));
                format!(r#"{{"type":"bytes","logicalType":"decimal","precision":{precision},"scale":{scale}}}"#)
            }
            FixedSizeBinary(16) if field.extension_type_name() == Some("arrow.uuid") => {
                fixed(16, r#","logicalType":"uuid""#)
            }
            &FixedSizeBinary(size) => fixed(size, ""),
            Interval(_) => fixed(12, r#","logicalType":"duration""#),
            Struct(fields) => self.record(fields, name)?,
            Map(entry, _) if kind == "map" => {
                let [_, value] = entry_parts(entry).ok_or_else(|| Error::internal("a map without entries"))?;
                format!(r#"{{"type":"map","values":{}}}"#, self.field(value, name)?)
            }
            List(item)
            | LargeList(item)
            | ListView(item)
            | LargeListView(item)
            | FixedSizeList(item, _)
            | Map(item, _) => {
                format!(r#"{{"type":"array","items":{}}}"#, self.field(item, name)?)
            }
            _ => json!(kind).to_string(),
        })
    }
}

fn fineness(unit: TimeUnit) -> usize {
    match unit {
        TimeUnit::Second => 0,
        TimeUnit::Millisecond => 1,
        TimeUnit::Microsecond => 2,
        TimeUnit::Nanosecond => 3,
    }
}

/// Some libraries refuse a type that is called `string`, whatever its namespace.
fn naming(path: &str) -> String {
    match path.rsplit_once('.') {
        Some(_) => format!(r#""name":"Value","namespace":{}"#, json!(path)),
        None => format!(r#""name":{}"#, json!(path)),
    }
}

fn attributes(field: &Field) -> String {
    let get = |key: &str| field.metadata().get(key);
    let id = get("field-id").or_else(|| get("PARQUET:field_id")).and_then(|id| id.parse::<i32>().ok());
    let doc = get("doc").map(|doc| format!(r#","doc":{}"#, json!(doc)));
    doc.into_iter().chain(id.map(|id| format!(r#","field-id":{id}"#))).collect()
}

fn refusal(cause: String) -> Error {
    Error::new(ErrorKind::Unrepresentable, cause)
}
