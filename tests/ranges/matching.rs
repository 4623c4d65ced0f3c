//! Files, folders and globs, and files that change after they were matched.

use std::fs::File;
use std::os::unix::fs::symlink;
use std::path::Path;
use std::time::SystemTime;

use rangeio::ErrorKind::{Changed, InvalidArgument, NotFound, Unsupported};
use rangeio::{Options, Result, Source};
use tempfile::TempDir;

use crate::files::{bulky, ids, numbered, numbered_from, save};
use crate::read::{WAYS, all, refused, take, unreadable};
use crate::support::options;

fn tree(names: &[&str]) -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    names.iter().for_each(|name| save(folder.path(), name, b""));
    folder
}

fn matched(root: &Path, location: &str, empty_match: &str) -> Result<Vec<String>> {
    let source = Source::new(root.join(location), &options(&[("empty_match", empty_match)]))?;
    let below = |path: &str| Path::new(path).strip_prefix(root).unwrap().display().to_string();
    Ok(source.files()?.iter().map(|file| below(&file.path)).collect())
}

#[test]
fn globs_and_folders_match_in_path_order() {
    let folder =
        tree(&["g/b.avro", "g/a.avro", "g/.c.avro", "g/_SUCCESS", "g/s/b.avro", "g/_tmp/x.avro", "h/[a].avro"]);
    let cases: [(&str, &[&str]); 10] = [
        ("g/*.avro", &["g/.c.avro", "g/a.avro", "g/b.avro"]),
        ("g/?.avro", &["g/a.avro", "g/b.avro"]),
        ("g/[!a].avro", &["g/b.avro"]),
        ("g/{s,q}/b.avro", &["g/s/b.avro"]),
        ("g/{a,s/b}.avro", &["g/a.avro", "g/s/b.avro"]),
        ("*/*/b.avro", &["g/s/b.avro"]),
        ("g/**/b.avro", &["g/b.avro", "g/s/b.avro"]),
        ("g", &["g/a.avro", "g/b.avro", "g/s/b.avro"]),
        ("g/_tmp/", &["g/_tmp/x.avro"]),
        ("h/[a].avro", &["h/[a].avro"]),
    ];
    for (location, expected) in cases {
        assert_eq!(matched(folder.path(), location, "disallow").unwrap(), expected, "{location}");
    }
}

#[test]
fn links_are_followed_but_not_in_circles() {
    let folder = tree(&["data/a.avro", "other/b.avro"]);
    symlink("../other", folder.path().join("data/more")).unwrap();
    symlink(".", folder.path().join("data/again")).unwrap();
    assert_eq!(matched(folder.path(), "data", "disallow").unwrap(), ["data/a.avro", "data/more/b.avro"]);
    symlink("gone", folder.path().join("data/broken.avro")).unwrap();
    assert_eq!(matched(folder.path(), "data/a*", "disallow").unwrap(), ["data/a.avro"]);
    refused(matched(folder.path(), "data/*.avro", "disallow"), NotFound, "broken.avro");
}

#[test]
fn the_three_treatments_of_an_empty_match() {
    let folder = tree(&["done/_SUCCESS"]);
    for (location, has_wildcard) in
        [("a.avro", false), ("done", false), ("[ab]", false), ("*.avro", true), ("x/?", true)]
    {
        refused(matched(folder.path(), location, "disallow"), NotFound, location);
        assert!(matched(folder.path(), location, "allow").unwrap().is_empty());
        assert_eq!(matched(folder.path(), location, "allow_if_wildcard").is_ok(), has_wildcard, "{location}");
    }
    let nothing = Source::new(folder.path().join("*.avro"), &options(&[("empty_match", "allow")])).unwrap();
    assert!(WAYS.iter().all(|way| way(&nothing).unwrap().ids.is_empty()));
    assert_eq!((nothing.estimated_size().unwrap(), nothing.split(1).unwrap().len()), (0, 0));
}

#[test]
fn a_glob_of_ten_files_reads_them_in_turn_and_zero_bytes_hold_no_records() {
    let folder = tree(&["0-empty.avro", "5-empty.avro"]);
    for index in 0..10 {
        save(folder.path(), &format!("{index}.avro"), &numbered_from(index * 3, "deflate", &[2, 1]).bytes);
    }
    let source = Source::new(format!("file://{}/*.avro", folder.path().display()), &Options::new()).unwrap();
    for way in WAYS {
        assert_eq!(way(&source).unwrap().ids, ids(0..30));
    }
    assert_eq!(source.split(1 << 20).unwrap().len(), 10);
    let given_order = ["9.avro", "[01].avro"].map(|name| folder.path().join(name));
    assert_eq!(all(&Source::from_locations(given_order, &Options::new()).unwrap()), [ids(27..30), ids(0..6)].concat());
}

#[test]
fn bad_locations_are_refused() {
    let validate = |location| Source::new(location, &Options::new())?.validate();
    refused(validate(""), InvalidArgument, "empty");
    refused(validate("absent/[a"), InvalidArgument, "invalid glob");
    assert!(
        !refused(validate("nosuch://bucket/a?key=secret"), Unsupported, "nosuch://").to_string().contains("secret")
    );
}

#[test]
fn a_file_that_changed_since_it_was_matched_is_refused() {
    let changes: [fn(File); 2] =
        [|file| file.set_len(150).unwrap(), |file| file.set_modified(SystemTime::UNIX_EPOCH).unwrap()];
    for change in changes {
        let folder = tree(&[]);
        save(folder.path(), "a.avro", &numbered("null", &[2, 2]).bytes);
        let source = Source::new(folder.path(), &options(&[("on_damage", "skip")])).unwrap();
        let shipped = source.split(1 << 20).unwrap()[0].descriptor().unwrap();
        change(File::options().write(true).open(folder.path().join("a.avro")).unwrap());
        unreadable(&source, Changed, "changed");
        unreadable(&Source::from_descriptor(&shipped).unwrap(), Changed, "changed");
    }
}

#[test]
fn a_file_that_shrinks_or_grows_during_the_read_fails_it() {
    let file = bulky("null", 20, 100_000);
    for size in [file.offset(10), file.size() + 1] {
        let folder = tree(&[]);
        save(folder.path(), "a.avro", &file.bytes);
        let mut reader = Source::new(folder.path(), &Options::new()).unwrap().reader().unwrap();
        take(&mut reader, 1).unwrap();
        File::options().write(true).open(folder.path().join("a.avro")).unwrap().set_len(size).unwrap();
        refused(take(&mut reader, usize::MAX), Changed, "changed");
    }
}

#[test]
fn a_glob_that_matches_only_folders_says_so() {
    let folder = tree(&["day=1/a.avro"]);
    refused(matched(folder.path(), "day=*", "disallow"), NotFound, "only folders");
}
