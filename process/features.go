package process

import (
	"context"
	"encoding/binary"
	"fmt"

	"github.com/dbg/dbg/internal/arch"
	"github.com/dbg/dbg/internal/target"
)

// Features lists the optional instruction sets, such as "avx2", that the
// program may use. They are what its own CPU or emulator says, never the host's.
func (t *Thread) Features(ctx context.Context) ([]string, error) {
	p := t.p
	if p.features == nil {
		var err error
		if p.features, err = t.findFeatures(ctx); err != nil {
			return nil, fmt.Errorf("cannot learn the CPU's features: %w", err)
		}
	}
	return p.features, nil
}

func (t *Thread) findFeatures(ctx context.Context) ([]string, error) {
	p := t.p
	if p.cpu != arch.X86_64 {
		return p.cpu.FeaturesOfHwcap(p.loader.auxv[target.AtHwcap]), nil
	}
	var id arch.CPUID
	code, err := p.AllocateCode(ctx, uint64(len(arch.CPUIDRoutine)))
	if err != nil {
		return nil, err
	}
	defer p.Free(code)
	answer := make([]byte, binary.Size(id))
	data, err := p.AllocateData(ctx, uint64(len(answer)))
	if err != nil {
		return nil, err
	}
	defer p.Free(data)
	if err := p.WriteMemory(arch.CPUIDRoutine, code); err != nil {
		return nil, err
	}
	if _, err := t.Call(ctx, Call{Function: code, Args: []uint64{data}, Timeout: helperTimeout}); err != nil {
		return nil, err
	}
	if _, err := p.ReadMemory(answer, data); err != nil {
		return nil, err
	}
	_, err = binary.Decode(answer, binary.LittleEndian, &id)
	return id.Features(), err
}
