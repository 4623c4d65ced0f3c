//! Finds the branch of an Avro union that each row of an array goes to.

use std::collections::HashMap;

use arrow_array::cast::AsArray;
use arrow_array::{Array, StructArray, UnionArray};

use super::column::{Bind, Column, Values, mismatch, unfit, write_null};
use super::derive::own_keyword;
use crate::error::{ErrorKind, Result};
use crate::schema::{JsonForm, Schema, Type, TypeId};

/// A branch, with its index in the union.
type Branch = (u32, TypeId);

pub(super) fn bind<'a>(
    binder: &mut impl Bind<'a>,
    id: TypeId,
    branches: &[TypeId],
    array: &'a dyn Array,
) -> Result<Column<'a>> {
    if let Some(union) = array.as_union_opt() {
        return of_arrow_union(binder, id, union);
    }
    let schema = binder.schema();
    let (nulls, others): (Vec<Branch>, _) = (0..).zip(branches.iter().copied()).partition(|b| schema[b.1].is_null());
    let null_branch = nulls.first().map(|null| null.0);
    let children = array.as_struct_opt().filter(|_| others.len() > 1);
    let column = match (&others[..], children.and_then(|children| named_by(children, schema, &others))) {
        ([], _) => {
            let write = |_, _: &mut _| Err(unfit("there is a value, and its Avro type is a union that has none"));
            Column::new(Values::by(write), array.logical_nulls())
        }
        (&[only], _) => in_branch(binder, only, array)?,
        (_, Some(named)) => choice(binder, &named, null_branch, array.as_struct())?,
        _ => first_that_fits(binder, id, others, array)?,
    };
    Ok(Column { null_branch, ..column })
}

fn in_branch<'a>(binder: &mut impl Bind<'a>, (index, id): Branch, array: &'a dyn Array) -> Result<Column<'a>> {
    Ok(Column { branch: Some(index), ..binder.column(id, array)? })
}

/// The branch of each child, if the struct is a union as rangeio reads one.
fn named_by(children: &StructArray, schema: &Schema, branches: &[Branch]) -> Option<Vec<Branch>> {
    let by_label: HashMap<&str, Branch> = branches.iter().map(|&branch| (schema[branch.1].label(), branch)).collect();
    let named = children.fields().iter().map(|field| by_label.get(field.name().as_str()).copied());
    named.collect::<Option<Vec<_>>>().filter(|named| !named.is_empty())
}

fn choice<'a>(
    binder: &mut impl Bind<'a>,
    branches: &[Branch],
    null_branch: Option<u32>,
    array: &'a StructArray,
) -> Result<Column<'a>> {
    let mut children = Vec::new();
    for ((&branch, field), child) in branches.iter().zip(array.fields()).zip(array.columns()) {
        children.push((field.name(), in_branch(binder, branch, child).map_err(|error| error.in_field(field.name()))?));
    }
    let write = move |row, out: &mut _| {
        let mut set = children.iter().filter(|(_, child)| !child.is_null(row));
        match (set.next(), set.next()) {
            (None, _) => write_null(null_branch, out),
            (Some((_, child)), None) => child.write_one(row, out),
            (Some((one, _)), Some((other, _))) => {
                Err(unfit(format!("a union holds one value, and both {one} and {other} are set")))
            }
        }
    };
    Ok(Column::new(Values::by(write), array.logical_nulls()))
}

/// The branch of the array's own kind goes first, so that a long does not land in an int.
fn first_that_fits<'a>(
    binder: &mut impl Bind<'a>,
    id: TypeId,
    mut branches: Vec<Branch>,
    array: &'a dyn Array,
) -> Result<Column<'a>> {
    let (schema, own) = (binder.schema(), own_keyword(array.data_type()));
    let names = array.as_struct_opt().map(|array| JsonForm::Object(array.column_names().into_iter().collect()));
    let has_same_fields = |type_: &Type| names.as_ref() == Some(&type_.json_form());
    branches.sort_by_cached_key(|&(_, id)| (schema[id].kind.keyword() != own, !has_same_fields(&schema[id])));
    for branch in branches {
        match in_branch(binder, branch, array) {
            Err(error) if error.kind() == ErrorKind::SchemaMismatch => {}
            other => return other,
        }
    }
    Err(mismatch(array.data_type(), schema, id))
}

/// Each child is a column of the whole Avro type.
pub(super) fn of_arrow_union<'a>(binder: &mut impl Bind<'a>, id: TypeId, union: &'a UnionArray) -> Result<Column<'a>> {
    let mut children = HashMap::new();
    for (type_id, _) in union.fields().iter() {
        children.insert(type_id, binder.column(id, union.child(type_id))?);
    }
    let write = move |row, out: &mut _| children[&union.type_id(row)].write_one(union.value_offset(row), out);
    Ok(Column::new(Values::by(write), None))
}
