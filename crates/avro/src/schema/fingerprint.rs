//! A schema's 64-bit Rabin fingerprint, which names it in Avro's single-object encoding.

use apache_avro::rabin::Rabin;
use sha2::Digest;

use super::print::PrintedNames;
use super::{Kind, Logical, Schema, TypeId};
use crate::stack;

impl Schema {
    /// That of the text that [`Schema::to_json`] gives. Little-endian, as the encoding wants it.
    pub(crate) fn fingerprint(&self) -> [u8; 8] {
        Rabin::digest(self.canonical().text).into()
    }

    /// A fingerprint leaves logical types out, so it does not tell milliseconds from microseconds. This does.
    pub(crate) fn means_the_same(&self, other: &Self) -> bool {
        let [own, other] = [self, other].map(Self::canonical);
        own.text == other.text && own.logical_types == other.logical_types
    }

    fn canonical(&self) -> Canonical<'_> {
        let names = PrintedNames::default();
        let mut canonical = Canonical { schema: self, names, text: String::new(), logical_types: Vec::new() };
        canonical.write(self.root, 0);
        canonical
    }
}

/// The specification's Parsing Canonical Form.
struct Canonical<'a> {
    schema: &'a Schema,
    names: PrintedNames,
    text: String,
    logical_types: Vec<Option<Logical>>,
}

impl<'a> Canonical<'a> {
    fn write(&mut self, id: TypeId, depth: usize) {
        let type_ = &self.schema[id];
        if let Some(name) = self.names.get(id) {
            self.text += &quoted(name);
            return;
        }
        self.logical_types.push(type_.logical);
        if let Some(name) = type_.name().map(|name| self.names.give(id, name)) {
            self.text += &format!(r#"{{"name":{},"type":"{}","#, quoted(&name), type_.kind.keyword());
        }
        stack::guarded_at(depth, || match &type_.kind {
            Kind::Fixed { size, .. } => self.text += &format!(r#""size":{size}}}"#),
            Kind::Enum { symbols, .. } => {
                self.list(r#""symbols":["#, symbols, "]}", |this, symbol| this.text += &quoted(symbol));
            }
            Kind::Record(record) => self.list(r#""fields":["#, &record.fields, "]}", |this, field| {
                this.wrap(&format!(r#"{{"name":{},"type":"#, quoted(&field.name)), field.type_id, depth);
            }),
            Kind::Array(items) => self.wrap(r#"{"type":"array","items":"#, *items, depth),
            Kind::Map(values) => self.wrap(r#"{"type":"map","values":"#, *values, depth),
            Kind::Union(branches) => self.list("[", branches, "]", |this, &branch| this.write(branch, depth + 1)),
            _ => self.text += &quoted(type_.label()),
        });
    }

    fn wrap(&mut self, opening: &str, inner: TypeId, depth: usize) {
        self.text += opening;
        self.write(inner, depth + 1);
        self.text += "}";
    }

    fn list<T>(&mut self, opening: &str, items: &'a [T], closing: &str, mut write: impl FnMut(&mut Self, &'a T)) {
        self.text += opening;
        for (index, item) in items.iter().enumerate() {
            self.text += if index == 0 { "" } else { "," };
            write(self, item);
        }
        self.text += closing;
    }
}

fn quoted(text: &str) -> String {
    serde_json::Value::from(text).to_string()
}
