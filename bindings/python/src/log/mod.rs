//! The log, its publishers and its subscribers.

mod handle;
mod message;
mod publisher;
mod subscriber;

pub(crate) use handle::Log;
pub(crate) use message::Message;
pub(crate) use publisher::Publisher;
pub(crate) use subscriber::Subscriber;
