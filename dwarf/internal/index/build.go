package index

import (
	"context"
	"runtime"
	"runtime/debug"
	"sync"
	"sync/atomic"
	"time"

	"github.com/dbg/dbg/dwarf/internal/die"
)

// progressInterval is also how long indexing may take before it is reported at all.
const progressInterval = 100 * time.Millisecond

// Build indexes a file on all cores. It calls progress, from the calling
// goroutine, with the bytes of .debug_info that are done.
func Build(ctx context.Context, f *die.File, progress func(done, total int64)) (*Index, error) {
	b := builder{file: f, queue: make(chan *unitIndex, 4096), seen: map[*die.File]bool{}}
	var work sync.WaitGroup
	// One goroutine inflates and cuts the section into units while the others walk those.
	work.Go(func() {
		defer close(b.queue)
		b.guard(func() { b.produce(ctx) })
	})
	for range runtime.GOMAXPROCS(0) {
		work.Go(func() {
			var s scanner
			for u := range b.queue {
				if ctx.Err() == nil {
					b.guard(func() { b.scan(&s, u) })
				}
			}
		})
	}
	finished := make(chan struct{})
	go func() {
		work.Wait()
		close(finished)
	}()

	total, reported := int64(f.Info().Len()), false
	tick := time.NewTicker(progressInterval)
	defer tick.Stop()
	for {
		select {
		case <-tick.C:
			progress(min(b.done.Load(), total-1), total)
			reported = true
		case <-finished:
			if reported {
				progress(total, total)
			}
			if ctx.Err() != nil {
				return nil, context.Cause(ctx)
			}
			return b.finish(), nil
		}
	}
}

type builder struct {
	file  *die.File
	queue chan *unitIndex
	units []*unitIndex // the producer's
	done  atomic.Int64

	mu    sync.Mutex
	seen  map[*die.File]bool // split files whose type units are taken
	extra []*unitIndex
}

// guard keeps a fault on a file that shrank under its mapping from ending the
// process, which no caller could prevent on these goroutines.
func (b *builder) guard(work func()) {
	debug.SetPanicOnFault(true)
	defer func() {
		switch r := recover().(type) {
		case nil:
		case interface{ Addr() uintptr }:
			b.file.Damaged("it was truncated while being indexed")
		default:
			b.file.Damaged("indexing failed: %v", r)
		}
	}()
	work()
}

func (b *builder) produce(ctx context.Context) {
	for _, f := range [...]*die.File{b.file, b.file.Supplement} {
		if f == nil {
			continue
		}
		for unit := range f.Units() {
			if ctx.Err() != nil {
				return
			}
			u := &unitIndex{unit: unit}
			b.units = append(b.units, u)
			b.queue <- u
		}
	}
}

func (b *builder) scan(s *scanner, u *unitIndex) {
	skeleton := u.unit
	u.unit = skeleton.Full()
	s.scan(u)
	b.done.Add(int64(skeleton.Size()))
	if u.unit == skeleton || !b.claim(u.unit.File) {
		return
	}
	for unit := range u.unit.File.Units() {
		if unit.IsType() {
			types := &unitIndex{unit: unit}
			s.scan(types)
			b.mu.Lock()
			b.extra = append(b.extra, types)
			b.mu.Unlock()
		}
	}
}

func (b *builder) claim(f *die.File) bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	first := !b.seen[f]
	b.seen[f] = true
	return first
}

func (b *builder) finish() *Index {
	x := &Index{units: append(b.units, b.extra...), inline: map[uint32]bool{}}
	for _, u := range x.units {
		for _, h := range u.inline {
			x.inline[h] = true
		}
	}
	return x
}

// Of indexes some units, on the calling goroutine.
func Of(units ...*die.Unit) *Index {
	var b builder
	var s scanner
	for _, unit := range units {
		u := &unitIndex{unit: unit.Full()}
		s.scan(u)
		b.units = append(b.units, u)
	}
	return b.finish()
}
