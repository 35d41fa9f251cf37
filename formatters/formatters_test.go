package formatters

import (
	"context"
	"errors"
	"strings"
	"testing"

	"github.com/dbg/dbg/internal/program"
	"github.com/dbg/dbg/internal/testenv"
	"github.com/dbg/dbg/internal/textio"
	"github.com/dbg/dbg/internal/types"
	"github.com/dbg/dbg/internal/value"
)

const library = `
#include <chrono>
#include <deque>
#include <forward_list>
#include <functional>
#include <list>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <unordered_set>
#include <variant>
#include <vector>
using namespace std;
struct Base { virtual ~Base() {} };
struct All : virtual Base {
  string text; u32string wide; string_view view; vector<string> strings; vector<bool> bits; deque<short> queue;
  list<int> chain; forward_list<char> single; map<int, string> tree; unordered_set<long> hashed;
  optional<wchar_t> maybe; variant<int, string> either; shared_ptr<All> shared; unique_ptr<All> owned;
  function<void()> callback; mutex lock; chrono::seconds wait; list<int>::iterator at;
  const char *narrow; char16_t units[3]; long double real; enum { A = 1, B = 2, C = 4 } flags : 3; int All::*member;
} all;
int main() {}
`

func loadType(t testing.TB, source, name string) (*program.Program, types.Type) {
	t.Helper()
	p := program.New(program.Options{})
	t.Cleanup(func() { p.Close() })
	if _, err := p.Add(testenv.Build(t, "g++ -g -std=c++17", "sample.cpp", source), 0); err != nil {
		t.Fatal(err)
	}
	found, err := p.Types(t.Context(), name)
	if len(found) != 1 {
		t.Fatalf("%s is %v: %v", name, found, err)
	}
	return p, found[0]
}

// tiled is memory that holds the same bytes over and over, so that every pointer leads somewhere.
type tiled struct {
	data   []byte
	onRead func()
}

func (m tiled) ReadMemory(p []byte, addr uint64) (int, error) {
	if m.onRead != nil {
		m.onRead()
	}
	for i := range p {
		p[i] = m.data[(addr+uint64(i))%uint64(len(m.data))]
	}
	return len(p), nil
}

func (tiled) WriteMemory([]byte, uint64) error { return errors.ErrUnsupported }

// FuzzGarbage shows library types over any bytes. The output must end, and be plain text.
func FuzzGarbage(f *testing.F) {
	p, all := loadType(f, library, "All")
	for format, seed := range []string{"\x00", "\x01", "\x1b[2J\u009b\u202e", "\x08\x00\x00\x00\x00\x00\x00\x00", "\xff\x10\x00"} {
		f.Add([]byte(seed), uint8(format))
	}
	f.Fuzz(func(t *testing.T, data []byte, n uint8) {
		if len(data) == 0 {
			return
		}
		opts := Options{Format: Format(int(n) % len(formats)), Depth: 3, PointerDepth: 1, MaxChildren: 30, MaxString: 40, Flat: n > 200}
		v, formatter := value.InMemory(tiled{data: data}, all, 0), New(p)
		out, _ := formatter.Append(nil, v, opts)
		if text := string(formatter.AppendInline(out, v, opts)); textio.Visible(text) != text || !strings.Contains(text, "member =") {
			t.Errorf("got %q", text)
		}
	})
}

func TestInterrupt(t *testing.T) {
	p, huge := loadType(t, "struct Huge { int cells[1L << 38]; } *huge; int main() { return huge->cells[0]; }", "Huge")
	ctx, cancel := context.WithCancel(t.Context())
	defer p.CancelWith(ctx)()
	reads := 0
	memory := tiled{data: []byte{7, 0, 0, 0}, onRead: func() {
		if reads++; reads == 100 {
			cancel()
		}
	}}
	out, cut := New(p).Append(nil, value.InMemory(memory, huge, 0), Options{MaxChildren: 1 << 38})
	if !cut || reads != 100 || !strings.Contains(string(out), "[99] = 7\n    ...\n") {
		t.Errorf("after %d reads, got %s", reads, out)
	}
}

// TestCapacityOptimizedOut has a vector whose elements are there, though the optimizer dropped the end of its storage.
func TestCapacityOptimizedOut(t *testing.T) {
	p, vector := loadType(t, "#include <vector>\nstd::vector<char> v; int main() {}", "std::vector<char>")
	ends := []byte{0: 16, 8: 18, 15: 0}
	v := value.FromPieces(&tiled{data: []byte("x")}, vector, value.Piece{Kind: value.Held, Bits: 128, Bytes: ends})
	if got, want := string(New(p).AppendInline(nil, v, Options{})), "size=2 {'x', 'x'}"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
