package datum

import (
	"fmt"
	"strings"
)

const mostNamesListed = 20

// advise says what to do about a name that a record lacks. It offers no tag that would read a typo as zeros.
func advise(wanted string, untaken []string) string {
	if near := nearest(wanted, untaken); near != "" {
		return fmt.Sprintf("if you mean %q, tag it avro:%[1]q", near)
	}
	if len(untaken) == 0 {
		return "the struct takes all the fields that are read, so check the columns and the schema"
	}
	if len(untaken) > mostNamesListed {
		untaken = append(untaken[:mostNamesListed:mostNamesListed], "...")
	}
	return "the fields that the struct does not take are " + strings.Join(untaken, ", ")
}

// nearest gives the name that is fewest edits away, apart from case and underscores, or "" if none is close.
func nearest(wanted string, names []string) string {
	bare := func(name string) []rune { return []rune(strings.ToLower(strings.ReplaceAll(name, "_", ""))) }
	letters := bare(wanted)
	best, fewest := "", max(len(letters)/3, 1)+1
	for _, name := range names {
		if count := edits(letters, bare(name)); count < fewest {
			best, fewest = name, count
		}
	}
	return best
}

// edits counts the letters to add, drop, change or swap with a neighbour.
func edits(a, b []rune) int {
	older, old, row := make([]int, len(b)+1), make([]int, len(b)+1), make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := range a {
		older, old, row = old, row, older
		row[0] = i + 1
		for j := range b {
			row[j+1] = min(old[j], old[j+1], row[j]) + 1
			if a[i] == b[j] {
				row[j+1] = old[j]
			} else if i > 0 && j > 0 && a[i] == b[j-1] && a[i-1] == b[j] {
				row[j+1] = min(row[j+1], older[j-1]+1)
			}
		}
	}
	return row[len(b)]
}
