package worker

import (
	"runtime"
	"slices"
	"testing"
)

func TestEachJobAfterTheFirstAddsProcessors(t *testing.T) {
	usual := runtime.GOMAXPROCS(0)
	var got []int
	first := addProcessors()
	got = append(got, runtime.GOMAXPROCS(0))
	second := addProcessors()
	got = append(got, runtime.GOMAXPROCS(0))
	first()
	second()
	if got = append(got, runtime.GOMAXPROCS(0)); !slices.Equal(got, []int{usual, 2 * usual, usual}) {
		t.Errorf("from %d the processors went to %v", usual, got)
	}
}
