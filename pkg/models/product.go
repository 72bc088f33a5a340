package models

import (
	"errors"
	"math"
	"math/cmplx"
)

var errQuadrature = errors.New("the quadrature did not converge")

// product is the law of S = ⟨G + m e₁, G′ + εm e₁⟩, for independent standard
// normal vectors G and G′ and a sign ε. With m = μ√d it is d⟨Zᵢ,Zⱼ⟩.
//
// Its tail is E Q((t − εm(g+m))/‖G + m e₁‖), a double integral whose mass moves
// far from the bulk as p shrinks. Inverting the moment generating function
//
//	M(s) = (1−s²)^{−d/2} exp(m²s/(ε−s))
//
// gives the same number by a single integral, with a small relative error
// however far out t is.
type product struct {
	d     float64
	shift float64 // m²
	sign  float64 // ε
}

// tails holds P(S ≤ t) and P(S > t).
type tails struct{ below, above float64 }

// tails returns both tails at t ≥ 0. The one that lies away from the mean has a
// small relative error.
func (x product) tails(t float64) (tails, error) {
	one := func(complex128) complex128 { return 1 }
	if t < x.sign*x.shift {
		below, err := x.invert(t, -1, one)
		return tails{below: below, above: 1 - below}, err
	}
	above, err := x.invert(t, 1, one)
	return tails{below: 1 - above, above: above}, err
}

// invert returns (side/2πi) ∫ weight(s) M(s) e^{−st}/s ds, along a path that rises
// through (0, 1) if side is 1 and through (−1, 0) if it is −1. With weight 1
// these are P(S > t) and P(S ≤ t). It needs t ≥ 0.
func (x product) invert(t, side float64, weight func(complex128) complex128) (float64, error) {
	c, width := x.saddle(t, side)
	chernoff := math.Exp(-x.d/2*math.Log1p(-c*c) + x.shift*c/(x.sign-c) - c*t) // M(c) e^{−ct}
	if chernoff == 0 {
		return 0, nil
	}

	// The path is the hyperbola s = c + δ, δ = (√(1+w²) − 1)/2 + iw. It leans right
	// so that e^{−st} decays, which M alone hardly does for small d, but so
	// gently that no factor of the integrand exceeds its size at c. Its halves
	// are conjugate, and w = width·sinh y makes the decay in y exponential.
	integral, err := trapezoid(func(y float64) complex128 {
		w := width * math.Sinh(y)
		root := math.Sqrt(1 + w*w)
		delta := complex(w*w/(2*(1+root)), w)
		velocity := complex(w/(2*root), 1) * complex(width*math.Cosh(y), 0)
		s := complex(c, 0) + delta
		return weight(s) * cmplx.Exp(x.exponent(t, c, delta)) / s * velocity
	})
	return side * chernoff * integral / math.Pi, err
}

// saddle returns the point c on the given side of 0 where
// h(s) = log|M(s) e^{−st}/s| is least, and the width 1/√h″(c) of the
// integrand's peak there.
func (x product) saddle(t, side float64) (c, width float64) {
	c = side * bisect(0, math.Nextafter(1, 0), func(size float64) bool {
		s := side * size
		pole := x.sign - s
		slope := x.d*s/(1-s*s) + x.sign*x.shift/(pole*pole) - t - 1/s // h′(s)
		return side*slope < 0
	})
	pole, gap := x.sign-c, 1-c*c
	curvature := x.d*(1+c*c)/(gap*gap) + 2*x.sign*x.shift/(pole*pole*pole) + 1/(c*c)
	return c, 1 / math.Sqrt(curvature)
}

// exponent returns log(M(s) e^{−st}) at s = c + δ less its value at c. The two
// values can be huge, so the difference is taken term by term.
func (x product) exponent(t, c float64, delta complex128) complex128 {
	pole := complex(x.sign-c, 0)
	spread := log1p(-delta * (complex(2*c, 0) + delta) / complex(1-c*c, 0)) // log((1−s²)/(1−c²))
	drift := complex(x.sign*x.shift, 0)/(pole*(pole-delta)) - complex(t, 0)
	return complex(-x.d/2, 0)*spread + delta*drift
}

// log1p returns log(1+z), accurately for small z.
func log1p(z complex128) complex128 {
	re, im := real(z), imag(z)
	return complex(math.Log1p(re*(2+re)+im*im)/2, math.Atan2(im, 1+re))
}

// trapezoid returns the integral over y ≥ 0 of Im f(y), which must be even and
// analytic, with |f| dying away for good once it is small. For such a function
// each halving of the step squares the error, so two sums that agree to 10⁻¹⁰
// leave only rounding.
func trapezoid(f func(y float64) complex128) (float64, error) {
	const (
		negligible = 1e-17
		agreement  = 1e-10
		maxY       = 64
		minStep    = 0x1p-12
	)

	peak := f(0)
	step, sum, end := 0.25, imag(peak)/2, 0.0
	for v := peak; cmplx.Abs(v) > negligible*cmplx.Abs(peak); {
		if end += step; end > maxY {
			return 0, errQuadrature
		}
		v = f(end)
		sum += imag(v)
	}

	for ; step > minStep; step /= 2 {
		between := 0.0
		for y := step / 2; y < end; y += step {
			between += imag(f(y))
		}
		if math.Abs(between-sum) < agreement*math.Abs(sum) {
			return (sum + between) * step / 2, nil
		}
		sum += between
	}
	return 0, errQuadrature
}
