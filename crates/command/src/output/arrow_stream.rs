//! Writes an Arrow IPC stream that no reader takes for whole until it is.
//!
//! Readers accept a stream that stops between two messages. Every message starts with the same four bytes, as the
//! end marker does, so those are sent ahead with the message before. However the process ends, even by SIGKILL, the
//! stream then stops inside a message.

use std::io::Write;

use arrow_array::{RecordBatch, RecordBatchWriter};
use arrow_ipc::writer::StreamWriter;
use arrow_schema::{ArrowError, Schema};

const CONTINUATION: [u8; 4] = [0xff; 4];
/// A length, and less than it promises. Go's reader overlooks an end right before a length.
const CUT_MESSAGE: [u8; 5] = [8, 0, 0, 0, 0];

pub(crate) struct ArrowStream<W: Write> {
    encoder: StreamWriter<Vec<u8>>,
    output: W,
    /// All that was sent has arrived, and the next message's length is due.
    awaits_length: bool,
}

impl<W: Write> ArrowStream<W> {
    pub(crate) fn new(mut output: W, schema: &Schema) -> Result<Self, ArrowError> {
        let encoder = StreamWriter::try_new(Vec::new(), schema)?;
        output.write_all(&CONTINUATION)?;
        let mut stream = Self { encoder, output, awaits_length: true };
        stream.send(&CONTINUATION).map(|()| stream)
    }

    /// Sends what was encoded, less the bytes that went ahead, and `ahead` in the same write.
    fn send(&mut self, ahead: &[u8]) -> Result<(), ArrowError> {
        let encoded = self.encoder.get_mut();
        encoded.extend_from_slice(ahead);
        self.awaits_length = false;
        self.output.write_all(&encoded[CONTINUATION.len()..])?;
        self.output.flush()?;
        self.awaits_length = !ahead.is_empty();
        encoded.clear();
        Ok(())
    }
}

impl<W: Write> RecordBatchWriter for ArrowStream<W> {
    fn write(&mut self, batch: &RecordBatch) -> Result<(), ArrowError> {
        self.encoder.write(batch)?;
        self.send(&CONTINUATION)
    }

    fn close(mut self) -> Result<(), ArrowError> {
        self.encoder.finish()?;
        self.send(&[])
    }
}

impl<W: Write> Drop for ArrowStream<W> {
    fn drop(&mut self) {
        if self.awaits_length {
            _ = self.output.write_all(&CUT_MESSAGE);
        }
    }
}
