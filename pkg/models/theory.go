package models

import "math"

// kernelOrders is the number of the sphere's kernel eigenvalues that are listed.
const kernelOrders = 6

// Theory holds what follows from a model's parameters alone. A rate is one of the
// paper's bounds with its hidden constant set to 1. A field that does not apply
// to the model is 0.
type Theory struct {
	Thresholds
	Kernel []KernelEigenvalue

	// Centered, DoubleCentered and Residual are the rates of those operators' norms.
	Centered, DoubleCentered, Residual Rate

	// ConjecturedNorm is the order of the centred operator's norm that the paper
	// expects to be the true one.
	ConjecturedNorm float64

	// Embedding is the rate of the paper estimator's vector and Gram errors.
	Embedding float64

	// InformationLimit is the order of the d from which no estimator works.
	InformationLimit float64

	// TopMean predicts the mean of the top d eigenvalues of the paper's operator,
	// and BulkEdge the end of its bulk. Neither is a theorem.
	TopMean, BulkEdge float64

	Conditions []Condition
}

// Rate is a bound without its constant.
type Rate struct {
	Value   float64
	Formula string
}

// KernelEigenvalue is an eigenvalue of the edge kernel, which the harmonics of
// one degree share.
type KernelEigenvalue struct {
	Order               int
	Value, Multiplicity float64
}

// Condition is a hypothesis Large ≥ C·Small of some theorems, whose constant C the
// paper does not give.
type Condition struct {
	Theorems     []string
	Statement    string
	Large, Small float64
}

// scales are the quantities in which the paper writes its bounds.
type scales struct {
	n, d, p, np float64
	logN, logP  float64 // log n and log(1/p)
	sparse      float64 // √(np log n)
}

// Theory validates the model and returns its theory, in milliseconds. N may be as
// large as [MaxTheoryVertices].
func (m Model) Theory() (Theory, error) {
	thresholds, err := m.Thresholds()
	if err != nil {
		return Theory{}, err
	}
	x := scales{n: float64(m.N), d: float64(m.D), p: m.P, logP: -math.Log(m.P)}
	x.np, x.logN = x.n*x.p, math.Log(x.n)
	x.sparse = math.Sqrt(x.np * x.logN)

	t := Theory{Thresholds: thresholds, BulkEdge: 2 * math.Sqrt(x.np*(1-x.p))}
	switch m.Kind {
	case Sphere:
		t.sphere(x)
	case Gaussian:
		t.gaussian(x)
	case Mixture:
		t.mixture(x, m.Mu)
	case ErdosRenyi:
		// The control takes the sphere's formulas without their geometric terms.
		t.Centered = Rate{x.sparse, "√(np log n)"}
		t.DoubleCentered, t.ConjecturedNorm = t.Centered, math.Sqrt(x.np)
	}
	return t, nil
}

func (t *Theory) sphere(x scales) {
	// Theorem 2.1, and the remainder in the proof of Theorem 2.2.
	t.Centered = Rate{x.sparse + x.np*t.Threshold, "√(np log n) + npτ"}
	t.Residual = Rate{x.sparse + x.np*(1+x.logP)/x.d, "√(np log n) + np(1 + log(1/p))/d"}
	t.ConjecturedNorm = max(math.Sqrt(x.np), x.n*t.Signal)

	// Theorem 2.2.
	t.Embedding = math.Sqrt(x.d*x.logN/(x.np*x.logP)) + math.Sqrt(x.logP/x.d)
	t.Conditions = []Condition{
		x.connectivity("2.1", "2.2", "2.5"),
		{[]string{"2.2", "2.5"}, "d ≳ log(1/p)", x.d, x.logP},
		x.lowDimension("2.2"),
	}
	t.Kernel = sphereKernel(x.d, t.Threshold, t.Signal)
	t.InformationLimit = x.entropy()

	// Noise of variance v in each row pushes a spike θ out to θ + v/θ, unless the
	// bulk swallows it.
	theta := x.n * t.Signal
	if v := x.np*(1-x.p) - x.d*theta*theta/x.n; v > 0 && theta*theta > v && x.highDimension() {
		t.TopMean = theta + v/theta
	}
}

// sphereKernel returns λ_ℓ = λ₁·P_{ℓ−1}(τ), where P is the Gegenbauer polynomial of
// the sphere in d + 2 dimensions with P(1) = 1.
func sphereKernel(d, tau, signal float64) []KernelEigenvalue {
	var kernel []KernelEigenvalue
	before, polynomial, binomial := 0.0, 1.0, 1.0
	for order := 1; order <= kernelOrders; order++ {
		// There are (2ℓ+d−2)/ℓ · C(ℓ+d−3, ℓ−1) harmonics of degree ℓ.
		l := float64(order)
		kernel = append(kernel, KernelEigenvalue{order, signal * polynomial, math.Round((2*l + d - 2) / l * binomial)})
		binomial *= (l + d - 2) / l

		// (k+d)·P_{k+1} = (2k+d)·τ·P_k − k·P_{k−1}
		k := l - 1
		before, polynomial = polynomial, ((2*k+d)*tau*polynomial-k*before)/(k+d)
	}
	return kernel
}

func (t *Theory) gaussian(x scales) {
	// Theorem 2.3, and the remainder in the proof of Theorem 2.4.
	t.DoubleCentered = Rate{x.sparse + x.np*math.Sqrt(x.logP/x.d), "√(np log n) + np√(log(1/p)/d)"}
	t.Centered = Rate{x.sparse + x.np*x.logP/math.Sqrt(x.d), "√(np log n) + np log(1/p)/√d"}
	t.Residual = Rate{x.sparse + x.np*(1+x.logP)*(1+x.logP)/x.d, "√(np log n) + np(1 + log(1/p))²/d"}

	// Theorem 2.4.
	t.Embedding = math.Sqrt(x.d*x.logN/(x.np*x.logP)) + x.logP*math.Sqrt(x.logP/x.d)
	t.Conditions = []Condition{
		x.connectivity("2.3", "2.4", "2.5"),
		{[]string{"2.3", "2.4", "2.5"}, "d ≳ log²(1/p) log n", x.d, x.logP * x.logP * x.logN},
		x.lowDimension("2.4"),
	}
	t.Kernel = []KernelEigenvalue{{1, t.Signal, x.d}}
	t.InformationLimit = x.entropy()
	if x.highDimension() {
		t.BulkEdge, t.TopMean = newRadial(x.n, x.d, t.Dot).spectrum(x.n)
	}
}

func (t *Theory) mixture(x scales, mu float64) {
	separation := mu * mu * math.Sqrt(x.d*x.logP)
	t.Conditions = []Condition{
		x.connectivity("2.6", "2.7"),
		{[]string{"2.6", "2.7"}, "μ²d ≳ log n", mu * mu * x.d, x.logN},
		{[]string{"2.6"}, "μ²√(d log(1/p)) ≳ √(log n/np)", separation, math.Sqrt(x.logN / x.np)},
		{[]string{"2.6"}, "1 ≳ μ²√(d log(1/p))", 1, separation},
		{[]string{"2.7"}, "μ√log(1/p) ≳ √log n + log n/√d", mu * math.Sqrt(x.logP), math.Sqrt(x.logN) + x.logN/math.Sqrt(x.d)},
	}
}

// entropy returns n·h(p), for the binary entropy h in nats.
func (x scales) entropy() float64 { return x.n * (x.p*x.logP - (1-x.p)*math.Log1p(-x.p)) }

// highDimension reports whether d is large enough for the kernel beyond its linear
// part to act like noise.
func (x scales) highDimension() bool { return x.d >= 2*x.logP }

func (x scales) connectivity(theorems ...string) Condition {
	return Condition{theorems, "np ≳ log n", x.np, x.logN}
}

func (x scales) lowDimension(theorems ...string) Condition {
	return Condition{theorems, "np log(1/p)/log n ≳ d", x.np * x.logP / x.logN, x.d}
}
