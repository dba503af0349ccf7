package usage

import (
	"bufio"
	"errors"
)

// lineReader reads lines of any length.
type lineReader struct {
	*bufio.Reader
	offset int64 // of the next line
	long   []byte
}

// next returns a line, which is good until the next call, or with io.EOF what follows the last.
// A line that outgrows the buffer loses its middle, unless its head shows that it is needed whole.
func (r *lineReader) next(whole func(head []byte) bool) ([]byte, error) {
	part, err := r.ReadSlice('\n')
	if r.offset += int64(len(part)); !errors.Is(err, bufio.ErrBufferFull) {
		return part, err
	}
	r.long = append(r.long[:0], part...)
	head, keep := len(part), whole(part)
	for errors.Is(err, bufio.ErrBufferFull) {
		part, err = r.ReadSlice('\n')
		r.offset += int64(len(part))
		if !keep && errors.Is(err, bufio.ErrBufferFull) {
			r.long = r.long[:head]
		}
		r.long = append(r.long, part...)
	}
	return r.long, err
}

// skip passes the rest of a line, but gives up at a limit, since that line may have no end in sight.
func (r *lineReader) skip(limit int64) error {
	for r.offset < limit {
		part, err := r.ReadSlice('\n')
		if r.offset += int64(len(part)); !errors.Is(err, bufio.ErrBufferFull) {
			return err
		}
	}
	return nil
}
