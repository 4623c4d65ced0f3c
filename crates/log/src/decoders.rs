//! A subscriber's decoders of values and keys, and the columns that tell of the messages themselves.

use std::sync::Arc;

use arrow_array::{
    ArrayRef, BinaryArray, Int32Array, Int64Array, RecordBatch, RecordBatchOptions, StructArray,
    TimestampMicrosecondArray,
};
use arrow_schema::{Field, Schema, SchemaRef};

use crate::backend::Subscription;
use crate::batch::MessageBatch;
use crate::message::Received;
use crate::options::{MessageColumn, ParsedOptions};
use crate::stop::Stop;
use crate::time;
use rangeio_avro::internal::{Part, Payload, Store, stack};
use rangeio_avro::{Damage, Decoder, DecoderOptions, Error, Result};

/// Where Confluent's serializers can put the mark, in place of the payload's start.
const VALUE_HEADER: &str = "__value_schema_id";
const KEY_HEADER: &str = "__key_schema_id";
/// Arrow compares types by recursion. This is the default limit on a schema's depth.
const LEVELS: usize = 400;

pub(crate) struct Decoders {
    pub(crate) values: Option<Decoder>,
    pub(crate) keys: Option<Decoder>,
    pub(crate) columns: Vec<MessageColumn>,
    pub(crate) schema: Option<SchemaRef>,
    topic: String,
}

/// What the decoders made of some messages.
pub(crate) struct Outputs<T> {
    pub(crate) values: Option<T>,
    pub(crate) keys: Option<T>,
    /// In order, each with its message's index.
    pub(crate) skipped: Vec<(usize, Damage)>,
}

/// Messages, and what those that were not skipped became. It is no part of the API.
pub struct Decoded<T> {
    pub(crate) messages: MessageBatch,
    pub(crate) skipped: Vec<usize>,
    /// `None` unless they are decoded.
    pub values: Option<T>,
    /// The same.
    pub keys: Option<T>,
}

impl<T> Decoded<T> {
    /// The messages that were not skipped.
    pub fn kept(&self) -> impl Iterator<Item = &Received> {
        self.messages.iter().zip(0..).filter(|(_, index)| self.skipped.binary_search(index).is_err()).map(|kept| kept.0)
    }
}

pub(crate) fn payloads<'a>(messages: &[&'a Received], part: Part) -> Vec<Payload<'a>> {
    let payload = |&Received { message, .. }: &&'a Received| {
        let (data, header) = match part {
            Part::Value => (message.data.as_deref(), VALUE_HEADER),
            Part::Key => (message.key_if_any(), KEY_HEADER),
        };
        // As in Confluent's Java client, the last one counts.
        Payload { data, header: message.attributes.get(header).and_then(|values| values.last()).map(Vec::as_slice) }
    };
    messages.iter().map(payload).collect()
}

impl Decoders {
    /// `None` unless the options ask for any.
    pub(crate) fn new(
        subscription: &Arc<dyn Subscription>,
        values: &ParsedOptions,
        options: &DecoderOptions,
        stop: &dyn Stop,
    ) -> Result<Option<Self>> {
        if !values.decode && !values.decode_keys {
            return Ok(None);
        }
        let (topic, holder) =
            (subscription.topic().name().rsplit('/').next().unwrap_or_default(), subscription.clone());
        let store: Store = Box::new(move |is_cancelled| Ok(holder.topic().schemas(&is_cancelled)?.unwrap_or_default()));
        let store = subscription.topic().schemas(stop)?.map(|_| store);
        let mut columns = values.message_columns.clone();
        if values.decode_keys && !columns.contains(&MessageColumn::Key) {
            columns.insert(0, MessageColumn::Key);
        }
        Ok(Some(Self {
            values: values.decode.then(|| Decoder::for_topic(options, topic, Part::Value, store)).transpose()?,
            keys: values.decode_keys.then(|| Decoder::for_topic(options, topic, Part::Key, None)).transpose()?,
            columns,
            schema: None,
            topic: topic.to_owned(),
        }))
    }

    pub(crate) fn each(&mut self) -> impl Iterator<Item = (Part, &mut Decoder)> {
        let both = [(Part::Value, &mut self.values), (Part::Key, &mut self.keys)];
        both.into_iter().filter_map(|(part, decoder)| Some((part, decoder.as_mut()?)))
    }

    /// Decodes the messages before the first that fails, and says how many those are. It fails if there are none.
    pub(crate) fn decode<T>(
        &mut self,
        messages: &[&Received],
        mut decode: impl FnMut(&mut Decoder, &[Payload<'_>]) -> Result<T>,
    ) -> Result<(usize, Outputs<T>)> {
        let (mut count, mut skipped) = (messages.len(), Vec::<(usize, Damage)>::new());
        // Values and keys must be of the same messages, so both start again when either leaves one out.
        'again: loop {
            let is_left = |index: &usize| skipped.binary_search_by_key(index, |(index, _)| *index).is_err();
            let (indices, topic) = (Vec::from_iter((0..count).filter(is_left)), self.topic.clone());
            let (chosen, has_both) =
                (Vec::from_iter(indices.iter().map(|&index| messages[index])), self.each().count() > 1);
            let mut outputs = [None, None];
            for (part, decoder) in self.each() {
                let output = match decode(decoder, &payloads(&chosen, part)) {
                    Ok(output) => output,
                    Err(error) => match error.message_position().map(|position| indices[position as usize]) {
                        None => return Err(error),
                        Some(0) => return Err(located(error, &topic, messages[0], part)),
                        Some(failed) => {
                            count = failed;
                            skipped.retain(|(index, _)| *index < count);
                            continue 'again;
                        }
                    },
                };
                outputs[usize::from(part == Part::Key)] = Some(output);
                for report in decoder.damage() {
                    let index = indices[report.range.start as usize];
                    skipped.push((
                        index,
                        Damage::of_message(located(report.cause.clone(), &topic, messages[index], part)),
                    ));
                }
                skipped.sort_by_key(|(index, _)| *index);
                if has_both && !decoder.damage().is_empty() {
                    continue 'again;
                }
            }
            let [values, keys] = outputs;
            return Ok((count, Outputs { values, keys, skipped }));
        }
    }

    /// The values' columns, and then those of the messages. `messages` are the ones that were decoded.
    pub(crate) fn rows(
        &mut self,
        values: RecordBatch,
        keys: Option<RecordBatch>,
        messages: &[&Received],
    ) -> Result<RecordBatch> {
        if self.columns.is_empty() {
            return Ok(values);
        }
        let (own, mut arrays, rows) = values.into_parts();
        stack::with_room(LEVELS, || {
            for column in self.columns.clone() {
                arrays.push(self.column(column, keys.as_ref(), messages)?);
            }
            let schema = match &self.schema {
                Some(schema) => schema.clone(),
                None => self.schema.insert(with_columns(&own, &self.columns, &arrays[own.fields().len()..])?).clone(),
            };
            let options = RecordBatchOptions::new().with_row_count(Some(rows));
            RecordBatch::try_new_with_options(schema, arrays, &options).map_err(Error::internal)
        })
    }

    fn column(
        &mut self,
        column: MessageColumn,
        keys: Option<&RecordBatch>,
        messages: &[&Received],
    ) -> Result<ArrayRef> {
        let own_keys = messages.iter().map(|received| received.message.key_if_any());
        Ok(match (column, keys.zip(self.keys.as_mut())) {
            (MessageColumn::Key, None) => Arc::new(BinaryArray::from_iter(own_keys)),
            (MessageColumn::Key, Some((keys, decoder))) => match decoder.is_record()? {
                false => keys.column(0).clone(),
                true => {
                    let (fields, nulls) = (keys.schema().fields().clone(), own_keys.map(|key| key.is_some()).collect());
                    let array =
                        StructArray::try_new_with_length(fields, keys.columns().into(), Some(nulls), keys.num_rows());
                    Arc::new(array.map_err(Error::internal)?)
                }
            },
            (MessageColumn::Partition, _) => {
                Arc::new(Int32Array::from_iter_values(messages.iter().map(|one| one.partition as i32)))
            }
            (MessageColumn::Offset, _) => {
                Arc::new(Int64Array::from_iter_values(messages.iter().map(|one| one.offset as i64)))
            }
            (MessageColumn::PublishTime, _) => {
                let times = messages.iter().map(|received| time::to_micros(received.publish_time));
                Arc::new(TimestampMicrosecondArray::from_iter_values(times).with_timezone("UTC"))
            }
        })
    }
}

fn with_columns(own: &Schema, columns: &[MessageColumn], arrays: &[ArrayRef]) -> Result<SchemaRef> {
    let mut fields = own.fields().to_vec();
    for (column, array) in columns.iter().zip(arrays) {
        let name = column.name_beside(own.fields().iter().map(|field| &**field.name()))?;
        fields.push(Arc::new(Field::new(name, array.data_type().clone(), *column == MessageColumn::Key)));
    }
    Ok(Arc::new(Schema::new(fields)))
}

impl MessageColumn {
    /// Fails if one of the `others` has it.
    pub(crate) fn name_beside<'a>(self, mut others: impl Iterator<Item = &'a str>) -> Result<String> {
        let name = format!("_{self}");
        match others.any(|other| other == name) {
            true => Err(Error::mismatch(format!("message_columns cannot add {name}: the schema has that field"))),
            false => Ok(name),
        }
    }
}

/// Turns a payload's index into its message's place in the log.
pub(crate) fn located(error: Error, topic: &str, received: &Received, part: Part) -> Error {
    let (Received { partition, offset, .. }, which) = (received, if part == Part::Key { ": its key" } else { "" });
    if error.message_position().is_none() {
        return error;
    }
    let place = format!("topic {topic}: partition {partition}: offset {offset}{which}");
    error.in_message(place, Some(format!("{topic}/{partition}")), *offset)
}
