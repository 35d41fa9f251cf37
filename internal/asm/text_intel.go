package asm

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"golang.org/x/arch/x86/x86asm"

	"github.com/dbg/dbg/internal/arch"
)

// DisassembleIntel is Disassemble with Intel's syntax on x86-64. It respells the AT&T text, since x86asm's own has the faults that textX86 mends.
func DisassembleIntel(cpu *arch.CPU, code []byte, pc uint64) Line {
	line := Disassemble(cpu, code, pc)
	if cpu != arch.X86_64 || line.Mnemonic == ".byte" {
		return line
	}
	code = code[:line.Len]
	l, _ := layoutX86(code)
	prefixes := line.Mnemonic[:strings.LastIndexByte(line.Mnemonic, ' ')+1]
	name, operands := line.Mnemonic[len(prefixes):], strings.Split(line.Operands, ", ")
	size := 0 // of the operand in memory
	if gap, _ := gapX86(code, &l); gap == "" {
		xarchMu.Lock()
		inst, _ := x86asm.Decode(code, 64)
		xarchMu.Unlock()
		name, size = intelName(name, &inst), intelSize(name, &inst, &l)
	} else if size = 16; line.Operands != "" && !strings.HasPrefix(name, "sha") {
		name, size = name[:len(name)-1], suffixSizes[name[len(name)-1]]
	}
	for i, operand := range operands {
		if l.relSize == 0 {
			operands[i] = intelOperand(operand, size)
		}
	}
	if name != "enter" {
		slices.Reverse(operands)
	}
	line.Mnemonic, line.Operands = prefixes+name, strings.Join(operands, ", ")
	return line
}

var suffixSizes = map[byte]int{'b': 1, 'w': 2, 'l': 4, 'q': 8}

func intelName(att string, inst *x86asm.Inst) string {
	name := strings.TrimSuffix(strings.ToLower(inst.Op.String()), "_xmm")
	switch {
	case att == "movabsq":
		return "movabs"
	case strings.Contains(name, "cmp") && !strings.HasPrefix(att, name) && len(att) > len(name), strings.Contains(name, "pclmul"):
		return att // The name holds the immediate.
	}
	return name
}

func intelSize(att string, inst *x86asm.Inst, l *x86Layout) int {
	if att == "fldt" || att == "fstpt" {
		return 10
	}
	if l.modrmAt == 0 && inst.MemBytes == 0 { // a string instruction
		return map[byte]int{'B': 1, 'W': 2, 'D': 4, 'Q': 8}[inst.Op.String()[len(inst.Op.String())-1]]
	}
	return inst.MemBytes
}

var sizeNames = map[int]string{
	1: "byte ptr ", 2: "word ptr ", 4: "dword ptr ", 8: "qword ptr ", 10: "tbyte ptr ", 16: "xmmword ptr ", 32: "ymmword ptr ", 64: "zmmword ptr ",
}

// attAddress matches SEGMENT:DISPLACEMENT(BASE,INDEX,SCALE){DECORATION}, of which any part may be absent.
var attAddress = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(?:%(.s:))?(-?0x\w+)?(?:\(%?(\w*)(?:,%(\w+))?(?:,(\d))?\))?( ?\{.*)?$`)
})

func intelOperand(att string, size int) string {
	att = strings.TrimPrefix(att, "*")
	parts := attAddress().FindStringSubmatch(att)
	if parts == nil || parts[2]+parts[3]+parts[4] == "" {
		return strings.TrimPrefix(strings.ReplaceAll(att, "%", ""), "$")
	}
	segment, displacement, base, index, scale, decoration := parts[1], parts[2], parts[3], parts[4], parts[5], parts[6]
	if scale != "" && scale != "1" {
		index = scale + "*" + index
	}
	terms := slices.DeleteFunc([]string{base, index, displacement}, func(term string) bool { return term == "" })
	return sizeNames[size] + segment + "[" + strings.Replace(strings.Join(terms, " + "), "+ -", "- ", 1) + "]" + strings.ReplaceAll(decoration, "%", "")
}
