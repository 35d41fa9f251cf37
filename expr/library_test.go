package expr

import (
	"flag"
	"os"
	"strings"
	"testing"

	"github.com/dbg/dbg/internal/testenv"
)

// A case file is a C++ program that ends with a list of texts, one on a line,
// after the line "#ifdef CASES". Each is CASE(statements; integer), which g++
// and the debugger must agree on, or FAILS("part of the error", text). The
// program that is debugged does not hold the cases, so it has no code for them.
const caseMacros = `#include <cstdio>
#define CASE(...) printf("%ld\n", (long)({ __VA_ARGS__; }));
#define FAILS(...)
`

func runCases(t *testing.T, file, standard string, compilers ...string) {
	data, err := os.ReadFile("testdata/" + file)
	if err != nil {
		t.Fatal(err)
	}
	_, cases, _ := strings.Cut(string(data), "#ifdef CASES\n")
	oracle := testenv.Build(t, "g++ -w -DCASES -std="+standard, file, caseMacros+string(data))
	all := strings.Fields(testenv.Run(t, ".", oracle))
	for _, cc := range compilers {
		t.Run(cc, func(t *testing.T) {
			s, answers := start(t, testenv.Build(t, cc+" -g -w -std="+standard, file, string(data))), all
			for line := range strings.Lines(cases) {
				line = strings.TrimSuffix(strings.TrimSpace(line), ")")
				if text, ok := strings.CutPrefix(line, "CASE("); ok {
					s.expect("(long)({ "+text+"; })", answers[0], Auto)
					answers = answers[1:]
				} else if rest, ok := strings.CutPrefix(line, `FAILS("`); ok {
					want, text, _ := strings.Cut(rest, `", `)
					s.expect(text, "error: "+want, Auto)
				}
			}
			if len(answers) > 0 {
				t.Errorf("%d cases were not tried", len(answers))
			}
		})
	}
}

var allLibraries = flag.Bool("all-libraries", false, "try containers in more builds, checked mode among them")

func TestContainers(t *testing.T) {
	compilers := []string{"g++", "clang++-19 -stdlib=libc++"}
	if *allLibraries {
		compilers = append(compilers, "clang++-19", "clang++-19 -D_GLIBCXX_DEBUG")
	}
	runCases(t, "containers.cpp", "c++20", compilers...)
}

func TestTemporariesWithNoProcess(t *testing.T) {
	s := open(t, testenv.Build(t, "g++ -g", "door.cpp", `
		#include <string>
		struct Door { int code = 4; bool opens(const std::string &word) const { return word.size() == code && word[0] == 'o'; } } door;
		int main() { std::string used = "x"; return used.size(); }`))
	s.expect(`door.opens("open") + 2 * door.opens("longer than a string holds inline")`, "1", Auto)
	s.expect(`delete (int *)8`, "error: cannot be freed", Auto)
	s.expect(`for (;;) new long;`, "error: allocates more", Auto)
}

func TestQuotedNames(t *testing.T) {
	s := open(t, testenv.Build(t, "g++ -g", "quoted.cpp", `
		namespace box { namespace { int count = 6; } long size(int) { return count; } char size(double) { return 2; } }
		int main() {}`))
	s.expect("'box::(anonymous namespace)::count' + 'a:b' % 256", "104", Auto)
	s.expect("sizeof('box::size(double)'(1)) * 10 + sizeof('box::size(int)'(1.5))", "18", Auto)
	s.expect("(long)&'box::size(double)' > (long)&'box::size(int)'", "1", Auto)
	s.expect("'box::size(long)'", "error: has those parameters", Auto)
}

func TestRunTimeLibrary(t *testing.T) {
	runCases(t, "runtime.cpp", "c++17", "g++", "clang++-19 -stdlib=libc++")
}

func TestBodiesFromSource(t *testing.T) {
	runCases(t, "inlined.cpp", "c++17", "g++ -O2", "clang++-19 -O2 -fstandalone-debug")
}

func TestOwners(t *testing.T) {
	runCases(t, "owners.cpp", "c++20", "g++ -O2", "clang++-19 -O2 -stdlib=libc++")
}

func TestResultOutlastsItsTemporary(t *testing.T) {
	s := start(t, testenv.Build(t, "g++ -g -O2", "names.cpp", `
		#include <string>
		#include <vector>
		std::vector<long> numbers() { return {7, 8}; }
		std::string name() { return "longer than a string holds inline"; }
		extern "C" __attribute__((noipa)) void stop() {}
		int main() { stop(); }`))
	s.expect("numbers()[0]", "7", Auto)
	s.expect(`strcmp((char *)`+s.show("name().c_str()", Auto)+`, "longer than a string holds inline")`, "0", Auto)
}
