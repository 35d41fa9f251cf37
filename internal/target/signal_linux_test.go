package target

import (
	"testing"

	"golang.org/x/sys/unix"
)

func TestSignalNames(t *testing.T) {
	for s := Signal(1); s <= MaxSignal; s++ {
		name := s.Name()
		if want := unix.SignalName(unix.Signal(s)); want != "" && name != want {
			t.Errorf("signal %d is %s, want %s", s, name, want)
		}
		if got, err := ParseSignal(name); got != s {
			t.Errorf("ParseSignal(%s) = %d, %v; want %d", name, got, err, s)
		}
	}
	for text, want := range map[string]Signal{"usr1": 10, "11": 11, "SIGRTMAX-1": 63, "0": 0, "65": 0, "SIGNAL": 0} {
		if got, err := ParseSignal(text); got != want || (err != nil) != (want == 0) {
			t.Errorf("ParseSignal(%s) = %d, %v; want %d", text, got, err, want)
		}
	}
}
