package catalog

import "testing"

func TestNeutralKeysAreKnownAndHaveNoOtherBearing(t *testing.T) {
	for key := range neutralTopics() {
		entry := Lookup(key)
		if entry == nil || entry.Direction != "" && !entry.Has(Sequence) || len(entry.SideDoorOf) > 0 || entry.Lock != "" {
			t.Errorf("%s: %+v", key, entry)
		}
	}
	for key, want := range map[string]bool{
		"theme": true, "attribution.commit": true, "statusLine.padding": true, "hooks.Stop.hooks.statusMessage": true,
		"statusLine": false, "statusLine.command": false, "env.TZ": false, "claudeMd": false, "someNewKey": false,
	} {
		if Lookup(key).Neutral() != want {
			t.Errorf("%s: want %t", key, want)
		}
	}
}
