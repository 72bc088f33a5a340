package linalg

import "math"

// bisections is enough to shrink an interval to the rounding error of its ends.
const bisections = 56

// recurrence holds the coefficients of m Lanczos steps on an operator M:
//
//	M·v[j] = beta[j−1]·v[j−1] + alpha[j]·v[j] + beta[j]·v[j+1] + f[j]
//
// where each v[j] has length 1 and each f[j] length at most noise. The v[j] need
// not be orthogonal. T is the m×m tridiagonal matrix of the coefficients.
type recurrence struct {
	alpha, beta []float64
	noise       float64
	pivots      []float64 // scratch
}

// below reports whether level is below every eigenvalue of T. If so it leaves the
// pivots of T − level·I, from the last row up, in r.pivots.
func (r *recurrence) below(level float64) bool {
	m := len(r.alpha)
	r.pivots = append(r.pivots[:0], r.alpha...)
	for j := m - 1; j >= 0; j-- {
		if r.pivots[j] -= level; j < m-1 {
			r.pivots[j] -= r.beta[j] * r.beta[j] / r.pivots[j+1]
		}
		if !(r.pivots[j] > 0) {
			return false
		}
	}
	return true
}

// hidden bounds the part of v[0] in an eigenspace of M whose eigenvalue λ is at
// most level, by truncation + rounding. Only the first term can fall with more
// steps.
//
// Project the recurrence on that eigenspace, and solve it for the part of v[0].
// With x = (T − λI)⁻¹e₁, that is at most beta[m−1]·|x[m−1]| + noise·Σ|x[j]|. Below
// T's spectrum each |x[j]| grows with λ, so λ = level is the worst case.
func (r *recurrence) hidden(level float64) (truncation, rounding float64) {
	if !r.below(level) {
		return math.Inf(1), math.Inf(1)
	}
	truncation = 1
	for j, pivot := range r.pivots {
		x := truncation / pivot
		truncation, rounding = r.beta[j]*x, rounding+r.noise*x
	}
	return truncation, rounding
}

// excludes reports whether no eigenspace at or below level can hold so large a
// part of v[0].
func (r *recurrence) excludes(level, part float64) bool {
	truncation, rounding := r.hidden(level)
	return truncation+rounding < part
}

// highest returns about the highest level between low and high at which holds is
// true, or low.
func highest(low, high float64, holds func(level float64) bool) float64 {
	for range bisections {
		if middle := (low + high) / 2; holds(middle) {
			low = middle
		} else {
			high = middle
		}
	}
	return low
}

// lowestVector returns the unit eigenvector of T whose eigenvalue lies just above
// level, by inverse iteration.
func (r *recurrence) lowestVector(level float64) []float64 {
	x := make([]float64, len(r.alpha))
	if x[0] = 1; !r.below(level) {
		return x
	}
	squares := 1.0
	for j := 1; j < len(x); j++ {
		x[j] = -r.beta[j-1] * x[j-1] / r.pivots[j]
		squares += x[j] * x[j]
	}
	for j := range x {
		x[j] /= math.Sqrt(squares)
	}
	return x
}
