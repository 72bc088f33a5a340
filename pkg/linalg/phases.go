package linalg

// CosSinError bounds the absolute error of each value from [Space.CosSin].
const CosSinError = 0x1p-52

// OpWrap is [Space.Wrap].
type OpWrap struct{ X Block }

// Wrap moves each entry of x into (−π, π] by whole turns. An entry that is already
// there keeps its bits. Entries must be below 2³⁰ in magnitude.
func (s *Space) Wrap(x Block) { s.push(&OpWrap{x}) }

// OpCosSin is [Space.CosSin].
type OpCosSin struct{ Cos, Sin, X Block }

// CosSin sets cos and sin to the cosines and sines of the entries of x, which must
// be below 2³⁰ in magnitude. Either may be x.
func (s *Space) CosSin(cos, sin, x Block) {
	s.push(&OpCosSin{cos, sin, x})
}

// OpEntrywise is [Space.Entrywise].
type OpEntrywise struct {
	Dst, X, Y, U, V Block
	A, B            float64
}

// Entrywise sets dst = a·x∘y + b·u∘v, where ∘ multiplies matching entries. dst may
// be any of the others.
func (s *Space) Entrywise(dst Block, a float64, x, y Block, b float64, u, v Block) {
	s.push(&OpEntrywise{dst, x, y, u, v, a, b})
}
