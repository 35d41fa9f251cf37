// Package line runs DWARF line programs, versions 2 to 5.
//
// A malformed program gives the sequences before the damage, and an error.
// Results are never changed, and do not point into the file.
package line

import (
	"cmp"
	"errors"
	"math"
	"path"
	"slices"
	"sort"
	"strings"

	"github.com/dbg/dbg/dwarf/internal/cursor"
	"github.com/dbg/dbg/dwarf/internal/die"
)

var errMalformed = errors.New("its program in .debug_line is malformed")

// Both are far above what the largest units have, and keep a table under a gigabyte.
const maxFiles, maxRows = 1 << 20, 1 << 23

// A Program is the header of a line program, with its instructions yet to run.
type Program struct {
	compDir string
	dirs    []string
	files   []file

	code                []byte
	minLength           uint64
	statement           bool
	lineBase, lineRange int
	operandCounts       []byte
}

type file struct {
	name string
	dir  uint64
	md5  *[16]byte // in the mapped file
	path string    // once asked for
}

// Read decodes the header of a unit's line program. It has no files if the unit has no program.
func Read(u *die.Unit, compDir string) (*Program, error) {
	p := &Program{compDir: compDir}
	section, offset, ok := u.LineProgram()
	if !ok {
		return p, nil
	}
	outer := section.At(offset)
	length, offsetSize := outer.Length()
	c := cursor.New(outer.Bytes(length), 0)
	enc := die.Encoding{Version: int(c.Uint(2)), OffsetSize: offsetSize, AddrSize: u.AddrSize}
	if enc.Version >= 5 {
		c.Bytes(2) // the sizes of addresses and segments
	}
	headerLength := c.Uint(offsetSize)
	body := c
	body.Bytes(headerLength)
	p.minLength = uint64(c.Byte())
	if enc.Version >= 4 {
		c.Byte() // operations in an instruction, for VLIW machines
	}
	p.statement, p.lineBase, p.lineRange = c.Byte() != 0, int(c.Int(1)), int(c.Byte())
	p.operandCounts = c.Bytes(uint64(c.Byte()) - 1)
	if enc.Version >= 5 {
		for _, dir := range readEntries(&c, u.Skeleton(), enc) {
			p.dirs = append(p.dirs, dir.name)
		}
		p.files = readEntries(&c, u.Skeleton(), enc)
	} else {
		p.readClassicTables(&c)
	}
	if c.Failed || body.Failed || p.lineRange == 0 || enc.Version < 2 || enc.Version > 5 {
		return &Program{}, errMalformed
	}
	p.code = body.Data[body.Pos:]
	return p, nil
}

func (p *Program) readClassicTables(c *cursor.Cursor) {
	p.dirs, p.files = []string{""}, []file{{}} // Both count from 1.
	for dir := c.CString(); dir != "" && len(p.dirs) < maxFiles; dir = c.CString() {
		p.dirs = append(p.dirs, dir)
	}
	for name := c.CString(); name != "" && len(p.files) < maxFiles; name = c.CString() {
		p.files = append(p.files, file{name: name, dir: c.ULEB()})
		c.ULEB() // time
		c.ULEB() // size
	}
}

func readEntries(c *cursor.Cursor, u *die.Unit, enc die.Encoding) []file {
	const contentPath, contentDirectory, contentMD5 = 1, 2, 5
	formats := make([][2]uint64, c.Byte())
	for i := range formats {
		formats[i] = [2]uint64{c.ULEB(), c.ULEB()}
	}
	count := c.ULEB()
	if count > min(uint64(len(c.Data)-c.Pos), maxFiles) {
		c.Fail()
		return nil
	}
	entries := make([]file, count)
	for i := range entries {
		for _, format := range formats {
			switch v := u.ReadValue(c, die.Form(format[1]), enc); format[0] {
			case contentPath:
				entries[i].name = v.String()
			case contentDirectory:
				entries[i].dir = v.Uint()
			case contentMD5:
				if sum, _ := v.Block(); len(sum) == 16 {
					entries[i].md5 = (*[16]byte)(sum)
				}
			}
		}
	}
	return entries
}

// Size is the length of the instructions, in bytes.
func (p *Program) Size() uint64 { return uint64(len(p.code)) }

// FileCount bounds the numbers of the files.
func (p *Program) FileCount() int { return len(p.files) }

// Named lists the numbers of the files whose last path element is base.
func (p *Program) Named(base string) (numbers []uint32) {
	for i, f := range p.files {
		if dir, ok := strings.CutSuffix(f.name, base); ok && (dir == "" || dir[len(dir)-1] == '/') {
			numbers = append(numbers, uint32(i))
		}
	}
	return numbers
}

// File returns the path of a file, by number, or "". It is not safe for concurrent use.
func (p *Program) File(n uint64) string {
	if n >= uint64(len(p.files)) || p.files[n].name == "" {
		return ""
	}
	f := &p.files[n]
	if f.path == "" {
		name := f.name
		if !path.IsAbs(name) && f.dir < uint64(len(p.dirs)) {
			name = path.Join(p.dirs[f.dir], name)
		}
		// Directory 0 of DWARF 5 is the compilation's, and may itself be relative.
		if !path.IsAbs(name) && (f.dir != 0 || len(p.dirs) == 0 || p.dirs[0] == "") {
			name = path.Join(p.compDir, name)
		}
		f.path = strings.Clone(path.Clean(name))
	}
	return f.path
}

// MD5 returns the checksum of a file, by number. Zeros stand for none in a table where only some files have one.
func (p *Program) MD5(n uint32) (sum [16]byte, ok bool) {
	if recorded := p.files[n].md5; recorded != nil {
		sum = *recorded
	}
	return sum, sum != [16]byte{}
}

// A Row gives the source position of the code from Address up to the next row's.
type Row struct {
	Address    uint64
	File, Line uint32
	Column     uint16
	Statement  bool
	Body       bool // the prologue ends here
	End        bool // only marks the end of a sequence
}

// Standard and extended opcodes, DWARF 5 section 7.22.
const (
	opExtended       = 0
	opCopy           = 1
	opAdvancePC      = 2
	opAdvanceLine    = 3
	opSetFile        = 4
	opSetColumn      = 5
	opNegateStmt     = 6
	opConstAddPC     = 8
	opFixedAdvancePC = 9
	opPrologueEnd    = 10

	opEndSequence = 1
	opSetAddress  = 2
)

// Run returns the rows in the order of the program.
func (p *Program) Run() ([]Row, error) {
	rows := make([]Row, 0, min(len(p.code)/6, maxRows))
	initial := Row{File: 1, Line: 1, Statement: p.statement}
	row, opcodeBase := initial, len(p.operandCounts)+1
	c := cursor.New(p.code, 0)
	for c.More() && len(rows) < maxRows {
		op := int(c.Byte())
		if op >= opcodeBase {
			row.Address += uint64((op-opcodeBase)/p.lineRange) * p.minLength
			row.Line += uint32(p.lineBase + (op-opcodeBase)%p.lineRange)
			op = opCopy
		}
		switch op {
		case opCopy:
			rows = append(rows, row)
			row.Body = false
		case opExtended:
			switch operands := c.Block(); {
			case len(operands) == 0:
			case operands[0] == opSetAddress:
				row.Address = cursor.Uint(operands[1:])
			case operands[0] == opEndSequence:
				row.End = true
				rows, row = append(rows, row), initial
			}
		case opAdvancePC:
			row.Address += c.ULEB() * p.minLength
		case opAdvanceLine:
			row.Line += uint32(c.SLEB())
		case opSetFile:
			row.File = uint32(c.ULEB())
		case opSetColumn:
			row.Column = uint16(min(c.ULEB(), math.MaxUint16))
		case opNegateStmt:
			row.Statement = !row.Statement
		case opConstAddPC:
			row.Address += uint64((255-opcodeBase)/p.lineRange) * p.minLength
		case opFixedAdvancePC:
			row.Address += c.Uint(2)
		case opPrologueEnd:
			row.Body = true
		default:
			for range p.operandCounts[op-1] {
				c.ULEB()
			}
		}
	}
	if c.Failed || len(rows) > 0 && !rows[len(rows)-1].End {
		return rows, errMalformed
	}
	return rows, nil
}

// A Table is sequences of rows in address order. Each has rising addresses, and ends in an End row.
type Table [][]Row

// NewTable sorts rows into sequences, and drops those that do not start in code.
func NewTable(rows []Row, isCode func(uint64) bool) Table {
	byAddress := func(a, b Row) int { return cmp.Compare(a.Address, b.Address) }
	var t Table
	start := 0
	for i := range rows {
		if !rows[i].End {
			continue
		}
		if seq := rows[start : i+1]; seq[0].Address < rows[i].Address && isCode(seq[0].Address) && slices.IsSortedFunc(seq, byAddress) {
			t = append(t, seq)
		}
		start = i + 1
	}
	slices.SortStableFunc(t, func(a, b []Row) int { return byAddress(a[0], b[0]) })
	return t
}

// Find returns the rows at the last address up to pc, and the rest of their sequence.
func (t Table) Find(pc uint64) (group, rest []Row) {
	n := sort.Search(len(t), func(i int) bool { return t[i][0].Address > pc }) - 1
	if n < 0 {
		return nil, nil
	}
	seq := t[n]
	end := sort.Search(len(seq), func(i int) bool { return seq[i].Address > pc })
	if end == len(seq) {
		return nil, nil
	}
	start := end - 1
	for start > 0 && seq[start-1].Address == seq[start].Address {
		start--
	}
	return seq[start:end], seq[end:]
}
