//! Steps over values that a type does not take, and finds out how deep a record is.

use super::checked::Checked;
use super::table::{Field, Node, SHALLOW_LEVELS, Table, Tag};
use crate::stack;

/// Each of these three returns the input after what it stepped over.
#[inline(never)]
pub(super) fn value<'a>(table: &Table, node: &Node, input: Checked<'a>) -> Checked<'a> {
    let mut skipper = Skipper { table, input, deepest: 0 };
    skipper.value(node, 1);
    skipper.input
}

#[inline(never)]
pub(super) fn fields<'a>(table: &Table, fields: &[Field], input: Checked<'a>) -> Checked<'a> {
    let mut skipper = Skipper { table, input, deepest: 0 };
    skipper.fields(fields, 1);
    skipper.input
}

/// The `left` items of the current stretch, and all later stretches.
#[inline(never)]
pub(super) fn items<'a>(table: &Table, item: &Node, has_keys: bool, left: u64, input: Checked<'a>) -> Checked<'a> {
    let mut skipper = Skipper { table, input, deepest: 0 };
    skipper.items(item, has_keys, left, 1);
    skipper.input
}

/// How many levels deep the value is.
pub(super) fn levels(table: &Table, node: &Node, input: Checked<'_>) -> usize {
    let mut skipper = Skipper { table, input, deepest: 0 };
    skipper.value(node, 1);
    // A field can be a union, and then its value is one level further down.
    skipper.deepest + 2
}

struct Skipper<'t, 'a> {
    table: &'t Table,
    input: Checked<'a>,
    /// The level of the deepest record, array or map.
    deepest: usize,
}

impl Skipper<'_, '_> {
    #[inline(always)]
    fn value(&mut self, node: &Node, level: usize) {
        let (node, level) =
            if node.is_union() { (self.table.branch(node, self.input.index()), level + 1) } else { (node, level) };
        match node.tag {
            Tag::Null | Tag::Union => {}
            Tag::Boolean => _ = self.input.take(1),
            Tag::Int | Tag::Long | Tag::Enum => _ = self.input.long(),
            Tag::Float => _ = self.input.take(4),
            Tag::Double => _ = self.input.take(8),
            Tag::String | Tag::Bytes | Tag::Decimal | Tag::BigDecimal | Tag::Uuid => _ = self.input.bytes(),
            Tag::Fixed | Tag::FixedDecimal | Tag::FixedUuid | Tag::Duration => {
                self.input.take(self.table.size(node));
            }
            Tag::Array | Tag::Map | Tag::Record if level <= SHALLOW_LEVELS => self.container(node, level),
            Tag::Array | Tag::Map | Tag::Record => stack::guarded(|| self.container(node, level)),
        }
    }

    #[inline(never)]
    fn container(&mut self, node: &Node, level: usize) {
        self.deepest = self.deepest.max(level);
        match node.tag {
            Tag::Record => self.fields(&self.table.record(node).fields, level + 1),
            tag => self.items(self.table.item(node), tag == Tag::Map, 0, level + 1),
        }
    }

    fn fields(&mut self, fields: &[Field], level: usize) {
        for field in fields {
            self.value(&field.node, level);
        }
    }

    fn items(&mut self, item: &Node, has_keys: bool, mut count: u64, level: usize) {
        loop {
            for _ in 0..count {
                if has_keys {
                    self.input.bytes();
                }
                self.value(item, level);
            }
            count = self.input.item_count();
            if count == 0 {
                return;
            }
        }
    }
}
