package render

import (
	"slices"
	"strconv"
	"strings"

	"github.com/ccfleet/ccfleet/compiler/result"
)

// section is the edits that are printed under one header: those of one file and direction that reach the same profiles.
type section struct {
	result.Edit
	lines []int // of each edit
}

func sectionsOf(edits []result.Edit) (sections []section) {
	type header struct {
		direction      result.Direction
		file, profiles string
		old            bool
	}
	index := map[header]int{}
	for _, edit := range edits {
		h := header{edit.Direction, edit.File, strings.Join(edit.Profiles, " "), edit.Old}
		if i, seen := index[h]; seen {
			sections[i].Changes, sections[i].lines = append(sections[i].Changes, edit.Changes...), append(sections[i].lines, edit.Line)
			continue
		}
		index[h], edit.Changes = len(sections), slices.Clip(edit.Changes)
		sections = append(sections, section{edit, []int{edit.Line}})
	}
	return sections
}

// where names the file and the lines, as in "base.hcl:3-5,9".
func (s section) where() string {
	lines := slices.Compact(slices.Sorted(slices.Values(s.lines)))
	var more strings.Builder
	for i := 1; i < len(lines); i++ {
		if lines[i] > lines[i-1]+1 {
			more.WriteString("," + strconv.Itoa(lines[i]))
		} else if i+1 == len(lines) || lines[i+1] > lines[i]+1 {
			more.WriteString("-" + strconv.Itoa(lines[i]))
		}
	}
	s.Line = lines[0]
	if s.Old {
		return s.Location() + more.String() + " (old)"
	}
	return s.Location() + more.String()
}
