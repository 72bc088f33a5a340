package formats

import "strconv"

// Names gives each row the name it has in the user's file.
type Names interface {
	// Append appends the name of a row, byte for byte as the file gave it.
	Append(dst []byte, row int) []byte
}

// numberedFrom names rows by consecutive numbers.
type numberedFrom int64

func (n numberedFrom) Append(dst []byte, row int) []byte {
	return strconv.AppendInt(dst, int64(n)+int64(row), 10)
}

// numberNames names each row by an integer.
type numberNames []int64

func (n numberNames) Append(dst []byte, row int) []byte { return strconv.AppendInt(dst, n[row], 10) }

// textNames keeps names end to end, so that the collector has nothing to scan.
type textNames struct {
	text []byte
	ends []int
}

func (n *textNames) Append(dst []byte, row int) []byte { return append(dst, n.at(row)...) }

func (n *textNames) at(row int) []byte {
	if row == 0 {
		return n.text[:n.ends[0]]
	}
	return n.text[n.ends[row-1]:n.ends[row]]
}

func (n *textNames) add(name []byte) {
	n.text = append(n.text, name...)
	n.ends = append(n.ends, len(n.text))
}
