//! Maps Avro's types to Arrow's.

use std::collections::HashMap;
use std::sync::Arc;

use arrow_array::{ArrayRef, StringArray};
use arrow_schema::extension::{EXTENSION_TYPE_METADATA_KEY, EXTENSION_TYPE_NAME_KEY};
use arrow_schema::{DataType, Field, FieldRef, Fields, IntervalUnit, SchemaRef};

use super::layout::{Column, Conversion, Convert, Layout, ScopeId, Shape, Slot, SlotId, SlotKind, TimeColumn};
use crate::decode::positions::{POSITION_COLUMNS, check_position_names};
use crate::error::{Error, Result};
use crate::options::ParsedOptions;
use crate::schema::{
    Kind, Logical, Properties, Record, Schema, TEXT_BYTES_PER_TYPE, TimeUnit, TypeId, VALUE_COLUMN, too_deep, too_large,
};
use crate::stack;

/// Arrow and polars take metadata whose key starts so for a part of the type.
const RESERVED_PREFIXES: [&str; 2] = ["ARROW:", "_PL_"];

impl Layout {
    pub(crate) fn new(schema: &Schema, options: &ParsedOptions) -> Result<Self> {
        let mut builder = Builder::new(schema, options);
        let is_record = schema.root_record().is_some();
        let root = builder.column(if is_record { "" } else { VALUE_COLUMN }, schema.root, false, 0)?;
        let fields = match &root.shape {
            Shape::Struct(children) if is_record => children.iter().map(|child| child.field.clone()).collect(),
            _ => vec![root.field.clone()],
        };
        let Builder { slots, list_lengths, conversions, times, deepest: depth, .. } = builder;
        let schema = with_positions(fields, options)?;
        Ok(Self {
            schema,
            root,
            is_record,
            slots,
            scopes: list_lengths.len() + 1,
            list_lengths,
            conversions,
            times,
            depth,
        })
    }
}

pub(crate) fn with_positions(mut fields: Vec<FieldRef>, options: &ParsedOptions) -> Result<SchemaRef> {
    if options.position_columns {
        check_position_names(fields.iter().map(|field| field.name().as_str()))?;
        let named = POSITION_COLUMNS.into_iter().zip([DataType::Utf8, DataType::Int64, DataType::Int64]);
        fields.extend(named.map(|(name, data_type)| Arc::new(Field::new(name, data_type, false))));
    }
    Ok(Arc::new(arrow_schema::Schema::new(fields)))
}

struct Builder<'a> {
    schema: &'a Schema,
    options: &'a ParsedOptions,
    slots: Vec<Slot>,
    list_lengths: Vec<SlotId>,
    conversions: Vec<Conversion>,
    times: Vec<TimeColumn>,
    /// The names of the records around the current column.
    enclosing: Vec<&'a str>,
    path: Vec<&'a str>,
    /// Grows with each column and with the text it copies, since a named type unfolds at each use.
    size: usize,
    depth: usize,
    deepest: usize,
    symbols: HashMap<TypeId, ArrayRef>,
}

impl<'a> Builder<'a> {
    fn new(schema: &'a Schema, options: &'a ParsedOptions) -> Self {
        Self {
            schema,
            options,
            slots: Vec::new(),
            list_lengths: Vec::new(),
            conversions: Vec::new(),
            times: Vec::new(),
            enclosing: Vec::new(),
            path: Vec::new(),
            size: 0,
            depth: 0,
            deepest: 0,
            symbols: HashMap::new(),
        }
    }

    fn slot(&mut self, scope: ScopeId, kind: SlotKind) -> SlotId {
        self.slots.push(Slot { scope, kind });
        self.slots.len() as SlotId - 1
    }

    fn grow(&mut self, text_bytes: usize) -> Result<()> {
        self.size += 1 + text_bytes / TEXT_BYTES_PER_TYPE;
        if self.size > self.options.max_schema_nodes { Err(too_large(self.options)) } else { Ok(()) }
    }

    fn column(&mut self, name: &str, mut id: TypeId, mut nullable: bool, scope: ScopeId) -> Result<Column> {
        self.grow(name.len() + self.path.iter().map(|name| name.len()).sum::<usize>())?;
        if let Kind::Union(branches) = &self.schema[id].kind {
            let values: Vec<TypeId> = branches.iter().copied().filter(|&id| !self.schema[id].is_null()).collect();
            nullable |= values.len() < branches.len();
            if let [only] = values[..] {
                id = only;
            }
        }
        let (data_type, shape) = stack::guarded(|| self.shape(id, scope))?;
        let is_null = matches!(shape, Shape::Null);
        let mut field = Field::new(name, data_type, nullable || is_null);
        let extension = match (&self.schema[id].kind, &shape) {
            (Kind::Record(_), Shape::Converted(_)) => Some("arrow.json"),
            (Kind::Fixed { .. }, _) if self.schema[id].logical == Some(Logical::Uuid) => Some("arrow.uuid"),
            _ => None,
        };
        if let Some(extension) = extension {
            let metadata = [(EXTENSION_TYPE_NAME_KEY, extension), (EXTENSION_TYPE_METADATA_KEY, "")];
            field = field.with_metadata(HashMap::from(metadata.map(|(key, value)| (key.to_owned(), value.to_owned()))));
        }
        let validity = (nullable && !is_null).then(|| self.slot(scope, SlotKind::Decoded(1)));
        Ok(Column { field: Arc::new(field), validity, shape })
    }

    fn nested(&mut self, name: &str, id: TypeId, scope: ScopeId) -> Result<Column> {
        if self.depth == self.options.max_schema_depth {
            return Err(too_deep(self.options));
        }
        self.depth += 1;
        self.deepest = self.deepest.max(self.depth);
        let column = self.column(name, id, false, scope);
        self.depth -= 1;
        column
    }

    fn shape(&mut self, id: TypeId, scope: ScopeId) -> Result<(DataType, Shape)> {
        let type_ = &self.schema[id];
        Ok(match (&type_.kind, type_.logical) {
            (Kind::Null, _) => (DataType::Null, Shape::Null),
            (Kind::Boolean, _) => (DataType::Boolean, Shape::Boolean(self.slot(scope, SlotKind::Decoded(1)))),
            (Kind::Int, logical) => self.number(DataType::Int32, logical, scope),
            (Kind::Long, logical) => self.number(DataType::Int64, logical, scope),
            (Kind::Float, _) => self.number(DataType::Float32, None, scope),
            (Kind::Double, _) => self.number(DataType::Float64, None, scope),
            (Kind::String, _) => self.converted(DataType::Utf8, Convert::Text, scope),
            (_, Some(Logical::Decimal { precision, scale })) => {
                let (digits, places) = (precision as u8, scale as i8);
                match precision {
                    ..=38 => self.converted(DataType::Decimal128(digits, places), Convert::Decimal128(digits), scope),
                    39..=76 => self.converted(DataType::Decimal256(digits, places), Convert::Decimal256(digits), scope),
                    _ => self.converted(DataType::Utf8, Convert::DecimalText(scale), scope),
                }
            }
            (_, Some(Logical::BigDecimal)) => self.converted(DataType::Utf8, Convert::BigDecimal, scope),
            (_, Some(Logical::Duration)) => {
                self.converted(DataType::Interval(IntervalUnit::MonthDayNano), Convert::Duration, scope)
            }
            (Kind::Bytes, _) => self.converted(DataType::Binary, Convert::Binary, scope),
            (&Kind::Fixed { size, .. }, _) => {
                self.converted(DataType::FixedSizeBinary(size as i32), Convert::Fixed(size), scope)
            }
            (Kind::Enum { symbols, .. }, _) => {
                // Rows under a null parent hold key 0, which must exist.
                let padded = symbols.iter().map(String::as_str).chain(symbols.is_empty().then_some(""));
                let values = self.symbols.entry(id).or_insert_with(|| Arc::new(StringArray::from_iter_values(padded)));
                let values = values.clone();
                let data_type = DataType::Dictionary(Box::new(DataType::Int32), Box::new(DataType::Utf8));
                (data_type, Shape::Enum(self.slot(scope, SlotKind::Decoded(4)), values))
            }
            (Kind::Array(_) | Kind::Map(_), _) => self.list(id, scope)?,
            (Kind::Union(branches), _) => self.choice(branches, scope)?,
            (Kind::Record(record), _) if !record.projected && self.enclosing.contains(&&*record.name.full) => {
                self.converted(DataType::Utf8, Convert::Json(id), scope)
            }
            (Kind::Record(record), _) => self.record(record, scope)?,
        })
    }

    fn number(&mut self, base: DataType, logical: Option<Logical>, scope: ScopeId) -> (DataType, Shape) {
        let slot = self.slot(scope, SlotKind::Decoded(base.primitive_width().unwrap_or(8)));
        let data_type = match logical {
            Some(Logical::Date) => DataType::Date32,
            Some(Logical::Time(unit)) => {
                self.times.push(TimeColumn { slot, unit, path: self.path.join(".") });
                (if unit == TimeUnit::Millis { DataType::Time32 } else { DataType::Time64 })(arrow_unit(unit))
            }
            Some(Logical::Timestamp(unit)) => DataType::Timestamp(arrow_unit(unit), Some("UTC".into())),
            Some(Logical::LocalTimestamp(unit)) => DataType::Timestamp(arrow_unit(unit), None),
            _ => base,
        };
        (data_type, Shape::Number(slot))
    }

    fn converted(&mut self, data_type: DataType, kind: Convert, scope: ScopeId) -> (DataType, Shape) {
        let spans = self.slot(scope, SlotKind::Starts);
        self.slot(scope, SlotKind::Lengths);
        if kind.has_marks() {
            self.slot(scope, SlotKind::Marks);
        }
        let values = self.slot(scope, SlotKind::Converted(kind.width().unwrap_or(size_of::<i32>())));
        self.conversions.push(Conversion { kind, spans, values, path: self.path.join(".") });
        (data_type, Shape::Converted(self.conversions.len() - 1))
    }

    fn list(&mut self, id: TypeId, outer: ScopeId) -> Result<(DataType, Shape)> {
        let lengths = self.slot(outer, SlotKind::Decoded(4));
        self.list_lengths.push(lengths);
        let scope = self.list_lengths.len() as ScopeId;
        let properties = &self.schema[id].properties;
        let (data_type, items) = match self.schema[id].kind {
            Kind::Map(values) => {
                let (key_type, shape) = self.converted(DataType::Utf8, Convert::Text, scope);
                let key = Column { field: Arc::new(Field::new("key", key_type, false)), validity: None, shape };
                let value = self.nested("value", values, scope)?;
                let children = vec![with_id(key, properties, "key-id"), with_id(value, properties, "value-id")];
                let field = Arc::new(Field::new("entries", DataType::Struct(fields_of(&children)), false));
                (DataType::Map(field.clone(), false), Column { field, validity: None, shape: Shape::Struct(children) })
            }
            Kind::Array(items) => {
                let items = with_id(self.nested("item", items, scope)?, properties, "element-id");
                (DataType::List(items.field.clone()), items)
            }
            _ => return Err(Error::internal("not a list")),
        };
        Ok((data_type, Shape::List { lengths, scope, items: Box::new(items) }))
    }

    fn choice(&mut self, branches: &[TypeId], scope: ScopeId) -> Result<(DataType, Shape)> {
        let (mut children, mut by_branch) = (Vec::new(), Vec::new());
        for &branch in branches {
            let type_ = &self.schema[branch];
            by_branch.push((!type_.is_null()).then_some(children.len()));
            if !type_.is_null() {
                children.push(self.column(type_.label(), branch, true, scope)?);
            }
        }
        if children.is_empty() {
            return Ok((DataType::Null, Shape::Null));
        }
        Ok((DataType::Struct(fields_of(&children)), Shape::Choice { children, by_branch }))
    }

    fn record(&mut self, record: &'a Record, scope: ScopeId) -> Result<(DataType, Shape)> {
        self.enclosing.push(&record.name.full);
        let mut children = Vec::new();
        for field in &record.fields {
            self.path.push(&field.name);
            let column = self.nested(&field.name, field.type_id, scope)?;
            self.path.pop();
            let property_bytes = |(key, json): &(String, String)| size_of::<[String; 2]>() + key.len() + json.len();
            self.size += field.properties.iter().map(property_bytes).sum::<usize>() / TEXT_BYTES_PER_TYPE;
            children.push(with_metadata(column, field.properties.iter().map(|(key, json)| (&**key, &**json))));
        }
        self.enclosing.pop();
        Ok((DataType::Struct(fields_of(&children)), Shape::Struct(children)))
    }
}

fn fields_of(columns: &[Column]) -> Fields {
    columns.iter().map(|column| column.field.clone()).collect()
}

/// Iceberg keeps the field ids of items, keys and values on the array or map.
fn with_id(column: Column, properties: &Properties, id_key: &str) -> Column {
    with_metadata(column, properties.iter().filter(|(key, _)| key == id_key).map(|(_, json)| ("field-id", &**json)))
}

/// A property that is a JSON string loses its quotes. Any other stays JSON text.
fn with_metadata<'p>(mut column: Column, properties: impl Iterator<Item = (&'p str, &'p str)>) -> Column {
    let text = |json: &str| serde_json::from_str(json).unwrap_or_else(|_| json.to_owned());
    let properties = properties.filter(|(key, _)| !RESERVED_PREFIXES.iter().any(|prefix| key.starts_with(prefix)));
    let mut metadata: HashMap<String, String> = properties.map(|(key, json)| (key.to_owned(), text(json))).collect();
    if !metadata.is_empty() {
        metadata.extend(column.field.metadata().iter().map(|(key, value)| (key.clone(), value.clone())));
        column.field = Arc::new(Arc::unwrap_or_clone(column.field).with_metadata(metadata));
    }
    column
}

fn arrow_unit(unit: TimeUnit) -> arrow_schema::TimeUnit {
    match unit {
        TimeUnit::Millis => arrow_schema::TimeUnit::Millisecond,
        TimeUnit::Micros => arrow_schema::TimeUnit::Microsecond,
        TimeUnit::Nanos => arrow_schema::TimeUnit::Nanosecond,
    }
}
