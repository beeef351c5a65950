package guard

import (
	"net/url"
	"slices"
	"strings"

	"github.com/ccfleet/ccfleet/internal/pattern"
)

// Ban is the guard's part of a ban block.
type Ban struct {
	Name     string   `json:"name"`
	Reason   string   `json:"reason"`
	Commands []string `json:"commands,omitempty"` // patterns, as in a Bash rule
	Hosts    []string `json:"hosts,omitempty"`    // each with its subdomains
}

// banPrefix starts the name under which a ban is reported. No other rule's name has a space.
const banPrefix = "ban "

// Rule returns the name under which the ban is reported.
func (b Ban) Rule() string { return banPrefix + b.Name }

// Arg returns the hook's argument that defines the ban.
func (b Ban) Arg() string { return jsonArg("--ban=", b) }

// Covers reports whether a host is a banned one, or lies below one.
func (b Ban) Covers(host string) bool {
	host = "." + strings.TrimSuffix(strings.ToLower(host), ".")
	return slices.ContainsFunc(b.Hosts, func(banned string) bool { return strings.HasSuffix(host, "."+strings.Trim(banned, "[]")) })
}

func (s *scope) matchBans(c command) {
	for _, ban := range s.bans {
		if !s.spend(len(ban.Commands)) {
			return
		}
		if slices.ContainsFunc(ban.Commands, c.isBanned) || s.unconfined && slices.ContainsFunc(c.hosts(), ban.Covers) {
			s.report(ban.Rule())
		}
	}
}

// Stops reports whether a program with those arguments runs a banned command, or is given the address of a banned host.
func (b Ban) Stops(argv []string) bool {
	s := newScope(Config{}, Call{})
	s.bans, s.unconfined = []Ban{b}, true
	s.run(argv, "")
	return slices.Contains(s.matches, match{rule: b.Rule()}) || slices.ContainsFunc(hostsIn(argv, false), b.Covers)
}

// isBanned reports whether the command matches a pattern, whatever the path of its program. A ban on pip covers pip3.
func (c command) isBanned(spec string) bool {
	words := strings.Fields(withFinalStar(spec))
	program := programName(first(words))
	isProgram := program == c.name || listed("versioned", program) && program == strings.TrimRight(c.name, "0123456789.")
	if isProgram && len(words) > 0 {
		words[0] = c.name
	} else if !strings.Contains(first(words), "*") {
		return false
	}
	return matchesCommand(strings.Join(words, " "), c.name+" "+strings.Join(c.args, " ")) ||
		isProgram && len(words) > 1 && words[len(words)-1] == "*" && c.hasWords(words[1:len(words)-1])
}

// hasWords reports whether the command has a pattern's words. Options may stand anywhere,
// and a package may have a version or follow others.
func (c command) hasWords(words []string) bool {
	var operands, args []string
	for _, word := range words {
		if !isOption(word) {
			operands = append(operands, word)
		} else if !c.hasFlag(word) {
			return false
		}
	}
	if len(operands) == 2 && listed("installs", operands[0]) {
		operands = slices.Insert(operands, 1, anyWords)
	}
	for _, arg := range c.args {
		if option, value, attached := strings.Cut(arg, "="); attached && isOption(option) {
			args = append(args, option, value)
		} else {
			args = append(args, arg)
		}
	}
	c.args = args
	return c.hasSubcommand(operands, func(arg, word string) bool {
		version := strings.LastIndex(arg, "@")
		if version <= 0 {
			version = strings.IndexAny(arg+"=", "=<>~![")
		}
		return fitsGlob(arg, word) || fitsGlob(c.packageName(arg[:version]), c.packageName(word)) ||
			listed("installs", arg) && listed("installs", word)
	})
}

// packageName gives one spelling to the names that the program takes for one package, as pip does Geo_Tiles and geo-tiles.
func (c command) packageName(name string) string {
	if !listed("folds-names", strings.TrimRight(c.name, "0123456789.")) {
		return name
	}
	return strings.Join(strings.FieldsFunc(strings.ToLower(name), func(r rune) bool { return strings.ContainsRune("-_.", r) }), "-")
}

// hosts returns the hosts that a program which uses the network is pointed at. A program that only mentions one, such as grep, has none.
func (c command) hosts() []string {
	takesBareHost := listed("downloader", c.name) || listed("connector", c.name)
	if !takesBareHost && !listed("fetcher", c.name) {
		return nil
	}
	return hostsIn(c.args, takesBareHost)
}

func hostsIn(args []string, takesBareHost bool) (hosts []string) {
	for _, arg := range args {
		if isOption(arg) {
			_, arg, _ = strings.Cut(arg, "=")
		}
		if !strings.Contains(arg, "://") && (takesBareHost || strings.Contains(arg, "@")) {
			host, _, _ := strings.Cut(arg, ":") // before a port, or the path of an scp address
			arg = "//" + host
		}
		if address, err := url.Parse(arg); err == nil && address.Hostname() != "" {
			hosts = append(hosts, address.Hostname())
		}
	}
	return hosts
}

// withFinalStar spells the older ending of a rule's pattern, ":*", as " *".
func withFinalStar(spec string) string {
	if prefix, found := strings.CutSuffix(spec, ":*"); found {
		return prefix + " *"
	}
	return spec
}

// matchesCommand reports whether a rule's pattern matches the text of a command.
func matchesCommand(spec, command string) bool {
	spec, command = strings.Join(strings.Fields(withFinalStar(spec)), " "), strings.Join(strings.Fields(command), " ")+" "
	return pattern.MatchStars(spec, command) || pattern.MatchStars(spec+" ", command)
}
