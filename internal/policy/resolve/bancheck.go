package resolve

import (
	"net/netip"
	"regexp"
	"strings"
	"unicode"

	"github.com/ccfleet/ccfleet/internal/client/permission"
	"github.com/ccfleet/ccfleet/internal/diag"
	"github.com/ccfleet/ccfleet/internal/tree"
)

var invalidBan = diag.Define("invalid-ban", diag.Error)

func checkBans(bans *tree.Node, faults *diag.List) {
	for _, ban := range bans.Members() {
		entries := 0
		for _, list := range []string{"commands", "hosts", "mcp"} {
			for _, entry := range ban.Value.Get(list).Entries() {
				entries++
				if fault := banFault(list, entry.Text); fault != "" {
					faults.Add(invalidBan, entry.Pos, "%s would ban nothing", entry).Detail("%s", fault)
				}
			}
		}
		if entries == 0 || strings.TrimSpace(ban.Name) == "" {
			faults.Add(invalidBan, ban.Value.Pos, "ban %q has no name, or bans nothing", ban.Name).Detail("Give it commands, hosts or mcp.")
		}
	}
}

var (
	hostName = regexp.MustCompile(`^[a-z0-9_][a-z0-9_-]*(\.[a-z0-9_][a-z0-9_-]*)*\.[a-z][a-z0-9-]*$`)
	asRule   = regexp.MustCompile(`^(Bash|PowerShell)\(`)
	// A pattern for a server's URL matches the whole of one.
	serverURL  = regexp.MustCompile(`^[a-z*]+://[^/\s]+(/\S*)?$`)
	serverName = regexp.MustCompile(`^[\w:-]+$|^[\w.:-]+( [\w.:-]+)+$`) // not a host's name
)

func bannedHost(written string) string { return strings.TrimSuffix(strings.ToLower(written), ".") }

func isAddress(host string) bool {
	address, err := netip.ParseAddr(strings.Trim(host, "[]"))
	return err == nil && address.Zone() == "" && address.Is6() == strings.HasPrefix(host, "[") &&
		address.Is6() == strings.HasSuffix(host, "]")
}

// banFault says why an entry of a ban's list would match nothing, or returns "".
func banFault(list, written string) string {
	switch {
	case written == "" || written != strings.TrimSpace(written) || strings.ContainsFunc(written, unicode.IsControl):
		return "It is empty, or has a stray space or a control character."
	case list == "hosts" && !hostName.MatchString(bannedHost(written)) && !isAddress(bannedHost(written)):
		return `Write one name in ASCII, such as "cdn.example.net", or one address, with no scheme, port or wildcard. ` +
			"A name includes its subdomains. An IPv6 address goes in brackets."
	case list == "mcp" && !serverURL.MatchString(written) && (!serverName.MatchString(written) || strings.HasPrefix(written, "mcp__")):
		return `Write a server's URL, such as "https://mcp.example.net/*", or its name.`
	case list != "commands":
		return ""
	case strings.ContainsAny(written, "|;&"):
		return "Each command of a line is judged by itself, so a ban names one, with no pipe or operator."
	case asRule.MatchString(written):
		return "Write the bare command; the rules for both shells are derived from it."
	}
	if fault := permission.ParseRule("Bash("+written+")", permission.Deny).Fault; fault != nil && fault.Problem != permission.Misleading {
		return "It is read as a Bash rule, and there " + fault.Why + ". " + fault.Fix
	}
	return ""
}
