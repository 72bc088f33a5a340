package linalg

// Operations on blocks of angles.
const (
	OpWrap      Kind = "wrap"
	OpCosSin    Kind = "cos-sin"
	OpEntrywise Kind = "entrywise"
)

// CosSinError bounds the absolute error of each value from [Space.CosSin].
const CosSinError = 0x1p-52

// Wrap moves each entry of x into (−π, π] by whole turns. An entry that is already
// there keeps its bits. Entries must be below 2³⁰ in magnitude.
func (s *Space) Wrap(x Block) { s.push(Op{Kind: OpWrap, Left: Tall{x}}) }

// CosSin sets cos and sin to the cosines and sines of the entries of x, which must
// be below 2³⁰ in magnitude. Either may be x.
func (s *Space) CosSin(cos, sin, x Block) {
	s.push(Op{Kind: OpCosSin, Left: Tall{cos, sin}, Right: Tall{x}})
}

// Entrywise sets dst = a·x∘y + b·u∘v, where ∘ multiplies matching entries. dst may
// be any of the others.
func (s *Space) Entrywise(dst Block, a float64, x, y Block, b float64, u, v Block) {
	s.push(Op{Kind: OpEntrywise, Left: Tall{dst}, Right: Tall{x, y, u, v}, Floats: []float64{a, b}})
}
