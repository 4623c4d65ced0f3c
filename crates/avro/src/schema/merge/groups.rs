//! Gathers the fields or branches that are one thing in several files, under whatever names.

use std::collections::{HashMap, HashSet};
use std::hash::Hash;

pub(super) struct Groups<K, T> {
    places: HashMap<K, usize>,
    /// In the order in which they were first seen. One that was joined to an earlier one is empty.
    groups: Vec<Group<K, T>>,
    tried: HashSet<Vec<K>>,
}

struct Group<K, T> {
    names: Vec<K>,
    /// Each with the number of the record or union that has it.
    items: Vec<(usize, T)>,
}

impl<K: Copy + Eq + Hash, T> Groups<K, T> {
    pub(super) fn by_name(items: impl Iterator<Item = (K, usize, T)>) -> Self {
        let (mut places, mut groups) = (HashMap::new(), Vec::new());
        for (name, owner, item) in items {
            let place = *places.entry(name).or_insert_with(|| {
                groups.push(Group { names: vec![name], items: Vec::new() });
                groups.len() - 1
            });
            groups[place].items.push((owner, item));
        }
        Self { places, groups, tried: HashSet::new() }
    }

    pub(super) fn has(&self, name: K) -> bool {
        self.places.contains_key(&name)
    }

    /// Makes one group of those with these names, unless some owner has two of them, which shows that they differ.
    pub(super) fn join(&mut self, names: Vec<K>) {
        let mut places: Vec<usize> = names.iter().filter_map(|name| self.places.get(name).copied()).collect();
        places.sort_unstable();
        places.dedup();
        if places.len() < 2 || !self.tried.insert(names) {
            return;
        }
        let mut owners = HashSet::new();
        if !places.iter().flat_map(|&place| &self.groups[place].items).all(|(owner, _)| owners.insert(*owner)) {
            return;
        }
        for &later in &places[1..] {
            let Group { names, items } = &mut self.groups[later];
            let (names, items) = (std::mem::take(names), std::mem::take(items));
            self.places.extend(names.iter().map(|&name| (name, places[0])));
            self.groups[places[0]].names.extend(names);
            self.groups[places[0]].items.extend(items);
        }
        self.groups[places[0]].items.sort_by_key(|(owner, _)| *owner);
    }

    pub(super) fn iter(&self) -> impl Iterator<Item = &[(usize, T)]> {
        self.groups.iter().map(|group| &group.items[..]).filter(|items| !items.is_empty())
    }
}

/// Of the names and aliases that one thing has, the name that no alias calls old, and then all the others.
pub(super) fn newest_name<'a>(
    named: impl Iterator<Item = (&'a String, &'a [String])> + Clone,
) -> (String, Vec<String>) {
    let old: HashSet<&String> = named.clone().flat_map(|(_, aliases)| aliases).collect();
    let names = || named.clone().map(|(name, _)| name);
    let newest = names().find(|name| !old.contains(name)).or_else(|| names().next()).cloned().unwrap_or_default();
    let mut listed = HashSet::from([&newest]);
    let all = named.clone().flat_map(|(name, aliases)| std::iter::once(name).chain(aliases));
    let others = all.filter(|name| listed.insert(name)).cloned().collect();
    (newest, others)
}
