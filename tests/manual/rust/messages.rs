use rangeio::{Decoder, DecoderOptions, Framing};

pub fn main() -> rangeio::Result<()> {
    let schema = r#"{"type": "record", "name": "Order", "fields": [{"name": "id", "type": "long"}]}"#;
    // Or: DecoderOptions::new().schema_registry(url).subject("orders-value")
    let mut decoder = Decoder::new(&DecoderOptions::new().writer_schema(schema).framing(Framing::Bare))?;
    let batch = decoder.decode([Some(b"\x02"), None, Some(b"\x04")])?;
    println!("{} rows", batch.num_rows());
    Ok(())
}
