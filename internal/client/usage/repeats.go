package usage

import (
	"hash/maphash"
	"slices"
)

// seenCalls tells the first record of a call from later ones. It keeps hashes of pairs: an ID, and what it is unique within.
type seenCalls struct {
	seed maphash.Seed
	// byID has the first two pairs of each ID, so that the usual call touches a large table in only one place.
	byID   map[uint64][2]uint64
	others map[uint64]bool
}

func (s *seenCalls) hash(id, within string) uint64 {
	return maphash.Comparable(s.seed, [2]string{id, within})
}

// isNew records a call, and reports whether it is the first record of it. Some gateways number each session's calls from
// one, so an ID alone is not enough. It counts as a repeat if the session matches too, as between a transcript and
// telemetry, or if the time does, as in a resumed session's copy.
func (s *seenCalls) isNew(c Call) bool {
	return c.ID == "" || s.add(c.ID, c.Session) && (c.Time == "" || s.add(c.ID, c.Time+c.Subject()))
}

func (s *seenCalls) has(id, within string) bool {
	pair, first := s.hash(id, within), s.byID[maphash.String(s.seed, id)]
	return slices.Contains(first[:], pair) || s.others[pair]
}

// add reports whether the pair is new.
func (s *seenCalls) add(id, within string) bool {
	key, pair := maphash.String(s.seed, id), s.hash(id, within)
	switch first := s.byID[key]; {
	case slices.Contains(first[:], pair) || s.others[pair]:
		return false
	case first[1] == 0:
		s.byID[key] = [2]uint64{pair, first[0]}
	default:
		s.others[pair] = true
	}
	return true
}
