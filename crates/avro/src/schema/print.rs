//! Writes a schema as JSON text that any Avro library parses.

use std::collections::{HashMap, HashSet};

use serde_json::json;

use super::parse::namespace_of;
use super::types::unqualified;
use super::{Field, Kind, Name, OWN_NAME_KEY, Properties, Schema, TypeId};
use crate::stack;

impl Schema {
    pub(crate) fn to_json(&self) -> String {
        let mut printer = Printer { schema: self, out: String::new(), names: PrintedNames::default() };
        printer.type_(self.root, "");
        printer.out
    }
}

struct Printer<'a> {
    schema: &'a Schema,
    out: String,
    names: PrintedNames,
}

/// Projecting or merging can leave two shapes of one named type. The later one gets a suffix.
#[derive(Default)]
pub(super) struct PrintedNames {
    given: HashMap<TypeId, String>,
    taken: HashSet<String>,
}

impl PrintedNames {
    pub(super) fn get(&self, id: TypeId) -> Option<&String> {
        self.given.get(&id)
    }

    pub(super) fn give(&mut self, id: TypeId, name: &Name) -> String {
        let suffixed = (self.taken.len()..).map(|suffix| format!("{}_{suffix}", name.full));
        let mut choices = std::iter::once(name.full.clone()).chain(suffixed);
        let full = choices.find(|free| !self.taken.contains(free)).unwrap_or_default();
        self.taken.insert(full.clone());
        self.given.insert(id, full.clone());
        full
    }
}

impl Printer<'_> {
    fn type_(&mut self, id: TypeId, enclosing: &str) {
        let type_ = &self.schema[id];
        if let Some(name) = self.names.get(id) {
            // A bare name would mean its namesake in the enclosing namespace.
            let is_shadowed = !name.contains('.') && self.names.taken.contains(&format!("{enclosing}.{name}"));
            self.out += &json!(if is_shadowed { format!(".{name}") } else { name.clone() }).to_string();
            return;
        }
        match &type_.kind {
            Kind::Union(branches) => self.list(branches, |printer, &branch| printer.type_(branch, enclosing)),
            Kind::Array(_) | Kind::Map(_) => stack::guarded(|| self.object(id, enclosing)),
            kind if type_.name().is_none() && type_.properties.is_empty() => {
                self.out += &json!(kind.keyword()).to_string();
            }
            _ => stack::guarded(|| self.object(id, enclosing)),
        }
    }

    fn object(&mut self, id: TypeId, enclosing: &str) {
        let type_ = &self.schema[id];
        self.out += &format!("{{\"type\":\"{}\"", type_.kind.keyword());
        let namespace = type_.name().map_or(enclosing, |name| self.name(id, name, enclosing));
        match &type_.kind {
            Kind::Fixed { size, .. } => self.member("size", json!(size)),
            Kind::Enum { symbols, .. } => self.member("symbols", json!(symbols)),
            &Kind::Array(items) => {
                self.member("items", "");
                self.type_(items, namespace);
            }
            &Kind::Map(values) => {
                self.member("values", "");
                self.type_(values, namespace);
            }
            Kind::Record(record) => {
                self.member("fields", "");
                self.list(&record.fields, |printer, field| printer.field(field, namespace));
            }
            _ => {}
        }
        self.close(&type_.properties);
    }

    /// A type that got a suffix has its old name as an alias, and gets it back when we parse the text.
    fn name<'n>(&mut self, id: TypeId, name: &'n Name, enclosing: &str) -> &'n str {
        let (full, mut aliases) = (self.names.give(id, name), name.aliases.clone());
        aliases.extend((full != name.full).then(|| name.full.clone()));
        let namespace = namespace_of(&name.full);
        self.member("name", json!(unqualified(&full)));
        if namespace != enclosing {
            self.member("namespace", json!(namespace));
        }
        self.aliases(&aliases);
        if full != name.full {
            self.member(OWN_NAME_KEY, json!(name.full));
        }
        namespace
    }

    fn field(&mut self, field: &Field, namespace: &str) {
        self.out += &format!("{{\"name\":{},\"type\":", json!(field.name));
        self.type_(field.type_id, namespace);
        if let Some(default) = &field.default {
            self.member("default", default);
        }
        self.aliases(&field.aliases);
        self.close(&field.properties);
    }

    fn aliases(&mut self, aliases: &[String]) {
        if !aliases.is_empty() {
            self.member("aliases", json!(aliases));
        }
    }

    fn member(&mut self, key: &str, json: impl std::fmt::Display) {
        self.out += &format!(",{}:{json}", json!(key));
    }

    fn close(&mut self, properties: &Properties) {
        properties.iter().for_each(|(key, json)| self.member(key, json));
        self.out.push('}');
    }

    fn list<T>(&mut self, items: &[T], mut print: impl FnMut(&mut Self, &T)) {
        self.out.push('[');
        for (index, item) in items.iter().enumerate() {
            if index > 0 {
                self.out.push(',');
            }
            print(self, item);
        }
        self.out.push(']');
    }
}
