package formats

import (
	"runtime"
)

// maxParsers bounds the blocks in flight. More would only wait for the one
// goroutine that reads and emits.
const maxParsers = 8

// block is a run of whole lines, with what a parser made of them.
type block[T any] struct {
	text  []byte
	line  int64 // the number of the first line
	out   T     // reused from an earlier block
	empty bool  // the text was all blank lines and comments
	open  int   // bytes at the end of text that start a record and do not finish it
	err   error
	done  chan struct{}
}

// parseBlocks parses the rest of l in parallel, and passes the blocks to
// consume in file order, on the calling goroutine. A block whose parser failed
// is consumed too, so that the fault reported is the file's first.
//
// Parsers assume that a block starts a record. When a quoted field turns out to
// run over from the block before, the block is parsed again with that start.
func parseBlocks[T any](l *lineReader, parse func(*block[T]), consume func(*block[T]) error) error {
	depth := min(runtime.GOMAXPROCS(0), maxParsers) + 2
	var queue, free []*block[T]
	defer func() {
		for _, b := range queue {
			<-b.done
		}
	}()

	var carry []byte
	var carryLine int64
	var readErr error
	for gap, more := 0, true; ; {
		for more && len(queue) < depth {
			var text []byte
			if text, readErr = l.peek(); len(text) == 0 {
				more = false
				break
			}
			b := &block[T]{done: make(chan struct{}, 1)}
			if last := len(free) - 1; last >= 0 {
				b, free = free[last], free[:last]
			}
			text = firstBlock(text)
			b.text, b.line, b.open, b.err = append(b.text[:0], text...), l.line+1, 0, nil
			l.discard(text)
			queue = append(queue, b)
			go func() {
				parse(b)
				b.done <- struct{}{}
			}()
		}
		if len(queue) == 0 {
			break
		}

		b := queue[0]
		queue = queue[1:]
		<-b.done
		if len(carry) > 0 {
			b.text, b.line, b.open, b.err = append(carry, b.text...), carryLine, 0, nil
			carry = nil
			parse(b)
		}
		if err := consume(b); err != nil {
			return err
		}
		if b.err != nil {
			return b.err
		}
		if b.open > 0 {
			closed := len(b.text) - b.open
			carry, carryLine = append(carry, b.text[closed:]...), b.line+countLines(b.text[:closed])
			if len(carry) > maxLine {
				return openQuoteFault(carryLine)
			}
		}
		if gap += len(b.text); !b.empty {
			gap = 0
		} else if gap > maxGap {
			return gapFault(b.line)
		}
		free = append(free, b)
	}
	if readErr == nil && len(carry) > 0 {
		return openQuoteFault(carryLine)
	}
	return readErr
}

// firstBlock cuts text at the end of the line that fills a block.
func firstBlock(text []byte) []byte {
	if len(text) <= blockSize {
		return text
	}
	_, rest := cutLine(text[blockSize:])
	return text[:len(text)-len(rest)]
}

// lineAt returns the number of the line that starts rest, a suffix of b.text.
func (b *block[T]) lineAt(rest []byte) int64 {
	return b.line + countLines(b.text[:len(b.text)-len(rest)])
}

func openQuoteFault(line int64) error {
	return faultf(line, "a quoted field starts here and is never closed")
}
