package rangeio

// #include <rangeio.h>
import "C"

import "context"

// Scan reads a whole source as Arrow batches, in file order, on native threads of its own. The package arrowio
// takes its batches, on one goroutine at a time. Any goroutine may watch or close it meanwhile.
type Scan struct {
	turns
	native *C.rangeio_scan
	source *Source
}

// Totals is what a scan has handed over.
type Totals struct {
	_       struct{}
	Records int64
	Bytes   int64 // Stored bytes. They approach the source's estimated size.
}

type runningScan struct{ native *C.rangeio_scan }

func (s runningScan) cancel() { C.rangeio_scan_cancel(s.native) }
func (s runningScan) free()   { C.rangeio_scan_free(s.native) }
func (s runningScan) damage(index C.size_t, out *C.rangeio_damage, e errorOut) status {
	return C.rangeio_scan_damage(s.native, index, out, e)
}

// Scan gives a scan of the source, which the caller closes. Its threads start with the first batch. Once the
// context ends, it fails with [ErrCancelled].
func (s *Source) Scan(ctx context.Context) (*Scan, error) {
	if err := checkContext(ctx); err != nil {
		return nil, err
	}
	var native *C.rangeio_scan
	if err := s.call(func(n nativeSource, e errorOut) status { return C.rangeio_scan_new(n, &native, e) }); err != nil {
		return nil, err
	}
	scan := &Scan{native: native, source: s}
	scan.start(ctx, runningScan{native})
	return scan, nil
}

// Progress says what the scan has handed over so far.
func (s *Scan) Progress() (Totals, error) {
	var out C.rangeio_totals
	err := s.call(func(e errorOut) status { return C.rangeio_scan_progress(s.native, &out, e) })
	return Totals{Records: int64(out.records), Bytes: int64(out.bytes)}, err
}
