//! What is particular to Kafka.

pub mod broker;
mod java;
mod outages;
mod security;
