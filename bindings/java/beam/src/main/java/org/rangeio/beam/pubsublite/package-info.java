/** The transforms of Beam's {@code PubsubLiteIO}, over Pub/Sub Lite, Kafka or the embedded log. */
package org.rangeio.beam.pubsublite;
