//! A parsed schema: its types, their names and their fields.

use std::ops::Index;

use super::logical::Logical;

/// The name of the one column that a schema has when its root is not a record.
pub(crate) const VALUE_COLUMN: &str = "value";

/// A union can have thousands of branches, and each can have a message that names it.
const BRANCHES_SHOWN: usize = 12;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct TypeId(pub(super) u32);

impl TypeId {
    /// The type's place in [`Schema::types`].
    pub(crate) fn index(self) -> usize {
        self.0 as usize
    }
}

/// Types refer to each other by id, so a recursive schema is a plain list and drops without recursion.
#[derive(Clone, Debug)]
pub(crate) struct Schema {
    pub(super) types: Vec<Type>,
    pub(crate) root: TypeId,
    /// Its text uses a name before it defines it.
    pub(super) refers_ahead: bool,
}

#[derive(Clone, Debug)]
pub(crate) struct Type {
    pub(crate) kind: Kind,
    pub(crate) logical: Option<Logical>,
    pub(crate) properties: Properties,
    /// If a value takes no bytes, how many values it unfolds into. Otherwise 0.
    pub(crate) empty_weight: u64,
}

/// Attributes that decoding does not use, each as JSON text.
pub(crate) type Properties = Vec<(String, String)>;

#[derive(Clone, Debug)]
pub(crate) enum Kind {
    Null,
    Boolean,
    Int,
    Long,
    Float,
    Double,
    Bytes,
    String,
    Fixed { name: Name, size: usize },
    Enum { name: Name, symbols: Vec<String>, default: Option<usize> },
    Array(TypeId),
    Map(TypeId),
    Union(Vec<TypeId>),
    Record(Record),
}

#[derive(Clone, Debug)]
pub(crate) struct Record {
    pub(crate) name: Name,
    pub(crate) fields: Vec<Field>,
    /// Fields were left out on purpose.
    pub(crate) projected: bool,
}

#[derive(Clone, Debug)]
pub(crate) struct Field {
    pub(crate) name: String,
    pub(crate) type_id: TypeId,
    pub(crate) aliases: Vec<String>,
    /// JSON text, checked only when it is needed.
    pub(crate) default: Option<String>,
    pub(crate) properties: Properties,
}

#[derive(Clone, Debug)]
pub(crate) struct Name {
    pub(crate) full: String,
    pub(crate) aliases: Vec<String>,
}

pub(crate) fn unqualified(full_name: &str) -> &str {
    full_name.rsplit('.').next().unwrap_or(full_name)
}

impl Type {
    pub(super) fn plain(kind: Kind) -> Self {
        Self { kind, logical: None, properties: Vec::new(), empty_weight: 0 }
    }

    pub(crate) fn name(&self) -> Option<&Name> {
        match &self.kind {
            Kind::Fixed { name, .. } | Kind::Enum { name, .. } | Kind::Record(Record { name, .. }) => Some(name),
            _ => None,
        }
    }

    /// What Avro's JSON encoding calls this type inside a union.
    pub(crate) fn label(&self) -> &str {
        self.name().map_or(self.kind.keyword(), |name| &name.full)
    }

    pub(super) fn is_called_like(&self, other: &Self) -> bool {
        (self.kind.keyword(), self.label(), self.logical) == (other.kind.keyword(), other.label(), other.logical)
    }

    pub(crate) fn is_null(&self) -> bool {
        matches!(self.kind, Kind::Null)
    }
}

impl Kind {
    pub(crate) fn keyword(&self) -> &'static str {
        match self {
            Self::Null => "null",
            Self::Boolean => "boolean",
            Self::Int => "int",
            Self::Long => "long",
            Self::Float => "float",
            Self::Double => "double",
            Self::Bytes => "bytes",
            Self::String => "string",
            Self::Fixed { .. } => "fixed",
            Self::Enum { .. } => "enum",
            Self::Array(_) => "array",
            Self::Map(_) => "map",
            Self::Union(_) => "union",
            Self::Record(_) => "record",
        }
    }
}

impl Schema {
    pub(super) fn empty() -> Self {
        Self { types: Vec::new(), root: TypeId(0), refers_ahead: false }
    }

    pub(super) fn add(&mut self, type_: Type) -> TypeId {
        let id = self.reserve();
        self.define(id, type_);
        id
    }

    /// An id for a type that may refer to itself. [`Schema::define`] completes it.
    pub(super) fn reserve(&mut self) -> TypeId {
        self.types.push(Type::plain(Kind::Union(Vec::new())));
        TypeId(self.types.len() as u32 - 1)
    }

    pub(super) fn define(&mut self, id: TypeId, mut type_: Type) {
        type_.empty_weight = match &type_.kind {
            Kind::Null | Kind::Fixed { size: 0, .. } => 1,
            Kind::Record(record) => {
                let mut weights = record.fields.iter().map(|field| self[field.type_id].empty_weight);
                weights.try_fold(1u64, |sum, weight| (weight > 0).then(|| sum.saturating_add(weight))).unwrap_or(0)
            }
            _ => 0,
        };
        self.types[id.0 as usize] = type_;
    }

    /// The type in words, for error messages.
    pub(crate) fn describe(&self, id: TypeId) -> String {
        let type_ = &self[id];
        let base = match &type_.kind {
            Kind::Fixed { name, size } => format!("fixed {} of {size} bytes", name.full),
            Kind::Enum { .. } | Kind::Record(_) => format!("{} {}", type_.kind.keyword(), type_.label()),
            Kind::Union(branches) => {
                let shown: Vec<String> = branches.iter().take(BRANCHES_SHOWN).map(|&id| self.describe(id)).collect();
                format!("[{}{}]", shown.join(", "), if shown.len() < branches.len() { ", ..." } else { "" })
            }
            kind => kind.keyword().to_owned(),
        };
        match type_.logical {
            Some(logical) => format!("{base} ({logical})"),
            None => base,
        }
    }

    /// A type that is no union is its own one branch.
    pub(crate) fn branches<'a>(&'a self, id: &'a TypeId) -> &'a [TypeId] {
        match &self[*id].kind {
            Kind::Union(branches) => branches,
            _ => std::slice::from_ref(id),
        }
    }

    pub(crate) fn types(&self) -> &[Type] {
        &self.types
    }

    pub(crate) fn root_record(&self) -> Option<&Record> {
        match &self[self.root].kind {
            Kind::Record(record) => Some(record),
            _ => None,
        }
    }
}

impl Index<TypeId> for Schema {
    type Output = Type;

    #[inline]
    fn index(&self, id: TypeId) -> &Type {
        &self.types[id.0 as usize]
    }
}
