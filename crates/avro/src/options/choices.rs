//! The values of the options that are one of a few words.

use super::table::{choices, one_of};

choices! {
    /// How a message says which schema it was written with.
    Framing {
        /// By the mark that it starts with: that of Avro's single-object encoding, or one of Confluent's.
        Marked = "marked",
        /// It does not. There is one writer schema, which is given.
        Bare = "bare",
    }

    /// The compression of a file's blocks.
    Codec {
        /// None.
        Null = "null",
        /// Deflate.
        Deflate = "deflate",
        /// Snappy.
        Snappy = "snappy",
        /// Zstandard.
        Zstandard = "zstandard",
        /// bzip2.
        Bzip2 = "bzip2",
        /// xz.
        Xz = "xz",
    }

    /// Whether a location may match no file.
    EmptyMatch {
        /// It is an error.
        Disallow = "disallow",
        /// It gives no records.
        Allow = "allow",
        /// It is an error unless the location has a wildcard.
        AllowIfWildcard = "allow_if_wildcard",
    }

    /// What becomes of dates, decimals and Avro's other logical types.
    LogicalTypes {
        /// They are given as what they mean.
        Convert = "convert",
        /// They are given as the numbers or bytes that are stored.
        Ignore = "ignore",
    }

    /// What a damaged block does to a read.
    OnDamage {
        /// The read fails.
        Fail = "fail",
        /// The read goes on after it, and its control reports the bytes lost.
        Skip = "skip",
    }

    /// What becomes of a string that is not UTF-8.
    InvalidUtf8 {
        /// Its block counts as damaged.
        Fail = "fail",
        /// U+FFFD replaces the bad bytes.
        Replace = "replace",
    }
}

impl Codec {
    /// By Avro's name, or by the one that other tools use.
    #[doc(hidden)]
    pub fn named(word: &str) -> Option<Self> {
        Self::parse(word)
            .or_else(|| one_of([("zstd", Self::Zstandard), ("none", Self::Null), ("uncompressed", Self::Null)])(word))
    }
}
