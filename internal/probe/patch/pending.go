package patch

import (
	"errors"

	"github.com/dbg/dbg/internal/program"
)

func landingPads(p any, pc uint64) ([]uint64, error) {
	if l, ok := p.(interface {
		LandingPads(uint64) ([]uint64, error)
	}); ok {
		return l.LandingPads(pc)
	}
	if p.(*program.Program).ScopesAt(pc)[0].Language == 1 {
		return nil, nil
	}
	return nil, errors.New("its landing pads are not known")
}
