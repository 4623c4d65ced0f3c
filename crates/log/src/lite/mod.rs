//! The log on Google's Pub/Sub Lite, through its gRPC protocol. Its job is getting data out before the service ends.

mod access;
mod backend;
mod causes;
mod client;
mod commit;
mod continuity;
mod credentials;
mod fetcher;
mod list;
mod messages;
mod partition_reader;
mod proto;
mod publish;
mod quota;
mod reading;
mod retry;
mod route;
mod sink;
mod subscribe;
mod subscription;
mod topic;

pub(crate) use self::backend::Lite;
