package stub

import (
	"bytes"
	"encoding/xml"
	"errors"
	"fmt"
	"os"

	"github.com/dbg/dbg/gdbremote/internal/rsp"
	"github.com/dbg/dbg/internal/target"
)

// documents are the objects that qXfer reads.
var documents = map[string]func(s *Server, annex string) ([]byte, error){
	"features":       (*Server).targetDescription,
	"auxv":           (*Server).auxv,
	"exec-file":      (*Server).executable,
	"libraries-svr4": (*Server).libraryList,
	"threads":        (*Server).threadList,
	"siginfo":        (*Server).signalInfo,
}

// transfer serves "OBJECT:read:ANNEX:OFFSET,LENGTH".
func (s *Server) transfer(args []byte) (err error) {
	f := bytes.Split(args, []byte(":"))
	produce := documents[string(f[0])]
	if len(f) != 4 || string(f[1]) != "read" || produce == nil {
		return errUnsupported
	}
	offset, length, ok := rsp.ParsePair(f[3])
	if !ok {
		return errMalformed
	}
	if offset == 0 || string(f[0]) == "siginfo" { // gdb reads that one by fields
		if s.document, err = produce(s, string(f[2])); err != nil {
			return err
		}
	}
	part := s.document[min(offset, uint64(len(s.document))):]
	if length = min(length, maxPacket/2); uint64(len(part)) > length {
		s.reply = rsp.AppendEscaped(append(s.reply, 'm'), part[:length])
	} else {
		s.reply = rsp.AppendEscaped(append(s.reply, 'l'), part)
	}
	return nil
}

func (s *Server) auxv(string) ([]byte, error) { return s.current.Process.Auxv(), nil }

func (s *Server) executable(pid string) ([]byte, error) {
	p := s.process([]byte(pid))
	if p == nil {
		return nil, errNoProcess
	}
	path, err := os.Readlink(p.ProcPath("exe"))
	return []byte(path), err
}

func (s *Server) signalInfo(string) ([]byte, error) {
	if info := s.current.SignalInfo(); info != nil {
		return bytes.Clone(info), nil
	}
	return nil, errors.New("the thread did not stop for a signal")
}

func escapeXML(text []byte) []byte {
	var b bytes.Buffer
	xml.EscapeText(&b, text)
	return b.Bytes()
}

func (s *Server) threadList(string) ([]byte, error) {
	doc := []byte("<threads>")
	for th := range s.listedThreads {
		doc = fmt.Appendf(doc, `<thread id="%s" name="%s"/>`, s.appendThreadID(nil, th), escapeXML(th.AppendName(nil)))
	}
	return append(doc, "</threads>"...), nil
}

// libraryList leaves out main-lm, with which lldb loads no libraries.
func (s *Server) libraryList(string) ([]byte, error) {
	p := s.current.Process
	_, libs, err := target.WalkLinkMap(p, target.ParseAuxv(p.Auxv()))
	doc := []byte(`<library-list-svr4 version="1.0">`)
	for _, l := range libs {
		doc = fmt.Appendf(doc, `<library name="%s" lm="%#x" l_addr="%#x" l_ld="%#x" lmid="0x0"/>`,
			escapeXML([]byte(l.Path)), l.LinkMap, l.Bias, l.Dynamic)
	}
	return append(doc, "</library-list-svr4>"...), err
}

const vectorType = `<vector id="v4f" type="ieee_single" count="4"/><vector id="v2d" type="ieee_double" count="2"/>` +
	`<vector id="v16i8" type="int8" count="16"/><vector id="v8i16" type="int16" count="8"/>` +
	`<vector id="v4i32" type="int32" count="4"/><vector id="v2i64" type="int64" count="2"/>` +
	`<union id="vec128"><field name="v4_float" type="v4f"/><field name="v2_double" type="v2d"/>` +
	`<field name="v16_int8" type="v16i8"/><field name="v8_int16" type="v8i16"/><field name="v4_int32" type="v4i32"/>` +
	`<field name="v2_int64" type="v2i64"/><field name="uint128" type="uint128"/></union>`

// featureTypes defines the types that each feature's registers use.
var featureTypes = map[string]string{
	"core": `<flags id="i386_eflags" size="4"><field name="CF" start="0" end="0"/><field name="PF" start="2" end="2"/>` +
		`<field name="AF" start="4" end="4"/><field name="ZF" start="6" end="6"/><field name="SF" start="7" end="7"/>` +
		`<field name="TF" start="8" end="8"/><field name="IF" start="9" end="9"/><field name="DF" start="10" end="10"/>` +
		`<field name="OF" start="11" end="11"/></flags>`,
	"sse":    vectorType,
	"avx512": vectorType + `<vector id="v2ui128" type="uint128" count="2"/>`,
}

func (s *Server) targetDescription(annex string) ([]byte, error) {
	if annex != "target.xml" {
		return nil, errors.New("no such description")
	}
	doc := []byte(`<?xml version="1.0"?><target version="1.0"><architecture>i386:x86-64</architecture><osabi>GNU/Linux</osabi>`)
	for i, r := range s.registers {
		if i == 0 || r.Feature != s.registers[i-1].Feature {
			doc = fmt.Appendf(doc, `<feature name="org.gnu.gdb.i386.%s">%s`, r.Feature, featureTypes[r.Feature])
		}
		group := [...]string{target.General: "general", target.Float: "float", target.Vector: "vector", target.System: "system"}[r.Group]
		doc = fmt.Appendf(doc, `<reg name="%s" bitsize="%d" type="%s" regnum="%d" group="%s"/>`, r.Name, 8*r.Size, r.Type, i, group)
		if i+1 == len(s.registers) || r.Feature != s.registers[i+1].Feature {
			doc = append(doc, "</feature>"...)
		}
	}
	return append(doc, "</target>"...), nil
}
