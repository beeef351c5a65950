package syntax

import (
	"strings"
	"testing"

	"github.com/ccfleet/ccfleet/internal/text"
)

// FuzzUnfinishedText tries each seed cut short at every byte.
func FuzzUnfinishedText(f *testing.F) {
	const whole = `locals { a = [for x in ["é"] : "${x} $${y}"] } /* one
two */
profile "p" {
  extends = "q" # a "comment"
  managed = {
    claudeMd = <<-END
      ${join(", ", local.a)} }
    END
    env = { "A" = file.f.path }
  }
  protect { read = concat([
    "a\"",
  ]) }
}
`
	for end := range len(whole) {
		f.Add(whole[:end])
	}
	f.Fuzz(func(t *testing.T, source string) {
		for _, w := range append(Outline(source, nil), Outline(source, &Term{Kind: "attribute"})...) {
			if source[w.Start:w.End()] != w.Text {
				t.Fatalf("%+v is not at its place", w)
			}
		}
		mended := Mend(text.File{Data: []byte(source)})
		if mended == nil {
			if strings.HasPrefix(whole, source) {
				t.Fatal("it is not mended")
			}
			return
		}
		if _, faults := Format(mended.File); faults != nil {
			t.Fatalf("%s\ndoes not parse: %v", mended.Data, faults)
		}
		written, kept := strings.Split(string(text.Decode([]byte(source))), "\n"), strings.Split(string(mended.Data), "\n")
		for i, number := range mended.Lines {
			if number > 0 && kept[i] != written[number-1] {
				t.Fatalf("line %d was %q, and is %q", number, written[number-1], kept[i])
			}
		}
	})
}
