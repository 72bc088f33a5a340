package graph

// Pair names row A of one strip and row B of another.
type Pair struct{ A, B uint16 }

// Join finds the pairs of rows whose [Dot] reaches a threshold.
type Join struct {
	dim       int
	threshold float64
}

// Strip is a run of rows prepared for a join.
type Strip struct{ rows []float32 }

// NewJoin returns a join of rows with dim coordinates.
func NewJoin(dim int, threshold float64) *Join { return &Join{dim, threshold} }

// Prepare makes a strip of 1 to 65,536 rows.
func (j *Join) Prepare(rows []float32) *Strip { return &Strip{rows} }

// Pairs returns the pairs that reach the threshold, sorted.
func (j *Join) Pairs(a, b *Strip) []Pair {
	var pairs []Pair
	d := j.dim
	for i := range len(a.rows) / d {
		for k := range len(b.rows) / d {
			if (a != b || i < k) && Dot(a.rows[i*d:][:d], b.rows[k*d:][:d]) >= j.threshold {
				pairs = append(pairs, Pair{uint16(i), uint16(k)})
			}
		}
	}
	return pairs
}

// StripBytes returns the memory that a prepared strip takes.
func StripBytes(rows, dim int) int64 { return int64(rows) * int64(5*dim+32) }

// Dot returns the float64 dot product of x and y, summed in coordinate order.
func Dot(x, y []float32) float64 {
	y = y[:len(x)]
	var sum float64
	for i, v := range x {
		sum += float64(v) * float64(y[i])
	}
	return sum
}
