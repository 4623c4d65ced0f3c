//! Trees of files, and what locations match in them, on the local disk and in every store.

pub const HIDDEN_TREE: &[&str] = &[
    "h/.a.avro.crc",
    "h/.b.avro",
    "h/.c=1/a.avro",
    "h/.part-0000000001.draft",
    "h/.rangeio-x1Y2z3",
    "h/_SUCCESS",
    "h/_c.avro",
    "h/_d.avro._COPYING_",
    "h/_day=1/a.avro",
    "h/_temporary/.x",
    "h/_temporary/0/a.avro",
    "h/a.avro",
    "h/a.avro._COPYING_",
    "h/x/_temporary/a.avro",
    "h/y._COPYING_/a.avro",
];

const DATA: &str = "h/_c.avro h/_day=1/a.avro h/a.avro";

pub const HIDDEN_CASES: &[(&str, &str)] = &[
    ("h", DATA),
    ("h/**", DATA),
    ("h/**/*.avro", DATA),
    ("h/**.avro", DATA),
    ("h/*", "h/_c.avro h/a.avro"),
    ("h/*.*", "h/_c.avro h/a.avro"),
    ("h/*/*", "h/_day=1/a.avro"),
    ("h/a*", "h/a.avro"),
    ("h/{*_SUCCESS,**_SUCCESS,[!a]SUCCESS,[A-z]SUCCESS,[[:punct:]]SUCCESS}", ""),
    ("h/_*", "h/_SUCCESS h/_c.avro"),
    ("h/[_]S*", "h/_SUCCESS"),
    ("h/.*", "h/.a.avro.crc h/.b.avro"),
    ("h/{*,.*}.avro", "h/.b.avro h/_c.avro h/a.avro"),
    ("h/{.rangeio-*,.rangeio-x1Y2z3*,.*.draft}", ""),
    ("h/.rangeio-x1Y2z3", "h/.rangeio-x1Y2z3"),
    ("h/*._COPYING_", "h/a.avro._COPYING_"),
    ("h/{_SUCCESS,a.avro._COPYING_}", "h/_SUCCESS h/a.avro._COPYING_"),
    ("h/_temporary", "h/_temporary/0/a.avro"),
    ("h/**/_temporary/**", "h/_temporary/0/a.avro h/x/_temporary/a.avro"),
    ("h/{_temporary/0,*/*}/a.avro", "h/_temporary/0/a.avro"),
];

pub const SIGN_TREE: &[&str] =
    &["s/,", "s/-", "s/]", "s/a", "s/😀", "s/Zurich", "s/Zürich", "s/a*", "s/a-late", "s/d/a", "s/d/ba", "s/d/e/a"];

/// None has a `?`, which starts a web address's query.
pub const SIGN_CASES: &[(&str, &str)] = &[
    ("s/**a", "s/a s/d/a s/d/ba s/d/e/a"),
    ("s/**/a", "s/a s/d/a s/d/e/a"),
    ("s/**/**/a", "s/a s/d/a s/d/e/a"),
    ("s/d**a", "s/d/a s/d/ba s/d/e/a"),
    ("s/d**/a", "s/d/a s/d/e/a"),
    ("s/*/a", "s/d/a"),
    ("s/a{,-late}", "s/a s/a-late"),
    ("s/a*", "s/a*"),
    ("s/a-late*", "s/a-late"),
    ("s/{,d}/a", "s/a s/d/a"),
    ("{,s}/d/a", "s/d/a"),
    ("s/{d/{,b},}a", "s/a s/d/a s/d/ba"),
    ("s/{a,a,[a]}", "s/a"),
    ("s/{d,d*}/a", "s/d/a"),
    ("s/Z[ü]rich", "s/Zürich"),
    ("s/Z[!u]rich", "s/Zürich"),
    ("s/Z[^ä-ÿ]rich", "s/Zurich"),
    ("s/[!a]", "s/, s/- s/] s/😀"),
    ("s/{[],-],x}", "s/, s/- s/]"),
    ("s/{[[:lower:]],[[:upper:]]ur*}", "s/Zurich s/a"),
    ("s/[![:alpha:],]", "s/- s/] s/😀"),
    ("s/d/**/", "s/d/a s/d/ba s/d/e/a"),
    ("s/a[*]", "s/a*"),
    ("s/{a\\*,\\,}", "s/, s/a*"),
];
