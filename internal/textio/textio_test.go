package textio

import (
	"errors"
	"io"
	"os"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
)

func TestVisible(t *testing.T) {
	for text, want := range map[string]string{
		"größe\t1\n":         "größe\t1\n",
		"\x1b[2J\r\x7f":      `\x1b[2J\x0d\x7f`,
		"\u009b\u202e\u2028": `\u009b\u202e\u2028`,
		"caf\xe9 \ufffd!":    `caf\xe9 ` + "\ufffd!",
	} {
		if got := Visible(text); got != want {
			t.Errorf("Visible(%q) = %q, want %q", text, got, want)
		}
		if got := string(EscapeTail([]byte("\x1b"+text), 1)); got != "\x1b"+want {
			t.Errorf("EscapeTail(%q) = %q", text, got)
		}
	}
}

func TestPiecesEndBetweenCharacters(t *testing.T) {
	var pieces []string
	w := Pieces(func(text string) { pieces = append(pieces, text) })
	for _, part := range []string{"a\xe2", "\x82", "\xacb\xff", "é"} {
		w.Write([]byte(part))
	}
	if want := []string{"a", "€b\xff", "é"}; !slices.Equal(pieces, want) {
		t.Errorf("got %q, want %q", pieces, want)
	}
}

func allLines(r io.Reader) (lines []string, err error) {
	for next := Lines(r); ; {
		line, err := next()
		if err != nil {
			return lines, err
		}
		lines = append(lines, line)
	}
}

func TestLines(t *testing.T) {
	for _, text := range []string{
		"é\n\nb\n", "é\r\n\r\nb", "\ufeffé\r\rb\r", "\xff\xfe\xe9\x00\r\x00\n\x00\n\x00b\x00", "\xfe\xff\x00\xe9\x00\n\x00\n\x00b",
	} {
		for _, r := range []io.Reader{strings.NewReader(text), iotest.OneByteReader(strings.NewReader(text))} {
			if got, err := allLines(r); err != io.EOF || !slices.Equal(got, []string{"é", "", "b"}) {
				t.Errorf("%q gives %q, %v", text, got, err)
			}
		}
	}
	if _, err := allLines(strings.NewReader("r\x00u\x00")); err != ErrBinary {
		t.Errorf("for a NUL: %v", err)
	}
}

func TestLinesDoesNotWaitForMore(t *testing.T) {
	if line, err := Lines(io.MultiReader(strings.NewReader("c\r"), readerThatFails{t}))(); line != "c" || err != nil {
		t.Errorf("got %q, %v", line, err)
	}
}

type readerThatFails struct{ t *testing.T }

func (r readerThatFails) Read([]byte) (int, error) {
	r.t.Error("it read beyond the line")
	return 0, io.EOF
}

func TestWriteFileIsAllOrNothing(t *testing.T) {
	t.Chdir(t.TempDir())
	if err := errors.Join(os.WriteFile("kept", []byte("old"), 0o640), os.Symlink("kept", "link")); err != nil {
		t.Fatal(err)
	}
	check := func(want string) {
		t.Helper()
		data, _ := os.ReadFile("kept")
		entries, _ := os.ReadDir(".")
		if info, _ := os.Stat("kept"); string(data) != want || len(entries) != 2 || info.Mode() != 0o640 {
			t.Errorf("the file has %q and mode %v, in a folder of %v", data, info.Mode(), entries)
		}
	}
	if WriteFile("link", 0o666, func(f *os.File) error { f.WriteString("ha"); return errors.New("the disk is full") }) == nil {
		t.Error("the failure was lost")
	}
	check("old")
	if err := WriteBytes("link", []byte("new")); err != nil {
		t.Error(err)
	}
	check("new")
}
