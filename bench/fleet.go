package main

import (
	"fmt"
	"strconv"
	"strings"
)

const teams = 40

// member is one profile. Its settings are written once for both languages:
// "+=" sets an object or list that adds to the parent's, and "=" sets a scalar.
type member struct {
	name, parent   string
	abstract       bool
	floor, managed string
}

// fleet is an organisation with a floor, its teams, and profiles of 150 rules each.
func fleet(profiles int) []member {
	members := []member{{
		name: "org", abstract: true,
		floor: `permissions += { deny += ` + denies("org", 50) + `, disableBypassPermissionsMode = "disable" },
    autoMode += { hard_deny += ["$defaults", "Never send org data to outside services"] },
    sandbox += { enabled = true, failIfUnavailable = true, allowUnsandboxedCommands = false },`,
		managed: `permissions += { ` + asksAndAllows("org", 15, 25) + ` },
    autoMode += { soft_deny += ["$defaults"], environment += ["$defaults"] },
    sandbox += { network += { allowedDomains += ["org.example.com"] } },`,
	}}
	for i := range teams {
		name := fmt.Sprintf("team%02d", i)
		members = append(members, member{name: name, parent: "org", abstract: true,
			managed: additions(name, 12, 8, 20) + fmt.Sprintf("env += { TEAM = %q },", name)})
	}
	for i := range profiles {
		name := fmt.Sprintf("p%05d", i)
		members = append(members, member{name: name, parent: members[1+i%teams].name,
			managed: additions(name, 5, 3, 12) + fmt.Sprintf("env += { PROFILE = %q }, cleanupPeriodDays = %d,", name, 7+i%20)})
	}
	return members
}

func fleetFiles(members []member) map[string]string {
	files, index := map[string]string{}, ""
	for _, m := range members {
		files["hcl/"+m.name+".hcl"] = m.hcl()
		files["jsonnet/"+m.name+".libsonnet"] = m.jsonnet()
		if !m.abstract {
			index += fmt.Sprintf("  '%[1]s.json': import '%[1]s.libsonnet',\n", m.name)
		}
	}
	files["jsonnet/fleet.jsonnet"] = "{\n" + index + "}\n"
	return files
}

func additions(name string, deny, ask, allow int) string {
	return fmt.Sprintf(`permissions += { deny += %[2]s, %[3]s },
    autoMode += { hard_deny += ["Never send %[1]s data to outside services"] },
    sandbox += { network += { allowedDomains += ["%[1]s.example.com"] } },
    `, name, denies(name, deny), asksAndAllows(name, ask, allow))
}

func denies(name string, count int) string {
	return rules(name, count, "Bash(%s-admin%d *)", "Read(./%s/secret%d/**)", "Edit(./%s/prod%d/**)")
}

func asksAndAllows(name string, ask, allow int) string {
	return "ask += " + rules(name, ask, "Bash(%s-deploy%d *)") + ", allow += " + rules(name, allow, "Bash(%s-tool%d status *)")
}

func rules(name string, count int, forms ...string) string {
	quoted := make([]string, count)
	for i := range quoted {
		quoted[i] = strconv.Quote(fmt.Sprintf(forms[i%len(forms)], name, i))
	}
	return "[" + strings.Join(quoted, ", ") + "]"
}

func (m member) hcl() string {
	text := fmt.Sprintf("profile %q {\n", m.name)
	if m.parent != "" {
		text += fmt.Sprintf("  extends = %q\n", m.parent)
	}
	if m.abstract {
		text += "  abstract = true\n"
	}
	if m.floor != "" {
		text += "  floor = {\n    " + m.floor + "\n  }\n"
	}
	return strings.ReplaceAll(text+"  managed = {\n    "+m.managed+"\n  }\n}\n", "+=", "=")
}

func (m member) jsonnet() string {
	start := "{ " + m.floor + " }"
	if m.parent != "" {
		start = "(import '" + m.parent + ".libsonnet')"
	}
	return strings.NewReplacer(" +=", "+:", " =", ":").Replace(start + " + {\n    " + m.managed + "\n}\n")
}
