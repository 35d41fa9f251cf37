package object

import (
	"bytes"
	"debug/elf"
	"encoding/binary"
)

// A Stub is a PLT entry: it jumps through the GOT entry at Slot to the function Name.
type Stub struct {
	Name             string // empty if the slot's relocation names no symbol
	Addr, Size, Slot uint64
	Resolver         uint64 // of an IFUNC that is bound by address
}

// StubAt decodes the PLT entry that holds addr.
func (f *File) StubAt(addr uint64) (Stub, bool) {
	s := f.LinkageSection(addr)
	if s == nil {
		return Stub{}, false
	}
	var stub Stub
	switch f.Machine {
	case elf.EM_X86_64:
		stub = amd64Stub(s, addr)
	case elf.EM_AARCH64:
		stub = arm64Stub(s, addr)
	case elf.EM_RISCV:
		stub = riscvStub(s, addr)
	}
	return stub, stub.Slot != 0 && f.nameSlot(&stub)
}

// LinkageSection returns the section of PLT entries that holds addr, or nil.
func (f *File) LinkageSection(addr uint64) *Section {
	for _, s := range f.linkage {
		if addr-s.Addr < uint64(len(s.All())) {
			return s
		}
	}
	return nil
}

var endbr64 = []byte{0xf3, 0x0f, 0x1e, 0xfa}

// amd64Stub reads `[endbr64] [bnd] jmp *slot(%rip)`.
func amd64Stub(s *Section, addr uint64) Stub {
	code, size := s.All(), uint64(16)
	if len(code) >= 8 && code[0] == 0xff && code[1] == 0x25 && code[6] == 0x66 {
		size = 8 // With no lazy binding, the jump is only padded by a two-byte nop.
	}
	start := (addr - s.Addr) / size * size
	jump := bytes.TrimPrefix(bytes.TrimPrefix(code[start:], endbr64), []byte{0xf2})
	if len(jump) < 6 || jump[0] != 0xff || jump[1] != 0x25 {
		return Stub{}
	}
	next := s.Addr + uint64(len(code)-len(jump)) + 6
	return Stub{Addr: s.Addr + start, Size: size, Slot: next + uint64(int32(binary.LittleEndian.Uint32(jump[2:])))}
}

func instruction(s *Section, addr uint64) uint32 {
	c := s.At(addr - s.Addr)
	return uint32(c.Uint(4))
}

// arm64Stub reads `[bti c] adrp x16, page; ldr x17, [x16, offset]; add; [autia1716] br x17`.
func arm64Stub(s *Section, addr uint64) Stub {
	const btiC, branchX17, nop = 0xd503245f, 0xd61f0220, 0xd503201f
	at := addr &^ 3
	if instruction(s, at) == btiC {
		at += 4
	}
	for range 6 {
		adrp, ldr := instruction(s, at), instruction(s, at+4)
		if adrp&0x9f00001f != 0x90000010 || ldr&0xffc003ff != 0xf9400211 {
			at -= 4
			continue
		}
		pages := int64(int32((adrp>>5&0x7ffff<<2|adrp>>29&3)<<11) >> 11)
		stub := Stub{Addr: at, Slot: at&^0xfff + uint64(pages<<12) + uint64(ldr>>10&0xfff)*8}
		end := at + 16
		for instruction(s, end) == branchX17 || instruction(s, end) == nop {
			end += 4
		}
		if instruction(s, at-4) == btiC {
			stub.Addr -= 4
		}
		stub.Size = end - stub.Addr
		return stub
	}
	return Stub{}
}

// riscvStub reads `auipc t3, high; ld t3, low(t3); jalr t1, t3; nop`.
func riscvStub(s *Section, addr uint64) Stub {
	at := s.Addr + (addr-s.Addr)&^15
	auipc, ld := instruction(s, at), instruction(s, at+4)
	if auipc&0xfff != 0xe17 || ld&0xfffff != 0xe3e03 {
		return Stub{}
	}
	return Stub{Addr: at, Size: 16, Slot: at + uint64(int32(auipc&^0xfff)) + uint64(int32(ld)>>20)}
}

// nameSlot finds the relocation that fills the stub's slot.
func (f *File) nameSlot(stub *Stub) bool {
	for _, name := range [...]string{".rela.plt", ".rela.iplt", ".rela.dyn"} {
		for c := f.Section(name).At(0); c.More(); {
			slot, info, addend := c.Uint(8), c.Uint(8), c.Uint(8)
			if slot != stub.Slot {
				continue
			}
			if t, i := f.Symbols(elf.SHT_DYNSYM), int(elf.R_SYM64(info)); i != 0 && i < t.len() {
				stub.Name = t.name(i)
			} else {
				stub.Resolver = addend
			}
			return true
		}
	}
	return false
}
