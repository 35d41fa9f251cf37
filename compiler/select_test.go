package compiler

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

// TestSelection compiles each file of testdata/select without the optimizer.
// A comment "; PLATFORM: REGEXP" must match that platform's listing, written on
// one line with semicolons, and "; PLATFORM not: REGEXP" must not.
func TestSelection(t *testing.T) {
	files, _ := filepath.Glob("testdata/select/*.ir")
	if len(files) == 0 {
		t.Fatal("no files")
	}
	address := regexp.MustCompile(`\n +0x\w+:`)
	for _, file := range files {
		text, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		checked := 0
		for _, p := range platforms {
			rules := regexp.MustCompile(`(?m)^; ` + regexp.QuoteMeta(p.name) + `( not)?: (.*)`)
			for _, rule := range rules.FindAllStringSubmatch(string(text), -1) {
				listing := p.generate(t, parse(t, string(text))).Listing()
				line := strings.Join(strings.Fields(address.ReplaceAllString(listing, ";")), " ")
				if checked++; regexp.MustCompile(rule[2]).MatchString(line) != (rule[1] == "") {
					t.Errorf("%s: %s\n%s", file, rule[0], listing)
				}
			}
		}
		if checked == 0 {
			t.Errorf("%s checks nothing", file)
		}
	}
}
