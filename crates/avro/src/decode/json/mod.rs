//! Prints checked Avro binary, already in the reader's schema, as JSON.

mod nodes;
mod scalars;
mod style;

use std::io::Write;
use std::sync::Arc;

use self::nodes::Node;
pub(super) use self::scalars::duration_parts;
pub use self::style::JsonStyle;
use super::Decoder;
use super::input::Input;
use super::positions::{POSITION_COLUMNS, check_position_names};
use super::refusal::too_expansive;
use crate::error::Result;
use crate::memory::Bytes;
use crate::options::ParsedOptions;
use crate::schema::{JsonForm, Schema, TypeId, VALUE_COLUMN};
use crate::stack;

/// `\u0000` is the longest that one byte of a string or of bytes becomes.
const MAX_ESCAPE: usize = 6;

/// Where a record is stored.
#[derive(Clone, Copy)]
pub(crate) struct Position<'a> {
    pub(crate) path: &'a str,
    pub(crate) offset: u64,
    pub(crate) index: u64,
}

pub(crate) struct JsonWriter {
    schema: Arc<Schema>,
    options: Arc<ParsedOptions>,
    style: JsonStyle,
    /// By type.
    nodes: Vec<Node>,
}

impl JsonWriter {
    pub(crate) fn new(decoder: &Decoder, style: JsonStyle) -> Result<Self> {
        let schema = decoder.plan.reader.clone();
        if let Some(record) = schema.root_record().filter(|_| decoder.options.position_columns) {
            check_position_names(record.fields.iter().map(|field| &*field.name))?;
        }
        let nodes = schema.types().iter().map(|type_| Node::new(type_, &schema, style)).collect();
        Ok(Self { nodes, options: decoder.options.clone(), schema, style })
    }

    /// Plain JSON that a writer can turn back into the same values: a union names its branch where that is in doubt.
    pub(super) fn exact(decoder: &Decoder) -> Result<Self> {
        let mut writer = Self::new(decoder, JsonStyle::Plain)?;
        for (node, type_) in writer.nodes.iter_mut().zip(writer.schema.types()) {
            node.make_exact(type_, &writer.schema);
        }
        Ok(writer)
    }

    pub(crate) fn style(&self) -> JsonStyle {
        self.style
    }

    /// Writes a whole record, with its position if the options ask for that.
    pub(crate) fn record(&self, bytes: &[u8], position: Position<'_>, out: &mut Bytes) -> Result<()> {
        if !self.options.position_columns {
            return self.value(self.schema.root, bytes, out);
        }
        let comma = if let Some(record) = self.schema.root_record() {
            self.value(self.schema.root, bytes, out)?;
            out.pop();
            if record.fields.is_empty() { "" } else { "," }
        } else {
            out.put(format!("{{\"{VALUE_COLUMN}\":").as_bytes())?;
            self.value(self.schema.root, bytes, out)?;
            ","
        };
        let [file, offset, index] = POSITION_COLUMNS;
        write!(out, "{comma}\"{file}\":").map_err(|_| out.budget().exhausted())?;
        scalars::string(position.path.as_bytes(), out)?;
        let written = write!(out, ",\"{offset}\":{},\"{index}\":{}}}", position.offset, position.index);
        written.map_err(|_| out.budget().exhausted())
    }

    pub(crate) fn value(&self, id: TypeId, bytes: &[u8], out: &mut Bytes) -> Result<()> {
        self.next_value(id, &mut Input(bytes), out)
    }

    #[inline]
    pub(super) fn next_value(&self, id: TypeId, input: &mut Input<'_>, out: &mut Bytes) -> Result<()> {
        let ceiling = (out.len() + input.0.len() * MAX_ESCAPE).saturating_add(self.options.max_expansion_bytes);
        Printer { writer: self, ceiling }.lone_value(&self.nodes[id.index()], input, out, 0)
    }
}

struct Printer<'a> {
    writer: &'a JsonWriter,
    ceiling: usize,
}

impl Printer<'_> {
    #[inline(never)]
    fn lone_value(&self, node: &Node, input: &mut Input<'_>, out: &mut Bytes, depth: usize) -> Result<()> {
        self.value(node, input, out, depth)
    }

    /// Inlined into each loop, so that a value with no parts costs no call.
    #[inline(always)]
    fn value(&self, node: &Node, input: &mut Input<'_>, out: &mut Bytes, depth: usize) -> Result<()> {
        let JsonWriter { nodes, style, options, .. } = self.writer;
        let (node, is_wrapped) = match node {
            Node::Union(branches) => {
                let (opening, id) = input.choice(branches, "union branch")?.1;
                opening.put(out)?;
                (&nodes[id.index()], !opening.is_empty())
            }
            _ => (node, false),
        };
        match *node {
            Node::Null => return out.put(b"null"),
            Node::Symbols(ref symbols) => input.choice(symbols, "enum symbol")?.1.put(out),
            Node::Boolean(ref words) => words[usize::from(input.boolean()?)].put(out),
            Node::Whole => scalars::whole(input.long()?, out),
            Node::Temporal(logical) => scalars::temporal(input.long()?, logical, out),
            Node::Float => scalars::float(f32::from_le_bytes(input.array()?), out),
            Node::Double => scalars::float(f64::from_le_bytes(input.array()?), out),
            Node::String => scalars::string(input.bytes()?, out),
            Node::Bytes(logical) => scalars::bytes(input.bytes()?, logical, *style, options, out),
            Node::Fixed(size, logical) => scalars::bytes(input.take(size)?, logical, *style, options, out),
            _ => stack::guarded_at(depth + 1, || self.compound(node, input, out, depth + 1)),
        }?;
        if is_wrapped { out.put(b"}") } else { Ok(()) }
    }

    #[inline(never)]
    fn compound(&self, node: &Node, input: &mut Input<'_>, out: &mut Bytes, depth: usize) -> Result<()> {
        let nodes = &self.writer.nodes;
        let fields = match node {
            Node::Record(fields) => fields,
            Node::Array(items) => return self.items(&nodes[items.index()], b"[]", input, out, depth),
            Node::Map(values) => return self.items(&nodes[values.index()], b"{}", input, out, depth),
            Node::Doubtful(branches) => return self.doubtful(branches, input, out, depth),
            _ => return self.lone_value(node, input, out, depth),
        };
        out.put(b"{")?;
        for field in fields {
            field.key.put(out)?;
            self.value(&nodes[field.type_id.index()], input, out, depth)
                .map_err(|error| error.in_field(&field.name))?;
            self.check_growth(out)?;
        }
        out.put(b"}")
    }

    /// Names the branch of a NaN, which looks like a string, and of a time that looks like a number.
    #[inline(never)]
    fn doubtful(&self, branches: &[TypeId], input: &mut Input<'_>, out: &mut Bytes, depth: usize) -> Result<()> {
        let (id, start) = (*input.choice(branches, "union branch")?.1, out.len());
        self.lone_value(&self.writer.nodes[id.index()], input, out, depth)?;
        let type_ = &self.writer.schema[id];
        if type_.odd_json_form().is_some_and(|odd| (odd == JsonForm::Text) == (out[start] == b'"')) {
            let value = out.split_off(start);
            out.put(&[b"{\"", type_.label().as_bytes(), b"\":", &value, b"}"].concat())?;
        }
        Ok(())
    }

    #[inline(never)]
    fn items(
        &self,
        node: &Node,
        &[open, close]: &[u8; 2],
        input: &mut Input<'_>,
        out: &mut Bytes,
        depth: usize,
    ) -> Result<()> {
        out.put(&[open])?;
        let start = out.len();
        while let count @ 1.. = input.item_count()? {
            for _ in 0..count {
                if out.len() > start {
                    out.put(b",")?;
                }
                if open == b'{' {
                    scalars::string(input.bytes()?, out)?;
                    out.put(b":")?;
                }
                self.value(node, input, out, depth)?;
                self.check_growth(out)?;
            }
        }
        out.put(&[close])
    }

    #[inline]
    fn check_growth(&self, out: &Bytes) -> Result<()> {
        if out.len() > self.ceiling { Err(too_expansive(&self.writer.options)) } else { Ok(()) }
    }
}
