package gdbremote

import (
	"errors"
	"fmt"
	"os"
	"strconv"

	"github.com/dbg/dbg/gdbremote/internal/rsp"
	"github.com/dbg/dbg/internal/target"
)

func (c *client) Auxv() (target.Auxv, error) {
	if c.auxv == nil {
		raw, err := c.transfer("auxv", "")
		if err != nil {
			return nil, err
		}
		c.auxv = target.ParseAuxv(raw)
	}
	return c.auxv, nil
}

func (c *client) Libraries() (libs []target.Library, err error) {
	if c.librariesEpoch = c.epoch; c.info.Stub == lldbServer {
		for addr := range c.unloaded {
			c.purgeBreakpoint(addr)
		}
	}
	doc, err := c.transfer("libraries-svr4", "")
	switch {
	case refused(err) && !c.can.extensions: // lldb-server's way to say "none yet"
		return nil, nil
	case errors.Is(err, target.ErrUnsupported):
		auxv, err := c.Auxv()
		if errors.Is(err, target.ErrUnsupported) {
			return nil, nil
		} else if err != nil {
			return nil, err
		}
		_, libs, err = target.WalkLinkMap(c, auxv)
		return libs, err
	case err != nil:
		return nil, err
	}
	seen := map[uint64]bool{} // The dynamic linker is listed for each namespace.
	err = elements(doc, func(e element) error {
		number := func(name string) uint64 {
			n, _ := strconv.ParseUint(e.attribute(name), 0, 64)
			return n
		}
		lib := target.Library{Path: e.attribute("name"), Bias: number("l_addr"), Dynamic: number("l_ld"), LinkMap: number("lm")}
		if e.name == "library" && lib.Path != "" && (lib.Dynamic == 0 || !seen[lib.Dynamic]) {
			if len(libs) == target.MaxLibraries {
				return target.ErrManyLibraries
			}
			libs, seen[lib.Dynamic] = append(libs, lib), true
		}
		return nil
	})
	return libs, err
}

func (c *client) Regions() (regions []target.Region, err error) {
	if c.info.Stub == lldbServer {
		return c.lldbRegions()
	}
	if c.info.Stub != ownStub && c.info.Stub != gdbserver {
		return nil, target.ErrUnsupported
	}
	path := fmt.Sprintf("/proc/%d/maps", c.lastThread)
	var text []byte
	if c.info.Local {
		text, err = os.ReadFile(path)
	} else {
		text, err = c.readFile(path)
	}
	return target.ParseMaps(string(text)), err
}

func (c *client) lldbRegions() (regions []target.Region, err error) {
	for addr, parts := uint64(0), newSeries("list of mappings"); ; {
		reply, err := c.queryf("qMemoryRegionInfo:%x", addr)
		if err != nil {
			return regions, err
		}
		start, _ := rsp.ParseHex(field(reply, "start"))
		size, _ := rsp.ParseHex(field(reply, "size"))
		perm, name := field(reply, "permissions"), field(reply, "name")
		if perm != nil || name != nil || field(reply, "flags") != nil {
			regions = append(regions, target.Region{Start: start, End: start + size, Perm: target.ParsePerm(string(perm)), Path: rsp.Text(name)})
		}
		if start+size <= addr || start+size == ^uint64(0) {
			return regions, nil
		}
		if err := parts.add(reply); err != nil {
			return nil, err
		}
		addr = start + size
	}
}
