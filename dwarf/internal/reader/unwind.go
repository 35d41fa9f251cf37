package reader

import (
	"debug/elf"
	"errors"

	"github.com/dbg/dbg/dwarf/internal/cfi"
	"github.com/dbg/dbg/dwarf/internal/object"
	"github.com/dbg/dbg/internal/debuginfo"
)

// description finds the FDE for pc, in .eh_frame or else in .debug_frame.
func (f *File) description(pc Addr) (cfi.FDE, bool) {
	if f.elf.Abandoned() {
		return cfi.FDE{}, false
	}
	for i, open := range [...]func(*File) *cfi.Table{(*File).ehFrame, (*File).debugFrame} {
		if len(f.frames) == i {
			f.frames = append(f.frames, open(f))
		}
		fde, ok := f.frames[i].Find(uint64(pc))
		if f.frames[i] != nil && f.frames[i].Malformed {
			f.elf.Damaged("part of its call frame information is malformed")
		}
		if ok {
			return fde, true
		}
	}
	return cfi.FDE{}, false
}

// UnwindAt returns the call frame information for pc.
func (f *File) UnwindAt(pc Addr) (debuginfo.UnwindRow, bool) {
	fde, ok := f.description(pc)
	if !ok {
		return debuginfo.UnwindRow{}, false
	}
	row, ok := fde.RowAt(uint64(pc))
	if !ok && row.CFA.Kind != debuginfo.RuleUndefined {
		f.elf.Damaged("the call frame information for %#x is malformed", fde.Low)
	}
	return row, ok
}

func (f *File) ehFrame() *cfi.Table {
	for _, p := range f.elf.Segments {
		if p.Type != elf.PT_GNU_EH_FRAME {
			continue
		}
		if t := cfi.FromHeader(p.Vaddr, f.elf.Loaded); t != nil {
			return t
		}
		f.elf.Damaged("section .eh_frame_hdr is malformed")
	}
	if s := f.elf.Section(".eh_frame"); s != nil {
		return cfi.EHFrame(s.All(), s.Addr)
	}
	return nil
}

func (f *File) debugFrame() *cfi.Table {
	f.debug()
	for _, obj := range [...]*object.File{f.elf, f.separate} {
		if obj != nil && obj.Section(".debug_frame") != nil {
			return cfi.DebugFrame(obj.Section(".debug_frame").All(), f.elf.IsCode)
		}
	}
	return nil
}

// LandingPads lists where exceptions enter the code that pc's call frame information covers.
func (f *File) LandingPads(pc Addr) (pads []Addr, err error) {
	fde, found := f.description(pc)
	if !found {
		return nil, nil
	}
	addrs, ok := fde.LandingPads(f.elf.Loaded)
	if !ok {
		return nil, errors.New("the function's exception table is malformed")
	}
	for _, addr := range addrs {
		pads = append(pads, Addr(addr))
	}
	return pads, nil
}
