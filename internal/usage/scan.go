package usage

import (
	"bufio"
	"context"
	"errors"
	"io"
	"math"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"

	"mvdan.cc/sh/v3/syntax"
)

// Scan adds up the logs in some files and folders, or with none those in the hosts' own.
func Scan(ctx context.Context, paths []string) (*Summary, error) {
	book, err := Load(ctx, paths)
	if err != nil {
		return nil, err
	}
	return book.Summary(nil), nil
}

// Load reads what Scan does, for a caller that may want only a part added up.
func Load(ctx context.Context, paths []string) (*Book, error) { return load(ctx, paths, 4<<20) }

// piece is the lines of a log that start within a range of bytes.
type piece struct {
	log        *logFile
	start, end int64

	decoded chan struct{}
	entries []entry
	lines   int
	err     error
}

// load has every core decode pieces, and takes their entries in order.
func load(ctx context.Context, paths []string, pieceSize int64) (*Book, error) {
	logs, others, err := find(paths)
	if err != nil {
		return nil, err
	}
	pieces := cut(logs, pieceSize)
	var workers sync.WaitGroup
	defer workers.Wait()
	ctx, stop := context.WithCancel(ctx)
	defer stop()

	// A worker needs one of these for each piece, which bounds how far it runs ahead, and so the memory.
	spare := make(chan []entry, runtime.GOMAXPROCS(0)+4)
	for range cap(spare) {
		spare <- nil
	}
	var taken atomic.Int64
	for range min(runtime.GOMAXPROCS(0), len(pieces)) {
		workers.Go(func() {
			lines, parser := lineReader{Reader: bufio.NewReaderSize(nil, 128<<10)}, syntax.NewParser()
			for {
				select {
				case <-ctx.Done():
					return
				case entries := <-spare:
					i := int(taken.Add(1)) - 1
					if i >= len(pieces) {
						return
					}
					pieces[i].err = pieces[i].decode(&lines, parser, entries)
					close(pieces[i].decoded)
				}
			}
		})
	}

	book, log := newBook(len(logs), others), new(reading)
	for i := range pieces {
		p := &pieces[i]
		select {
		case <-ctx.Done():
			return nil, ctx.Err()
		case <-p.decoded:
		}
		if p.err != nil && !errors.Is(p.err, io.EOF) {
			return nil, unreadable(p.err)
		}
		if p.start == 0 {
			log = book.open(p.log)
		}
		for k := range p.entries {
			log.take(&p.entries[k])
		}
		if log.lines += p.lines; p.end >= p.log.size {
			log.dropWaiting()
		}
		spare <- p.entries[:0]
		p.entries = nil
	}
	book.reconcile()
	book.close()
	return book, nil
}

func cut(logs []*logFile, size int64) []piece {
	pieces := make([]piece, 0, len(logs))
	for _, log := range logs {
		if log.marked { // offsets in the file are not those in its text
			pieces = append(pieces, piece{log: log, end: math.MaxInt64, decoded: make(chan struct{})})
			continue
		}
		for start := int64(0); start < log.size; start += size {
			pieces = append(pieces, piece{log: log, start: start, end: min(start+size, log.size), decoded: make(chan struct{})})
		}
	}
	return pieces
}

func (p *piece) decode(lines *lineReader, parser *syntax.Parser, entries []entry) error {
	file, err := p.log.open()
	if err != nil {
		return err
	}
	defer file.Close()
	lines.offset, lines.limit = max(p.start-1, 0), p.end
	var text io.Reader = io.NewSectionReader(file, lines.offset, p.log.size-lines.offset)
	if p.log.marked {
		text = unmarked(text)
	}
	if lines.Reset(text); p.start > 0 {
		err = lines.skip()
	}
	d := p.log.decoder()
	n, whole := d.taken(), d.whole
	n.detailed, n.judge.parser, n.entries = true, parser, entries
	for err == nil && lines.offset < p.end {
		var line []byte
		line, err = lines.next(whole)
		n.line++
		before := len(n.entries)
		d.decode(line)
		// The host may still be writing a last line with no ending.
		if err != nil && slices.ContainsFunc(n.entries[before:], func(e entry) bool { return e.text == notJSON }) {
			n.entries = n.entries[:before]
		}
	}
	p.entries, p.lines = n.entries, int(n.line)
	return err
}
