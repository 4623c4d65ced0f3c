//! Decoded messages as rows, for the formats that hold columns.

use std::time::Duration;

use arrow_array::RecordBatch;
use arrow_schema::SchemaRef;
use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use rangeio_avro::internal::{CellKind, Cells};
use rangeio_log::{Decoded, MessageColumn, Received};

use super::feed::Feed;
use super::json::time_text;
use crate::failure::Failure;
use crate::output::{Rows, Settings, Take, Totals};

pub(super) struct MessageRows<'a> {
    pub(super) feed: &'a Feed<'a>,
    pub(super) settings: &'a Settings,
}

impl Rows for MessageRows<'_> {
    fn settings(&self) -> &Settings {
        self.settings
    }

    fn threads(&self) -> usize {
        std::thread::available_parallelism().map_or(1, usize::from)
    }

    fn is_live(&self) -> bool {
        self.feed.is_piecemeal
    }

    fn arrow_schema(&self) -> Result<SchemaRef, Failure> {
        let schema = self.feed.subscriber.arrow_schema(Duration::MAX)?;
        Ok(schema.ok_or_else(|| rangeio_avro::Error::internal("an endless wait has ended"))?)
    }

    fn batches(&self, _threads: usize, take: Take<'_, RecordBatch>) -> Result<Totals, Failure> {
        let mut totals = Totals::default();
        let print = |batch: RecordBatch| {
            let rows = batch.num_rows();
            totals.rows += rows as u64;
            take(batch, rows)
        };
        self.feed.run(|timeout| self.feed.subscriber.next_batch(timeout), print).map(|()| totals)
    }

    fn cell_names(&self) -> Result<Vec<String>, Failure> {
        let (own, added) = self.feed.subscriber.cell_names()?;
        Ok(own.into_iter().chain(added.into_iter().flat_map(|(_, names)| names)).collect())
    }

    fn cells(&self, take: Take<'_, Cells>) -> Result<Totals, Failure> {
        let (subscriber, style, mut totals) = (self.feed.subscriber, self.settings.style, Totals::default());
        let (own, added) = subscriber.cell_names()?;
        let print = |decoded: Decoded<Cells>| {
            let [mut values, mut keys] = [&decoded.values, &decoded.keys].map(|part| part.iter().flat_map(Cells::iter));
            let (mut cells, mut rows) = (Cells::default(), 0);
            for received in decoded.kept() {
                values.by_ref().take(own.len()).for_each(|(text, kind)| cells.push(text, kind));
                for (column, names) in &added {
                    match column {
                        MessageColumn::Key if decoded.keys.is_some() => {
                            keys.by_ref().take(names.len()).for_each(|(text, kind)| cells.push(text, kind));
                        }
                        _ => cell(*column, received).map(|(text, kind)| cells.push(text.as_bytes(), kind))?,
                    }
                }
                rows += 1;
            }
            totals.rows += rows as u64;
            take(cells, rows)
        };
        let next = |timeout| subscriber.next_decoded(timeout, |decoder, payloads| decoder.to_cells(payloads, style));
        self.feed.run(next, print).map(|()| totals)
    }
}

fn cell(column: MessageColumn, received: &Received) -> Result<(String, CellKind), Failure> {
    let key = &received.message.key;
    Ok(match column {
        MessageColumn::Partition => (received.partition.to_string(), CellKind::Number),
        MessageColumn::Offset => (received.offset.to_string(), CellKind::Number),
        MessageColumn::PublishTime => (time_text(received.publish_time)?, CellKind::Other),
        _ if key.is_empty() => (String::new(), CellKind::Null),
        // As in a line of JSON.
        _ => match str::from_utf8(key) {
            Ok(text) => (text.to_owned(), CellKind::Text),
            Err(_) => (format!(r#"{{"base64":"{}"}}"#, STANDARD.encode(key)), CellKind::Other),
        },
    })
}
