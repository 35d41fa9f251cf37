package dbg_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/dbg/dbg"
)

// compile builds a C program, and returns its path with a function that removes it.
func compile(source string) (string, func()) {
	dir, err := os.MkdirTemp("", "example")
	if err != nil {
		log.Fatal(err)
	}
	exe := filepath.Join(dir, "program")
	gcc := exec.Command("gcc", "-g", "-x", "c", "-", "-o", exe)
	gcc.Stdin = strings.NewReader(source)
	if out, err := gcc.CombinedOutput(); err != nil {
		log.Fatalf("%v: %s", err, out)
	}
	return exe, func() { os.RemoveAll(dir) }
}

const cart = `
struct item { const char *name; int price; };
int total;
void add(struct item item) { total += item.price; }
int main(void) {
  add((struct item){"nut", 2});
  add((struct item){"bolt", 40});
  return total;
}`

func Example() {
	exe, remove := compile(cart)
	defer remove()

	ctx := context.Background()
	s, err := dbg.New(exe, dbg.Options{})
	if err != nil {
		log.Fatal(err)
	}
	defer s.Close()

	s.Break(ctx, "add", dbg.BreakOptions{Condition: "item.price > 10"})
	stop, _ := s.Run(ctx, dbg.LaunchOptions{})
	item, _ := s.Eval(ctx, "item")
	name, _ := item.Field("name").Text()
	fmt.Println(stop.Reason, name, item)

	stop, _ = s.Resume(ctx)
	fmt.Println(stop.Reason, stop.ExitCode)
	// Output:
	// breakpoint bolt {name = "bolt", price = 40}
	// exited 42
}

func ExampleSession_Watch() {
	exe, remove := compile(cart)
	defer remove()

	ctx := context.Background()
	s, err := dbg.New(exe, dbg.Options{})
	if err != nil {
		log.Fatal(err)
	}
	defer s.Close()

	s.Launch(ctx, dbg.LaunchOptions{})
	s.Watch(ctx, "total", dbg.WatchOptions{})
	for {
		stop, err := s.Resume(ctx)
		if err != nil || stop.Reason != dbg.AtWatchpoint {
			break
		}
		frames, _ := stop.Thread.Frames()
		fmt.Printf("%s: %v -> %v\n", frames[0].Function, stop.Old, stop.New)
	}
	// Output:
	// add: 0 -> 2
	// add: 2 -> 42
}
