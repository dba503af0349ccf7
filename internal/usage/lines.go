package usage

import (
	"bufio"
	"errors"
)

// lineReader reads lines of any length.
type lineReader struct {
	*bufio.Reader
	offset int64 // of the next line
	limit  int64 // where another reader takes over
	long   []byte
}

// longest is as much as is kept of a line that is not needed whole.
const longest = 512 << 10

// next returns a line, which is good until the next call, or with io.EOF what follows the last.
// A very long one is cut short, unless whole is nil or says from its head that all is needed.
func (r *lineReader) next(whole func(head []byte) bool) ([]byte, error) {
	line, err := r.ReadSlice('\n')
	if r.offset += int64(len(line)); !errors.Is(err, bufio.ErrBufferFull) {
		return line, err
	}
	r.long = append(r.long[:0], line...)
	keep := whole == nil || whole(line)
	for errors.Is(err, bufio.ErrBufferFull) {
		if !keep && len(r.long) >= longest {
			return r.long, r.skip()
		}
		line, err = r.ReadSlice('\n')
		r.offset, r.long = r.offset+int64(len(line)), append(r.long, line...)
	}
	return r.long, err
}

// skip passes the rest of a line, but gives up at the limit.
func (r *lineReader) skip() error {
	for r.offset < r.limit {
		part, err := r.ReadSlice('\n')
		if r.offset += int64(len(part)); !errors.Is(err, bufio.ErrBufferFull) {
			return err
		}
	}
	return nil
}
