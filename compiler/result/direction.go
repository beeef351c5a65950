package result

// Direction says which way a change moves what the agent can do.
type Direction string

// The directions. Only Stricter and Same promise that nothing was loosened.
const (
	Looser       Direction = "looser"
	Mixed        Direction = "mixed"
	Unclassified Direction = "unclassified"
	Stricter     Direction = "stricter"
	Same         Direction = "same"
)

// Directions lists them, loosest first.
var Directions = []Direction{Looser, Mixed, Unclassified, Stricter, Same}

// DirectionOf returns Stricter for a positive change in strictness, Looser for a negative one, and Same for none.
func DirectionOf(rise int) Direction {
	switch {
	case rise > 0:
		return Stricter
	case rise < 0:
		return Looser
	}
	return Same
}

// MayLoosen reports whether the change could let the agent do more.
func (d Direction) MayLoosen() bool { return d != Stricter && d != Same }

// Loosens reports whether the change is known to let the agent do more.
func (d Direction) Loosens() bool { return d == Looser || d == Mixed }

// Reversed returns the direction of undoing the change.
func (d Direction) Reversed() Direction {
	switch d {
	case Looser:
		return Stricter
	case Stricter:
		return Looser
	}
	return d
}
