package gdbremote

import (
	"bytes"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/dbg/dbg/internal/target"
)

// Limits on a target description.
const (
	maxIncludes     = 64
	maxDescription  = 8 << 20 // bytes in all its files
	maxRegisters    = 1 << 14
	maxRegisterSize = 1 << 16 // bytes; SME's ZA can be this large
	maxRegisterFile = 1 << 20
)

// A description is what a stub's target XML says.
type description struct {
	architecture string
	registers    []stubRegister
	next         int // the number of a register that gives none
	files        []string
	size         int
}

// A stubRegister is a register as the stub knows it.
type stubRegister struct {
	name   string
	number int // in p and P packets
	size   int
	offset int // in the g packet; -1 if the description does not say
	group  target.Group
}

// parse reads one file of the description, and those that it includes.
func (d *description) parse(name string, fetch func(name string) ([]byte, error)) error {
	if slices.Contains(d.files, name) {
		return fmt.Errorf("%q includes itself, or is included twice", name)
	}
	if d.files = append(d.files, name); len(d.files) > maxIncludes {
		return fmt.Errorf("it has more than %d files", maxIncludes)
	}
	doc, err := fetch(name)
	if err != nil {
		return err
	}
	if d.size += len(doc); d.size > maxDescription {
		return fmt.Errorf("it is larger than %d MiB", maxDescription>>20)
	}
	var feature string
	return elements(doc, func(e element) error {
		switch e.name {
		case "architecture":
			d.architecture = strings.TrimSpace(e.text())
		case "feature":
			feature = e.attribute("name")
		case "include":
			return d.parse(e.attribute("href"), fetch)
		case "reg":
			return d.addRegister(e, feature)
		}
		return nil
	})
}

func (d *description) addRegister(e element, feature string) error {
	number := func(name string, otherwise int) int {
		if n, err := strconv.ParseUint(e.attribute(name), 10, 31); err == nil {
			return int(n)
		}
		return otherwise
	}
	r := stubRegister{name: e.attribute("name"), number: number("regnum", d.next),
		size: (number("bitsize", 0) + 7) / 8, offset: number("offset", -1), group: target.System}
	if d.next = r.number + 1; r.size == 0 || r.size > maxRegisterSize || len(d.registers) == maxRegisters {
		return fmt.Errorf("register %q has an impossible size, or is one too many", r.name)
	}
	if e.attribute("value_regnums") != "" {
		return nil // part of another register
	}
	if group := e.attribute("group"); group == "vector" || strings.Contains(feature, "sve") ||
		strings.Contains(feature, "avx") || strings.Contains(group, "Vector") {
		r.group = target.Vector
	}
	d.registers = append(d.registers, r)
	return nil
}

// An element is an XML start tag.
type element struct {
	name       string
	attributes []xml.Attr
	decoder    *xml.Decoder
}

func (e element) attribute(name string) string {
	for _, a := range e.attributes {
		if a.Name.Local == name {
			return a.Value
		}
	}
	return ""
}

func (e element) text() string {
	token, _ := e.decoder.RawToken()
	text, _ := token.(xml.CharData)
	return string(text)
}

// elements visits the start tags of a document. It is lenient, as stubs use
// prefixes that they do not declare and put raw bytes in names.
func elements(doc []byte, visit func(element) error) error {
	if err := checkMarkup(doc); err != nil {
		return err
	}
	decoder := xml.NewDecoder(bytes.NewReader(bytes.Map(printable, doc)))
	decoder.Strict = false
	decoder.CharsetReader = func(_ string, r io.Reader) (io.Reader, error) { return r, nil }
	for attributes := 0; ; {
		token, err := decoder.RawToken()
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		if start, ok := token.(xml.StartElement); ok {
			if attributes += len(start.Attr); attributes > maxAttributes {
				return fmt.Errorf("the stub's XML has more than %d attributes", maxAttributes)
			}
			if err := visit(element{start.Name.Local, start.Attr, decoder}); err != nil {
				return err
			}
		}
	}
}

// Limits on any XML document, which costs the decoder far more than its size.
const (
	maxTags       = 1 << 20
	maxAttributes = 1 << 21
	maxTagSize    = 64 << 10
)

// checkMarkup relies on no tag holding a "<", which the decoder enforces.
func checkMarkup(doc []byte) error {
	if bytes.Count(doc, []byte("<")) > maxTags {
		return fmt.Errorf("the stub's XML has more than %d tags", maxTags)
	}
	for tag := range bytes.SplitSeq(doc, []byte("<")) {
		if len(bytes.TrimSpace(tag)) > maxTagSize {
			return fmt.Errorf("the stub's XML has a tag of more than %d KiB", maxTagSize>>10)
		}
	}
	return nil
}

// printable replaces the characters that XML forbids.
func printable(r rune) rune {
	if r < ' ' && r != '\n' && r != '\t' && r != '\r' {
		return '?'
	}
	return r
}

// cpu returns the CPU that the description is for, or "" if it does not say.
func (d *description) cpu() (target.CPU, error) {
	switch d.architecture {
	case "i386:x86-64", "x86_64":
		return target.AMD64, nil
	case "aarch64", "arm64":
		return target.ARM64, nil
	case "riscv:rv64", "riscv64":
		return target.RISCV64, nil
	case "":
		return "", nil
	}
	return "", fmt.Errorf("the target's CPU is %q; dbg debugs x86-64, AArch64 and RISC-V 64", d.architecture)
}
