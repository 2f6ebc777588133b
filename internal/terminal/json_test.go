package terminal

import (
	"fmt"
	"strings"
	"testing"
)

func TestAListPrintsAsOneValueWould(t *testing.T) {
	for _, n := range []int{0, 1, 256, 257, 5000} {
		items := make([]map[string]any, n)
		for i := range items {
			items[i] = map[string]any{"n": []int{i}, "text": fmt.Sprint("\u009b\x7f", i)}
		}
		var whole, inParts strings.Builder
		if err := New(&whole).JSON(items); err != nil {
			t.Fatal(err)
		}
		if err := JSONList(New(&inParts), items); err != nil || inParts.String() != whole.String() {
			t.Errorf("a list of %d differs, with error %v", n, err)
		}
	}
}
