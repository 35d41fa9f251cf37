package terminal

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/creack/pty"
)

func TestHistorySurvivesDamageAndEditors(t *testing.T) {
	for _, saved := range []string{
		"p é\nbt\n", "p é\nbt", "\ufeffp é\r\n\r\n  bt \r\n", "\xff\xfep\x00 \x00\xe9\x00\n\x00b\x00t\x00",
		"# note\np é\n\x00\x00\x00\x1b[2J\xff\n\x00bt", strings.Repeat("x", 2*historyTail) + "\np é\nbt\n",
	} {
		path := filepath.Join(t.TempDir(), "history")
		if err := os.WriteFile(path, []byte(saved), 0o600); err != nil {
			t.Fatal(err)
		}
		loadHistory(path)
		saveHistory(path, "run")
		if got := loadHistory(path); !slices.Equal(got, []string{"p é", "bt", "run"}) {
			t.Errorf("%.40q gives %.40q", saved, got)
		}
	}
}

func TestProgressLineIsReplaced(t *testing.T) {
	t.Setenv("TERM", "xterm")
	screen, device, err := pty.Open()
	if err != nil {
		t.Fatal(err)
	}
	defer screen.Close()
	pty.Setsize(device, &pty.Winsize{Rows: 24, Cols: 12})
	defer func(stdout *os.File) { os.Stdout = stdout }(os.Stdout)
	os.Stdout = device

	term := new(Terminal)
	term.Progress("Indexing größe: 5%")
	term.Progress("50%")
	fmt.Fprintln(term.Writer(device), "done")
	term.Progress("")
	device.Close()
	if got, _ := io.ReadAll(screen); string(got) != "Indexing gr\r\x1b[K50%\r\x1b[Kdone\r\n" {
		t.Errorf("the screen got %q", got)
	}
}
