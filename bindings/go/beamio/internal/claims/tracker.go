// Package claims has the restriction and the tracker of the splittable DoFn. It imports neither Beam nor cgo, so
// its tests are quick to build with the race detector.
package claims

import (
	"fmt"
	"math"
	"sync"
)

// Restriction is the blocks of a file that start from Start up to End.
type Restriction struct {
	Start, End int64
	MinPiece   int64 // No split leaves fewer bytes than this on either side.
}

// Tracker is a Beam restriction tracker whose positions are the int64 offsets of blocks.
//
// Once a reader is attached, a split counts only if the reader takes it too. Claiming ahead of the reader would not
// do: when it skips damage, it goes on into a block whose offset nobody could know before.
type Tracker struct {
	mutex     sync.Mutex // It is never held over I/O.
	bytes     Restriction
	unclaimed int64 // Every offset before this one is claimed.
	isStopped bool
	err       error
	reader    Reader
}

// Reader is what reads the restriction. Neither method may wait for I/O.
type Reader interface {
	// EndAt moves the end before any block is read.
	EndAt(offset int64) error
	// GiveUpFrom moves the end while blocks are read, unless it is too late for that.
	GiveUpFrom(offset int64) bool
}

// NewTracker gives a tracker with nothing claimed.
func NewTracker(bytes Restriction) *Tracker { return &Tracker{bytes: bytes, unclaimed: bytes.Start} }

// Attach ends the reader where the restriction now ends, and keeps it so.
func (t *Tracker) Attach(reader Reader) error {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	t.reader = reader
	return reader.EndAt(t.bytes.End)
}

// TryClaim claims the block at an offset, and all bytes before it. An offset at or past the end claims the rest.
func (t *Tracker) TryClaim(position any) bool {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	switch offset, isOffset := position.(int64); {
	case t.err != nil:
	case !isOffset:
		t.err = fmt.Errorf("a position is an int64, not %T", position)
	case t.isStopped:
		t.err = fmt.Errorf("offset %d was claimed after the end of the restriction", offset)
	case offset < t.unclaimed:
		t.err = fmt.Errorf("offset %d was claimed, but only those from %d on are left", offset, t.unclaimed)
	case offset >= t.bytes.End:
		t.unclaimed, t.isStopped = t.bytes.End, true
	default:
		t.unclaimed = offset + 1
		return true
	}
	return false
}

// TrySplit keeps about fraction of the unclaimed bytes. A refusal is a nil residual.
func (t *Tracker) TrySplit(fraction float64) (primary, residual any, err error) {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	earliest, latest := max(t.unclaimed, t.bytes.Start+t.bytes.MinPiece), t.bytes.End-max(1, t.bytes.MinPiece)
	if t.err != nil || earliest > latest || math.IsNaN(fraction) {
		return t.bytes, nil, nil
	}
	kept := int64(min(max(fraction, 0), 1) * float64(t.bytes.End-t.unclaimed))
	cut := min(max(t.unclaimed+kept, earliest), latest)
	if t.reader != nil && !t.reader.GiveUpFrom(cut) {
		return t.bytes, nil, nil
	}
	rest := t.bytes
	t.bytes.End, rest.Start = cut, cut
	return t.bytes, rest, nil
}

// GetProgress counts bytes.
func (t *Tracker) GetProgress() (done, remaining float64) {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	return float64(t.unclaimed - t.bytes.Start), float64(t.bytes.End - t.unclaimed)
}

// IsDone says whether every byte was claimed, and rightly.
func (t *Tracker) IsDone() bool {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	return t.err == nil && t.unclaimed >= t.bytes.End
}

// GetError gives the first wrong claim.
func (t *Tracker) GetError() error {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	return t.err
}

// GetRestriction gives the [Restriction], less what was split off.
func (t *Tracker) GetRestriction() any {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	return t.bytes
}

// IsBounded is true, because a file has a size.
func (t *Tracker) IsBounded() bool { return true }
