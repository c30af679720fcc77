package reads

import (
	"errors"
	"maps"
	"math"
	"slices"
	"time"
)

// Histogram counts durations. Bucket n ends at 1.05ⁿ microseconds.
type Histogram map[int]int64

const (
	bucketRatio = 1.05
	lastBucket  = 380 // nearly two minutes
	// maxCount keeps sums of reports far from overflowing.
	maxCount = 1 << 32
)

// Observe counts one duration.
func (h Histogram) Observe(d time.Duration) {
	micros := max(1, float64(d)/float64(time.Microsecond))
	h[min(lastBucket, int(math.Ceil(math.Log(micros)/math.Log(bucketRatio))))]++
}

// P99 returns the end of the bucket that holds the 99th percentile, or zero.
func (h Histogram) P99() time.Duration {
	var total, seen int64
	for _, count := range h {
		total += count
	}
	for _, bucket := range slices.Sorted(maps.Keys(h)) {
		if seen += h[bucket]; total > 0 && seen*100 >= total*99 {
			return time.Duration(math.Pow(bucketRatio, float64(bucket)) * float64(time.Microsecond))
		}
	}
	return 0
}

func (h Histogram) plus(other Histogram) Histogram {
	if len(other) == 0 {
		return h
	}
	sum := maps.Clone(other)
	for bucket, count := range h {
		sum[bucket] += count
	}
	return sum
}

// Tally is what applications have seen of the target.
type Tally struct {
	// Served counts the reads that the target answered alone.
	Served int64 `json:"served"`
	// Compared counts the shadow reads, and Different those of them that the target
	// failed or answered otherwise.
	Compared  int64 `json:"compared"`
	Different int64 `json:"different"`
	// Source and Target time the shadow reads.
	Source Histogram `json:"source,omitempty"`
	Target Histogram `json:"target,omitempty"`
}

// Plus returns a sum, and changes neither tally.
func (t Tally) Plus(other Tally) Tally {
	return Tally{t.Served + other.Served, t.Compared + other.Compared, t.Different + other.Different,
		t.Source.plus(other.Source), t.Target.plus(other.Target)}
}

// Report is what an application has seen since its last one.
type Report struct {
	Level uint64 `json:"level"`
	Tally
	FailedDualWrites int64 `json:"failed_dual_writes"`
	// Braked says that the application has found the brake pulled.
	Braked bool `json:"braked"`
}

// Empty reports whether there is nothing to tell.
func (r Report) Empty() bool {
	return r.Served == 0 && r.Compared == 0 && r.FailedDualWrites == 0 && !r.Braked
}

// Plus returns a sum, in which only the tally of the later level counts.
func (r Report) Plus(other Report) Report {
	if other.Level > r.Level {
		r, other = other, r
	}
	if other.Level == r.Level {
		r.Tally = r.Tally.Plus(other.Tally)
	}
	r.FailedDualWrites, r.Braked = r.FailedDualWrites+other.FailedDualWrites, r.Braked || other.Braked
	return r
}

// Check refuses a report that no application can have made.
func (r Report) Check() error {
	counts := []int64{r.Served, r.Different, r.Compared - r.Different, r.FailedDualWrites}
	for _, h := range []Histogram{r.Source, r.Target} {
		for bucket, count := range h {
			if bucket < 0 || bucket > lastBucket {
				return errors.New("a bucket must be from 0 to 380")
			}
			counts = append(counts, count)
		}
	}
	if slices.Min(counts) < 0 || slices.Max(counts) > maxCount {
		return errors.New("counts must be from 0 to 2^32, and different cannot be above compared")
	}
	return nil
}

// Observed returns the record with a report counted.
func (r Record) Observed(report Report) Record {
	if report.Level == r.Level {
		r.Evidence = r.Evidence.Plus(report.Tally)
	}
	if r.FailedDualWrites += report.FailedDualWrites; report.Braked {
		return r.Grounded("the brake is pulled")
	}
	return r
}
