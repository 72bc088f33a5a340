package analysis

// The trials use the second-order Runge–Kutta–Chebyshev method of van der Houwen and
// Sommeijer. The Jacobian of a gradient flow has a real spectrum, on which s stages
// are stable for a step about s²/3 over its norm. So hubs and long paths cost the
// square root of what they would cost a classical explicit method, and the storage
// does not grow with s.

const (
	leastStages, mostStages = 2, 256

	// stageDamping makes each step shrink the stiff modes about fourfold. The usual
	// 2/13 allows steps twice as long but shrinks them by only 5%, and a trial must
	// come to rest to the last digits before it can be a witness.
	stageDamping = 10
)

// chebyshevStage makes the move W_j from the start of a step of length h:
//
//	W_j = last·W_{j−1} + before·W_{j−2} + h·(here·F(θ + W_{j−1}) + start·F(θ))
type chebyshevStage struct{ last, before, here, start float64 }

// chebyshevMethod is the method with a given number of stages.
type chebyshevMethod struct {
	stages []chebyshevStage // for W_1 to W_s, after W_0 = 0; the first has only start
	reach  float64          // it is stable if h times the Jacobian's norm is at most this
}

// newChebyshevMethod returns the method whose stage j multiplies a mode of rate z/h by
// a_j + b_j·T_j(w₀ + w₁z). Here T_j is Chebyshev's polynomial, and second order fixes
// b_j = T″_j/T′_j², a_j = 1 − b_j·T_j and w₁ = T′_s/T″_s, all at w₀.
func newChebyshevMethod(s int) chebyshevMethod {
	w0 := 1 + stageDamping/float64(s*s)
	value, slope, bend, b := make([]float64, s+1), make([]float64, s+1), make([]float64, s+1), make([]float64, s+1)
	value[0], value[1], slope[1] = 1, w0, 1
	for j := 2; j <= s; j++ {
		value[j] = float64(2*w0*value[j-1]) - value[j-2]
		slope[j] = float64(2*w0*slope[j-1]) - slope[j-2] + float64(2*value[j-1])
		bend[j] = float64(2*w0*bend[j-1]) - bend[j-2] + float64(4*slope[j-1])
		b[j] = bend[j] / (slope[j] * slope[j])
	}
	b[0], b[1] = b[2], b[2]
	w1 := slope[s] / bend[s]

	m := chebyshevMethod{stages: []chebyshevStage{{start: b[1] * w1}}, reach: (1 + w0) / w1}
	for j := 2; j <= s; j++ {
		here := 2 * w1 * b[j] / b[j-1]
		m.stages = append(m.stages, chebyshevStage{
			last: 2 * w0 * b[j] / b[j-1], before: -b[j] / b[j-2],
			here: here, start: (float64(b[j-1]*value[j-1]) - 1) * here,
		})
	}
	return m
}

// chebyshevMethodFor returns a method with about the fewest stages that reach so far,
// or the longest.
func chebyshevMethodFor(reach float64) chebyshevMethod {
	for s := leastStages; ; s = min(mostStages, s+1+s/16) {
		if m := newChebyshevMethod(s); m.reach >= reach || s == mostStages {
			return m
		}
	}
}
