package inventory

import (
	"fmt"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
)

func describe(inv *Inventory) string {
	var lines []string
	for _, h := range inv.Hosts {
		line := fmt.Sprintf("%s %s %s %s", h.Name, strings.Join(h.Users, "+"), strings.Join(h.Groups, "+"), h.System)
		if h.Doubt != "" {
			line = fmt.Sprintf("%s in doubt at %d", h.Name, h.Line)
		}
		lines = append(lines, strings.Join(strings.Fields(line), " "))
	}
	for _, row := range inv.Nameless {
		lines = append(lines, fmt.Sprint("nameless at ", row.Line))
	}
	return strings.Join(lines, " | ")
}

var readable = map[string][2]string{
	"a list":        {"# laptops\nlaptop-1 # spare\n\n  laptop-2\t\nFront desk Mac\nLAPTOP-1.", "laptop-1 | laptop-2 | Front desk Mac"},
	"a quoted list": {"\"a-1\",\n\"Mac #2, 13\"\"\"\n", `a-1 | Mac #2, 13"`},
	"one titled":    {"\"Device name\"\n\"a-1\"\nMac #2\n# note\n", "a-1 | Mac #2"},
	"Format-Table":  {"\nName    \n----    \na-1     \na-2     \n\n\n", "a-1 | a-2"},
	"Export-Csv":    {"#TYPE Selected.Device\n\"deviceName\",\"operatingSystem\"\n\"a-1\",\"Windows\"\n", "a-1 windows"},
	"Jamf":          {"Computer Name,Username,Email Address,Computer Group,Platform\na,u,u@x,\"g, h\",Mac\n", "a u+u@x g+h macos"},
	"Intune": {"Device ID,Device name,Management name,OS,OS version,Primary user UPN\n1,a,m,Linux (ubuntu),22,u@x\n",
		"a u@x linux"},
	"Excel":       {"sep=;\nHost;Groups;Note\na;\"g;h\";1,5\n;;\n", "a g+h"},
	"tabs":        {"host\tuser\tgroups\na\t\tg,h\n", "a g+h"},
	"by hand":     {"host, user, groups\n a , u, \"g; h\"\n", "a u g+h"},
	"rows add up": {"host,user,groups,system\na,u,g,\nb,,,Darwin\nA,v,h,Microsoft Windows 11\n", "a u+v g+h windows | b macos"},
	"joined":      {"\"host\",groups\na,g\n\ufeff\"host\",groups\nb,\"g\nh\"\n", "a g | b g+h"},
	"escaped":     {"host,groups\n'=a,g;'-h\n'b,\n", "=a g+-h | 'b"},
	"a directory's names": {"host,groups\nbu\u0308ro,CN=g\nb\u00fcro,h\nc,Microsoft.AD.ValueCollection\n",
		"bu\u0308ro g+h | c in doubt at 4"},
	"other system":     {"host,os\na,iOS\n", "a iOS"},
	"short, but whole": {"host,groups,note\na,g\nb,g,,,\n", "a g | b g"},
	"bad rows": {
		"host,user,groups,os\na,u,g,h,mac\nb,u\n,u,g,mac\nc,13\" x,g,mac\nd,,,mac\nd,,,linux\ne,,System.Object[],mac\nok,,g,mac\n",
		"a in doubt at 2 | b in doubt at 3 | c in doubt at 5 | d in doubt at 7 | e in doubt at 8 | ok g macos | nameless at 4",
	},
}

func TestAFileReadsAlikeHoweverItWasSaved(t *testing.T) {
	for name, c := range readable {
		wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(strings.ReplaceAll(c[0], "\n", "\r\n"))
		for _, saved := range []string{c[0], "\ufeff" + c[0], strings.ReplaceAll(c[0], "\n", "\r"), strings.TrimSuffix(c[0], "\n"), wide} {
			if inv, fault := Read([]byte(saved), nil); fault != nil || describe(inv) != c[1] {
				t.Errorf("%s, saved as %q: %v %+v", name, saved, fault, inv)
			}
		}
	}
}

func TestTitlesChooseColumns(t *testing.T) {
	inv, fault := Read([]byte("Asset,Name,Department,Groups\na,Ren\xe9,g,h\n"), map[Role]string{Name: "asset", Groups: "Department"})
	if fault != nil || describe(inv) != "a g" {
		t.Errorf("%v %+v", fault, inv)
	}
}

func TestWhatCannotBeReadOneWayIsRefusedWithItsCause(t *testing.T) {
	for saved, want := range map[string]string{
		"[developers]\na\n":                      "line 1: this is an INI file",
		"a\nb ansible_host=10.0.0.1\n":           "line 2: this is an INI file",
		`[{"name": "a"}]`:                        "line 1: this is JSON",
		"{\n \"a\": 1}":                          "line 1: this is JSON",
		"<?xml version=\"1.0\"?>":                "line 1: this is XML",
		"all:\n  hosts:\n":                       "line 1: this is YAML",
		"- a\n- b\n":                             "line 1: this is YAML",
		"  hosts (2):\n    a\n":                  "line 1: this is YAML or a program's message",
		"Name   OS\n----   --\na      mac\n":     "line 1: this line has columns",
		"| host |\n| a |\n":                      "line 1: this is a table drawn",
		"10.0.0.1 laptop-1\n":                    "line 1: this line has columns",
		"laptop-1 laptop-2 laptop-3\n":           "line 1: this line has columns or names",
		"a,b,c\n":                                "line 1: this line has several cells",
		"Report of today\nhost,user\na,u\n":      "line 2: this line has several cells",
		"host,Host\na,b\n":                       "line 1: two columns are titled",
		"host,groups\na,\"g\nb,h\nc,\"i\"\n":     "line 2: a quote opens here",
		"host,groups\na,g\nb,\"contrac":          "line 3: a quote opens here",
		"host,groups\na,g\ngroups,Device name\n": "line 3: a second table",
		"host,groups\na,caf\xe9\n":               "line 2: this line is not UTF-8",
		"PK\x03\x04\x00":                         "line 1: this is not text",
	} {
		if inv, fault := Read([]byte(saved), nil); fault == nil || !strings.HasPrefix(fault.Error(), want) {
			t.Errorf("%q: want %q, got %v %+v", saved, want, fault, inv)
		}
	}
}

func FuzzRead(f *testing.F) {
	for _, c := range readable {
		f.Add([]byte(c[0]))
	}
	f.Fuzz(func(t *testing.T, saved []byte) {
		inv, fault := Read(saved, nil)
		if fault != nil && (fault.Line < 1 || fault.Cause == "") {
			t.Errorf("a fault with no place or cause: %+v", fault)
		}
		for i := 0; fault == nil && i < len(inv.Hosts); i++ {
			if name := inv.Hosts[i].Name; name == "" || inv.Find(name) != i {
				t.Errorf("host %d is named %q", i, name)
			}
		}
	})
}
