package types

// Member is a data member that has yet to be placed.
type Member struct {
	Name       string
	Type       Type
	IsBitField bool
	BitSize    int64 // May be 0, which closes the current storage unit.
	Align      int64 // From _Alignas or the aligned attribute; 0 for none.
	Packed     bool
	Access     Access
}

// LayoutOptions holds what applies to a whole record.
type LayoutOptions struct {
	Tag    Tag
	Packed bool
	Pack   int64 // From #pragma pack; 0 for none.
	Align  int64 // The least alignment, from an attribute or from base classes.
	Start  int64 // The bytes that base classes and a vtable pointer already take.
}

// Layout places members as gcc does under the System V ABIs. Each member's type
// must be complete, but for a flexible array. Zero-width bit-fields leave no Field.
func (m *Model) Layout(members []Member, opts LayoutOptions) *Body {
	body := &Body{Align: max(opts.Align, 1), Fields: make([]Field, 0, len(members))}
	next, end := opts.Start*8, opts.Start*8 // In bits.
	for _, member := range members {
		if opts.Tag == Union {
			next = 0
		}
		size, _ := Sizeof(member.Type)
		natural := Alignof(member.Type)
		packed := opts.Packed || member.Packed
		align := max(natural, member.Align)
		body.MemberAlign = max(body.MemberAlign, member.Align)
		if packed {
			align = max(1, member.Align)
		}
		if opts.Pack != 0 {
			align = min(align, opts.Pack)
		}

		width := size * 8
		switch {
		case !member.IsBitField:
			next = roundUp(next, align*8)
		case member.BitSize == 0:
			next, width = roundUp(next, natural*8), 0
		default:
			width = member.BitSize
			if member.Align != 0 {
				next = roundUp(next, member.Align*8)
			}
			if !packed && opts.Pack == 0 && next%(natural*8)+width > size*8 {
				next = roundUp(next, natural*8)
			}
		}
		switch {
		case !member.IsBitField || member.Name != "":
			body.Align = max(body.Align, align)
		case m.UnnamedBitFieldsAlign && member.BitSize == 0:
			body.Align = max(body.Align, natural)
		case m.UnnamedBitFieldsAlign:
			body.Align = max(body.Align, align)
		}
		if !member.IsBitField || member.BitSize != 0 {
			body.Fields = append(body.Fields, Field{
				Name: member.Name, Type: member.Type, Access: member.Access,
				Offset: next / 8, BitOffset: next % 8, BitSize: member.BitSize,
			})
		}
		next += width
		end = max(end, next)
	}
	body.Size = roundUp(end, body.Align*8) / 8
	return body
}

func roundUp(n, unit int64) int64 { return (n + unit - 1) / unit * unit }
