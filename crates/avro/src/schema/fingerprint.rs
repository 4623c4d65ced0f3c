//! A schema's 64-bit Rabin fingerprint, which names it in Avro's single-object encoding.

use apache_avro::rabin::Rabin;
use sha2::Digest;

use super::print::PrintedNames;
use super::{Kind, Schema, TypeId};
use crate::stack;

impl Schema {
    /// That of the text that [`Schema::to_json`] gives. Little-endian, as the encoding wants it.
    pub(crate) fn fingerprint(&self) -> [u8; 8] {
        let mut canonical = Canonical { schema: self, names: PrintedNames::default(), text: String::new() };
        canonical.write(self.root, 0);
        Rabin::digest(canonical.text).into()
    }
}

/// The specification's Parsing Canonical Form.
struct Canonical<'a> {
    schema: &'a Schema,
    names: PrintedNames,
    text: String,
}

impl<'a> Canonical<'a> {
    fn write(&mut self, id: TypeId, depth: usize) {
        let type_ = &self.schema[id];
        if let Some(name) = self.names.get(id) {
            self.text += &quoted(name);
            return;
        }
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
