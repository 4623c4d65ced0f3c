//! The output for CSV and tables: each record as a row of texts, with records inside it flattened.

use std::sync::Arc;

use super::input::Input;
use super::output::{Output, unprepared};
use super::positions::{POSITION_COLUMNS, check_position_names};
use super::{Decoder, JsonStyle, JsonWriter, RecordOutput, Refusal, Run, Slicer};
use crate::error::{Error, Result};
use crate::memory::{Budget, Bytes};
use crate::options::ParsedOptions;
use crate::schema::{Kind, Logical, Schema, TEXT_BYTES_PER_TYPE, TypeId, VALUE_COLUMN, too_deep, too_large};
use crate::stack;

/// What a cell's text stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CellKind {
    /// It is empty.
    Null,
    /// A number or a decimal.
    Number,
    /// A string, a symbol or bytes, which may hold anything.
    Text,
    /// A boolean, a date or time, or JSON.
    Other,
}

/// Whole rows of cells, one after another.
#[derive(Default)]
pub struct Cells {
    text: Vec<u8>,
    ends: Vec<(usize, CellKind)>,
}

impl Cells {
    /// Adds a cell, whose text must be UTF-8.
    pub fn push(&mut self, text: &[u8], kind: CellKind) {
        self.text.extend_from_slice(text);
        self.ends.push((self.text.len(), kind));
    }

    /// Each cell's text, which is UTF-8.
    pub fn iter(&self) -> impl Iterator<Item = (&[u8], CellKind)> {
        let mut start = 0;
        self.ends.iter().map(move |&(end, kind)| (&self.text[std::mem::replace(&mut start, end)..end], kind))
    }
}

enum Part {
    Cell(TypeId),
    Record(Vec<(String, Part)>),
    /// A union of null and one record, with the record's branch and number of cells.
    Optional(i64, usize, Box<Part>),
}

/// Names the columns as the option `columns` spells them.
struct Flattener<'a> {
    schema: &'a Schema,
    options: &'a ParsedOptions,
    enclosing: Vec<TypeId>,
    names: Vec<String>,
    size: usize,
}

impl Flattener<'_> {
    fn part(&mut self, id: TypeId, name: &str) -> Result<Part> {
        self.size += 1 + name.len() / TEXT_BYTES_PER_TYPE;
        if self.size > self.options.max_schema_nodes {
            return Err(too_large(self.options));
        }
        let schema = self.schema;
        let unfolds = |id: &TypeId| {
            matches!(&schema[*id].kind, Kind::Record(record) if !record.fields.is_empty())
                && !self.enclosing.contains(id)
        };
        match &schema[id].kind {
            Kind::Record(_) if unfolds(&id) => self.record(id, &format!("{name}.")),
            Kind::Union(branches) if schema.values_in(branches) == 1 && branches.iter().any(unfolds) => {
                let (branch, before) = (branches.iter().position(unfolds).unwrap_or(0), self.names.len());
                let record = self.part(branches[branch], name)?;
                Ok(Part::Optional(branch as i64, self.names.len() - before, record.into()))
            }
            _ => {
                self.names.push(name.to_owned());
                Ok(Part::Cell(id))
            }
        }
    }

    fn record(&mut self, id: TypeId, prefix: &str) -> Result<Part> {
        let Kind::Record(record) = &self.schema[id].kind else { return self.part(id, VALUE_COLUMN) };
        if self.enclosing.len() > self.options.max_schema_depth {
            return Err(too_deep(self.options));
        }
        self.enclosing.push(id);
        let mut fields = Vec::new();
        for field in &record.fields {
            let name = format!("{prefix}{}", field.name.replace('\\', r"\\").replace('.', r"\."));
            fields.push((field.name.clone(), stack::guarded(|| self.part(field.type_id, &name))?));
        }
        self.enclosing.pop();
        Ok(Part::Record(fields))
    }
}

fn flatten(schema: &Schema, options: &ParsedOptions) -> Result<(Part, Vec<String>)> {
    let mut flattener = Flattener { schema, options, enclosing: Vec::new(), names: Vec::new(), size: 0 };
    let root = flattener.record(schema.root, "")?;
    let mut names = flattener.names;
    if options.position_columns {
        check_position_names(names.iter().map(String::as_str))?;
        names.extend(POSITION_COLUMNS.map(str::to_owned));
    }
    Ok((root, names))
}

pub(crate) fn cell_names(schema: &Schema, options: &ParsedOptions) -> Result<Vec<String>> {
    flatten(schema, options).map(|(_, names)| names)
}

/// Makes cells of checked records in one reader schema.
pub(crate) struct CellWriter {
    decoder: Arc<Decoder>,
    root: Part,
    pub(crate) names: Vec<String>,
    json: JsonWriter,
}

pub(crate) struct Rows {
    text: Bytes,
    ends: Vec<(usize, CellKind)>,
}

impl Rows {
    pub(crate) fn new(budget: &Budget) -> Self {
        Self { text: Bytes::new(budget), ends: Vec::new() }
    }

    pub(crate) fn take(&mut self) -> Cells {
        Cells { text: self.text.take(), ends: std::mem::take(&mut self.ends) }
    }

    fn push(&mut self, text: &[u8], kind: CellKind) -> Result<()> {
        self.text.put(text).map(|()| self.ends.push((self.text.len(), kind)))
    }

    fn bytes(&self) -> usize {
        self.text.len() + size_of_val(&self.ends[..])
    }
}

impl CellWriter {
    pub(crate) fn new(decoder: &Arc<Decoder>, style: JsonStyle) -> Result<Self> {
        let (root, names) = flatten(&decoder.plan.reader, &decoder.options)?;
        Ok(Self { decoder: decoder.clone(), root, names, json: JsonWriter::new(decoder, style)? })
    }

    /// No record makes a row of nulls.
    pub(crate) fn row(&self, record: Option<&[u8]>, rows: &mut Rows) -> Result<()> {
        match record {
            Some(record) => self.part(&self.root, &mut Input(record), rows),
            None => self.names.iter().try_for_each(|_| rows.push(b"", CellKind::Null)),
        }
    }

    fn part(&self, part: &Part, input: &mut Input<'_>, rows: &mut Rows) -> Result<()> {
        match part {
            &Part::Cell(id) => self.cell(id, input, rows),
            Part::Record(fields) => stack::guarded(|| {
                let mut field = |(name, part): &(String, _)| self.part(part, input, rows).map_err(|e| e.in_field(name));
                fields.iter().try_for_each(&mut field)
            }),
            Part::Optional(branch, cells, record) => match input.long()? == *branch {
                true => self.part(record, input, rows),
                false => (0..*cells).try_for_each(|_| rows.push(b"", CellKind::Null)),
            },
        }
    }

    fn cell(&self, mut id: TypeId, input: &mut Input<'_>, rows: &mut Rows) -> Result<()> {
        let schema = &self.decoder.plan.reader;
        if let Kind::Union(branches) = &schema[id].kind {
            id = *input.choice(branches, "union branch")?.1;
        }
        let kind = match (&schema[id].kind, schema[id].logical) {
            (Kind::Null, _) => return rows.push(b"", CellKind::Null),
            (Kind::String, _) => return rows.push(input.bytes()?, CellKind::Text),
            (_, Some(Logical::Decimal { .. } | Logical::BigDecimal)) => CellKind::Number,
            (Kind::Int | Kind::Long | Kind::Float | Kind::Double, None) => CellKind::Number,
            (Kind::Bytes | Kind::Fixed { .. } | Kind::Enum { .. }, None) => CellKind::Text,
            _ => CellKind::Other,
        };
        let start = rows.text.len();
        self.json.next_value(id, input, &mut rows.text)?;
        if rows.text[start] != b'"' {
            return rows.push(b"", kind);
        }
        if rows.text[start..].contains(&b'\\') {
            let text: String = serde_json::from_slice(&rows.text[start..]).map_err(Error::internal)?;
            rows.text.truncate(start);
            return rows.push(text.as_bytes(), kind);
        }
        rows.text.pop();
        rows.text.remove(start);
        rows.push(b"", kind)
    }
}

pub(crate) struct CellOutput {
    style: JsonStyle,
    records: RecordOutput,
    prepared: Option<CellWriter>,
    path: String,
    rows: Rows,
}

impl CellOutput {
    pub(crate) fn new(style: JsonStyle, budget: &Budget) -> Self {
        let rows = Rows::new(budget);
        Self { style, records: RecordOutput::new(budget), prepared: None, path: String::new(), rows }
    }

    fn add(&mut self, buffer: &[u8], run: &mut Run) -> Result<(), Refusal> {
        self.records.append(buffer, std::slice::from_mut(run))?;
        let (prepared, rows) = (self.prepared.as_ref().ok_or_else(unprepared)?, &mut self.rows);
        let (options, data) = (&prepared.decoder.options, self.records.data(buffer));
        for (number, index) in (run.first..run.first + run.count).enumerate() {
            let is_first = rows.ends.is_empty();
            prepared.row(Some(&data[self.records.record(number)]), rows).map_err(|error| error.in_record(index))?;
            if options.position_columns {
                rows.push(self.path.as_bytes(), CellKind::Text)?;
                for number in [run.offset, index] {
                    rows.push(itoa::Buffer::new().format(number).as_bytes(), CellKind::Number)?;
                }
            }
            if !is_first && rows.bytes() > options.batch_bytes {
                return Err(Refusal::Full);
            }
        }
        Ok(())
    }
}

impl Output for CellOutput {
    type Batch = Cells;

    fn prepare(&mut self, decoder: &Arc<Decoder>, path: &str) -> Result<()> {
        path.clone_into(&mut self.path);
        if !self.prepared.as_ref().is_some_and(|prepared| Arc::ptr_eq(&prepared.decoder, decoder)) {
            self.prepared = Some(CellWriter::new(decoder, self.style)?);
        }
        self.records.prepare(decoder, path)
    }

    fn slicer(&mut self) -> Option<&mut Slicer> {
        self.records.slicer()
    }

    fn append(&mut self, buffer: &[u8], runs: &mut [Run]) -> Result<(), Refusal> {
        let (text, ends) = (self.rows.text.len(), self.rows.ends.len());
        runs.iter_mut().try_for_each(|run| self.add(buffer, run)).inspect_err(|_| {
            self.rows.text.truncate(text);
            self.rows.ends.truncate(ends);
        })
    }

    fn bytes(&self) -> usize {
        self.rows.bytes()
    }

    fn finish(&mut self) -> Result<Cells> {
        Ok(self.rows.take())
    }
}
