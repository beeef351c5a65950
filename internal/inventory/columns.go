package inventory

import (
	"slices"
	"strings"

	"github.com/ccfleet/ccfleet/internal/client/catalog"
)

// Role is what a column says about a host. Its text is the column's plainest title.
type Role string

// The roles.
const (
	Name   Role = "host"
	User   Role = "user"
	Groups Role = "groups"
	System Role = "system"
)

// Roles lists them.
var Roles = []Role{Name, User, Groups, System}

// usualTitles are ours, Jamf's, Intune's and those of common scripts, as plain spells them. The likeliest comes first.
var usualTitles = map[Role][]string{
	Name: {
		"host", "hostname", "computername", "devicename", "hosts", "hostnames", "dnshostname", "fqdn", "machinename",
		"computer", "device", "machine", "name", "displayname",
	},
	User: {
		"user", "users", "username", "primaryuserupn", "userprincipalname", "upn", "primaryuser", "primaryuseremailaddress",
		"emailaddress", "email",
	},
	Groups: {"groups", "group", "computergroup", "computergroups", "computergroupmembership", "computergroupmemberships", "groupname"},
	System: {"system", "os", "platform", "operatingsystem", "operatingsystemname", "osname"},
}

var separators = strings.NewReplacer(" ", "", "_", "", "-", "")

func plain(title string) string { return separators.Replace(strings.ToLower(trim(title))) }

// Column returns the position of the column with that title, or -1. Case and spaces do not count.
func Column(header []string, title string) int {
	return slices.IndexFunc(header, func(other string) bool { return plain(other) == plain(title) })
}

// findColumns gives a host one name and one system. Its users and its groups are those of every column that fits.
func findColumns(header []string, titles map[Role]string) map[Role][]int {
	found := map[Role][]int{}
	for role, usual := range usualTitles {
		if titles[role] != "" && Column(header, titles[role]) >= 0 {
			usual = []string{titles[role]}
		}
		for _, title := range usual {
			for i := range header {
				if plain(header[i]) == plain(title) && (found[role] == nil || role == User || role == Groups) {
					found[role] = append(found[role], i)
				}
			}
		}
	}
	return found
}

// isHeader reports whether a row holds titles: one for the host, and one for another role.
func isHeader(cells []string) bool {
	has := func(role Role) bool {
		return slices.ContainsFunc(cells, func(cell string) bool {
			return len(cell) < 32 && !strings.ContainsAny(cell, "0123456789@") && slices.Contains(usualTitles[role], plain(cell))
		})
	}
	return has(Name) && (has(User) || has(Groups) || has(System))
}

var systemWords = []struct {
	system catalog.System
	words  []string
}{
	{catalog.Linux, []string{"linux", "wsl", "ubuntu", "debian", "fedora", "rhel", "red hat", "redhat", "centos", "rocky", "suse"}},
	{catalog.MacOS, []string{"mac", "darwin", "os x", "osx"}},
	{catalog.Windows, []string{"win"}},
}

// systemNamed returns the system that a cell means. Any other text, such as "iOS", is kept as a system that no profile has.
func systemNamed(cell string) catalog.System {
	lower := strings.ToLower(cell)
	for _, each := range systemWords {
		if slices.ContainsFunc(each.words, func(word string) bool {
			return strings.HasPrefix(lower, word) || strings.Contains(lower, " "+word) || len(word) > 3 && strings.Contains(lower, word)
		}) {
			return each.system
		}
	}
	return catalog.System(cell)
}
