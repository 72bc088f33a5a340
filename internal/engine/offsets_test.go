//go:build unix

package engine_test

import (
	"math/rand/v2"
	"slices"
	"testing"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/geospec/geospec/internal/engine"
	"github.com/geospec/geospec/internal/testkit/enginetest"
	"github.com/geospec/geospec/pkg/graph"
	"github.com/geospec/geospec/pkg/linalg"
)

// after returns values behind so many others, which take no memory and fault if read.
func after[T uint32 | float64](t *testing.T, skipped int, values []T) []T {
	t.Helper()
	size := int(unsafe.Sizeof(values[0]))
	space, err := unix.Mmap(-1, 0, size*(skipped+len(values)), unix.PROT_NONE, unix.MAP_PRIVATE|unix.MAP_ANON)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = unix.Munmap(space) })
	if err := unix.Mprotect(space[size*skipped&^(unix.Getpagesize()-1):], unix.PROT_READ|unix.PROT_WRITE); err != nil {
		t.Fatal(err)
	}
	all := unsafe.Slice((*T)(unsafe.Pointer(&space[0])), skipped+len(values))
	copy(all[skipped:], values)
	return all
}

func TestOffsetsAndTotalsPast32Bits(t *testing.T) {
	const n = 1000
	m, r := make(enginetest.Matrix, n), rand.New(rand.NewPCG(5, 6))
	for range 5 * n {
		m.Set(r.IntN(n), r.IntN(n), r.NormFloat64())
	}
	near, _ := m.Rows(0, n)
	for _, boundary := range []int{1 << 31, 1 << 32} {
		skipped := boundary - len(near.Cols)/2
		far := graph.CSR{Cols: after(t, skipped, near.Cols), Weights: after(t, skipped, near.Weights)}
		for _, offset := range near.Offsets {
			far.Offsets = append(far.Offsets, skipped+offset)
		}
		engines := newTeam(t, engine.Balance(n, 2, nil), 1)
		loaded := engines.load(t, func(e *engine.Engine) (engine.Loaded, error) {
			return e.Adopt(t.Context(), func(first, count int) (graph.CSR, error) { return far.Slice(first, first+count), nil })
		})
		if want := graph.Describe(near); loaded.Digest() != want.Digest() {
			t.Errorf("offsets across %d change the graph", boundary)
		}

		s := linalg.NewSpace(t.Context(), engines, 1)
		x, y := s.New(linalg.BlockWidth), s.New(linalg.BlockWidth)
		s.Random(x)
		s.Product(y, x)
		if err := s.Flush(); err != nil {
			t.Fatal(err)
		}
		if !slices.Equal(engines.read(t, y), orderedProduct(near, engines.read(t, x), x.Width)) {
			t.Errorf("offsets across %d change a product", boundary)
		}

		entries := loaded.Entries
		for range 20 {
			loaded.Add(loaded)
		}
		if loaded.Entries != entries<<20 || loaded.Entries < 1<<32 {
			t.Errorf("2²⁰ times %d entries make %d", entries, loaded.Entries)
		}
	}
}
