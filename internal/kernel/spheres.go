package kernel

import "math"

// These kernels move a matrix y of unit rows by a quasi-Newton method. s is the last
// step, g the gradient and t its last change. All four have [Width] columns.

// Propose overwrites t with the next point, before its rows are normalized:
//
//	t = FMA(ease[i], FMA(a, g, c·t), FMA(b, s, y))
func Propose(t, y, s, g, ease []float64, a, b, c float64) {
	y, s, g, ease = y[:len(t)], s[:len(t)], g[:len(t)], ease[:len(t)/Width]
	for at := Width * proposeVector(t, y, s, g, ease, a, b, c); at < len(t); at++ {
		t[at] = math.FMA(ease[at/Width], math.FMA(a, g[at], float64(c*t[at])), math.FMA(b, s[at], y[at]))
	}
}

// InverseRoots replaces each x[i] by 1/√x[i].
func InverseRoots(x []float64) {
	for i := inverseRootsVector(x); i < len(x); i++ {
		x[i] = 1 / math.Sqrt(x[i])
	}
}

// Arrive moves y to u = scale[i]·t, and sets s = FMA(keep, s, u − y).
func Arrive(y, s, t, scale []float64, keep float64) {
	s, t, scale = s[:len(y)], t[:len(y)], scale[:len(y)/Width]
	for at := Width * arriveVector(y, s, t, scale, keep); at < len(y); at++ {
		u := float64(scale[at/Width] * t[at])
		y[at], s[at] = u, math.FMA(keep, s[at], u-y[at])
	}
}

// SecantSums is the number of inner products that [Secant] takes.
const SecantSums = 5

// Secant takes a product in t, and makes the gradient from it:
//
//	t, g = u − g, u   where u = FMA(own[i], y, cross·t)
//
// It then adds s·t, s·g, (ease[i]·t)·t, (ease[i]·t)·g and (ease[i]·g)·g to the sums.
// Each is four FMA chains from zero, p0 to p3, which take columns k and k+4 in
// turn, and (p0+p1)+(p2+p3) is added to the sum.
func Secant(sums *[SecantSums]float64, t, g, y, s, own, ease []float64, cross float64) {
	rows := len(t) / Width
	g, y, s, own, ease = g[:len(t)], y[:len(t)], s[:len(t)], own[:rows], ease[:rows]
	var chains [4 * SecantSums]float64
	for at := Width * secantVector(&chains, t, g, y, s, own, ease, cross); at < len(t); at++ {
		i, k := at/Width, at%4
		u := math.FMA(own[i], y[at], float64(cross*t[at]))
		change := u - g[at]
		t[at], g[at] = change, u
		eased := float64(ease[i] * change)
		chains[k] = math.FMA(s[at], change, chains[k])
		chains[4+k] = math.FMA(s[at], u, chains[4+k])
		chains[8+k] = math.FMA(eased, change, chains[8+k])
		chains[12+k] = math.FMA(eased, u, chains[12+k])
		chains[16+k] = math.FMA(float64(ease[i]*u), u, chains[16+k])
	}
	for j := range sums {
		p := chains[4*j:]
		sums[j] += (p[0] + p[1]) + (p[2] + p[3])
	}
}
