package rangeio

// #include <rangeio.h>
import "C"

// Progress says how far a reader has come. A member that is not known is -1.
type Progress struct {
	_                    struct{}
	FractionConsumed     float64 // From 0 to 1.
	SplitPointsConsumed  int64   // The blocks finished.
	SplitPointsRemaining int64   // The blocks left, the current one included; known only from the last block on.
}

// Progress says how far the reader has come, counting every record that it has handed over.
func (r *Reader) Progress() (Progress, error) { return r.ProgressAt(r.taken()) }

// ProgressAt is Progress for a caller who is partway through a batch or block, and has consumed only the first
// taken records of the whole read.
func (r *Reader) ProgressAt(taken int64) (Progress, error) {
	if err := notNegative("a count of records", taken); err != nil {
		return Progress{}, err
	}
	var out C.rangeio_progress
	err := r.call(func(e errorOut) status { return C.rangeio_reader_progress(r.native, C.uint64_t(taken), &out, e) })
	return Progress{
		FractionConsumed:     float64(out.fraction_consumed),
		SplitPointsConsumed:  int64(out.split_points_consumed),
		SplitPointsRemaining: int64(out.split_points_remaining),
	}, err
}

func (r *Reader) derive(function func(sourceOut, errorOut) status) (source *Source, err error) {
	err = r.use(func() error {
		source, err = newSource(function)
		return err
	})
	return source, err
}

// SplitAtFraction splits at fraction of the way from the first block to the range's end, as Beam does.
//
// It returns the rest of the range, which the reader now stops short of. It returns nil and no error if the split
// is refused: before the first record, after the last, at or before the current block, and by a reader of several
// files. No split waits for I/O.
func (r *Reader) SplitAtFraction(fraction float64) (*Source, error) {
	return r.derive(func(out sourceOut, e errorOut) status {
		return C.rangeio_reader_split_at_fraction(r.native, C.double(fraction), out, e)
	})
}

// SplitAtOffset splits off the blocks that start at or after offset, as [Reader.SplitAtFraction] does.
func (r *Reader) SplitAtOffset(offset int64) (*Source, error) {
	if err := notNegative("an offset", offset); err != nil {
		return nil, err
	}
	return r.derive(func(out sourceOut, e errorOut) status {
		return C.rangeio_reader_split_at_offset(r.native, C.uint64_t(offset), out, e)
	})
}

// SplitRemainder keeps fraction of what is not read yet, and splits off the rest as [Reader.SplitAtFraction] does.
func (r *Reader) SplitRemainder(fraction float64) (*Source, error) {
	return r.SplitRemainderAt(fraction, r.taken())
}

// SplitRemainderAt is SplitRemainder with taken as for [Reader.ProgressAt].
func (r *Reader) SplitRemainderAt(fraction float64, taken int64) (*Source, error) {
	if err := notNegative("a count of records", taken); err != nil {
		return nil, err
	}
	return r.derive(func(out sourceOut, e errorOut) status {
		return C.rangeio_reader_split_remainder(r.native, C.double(fraction), C.uint64_t(taken), out, e)
	})
}

// Checkpoint gives a source of every record not yet handed over. Store its descriptor to resume later.
func (r *Reader) Checkpoint() (*Source, error) {
	for {
		taken := r.taken()
		rest, err := r.CheckpointAt(taken)
		// The reading goroutine may have left that record's block meanwhile.
		if err == nil || taken == r.taken() {
			return rest, err
		}
	}
}

// CheckpointAt is Checkpoint with taken as for [Reader.ProgressAt]. It cannot go back past the last batch or block.
func (r *Reader) CheckpointAt(taken int64) (*Source, error) {
	if err := notNegative("a count of records", taken); err != nil {
		return nil, err
	}
	return r.derive(func(out sourceOut, e errorOut) status {
		// More than was handed over would pass over records that are fetched but not decoded yet.
		return C.rangeio_reader_checkpoint(r.native, C.uint64_t(min(taken, r.taken())), out, e)
	})
}

// Source gives what the reader reads: its own source, less what was split off.
func (r *Reader) Source() (*Source, error) {
	return r.derive(func(out sourceOut, e errorOut) status { return C.rangeio_reader_source(r.native, out, e) })
}
