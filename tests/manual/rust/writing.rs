use rangeio::{Codec, Options, Source, Writer, WriterOptions};

pub fn main() -> rangeio::Result<()> {
    let source = Source::new("trips/*.avro", &Options::new().columns(["id", "fare"]))?;
    let options = WriterOptions::new().codec(Codec::Zstandard).metadata("owner", "billing");
    let mut writer = Writer::create("fares.avro", &options)?;
    for batch in source.scan()? {
        writer.write_batch(&batch?)?;
    }
    println!("{} records", writer.finish()?.records);
    Ok(())
}
