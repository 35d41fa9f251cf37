package emit

import (
	"encoding/binary"
	"slices"

	"github.com/dbg/dbg/compiler/internal/mir"
	"github.com/dbg/dbg/internal/arch"
	"github.com/dbg/dbg/internal/ir"
)

// Pointer encodings (DW_EH_PE_*) and call frame instructions (DW_CFA_*).
const (
	peAbsolute = 0x00
	peULEB128  = 0x01
	peRelative = 0x1c // 64 bits, since with 32 libgcc ignores a function at a multiple of 4 GiB
	peOmitted  = 0xff

	cfaAdvanceLoc4     = 0x04
	cfaOffsetExtended  = 0x05
	cfaRestoreExtended = 0x06
	cfaDefCFA          = 0x0c
)

// A callSite is a call, with the landing pad that it unwinds to, if any.
type callSite struct {
	start, end int
	landing    *mir.Landing
	pad        *int // its offset
}

func (f *Func) catches() bool {
	return slices.ContainsFunc(f.sites, func(s callSite) bool { return s.landing != nil })
}

// Catches reports whether any function has a landing pad.
func (s *Section) Catches() bool {
	return slices.ContainsFunc(s.Funcs, func(f Func) bool { return f.catches() })
}

// AddEHFrame appends the tables that let the program's unwinder pass through
// the functions, and returns the offset of their .eh_frame. The personality
// routine is needed only if the section Catches.
func (s *Section) AddEHFrame(cpu *arch.CPU, personality *ir.Symbol) int {
	tables := make([]int, len(s.Funcs))
	for i := range s.Funcs {
		if f := &s.Funcs[i]; f.catches() {
			tables[i] = len(s.Code)
			s.addExceptionTable(f)
		}
	}
	s.pad(8)
	cie := len(s.Code)
	s.record(func() {
		returnColumn := cpu.RA
		if returnColumn == arch.NoReg {
			returnColumn = cpu.PC
		}
		s.Code = append(s.Code, "\x00\x00\x00\x00\x01zPLR\x00"...) // a CIE, its version and augmentation
		const codeAlign, dataAlign, augmentationSize = 1, 0x78, 11 // 0x78 is -8
		s.Code = append(s.Code, codeAlign, dataAlign, byte(returnColumn), augmentationSize, peAbsolute)
		s.address(personality)
		s.Code = append(s.Code, peRelative, peRelative)
	})
	for i, f := range s.Funcs {
		s.record(func() {
			s.word(len(s.Code) - cie)
			s.quad(f.Offset - len(s.Code))
			s.quad(f.Size)
			if s.Code = append(s.Code, 8); tables[i] == 0 {
				s.quad(0)
			} else {
				s.quad(tables[i] - len(s.Code))
			}
			s.addRules(f.Unwind)
		})
	}
	s.word(0)
	return cie
}

func (s *Section) word(n int) { s.Code = binary.LittleEndian.AppendUint32(s.Code, uint32(n)) }
func (s *Section) quad(n int) { s.Code = binary.LittleEndian.AppendUint64(s.Code, uint64(n)) }

// record appends what body does, padded and with its length in front.
func (s *Section) record(body func()) {
	start := len(s.Code)
	s.word(0)
	body()
	s.pad(8)
	binary.LittleEndian.PutUint32(s.Code[start:], uint32(len(s.Code)-start-4))
}

func uleb(code []byte, numbers ...int) []byte {
	for _, n := range numbers {
		code = binary.AppendUvarint(code, uint64(n))
	}
	return code
}

func sleb(code []byte, n int) []byte {
	for ; n < -64 || n > 63; n >>= 7 {
		code = append(code, byte(n)|0x80)
	}
	return append(code, byte(n)&0x7f)
}

// addRules appends call frame instructions. Of two rows' saved registers, one list starts the other.
func (s *Section) addRules(rows []UnwindRow) {
	previous := UnwindRow{Low: rows[0].Low}
	for _, row := range rows {
		s.Code = append(s.Code, cfaAdvanceLoc4)
		s.word(row.Low - previous.Low)
		s.Code = uleb(s.Code, cfaDefCFA, int(row.CFA), int(row.CFAOffset))
		common := min(len(row.Saved), len(previous.Saved))
		for _, r := range row.Saved[common:] {
			s.Code = uleb(s.Code, cfaOffsetExtended, int(r.Reg), int(-r.Offset/arch.WordSize))
		}
		for _, r := range previous.Saved[common:] {
			s.Code = uleb(s.Code, cfaRestoreExtended, int(r.Reg))
		}
		previous = row
	}
}

// addExceptionTable appends the language-specific data that the C++ personality
// routine reads: call sites, chains of actions, and types in reverse.
func (s *Section) addExceptionTable(f *Func) {
	var sites, actions []byte
	for _, site := range f.sites {
		pad, action := 0, 0
		if l := site.landing; l != nil {
			if pad = *site.pad - f.Offset; l.Count > 0 {
				action = len(actions) + 1
				for i := range l.Count {
					actions = append(sleb(actions, l.First+i+1), 1) // the next action follows at once
				}
				if l.Cleanup {
					actions = append(actions, 0, 1)
				}
				actions[len(actions)-1] = 0
			}
		}
		sites = uleb(sites, site.start-f.Offset, site.end-site.start, pad, action)
	}
	body := slices.Concat(uleb(nil, peULEB128, len(sites)), sites, actions)
	s.Code = append(s.Code, peOmitted, peAbsolute)
	s.Code = append(uleb(s.Code, len(body)+len(f.types)*arch.WordSize), body...)
	for _, t := range slices.Backward(f.types) {
		s.address(t)
	}
}
