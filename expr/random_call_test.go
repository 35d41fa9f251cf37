package expr

import (
	"fmt"
	"strings"
	"testing"

	"github.com/dbg/dbg/internal/arch"
	"github.com/dbg/dbg/internal/testenv"
)

// A cType is a type and the paths from an object of it to its scalars.
type cType struct {
	name   string
	leaves []string // "%s" stands for the object
}

// A signatureWriter makes random functions, and the types that they need.
type signatureWriter struct {
	generator
	declarations strings.Builder
	records      int
}

func (w *signatureWriter) scalar() cType {
	switch w.IntN(12) {
	case 0:
		return cType{"_Complex " + w.pick(floatTypes...), []string{"__real__ %s", "__imag__ %s"}}
	case 1, 2, 3, 4, 5:
		return cType{w.pick("float", "float", "double", "double", "long double"), []string{"%s"}}
	}
	return cType{w.pick(integerTypes...), []string{"%s"}}
}

func (w *signatureWriter) anyType(depth int) cType {
	if depth == 0 || w.IntN(2) == 0 {
		return w.scalar()
	}
	keyword, body, first := w.pick("struct", "struct", "struct", "union"), "", w.anyType(depth-1)
	var leaves []string
	for i := range 1 + w.IntN(4) {
		member, field := first, fmt.Sprint("m", i)
		if i > 0 && w.IntN(2) == 0 { // equal members make the aggregates that go in float registers
			member = w.anyType(depth - 1)
		}
		paths, declarator := []string{field}, field
		switch w.IntN(10) {
		case 0:
			paths, declarator = []string{field + "[0]", field + "[1]"}, field+"[2]"
		case 1:
			member, declarator = cType{w.pick("int", "unsigned"), []string{"%s"}}, fmt.Sprint(field, " : ", 8+w.IntN(20))
		}
		body += fmt.Sprintf("%s %s; ", member.name, declarator)
		for _, path := range paths {
			for _, leaf := range member.leaves {
				if i == 0 || keyword == "struct" {
					leaves = append(leaves, fmt.Sprintf(leaf, "%s."+path))
				}
			}
		}
	}
	w.records++
	name := fmt.Sprint(keyword, " r", w.records)
	fmt.Fprintf(&w.declarations, "%s { %s}%s;\n", name, body, w.pick("", "", "", "", "", "", " __attribute__((packed))"))
	return cType{name, leaves}
}

// digest returns statements that mix every scalar of an object into h.
func (t cType) digest(object string) (code string) {
	for _, leaf := range t.leaves {
		code += fmt.Sprintf("h = h * 31 + (long)(%s * 4); ", fmt.Sprintf(leaf, object))
	}
	return code
}

// fill returns statements that declare an object and give every scalar a value drawn from h.
func (t cType) fill(object string) string {
	code := t.name + " " + object + "; "
	for _, leaf := range t.leaves {
		code += fmt.Sprintf("h = h * 6364136223846793005 + 1; %s = (int)(h >> 57) - 64; ", fmt.Sprintf(leaf, object))
	}
	return code
}

// A randomFunction hashes its arguments into its result. call is statements
// that call the function "callee" and leave the hash of its result in h.
type randomFunction struct{ result, params, body, call string }

func (w *signatureWriter) function() randomFunction {
	result, count := w.anyType(2), 1+w.IntN(12)
	fixed := count
	if w.IntN(5) == 0 {
		fixed = 1 + w.IntN(count)
	}
	f := randomFunction{result: result.name, body: "unsigned long h = 0; ", call: "unsigned long h = 7; "}
	var params, args []string
	for i := range count {
		t, name := w.anyType(2), fmt.Sprint("a", i)
		if i >= fixed-1 && fixed < count && len(t.leaves) == 1 && t.leaves[0] == "%s" {
			t.name = w.pick("int", "long", "double", "long double", "__int128") // which no promotion changes
		}
		switch {
		case i < fixed:
			params = append(params, t.name+" "+name)
		case i == fixed:
			params = append(params, "...")
			f.body += fmt.Sprintf("__builtin_va_list list; __builtin_va_start(list, a%d); ", i-1)
			fallthrough
		default:
			f.body += fmt.Sprintf("%s %s = __builtin_va_arg(list, %[1]s); ", t.name, name)
		}
		f.body += t.digest(name)
		f.call += t.fill(name)
		args = append(args, name)
	}
	f.params = strings.Join(params, ", ")
	f.body += result.fill("r") + "return r;"
	f.call += fmt.Sprintf("%s r = callee(%s); %s", result.name, strings.Join(args, ", "), result.digest("r"))
	return f
}

// TestRandomSignatures calls gcc's code from ours, and ours from gcc's.
func TestRandomSignatures(t *testing.T) {
	for i, cpu := range arch.CPUs() {
		t.Run(cpu.Name, func(t *testing.T) {
			w := signatureWriter{generator: newGenerator(uint64(i))}
			functions := make([]randomFunction, *cases/5)
			var code, prints string
			for i := range functions {
				f := w.function()
				functions[i] = f
				code += fmt.Sprintf("%s f%d(%s) { %s }\n", f.result, i, f.params, f.body)
				code += fmt.Sprintf("long call%d(%s (*callee)(%s)) { %s return h; }\n", i, f.result, f.params, f.call)
				prints += fmt.Sprintf("printf(\"%%ld\\n\", call%d(f%[1]d));\n", i)
			}
			cc, emulator := compilerFor(cpu)
			source := "#include <stdio.h>\n" + w.declarations.String() + code + "void stop(void) {}\nint main(void) { stop();\n" + prints + "}\n"
			path := testenv.Build(t, cc+" -g -w -Wno-psabi", "calls.c", source)
			answers := strings.Fields(testenv.Run(t, ".", append(emulator, path)...))
			s := start(t, path)
			for i, f := range functions {
				s.expect(strings.ReplaceAll(f.call, "callee", fmt.Sprint("f", i))+"(long)h", answers[i], Auto)
				s.define(fmt.Sprintf("%s g%d(%s) { %s }", f.result, i, f.params, f.body))
				s.expect(fmt.Sprintf("call%d(g%[1]d)", i), answers[i], Auto)
				if t.Failed() {
					t.Fatalf("seed %d: %s f%d(%s)", *seed, f.result, i, f.params)
				}
			}
		})
	}
}
