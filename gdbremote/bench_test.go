package gdbremote

import (
	"runtime"
	"testing"

	"github.com/dbg/dbg/gdbremote/stub"
	"github.com/dbg/dbg/internal/target"
)

var onCallerThread = stubKind{"dbg-caller-thread", "gcc", func(t testing.TB, path, mode string, opts Options) (target.Target, error) {
	runtime.LockOSThread()
	t.Cleanup(runtime.UnlockOSThread)
	return Launch(t.Context(), stub.Program{Path: path, Args: []string{mode}, CallerThread: true}, opts)
}}

func BenchmarkResume(b *testing.B) {
	for _, kind := range append([]stubKind{onCallerThread}, nativeStubs...) {
		for name, once := range map[string]func(*session, target.ThreadID){
			"hit": func(s *session, _ target.ThreadID) { must(s.Resume(b.Context(), everyone)) },
			"step": func(s *session, id target.ThreadID) {
				must(s.Resume(b.Context(), with(target.Action{Thread: id, Step: true})))
			},
			"call": func(s *session, id target.ThreadID) { s.call(id, "clobber", 1) },
		} {
			b.Run(name+"/"+kind.name, func(b *testing.B) {
				s := start(b, kind, "spin")
				id := s.runTo("hit")
				for b.Loop() {
					once(s, id)
				}
			})
		}
	}
}

func BenchmarkLaunch(b *testing.B) {
	for b.Loop() {
		start(b, onCallerThread, "status").Close()
	}
}

func BenchmarkManyThreads(b *testing.B) {
	for b.Loop() {
		s := start(b, onCallerThread, "crowd")
		s.runTo("ready")
		if s.PrefetchRegisters(); len(must(s.Threads())) != 1601 {
			b.Fatal("threads are missing")
		}
		s.Close()
	}
}
