package org.rangeio;

/** Whether a location may match no file. */
public enum EmptyMatchTreatment {
    /** It is an error. This is the default. */
    DISALLOW,
    /** It has no records. */
    ALLOW,
    /** It has no records if it is a glob, and is an error otherwise. */
    ALLOW_IF_WILDCARD
}
