// A Go test that asserts on the inside of a C program: go test ./examples/go
package orders

import (
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/dbg/dbg"
)

func TestFindTheBadOrder(t *testing.T) {
	exe := filepath.Join(t.TempDir(), "orders")
	if out, err := exec.Command("gcc", "-g", "../orders.c", "-o", exe).CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	s, err := dbg.New(exe, dbg.Options{})
	if err != nil {
		t.Fatal(err)
	}
	defer s.Close()

	ctx := t.Context()
	if _, err := s.Break(ctx, "price", dbg.BreakOptions{Condition: "o->quantity < 0"}); err != nil {
		t.Fatal(err)
	}
	if stop, err := s.Run(ctx, dbg.LaunchOptions{}); err != nil || stop.Reason != dbg.AtBreakpoint {
		t.Fatalf("the run gave %+v, %v", stop, err)
	}
	order, _ := s.Eval(ctx, "o") // An error comes out of Int.
	if id, err := order.Field("id").Int(); err != nil || id != 876543 {
		t.Errorf("the bad order is %d, %v", id, err)
	}
}
