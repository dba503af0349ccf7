package usage

import (
	"io"
	"os"

	"yomp/internal/model"
)

// Follower adds up logs while a host appends to them. Its zero value is ready for use.
type Follower struct {
	tally Tally
	logs  map[string]*followed
}

type followed struct {
	parser Parser
	offset int64
}

// Follow adds a log, unless it is followed already.
func (f *Follower) Follow(path string, parser Parser) {
	if f.logs == nil {
		f.logs = map[string]*followed{}
	}
	if f.logs[path] == nil {
		f.logs[path] = &followed{parser: parser}
	}
}

// Skip leaves out of the total all that the logs hold so far.
func (f *Follower) Skip() {
	f.Total()
	f.tally.Total = model.Tokens{}
}

// Total reads what is new. It is nil until a log has been read.
func (f *Follower) Total() *model.Tokens {
	known := false
	for path, log := range f.logs {
		log.catchUp(path, &f.tally)
		known = known || log.offset > 0
	}
	if !known {
		return nil
	}
	return new(f.tally.Total)
}

// catchUp leaves for the next call whatever it cannot read now.
func (l *followed) catchUp(path string, tally *Tally) {
	file, err := os.Open(path)
	if err != nil {
		return
	}
	defer file.Close()
	if _, err := file.Seek(l.offset, io.SeekStart); err == nil {
		consumed, _ := Read(file, l.parser, func(r Record) { tally.Add(r) })
		l.offset += consumed
	}
}
