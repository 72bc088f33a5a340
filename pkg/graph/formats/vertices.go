package formats

import (
	"bytes"
	"cmp"
	"fmt"
	"hash/maphash"
	"slices"
	"strconv"
)

// vertexTable numbers vertices by first appearance. It keeps ids as integers
// until it meets one that is not a plain number, and as text from then on. Its
// indexes hold a vertex number plus one, so that zero means none.
type vertexTable struct {
	numbers []int64
	dense   []uint32 // by id, while ids are not much larger than their count
	sparse  map[int64]uint32

	text  *textNames
	slots []slot // open addressing, at most half full
	seed  maphash.Seed
}

type slot struct{ hash, vertex uint32 }

func (t *vertexTable) len() int {
	if t.text != nil {
		return len(t.text.ends)
	}
	return len(t.numbers)
}

// number fills rows and cols from the ids of an edgeBlock.
func (t *vertexTable) number(ids []int64, names [][]byte, rows, cols []uint32) {
	var digits [20]byte
	vertex := func(id int64) uint32 {
		switch {
		case id < 0:
			return t.byName(names[^id])
		case t.text != nil:
			return t.byName(strconv.AppendInt(digits[:0], id, 10))
		}
		return t.byNumber(id)
	}
	for i := range rows {
		source, target, dense := uint64(ids[2*i]), uint64(ids[2*i+1]), t.dense
		if source < uint64(len(dense)) && target < uint64(len(dense)) && dense[source] != 0 && dense[target] != 0 {
			rows[i], cols[i] = dense[source]-1, dense[target]-1
			continue
		}
		rows[i] = vertex(int64(source))
		cols[i] = vertex(int64(target))
	}
}

func (t *vertexTable) byNumber(id int64) uint32 {
	if id >= int64(len(t.dense)) && id < 1<<22+16*int64(len(t.numbers)) {
		t.dense = slices.Grow(t.dense, int(id)+1-len(t.dense))
		t.dense = t.dense[:cap(t.dense)]
	}
	inDense := id < int64(len(t.dense))
	if inDense && t.dense[id] != 0 {
		return t.dense[id] - 1
	}
	vertex, seen := t.sparse[id] // it may have come before dense had grown
	if !seen {
		t.numbers = append(t.numbers, id)
		vertex = uint32(len(t.numbers))
	}
	switch {
	case inDense:
		t.dense[id] = vertex
	case t.sparse == nil:
		t.sparse = map[int64]uint32{id: vertex}
	case !seen:
		t.sparse[id] = vertex
	}
	return vertex - 1
}

func (t *vertexTable) byName(name []byte) uint32 {
	if t.text == nil {
		numbers := t.numbers
		*t = vertexTable{text: new(textNames), slots: make([]slot, 64), seed: maphash.MakeSeed()}
		var digits []byte
		for _, id := range numbers {
			digits = strconv.AppendInt(digits[:0], id, 10)
			t.byName(digits)
		}
	}
	at, hash := t.find(name)
	if at.vertex != 0 {
		return at.vertex - 1
	}
	t.text.add(name)
	*at = slot{hash, uint32(t.len())}
	if 2*t.len() > len(t.slots) {
		t.grow()
	}
	return uint32(t.len() - 1)
}

// find returns the name's slot, or the empty one where it belongs.
func (t *vertexTable) find(name []byte) (*slot, uint32) {
	hash, mask := uint32(maphash.Bytes(t.seed, name)), uint32(len(t.slots)-1)
	for i := hash; ; i++ {
		at := &t.slots[i&mask]
		if at.vertex == 0 || at.hash == hash && bytes.Equal(t.text.at(int(at.vertex-1)), name) {
			return at, hash
		}
	}
}

func (t *vertexTable) grow() {
	old := t.slots
	t.slots = make([]slot, 2*len(old))
	mask := uint32(len(t.slots) - 1)
	for _, s := range old {
		if s.vertex == 0 {
			continue
		}
		i := s.hash
		for t.slots[i&mask].vertex != 0 {
			i++
		}
		t.slots[i&mask] = s
	}
}

// has reports whether a name that is not a number belongs to a vertex.
func (t *vertexTable) has(name []byte) bool {
	if t.text == nil {
		return false
	}
	at, _ := t.find(name)
	return at.vertex != 0
}

// arrange sets g's order and names: numeric order if every id is an integer,
// and otherwise first appearance. If strict, it refuses an integer that is
// written both with and without a fraction or exponent.
func (t *vertexTable) arrange(g *Graph, strict bool) error {
	if t.text == nil {
		t.arrangeNumbers(g)
		return nil
	}
	g.Names, t.slots = t.text, nil
	var keys textNames
	var digits []byte
	for vertex := range t.len() {
		var ok bool
		if digits, ok = appendWhole(digits[:0], t.text.at(vertex)); !ok {
			return nil
		}
		keys.add(digits)
	}

	sorted := make([]int, t.len())
	for i := range sorted {
		sorted[i] = i
	}
	// Ties go by spelling, so that the order of the file's lines has no effect.
	slices.SortFunc(sorted, func(a, b int) int {
		if c := compareWhole(keys.at(a), keys.at(b)); c != 0 {
			return c
		}
		return bytes.Compare(t.text.at(a), t.text.at(b))
	})
	names, order, noted := new(textNames), make([]uint32, len(sorted)), false
	for row, vertex := range sorted {
		name := t.text.at(vertex)
		if row > 0 && bytes.Equal(keys.at(vertex), keys.at(sorted[row-1])) {
			other := names.at(row - 1)
			if strict && (!isInteger(name) || !isInteger(other)) {
				return faultf(0, "the ids %s and %s could be one vertex or two: say which with --ids numbers|names", quote(other), quote(name))
			}
			if !noted {
				g.Notes = append(g.Notes, fmt.Sprintf("%s and %s are two vertices; --ids numbers makes them one", quote(other), quote(name)))
				noted = true
			}
		}
		names.add(name)
		order[vertex] = uint32(row)
	}
	if g.Names = names; !slices.IsSorted(order) {
		g.Order = order
	}
	return nil
}

func (t *vertexTable) arrangeNumbers(g *Graph) {
	sorted := t.numbers
	if !slices.IsSorted(sorted) {
		if t.sparse == nil {
			sorted = sorted[:0]
			for id, vertex := range t.dense {
				if vertex != 0 {
					sorted = append(sorted, int64(id))
				}
			}
		} else {
			slices.Sort(sorted)
		}
		g.Order = make([]uint32, len(sorted))
		for row, id := range sorted {
			g.Order[t.byNumber(id)] = uint32(row)
		}
	}
	if g.Names = numberNames(sorted); sorted[len(sorted)-1]-sorted[0] == int64(len(sorted)-1) {
		g.Names = numberedFrom(sorted[0])
	}
}

// appendWhole appends the shortest spelling of an integer of any length.
func appendWhole(dst, word []byte) ([]byte, bool) {
	if !isInteger(word) {
		n, ok := parseWhole(word)
		return strconv.AppendInt(dst, n, 10), ok
	}
	digits := bytes.TrimLeft(word, "+-0")
	switch {
	case len(digits) == 0:
		return append(dst, '0'), true
	case word[0] == '-':
		dst = append(dst, '-')
	}
	return append(dst, digits...), true
}

// compareWhole orders two results of appendWhole.
func compareWhole(a, b []byte) int {
	if (a[0] == '-') != (b[0] == '-') {
		return cmp.Compare(a[0], b[0])
	}
	if a[0] == '-' {
		a, b = b, a
	}
	return cmp.Or(cmp.Compare(len(a), len(b)), bytes.Compare(a, b))
}
