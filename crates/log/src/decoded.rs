//! Reads a subscription's messages as Avro records.

use std::sync::MutexGuard;
use std::time::{Duration, Instant};

use arrow_array::RecordBatch;
use arrow_schema::SchemaRef;

use crate::batcher::Screened;
use crate::decoders::{Decoded, Decoders, Outputs, payloads};
use crate::message::Received;
use crate::options::MessageColumn;
use crate::stop::{Stop, lock_or_stop};
use crate::subscriber::{Next, Subscriber};
use rangeio_avro::internal::{Part, Payload, lock};
use rangeio_avro::{Damage, Decoder, Error, Result};

impl Subscriber {
    /// The next messages as an Arrow batch, with a row for each. It needs the option `decode`, and waits as
    /// [`Subscriber::next`] does.
    ///
    /// A batch ends before a message that cannot be decoded, and the next call fails there. So a commit never passes
    /// it. With `on_damage=skip`, a batch may have no rows.
    ///
    /// ```
    /// use std::time::Duration;
    /// use rangeio_log::{Log, MessageColumn, Next, Options};
    ///
    /// # let folder = tempfile::tempdir()?;
    /// # let log = Log::open(folder.path().join("rangeio.db").to_str().unwrap(), &Options::new())?;
    /// # log.create_topic("trips", 1)?;
    /// # log.create_subscription("billing", "trips")?;
    /// # let path = concat!(env!("CARGO_MANIFEST_DIR"), "/../../examples/trips.avro");
    /// # let mut reader = rangeio_avro::Source::new(path, &rangeio_avro::Options::new())?.reader()?;
    /// log.publisher("trips", &Options::new())?.import(&mut reader, &Options::new())?;
    ///
    /// let options = Options::new().decode(true).message_columns([MessageColumn::Offset]);
    /// let subscriber = log.subscriber("billing", &options)?;
    /// while let Next::Messages(batch) = subscriber.next_batch(Duration::MAX)? {
    ///     assert!(batch.column_by_name("fare").is_some() && batch.column_by_name("_offset").is_some());
    ///     subscriber.commit()?;
    /// }
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn next_batch(&self, timeout: Duration) -> Result<Next<RecordBatch>> {
        let began = Instant::now();
        if !self.learn_schemas(timeout)? {
            return Ok(Next::Timeout);
        }
        let next = self.next_with(timeout.saturating_sub(began.elapsed()), |decoders, messages| {
            let (count, outputs) = decoders.decode(messages, |decoder, payloads| decoder.to_batch(payloads, &[]))?;
            let is_kept = |index: &usize| outputs.skipped.binary_search_by_key(index, |(index, _)| *index).is_err();
            let kept = Vec::from_iter((0..count).filter(is_kept).map(|index| messages[index]));
            let rows = decoders.rows(outputs.values.ok_or_else(not_decoding)?, outputs.keys, &kept)?;
            Ok((count, Outputs { values: Some(rows), keys: None, skipped: outputs.skipped }))
        });
        next?.try_map(|decoded| decoded.values.ok_or_else(not_decoding))
    }

    /// The schema of all of [`Subscriber::next_batch`]'s batches. If only messages can tell it, this waits up to
    /// `timeout` for some, and hands none over. `None` if that time passes first.
    pub fn arrow_schema(&self, timeout: Duration) -> Result<Option<SchemaRef>> {
        if !self.learn_schemas(timeout)? {
            return Ok(None);
        }
        let mut decoders = self.decoders()?;
        let (_, Outputs { values, keys, .. }) = decoders.decode(&[], |decoder, none| decoder.to_batch(none, &[]))?;
        Ok(Some(decoders.rows(values.ok_or_else(not_decoding)?, keys, &[])?.schema()))
    }

    /// Takes the oldest report of a message that `on_damage=skip` has passed over. Each is there before its batch.
    pub fn take_damage(&self) -> Option<Damage> {
        lock(&self.shared.damage).pop_front()
    }

    /// Looks ahead until the messages show a schema, or end. False if the time passes first.
    fn learn_schemas(&self, timeout: Duration) -> Result<bool> {
        let began = Instant::now();
        if self.decoders()?.each().try_fold(true, |all, (_, decoder)| Ok::<_, Error>(decoder.learn(&[])? && all))? {
            return Ok(true);
        }
        loop {
            let mut is_enough = true;
            let mut look = |messages: &[&Received]| {
                for (part, decoder) in self.decoders()?.each() {
                    // A topic may never have a key.
                    is_enough &= decoder.learn(&payloads(messages, part))? || part == Part::Key;
                }
                Ok(Screened { count: messages.len(), skipped: Vec::new() })
            };
            let next = self.wait_for(timeout.saturating_sub(began.elapsed()), |batcher, wait, stop| {
                batcher.scout(wait, &self.shared.positions, Some(&mut look), stop)
            });
            match next? {
                Next::Messages(_) if !is_enough => {}
                next => return Ok(next != Next::Timeout),
            }
        }
    }

    pub(crate) fn decoders(&self) -> Result<MutexGuard<'_, Decoders>> {
        let stop = (self.shared.reads_are_cancelled.clone(), self.cancel_check.clone());
        let decoders = self.shared.decoders.as_ref().ok_or_else(not_decoding)?;
        let mut decoders = lock_or_stop(decoders, &(&*stop.0, &stop.1))?;
        for (_, decoder) in decoders.each() {
            let stop = stop.clone();
            decoder.set_cancel(move || (&*stop.0, &stop.1).is_set());
        }
        Ok(decoders)
    }

    /// `decode` says how many of the messages it has dealt with.
    pub(crate) fn next_with<T>(
        &self,
        timeout: Duration,
        mut decode: impl FnMut(&mut Decoders, &[&Received]) -> Result<(usize, Outputs<T>)>,
    ) -> Result<Next<Decoded<T>>> {
        self.shared.decoders.as_ref().ok_or_else(not_decoding)?;
        let mut made = None;
        let mut screen = |messages: &[&Received]| {
            let (count, outputs) = decode(&mut *self.decoders()?, messages)?;
            Ok(Screened { count, skipped: made.insert(outputs).skipped.iter().map(|(index, _)| *index).collect() })
        };
        self.next_through(Some(&mut screen), timeout)?.try_map(|messages| {
            let Outputs { values, keys, skipped } = made.ok_or_else(|| Error::internal("messages were not decoded"))?;
            let (skipped, reports): (Vec<usize>, Vec<Damage>) = skipped.into_iter().unzip();
            lock(&self.shared.damage).extend(reports);
            Ok(Decoded { messages, skipped, values, keys })
        })
    }
}

/// For the command, which prints messages in other forms than Arrow.
#[doc(hidden)]
impl Subscriber {
    pub fn next_decoded<T>(
        &self,
        timeout: Duration,
        decode: impl Fn(&mut Decoder, &[Payload<'_>]) -> Result<T>,
    ) -> Result<Next<Decoded<T>>> {
        self.next_with(timeout, |decoders, messages| decoders.decode(messages, &decode))
    }

    /// The names of the values' cells, and each column of the messages with the names of its own.
    #[allow(clippy::type_complexity)]
    pub fn cell_names(&self) -> Result<(Vec<String>, Vec<(MessageColumn, Vec<String>)>)> {
        self.learn_schemas(Duration::MAX)?;
        let Decoders { values, keys, columns, .. } = &mut *self.decoders()?;
        let (own, _) = values.as_mut().ok_or_else(not_decoding)?.cell_names()?;
        let keys = keys.as_mut().map(Decoder::cell_names).transpose()?.filter(|(_, is_record)| *is_record);
        let named = |&column: &MessageColumn| {
            let name = column.name_beside(own.iter().map(String::as_str))?;
            Ok(match keys.as_ref().filter(|_| column == MessageColumn::Key) {
                Some((fields, _)) => (column, fields.iter().map(|field| format!("{name}.{field}")).collect()),
                None => (column, vec![name]),
            })
        };
        let added = columns.iter().map(named).collect::<Result<_>>()?;
        Ok((own, added))
    }
}

fn not_decoding() -> Error {
    Error::argument("the subscriber does not decode its messages: set the option decode")
}
