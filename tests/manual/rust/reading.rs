use rangeio::{Options, Source};

#[derive(serde::Deserialize)]
struct Trip {
    fare: f64,
    tip: Option<f64>,
}

pub fn main() -> rangeio::Result<()> {
    let source = Source::new("trips/*.avro", &Options::new().columns(["fare", "tip"]))?;

    // Arrow batches, in order, decoded on all cores.
    for batch in source.scan()? {
        println!("{} rows", batch?.num_rows());
    }

    // Pieces for threads or machines of your own, as any serde type.
    for piece in source.split(64 << 20)? {
        for trip in piece.reader()?.deserialize::<Trip>() {
            let trip = trip?;
            println!("{}", trip.fare + trip.tip.unwrap_or(0.0));
        }
    }
    Ok(())
}
