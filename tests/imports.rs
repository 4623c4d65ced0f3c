//! Imports run one way: between files, between folders, and never up from a crate's `lib.rs`.
//!
//! A name counts for the file that defines it, through any re-exports. Unit tests may import what they like.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

type Module = Vec<String>;
type Graph = BTreeMap<Module, BTreeSet<Module>>;

/// One file: the paths that it uses, and the names that `use` gives it.
#[derive(Default)]
struct File {
    used: Vec<Vec<String>>,
    aliases: BTreeMap<String, Vec<String>>,
}

struct Crate(BTreeMap<Module, File>);

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_alphanumeric() && !"_:$".contains(c))
}

/// `a::{b, c::{d, self}}` as `a::b`, `a::c::d` and `a::c`.
fn expand(tree: &str) -> Vec<String> {
    let (mut paths, mut prefixes, mut path) = (Vec::new(), vec![String::new()], String::new());
    for piece in format!("{tree},").split_inclusive(['{', '}', ',']) {
        let (text, sign) = piece.split_at(piece.len() - 1);
        path.clone_from(prefixes.last().unwrap());
        path.push_str(text.trim());
        match sign {
            "{" => prefixes.push(path.clone()),
            _ if text.trim().is_empty() => {}
            _ => paths.push(path.trim_end_matches("::self").to_owned()),
        }
        if sign == "}" {
            prefixes.pop();
        }
    }
    paths
}

impl File {
    fn parse(text: &str) -> Self {
        let text = text.split("#[cfg(test)]\nmod tests {").next().unwrap();
        let mut lines = text.lines().map(str::trim).filter(|line| !line.starts_with("//"));
        let (mut file, mut body, mut exported) = (Self::default(), String::new(), Vec::new());
        let segments = |path: &str| path.split("::").map(str::to_owned).collect::<Vec<_>>();
        while let Some(line) = lines.next() {
            let is_import = |(before, _): &(&str, &str)| ["", "pub ", "pub(crate) ", "pub(super) "].contains(before);
            let Some((visibility, tree)) = line.split_once("use ").filter(is_import) else {
                body.push_str(line);
                body.push('\n');
                continue;
            };
            let mut tree = tree.to_owned();
            while !tree.ends_with(';') {
                tree.push_str(lines.next().unwrap());
            }
            for path in expand(tree.trim_end_matches(';')) {
                let (path, name) = path.split_once(" as ").unwrap_or((&path, path.rsplit("::").next().unwrap()));
                file.aliases.insert(name.to_owned(), segments(path));
                if visibility.is_empty() { file.used.push(segments(path)) } else { exported.push(name.to_owned()) }
            }
        }
        // A re-export is a use only if the file's own code has the name too.
        for word in words(&body).map(|word| word.trim_end_matches(':')) {
            if word.contains("::") || exported.iter().any(|name| name == word) {
                file.used.push(segments(word));
            }
        }
        file
    }
}

impl Crate {
    fn read(folder: &Path, module: &Module, files: &mut BTreeMap<Module, File>) {
        for path in fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()) {
            let name = path.file_stem().unwrap().to_str().unwrap();
            let child = [&module[..], &[name.to_owned()]].concat();
            if path.is_dir() && name != "bin" {
                Self::read(&path, &child, files);
            } else if path.extension().is_some_and(|extension| extension == "rs") && name != "tests" {
                let own = if ["lib", "main", "mod"].contains(&name) { module.clone() } else { child };
                files.insert(own, File::parse(&fs::read_to_string(&path).unwrap()));
            }
        }
    }

    /// The module that defines `path` as seen from `at`. It is the root if the name is taken from there.
    fn resolve(&self, from: &Module, path: &[String]) -> Module {
        let mut at = from.clone();
        for (index, segment) in path.iter().enumerate() {
            let child = [&at[..], std::slice::from_ref(segment)].concat();
            match (segment.as_str(), self.0[&at].aliases.get(segment)) {
                ("crate", _) => at.clear(),
                ("super", _) => drop(at.pop()),
                ("self", _) => {}
                _ if self.0.contains_key(&child) => at = child,
                (_, Some(alias)) if !at.is_empty() && alias[0] != *segment => {
                    return self.resolve(&at, &[alias, &path[index + 1..]].concat());
                }
                _ => break,
            }
        }
        at
    }

    fn faults(&self) -> Vec<String> {
        let (mut files, mut folders, mut faults) = (Graph::new(), Graph::new(), BTreeSet::new());
        for (user, file) in self.0.iter().filter(|(module, _)| !module.is_empty()) {
            for (path, used) in file.used.iter().map(|path| (path, self.resolve(user, path))) {
                if used.is_empty() {
                    faults.insert(format!("{} takes {} from the crate's root", user.join("/"), path.join("::")));
                } else if used != *user {
                    if let Some(fork) = user.iter().zip(&used).position(|(one, other)| one != other) {
                        folders.entry(user[..=fork].to_vec()).or_default().insert(used[..=fork].to_vec());
                    }
                    files.entry(user.clone()).or_default().insert(used);
                }
            }
        }
        faults.into_iter().chain(BTreeSet::from_iter([&files, &folders].into_iter().flat_map(circles))).collect()
    }
}

/// The shortest circle through each module that is in one.
fn circles(graph: &Graph) -> Vec<String> {
    let through = |start: &Module| {
        let (mut ways, mut seen) = (vec![vec![start.clone()]], BTreeSet::new());
        while !ways.is_empty() {
            let mut way = ways.remove(0);
            for next in graph.get(way.last().unwrap()).into_iter().flatten() {
                if next == start {
                    let least = (0..way.len()).min_by_key(|&index| &way[index]).unwrap();
                    way.rotate_left(least);
                    return Some(format!("circle: {}", Vec::from_iter(way.iter().map(|m| m.join("/"))).join(" -> ")));
                }
                ways.extend(seen.insert(next).then(|| [&way[..], std::slice::from_ref(next)].concat()));
            }
        }
        None
    };
    graph.keys().filter_map(through).collect()
}

#[test]
fn imports_run_one_way() {
    let mut faults = Vec::new();
    for source in ["crates/avro/src", "crates/log/src", "crates/command/src", "src", "bindings/python/src"] {
        let mut files = BTreeMap::new();
        Crate::read(&Path::new(env!("CARGO_MANIFEST_DIR")).join(source), &Vec::new(), &mut files);
        assert!(files.len() > 10, "{source}");
        faults.extend(Crate(files).faults().into_iter().map(|fault| format!("{source}: {fault}")));
    }
    assert!(faults.is_empty(), "\n{}", faults.join("\n"));
}

#[test]
fn each_kind_of_fault_is_found() {
    let faults = |files: &[(&str, &str)]| {
        let module = |name: &str| name.split_terminator('/').map(str::to_owned).collect();
        Crate(files.iter().chain(&[("", "")]).map(|(name, text)| (module(name), File::parse(text))).collect()).faults()
    };
    assert_eq!(faults(&[("a", "use crate::{b::{self, B}, c};"), ("b", "use std::fmt;"), ("c", "")]), [""; 0]);
    assert_eq!(faults(&[("a", "use crate::b::B;"), ("b", "fn f() { super::a::g() }")]), ["circle: a -> b"]);
    assert_eq!(faults(&[("a", "use crate::Error;")]), ["a takes crate::Error from the crate's root"]);

    let parent = ("a", "pub use x::X;\npub use y::Y;");
    assert_eq!(faults(&[parent, ("a/x", "use super::Y;"), ("a/y", "")]), [""; 0]);
    assert_eq!(faults(&[parent, ("a/x", "use super::Y;"), ("a/y", "use super::X;")]), ["circle: a/x -> a/y"]);
    assert_eq!(faults(&[("a", "pub use x::X;\nstruct A(X);"), ("a/x", "use super::A;")]), ["circle: a -> a/x"]);
    let across = [("a", ""), ("a/x", "use crate::b::B;"), ("a/y", ""), ("b", "use crate::a::y::Y;")];
    assert_eq!(faults(&across), ["circle: a -> b"]);
}
