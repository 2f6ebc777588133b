// Package terminal prints text, tables, JSON, logs and progress. Whatever users
// wrote comes out as text, and never as a command to the terminal.
package terminal

import (
	"fmt"
	"io"
	"os"
	"strings"
	"sync"

	"golang.org/x/term"
)

// Printer writes to one stream. It is safe for concurrent use.
type Printer struct {
	// width is zero unless the stream is a terminal.
	width  int
	colour bool

	mu  sync.Mutex
	w   io.Writer
	err error
}

// New returns a printer that uses colour only if w is a terminal and NO_COLOR is unset.
func New(w io.Writer) *Printer {
	p := &Printer{w: w}
	if f, ok := w.(*os.File); ok && os.Getenv("TERM") != "dumb" {
		p.width, _, _ = term.GetSize(int(f.Fd())) // Anything but a terminal has none.
	}
	p.colour = p.width > 0 && os.Getenv("NO_COLOR") == ""
	return p
}

// Write passes bytes through as they are.
func (p *Printer) Write(b []byte) (int, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	n, err := p.w.Write(b)
	if p.err == nil {
		p.err = err
	}
	return n, err
}

// Err returns the first error of any write.
func (p *Printer) Err() error {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.err
}

// Style is a colour or a weight.
type Style string

// The styles. The empty one is plain.
const (
	Bold   Style = "1"
	Dim    Style = "2"
	Red    Style = "31"
	Green  Style = "32"
	Yellow Style = "33"
	Cyan   Style = "36"
)

// Styled is a value for [Printer.Printf] or a table, to be shown in a style.
type Styled struct {
	style Style
	value any
}

// Of returns value in the style.
func (s Style) Of(value any) Styled { return Styled{s, value} }

func styled(value any) Styled {
	if s, ok := value.(Styled); ok {
		return s
	}
	return Styled{value: value}
}

func (p *Printer) paint(style Style, text string) string {
	if !p.colour || style == "" || text == "" {
		return text
	}
	return "\x1b[" + string(style) + "m" + text + "\x1b[0m"
}

type operand struct {
	Styled
	printer *Printer
}

func (o operand) Format(f fmt.State, verb rune) {
	fmt.Fprint(f, o.printer.paint(o.style, Safe(fmt.Sprintf(fmt.FormatString(f, verb), o.value))))
}

// Printf makes each operand [Safe]. The format itself is trusted.
func (p *Printer) Printf(format string, args ...any) {
	operands := make([]any, len(args))
	for i, arg := range args {
		operands[i] = operand{styled(arg), p}
	}
	fmt.Fprintf(p, format, operands...)
}

// Lines prints text that may have several lines, each after indent.
func (p *Printer) Lines(indent, text string) {
	for line := range strings.Lines(text) {
		p.Printf("%s%s\n", indent, strings.ReplaceAll(strings.TrimRight(line, "\r\n"), "\t", "    "))
	}
}
