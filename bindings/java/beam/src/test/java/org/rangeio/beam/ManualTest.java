package org.rangeio.beam;

import java.io.IOException;
import java.time.LocalDate;
import java.util.List;
import org.apache.avro.Schema;
import org.apache.avro.specific.SpecificDatumWriter;
import org.apache.beam.sdk.Pipeline;
import org.apache.beam.sdk.io.FileIO;
import org.apache.beam.sdk.io.Read;
import org.apache.beam.sdk.testing.PAssert;
import org.apache.beam.sdk.testing.TestPipeline;
import org.apache.beam.sdk.transforms.Count;
import org.apache.beam.sdk.transforms.MapElements;
import org.apache.beam.sdk.values.KV;
import org.apache.beam.sdk.values.PCollection;
import org.apache.beam.sdk.values.TypeDescriptors;
import org.junit.jupiter.api.Test;
import org.rangeio.generated.Kind;
import org.rangeio.generated.Trip;

/** Runs the code in docs/using/beam-java.md. The core's PagesTest checks that all of it is here. */
class ManualTest {
    @Test
    void theExamplesGiveTheirResults() throws IOException {
        List<Trip> written = List.of(trip("north", 1), trip("south", 2), trip("north", 3));
        Schema schema = Trip.getClassSchema();
        String pattern = MemoryFileSystem.put(
                MemoryFileSystem.newFolder() + "trips.avro",
                Fixtures.write(new SpecificDatumWriter<>(Trip.class), schema, "snappy", 2, written));
        Pipeline pipeline = DirectRunnerTest.newPipeline();

        PCollection<KV<String, Long>> tripsPerZone = pipeline.apply(
                        AvroIO.readGenericRecords(schema).from(pattern).withColumns("zone"))
                .apply(MapElements.into(TypeDescriptors.strings())
                        .via(trip -> trip.get("zone").toString()))
                .apply(Count.perElement());

        AvroSource<Trip> source = AvroSource.from(pattern).withSchema(Trip.class);
        PCollection<Trip> tripsFromSource = pipeline.apply(Read.from(source));

        PCollection<Trip> trips = pipeline.apply(FileIO.match().filepattern(pattern))
                .apply(FileIO.readMatches())
                .apply(AvroIO.readFiles(Trip.class));

        PAssert.that(tripsPerZone).containsInAnyOrder(List.of(KV.of("north", 2L), KV.of("south", 1L)));
        PAssert.that(tripsFromSource).containsInAnyOrder(written);
        PAssert.that(trips).containsInAnyOrder(written);
        TestPipeline.verifyPAssertsSucceeded(pipeline, pipeline.run());
    }

    private static Trip trip(String zone, long id) {
        return new Trip(zone, id, LocalDate.EPOCH, Kind.CAB);
    }
}
