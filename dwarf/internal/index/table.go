package index

import (
	"bytes"

	"github.com/dbg/dbg/dwarf/internal/cursor"
	"github.com/dbg/dbg/dwarf/internal/die"
	"github.com/dbg/dbg/internal/names"
)

// ForFunction uses .debug_names to index only the units that have a function,
// or inlined calls of it. It returns nil if the file has no such tables, or if
// too many units are left. Other names need a whole index, since the tables omit
// enumerators, declarations and using-directives.
func ForFunction(f *die.File, name string) *Index {
	const maxUnits = 32
	if f.Names == nil {
		return nil
	}
	wanted := map[uint64]bool{} // by offset, for each unit that a table covers
	for c := cursor.New(f.Names.All(), 0); c.More(); {
		length, offsetSize := c.Length()
		if !readTable(f, cursor.New(c.Bytes(length), 0), offsetSize, names.Base(name), wanted) {
			return nil
		}
	}
	var units []*die.Unit
	for u := range f.Units() {
		if has, covered := wanted[u.Offset]; !u.IsType() && (has || !covered) {
			if units = append(units, u); len(units) > maxUnits {
				return nil
			}
		}
	}
	return Of(units...)
}

// readTable reads one name index, DWARF 5 section 6.1.1.4, and reports whether it is sound.
func readTable(f *die.File, c cursor.Cursor, offsetSize int, base string, wanted map[uint64]bool) bool {
	version, size := c.Uint(4), uint64(offsetSize)
	unitCount, localTypes, foreignTypes, buckets, count, abbrevSize := c.Uint(4), c.Uint(4), c.Uint(4), c.Uint(4), c.Uint(4), c.Uint(4)
	producer := c.Bytes(c.Uint(4))
	units := c.Bytes(unitCount * size)
	c.Bytes(localTypes*size + foreignTypes*8 + buckets*4 + min(buckets, 1)*count*4)
	strings, entries := cursor.New(c.Bytes(count*size), 0), cursor.New(c.Bytes(count*size), 0)
	abbrevs := readTableAbbrevs(c.Bytes(abbrevSize))
	// gdb also writes such tables, but with qualified names and without inlined calls.
	if c.Failed || version != 5 || !bytes.HasPrefix(producer, []byte("LLVM")) {
		return false
	}
	unitAt := func(n uint64) uint64 {
		list := cursor.New(units, n*size)
		return list.Uint(offsetSize)
	}
	for n := range unitCount {
		wanted[unitAt(n)] = false
	}
	const indexCompileUnit = 1
	var reader die.Unit
	left := 8 * len(c.Data) // of fields, as damage can make every name lead through the whole pool
	// An instance's name has its arguments, so the hash table cannot find it by its template's.
	for range count {
		name, pool := f.Str.StringAt(strings.Uint(offsetSize)), cursor.New(c.Data[c.Pos:], entries.Uint(offsetSize))
		if names.Base(name) != base {
			continue
		}
		for code := pool.ULEB(); code != 0; code = pool.ULEB() {
			unit := uint64(0)
			if left -= 1 + len(abbrevs[code]); left < 0 || abbrevs[code] == nil {
				return false
			}
			for _, field := range abbrevs[code] {
				if v := reader.ReadValue(&pool, die.Form(field[1]), die.Encoding{OffsetSize: offsetSize}); field[0] == indexCompileUnit {
					unit = v.Uint()
				}
			}
			wanted[unitAt(unit)] = true
		}
		if pool.Failed {
			return false
		}
	}
	return true
}

// readTableAbbrevs returns the attribute and form of each field, by code.
func readTableAbbrevs(data []byte) map[uint64][][2]uint64 {
	abbrevs := map[uint64][][2]uint64{}
	c := cursor.New(data, 0)
	for code := c.ULEB(); code != 0; code = c.ULEB() {
		c.ULEB() // the tag
		for field := [2]uint64{c.ULEB(), c.ULEB()}; field[0] != 0; field = [2]uint64{c.ULEB(), c.ULEB()} {
			abbrevs[code] = append(abbrevs[code], field)
		}
	}
	return abbrevs
}
