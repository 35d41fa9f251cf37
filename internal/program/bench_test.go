package program

import "testing"

const (
	python = "/usr/bin/python3.11d"
	libc   = "/lib/x86_64-linux-gnu/libc.so.6"
)

// BenchmarkFirstStop does what a breakpoint by name and a backtrace into libc ask of a fresh program.
func BenchmarkFirstStop(b *testing.B) {
	b.ReportAllocs()
	for b.Loop() {
		p := New(Options{})
		for i, path := range []string{python, "/lib64/ld-linux-x86-64.so.2", "/lib/x86_64-linux-gnu/libm.so.6", libc} {
			m := must(p.Add(path, uint64(i)*testBias))
			must(m.FunctionSites(b.Context(), "builtin_divmod", true))
		}
		for _, name := range []string{"_PyEval_EvalFrameDefault", "PyRun_StringFlags", "Py_RunMain", "_start", "__libc_start_main"} {
			s, _ := p.Symbol(name)
			for _, v := range p.ScopesAt(s.Address + 20)[0].Parameters() {
				v.Type()
			}
			p.UnwindAt(s.Address + 20)
		}
		p.Close()
	}
}
