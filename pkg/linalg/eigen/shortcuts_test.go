package eigen_test

import (
	"context"
	"fmt"
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/geospec/geospec/internal/testkit/enginetest"
	"github.com/geospec/geospec/pkg/linalg"
	"github.com/geospec/geospec/pkg/linalg/eigen"
)

// tally counts a backend's work.
type tally struct {
	linalg.Backend
	products, gramColumns int
}

func (c *tally) Run(ctx context.Context, first uint64, ops []linalg.Op) ([][]float64, error) {
	for _, op := range ops {
		switch op := op.(type) {
		case *linalg.OpProduct:
			c.products++
		case *linalg.OpGram:
			c.gramColumns += op.X.Columns()
		}
	}
	return c.Backend.Run(ctx, first, ops)
}

func solveCounted(t *testing.T, m matrix, opts eigen.Options) (*eigen.Pairs, *tally) {
	t.Helper()
	counts := &tally{Backend: enginetest.Load(t, m).Engine}
	got, err := eigen.Solve(linalg.NewSpace(t.Context(), counts, 1), linalg.Adjacency{}, opts)
	if err != nil || got.Stop != linalg.Converged {
		t.Fatalf("got %+v, %v", got, err)
	}
	return got, counts
}

// ringValues returns the eigenvalues of so many copies of a ring, descending.
func ringValues(n, count int) []float64 {
	var values []float64
	for i := range n * count {
		values = append(values, 2*math.Cos(2*math.Pi*float64(i)/float64(n)))
	}
	slices.Sort(values)
	slices.Reverse(values)
	return values
}

func TestAFilterFindsTheSameValuesInFarFewerSteps(t *testing.T) {
	for _, which := range everyWhich {
		for _, count := range []int{1, 3} { // 3 rings have more copies than a block has columns
			t.Run(fmt.Sprint(which, count), func(t *testing.T) {
				t.Parallel()
				const n = 1500
				opts := eigenOptions(11, which)
				opts.Width, opts.Degree = 4, 2
				got, counts := solveCounted(t, enginetest.Copies(enginetest.Ring(n), count), opts)
				for i, want := range expected(ringValues(n, count), opts.K, which) {
					if math.Abs(got.Values[i]-want) > 2*opts.Tolerance {
						t.Errorf("eigenvalue %d is %.12g, want %.12g", i, got.Values[i], want)
					}
				}
				if counts.products < 5*got.Iterations {
					t.Errorf("%d steps took only %d products", got.Iterations, counts.products)
				}
			})
		}
	}
}

func TestAFilteredSolveThatStopsShortReportsTheOperatorsOwnPairs(t *testing.T) {
	m, opts := enginetest.Ring(1500), eigenOptions(5, eigen.Largest)
	opts.Width, opts.Degree, opts.MaxIterations = 4, 2, 40
	rig := enginetest.Load(t, m)
	got, err := eigen.Solve(rig.Space, linalg.Adjacency{}, opts)
	if err != nil || got.Stop != linalg.IterationLimit || got.Norm > 2*(1+1e-12) {
		t.Fatalf("got %+v, %v", got, err)
	}
	vectors, dense := rig.Read(t, got.Vectors), m.Dense()
	for j, value := range got.Values {
		var residual mat.VecDense
		residual.MulVec(dense, vectors.ColView(j))
		residual.AddScaledVec(&residual, -value, vectors.ColView(j))
		if r := residual.Norm(2); math.Abs(r-got.Residuals[j]) > 1e-13 || value < 1.99 {
			t.Errorf("value %g has residual %g, reported as %g", value, r, got.Residuals[j])
		}
	}
}

func TestALooserToleranceIsNeverMuchMoreWork(t *testing.T) {
	for name, m := range map[string]matrix{
		"ring": enginetest.LaplacianOf(enginetest.Ring(2000)), "scattered": enginetest.Scattered(2000, 5, 1, enginetest.Unweighted),
	} {
		for _, which := range everyWhich {
			t.Run(fmt.Sprint(name, which), func(t *testing.T) {
				t.Parallel()
				least := math.MaxInt / 2
				for _, tolerance := range []float64{1e-10, 1e-8, 1e-6, 1e-4, 1e-3, 1e-2, 1e-1} {
					opts := eigenOptions(3, which)
					opts.Tolerance, opts.Width, opts.Degree = tolerance, 4, 3
					got, counts := solveCounted(t, m, opts)
					work := counts.products + 10*got.Iterations
					if least = min(least, work); work > 2*least {
						t.Errorf("tolerance %g took %d steps and %d products, and a tighter one a cost of %d", tolerance, got.Iterations, counts.products, least)
					}
				}
			})
		}
	}
}

func TestMostStepsLeaveTheBasisUnread(t *testing.T) {
	m, opts := enginetest.Scattered(3000, 10, 1, enginetest.Unweighted), eigenOptions(40, eigen.Smallest)
	got, counts := solveCounted(t, m, opts)
	opts.Tolerance = 1e-12 // which allows no drift
	strict, strictCounts := solveCounted(t, m, opts)
	if each, strictEach := counts.gramColumns/got.Iterations, strictCounts.gramColumns/strict.Iterations; 5*each > 4*strictEach {
		t.Errorf("a step reads %d columns, and %d with full passes", each, strictEach)
	}
	for i, want := range strict.Values {
		if math.Abs(got.Values[i]-want) > 1e-10 {
			t.Errorf("eigenvalue %d is %.12g, and %.12g with full passes", i, got.Values[i], want)
		}
	}
}

// The values of a graph's hubs fall off as a power at both ends, far above the rest.
func TestAnOutlyingSpectrumKeepsItsAccuracy(t *testing.T) {
	value := func(i int) float64 { return float64(1-i%2*2) * 400 / math.Sqrt(float64(1+i)) }
	for _, which := range everyWhich {
		for _, repeated := range []int{1, 5} {
			// With copies, the last of 9 values is an outlier, and is locked in a narrow block.
			entry := func(i int) float64 {
				if i == 0 && repeated > 1 {
					return -2000
				}
				return value(i / repeated)
			}
			m := enginetest.Diagonal(4000, entry)
			var values []float64
			for i := range m {
				values = append(values, entry(i))
			}
			slices.Sort(values)
			slices.Reverse(values)
			opts := eigenOptions(9, which)
			opts.Width, opts.Degree = 4, 1
			s := enginetest.Load(t, m).Space
			got, err := eigen.Solve(s, linalg.Adjacency{}, opts)
			if err != nil || got.Stop != linalg.Converged {
				t.Fatalf("%s: got %+v, %v", which, got, err)
			}
			if want := expected(values, opts.K, which); !floats.EqualApprox(got.Values, want, 1e-10) {
				t.Errorf("%s: got %v, want %v", which, got.Values, want)
			}
			gram, err := s.Gram(got.Vectors, got.Vectors)
			if err != nil {
				t.Fatal(err)
			}
			for i := range got.Values {
				gram.Set(i, i, gram.At(i, i)-1)
			}
			if loss := mat.Norm(gram, math.Inf(1)); loss > 1e-11 {
				t.Errorf("%s, %d copies: the vectors are orthonormal only to %g", which, repeated, loss)
			}
		}
	}
}

func TestALooseToleranceTellsValuesApartByTheirResiduals(t *testing.T) {
	m := enginetest.Diagonal(600, func(i int) float64 {
		switch {
		case i == 0:
			return 20
		case i < 30:
			return (2 + float64(i)/20) * float64(1-i%2*2)
		}
		return float64(i)/300 - 1
	})
	opts := eigenOptions(16, eigen.Magnitude)
	tight, _ := solveCounted(t, m, opts)
	opts.Tolerance = 1e-2
	loose, _ := solveCounted(t, m, opts)
	for i, want := range expected(enginetest.Eigenvalues(t, m.Dense()), opts.K, opts.Which) {
		if math.Abs(loose.Values[i]-want) > 1e-2 {
			t.Errorf("eigenvalue %d is %g, want %g", i, loose.Values[i], want)
		}
	}
	if loose.Iterations > tight.Iterations {
		t.Errorf("it took %d steps, and a tight one %d", loose.Iterations, tight.Iterations)
	}
}

// slipping is A, except that one of its products is a little off.
type slipping struct{ until *int }

func (o slipping) Apply(s *linalg.Space, dst, x linalg.Block) error {
	s.Product(dst, x)
	if *o.until--; *o.until == 0 {
		s.AddToRows(dst, slices.Repeat([]float64{1e-6}, dst.Width))
	}
	return nil
}

func TestAFilteredSolveThatFailsItsCheckIsRepeatedPlainly(t *testing.T) {
	m, opts := enginetest.Ring(600), eigenOptions(3, eigen.Largest)
	opts.Width, opts.Degree = 4, 2
	want, counts := solveCounted(t, m, opts)
	got, err := eigen.Solve(enginetest.Load(t, m).Space, slipping{until: &counts.products}, opts)
	if err != nil || got.Stop != linalg.Converged || math.Abs(got.Values[2]-want.Values[2]) > 1e-10 || got.Iterations <= want.Iterations {
		t.Errorf("got %+v, %v, after %+v", got, err, want)
	}
}
