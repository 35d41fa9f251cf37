package object

import (
	"bytes"
	"debug/elf"
	"encoding/binary"
	"fmt"
	"io"
	"math"
	"strings"
	"sync"
	"sync/atomic"
	"unsafe"

	"github.com/klauspost/compress/zlib"
	"github.com/klauspost/compress/zstd"
	"golang.org/x/sys/unix"

	"github.com/dbg/dbg/dwarf/internal/cursor"
)

// A Section is an ELF section. A compressed one is inflated only as far as it
// is read: a backtrace through libc needs the first few units, and not all.
// The methods treat a nil section as an empty one.
type Section struct {
	elf.SectionHeader // Size is that of the inflated contents

	file   *File
	stored []byte
	method elf.CompressionType // 0 if stored is the contents

	ready  atomic.Uint64 // how much of out is filled
	mu     sync.Mutex
	out    []byte // mapped, so that it never moves and the collector does not count it
	stream io.Reader
	failed bool

	suspect atomic.Bool // a string in it was too long
}

const (
	inflateStep = 32 << 10
	// Debug information shrinks by about 15 times at best. A file that claims far more is a bomb.
	maxRatio, anyRatioSize = 32, 16 << 20
	// The names of nested templates shrink far more, and cost nothing beyond their bytes.
	anyRatioStrings = 512 << 20
	// Once a string is too long the rest are doubted too, or each of millions of names would be scanned that far.
	maxString, maxSuspectString = 4 << 20, 1 << 10
)

func newSection(f *File, h elf.SectionHeader) *Section {
	s := &Section{SectionHeader: h, file: f}
	if h.Type == elf.SHT_NOBITS || h.Type == elf.SHT_NULL {
		return s
	}
	s.stored = f.Slice(h.Offset, h.FileSize)
	if uint64(len(s.stored)) < h.FileSize {
		f.Damaged("section %s is cut off", h.Name)
	}
	switch {
	case h.Flags&elf.SHF_COMPRESSED != 0 && len(s.stored) >= 24:
		s.method, s.Size = elf.CompressionType(binary.LittleEndian.Uint32(s.stored)), binary.LittleEndian.Uint64(s.stored[8:])
		s.stored = s.stored[24:]
	case strings.HasPrefix(h.Name, ".zdebug") && len(s.stored) >= 12 && string(s.stored[:4]) == "ZLIB":
		s.Name = ".debug" + strings.TrimPrefix(h.Name, ".zdebug")
		s.method, s.Size = elf.COMPRESS_ZLIB, binary.BigEndian.Uint64(s.stored[4:])
		s.stored = s.stored[12:]
	}
	if s.method != 0 {
		f.compressed = min(f.compressed+uint64(len(s.stored)), uint64(len(f.Data)))
	}
	return s
}

// inflationLimit bounds all that a file's compressed sections may hold together.
func (f *File) inflationLimit() uint64 { return anyRatioSize + maxRatio*f.compressed }

// allowance is how much of the section does not count toward that limit.
func (s *Section) allowance() uint64 {
	if strings.TrimSuffix(s.Name, ".dwo") == ".debug_str" {
		return anyRatioStrings
	}
	return 0
}

// Len returns the size of the contents.
func (s *Section) Len() uint64 {
	switch {
	case s == nil:
		return 0
	case s.method == 0:
		return uint64(len(s.stored))
	}
	return min(s.Size, s.file.inflationLimit()+s.allowance())
}

// Compressed reports whether reading the section means inflating it.
func (s *Section) Compressed() bool { return s != nil && s.method != 0 }

// All returns the whole contents.
func (s *Section) All() []byte { return s.Prefix(math.MaxUint64) }

// At returns a cursor at an offset.
func (s *Section) At(offset uint64) cursor.Cursor {
	if !s.Compressed() {
		return cursor.New(s.Prefix(0), offset)
	}
	return cursor.Over(s, offset)
}

// StringAt returns the string at an offset, in place.
func (s *Section) StringAt(offset uint64) string {
	if s == nil {
		return ""
	}
	limit := uint64(maxString)
	if s.suspect.Load() {
		limit = maxSuspectString
	}
	// Asking for little at first keeps a compressed section from being inflated far ahead.
	for _, want := range [...]uint64{maxSuspectString, limit} {
		data := s.Prefix(offset + want)
		if offset >= uint64(len(data)) {
			s.file.Damaged("a name lies outside section %s", s.Name)
			return ""
		}
		data = data[offset:min(offset+limit, uint64(len(data)))]
		if n := bytes.IndexByte(data, 0); n >= 0 {
			return unsafe.String(&data[0], n)
		}
	}
	if !s.suspect.Swap(true) {
		s.file.Damaged("a name in section %s does not end", s.Name)
	}
	return ""
}

// Prefix returns at least the first n bytes, or all that can be had.
func (s *Section) Prefix(n uint64) []byte {
	switch {
	case s == nil:
		return nil
	case s.method == 0:
		return s.stored
	}
	n = min(n, s.Size)
	// The lock is dropped between steps, so a reader of the front does not wait for one of the end.
	for s.ready.Load() < n && s.inflate(n) {
	}
	if ready := s.ready.Load(); ready > 0 {
		return s.out[:ready]
	}
	return nil
}

// inflate takes one step toward n bytes, and reports whether another may follow.
func (s *Section) inflate(n uint64) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	ready := s.ready.Load()
	if ready >= n || s.failed {
		return false
	}
	var err error
	if s.stream == nil {
		err = s.openStream()
	}
	if err == nil {
		var got int
		got, err = io.ReadFull(s.stream, s.out[ready:min(ready+inflateStep, s.Size)])
		ready = s.ready.Add(uint64(got))
	}
	if err != nil {
		s.failed = true
		s.file.Damaged("cannot inflate section %s: %v", s.Name, err)
	}
	if err != nil || ready == s.Size {
		s.stream = nil
	}
	return err == nil
}

func (s *Section) openStream() (err error) {
	counted := s.Size - min(s.Size, s.allowance())
	if limit := s.file.inflationLimit(); counted > limit || s.file.inflated.Add(counted) > limit {
		return fmt.Errorf("its stated size of %d bytes is implausible", s.Size)
	}
	switch s.method {
	case elf.COMPRESS_ZLIB:
		s.stream, err = zlib.NewReader(bytes.NewReader(s.stored))
	case elf.COMPRESS_ZSTD:
		// With no concurrency the decoder starts no goroutine, and needs no closing.
		s.stream, err = zstd.NewReader(bytes.NewReader(s.stored), zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(1<<27))
	default:
		err = fmt.Errorf("unknown compression method %d", s.method)
	}
	if err == nil {
		s.out, err = unix.Mmap(-1, 0, int(s.Size), unix.PROT_READ|unix.PROT_WRITE, unix.MAP_PRIVATE|unix.MAP_ANON)
	}
	return err
}

func (s *Section) release() error {
	out := s.out
	s.ready.Store(0)
	s.stored, s.out, s.stream, s.method = nil, nil, nil, 0
	if out == nil {
		return nil
	}
	return unix.Munmap(out)
}
