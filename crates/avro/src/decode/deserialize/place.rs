//! The part of one value that is still to be read.

use super::checked::Checked;
use super::skip;
use super::table::{Node, Table, Tag};

/// Reading a union's index leaves its branch. Reading anything else leaves a null, which takes no bytes.
#[derive(Clone, Copy)]
pub(super) struct Place<'a> {
    pub(super) table: &'a Table,
    pub(super) node: &'a Node,
    pub(super) input: Checked<'a>,
}

/// The `serde::Deserializer` of a place. Each of its methods uses it up, so no value is read twice.
pub(super) struct Value<'p, 'a>(pub(super) &'p mut Place<'a>);

/// Offers `visit` the value at `input`, and moves past that value however much of it was taken.
#[inline(always)]
pub(super) fn read<'a, T>(
    table: &'a Table,
    node: &'a Node,
    input: &mut Checked<'a>,
    visit: impl FnOnce(Value<'_, 'a>) -> T,
) -> T {
    let mut place = Place { table, node, input: *input };
    let outcome = visit(Value(&mut place));
    *input = if place.node.tag == Tag::Null { place.input } else { skip::value(table, place.node, place.input) };
    outcome
}

impl<'a> Place<'a> {
    /// Notes that the value has been read, and that it ends at `input`.
    #[inline(always)]
    pub(super) fn end_at(&mut self, input: Checked<'a>) {
        (self.node, self.input) = (Node::NULL, input);
    }

    /// Reads the whole value with `read`.
    #[inline(always)]
    pub(super) fn take<T>(&mut self, read: impl FnOnce(&mut Checked<'a>) -> T) -> T {
        self.node = Node::NULL;
        read(&mut self.input)
    }

    /// The text of a string, with or without a logical type.
    #[inline(always)]
    pub(super) fn text(&mut self) -> &'a str {
        assert!(matches!(self.node.tag, Tag::String | Tag::Uuid));
        // SAFETY: by the module's rule, the input is at a string.
        self.take(|input| unsafe { input.text() })
    }

    /// The bytes of any kind of fixed.
    #[inline(always)]
    pub(super) fn fixed(&mut self) -> &'a [u8] {
        let size = self.table.size(self.node);
        self.take(|input| input.take(size))
    }

    #[inline(always)]
    pub(super) fn symbol(&mut self) -> &'a str {
        let (table, node) = (self.table, self.node);
        table.symbol(node, self.take(Checked::index))
    }

    /// Goes on to a union's branch, and returns its index.
    #[inline(always)]
    pub(super) fn enter_branch(&mut self) -> usize {
        let index = self.input.index();
        self.node = self.table.branch(self.node, index);
        index
    }

    /// The type of the value itself, which for a union is its branch's.
    #[inline(always)]
    pub(super) fn enter(&mut self) -> Tag {
        if self.node.is_union() {
            self.enter_branch();
        }
        self.node.tag
    }
}
