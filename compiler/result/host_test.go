package result

import (
	"testing"
	"time"
)

func TestAnExceptionEndsAfterItsLastDayInUTC(t *testing.T) {
	for at, want := range map[string]bool{
		"2027-03-31T23:59:59Z": false, "2027-04-01T00:00:00Z": true, "2027-04-01T08:00:00+09:00": false, "2027-03-31T17:00:00-08:00": true,
	} {
		when, err := time.Parse(time.RFC3339, at)
		if got := (HeldException{Expires: "2027-03-31"}).Ended(when); got != want || err != nil {
			t.Errorf("at %s: %v, want %v (%v)", at, got, want, err)
		}
	}
	if !(HeldException{Expires: "soon"}).Ended(time.Time{}) {
		t.Error("an exception without a date holds")
	}
}
