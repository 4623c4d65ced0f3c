//! Files, folders and globs, and files that change after they were matched.

use std::fs::File;
use std::os::unix::fs::symlink;
use std::path::Path;
use std::time::SystemTime;

use rangeio_avro::ErrorKind::{Changed, InvalidArgument, NotFound, Unsupported};
use rangeio_avro::{Options, Result, Source};
use tempfile::TempDir;

use crate::files::{bulky, ids, numbered, numbered_from, save};
use crate::globs::{HIDDEN_CASES, HIDDEN_TREE, SIGN_CASES, SIGN_TREE};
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
        ("g/*.avro", &["g/a.avro", "g/b.avro"]),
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

#[track_caller]
fn assert_matches(root: &Path, cases: &[(&str, &str)]) {
    for (location, expected) in cases {
        assert_eq!(matched(root, location, "allow").unwrap().join(" "), *expected, "{location}");
    }
}

#[test]
fn hidden_names_are_left_out_unless_they_are_spelled() {
    assert_matches(tree(HIDDEN_TREE).path(), HIDDEN_CASES);
}

#[test]
fn every_glob_sign() {
    let folder = tree(SIGN_TREE);
    assert_matches(folder.path(), SIGN_CASES);
    let by_one_character = [("s/Z?rich", "s/Zurich s/Zürich"), ("s/Z??rich", ""), ("s/?", "s/, s/- s/] s/a s/😀")];
    assert_matches(folder.path(), &by_one_character);
}

#[test]
fn choices_may_be_absolute_paths() {
    let folder = tree(&["a/x", "b/x", "c/x"]);
    let root = folder.path().display();
    let source = Source::new(format!("{{{root}/a,{root}/c}}/*"), &Options::new()).unwrap();
    let paths: Vec<_> = source.files().unwrap().iter().map(|file| file.path.clone()).collect();
    assert_eq!(paths, [format!("{root}/a/x"), format!("{root}/c/x")]);
}

#[test]
fn a_glob_with_very_many_ways_is_matched() {
    let name = "a".repeat(60);
    let folder = tree(&[&name]);
    let nested = format!("{}a*{}", "{".repeat(50_000), "}".repeat(50_000));
    assert_matches(folder.path(), &[(&"{a,a,}".repeat(90), &name), (&("*a".repeat(40) + "b"), ""), (&nested, &name)]);
}

#[test]
fn a_file_that_several_paths_lead_to_is_read_once_by_the_plainest() {
    let folder = tree(&["d/2026/a", "d/b", "d/x/c", "other/e"]);
    let links = [("2026", "d/0-latest"), ("b", "d/a-link"), ("../other", "d/y"), ("../other", "d/z"), ("..", "d/x/up")];
    for (target, link) in links {
        symlink(target, folder.path().join(link)).unwrap();
    }
    std::fs::hard_link(folder.path().join("d/b"), folder.path().join("d/x/hard")).unwrap();
    let cases = [
        ("d", "d/2026/a d/b d/x/c d/y/e"),
        ("d/**", "d/2026/a d/b d/x/c d/y/e"),
        ("d/*/a", "d/2026/a"),
        ("d/0*/a", "d/0-latest/a"),
        ("d/{z,y}/*", "d/y/e"),
        ("d/{b,b,?}", "d/b"),
        ("d/{2026/..,x/..}/b", "d/2026/../b"),
        ("d/{2026/../,./,}b", "d/b"),
    ];
    assert_matches(folder.path(), &cases);
    let twice = Source::from_locations([0, 1].map(|_| folder.path().join("other")), &Options::new()).unwrap();
    assert_eq!(twice.files().unwrap().len(), 2);
}

#[test]
fn a_folder_is_listed_once_however_many_links_lead_to_it() {
    let folder = tree(&["30/a"]);
    for level in 0..30 {
        let here = folder.path().join(level.to_string());
        std::fs::create_dir(&here).unwrap();
        ["l", "r"].iter().for_each(|link| symlink(format!("../{}", level + 1), here.join(link)).unwrap());
    }
    assert_matches(folder.path(), &[("0", &format!("0/{}a", "l/".repeat(30)))]);
}

#[test]
fn links_are_followed_but_not_in_circles() {
    let folder = tree(&["data/a.avro", "other/b.avro"]);
    symlink("../other", folder.path().join("data/more")).unwrap();
    symlink(".", folder.path().join("data/again")).unwrap();
    save(folder.path(), "beside.avro", b"");
    symlink("..", folder.path().join("data/up")).unwrap();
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
    for glob in ["absent/[a", "absent/[a-", "absent/[z-a]", "absent/{a,b", "absent/*}", "absent/*\\"] {
        refused(validate(glob), InvalidArgument, "invalid glob");
    }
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
