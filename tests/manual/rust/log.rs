use std::time::Duration;

use rangeio::log::{Log, Message, Next, Options};

pub fn main() -> rangeio::Result<()> {
    let log = Log::open("rangeio.db", &Options::new())?;
    log.create_topic("orders", 4)?;
    log.create_subscription("billing", "orders")?;

    let publisher = log.publisher("orders", &Options::new().add_uuids(true))?;
    publisher.publish(&Message::new("two coffees").with_key("table-7"))?;
    publisher.flush()?;

    let subscriber = log.subscriber("billing", &Options::new().deduplicate(true))?;
    while let Next::Messages(batch) = subscriber.next(Duration::MAX)? {
        println!("{} messages", batch.len());
        subscriber.commit()?;
    }
    Ok(())
}
