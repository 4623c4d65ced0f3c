//! The generated types and clients of Lite's gRPC protocol.

pub(super) use pubsublite::google::cloud::pubsublite::v1::*;
