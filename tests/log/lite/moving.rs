//! The manual's advice for a topic with several subscriptions.

use super::server::shared;
use crate::bench::*;
use crate::manual::{blocks, replaced, shell};

#[test]
fn nothing_is_lost_when_each_subscription_is_behind_in_another_partition() {
    let (lite, to) = (shared().bench(), Bench::embedded());
    lite.create(4).publish(numbered(0..40));
    let audit = format!("{}-audit", lite.subscription);
    lite.log.create_subscription(&audit, &lite.topic).unwrap();
    lite.log.commit(&lite.subscription, None, &[at(0, 9), at(1, 2), at(2, 10), at(3, 5)]).unwrap();
    lite.log.commit(&audit, None, &[at(0, 1), at(1, 8), at(2, 4), at(3, 5)]).unwrap();
    to.log.create_topic("orders", 2).unwrap();
    to.log.create_subscription("audit", "orders").unwrap();

    let [.., advice] = blocks::<5>("docs/using/from-pubsub-lite.md", "sh");
    let own = [
        ("$PLACE/topics/orders", &*lite.topic),
        ("$PLACE/subscriptions/moving", &format!("{}-moving", lite.subscription)),
        ("--log pubsublite://", &format!("--log {} --plaintext --anonymous", lite.address)),
        ("$KAFKA --to-kafka-file kafka.properties", &to.address),
    ];
    (0..2).for_each(|_| drop(shell(&replaced(&advice, &own), &to.path(""))));

    let moved = sorted(numbers(&rest_of(&to.log.subscriber("audit", &options(&[])).unwrap())));
    assert_eq!(moved, Vec::from_iter(0..40));
    assert_eq!(lite.cursors(), [9, 2, 10, 5]);
}
