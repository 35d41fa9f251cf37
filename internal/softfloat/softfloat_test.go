package softfloat

import (
	"fmt"
	"math"
	"math/big"
	"math/rand/v2"
	"os/exec"
	"strconv"
	"strings"
	"testing"

	"github.com/dbg/dbg/internal/testenv"
)

// oracle reads pairs of encodings and a decimal number, and prints what the hardware, libgcc and libc make of them.
const oracle = `
#define _GNU_SOURCE
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
typedef union { T f; unsigned long w[2]; } number;
static void show(T f) {
  number n = {.w = {0, 0}};
  memcpy(&n, &f, SIZE);
  f != f ? printf("nan ") : printf("{%lx %lx} ", n.w[0], n.w[1]);
}
int main(void) {
  number x, y;
  char text[100];
  while (scanf("%lx %lx %lx %lx %99s", &x.w[0], &x.w[1], &y.w[0], &y.w[1], text) == 5) {
    show(x.f + y.f), show(x.f - y.f), show(x.f * y.f), show(x.f / y.f), show(SQRT(x.f));
    show((double)x.f), show((float)x.f), show((_Float16)x.f), show((long double)x.f);
    show((__int128)y.w[0] << 60 | x.w[0]), show(STRTO(text, 0));
    STRFROM(text, sizeof text, "%.20g", x.f);
    printf("%d %d %s\n", x.f < y.f, x.f == y.f, text);
  }
}`

// interesting returns a number with runs of ones and zeros, often at an edge of the range.
func interesting(r *rand.Rand, f Format) Bits {
	l, limit := layouts[f], 1<<layouts[f].exponent
	biased := []int{0, 1, limit - 2, limit - 1, limit/2 - 1074, limit/2 - 20, r.IntN(limit)}[r.IntN(7)]
	if r.IntN(2) == 0 {
		biased = limit/2 + r.IntN(130) - 65
	}
	mant := new(big.Int)
	for i, bit, rarely := 0, uint(0), 2<<r.IntN(8); i < l.precision-1; i++ {
		if r.IntN(rarely) == 0 {
			bit ^= 1
		}
		mant.SetBit(mant, i, bit)
	}
	if f == Extended && biased != 0 {
		mant.SetBit(mant, 63, 1)
	}
	mant.Or(mant, shift(big.NewInt(int64(biased+r.IntN(2)*limit)), l.fraction))
	return Bits{lowBits(mant, 64).Uint64(), shift(mant, -64).Uint64()}
}

func TestAgainstC(t *testing.T) {
	for f, defines := range map[Format]string{
		Extended: "-DT=_Float64x -DSIZE=10 -DSQRT=sqrtl -DSTRTO=strtold -DSTRFROM=strfroml",
		Quad:     "-DT=_Float128 -DSIZE=16 -DSQRT=sqrtf128 -DSTRTO=strtof128 -DSTRFROM=strfromf128",
	} {
		r := rand.New(rand.NewPCG(1, uint64(f)))
		var input strings.Builder
		var ours []string
		for range 600 {
			x, y := interesting(r, f), interesting(r, f)
			text := fmt.Sprintf("%d.%de%d", r.Uint64(), r.Uint64(), []int{r.IntN(60) - 30, -4960 - r.IntN(30), 4910 + r.IntN(5)}[r.IntN(3)])
			fmt.Fprintf(&input, "%x %x %x %x %s\n", x.Lo, x.Hi, y.Lo, y.Hi, text)
			parsed, _ := f.Parse(text)
			integer := shift(new(big.Int).SetUint64(y.Lo), 60)
			through := func(g Format) Bits { return f.Convert(g, g.Convert(f, x)) }
			line := ""
			for _, result := range []Bits{f.Add(x, y), f.Sub(x, y), f.Mul(x, y), f.Div(x, y), f.Sqrt(x),
				through(Double), through(Single), through(Half), through(Extended),
				f.FromInt(integer.Or(integer, new(big.Int).SetUint64(x.Lo))), parsed} {
				if f.unpack(result).class == nan {
					line += "nan "
				} else {
					line += fmt.Sprintf("%x ", result)
				}
			}
			order, ordered := f.Compare(x, y)
			digit := map[bool]int{true: 1}
			ours = append(ours, fmt.Sprintf("%s%d %d %s", line, digit[ordered && order < 0], digit[ordered && order == 0], f.Text(x, 'g', 20)))
		}
		cmd := exec.Command(testenv.Build(t, "gcc "+defines, "oracle.c", oracle, "-lm"))
		cmd.Stdin = strings.NewReader(input.String())
		output, err := cmd.Output()
		theirs := strings.Split(strings.TrimSpace(string(output)), "\n")
		if err != nil || len(theirs) != len(ours) {
			t.Fatalf("the oracle gave %d lines, %v", len(theirs), err)
		}
		for i, operands := range strings.Split(input.String(), "\n")[:len(ours)] {
			if ours[i] != theirs[i] {
				t.Fatalf("format %d, %s:\n got %s\nwant %s", f, operands, ours[i], theirs[i])
			}
		}
	}
}

func TestShortestText(t *testing.T) {
	for _, tc := range []struct {
		format   Format
		in, want string
	}{
		{Extended, "0.1", "0.1"},
		{Extended, "-1500", "-1500"},
		{Extended, "0x1.8p1", "3"},
		{Extended, "1e4000", "1e+4000"},
		{Extended, "1e99999999999", "inf"},
		{Extended, "-1e-99999999999", "-0"},
		{Extended, "0x1p-16445", "4e-4951"},
		{Extended, "0.000125", "0.000125"},
		{Quad, "3.14159265358979323846264338327950288", "3.1415926535897932384626433832795028"},
		{Half, "65519", "65500"},
		{Half, "65520", "inf"},
		{Double, "-nan", "-nan"},
	} {
		x, err := tc.format.Parse(tc.in)
		if got := tc.format.Text(x, 'g', -1); err != nil || got != tc.want {
			t.Errorf("%s reads back as %s, %v; want %s", tc.in, got, err, tc.want)
		}
	}
	for _, bad := range []string{"", ".", "1e", "1.2.3", "--1", "1.-2", "0x", "1_0", "1f"} {
		if _, err := Double.Parse(bad); err == nil {
			t.Errorf("Parse(%q) succeeded", bad)
		}
	}
}

func TestParseMatchesStrconv(t *testing.T) {
	r := rand.New(rand.NewPCG(2, 2))
	for range 2000 {
		text := fmt.Sprintf("%de%d", r.Uint64()>>r.IntN(64), r.IntN(660)-345)
		want, _ := strconv.ParseFloat(text, 64)
		if got, err := Double.Parse(text); err != nil || got.Lo != math.Float64bits(want) {
			t.Fatalf("Parse(%s) = %x, %v; want %x", text, got.Lo, err, math.Float64bits(want))
		}
	}
}
