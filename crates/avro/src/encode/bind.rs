//! Pairs the arrays of a batch with the types of an Avro schema.

use std::collections::HashMap;
use std::ops::Range;

use arrow_array::cast::AsArray;
use arrow_array::types::{Int16Type, Int32Type, Int64Type, RunEndIndexType};
use arrow_array::{Array, ArrayRef, OffsetSizeTrait, RecordBatch};
use arrow_schema::{DataType, Fields};

use super::bytes::Encoded;
use super::column::{Bind, Column, Values, unfit};
use super::{leaves, strips, unions};
use crate::error::{Error, Result};
use crate::options::ParsedOptions;
use crate::schema::{Kind, Record, Schema, TypeId, encode_default, too_deep};
use crate::stack;

pub(crate) struct Rows<'a>(Column<'a>);

impl Rows<'_> {
    #[inline]
    pub(crate) fn write(&self, row: usize, out: &mut Encoded) -> Result<()> {
        self.0.write_one(row, out)
    }
}

/// Lends `work` the rows of `batch` as values of `schema`, with the stack that writing them takes.
pub(crate) fn with_rows<T>(
    batch: &RecordBatch,
    schema: &Schema,
    limits: &ParsedOptions,
    work: impl FnOnce(&Rows<'_>) -> Result<T>,
) -> Result<T> {
    let mut binder = Binder { schema, limits, depth: 0, deepest: 0 };
    let fields = batch.schema_ref().fields();
    let root = match (schema.root_record(), batch.columns()) {
        (Some(record), columns) => Column::new(binder.record(record, fields, columns, batch.num_rows())?, None),
        (None, [only]) => {
            let name = fields[0].name();
            let column = binder.column(schema.root, only).map_err(|error| error.in_field(name))?;
            Column::new(Values::Record(vec![(name, column)]), None)
        }
        (None, columns) => {
            let (root, count) = (schema.describe(schema.root), columns.len());
            return Err(Error::mismatch(format!("the schema is {root}, which takes one column and not {count}")));
        }
    };
    stack::with_room(2 * binder.deepest, || work(&Rows(root)))
}

struct Binder<'a> {
    schema: &'a Schema,
    limits: &'a ParsedOptions,
    depth: usize,
    deepest: usize,
}

impl<'a> Bind<'a> for Binder<'a> {
    fn schema(&self) -> &'a Schema {
        self.schema
    }

    fn column(&mut self, id: TypeId, array: &'a dyn Array) -> Result<Column<'a>> {
        // A union takes a level here, though it is none in a schema.
        if self.depth > 2 * self.limits.max_schema_depth + 2 {
            return Err(too_deep(self.limits));
        }
        self.depth += 1;
        self.deepest = self.deepest.max(self.depth);
        let column = stack::guarded(|| self.any(id, array));
        self.depth -= 1;
        column
    }
}

impl<'a> Binder<'a> {
    fn any(&mut self, id: TypeId, array: &'a dyn Array) -> Result<Column<'a>> {
        match (&self.schema[id].kind, array.data_type()) {
            (Kind::Union(branches), _) => unions::bind(self, id, branches, array),
            (Kind::Null, _) => {
                let nulls = array.logical_nulls();
                let is_null = move |row| nulls.as_ref().is_some_and(|nulls| nulls.is_null(row));
                let write = move |row, _: &mut Encoded| match is_null(row) {
                    true => Ok(()),
                    false => Err(unfit("there is a value, and its Avro type is null")),
                };
                Ok(Column::new(Values::by(write), None))
            }
            (_, DataType::Union(..)) => unions::of_arrow_union(self, id, array.as_union()),
            _ => Ok(Column::new(self.values(id, array)?, array.logical_nulls())),
        }
    }

    fn values(&mut self, id: TypeId, array: &'a dyn Array) -> Result<Values<'a>> {
        match (&self.schema[id].kind, array.data_type()) {
            (_, DataType::Null) => Ok(Values::Record(Vec::new())),
            (_, DataType::Dictionary(..)) => self.dictionary(id, array),
            (_, DataType::RunEndEncoded(ends, _)) => match ends.data_type() {
                DataType::Int16 => self.runs::<Int16Type>(id, array),
                DataType::Int32 => self.runs::<Int32Type>(id, array),
                _ => self.runs::<Int64Type>(id, array),
            },
            (Kind::Record(record), DataType::Struct(fields)) => {
                self.record(record, fields, array.as_struct().columns(), array.len())
            }
            (&Kind::Array(item), DataType::List(_)) => self.list::<i32>(item, array),
            (&Kind::Array(item), DataType::LargeList(_)) => self.list::<i64>(item, array),
            (&Kind::Array(item), DataType::ListView(_)) => self.list_view::<i32>(item, array),
            (&Kind::Array(item), DataType::LargeListView(_)) => self.list_view::<i64>(item, array),
            (&Kind::Array(item), &DataType::FixedSizeList(_, size)) => {
                let size = size as usize;
                self.items(item, array.as_fixed_size_list().values(), move |row| row * size..(row + 1) * size)
            }
            (&Kind::Array(item), DataType::Map(..)) => {
                self.items(item, array.as_map().entries(), between(array.as_map().value_offsets()))
            }
            (&Kind::Map(value), DataType::Map(..)) => {
                let map = array.as_map();
                let (keys, values) = (self.keys(map.keys())?, self.column(value, map.values())?);
                let entry = Column::new(strips::record(vec![("", keys), ("", values)], map.entries().len()), None);
                Ok(sequence(entry, 0, between(map.value_offsets())))
            }
            _ => leaves::bind(self.schema, id, array, self.limits),
        }
    }

    fn keys(&self, keys: &'a dyn Array) -> Result<Column<'a>> {
        let mut binder = Binder { schema: Schema::string(), ..*self };
        let column = binder.column(binder.schema.root, keys);
        column.map_err(|error| error.with_advice("the keys of an Avro map are strings"))
    }

    fn record(
        &mut self,
        record: &'a Record,
        fields: &'a Fields,
        arrays: &'a [ArrayRef],
        rows: usize,
    ) -> Result<Values<'a>> {
        let mut unused: HashMap<&str, &ArrayRef> = HashMap::with_capacity(fields.len());
        for (field, array) in fields.iter().zip(arrays) {
            if unused.insert(field.name(), array).is_some() {
                return Err(Error::mismatch("two columns have this name").in_field(field.name()));
            }
        }
        let by_name: Vec<_> = record.fields.iter().map(|field| unused.remove(&*field.name)).collect();
        let mut columns = Vec::with_capacity(by_name.len());
        for (field, named) in record.fields.iter().zip(by_name) {
            let column = match named.or_else(|| field.aliases.iter().find_map(|alias| unused.remove(&**alias))) {
                Some(array) => self.column(field.type_id, array),
                None => encode_default(self.schema, field, self.limits).and_then(|default| {
                    let lacking = || Error::mismatch("no column has this name, and the schema gives it no default");
                    let default = default.ok_or_else(lacking)?;
                    Ok(Column::new(Values::by(move |_, out| out.raw(&default)), None))
                }),
            };
            columns.push((&*field.name, column.map_err(|error| error.in_field(&field.name))?));
        }
        match fields.iter().find(|field| unused.contains_key(field.name().as_str())) {
            Some(extra) => Err(Error::mismatch("the schema has no field for this column").in_field(extra.name())),
            None => Ok(strips::record(columns, rows)),
        }
    }

    fn list<O: OffsetSizeTrait>(&mut self, item: TypeId, array: &'a dyn Array) -> Result<Values<'a>> {
        let list = array.as_list::<O>();
        self.items(item, list.values(), between(list.value_offsets()))
    }

    fn list_view<O: OffsetSizeTrait>(&mut self, item: TypeId, array: &'a dyn Array) -> Result<Values<'a>> {
        let list = array.as_list_view::<O>();
        let start = |row| list.value_offset(row).as_usize();
        self.items(item, list.values(), move |row| start(row)..start(row) + list.value_size(row).as_usize())
    }

    fn items(
        &mut self,
        item: TypeId,
        items: &'a dyn Array,
        rows_of: impl Fn(usize) -> Range<usize> + 'a,
    ) -> Result<Values<'a>> {
        Ok(sequence(self.column(item, items)?, self.schema[item].empty_weight, rows_of))
    }

    fn dictionary(&mut self, id: TypeId, array: &'a dyn Array) -> Result<Values<'a>> {
        let dictionary = array.as_any_dictionary();
        let (entries, count) = (self.column(id, dictionary.values())?, dictionary.values().len());
        let keys = if count == 0 { Vec::new() } else { dictionary.normalized_keys() };
        let is_enum = matches!(self.schema[id].kind, Kind::Enum { .. });
        if !is_enum || count > keys.len() {
            return Ok(Values::by(move |row, out| entries.write_one(keys[row], out)));
        }
        // Each symbol is looked up once. One that fails is an error only if a row has it.
        let encoded = |entry| {
            let mut out = Encoded::default();
            entries.write_one(entry, &mut out).map(|()| out.data)
        };
        let symbols: Vec<_> = (0..count).map(encoded).collect();
        Ok(Values::by(move |row, out| match &symbols[keys[row]] {
            Ok(symbol) if symbol.len() == 1 => out.raw(&symbol[..1]),
            Ok(symbol) => out.raw(symbol),
            Err(error) => Err(error.clone()),
        }))
    }

    fn runs<R: RunEndIndexType>(&mut self, id: TypeId, array: &'a dyn Array) -> Result<Values<'a>> {
        let runs = array.as_run::<R>();
        let values = self.column(id, runs.values())?;
        Ok(Values::by(move |row, out| values.write_one(runs.get_physical_index(row), out)))
    }
}

fn between<O: OffsetSizeTrait>(offsets: &[O]) -> impl Fn(usize) -> Range<usize> {
    |row| offsets[row].as_usize()..offsets[row + 1].as_usize()
}

/// An array or a map.
fn sequence<'a>(items: Column<'a>, empty_weight: u64, rows_of: impl Fn(usize) -> Range<usize> + 'a) -> Values<'a> {
    Values::by(move |row, out| {
        let rows = rows_of(row);
        if !rows.is_empty() {
            out.reserve(if empty_weight == 0 { rows.len() } else { 0 })?;
            out.empty_items = out.empty_items.saturating_add(empty_weight.saturating_mul(rows.len() as u64));
            out.count(rows.len());
            rows.into_iter().try_for_each(|row| items.write(row, out))?;
        }
        out.count(0);
        Ok(())
    })
}
