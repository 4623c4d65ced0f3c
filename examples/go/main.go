// Trips reads examples/trips.avro, in one go or across a checkpoint that any language can resume.
//
//	trips read FILE           prints each trip's id and zone
//	trips checkpoint FILE N   reads N trips, and prints a descriptor of the rest
//	trips resume DESCRIPTOR   prints the trips that are left
package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"os"
	"strconv"

	rangeio "github.com/rangeio/rangeio/bindings/go"
)

type trip struct {
	ID   int64  `avro:"id"`
	Zone string `avro:"zone"`
}

func main() {
	if err := run(context.Background(), os.Args[1:]); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func run(ctx context.Context, arguments []string) error {
	var source *rangeio.Source
	var err error
	action := printTrips
	switch {
	case len(arguments) == 2 && arguments[0] == "read":
		source, err = rangeio.From(arguments[1])
	case len(arguments) == 2 && arguments[0] == "resume":
		source, err = rangeio.FromDescriptor(arguments[1], nil)
	case len(arguments) == 3 && arguments[0] == "checkpoint":
		source, err = rangeio.From(arguments[1], rangeio.WithColumns("id", "zone"))
		action = func(reader *rangeio.Reader) error { return printCheckpoint(reader, arguments[2]) }
	default:
		err = errors.New("usage: read FILE | checkpoint FILE N | resume DESCRIPTOR")
	}
	if err != nil {
		return err
	}
	reader, err := source.Reader(ctx)
	if err != nil {
		return err
	}
	defer reader.Close()
	return action(reader)
}

func printTrips(reader *rangeio.Reader) error {
	out := bufio.NewWriter(os.Stdout)
	for trip, err := range rangeio.Records[trip](reader) {
		if err != nil {
			return err
		}
		fmt.Fprintln(out, trip.ID, trip.Zone)
	}
	return out.Flush()
}

func printCheckpoint(reader *rangeio.Reader, after string) error {
	count, err := strconv.ParseUint(after, 10, 64)
	if err != nil {
		return err
	}
	var reused trip
	for taken := range count {
		if err := reader.Decode(&reused); err != nil {
			return fmt.Errorf("after %d trips: %w", taken, err)
		}
	}
	rest, err := reader.Checkpoint()
	if err != nil {
		return err
	}
	descriptor, err := rest.Descriptor()
	if err != nil {
		return err
	}
	_, err = fmt.Println(descriptor)
	return err
}
