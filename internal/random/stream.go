package random

// Purpose separates the uses of one seed: streams that differ in purpose are
// independent.
type Purpose uint64

// The purposes. Their values are part of every stream's key.
const (
	Latent   Purpose = 1 // a model's latent row
	Label    Purpose = 2 // the mixture's planted label
	Start    Purpose = 3 // a solver's starting block
	Sample   Purpose = 4 // a sample of vertices or pairs
	Rounding Purpose = 5 // rounding a relaxation
	Edges    Purpose = 6 // a tile of an Erdős–Rényi graph
)

// Nth returns the i-th sub-purpose of p, such as a solver's i-th random block.
// Sub-purposes are independent of each other and of p, and may be divided again.
func (p Purpose) Nth(i uint64) Purpose {
	return Purpose(absorb(absorb(0, uint64(p)), i))
}

// Stream is a sequence of random numbers. A copy repeats the original's future.
type Stream struct {
	// With a counter alone all streams would be stretches of one cycle of
	// length 2⁶⁴, and some rows of a graph of 10⁹ vertices would overlap.
	counter, key uint64
}

// New returns the start of the stream of one vertex.
func New(seed uint64, purpose Purpose, vertex uint64) Stream {
	family := absorb(absorb(0, seed), uint64(purpose))
	return Stream{counter: absorb(family, vertex), key: absorb(^family, vertex)}
}

// Uint64 returns 64 uniform bits.
func (s *Stream) Uint64() uint64 {
	s.counter += golden
	return mix(mix(s.counter) ^ s.key)
}

// Float64 returns a uniform multiple of 2⁻⁵³ in [0, 1).
func (s *Stream) Float64() float64 {
	return float64(float64(int64(s.Uint64()>>11)) * 0x1p-53)
}

// golden is 2⁶⁴ divided by the golden ratio. It is odd, so its multiples visit
// every word.
const golden = 0x9e3779b97f4a7c15

// absorb hashes one more word into h. It is one-to-one in each argument.
func absorb(h, word uint64) uint64 {
	return mix(h + (word+1)*golden)
}

// mix is the output function of SplitMix64, a bijection in which every input
// bit affects every output bit.
func mix(z uint64) uint64 {
	z = (z ^ z>>30) * 0xbf58476d1ce4e5b9
	z = (z ^ z>>27) * 0x94d049bb133111eb
	return z ^ z>>31
}
