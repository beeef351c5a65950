package emit

import (
	"bytes"
	"slices"
	"strconv"
	"strings"

	"github.com/ccfleet/ccfleet/compiler/internal/isolation"
	"github.com/ccfleet/ccfleet/internal/client"
	"github.com/ccfleet/ccfleet/internal/tree"
)

const maxConfigMap = 1 << 20

func kubernetes(o *output) {
	d := o.writeImages("kubernetes/image")
	if d == nil {
		return
	}
	for _, mount := range d.Mounts {
		o.refuse(mount.Entry.Pos, "a restricted pod cannot mount the host path %s", mount.Entry).
			Detail("Add a volume in your overlay, and keep mounts in a profile without this target.")
	}
	policySize := 0
	for _, file := range d.Policy {
		policySize += len(file.Name) + len(file.Data)
	}
	if size := max(policySize, len("squid.conf")+len(d.ProxyConfig)); size > maxConfigMap {
		o.refuse(o.profile.Source.Pos, "%d bytes of policy or egress rules do not fit a ConfigMap", size).Detail("One holds 1 MiB. Shorten the longest lists.")
	}
	data := struct {
		*deployment
		EgressPorts []string
	}{d, egressPorts(o.isolation.Egress)}
	for _, name := range []string{"kustomization.yaml", "namespace.yaml", "networkpolicy.yaml", "configmap.yaml", "proxy.yaml", "job.yaml"} {
		o.write("kubernetes/"+name, renderBoundary(name, data))
	}
}

func egressPorts(egress *tree.Node) []string {
	var ports []string
	for _, entry := range egress.Strings() {
		if _, port := client.SplitHost(entry); port != "" {
			ports = append(ports, port)
		} else {
			ports = append(ports, isolation.WebPorts...)
		}
	}
	slices.Sort(ports)
	return slices.Compact(ports)
}

// yamlBlock writes a file that starts unindented and ends in one newline as the value of a ConfigMap's key.
// YAML folds or refuses some characters outside printable ASCII, so a file that has any is escaped instead.
func yamlBlock(file []byte) string {
	if bytes.ContainsFunc(file, func(r rune) bool { return r != '\n' && (r < ' ' || r > '~') }) {
		return strconv.QuoteToASCII(string(file))
	}
	var block strings.Builder
	block.WriteString("|\n")
	for line := range bytes.Lines(file) {
		if len(line) > 1 {
			block.WriteString("    ")
		}
		block.Write(line)
	}
	return strings.TrimSuffix(block.String(), "\n")
}
