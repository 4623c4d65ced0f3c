//! What is particular to Kafka.

pub mod broker;
mod java;
mod manual;
mod outages;
mod security;
