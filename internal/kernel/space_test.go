package kernel

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

// eachListing runs f on lists of every short length, and one that takes several assembly
// calls, of nodes or leaves out of so many.
func eachListing(t *testing.T, among int, f func(t *testing.T, rng *rand.Rand, dim int, list []uint32)) {
	eachTier(t, func(t *testing.T) {
		rng := rand.New(rand.NewPCG(1, 2))
		for dim := 1; dim <= 20; dim++ {
			list := make([]uint32, dim+dim/20*2500)
			for i := range list {
				list[i] = rng.Uint32N(uint32(among))
			}
			f(t, rng, dim, list)
		}
	})
}

// checkListed compares a routine's list with the wanted one, and fences its room.
func checkListed(t *testing.T, room int, want []uint32, routine func(out []uint32) int) {
	t.Helper()
	out := slices.Repeat([]uint32{0xbad}, room+2)
	if got := out[1:][:routine(out[1:])]; !slices.Equal(got, want) || out[0] != 0xbad || out[room+1] != 0xbad {
		t.Fatalf("got %v, want %v and nothing written outside", got, want)
	}
}

func TestNearBoxes(t *testing.T) {
	const count, scale = 9, 0.3
	eachListing(t, count, func(t *testing.T, rng *rand.Rand, dim int, nodes []uint32) {
		level, u := floatRows(rng, count*NodeLen(dim)), floatRows(rng, dim)
		var sums [count * Fan]float32
		for box := range sums {
			node := level[box/Fan*NodeLen(dim)+box%Fan:]
			sums[box] = scale * node[0]
			for c, v := range u {
				lower, upper := &node[Fan*(2*c+1)], &node[Fan*(2*c+2)]
				*lower, *upper = min(*lower, *upper), max(*lower, *upper)
				gap := v - min(max(v, *lower), *upper)
				sums[box] += float32(gap * gap)
			}
		}
		some := sums[nodes[0]*Fan]
		for _, limit := range []float32{some, math.Nextafter32(some, -math.MaxFloat32), math.MaxFloat32} {
			var want []uint32
			for _, k := range nodes {
				for box := Fan * k; box < Fan*(k+1); box++ {
					if sums[box] <= limit {
						want = append(want, box)
					}
				}
			}
			checkListed(t, Fan*len(nodes), want, func(out []uint32) int { return NearBoxes(out, level, nodes, u, scale, limit) })
		}
	})
}

func TestReachingRows(t *testing.T) {
	const count = 9
	eachListing(t, count, func(t *testing.T, rng *rand.Rand, dim int, leaves []uint32) {
		rows, x, names := floatRows(rng, count*Fan*dim), make([]float64, dim), make([]uint32, count*Fan)
		var dots [count * Fan]float64
		for c, v := range floatRows(rng, dim) {
			x[c] = float64(v)
			for row := range dots {
				dots[row] += float64(x[c] * float64(rows[(row/Fan*dim+c)*Fan+row%Fan]))
				names[row] = rng.Uint32()
			}
		}
		some := dots[leaves[0]*Fan]
		for _, threshold := range []float64{some, math.Nextafter(some, math.Inf(1)), math.Inf(-1)} {
			var want []uint32
			for _, k := range leaves {
				for row := Fan * k; row < Fan*(k+1); row++ {
					if dots[row] >= threshold {
						want = append(want, names[row])
					}
				}
			}
			checkListed(t, Fan*len(leaves), want, func(out []uint32) int { return ReachingRows(out, rows, names, leaves, x, threshold) })
		}
	})
}

func TestSortDistinct(t *testing.T) {
	eachTier(t, func(t *testing.T) {
		rng := rand.New(rand.NewPCG(1, 2))
		for n := 0; n < 1500; n += 1 + n/70*50 {
			values, want := make([]uint32, n, n+SortSlack-n%5/4), make([]uint32, n)
			for i, rank := range rng.Perm(n) {
				values[i], want[i] = uint32(rank*(math.MaxInt32/n)), uint32(i*(math.MaxInt32/n))
			}
			checkListed(t, n, want, func(out []uint32) int { SortDistinct(out, values); return n })
		}
	})
}
