package claims

import (
	"math"
	"math/rand/v2"
	"slices"
	"sync"
	"testing"

	fx "github.com/rangeio/rangeio/bindings/go/internal/fixture"
)

func progress(tracker *Tracker) [2]float64 {
	done, remaining := tracker.GetProgress()
	return [2]float64{done, remaining}
}

// split gives the offset of the cut, or -1 for a refusal, having checked that the two sides tile the restriction.
func split(t *testing.T, tracker *Tracker, fraction float64) int64 {
	t.Helper()
	before := tracker.GetRestriction().(Restriction)
	primary, residual, err := tracker.TrySplit(fraction)
	fx.Equal(t, err, nil)
	fx.Equal(t, primary, tracker.GetRestriction())
	if residual == nil {
		fx.Equal(t, primary, any(before))
		return -1
	}
	cut := residual.(Restriction).Start
	fx.Equal(t, primary, any(Restriction{before.Start, cut, before.MinPiece}))
	fx.Equal(t, residual, any(Restriction{cut, before.End, before.MinPiece}))
	return cut
}

func TestClaimsMoveProgressUntilTheEndIsClaimed(t *testing.T) {
	tracker := NewTracker(Restriction{Start: 100, End: 200})
	fx.Equal(t, progress(tracker), [2]float64{0, 100})
	fx.Equal(t, tracker.TryClaim(int64(100)) && tracker.TryClaim(int64(139)), true)
	fx.Equal(t, progress(tracker), [2]float64{40, 60})
	fx.Equal(t, tracker.IsDone(), false)
	fx.Equal(t, tracker.TryClaim(int64(250)), false)
	fx.Equal(t, progress(tracker), [2]float64{100, 0})
	fx.Equal(t, tracker.IsDone(), true)
	fx.Equal(t, split(t, tracker, 0), -1)
}

func TestAWrongClaimIsAnErrorForGood(t *testing.T) {
	for words, positions := range map[string][]any{
		"from 100 on":   {int64(99)},
		"from 151 on":   {int64(150), int64(150)},
		"after the end": {int64(200), int64(201)},
		"not int":       {150},
	} {
		tracker := NewTracker(Restriction{Start: 100, End: 200})
		for _, position := range positions {
			tracker.TryClaim(position)
		}
		fx.Equal(t, tracker.TryClaim(int64(199)), false)
		fx.Says(t, tracker.GetError(), words)
		fx.Equal(t, tracker.IsDone(), false)
		fx.Equal(t, split(t, tracker, 0.5), -1)
	}
}

func TestWhereASplitCuts(t *testing.T) {
	for _, c := range []struct {
		claimed, minPiece int64
		fraction          float64
		cut               int64
	}{
		{0, 0, 0.5, 150}, {0, 0, 0, 100}, {139, 0, 0.5, 170}, {139, 0, 0, 140}, {139, 0, -3, 140},
		{139, 0, 1, 199}, {139, 0, math.Inf(1), 199}, {139, 0, math.NaN(), -1}, {199, 0, 0, -1},
		{0, 30, 0, 130}, {0, 30, 0.9, 170}, {169, 30, 0.5, 170}, {170, 30, 0, -1}, {0, 51, 0.5, -1},
	} {
		tracker := NewTracker(Restriction{100, 200, c.minPiece})
		if c.claimed > 0 {
			tracker.TryClaim(c.claimed)
		}
		if cut := split(t, tracker, c.fraction); cut != c.cut {
			t.Errorf("%+v: cut at %d", c, cut)
		}
	}
}

func TestACheckpointLeavesThePrimaryDone(t *testing.T) {
	tracker := NewTracker(Restriction{End: 100})
	tracker.TryClaim(int64(10))
	split(t, tracker, 0)
	fx.Equal(t, tracker.IsDone(), true)
	fx.Equal(t, tracker.TryClaim(int64(11)), false)
	fx.Equal(t, tracker.GetError(), nil)
}

type readerAt struct{ block, end int64 }

func (r *readerAt) EndAt(offset int64) error {
	r.end = offset
	return nil
}

func (r *readerAt) GiveUpFrom(offset int64) bool { return offset > r.block && r.EndAt(offset) == nil }

func TestAnAttachedReaderFollowsSplitsAndCanRefuseThem(t *testing.T) {
	tracker, reader := NewTracker(Restriction{End: 200}), &readerAt{block: 60, end: 200}
	split(t, tracker, 0.5)
	fx.Equal(t, tracker.Attach(reader), nil)
	fx.Equal(t, reader.end, 100)
	fx.Equal(t, split(t, tracker, 0.5), -1)
	fx.Equal(t, split(t, tracker, 0.75), 75)
	fx.Equal(t, reader.end, 75)
}

func TestClaimsThatRaceWithSplitsCoverEachOffsetOnce(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	var claimed []int64
	for queue := []Restriction{{End: 20_000}}; len(queue) > 0; queue = queue[1:] {
		tracker, start := NewTracker(queue[0]), queue[0].Start
		var reading sync.WaitGroup
		reading.Go(func() {
			for offset := start; tracker.TryClaim(offset); offset++ {
				claimed = append(claimed, offset)
			}
		})
		if _, residual, _ := tracker.TrySplit(random.Float64() / 20); residual != nil {
			queue = append(queue, residual.(Restriction))
		}
		reading.Wait()
		fx.Equal(t, tracker.IsDone(), true)
	}
	slices.Sort(claimed)
	fx.Equal(t, claimed, fx.Span(0, 20_000))
}
