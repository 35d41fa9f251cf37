package tests

import (
	"flag"
	"testing"
)

var (
	gdbPath  = flag.String("gdb", "gdb", "the gdb that BenchmarkPeers runs")
	lldbPath = flag.String("lldb", "lldb-19", "the lldb that BenchmarkPeers runs")
)

// BenchmarkPeers times dbg beside gdb and lldb, and reports how many times faster it is than each.
func BenchmarkPeers(b *testing.B) {
	dbg := dbgPath(b)
	for _, w := range workloads(b) {
		b.Run(w.name, func(b *testing.B) {
			for b.Loop() {
				own, memory := w.measure(b, dbg, false, w.sizes.dbg)
				b.ReportMetric(own*1e9, "ns/op")
				b.ReportMetric(memory, "MiB")
				peer := func(name, path string, size int) {
					seconds, memory := w.measure(b, path, name == "gdb", size)
					b.ReportMetric(seconds/own, "x-"+name)
					b.ReportMetric(memory, "MiB-"+name)
				}
				if peer("lldb", *lldbPath, w.sizes.lldb); w.sizes.gdb != 0 || w.sizes.dbg == 0 {
					peer("gdb", *gdbPath, w.sizes.gdb)
				}
			}
		})
	}
}

// measure returns the seconds for one unit of work, and the peak memory at the smaller size.
func (w workload) measure(b *testing.B, debugger string, isGDB bool, size int) (seconds, mebibytes float64) {
	seconds, mebibytes = w.trial(size).median(b, debugger, isGDB)
	if size != 0 {
		twice, _ := w.trial(2*size).median(b, debugger, isGDB)
		seconds = (twice - seconds) / float64(size)
	}
	return seconds, mebibytes
}
