package core

import (
	"bytes"
	"cmp"
	"context"
	"debug/elf"
	"encoding/binary"
	"fmt"
	"io"
	"maps"
	"math"
	"path"
	"slices"
	"strings"

	"github.com/dbg/dbg/internal/regset"
	"github.com/dbg/dbg/internal/target"
)

// A Snapshot is what goes into a core file.
type Snapshot struct {
	Target target.Target
	// Memory is the program's own, without breakpoints and probes.
	Memory target.Memory
	// Current is the thread that a debugger selects on opening the file, and Signal what stopped it, if anything.
	Current target.ThreadID
	Signal  target.SignalInfo
}

const (
	// maxDumped refuses a program such as one under AddressSanitizer, whose mappings are far larger than its memory.
	maxDumped = 256 << 30
	// maxCopiedFile is the largest read-only mapping of a file that is copied, rather than left to the file.
	maxCopiedFile = 64 << 20
)

// Write makes a core file in the kernel's form. Pages of zeros are left as holes, and what cannot be read is left out.
func (s Snapshot) Write(ctx context.Context, w io.WriterAt) error {
	if cpu := s.Target.Info().CPU; cpu != target.AMD64 {
		return fmt.Errorf("core files are written only for x86-64, not for %s", cpu)
	}
	regions, err := s.Target.Regions()
	if err != nil {
		return fmt.Errorf("cannot list the mappings: %w", err)
	}
	notes, err := s.notes(regions)
	if err != nil {
		return err
	}
	var total uint64
	regions = slices.DeleteFunc(slices.Clone(regions), func(r target.Region) bool {
		left := r.Perm&target.Read == 0 || isFile(r) && r.Perm&target.Write == 0 && r.End-r.Start > maxCopiedFile
		if !left {
			total += r.End - r.Start
		}
		return left
	})
	if total > maxDumped || len(regions) >= math.MaxUint16-1 {
		return fmt.Errorf("the program has too much to dump: %d GiB in %d mappings", total>>30, len(regions))
	}
	header := elf.Header64{Type: uint16(elf.ET_CORE), Machine: uint16(elf.EM_X86_64), Version: uint32(elf.EV_CURRENT)}
	copy(header.Ident[:], elf.ELFMAG+string([]byte{byte(elf.ELFCLASS64), byte(elf.ELFDATA2LSB), byte(elf.EV_CURRENT)}))
	header.Ehsize, header.Phentsize = uint16(binary.Size(header)), uint16(binary.Size(elf.Prog64{}))
	header.Phoff = uint64(header.Ehsize)
	notesAt := header.Phoff + uint64(header.Phentsize)*uint64(1+len(regions))
	segments := []elf.Prog64{{Type: uint32(elf.PT_NOTE), Off: notesAt, Filesz: uint64(len(notes)), Align: 4}}
	at := (notesAt + uint64(len(notes)) + pageSize - 1) &^ (pageSize - 1)
	for _, r := range regions {
		size, err := s.copyRegion(ctx, io.NewOffsetWriter(w, int64(at)), r)
		if err != nil {
			return err
		} else if size > 0 {
			segments = append(segments, elf.Prog64{Type: uint32(elf.PT_LOAD), Flags: uint32(flagsOf(r.Perm)),
				Off: at, Vaddr: r.Start, Filesz: size, Memsz: size, Align: pageSize})
		}
		at += size
	}
	header.Phnum = uint16(len(segments))
	front := io.NewOffsetWriter(w, 0)
	_, err = w.WriteAt(notes, int64(notesAt))
	return cmp.Or(err, binary.Write(front, binary.LittleEndian, header), binary.Write(front, binary.LittleEndian, segments))
}

func isFile(r target.Region) bool { return strings.HasPrefix(r.Path, "/") }

func flagsOf(perm target.Perm) (flags elf.ProgFlag) {
	for bit, p := range segmentPerms {
		if perm&p != 0 {
			flags |= 1 << bit
		}
	}
	return flags
}

// copyRegion copies whole pages up to the first that cannot be read, and returns their size.
func (s Snapshot) copyRegion(ctx context.Context, w io.WriterAt, r target.Region) (size uint64, err error) {
	chunk := make([]byte, min(1<<20, r.End-r.Start))
	var zeros [pageSize]byte
	for readable := true; readable && size < r.End-r.Start; {
		if ctx.Err() != nil {
			return 0, ctx.Err()
		}
		n, unreadable := s.Memory.ReadMemory(chunk[:min(uint64(len(chunk)), r.End-r.Start-size)], r.Start+size)
		readable = unreadable == nil && n >= pageSize
		for page := range slices.Chunk(chunk[:n&^(pageSize-1)], pageSize) {
			if !bytes.Equal(page, zeros[:]) {
				if _, err := w.WriteAt(page, int64(size)); err != nil {
					return 0, err
				}
			}
			size += pageSize
		}
	}
	// The last byte is written even if it lies in a hole, so that the file reaches that far.
	if size > 0 {
		if _, err = s.Memory.ReadMemory(chunk[:1], r.Start+size-1); err == nil {
			_, err = w.WriteAt(chunk[:1], int64(size-1))
		}
	}
	return size, err
}

func appendNote(notes []byte, kind uint32, contents []byte) []byte {
	const owner = "CORE\x00"
	for _, word := range []uint32{uint32(len(owner)), uint32(len(contents)), kind} {
		notes = binary.LittleEndian.AppendUint32(notes, word)
	}
	for _, part := range [][]byte{[]byte(owner), contents} {
		notes = append(append(notes, part...), make([]byte, -len(part)&3)...)
	}
	return notes
}

func appendWords(b []byte, words ...uint64) []byte {
	b, _ = binary.Append(b, binary.LittleEndian, words)
	return b
}

func (s Snapshot) notes(regions []target.Region) (notes []byte, err error) {
	threads, err := s.Target.Threads()
	if err != nil {
		return nil, err
	}
	const processSize, processArgs = 136, processNameEnd
	info, summary := s.Target.Info(), make([]byte, processSize)
	binary.LittleEndian.PutUint32(summary[processPID:], uint32(info.PID))
	copy(summary[processName:processNameEnd-1], path.Base(info.Executable))
	copy(summary[processArgs:processSize-1], info.Executable)
	notes = appendNote(notes, noteProcess, summary)

	s.Target.PrefetchRegisters()
	if notes, err = s.appendThread(notes, s.Current, s.Signal); err != nil {
		return nil, err
	}
	for _, t := range threads {
		if t.ID == s.Current {
			continue
		}
		if notes, err = s.appendThread(notes, t.ID, target.SignalInfo{}); err != nil {
			return nil, err
		}
	}

	auxv, _ := s.Target.Auxv() // a reader can do without
	var entries []byte
	for _, tag := range slices.Sorted(maps.Keys(auxv)) {
		entries = appendWords(entries, tag, auxv[tag])
	}
	notes = appendNote(notes, noteAuxv, appendWords(entries, 0, 0))

	files := slices.DeleteFunc(slices.Clone(regions), func(r target.Region) bool { return !isFile(r) })
	ranges, paths := appendWords(nil, uint64(len(files)), pageSize), ""
	for _, r := range files {
		ranges, paths = appendWords(ranges, r.Start, r.End, r.Offset/pageSize), paths+r.Path+"\x00"
	}
	return appendNote(notes, noteFiles, append(ranges, paths...)), nil
}

// appendThread adds the general, x87 and SSE registers.
func (s Snapshot) appendThread(notes []byte, id target.ThreadID, signal target.SignalInfo) ([]byte, error) {
	const statusSize, floatSize, siginfoSize = 336, 512, 128
	status, float := make([]byte, statusSize), make([]byte, floatSize)
	binary.LittleEndian.PutUint16(status[statusSignal:], uint16(signal.Signal))
	binary.LittleEndian.PutUint32(status[statusTID:], uint32(id))
	blocks := [regset.Blocks][]byte{regset.General: status[statusRegisters:], regset.Float: float}
	for _, r := range regset.Default(target.AMD64) {
		index, found := s.Target.Registers().Index(r.Name)
		if !found && r.Group == target.System {
			continue
		} else if !found {
			return nil, fmt.Errorf("the stub does not give the register %s", r.Name)
		}
		value, err := s.Target.ReadRegister(id, index)
		if err != nil {
			return nil, err
		}
		r.Store(blocks[r.Block], append(slices.Clone(value), make([]byte, r.Size)...))
	}
	notes = appendNote(appendNote(notes, noteStatus, status), noteFloat, float)
	if signal.Signal == 0 {
		return notes, nil
	}
	detail := signal.Addr
	if signal.Code <= 0 {
		detail = uint64(uint32(signal.PID)) | uint64(signal.UID)<<32
	}
	siginfo := appendWords(make([]byte, 0, siginfoSize), uint64(signal.Signal), uint64(uint32(signal.Code)), detail)
	return appendNote(notes, noteSiginfo, siginfo[:siginfoSize]), nil
}
