package guard

import (
	"strings"
	"sync"

	"github.com/ccfleet/ccfleet/internal/tsv"
)

// table is an embedded table whose first column lists names. The hook starts afresh for every call,
// so a row is taken apart only when one of its names is asked for.
type table struct {
	text *string
	once sync.Once
	rows []tableRow
}

type tableRow struct {
	initials uint32 // a bit for the first letter of each name
	names    string
	rest     string
}

func initial(name string) uint32 { return 1 << (name[0] % 32) }

func (t *table) read() {
	for _, cell := range tsv.Rows(*t.text, 2) {
		row := tableRow{names: cell[0], rest: cell[1]}
		for name := range strings.SplitSeq(row.names, " ") {
			row.initials |= initial(name)
		}
		t.rows = append(t.rows, row)
	}
}

// find returns the rows that list a name, less their first column. A listed name that ends in * stands for any ending.
func (t *table) find(name string) (rows []string) {
	if name == "" {
		return nil
	}
	t.once.Do(t.read)
	for _, row := range t.rows {
		if row.initials&initial(name) == 0 {
			continue
		}
		for known := range strings.SplitSeq(row.names, " ") {
			if start, anyEnding := strings.CutSuffix(known, "*"); known == name || anyEnding && strings.HasPrefix(name, start) {
				rows = append(rows, row.rest)
				break
			}
		}
	}
	return rows
}
