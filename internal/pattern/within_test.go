package pattern

import "testing"

func TestWithin(t *testing.T) {
	for pair, want := range map[[2]string]bool{
		{"/a", "/a"}: true, {"/a/b", "/a"}: true, {"/a/b", "/a/"}: true, {"/a", "/"}: true, {"~/.aws/config", "~"}: true,
		{"/ab", "/a"}: false, {"/a", "/a/b"}: false, {"a", "/"}: false, {"/A", "/a"}: false,
	} {
		if got := Within(pair[0], pair[1]); got != want {
			t.Errorf("Within(%q, %q) is %t", pair[0], pair[1], got)
		}
	}
	if rest, _ := Relative("/a/b/c", "/a"); rest != "b/c" {
		t.Errorf("the rest is %q", rest)
	}
}
