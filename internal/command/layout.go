package command

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/dbg/dbg/internal/types"
)

// A layout is where the parts of a record lie, as gdb's ptype/o shows it.
type layout struct {
	Name   string `json:"name"`
	Offset int64  `json:"offset"`
	Size   int64  `json:"size"`
	// A bit-field has Bits bits, from bit Bit of the byte at Offset.
	Bit   int64    `json:"bit,omitempty"`
	Bits  int64    `json:"bits,omitempty"`
	Parts []layout `json:"parts,omitempty"`
	// VirtualBases have no fixed place.
	VirtualBases []string `json:"virtual_bases,omitempty"`
	// open says that not all of the record's bytes are accounted for.
	open bool
}

func layoutOf(r *types.Record) *layout {
	l, budget := &layout{Name: strings.TrimSpace(r.Tag.String() + " " + r.QualifiedName()), Size: r.Body().Size}, 10_000
	l.fill(r, 0, &budget)
	return l
}

// fill adds the parts of t, if that is a record. Nested records can have very many, so there is a budget.
func (l *layout) fill(t types.Type, depth int, budget *int) {
	r := types.As[*types.Record](t)
	if r == nil || r.Body() == nil || depth > 8 || *budget < 0 {
		return
	}
	body := r.Body()
	add := func(part layout, t types.Type) {
		*budget--
		part.Size, _ = types.Sizeof(t)
		part.fill(t, depth+1, budget)
		l.Parts, l.open = append(l.Parts, part), l.open || part.open
	}
	for _, base := range body.Bases {
		if base.Virtual {
			l.VirtualBases, l.open = append(l.VirtualBases, base.Type.String()), true
		} else {
			add(layout{Name: "base " + base.Type.String(), Offset: l.Offset + base.Offset}, base.Type)
		}
	}
	for _, f := range body.Fields {
		add(layout{Name: types.Declare(f.Type, f.Name), Offset: l.Offset + f.Offset, Bit: f.BitOffset, Bits: f.BitSize}, f.Type)
	}
	l.open = l.open || body.Variants != nil
	slices.SortStableFunc(l.Parts, func(a, b layout) int { return cmp.Compare(a.Offset, b.Offset) })
}

func (l *layout) print(p *printer) {
	p.line("/* offset      |    size */")
	l.printPart(p, "  ")
}

func (l *layout) printPart(p *printer, indent string) {
	const margin = len("/* offset      |    size */")
	if l.Bits != 0 {
		p.printf("/* %6d:%2d   | %7d */", l.Offset, l.Bit, l.Size)
		p.name(fmt.Sprint(indent, l.Name, " : ", l.Bits))
	} else {
		p.printf("/* %6d      | %7d */", l.Offset, l.Size)
		p.name(indent + l.Name)
	}
	if len(l.Parts)+len(l.VirtualBases) == 0 {
		p.line(";")
		return
	}
	p.line(" {")
	end := 8 * l.Offset // in bits, of the parts so far
	gap := func(next int64, kind string) {
		if bits := (next - end) % 8; bits > 0 {
			p.linef("/* XXX %2d-bit %-11s*/", bits, kind)
		}
		if bytes := (next - end) / 8; bytes > 0 {
			p.linef("/* XXX %2d-byte %-10s*/", bytes, kind)
		}
	}
	for _, part := range l.Parts {
		start := 8*part.Offset + part.Bit
		gap(start, "hole")
		part.printPart(p, indent+"    ")
		end = max(end, start+cmp.Or(part.Bits, 8*part.Size))
	}
	for _, base := range l.VirtualBases {
		p.name(fmt.Sprintf("%*s%s    virtual base %s;", margin, "", indent, base))
		p.endLine()
	}
	if !l.open {
		gap(8*(l.Offset+l.Size), "padding")
	}
	p.linef("%*s%s}", margin, "", indent)
}
