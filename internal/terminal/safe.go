package terminal

import (
	"strconv"
	"strings"
	"unicode"
)

// steers reports whether r can move the cursor, start an escape sequence or reorder a line.
func steers(r rune) bool {
	if r < unicode.MaxASCII {
		return r < ' '
	}
	return unicode.In(r, unicode.Cc, unicode.Bidi_Control, unicode.Zl, unicode.Zp)
}

// Safe returns text as one line of UTF-8, with each control character spelled out as Go would.
func Safe(text string) string {
	text = strings.ToValidUTF8(text, "\uFFFD")
	if !strings.ContainsFunc(text, steers) {
		return text
	}
	var safe strings.Builder
	for _, r := range text {
		if steers(r) {
			safe.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		} else {
			safe.WriteRune(r)
		}
	}
	return safe.String()
}
