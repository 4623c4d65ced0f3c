//! Writes a schema as JSON text that any Avro library parses.

use std::collections::{HashMap, HashSet};

use serde_json::json;

use super::parse::namespace_of;
use super::{Field, Kind, Name, Properties, Schema, TypeId, unqualified};
use crate::stack;

impl Schema {
    pub(crate) fn to_json(&self) -> String {
        let mut printer = Printer { schema: self, out: String::new(), printed: HashMap::new(), taken: HashSet::new() };
        printer.type_(self.root, "");
        printer.out
    }
}

struct Printer<'a> {
    schema: &'a Schema,
    out: String,
    printed: HashMap<TypeId, String>,
    taken: HashSet<String>,
}

impl Printer<'_> {
    fn type_(&mut self, id: TypeId, enclosing: &str) {
        let type_ = &self.schema[id];
        match &type_.kind {
            _ if self.printed.contains_key(&id) => {
                // A bare name would mean its namesake in the enclosing namespace.
                let name = &self.printed[&id];
                let is_shadowed = !name.contains('.') && self.taken.contains(&format!("{enclosing}.{name}"));
                self.out += &json!(if is_shadowed { format!(".{name}") } else { name.clone() }).to_string();
            }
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

    /// Projecting or merging can leave two shapes of one named type. The later one gets a suffix,
    /// and its old name as an alias.
    fn name<'n>(&mut self, id: TypeId, name: &'n Name, enclosing: &str) -> &'n str {
        let (mut full, mut aliases) = (name.full.clone(), name.aliases.clone());
        if self.taken.contains(&full) {
            aliases.push(full.clone());
            let suffixed = (self.taken.len()..).map(|suffix| format!("{}_{suffix}", name.full));
            full = suffixed.into_iter().find(|free| !self.taken.contains(free)).unwrap_or_default();
        }
        let namespace = namespace_of(&name.full);
        self.member("name", json!(unqualified(&full)));
        if namespace != enclosing {
            self.member("namespace", json!(namespace));
        }
        self.aliases(&aliases);
        self.taken.insert(full.clone());
        self.printed.insert(id, full);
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
