package gdbremote

import (
	"bytes"
	"os/exec"
	"testing"

	"github.com/dbg/dbg/internal/target"
)

// plainLink hides all but the oldest packets of a real stub.
type plainLink struct{ link }

func (l plainLink) exchange(packet []byte) ([]byte, error) {
	if bytes.HasPrefix(packet, []byte("qXfer:auxv")) || bytes.IndexByte([]byte("qQvXxpP"), packet[0]) < 0 {
		return l.link.exchange(packet)
	}
	if bytes.HasPrefix(packet, []byte("qSupported")) {
		return []byte("qXfer:auxv:read+"), nil
	}
	return nil, nil
}

// plainStub is gdbserver with acknowledgements, and without XML, vCont, a library list or an adjusted PC.
var plainStub = stubKind{"plain", "gcc", func(t testing.TB, path, mode string, opts Options) (target.Target, error) {
	conn := must(startCommand(exec.Command("gdbserver", "--once", "--no-startup-with-shell", "-", path, mode), nil))
	opts.CPU = target.AMD64
	return connect(t.Context(), plainLink{newStreamLink(conn, opts)}, opts, false)
}}
