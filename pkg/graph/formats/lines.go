package formats

import (
	"bytes"
	"errors"
	"io"
	"slices"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const blockSize = 256 << 10

// lineReader hands out text in whole lines, each ended by a line feed whatever
// ended it in the file. What it returns is valid until its next call.
type lineReader struct {
	r     io.Reader
	buf   []byte
	start int   // of the unread text in buf
	line  int64 // lines handed out
	limit int   // on the length of a line
	eof   bool
	wasCR bool // the last byte read was a carriage return
}

func newLineReader(r io.Reader) *lineReader {
	return &lineReader{r: transform.NewReader(r, unicode.BOMOverride(transform.Nop)), limit: maxLine}
}

// openText returns the lines of in after the first skip.
func openText(in *input, skip int) (*lineReader, error) {
	l := newLineReader(in)
	for range skip {
		if _, ok, err := l.next(); err != nil {
			return nil, err
		} else if !ok {
			break
		}
	}
	head, err := l.peek()
	if len(head) == 0 && err == nil {
		return nil, faultf(0, "the file is empty")
	}
	if at := bytes.IndexByte(head, 0); at >= 0 {
		return nil, faultf(l.line+countLines(head[:at])+1,
			"the file has a zero byte, so it is binary, or UTF-16 without a byte-order mark: save it as UTF-8 text")
	}
	return l, err
}

// fill reads about a block more.
func (l *lineReader) fill() error {
	if l.start > 0 {
		l.buf, l.start = l.buf[:copy(l.buf, l.buf[l.start:])], 0
	}
	old := len(l.buf)
	if cap(l.buf)-old < blockSize {
		l.buf = slices.Grow(l.buf, max(blockSize, min(old, l.limit-old+blockSize)))
	}
	n, err := io.ReadFull(l.r, l.buf[old:old+blockSize])
	l.buf = l.buf[:old+l.unifyLineEnds(l.buf[old:old+n])]
	if !errors.Is(err, io.EOF) && !errors.Is(err, io.ErrUnexpectedEOF) {
		return err
	}
	// ReadFull also passes on the reader's own ErrUnexpectedEOF, which a second
	// read tells from the end of the file.
	if _, err := l.r.Read(make([]byte, 1)); !errors.Is(err, io.EOF) {
		return err
	}
	l.eof = true
	if len(l.buf) > 0 && l.buf[len(l.buf)-1] != '\n' {
		l.buf = append(l.buf, '\n')
	}
	return nil
}

// unifyLineEnds turns CRLF and CR into LF in place, and returns the new length.
func (l *lineReader) unifyLineEnds(text []byte) int {
	if !l.wasCR && bytes.IndexByte(text, '\r') < 0 {
		return len(text)
	}
	n, wasCR := 0, l.wasCR
	for _, c := range text {
		skip := wasCR && c == '\n'
		if wasCR = c == '\r'; wasCR {
			c = '\n'
		}
		if !skip {
			text[n] = c
			n++
		}
	}
	l.wasCR = wasCR
	return n
}

// firstEnd returns the length of the next line, or -1 at the end of the file.
func (l *lineReader) firstEnd() (int, error) {
	for searched := 0; ; {
		text := l.buf[l.start:]
		at := bytes.IndexByte(text[searched:], '\n')
		if at >= 0 && searched+at <= l.limit {
			return searched + at, nil
		}
		if searched = len(text); searched > l.limit {
			return 0, faultf(l.line+1, "the line is longer than the limit of %d MiB", l.limit>>20)
		}
		if l.eof {
			return -1, nil
		}
		if err := l.fill(); err != nil {
			return 0, err
		}
	}
}

// next returns a line without its end, or false at the end of the file.
func (l *lineReader) next() (line []byte, ok bool, err error) {
	end, err := l.firstEnd()
	if end < 0 || err != nil {
		return nil, false, err
	}
	line = l.buf[l.start : l.start+end]
	l.start += end + 1
	l.line++
	return line, true, nil
}

// nextData returns the next line that is neither blank nor starts with one of
// the comment marks, without surrounding blanks, or nil at the end of the file.
func (l *lineReader) nextData(marks string) ([]byte, error) {
	for gap := 0; gap <= maxGap; {
		line, ok, err := l.next()
		if !ok {
			return nil, err
		}
		gap += len(line) + 1
		if line = trimBlanks(line); len(line) > 0 && !startsWithAny(line, marks) {
			return line, nil
		}
	}
	return nil, gapFault(l.line)
}

// nextCounts is nextData for a line of counts, which may have a title above it.
func (l *lineReader) nextCounts(marks string) ([]byte, error) {
	for titles := 0; ; titles++ {
		if line, err := l.nextData(marks); !isTitle(line) || titles == maxTitleLines {
			return line, err
		}
	}
}

func isTitle(line []byte) bool { return len(line) > 0 && !startsWithAny(line, "+-0123456789") }

func gapFault(line int64) error {
	return faultf(line, "more than %d MiB of blank lines and comments in a row", maxGap>>20)
}

// peek returns about a block of whole lines without consuming them. It is
// empty only at the end of the file.
func (l *lineReader) peek() ([]byte, error) {
	if !l.eof && len(l.buf)-l.start < blockSize/2 {
		if err := l.fill(); err != nil {
			return nil, err
		}
	}
	if end, err := l.firstEnd(); end < 0 || err != nil {
		return nil, err
	}
	text := l.buf[l.start:]
	return text[:bytes.LastIndexByte(text, '\n')+1], nil
}

// peekAhead is peek with as much look-ahead as the longest line, so that
// detection sees several rows of the widest table. It reports whether that is
// all of the file.
func (l *lineReader) peekAhead() (text []byte, whole bool, err error) {
	for !l.eof && len(l.buf)-l.start < maxLine {
		if err := l.fill(); err != nil {
			return nil, false, err
		}
	}
	text, err = l.peek()
	return text, l.eof, err
}

// discard consumes whole lines that peek returned.
func (l *lineReader) discard(text []byte) {
	l.start += len(text)
	l.line += countLines(text)
}

func countLines(text []byte) int64 { return int64(bytes.Count(text, []byte{'\n'})) }

// cutLine splits text, which ends in a line feed, after its first line.
func cutLine(text []byte) (line, rest []byte) {
	end := bytes.IndexByte(text, '\n')
	return text[:end], text[end+1:]
}

func isBlank(c byte) bool { return c == ' ' || c == '\t' }

func trimBlanks(text []byte) []byte {
	for len(text) > 0 && isBlank(text[0]) {
		text = text[1:]
	}
	for len(text) > 0 && isBlank(text[len(text)-1]) {
		text = text[:len(text)-1]
	}
	return text
}

// cutWord returns the first run of non-blanks, empty if there is none.
func cutWord(text []byte) (word, rest []byte) {
	from := 0
	for from < len(text) && isBlank(text[from]) {
		from++
	}
	to := from
	for to < len(text) && !isBlank(text[to]) {
		to++
	}
	return text[from:to], text[to:]
}

func startsWithAny(text []byte, marks string) bool {
	for i := range len(marks) {
		if len(text) > 0 && text[0] == marks[i] {
			return true
		}
	}
	return false
}
