// The benchmark's Go worker: rangeio, twmb/avro and hamba/avro into structs, and rangeio into arrow-go.
//
// It answers each line of JSON on standard input with one on standard output. benches/workers.py says how.
package main

import (
	"encoding/json"
	"errors"
	"io"
	"log"
	"os"
	"reflect"
	"runtime"
	"time"
)

type request struct {
	Reader    string  `json:"reader"`
	Path      string  `json:"path"`
	Columns   *string `json:"columns"`
	Threads   int     `json:"threads"`
	BatchRows *int    `json:"batch_rows"`
	Check     bool    `json:"check"`
}

type reply struct {
	Seconds float64 `json:"seconds"`
	Rows    int64   `json:"rows"`
	Digest  *string `json:"digest"`
}

func main() {
	requests, replies := json.NewDecoder(os.Stdin), json.NewEncoder(os.Stdout)
	for {
		var job request
		if err := requests.Decode(&job); err == io.EOF {
			return
		} else if err != nil {
			log.Fatal(err)
		}
		result, err := job.run()
		if err == nil {
			err = replies.Encode(result)
		}
		if err != nil {
			log.Fatalf("%s on %s: %v", job.Reader, job.Path, err)
		}
	}
}

func (r request) run() (reply, error) {
	if r.Reader == "rangeio-arrow" {
		return timed(func() (int64, error) { return scanBatches(r) })
	}
	read, ok := structReaders[r.Reader]
	if !ok {
		return reply{}, errors.New("unknown reader")
	}
	record, err := r.structFor()
	if err != nil {
		return reply{}, err
	}
	target, sum := reflect.New(record), new(digest)
	// Both peers add to a reused map, and hamba keeps a slice's items when an array is empty.
	var stale []reflect.Value
	if r.Reader != "rangeio" {
		stale = collectionsIn(target.Elem())
	}
	result, err := timed(func() (rows int64, err error) {
		err = read(r, target.Interface(), func() {
			if rows++; r.Check {
				sum.add(target)
			}
			empty(stale)
		})
		return rows, err
	})
	if r.Check {
		result.Digest = new(sum.String())
	}
	return result, err
}

func timed(work func() (int64, error)) (reply, error) {
	runtime.GC() // One reader must not pay for the garbage of another.
	start := time.Now()
	rows, err := work()
	return reply{Seconds: time.Since(start).Seconds(), Rows: rows}, err
}
