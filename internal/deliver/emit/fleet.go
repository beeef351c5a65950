package emit

import (
	"bytes"
	"encoding/csv"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/ccfleet/ccfleet/compiler/result"
	"github.com/ccfleet/ccfleet/internal/client/catalog"
	"github.com/ccfleet/ccfleet/internal/deliver/dist"
	"github.com/ccfleet/ccfleet/internal/diag"
	"github.com/ccfleet/ccfleet/internal/inventory"
	"github.com/ccfleet/ccfleet/internal/policy/assign"
	"github.com/ccfleet/ccfleet/internal/text"
)

var notForAnsible = diag.Define("host-not-for-ansible", diag.Warning)

// Fleet returns the files that say who gets which profile. They belong to no profile. The plan must be usable.
func Fleet(plan *assign.Plan) (files []result.File, findings diag.List) {
	if plan.Inventory != nil {
		files = append(files, result.File{Path: dist.HostsPath, Data: hostsTable(plan)})
		if data := ansibleInventory(plan, &findings); data != nil {
			files = append(files, result.File{Path: "ansible/inventory.yml", Data: data})
		}
	}
	if plan.Block.Gateway != nil {
		files = append(files, result.File{Path: "_fleet/gateway.yaml", Data: gateway(plan, &findings)})
	}
	return files, findings
}

// hostsTable returns the inventory's rows, with each host's name, profile and ring first.
func hostsTable(plan *assign.Plan) []byte {
	var out bytes.Buffer
	table, header, others := csv.NewWriter(&out), slices.Clone(dist.HostsColumns), []int{}
	write := func(cells []string) {
		for i, cell := range cells {
			cells[i] = text.Escaped(strings.ToValidUTF8(cell, "\ufffd"))
		}
		_ = table.Write(cells) // into memory
	}
	for i, title := range plan.Inventory.Header {
		if title = strings.TrimSpace(title); inventory.Column(dist.HostsColumns, title) >= 0 {
			title = "inventory " + title
		}
		if i != plan.Inventory.Columns[inventory.Name][0] {
			header, others = append(header, title), append(others, i)
		}
	}
	write(header)
	for i, host := range plan.Inventory.Hosts {
		for _, row := range host.Rows {
			cells := append(header[:0], host.Name, plan.Placed[i].Profile, plan.Placed[i].Ring)
			for _, column := range others {
				cells = append(cells, inventory.Cell(row, column))
			}
			write(cells)
		}
	}
	table.Flush()
	return out.Bytes()
}

// ansibleSyntax matches what Ansible acts on in a host's name, however it is quoted: a template, a range or a port.
var ansibleSyntax = regexp.MustCompile(`\{[{%#]|\[|^[^:]*:\d+$`)

// ansibleInventory lists the hosts that the role can serve, by ring. It returns nil if no assigned profile has the ansible target.
func ansibleInventory(plan *assign.Plan, findings *diag.List) []byte {
	served := map[string]bool{}
	for name := range plan.Systems {
		if plan.Fleet.Profile(name).Source.Targets.Find("ansible") != nil {
			served[name] = true
		}
	}
	if len(served) == 0 {
		return nil
	}
	rings, refused := map[string][]byte{}, []inventory.Host{}
	for i, host := range plan.Inventory.Hosts {
		switch placed := plan.Placed[i]; {
		case !served[placed.Profile] || host.System == catalog.Windows:
		case strings.ContainsAny(host.Name, "{[:") && ansibleSyntax.MatchString(host.Name) || host.Name[0] == '-' || len(host.Name) > 255:
			refused = append(refused, host)
		default:
			// The YAML library would take seconds for a large fleet. A profile's name needs no escapes.
			rings[placed.Ring] = fmt.Appendf(rings[placed.Ring], "\n        %s: {ccfleet_profile: %q}", yamlString(host.Name),
				placed.Profile)
		}
	}
	if len(refused) > 0 {
		findings.Add(notForAnsible, plan.Row(refused[0].Line), "Ansible would not take %.80q as a host's name", refused[0].Name).
			Detail("It reads braces, brackets, a port and a leading hyphen as syntax. Its inventory leaves out %s.",
				text.Count(len(refused), "host"))
	}
	document := []byte("all:\n  children:")
	for _, ring := range plan.RingNames() {
		if document = fmt.Appendf(document, "\n    %s:\n      hosts:%s", assign.GroupOf(ring), rings[ring]); rings[ring] == nil {
			document = append(document, " {}"...)
		}
	}
	return yamlFile(generated, append(document, '\n'))
}

// yamlString quotes text as JSON does, which YAML reads as the same text.
func yamlString(text string) []byte {
	quoted, _ := json.Marshal(text) // a string always encodes
	return jsonAsYAML(quoted)
}
